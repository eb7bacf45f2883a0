//! The runs over time.

use cloud_types::Time;
use cloudlab_core::{Axis, Chart, Mark, Series};
use fr_supply::Report;

use crate::parts::periods::over_time;

pub(super) fn all(runs: &[(String, Report)]) -> Vec<Chart> {
    let interruptions = interruptions_so_far(runs);
    let runs: Vec<_> = runs
        .iter()
        .map(|(label, run)| (label.as_str(), &run.results))
        .collect();
    let (power, cpu) = (Axis::new("Power", "kW"), Axis::new("CPU use", "%"));
    vec![
        interruptions,
        over_time("power", "Power", power.including(0.0), &runs, |period| {
            Some(period.power.0 / 1000.0)
        })
        .with_caption("The mean draw of all hosts in each interval, backups included, before PUE."),
        over_time(
            "cpu-use",
            "CPU use of active hosts",
            cpu.including(0.0),
            &runs,
            |period| Some(100.0 * period.cpu_utilisation?),
        ),
    ]
}

fn interruptions_so_far(runs: &[(String, Report)]) -> Chart {
    let end = runs.iter().map(|(_, run)| run.results.end).max();
    let (x, unit) = Axis::time(end.unwrap_or_default().as_secs_f64());
    let line = |(label, run): &(String, Report)| {
        let steps = [&Time::ZERO]
            .into_iter()
            .chain(&run.interruptions)
            .enumerate();
        let steps = steps.chain([(run.interruptions.len(), &run.results.end)]);
        let points = steps.map(|(count, time)| (time.as_secs_f64() / unit, count as f64));
        Series::new(label, Mark::Steps, points)
    };
    let lines: Vec<Series> = runs.iter().map(line).collect();
    let y = Axis::new("Interruptions so far", "").including(1.0);
    Chart::new("interruptions", "Interruptions", x, y, lines)
        .with_caption("Running primaries whose host failed. Every policy faces the same outages.")
}
