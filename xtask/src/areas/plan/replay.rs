//! Replays a plan from its tables, by name, under the rules of the recorded instances alone.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cloudlab::{Run, Value};
use itertools::Itertools;

use crate::conformance::Record;

/// The vCPUs that the recorded instances allow for each core.
pub(super) const CPU_OVERCOMMIT: f64 = 4.0;

/// The hosts and VMs of an instance, and the host that each VM is on.
pub(super) struct Replay {
    hosts: BTreeMap<String, Record>,
    vms: BTreeMap<String, Record>,
    placement: Placement,
}

type Placement = BTreeMap<String, String>;

impl Replay {
    pub(super) fn new(hosts: &Path, vms: &Path) -> Result<Self> {
        let by_name = |path| -> Result<BTreeMap<String, Record>> {
            let named = |row: Record| Ok((row.text("name")?.to_owned(), row));
            Record::all(path)?.into_iter().map(named).collect()
        };
        let vms = by_name(vms)?;
        let placement =
            (vms.iter()).map(|(name, vm)| anyhow::Ok((name.clone(), vm.text("host")?.to_owned())));
        Ok(Self {
            hosts: by_name(hosts)?,
            placement: placement.try_collect()?,
            vms,
        })
    }

    /// Makes each move, checks the hosts that stay on, and with `has_spare` fails each in turn.
    pub(super) fn follow(mut self, run: &Run, has_spare: bool) -> Result<()> {
        for [vm, to] in rows(run, "migrations", ["vm_name", "to_name"])? {
            let mut placement = std::mem::take(&mut self.placement);
            self.put(&mut placement, &vm, &to)?;
            self.placement = placement;
        }
        let on = rows(run, "hosts", ["host_name"])?
            .into_iter()
            .flatten()
            .collect_vec();
        ensure!(
            Some(on.len() as f64) == run.number("hosts_used"),
            "the hosts on are miscounted"
        );
        ensure!(
            self.placement.values().all(|host| on.contains(host)),
            "a VM ends on a host that is off"
        );
        on.iter()
            .try_for_each(|host| self.check_host(&self.placement, host))?;
        if !has_spare {
            return Ok(());
        }
        let restarts: Placement = (rows(run, "restarts", ["vm", "restarts_on"])?.into_iter())
            .map(|[vm, host]| (vm, host))
            .collect();
        for failed in &on {
            let mut after = self.placement.clone();
            for (vm, _) in self.placement.iter().filter(|&(_, host)| host == failed) {
                let to = restarts
                    .get(vm)
                    .filter(|&to| to != failed && on.contains(to));
                self.put(
                    &mut after,
                    vm,
                    to.with_context(|| format!("{vm} cannot restart"))?,
                )?;
            }
        }
        Ok(())
    }

    fn put(&self, placement: &mut Placement, vm: &str, to: &str) -> Result<()> {
        let from = placement.insert(vm.to_owned(), to.to_owned());
        let from = from.with_context(|| format!("there is no {vm}"))?;
        let cluster = |host: &str| {
            self.hosts
                .get(host)
                .context("no such host")?
                .text("cluster")
        };
        ensure!(cluster(&from)? == cluster(to)?, "{vm} leaves its cluster");
        self.check_room(placement, to)?;
        let group = self.vms[vm].text("group")?;
        let members = self
            .groups_on(placement, to)?
            .into_iter()
            .filter(|&other| other == group);
        ensure!(members.count() <= 1, "{vm} joins its group on {to}");
        Ok(())
    }

    fn check_host(&self, placement: &Placement, host: &str) -> Result<()> {
        ensure!(
            self.groups_on(placement, host)?.iter().all_unique(),
            "a group shares {host}"
        );
        self.check_room(placement, host)
    }

    fn check_room(&self, placement: &Placement, host: &str) -> Result<()> {
        for (column, ratio) in [("cpu", CPU_OVERCOMMIT), ("RAM (GiB)", 1.0)] {
            let used: f64 = self
                .on(placement, host)
                .map(|vm| vm.number(column))
                .sum::<Result<_>>()?;
            ensure!(
                used <= ratio * self.hosts[host].number(column)?,
                "{host} has too little {column}"
            );
        }
        Ok(())
    }

    fn groups_on<'a>(&'a self, placement: &'a Placement, host: &'a str) -> Result<Vec<&'a str>> {
        let groups = self.on(placement, host).map(|vm| vm.text("group"));
        groups.filter_ok(|group| !group.is_empty()).collect()
    }

    fn on<'a>(
        &'a self,
        placement: &'a Placement,
        host: &'a str,
    ) -> impl Iterator<Item = &'a Record> {
        let residents = placement.iter().filter(move |&(_, at)| at == host);
        residents.map(|(vm, _)| &self.vms[vm])
    }
}

/// Some columns of a table, as text. A table that is left out has no rows.
pub(super) fn rows<const N: usize>(
    run: &Run,
    name: &str,
    columns: [&str; N],
) -> Result<Vec<[String; N]>> {
    let Some(table) = run.table(name) else {
        return Ok(Vec::new());
    };
    let positions = columns.map(|column| table.columns.iter().position(|other| other == column));
    ensure!(
        positions.iter().all(Option::is_some),
        "`{name}` lacks one of {columns:?}"
    );
    let row =
        |row: &Vec<Value>| positions.map(|at| at.map_or(String::new(), |at| row[at].to_csv_cell()));
    Ok(table.rows.iter().map(row).collect())
}
