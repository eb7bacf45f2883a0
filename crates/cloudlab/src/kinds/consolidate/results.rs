//! A data centre's results as metrics, notes, tables and charts.

use cloud_types::{Span, Time};
use datacenter_sim::workload::Workload;
use datacenter_sim::{Period, Results};

use super::HOST_LANES;
use crate::{Axis, Chart, Error, Heatmap, Mark, Metric, Series, Table, Value};

/// A chart of load by host is drawn for this many of the runs, those of least energy.
const MAX_HEATMAPS: usize = 4;

/// Rows of a chart of load by host.
type Lanes = Vec<Vec<Option<f32>>>;

pub(super) fn metrics(results: &Results) -> Vec<Metric> {
    let sla = results.sla;
    let lower =
        |key, title, share: f64| Metric::new(key, title, share).fraction().lower_is_better();
    let while_on = |key, title, share: Option<f64>| {
        Metric::new(
            key,
            title,
            Value::or_undefined(share, "no host was ever on"),
        )
        .fraction()
    };
    let mut metrics = energy_metrics(results);
    metrics.extend([
        Metric::new("migrations", "Migrations", results.migrations.len()).lower_is_better(),
        lower("slatah", "SLATAH, host time overloaded", sla.slatah),
        lower("pdm", "PDM, CPU lost to migration", sla.pdm),
        lower("slav", "SLAV, SLA violation", sla.slav()),
        lower("sla_overall", "CPU denied", sla.overall),
        lower("sla_average", "Mean shortfall when short", sla.average),
        Metric::new("host_shutdowns", "Host shutdowns", results.host_shutdowns).lower_is_better(),
        Metric::new(
            "vms_alive_at_end",
            "VMs alive at the end",
            results.vms_alive,
        ),
        Metric::new(
            "mean_active_hosts",
            "Mean active hosts",
            results.mean_active_hosts,
        ),
        while_on(
            "cpu_utilisation",
            "CPU use of active hosts",
            results.cpu_utilisation,
        ),
        while_on(
            "memory_utilisation",
            "Memory promised on them",
            results.memory_utilisation,
        ),
    ]);
    metrics
}

/// `energy_kwh`, and then what the `[energy]` table asks for.
pub(crate) fn energy_metrics(results: &Results) -> Vec<Metric> {
    let bill = results.bill;
    let facility = (bill.facility_energy != bill.it_energy).then(|| bill.facility_energy.as_kwh());
    [
        ("energy_kwh", "Energy", "kWh", Some(results.energy.as_kwh())),
        ("facility_energy_kwh", "Energy with PUE", "kWh", facility),
        ("cost", "Cost of energy", "", bill.cost),
        ("carbon_kg", "Carbon", "kg", bill.carbon_kg),
    ]
    .into_iter()
    .filter_map(|(key, title, unit, value)| Some(Metric::new(key, title, value?).with_unit(unit)))
    .map(Metric::lower_is_better)
    .collect()
}

pub(super) fn memory_note(results: &Results) -> String {
    let percent = |share: Option<f64>| (100.0 * share.unwrap_or(0.0)).round();
    let (memory, cpu) = (results.memory_utilisation, results.cpu_utilisation);
    format!(
        "Memory limits packing: active hosts promise {} % of their memory and use {} % of their \
         CPU. Raise datacenter.memory_overcommit (--memory-overcommit) to pack tighter; CloudSim \
         has no limit.",
        percent(memory),
        percent(cpu)
    )
}

/// Refuses a fleet too small for the VMs that are there from the start, since a policy would then
/// save energy by running less. Notes any other VMs that had to wait.
pub(super) fn check_every_vm_ran(
    label: &str,
    results: &Results,
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    let waited = || (results.tasks.iter()).filter(|task| task.started != Some(task.arrival));
    let shut_out = || waited().filter(|task| task.started.is_none());
    let throughout = shut_out().filter(|task| task.arrival == Time::ZERO && task.ended.is_none());
    let (count, all) = (throughout.count(), results.tasks.len());
    if count > 0 {
        let remedy = "add hosts, or raise datacenter.memory_overcommit";
        let cause = format!("under {label}, {count} of {all} VMs never found room; {remedy}");
        return Err(Error::setting("hosts", cause));
    }
    let waits =
        waited().map(|task| task.started.or(task.ended).unwrap_or(results.end) - task.arrival);
    if let Some(longest) = waits.max().filter(|&longest| longest > Span::ZERO) {
        let (count, never) = (waited().count(), shut_out().count());
        notes.push(format!(
            "Under {label}, {count} of {all} VMs waited for a host, for up to {longest}, and \
             {never} never ran."
        ));
    }
    Ok(())
}

pub(super) fn migrations(results: &Results, workload: &Workload) -> Table {
    let columns = [
        "time_s",
        "vm",
        "vm_name",
        "from_host",
        "to_host",
        "start_s",
        "end_s",
        "outcome",
    ];
    Table::new("migrations", columns).with_rows(results.migrations.iter().map(|migration| {
        let outcome = match migration.abandoned {
            true => "abandoned",
            false if migration.end > results.end => "under way",
            false => "done",
        };
        [
            migration.ordered.as_secs_f64().into(),
            migration.vm.0.into(),
            workload.vms()[migration.vm.index()].0.name.as_str().into(),
            migration.from.0.into(),
            migration.to.0.into(),
            migration.start.as_secs_f64().into(),
            migration.end.as_secs_f64().into(),
            outcome.into(),
        ]
    }))
}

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

pub(super) fn charts(runs: &[(String, Results)], hosts: usize) -> Vec<Chart> {
    let chart = |name, title, axis: Axis, value: fn(&Period) -> f64| {
        over_time(name, title, axis.including(0.0), runs, |period| {
            Some(value(period))
        })
    };
    let power = Axis::new("Power", "kW");
    let mut charts = vec![
        chart("power", "Power", power, |period| period.power.0 / 1000.0)
            .with_caption("The mean draw of all hosts in each interval, before PUE."),
        chart(
            "active-hosts",
            "Active hosts",
            Axis::new("Hosts", ""),
            |p| p.active_hosts,
        )
        .with_caption("The hosts that are switched on."),
        migrations_so_far(runs),
    ];
    let mut thriftiest: Vec<_> = runs.iter().enumerate().collect();
    thriftiest.sort_by(|(_, a), (_, b)| a.1.energy.0.total_cmp(&b.1.energy.0));
    thriftiest.truncate(MAX_HEATMAPS);
    thriftiest.sort_by_key(|(position, _)| *position);
    let lanes: Vec<Lanes> = (thriftiest.iter().map(|(_, run)| used_lanes(&run.1))).collect();
    let rows = lanes.iter().map(Vec::len).fold(1, usize::max);
    let height = hosts.min(rows * hosts.div_ceil(HOST_LANES)) as f64;
    for ((position, (label, results)), mut lanes) in thriftiest.into_iter().zip(lanes) {
        lanes.resize(rows, vec![None; results.series.len()]);
        let (x, unit) = time_axis([results]);
        let time = (0.0, results.end.as_secs_f64() / unit);
        let scale = Axis::new("CPU use", "%").including(0.0).including(100.0);
        let chart = Chart::new(
            format!("host-load-{}", position + 1),
            format!("Load by host under {label}"),
            x,
            Axis::new("Hosts, longest on first", ""),
            Heatmap::new(scale, time, (0.0, height), lanes),
        );
        charts.push(chart.with_caption(if hosts > HOST_LANES {
            "Each row is the mean of neighbouring hosts that are on. Blank is asleep."
        } else {
            "Each row is a host. Blank is asleep, and hosts that were never on are left out."
        }));
    }
    charts
}

/// A line for each run, with a point in the middle of each period that has a value.
pub(crate) fn over_time(
    name: &str,
    title: &str,
    y: Axis,
    runs: &[(String, Results)],
    value: impl Fn(&Period) -> Option<f64>,
) -> Chart {
    let (x, unit) = time_axis(runs.iter().map(|(_, results)| results));
    let line = |(label, results): &(String, Results)| {
        let middle =
            |period: &Period| (period.start.as_secs_f64() + period.end.as_secs_f64()) / 2.0;
        let points = results
            .series
            .iter()
            .filter_map(|p| Some((middle(p) / unit, value(p)?)));
        Series::new(label, Mark::Line, points)
    };
    Chart::new(name, title, x, y, runs.iter().map(line).collect::<Vec<_>>())
}

fn migrations_so_far(runs: &[(String, Results)]) -> Chart {
    let (x, unit) = time_axis(runs.iter().map(|(_, results)| results));
    let line = |(label, results): &(String, Results)| {
        let totals = results.series.iter().scan(0, |total, period| {
            *total += period.migrations;
            Some((period.end.as_secs_f64() / unit, *total as f64))
        });
        Series::new(label, Mark::Line, [(0.0, 0.0)].into_iter().chain(totals))
    };
    let lines: Vec<Series> = runs.iter().map(line).collect();
    let y = Axis::new("Migrations so far", "").including(1.0);
    Chart::new("migrations", "Migrations", x, y, lines)
        .with_caption("The running total. A steep line is a policy that keeps moving VMs.")
}

/// The load in per cent over time of each lane that was ever on, longest on first.
fn used_lanes(results: &Results) -> Lanes {
    let count = results.series.first().map_or(0, |p| p.host_loads.len());
    let lane = |lane: usize| {
        let percent = |period: &Period| period.host_loads[lane].map(|load| 100.0 * load);
        results.series.iter().map(percent).collect()
    };
    let mut lanes: Lanes = (0..count).map(lane).collect();
    lanes.retain(|lane| lane.iter().any(Option::is_some));
    lanes.sort_by_cached_key(|lane| lane.iter().filter(|load| load.is_none()).count());
    lanes
}

fn time_axis<'a>(runs: impl IntoIterator<Item = &'a Results>) -> (Axis, f64) {
    let end = runs.into_iter().map(|results| results.end).max();
    let (axis, unit) = Axis::time(end.unwrap_or_default().as_secs_f64());
    (axis.including(0.0), unit)
}
