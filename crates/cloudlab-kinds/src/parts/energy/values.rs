//! Checks that the keys of hosts and of a battery share.

use cloud_types::Span;
use cloudlab_core::Error;
use power_model::Embodied;

use crate::parts::checks::out_of_range;

/// Blames a value that is out of range on the key of its name in `table`.
pub(super) fn blame(table: &str) -> impl Fn(power_model::Error) -> Error {
    move |error| match error {
        power_model::Error::OutOfRange { name, value, range } => {
            out_of_range(format!("{table}.{name}"), value, range)
        }
        error => Error::setting(table, error),
    }
}

/// What the keys `embodied_carbon` and `lifetime_years` of `table` say.
pub(super) fn embodied(
    table: &str,
    kg: Option<f64>,
    years: Option<f64>,
    usual_years: f64,
) -> Result<Option<Embodied>, Error> {
    let key = format!("{table}.lifetime_years");
    let Some(kg) = kg else {
        let alone = |_| Err(Error::setting(key, "give `embodied_carbon` too"));
        return years.map_or(Ok(None), alone);
    };
    let years = years.unwrap_or(usual_years);
    if !(0.001..=1000.0).contains(&years) {
        return Err(out_of_range(key, years, "from 0.001 to 1000"));
    }
    let embodied = Embodied::new(kg, Span::from_days(365).mul_f64(years));
    embodied.map(Some).map_err(blame(table))
}
