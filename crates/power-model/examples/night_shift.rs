//! The same batch of work on the same server, run at night and at the evening peak.

use cloud_types::{Span, Time};
use power_model::{Error, Meter, PowerCurve, Reading, Tariff, catalogue};

fn main() -> Result<(), Error> {
    let night = day_with_batch_at(1)?;
    let evening = day_with_batch_at(17)?;
    for (name, reading) in [("night", night), ("evening", evening)] {
        let kwh = reading.facility_energy.as_kwh();
        let grams = reading.carbon_kg.unwrap_or_default() * 1000.0;
        println!("{name:8} {kwh:.2} kWh, {grams:.0} g of CO2");
    }
    assert!((night.facility_energy / evening.facility_energy - 1.0).abs() < 1e-12);
    assert!(night.carbon_kg < evening.carbon_kg);
    Ok(())
}

/// A day on which the server is idle but for four hours at full load.
fn day_with_batch_at(hour: i64) -> Result<Reading, Error> {
    let grid = [(0, 120.0), (7, 220.0), (16, 340.0), (22, 180.0)];
    let carbon = Tariff::series(grid.map(|(hour, grams)| (Time::from_hours(hour), grams)))?;
    let mut meter = Meter::default().with_pue(1.4)?.with_carbon(carbon);

    let curve = catalogue::find("dell-r7525")?.curve;
    let start = Time::from_hours(hour);
    let end = start + Span::from_hours(4);
    meter.record(Time::ZERO, start, curve.idle());
    meter.record(start, end, curve.peak());
    meter.record(end, Time::from_days(1), curve.idle());
    Ok(meter.reading())
}
