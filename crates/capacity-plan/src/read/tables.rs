//! Lists of hosts and VMs, as `vm-placement-ga` reads them, with what RVTools adds.

use std::collections::BTreeMap;

use cloud_tables::{Error, Options, Row};
use itertools::Itertools;
use vm_placement_ga::read::{List, Listing, Record, folded};

use super::error::ReadError;
use super::rows::{Entry, HostRow, Rows, Source, VmRow};
use super::rvtools;
use crate::{HostState, Mobility};

/// Reads a table of one `list`, or of both.
pub(super) fn read(
    bytes: &[u8],
    list: Option<List>,
    further: &[String],
    options: &Options,
) -> Result<Rows, ReadError> {
    let (mut more, mut is_rvtools) = (More::default(), false);
    let listing = Listing::of_table(bytes, list, further, options, |row| {
        is_rvtools = row.table().layout().name().starts_with("RVTools");
        match (list, is_rvtools) {
            (Some(List::Hosts), true) => more.hosts.push(rvtools::host(row)?),
            (Some(List::Vms), true) => more.vms.push(rvtools::vm(row, &mut more.other_rules)?),
            (Some(List::Hosts), false) => more.hosts.push(plain_host(row)?),
            _ => {}
        }
        Ok(())
    })?;
    let mut rows = rows(&listing, more)?;
    if list != Some(List::Vms) {
        rows.unread_host_columns = listing.unread_columns.clone();
    }
    if is_rvtools {
        rvtools::finish(&mut rows);
    } else if !listing.unread_columns.is_empty() {
        rows.notes.push(format!(
            "Columns not read: {:.300}. Name any that is a resource in `resources`.",
            listing.unread_columns.join(", ")
        ));
    }
    Ok(rows)
}

pub(super) fn of_listing(listing: &Listing) -> Result<Rows, ReadError> {
    rows(listing, More::default())
}

/// What each row says besides its record.
#[derive(Default)]
struct More {
    hosts: Vec<HostRow>,
    vms: Vec<VmRow>,
    other_rules: Vec<String>,
}

/// A state that says nothing of service, such as `green`, is passed over.
fn plain_host(row: &Row) -> Result<HostRow, Error> {
    let text = |names: &[&str]| {
        let column = row.given(row.table().column(names)?);
        column.map(|column| row.text(column)).transpose()
    };
    let word = folded(text(&["state", "status"])?.unwrap_or_default());
    let has = |stems: &[&str]| stems.iter().any(|stem| word.contains(stem));
    let state = match word.replace([' ', '-', '_'], "").as_str() {
        "off" | "poweredoff" | "standby" => HostState::Off,
        "offline" | "down" | "failed" => HostState::Maintenance,
        _ if has(&["maintenance"]) => HostState::Maintenance,
        _ if has(&["cordoned", "schedulingdisabled", "notready"]) => HostState::Cordoned,
        _ => HostState::On,
    };
    Ok(HostRow {
        state,
        model: text(&["model"])?.map(str::to_owned),
        ..HostRow::default()
    })
}

fn rows(listing: &Listing, more: More) -> Result<Rows, ReadError> {
    let mut rows = Rows {
        source: Source::Lists,
        notes: Vec::from_iter(rvtools::note_on_other_rules(&more.other_rules)),
        ..Rows::default()
    };
    let (mut hosts, mut vms) = (more.hosts.into_iter(), more.vms.into_iter());
    for record in &listing.hosts {
        let mut host = hosts.next().unwrap_or_default();
        host.power = record.power;
        host.has_extra_cost = record.extra_cost.is_some_and(|cost| cost != 0.0);
        if record.is_in_maintenance {
            host.state = HostState::Maintenance;
        }
        rows.hosts
            .extend(copies(record, &host.entry).map(|entry| HostRow {
                entry,
                ..host.clone()
            }));
    }
    let mut spelling = BTreeMap::new();
    for record in &listing.vms {
        let mut vm = vms.next().unwrap_or_default();
        vm.host = record.host.clone();
        vm.anti_affinity
            .extend(groups(record, record.group.as_deref(), &mut spelling)?);
        vm.affinity
            .extend(groups(record, record.affinity.as_deref(), &mut spelling)?);
        if record.is_pinned {
            vm.mobility = Mobility::Pinned;
        }
        rows.vms
            .extend(copies(record, &vm.entry).map(|entry| VmRow {
                entry,
                ..vm.clone()
            }));
    }
    Ok(rows)
}

fn copies(record: &Record, more: &Entry) -> impl Iterator<Item = Entry> {
    record.names.iter().map(|name| Entry {
        line: record.line,
        key: Some(record.key.clone()),
        name: name.clone(),
        cluster: record.cluster.clone(),
        amounts: record.amounts.clone(),
        core_speed: record.core_speed.or(more.core_speed),
        left_out: record.left_out,
        ..more.clone()
    })
}

/// The groups in a cell, between semicolons. Two that differ only in letter case are refused.
fn groups(
    record: &Record,
    cell: Option<&str>,
    spelling: &mut BTreeMap<String, String>,
) -> Result<Vec<String>, ReadError> {
    let names = cell.unwrap_or_default().split(';').map(str::trim);
    let checked = |name: &str| match spelling.entry(folded(name)).or_insert(name.to_owned()) {
        first if first == name => Ok(name.to_owned()),
        first => Err(ReadError {
            line: record.line,
            key: Some(record.key.clone()),
            ..ReadError::new(format!(
                "the groups `{first:.60}` and `{name:.60}` differ only in letter case or form; \
                 spell them alike, or rename one"
            ))
        }),
    };
    let names = names.filter(|name| !name.is_empty()).unique();
    names.map(checked).collect()
}
