//! The variants side by side, and the first of them over time.

use cloudlab_core::{Axis, Chart, Mark, Series};
use itertools::Itertools;
use whole_cloud::{Report, Status};

use super::run::Simulated;

pub(super) fn all(runs: &[Simulated]) -> Vec<Chart> {
    let mut charts = Vec::new();
    if runs.len() > 1 {
        let bars = |name, title: &str, unit, value: fn(&Report) -> Option<f64>| {
            let points = by_run(runs).filter_map(|(x, report)| Some((x, value(report)?)));
            let y = Axis::new(title, unit).including(0.0);
            Chart::new(
                name,
                title,
                variants(runs),
                y,
                vec![Series::new(title, Mark::Bars, points)],
            )
        };
        charts.extend([
            bars("energy", "Energy", "kWh", |report| {
                Some(report.energy().as_kwh())
            }),
            bars("revenue", "Revenue", "currency units", |report| {
                Some(report.revenue())
            }),
            bars("rejection", "Leases rejected", "%", |report| {
                Some(100.0 * (1.0 - report.acceptance()?))
            }),
            bars("downtime", "VM downtime", "parts per million", |report| {
                Some(1e6 * (1.0 - report.availability()?))
            }),
            bars("slowdown", "Mean job slowdown", "", Report::mean_slowdown),
        ]);
    }
    charts.extend(harms(runs));
    charts.extend(over_time(&runs[0]));
    charts
}

fn variants(runs: &[Simulated]) -> Axis {
    Axis::categories("Variant", runs.iter().map(|run| &run.label))
}

fn by_run(runs: &[Simulated]) -> impl Iterator<Item = (f64, &Report)> {
    (0..).map(f64::from).zip(runs.iter().map(|run| &run.report))
}

fn harms(runs: &[Simulated]) -> Option<Chart> {
    let names = |report: &Report| {
        report
            .breaches
            .iter()
            .map(|breach| breach.harm.name())
            .counts()
    };
    let counts = by_run(runs)
        .map(|(x, report)| (x, names(report)))
        .collect_vec();
    let harms = counts
        .iter()
        .flat_map(|(_, counts)| counts.keys())
        .sorted()
        .dedup();
    let series = |harm: &&str| {
        let points = counts
            .iter()
            .map(|(x, counts)| (*x, counts.get(harm).map_or(0.0, |&count| count as f64)));
        Series::new(*harm, Mark::StackedBars, points)
    };
    let series = harms.map(series).collect_vec();
    (!series.is_empty()).then(|| {
        Chart::new("broken-promises", "Broken promises", variants(runs), Axis::new("Count", ""), series)
            .with_caption("Every variant faces the same outages. A takeover is a short pause; a restart kills jobs.")
    })
}

fn over_time(run: &Simulated) -> [Chart; 4] {
    let (x, unit) = Axis::time(run.report.end.as_secs_f64());
    let line = |label, value: fn(&Status) -> f64| {
        let points = run
            .timeline
            .iter()
            .map(|status| (status.time.as_secs_f64() / unit, value(status)));
        Series::new(label, Mark::Line, points)
    };
    let chart = |name, what: &str, y: Axis, lines: Vec<Series>| {
        Chart::new(
            name,
            format!("{what} under {}", run.label),
            x.clone(),
            y.including(0.0).including(1.0),
            lines,
        )
    };
    [
        chart(
            "power",
            "Power",
            Axis::new("Power", "kW"),
            vec![line("power", |status| status.power.0 / 1000.0)],
        ),
        chart(
            "hosts",
            "Hosts",
            Axis::new("Hosts", ""),
            vec![
                line("on", |status| status.hosts_on as f64),
                line("down", |status| status.hosts_down as f64),
            ],
        ),
        chart(
            "leases",
            "Leases",
            Axis::new("Count", ""),
            vec![
                line("VMs running", |status| status.vms as f64),
                line("leases queued", |status| status.leases_queued as f64),
            ],
        ),
        chart(
            "jobs",
            "Jobs",
            Axis::new("Jobs", ""),
            vec![
                line("running", |status| status.jobs_running as f64),
                line("waiting", |status| status.jobs_waiting as f64),
            ],
        ),
    ]
}
