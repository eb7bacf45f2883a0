//! The fits as a table.

use cloud_types::Span;
use cloudlab_core::{Table, Value};
use failure_model::{Fit, Lifetime};

use super::run::Fitted;

/// Uptimes with and without their censored times, then repairs; the best of each first.
pub(super) fn fits(uptimes: &Fitted, repairs: &Fitted) -> Table {
    let columns = "quantity censoring distribution shape scale_h mu sigma loglik aic";
    let mut table = Table::new("fits", columns.split(' ')).headline();
    let repair_censoring = match repairs.sample.censored() {
        [] => "none",
        _ => "right",
    };
    for (quantity, censoring, fits) in [
        ("uptime", "right", &uptimes.fits),
        (
            "uptime",
            "ignored",
            &Fit::all(&uptimes.sample.without_censored()),
        ),
        ("repair", repair_censoring, &repairs.fits),
    ] {
        for fit in fits {
            let names = [quantity, censoring, fit.lifetime.name()].map(Value::from);
            let scores = [fit.log_likelihood, fit.aic].map(Value::from);
            table.push([&names[..], &parameters(fit.lifetime), &scores].concat());
        }
    }
    table
}

/// Shape, scale in hours, and the mean and deviation of the logarithm of hours.
fn parameters(lifetime: Lifetime) -> [Value; 4] {
    let hours = |time: Span| Some(time.as_hours_f64());
    let values = match lifetime {
        Lifetime::Exponential { mean } => [None, hours(mean), None, None],
        Lifetime::Weibull { shape, scale } => [Some(shape), hours(scale), None, None],
        Lifetime::Lognormal { median, sigma } => {
            [None, None, hours(median).map(libm::log), Some(sigma)]
        }
        _ => [None; 4],
    };
    values.map(Value::from)
}
