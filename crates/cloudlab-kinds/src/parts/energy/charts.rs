//! Power against the carbon intensity and the price.

use std::ops::Range;

use cloud_types::{Span, Time, Watts};
use cloudlab_core::{Axis, Chart, Mark, Run, Series};
use power_model::{Meter, Tariff};

use super::present::Metered;

/// Power is averaged in this many equal bands of a signal.
const BANDS: usize = 12;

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
        let means = |&(label, periods): &Drawn| {
            let dot = |(times, power): &(_, Watts)| (mean(tariff, times), power.0 / 1000.0);
            let dots = Vec::from_iter(periods.iter().map(dot));
            Series::new(label, Mark::Line, band_means(&dots))
        };
        let chart = Chart::new(
            format!("power-against-{name}"),
            format!("Power against {words}"),
            axis,
            Axis::new("Power", "kW").including(0.0),
            Vec::from_iter(runs.iter().map(means)),
        );
        charts.push(chart.with_caption(format!(
            "The hosts' mean draw over the intervals of a like {words}, before PUE and any battery. \
             Where work follows it, the draw is higher on the left."
        )));
    }
    charts
}

/// The mean of the `dots` in each band of their first coordinate that has any, in order.
fn band_means(dots: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let values = || dots.iter().map(|dot| dot.0);
    let (least, most) = (
        values().fold(f64::MAX, f64::min),
        values().fold(f64::MIN, f64::max),
    );
    let mut bands = [(0.0, 0.0, 0.0); BANDS];
    for (x, y) in dots {
        let band = ((x - least) / (most - least) * BANDS as f64) as usize;
        let sums = &mut bands[band.min(BANDS - 1)];
        *sums = (sums.0 + x, sums.1 + y, sums.2 + 1.0);
    }
    let filled = bands.into_iter().filter(|sums| sums.2 > 0.0);
    filled.map(|(x, y, count)| (x / count, y / count)).collect()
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
