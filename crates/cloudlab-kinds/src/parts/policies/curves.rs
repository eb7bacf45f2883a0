//! Power curves by name.

use cloud_types::Watts;
use cloudlab_core::PolicyTable;
use power_model::{DEFAULT_IDLE_SHARE, Formula, PowerCurve, Shape, Table};

use super::role::{Register, Role};

impl Role for dyn PowerCurve {
    const NAME: &str = "power curve";
    const USED_BY: &[&str] = &[
        "consolidate",
        "supply",
        "place",
        "allocate",
        "cloud",
        "jobs",
    ];
}

pub(super) fn register(registry: &mut PolicyTable) {
    for (name, shape, term) in [
        ("linear", Shape::Linear, "load"),
        ("square", Shape::Square, "the load's square"),
        ("cubic", Shape::Cubic, "the load's cube"),
        ("sqrt", Shape::SquareRoot, "the load's square root"),
    ] {
        let about = format!("Rises with {term}, from idle (60 % of peak) to peak");
        registry.register::<dyn PowerCurve>(name, &about, move |given| {
            let peak: Watts = given
                .optional("peak")?
                .ok_or("give `peak`, the most watts")?;
            let idle = given.get("idle", peak * DEFAULT_IDLE_SHARE)?;
            Ok(Box::new(Formula::new(shape, idle, peak)?))
        });
    }
    let about = "Measured watts at 0 %, 10 %, ... 100 % load, with spaces between";
    registry.register::<dyn PowerCurve>("table", about, |given| {
        let text = given.get("watts", String::new())?;
        let watts: Result<Vec<f64>, _> = text.split_whitespace().map(str::parse).collect();
        let watts = watts.ok().and_then(|watts| watts.try_into().ok());
        let watts = watts.ok_or("give `watts` as eleven numbers with spaces between")?;
        Ok(Box::new(Table::new(watts)?))
    });
}
