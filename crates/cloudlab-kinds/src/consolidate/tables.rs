//! A run's migrations and hosts as tables.

use cloudlab_core::{Table, Value};
use datacenter_sim::Results;

use super::prepare::{HOST_LANES, Setup};

pub(super) fn migrations(setup: &Setup, results: &Results) -> Table {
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
    let named = setup
        .host_names
        .iter()
        .flat_map(|_| ["from_name", "to_name"]);
    Table::new("migrations", columns.into_iter().chain(named)).with_rows(
        results.migrations.iter().map(|migration| {
            let outcome = match migration.abandoned {
                true => "abandoned",
                false if migration.end > results.end => "under way",
                false => "done",
            };
            let hosts = [migration.from, migration.to];
            let names = (setup.host_names.iter())
                .flat_map(|names| hosts.map(|host| Value::from(names[host.index()].as_str())));
            let cells = [
                migration.ordered.as_secs_f64().into(),
                migration.vm.0.into(),
                setup.workload.vms()[migration.vm.index()]
                    .0
                    .name
                    .as_str()
                    .into(),
                migration.from.0.into(),
                migration.to.0.into(),
                migration.start.as_secs_f64().into(),
                migration.end.as_secs_f64().into(),
                outcome.into(),
            ];
            cells.into_iter().chain(names).collect::<Vec<_>>()
        }),
    )
}

/// What becomes of each host, in a run that starts from today's placement.
pub(super) fn hosts(setup: &Setup, results: &Results) -> Option<Table> {
    let (start, names) = setup.start.as_ref().zip(setup.host_names.as_ref())?;
    let mut counts = vec![[0_usize; 3]; names.len()];
    for host in start.constraints.vms.iter().filter_map(|vm| vm.host) {
        counts[host.index()][0] += 1;
    }
    for migration in results.migrations.iter().filter(|moved| !moved.abandoned) {
        counts[migration.to.index()][1] += 1;
        counts[migration.from.index()][2] += 1;
    }
    let periods = results
        .series
        .iter()
        .filter(|period| period.end > results.start);
    let row = |(host, [vms, came, left]): (usize, [usize; 3])| {
        let loads = (names.len() <= HOST_LANES)
            .then(|| Vec::from_iter(periods.clone().map(|period| period.host_loads[host])));
        let on = (loads.as_ref())
            .map(|loads| loads.iter().flatten().count() as f64 / loads.len() as f64);
        let peak = loads.map(|loads| f64::from(loads.into_iter().flatten().fold(0.0, f32::max)));
        let of_lane = |value| Value::or_undefined(value, "there are too many hosts to follow each");
        let (name, cluster) = (names[host].as_str(), start.clusters[host].as_str());
        [
            host.into(),
            name.into(),
            cluster.into(),
            vms.into(),
            came.into(),
            left.into(),
            of_lane(on),
            of_lane(peak),
        ]
    };
    let columns = [
        "host",
        "name",
        "cluster",
        "vms_today",
        "migrations_in",
        "migrations_out",
        "share_on",
        "peak_load",
    ];
    Some(Table::new("hosts", columns).with_rows(counts.into_iter().enumerate().map(row)))
}
