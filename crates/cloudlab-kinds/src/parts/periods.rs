//! A data centre's time series as a table and as charts.

use cloudlab_core::{Axis, Chart, Mark, Series, Table};
use datacenter_sim::{Period, Results};

pub(crate) fn timeline(results: &Results) -> Table {
    let columns = [
        "start_s",
        "end_s",
        "power_w",
        "active_hosts",
        "cpu_utilisation",
        "migrations",
        "vms",
    ];
    Table::new("timeline", columns).with_rows(results.series.iter().map(|period| {
        [
            period.start.as_secs_f64().into(),
            period.end.as_secs_f64().into(),
            period.power.0.into(),
            period.active_hosts.into(),
            period.cpu_utilisation.into(),
            period.migrations.into(),
            period.vms.into(),
        ]
    }))
}

/// A line for each run, with a point in the middle of each period that has a value.
pub(crate) fn over_time(
    name: &str,
    title: &str,
    y: Axis,
    runs: &[(&str, &Results)],
    value: impl Fn(&Period) -> Option<f64>,
) -> Chart {
    let (x, unit) = time_axis(runs.iter().map(|run| run.1));
    let line = |(label, results): &(&str, &Results)| {
        let middle =
            |period: &Period| (period.start.as_secs_f64() + period.end.as_secs_f64()) / 2.0;
        let points = results
            .series
            .iter()
            .filter_map(|p| Some((middle(p) / unit, value(p)?)));
        Series::new(*label, Mark::Line, points)
    };
    Chart::new(name, title, x, y, runs.iter().map(line).collect::<Vec<_>>())
}

pub(crate) fn time_axis<'a>(runs: impl IntoIterator<Item = &'a Results>) -> (Axis, f64) {
    let end = runs.into_iter().map(|results| results.end).max();
    let (axis, unit) = Axis::time(end.unwrap_or_default().as_secs_f64());
    (axis.including(0.0), unit)
}
