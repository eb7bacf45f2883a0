//! Fits as a table, charts, remarks and lines for a scenario.

use cloud_types::Span;
use failure_model::{Fit, Lifetime, Sample};

use crate::{Axis, Chart, Mark, Series, Snippet, Table, Value};

/// Points on each fitted curve.
const CURVE_POINTS: i32 = 120;
/// With fewer uptimes than this, a Weibull shape's standard error is over about 15 %.
const FEW_UPTIMES: usize = 30;

/// Uptimes with and without their censored times, then repairs; the best of each first.
pub(super) fn table(uptimes: &Sample, repairs: &Sample) -> Table {
    let columns = "quantity censoring distribution shape scale_h mu sigma loglik aic";
    let mut table = Table::new("fits", columns.split(' ')).headline();
    let repair_censoring = match repairs.censored() {
        [] => "none",
        _ => "right",
    };
    for (quantity, censoring, sample) in [
        ("uptime", "right", uptimes),
        ("uptime", "ignored", &uptimes.without_censored()),
        ("repair", repair_censoring, repairs),
    ] {
        for fit in Fit::all(sample) {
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

pub(super) fn remarks(uptimes: &Sample, fits: &[Fit]) -> Vec<String> {
    let (Some(best), ended) = (fits.first(), uptimes.events().len()) else {
        return vec!["No node failed again after a repair, so no uptime can be fitted.".to_owned()];
    };
    if ended < FEW_UPTIMES {
        return vec![format!(
            "The uptime fits are rough: they rest on only {ended}."
        )];
    }
    let week = Span::from_days(7);
    let chance = |age| 100.0 * best.lifetime.failure_chance(age, week);
    vec![format!(
        "By the {} fit, the best by AIC, a host fails within a week {:.1} % of the time if just \
         repaired, and {:.1} % after 30 days up.",
        best.lifetime.name(),
        chance(Span::ZERO),
        chance(Span::from_days(30)),
    )]
}

pub(super) fn snippet(uptime: &[Fit], repair: &[Fit]) -> Option<Snippet> {
    let uptime = inline_table(uptime.first()?.lifetime)?;
    let repair = inline_table(repair.first()?.lifetime)?;
    Some(Snippet {
        title: "The best fits, to paste at the end of a supply scenario:".to_owned(),
        text: format!("[[failures]]\nuptime = {uptime}\nrepair = {repair}\n"),
    })
}

fn inline_table(lifetime: Lifetime) -> Option<String> {
    let hours = |time: Span| format!("\"{} h\"", rounded(time.as_hours_f64()));
    let keys = match lifetime {
        Lifetime::Exponential { mean } => format!("mean = {}", hours(mean)),
        Lifetime::Weibull { shape, scale } => {
            format!("shape = {:?}, scale = {}", rounded(shape), hours(scale))
        }
        Lifetime::Lognormal { median, sigma } => {
            format!("median = {}, sigma = {:?}", hours(median), rounded(sigma))
        }
        _ => return None,
    };
    let name = lifetime.name();
    Some(format!("{{ distribution = \"{name}\", {keys} }}"))
}

/// To four significant digits.
fn rounded(number: f64) -> f64 {
    format!("{number:.3e}").parse().unwrap_or(number)
}

pub(super) fn uptime_chart(sample: &Sample, fits: &[Fit]) -> Option<Chart> {
    let title = "Time from a repair to the next failure";
    survival_chart(
        "uptime",
        title,
        ["Time since repair", "Still up"],
        sample,
        fits,
    )
}

pub(super) fn repair_chart(sample: &Sample, fits: &[Fit]) -> Option<Chart> {
    let axes = ["Time since failure", "Still down"];
    survival_chart("repair", "Time to repair", axes, sample, fits)
}

fn survival_chart(
    name: &str,
    title: &str,
    [x, y]: [&str; 2],
    sample: &Sample,
    fits: &[Fit],
) -> Option<Chart> {
    let observed = sample.survival_curve();
    let (first, last) = (observed.first()?.0, observed.last()?.0);
    let point = |(time, share): (Span, f64)| (time.as_hours_f64(), 100.0 * share);
    let times = (0..=CURVE_POINTS)
        .map(|step| f64::from(step) / f64::from(CURVE_POINTS))
        .map(|share| first.mul_f64(libm::pow(last / first, share)));
    let mut series = vec![Series::new(
        "observed",
        Mark::Steps,
        observed.into_iter().map(point),
    )];
    series.extend(fits.iter().map(|Fit { lifetime, .. }| {
        let curve = times.clone().map(|time| (time, lifetime.survival(time)));
        Series::new(lifetime.name(), Mark::Line, curve.map(point))
    }));
    let x = Axis::new(x, "h").logarithmic();
    let y = Axis::new(y, "%").including(0.0).including(100.0);
    Some(Chart::new(name, title, x, y, series).with_caption(
        "The observed curve is the Kaplan–Meier estimate, which counts the times that were still \
         running when the log ended. The fits are listed best first, by AIC.",
    ))
}
