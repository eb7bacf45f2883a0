//! Power against the carbon intensity and the price.

use std::ops::Range;

use cloud_types::{Span, Time, Watts};
use cloudlab_core::{Axis, Chart, Mark, Run, Series};
use power_model::{Meter, Tariff};

use super::present::Metered;

/// A run's label, and its mean draw in each period.
type Drawn<'a> = (&'a str, &'a [(Range<Time>, Watts)]);

/// The power of the `runs` over time, if that was kept.
pub(crate) fn power_chart(runs: &[Run], metered: &[Metered]) -> Option<Chart> {
    let (x, unit) = Axis::time(metered.first()?.power.last()?.0.end.as_secs_f64());
    let line = |(run, metered): (&Run, &Metered)| {
        let point = |(times, power): &(_, Watts)| (middle(times) / unit, power.0 / 1000.0);
        Series::new(&run.label, Mark::Line, metered.power.iter().map(point))
    };
    let (x, y) = (x.including(0.0), Axis::new("Power", "kW").including(0.0));
    let lines = Vec::from_iter(runs.iter().zip(metered).map(line));
    let caption = "The mean draw of all hosts in each interval, before PUE and any battery.";
    Some(Chart::new("power", "Power", x, y, lines).with_caption(caption))
}

/// Two charts for each signal that changes.
pub(super) fn all(meter: &Meter, runs: &[Drawn]) -> Vec<Chart> {
    let longest = runs.iter().map(|run| run.1);
    let longest = longest.max_by_key(|periods| periods.last().map(|last| last.0.end));
    let Some(periods @ [.., (last, _)]) = longest else {
        return Vec::new();
    };
    let (time, seconds) = Axis::time(last.end.as_secs_f64());
    let signals = [
        (meter.carbon(), "intensity", "Carbon intensity", "g/kWh"),
        (meter.price(), "price", "Price", "per kWh"),
    ];
    let mut charts = Vec::new();
    for (signal, name, title, unit) in signals {
        let tariff = signal.map(|signal| signal.tariff());
        let Some(tariff) = tariff.filter(|tariff| !tariff.is_constant()) else {
            continue;
        };
        let (axis, words) = (Axis::new(title, unit), title.to_lowercase());
        let point =
            |(times, _): &(Range<Time>, Watts)| (middle(times) / seconds, mean(tariff, times));
        let line = vec![Series::new(title, Mark::Line, periods.iter().map(point))];
        let (x, y) = (time.clone().including(0.0), axis.clone().including(0.0));
        charts.push(Chart::new(name, title, x, y, line));
        let dots = |&(label, periods): &Drawn| {
            let dot = |(times, power): &(_, Watts)| (mean(tariff, times), power.0 / 1000.0);
            Series::new(label, Mark::Dots, periods.iter().map(dot))
        };
        let chart = Chart::new(
            format!("power-against-{name}"),
            format!("Power against {words}"),
            axis,
            Axis::new("Power", "kW").including(0.0),
            Vec::from_iter(runs.iter().map(dots)),
        );
        charts.push(chart.with_caption(format!(
            "A dot for each interval: the hosts' draw, before PUE and any battery. Where work \
             follows the {words}, the draw is higher on the left."
        )));
    }
    charts
}

/// In seconds.
fn middle(times: &Range<Time>) -> f64 {
    (times.start.as_secs_f64() + times.end.as_secs_f64()) / 2.0
}

fn mean(tariff: &Tariff, times: &Range<Time>) -> f64 {
    match times.end - times.start {
        Span::ZERO => tariff.at(times.start),
        length => tariff.per_kilowatt(times.start, times.end) / length.as_hours_f64(),
    }
}
