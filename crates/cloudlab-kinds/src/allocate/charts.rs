//! The runs over time or, where requests have no times, as they arrive.

use cloud_types::Time;
use cloudlab_core::{Axis, Chart, Mark, Series};
use vm_allocation::{Amount, Sample};

use super::run::Finished;

type Runs = [(String, Finished)];

pub(super) fn all(runs: &Runs) -> Vec<Chart> {
    let samples = || runs.iter().flat_map(|(_, run)| &run.results.samples);
    let capacity = runs[0].1.results.summary.capacity;
    let (resource, of): (_, fn(Amount) -> u64) =
        match samples().any(|it| it.allocated.gpu_milli > 0) {
            true => ("GPUs", |amount| amount.gpu_milli),
            false => ("Cores", |amount| amount.cpu_milli),
        };
    let percent = |amount: Amount| 100.0 * of(amount) as f64 / of(capacity).max(1) as f64;
    let (first, last) = (
        samples().map(|it| it.time).min(),
        samples().map(|it| it.time).max(),
    );
    let (time, unit) = Axis::time(last.unwrap_or(Time::ZERO).as_secs_f64());
    let x = match first == last {
        true => Axis::new(format!("{resource} asked for"), "% of all"),
        false => time,
    };
    let position = |sample: &Sample| match first == last {
        true => percent(sample.asked),
        false => sample.time.as_secs_f64() / unit,
    };
    // A quantity that is zero throughout is not drawn.
    let chart = |name, title: &str, unit, value: &dyn Fn(&Sample) -> Option<f64>| {
        samples().find(|sample| value(sample).is_some_and(|value| value > 0.0))?;
        let line = |(label, run): &(String, Finished)| {
            let points = run
                .results
                .samples
                .iter()
                .filter_map(|it| Some((position(it), value(it)?)));
            Series::new(label, Mark::Steps, points)
        };
        let (x, y) = (
            x.clone().including(0.0),
            Axis::new(title, unit).including(0.0),
        );
        Some(Chart::new(
            name,
            title,
            x,
            y,
            Vec::from_iter(runs.iter().map(line)),
        ))
    };
    let fragments = |sample: &Sample| Some(100.0 * sample.gpu_fragmentation?);
    let charts = [
        chart("allocation", &format!("{resource} allocated"), "%", &|it| {
            Some(percent(it.allocated))
        }),
        chart("hosts-used", "Hosts in use", "", &|it| {
            Some(it.hosts_used as f64)
        }),
        chart("rejected", "Rejected so far", "", &|it| {
            Some(it.rejected as f64)
        }),
        chart("waiting", "Requests waiting", "", &|it| {
            Some(it.waiting as f64)
        })
        .map(|chart| {
            chart.with_caption("Those in the queue, and those that shifting holds or has paused.")
        }),
        chart(
            "gpu-fragmentation",
            "Free GPU in fragments",
            "%",
            &fragments,
        )
        .map(|chart| {
            chart.with_caption("The share of the free GPU that a typical request could not use.")
        }),
    ];
    charts.into_iter().flatten().collect()
}
