//! The lines `PartitionName`.

use cloud_types::Span;

use super::lines::{Entries, Entry};
use super::nodes::Nodes;
use super::other_keys::PARTITION;
use crate::read::ReadError;
use crate::read::unmodelled::Unmodelled;
use crate::read::values::{self, Parsed, is_one_of};
use crate::{Access, Memory, Partition};

pub(super) fn read(
    lines: Vec<(Entry, Entries)>,
    nodes: &Nodes,
    unmodelled: &mut Unmodelled,
) -> Result<Vec<Partition>, ReadError> {
    let (mut partitions, mut defaults) = (Vec::<Partition>::new(), Vec::new());
    for (head, own) in lines {
        if head.value.eq_ignore_ascii_case("DEFAULT") {
            defaults.extend(own.0);
            continue;
        }
        if head.value.is_empty() || partitions.iter().any(|other| other.name == head.value) {
            return Err(head.error("must give a name that no other partition has"));
        }
        let line = Entries([defaults.clone(), own.0].concat());
        let partition = one(&head, line, nodes, unmodelled)?;
        if partition.default {
            partitions
                .iter_mut()
                .for_each(|other| other.default = false);
        }
        partitions.push(partition);
    }
    Ok(partitions)
}

fn one(
    head: &Entry,
    mut line: Entries,
    nodes: &Nodes,
    unmodelled: &mut Unmodelled,
) -> Result<Partition, ReadError> {
    let names = line
        .take("Nodes")
        .map_or(Ok(Vec::new()), |list| nodes.named(&list))?;
    let mut it = Partition::new(&head.value, names);
    line.set("Default", &mut it.default, values::yes)?;
    line.set("State", &mut it.up, |state| {
        match is_one_of(state, "UP DRAIN DOWN INACTIVE") {
            true => Ok(is_one_of(state, "UP DRAIN")),
            false => Err("is none of UP, DOWN, DRAIN and INACTIVE".into()),
        }
    })?;
    if let Some(both) = line.get("Priority", values::count)? {
        (it.tier, it.job_factor) = (both, both);
    }
    line.set("PriorityTier", &mut it.tier, values::count)?;
    line.set("PriorityJobFactor", &mut it.job_factor, values::count)?;
    line.set("MaxTime", &mut it.max_time, values::time_limit)?;
    line.set(
        "DefaultTime",
        &mut it.default_time,
        |text| match is_one_of(text, "NONE") {
            true => Ok(None),
            false => values::time_limit(text),
        },
    )?;
    line.set("MinNodes", &mut it.min_nodes, values::count)?;
    line.set("MaxNodes", &mut it.max_nodes, values::limit)?;
    line.set("MaxCPUsPerNode", &mut it.max_cpus_per_node, values::limit)?;
    line.set("LLN", &mut it.least_loaded, values::yes)?;
    if let Some(sharing) = line.take("OverSubscribe Shared") {
        let (way, jobs) = sharing
            .value
            .split_once(':')
            .unwrap_or((&sharing.value, ""));
        it.exclusive = is_one_of(way, "EXCLUSIVE");
        if !is_one_of(way, "EXCLUSIVE NO YES FORCE") {
            return Err(sharing.error("is none of NO, EXCLUSIVE, YES and FORCE"));
        } else if is_one_of(way, "YES FORCE") && jobs != "1" {
            unmodelled.add(format!("a partition's {}", sharing.shown()));
        }
    }
    it.default_memory = default_memory(&mut line)?;
    it.qos = line
        .take("QOS")
        .map(|qos| qos.value.to_lowercase())
        .filter(|qos| qos != "n/a");
    it.accounts = access(line.take("AllowAccounts"), line.take("DenyAccounts"));
    it.allowed_qos = access(line.take("AllowQos"), line.take("DenyQos"));
    let mut other = |name: &str| unmodelled.add(format!("TRESBillingWeights of {name}"));
    line.set("TRESBillingWeights", &mut it.billing, |text| {
        values::tres_weights(text, &mut other)
    })?;
    it.suspend_time = line.get("SuspendTime", suspend_time)?;
    PARTITION.sort(line, unmodelled)?;
    Ok(it)
}

/// Of a partition, or of the site.
pub(super) fn default_memory(line: &mut Entries) -> Result<Option<Memory>, ReadError> {
    let Some(entry) = line.take("DefMemPerCPU DefMemPerNode") else {
        return Ok(None);
    };
    if values::is_unlimited(&entry.value) {
        return Ok(None);
    }
    Ok(match entry.parse(values::mebibytes)? {
        0 => None,
        size if entry.is("DefMemPerCPU") => Some(Memory::PerCpu(size)),
        size => Some(Memory::PerNode(size)),
    })
}

/// [`Span::MAX`] is never.
pub(super) fn suspend_time(text: &str) -> Parsed<Span> {
    match values::is_unlimited(text) || is_one_of(text, "NONE") {
        true => Ok(Span::MAX),
        false => values::seconds(text),
    }
}

fn access(allow: Option<Entry>, deny: Option<Entry>) -> Access {
    let names = |list: Entry| values::list(&list.value).map(str::to_lowercase).collect();
    match (allow.filter(|list| !is_one_of(&list.value, "ALL")), deny) {
        (Some(allow), _) => Access::Only(names(allow)),
        (None, Some(deny)) => Access::Except(names(deny)),
        (None, None) => Access::All,
    }
}
