//! A run's migrations as a table.

use cloudlab_core::{Table, Value};
use datacenter_sim::Results;

use super::prepare::Setup;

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
