//! What RVTools says beyond sizes: rules, data centres, models and HA settings.

use cloud_tables::{Error, Field, Layout, Options, Row};
use cloud_types::Mips;
use itertools::Itertools;
use vm_placement_ga::read::folded;

use super::error::some_of;
use super::rows::{Entry, HostRow, Rows, Source, VmRow};

const V_CLUSTER: &[Layout] = &[Layout::new(
    "RVTools' vCluster",
    &[
        Field::required("cluster_name", &["Name", "vClusterName"]),
        Field::optional("ha", &["HA enabled"]),
        Field::optional("failover", &["Failover Level"]),
    ],
)];

/// What a row of vHost says besides its record. These only describe it, so a cell that is no number
/// is passed over.
pub(super) fn host(row: &Row) -> Result<HostRow, Error> {
    let table = row.table();
    let given = |names: &[&str]| Ok::<_, Error>(row.given(table.column(names)?));
    let number = |names: &[&str]| Ok::<_, Error>(given(names)?.and_then(|c| row.number(c).ok()));
    let model = given(&["Model", "vHostModel"])?.map(|column| row.text(column));
    let percent = number(&["CPU usage %", "vHostOverallCpuUsage"])?;
    let cluster = table.field("cluster");
    Ok(HostRow {
        entry: Entry {
            datacenter: text(row, "datacenter")?.map(str::to_owned),
            core_speed: (number(&["Speed", "vHostCpuMhz"])?.filter(|&mhz| mhz >= 100.0)).map(Mips),
            load: percent.map(|percent| percent / 100.0),
            ..Entry::default()
        },
        is_standalone: cluster.is_some() && row.given(cluster).is_none(),
        sockets: (row.given(table.field("sockets")).map(|c| row.integer(c))).transpose()?,
        model: model.transpose()?.map(str::to_owned),
        claimed_vms: number(&["# VMs", "vHostVMs"])?.map(|count| count as usize),
        ..HostRow::default()
    })
}

/// What a row of vInfo says besides its record. Rules of any other kind than affinity and
/// anti-affinity go to `other_rules`.
pub(super) fn vm(row: &Row, other_rules: &mut Vec<String>) -> Result<VmRow, Error> {
    let list = |field| {
        let items = text(row, field)?
            .unwrap_or_default()
            .split([',', ';', '\n']);
        let items = items.map(str::trim).filter(|item| !item.is_empty());
        Ok::<_, Error>(items.collect_vec())
    };
    let (kinds, names) = (list("rules")?, list("rule_names")?);
    let id = row.given(row.table().column(&["VM ID"])?);
    let mut vm = VmRow {
        aliases: Vec::from_iter(id.map(|id| row.text(id).map(str::to_owned)).transpose()?),
        ..VmRow::default()
    };
    vm.entry.datacenter = text(row, "datacenter")?.map(str::to_owned);
    let Some(column) = row.given(row.table().field("rule_names")) else {
        if text(row, "group")?.is_none() && text(row, "affinity")?.is_none() {
            other_rules.extend(
                kinds
                    .iter()
                    .map(|kind| format!("`{kind:.60}` with no name")),
            );
        }
        return Ok(vm);
    };
    if kinds.len() != names.len() && kinds.iter().all_equal_value().is_err() {
        let heading = row.table().name(column);
        return Err(row.error(
            column,
            format!(
                "does not have one kind for each rule in `Cluster rule(s)`; mend that cell, or \
                 keep the VMs of each rule apart with `--column 'group={heading}'`"
            ),
        ));
    }
    for (name, kind) in names.iter().zip(kinds.iter().cycle()) {
        match folded(kind).replace([' ', '-'], "").as_str() {
            "antiaffinity" => vm.anti_affinity.push((*name).to_owned()),
            "affinity" => vm.affinity.push((*name).to_owned()),
            _ => other_rules.push(format!("`{name:.60}` ({kind:.60})")),
        }
    }
    Ok(vm)
}

pub(super) fn note_on_other_rules(rules: &[String]) -> Option<String> {
    let rules = some_of(rules.iter().unique());
    (!rules.is_empty()).then(|| {
        format!(
            "These rules are not kept, since the export does not say enough of them: {rules}. \
             Give them with `--apart`, `--together` or `--pin`."
        )
    })
}

/// vCenter gives a size of zero to a VM whose configuration it cannot reach.
pub(super) fn finish(rows: &mut Rows) {
    rows.source = Source::RvTools;
    for vm in &mut rows.vms {
        let is_known = |name: &str, value| value > 0.0 || !["cpu", "ram"].contains(&name);
        (vm.entry.amounts).retain(|name, amount| is_known(name, amount.value));
    }
}

/// Reads from vCluster how many failures each cluster's HA is set to tolerate.
pub(super) fn clusters(bytes: &[u8], options: &Options) -> Result<Rows, Error> {
    let mut table = cloud_tables::open(bytes, V_CLUSTER, options)?;
    let mut rows = Rows::default();
    while let Some(row) = table.next_row()? {
        let is_on = |word: &str| ["true", "yes", "1"].contains(&folded(word).as_str());
        if let Some(name) = text(&row, "cluster_name")?
            && text(&row, "ha")?.is_some_and(is_on)
        {
            let level = row.given(row.table().field("failover"));
            let level = level.map_or(Ok(1), |column| row.integer::<i64>(column))?;
            // Admission control by percentage leaves the level at 0 or -1.
            rows.failover.insert(name.to_owned(), level.max(1) as usize);
        }
    }
    Ok(rows)
}

fn text<'a>(row: &Row<'a>, field: &str) -> Result<Option<&'a str>, Error> {
    let column = row.given(row.table().field(field));
    column.map(|column| row.text(column)).transpose()
}
