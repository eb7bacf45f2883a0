//! Observed and fitted survival curves.

use cloud_types::Span;
use cloudlab_core::{Axis, Chart, Mark, Series};
use failure_model::{Fit, Sample};

/// Points on each fitted curve.
const CURVE_POINTS: i32 = 120;

pub(super) fn uptime(sample: &Sample, fits: &[Fit]) -> Option<Chart> {
    let title = "Time from a repair to the next failure";
    survival_chart(
        "uptime",
        title,
        ["Time since repair", "Still up"],
        sample,
        fits,
    )
}

pub(super) fn repair(sample: &Sample, fits: &[Fit]) -> Option<Chart> {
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
