//! `slurm.conf`.

mod lines;
mod nodes;
mod other_keys;
mod partitions;
mod policy;

use cloud_types::Span;

pub(super) use self::lines::Open;
use self::lines::{Entries, Entry};
use self::nodes::Nodes;
use self::policy::Policy;
use super::unmodelled::Unmodelled;
use super::{ReadError, Version, values};
use crate::{PowerSaving, Site};

pub(super) const FILE: &str = "slurm.conf";

/// What the file says.
#[derive(Default)]
pub(super) struct Conf {
    pub(super) site: Site,
    pub(super) cluster: Option<String>,
    pub(super) cores: u64,
    pub(super) states_memory: bool,
    /// The settings that it leaves to the version's defaults.
    pub(super) assumed: Vec<String>,
    pub(super) unmodelled: Unmodelled,
    pub(super) notes: Vec<String>,
}

pub(super) fn read(text: &str, version: Version, open: &mut Open) -> Result<Conf, ReadError> {
    let (mut conf, mut nodes, mut keys) = (Conf::default(), Nodes::default(), Entries::default());
    // These may name nodes that are defined further down.
    let (mut sets, mut down, mut partitions) = (Vec::new(), Vec::new(), Vec::new());
    for mut line in lines::read(FILE, text, open)? {
        let head = line.0.remove(0);
        match head.key.to_lowercase().as_str() {
            "nodename" => nodes.add(&head, line, &mut conf.unmodelled)?,
            "nodeset" => sets.push((head, line)),
            "downnodes" => down.push((head, line)),
            "partitionname" => partitions.push((head, line)),
            "frontendname" | "poweraction" => {}
            _ => keys.0.extend([head].into_iter().chain(line.0)),
        }
    }
    for (head, line) in sets {
        nodes.add_set(&head, line)?;
    }
    for (head, line) in down {
        nodes.take_down(&head, line, &mut conf.unmodelled)?;
    }
    conf.site.partitions = partitions::read(partitions, &nodes, &mut conf.unmodelled)?;
    let mut policy = Policy {
        keys: &mut keys,
        version,
        assumed: &mut conf.assumed,
        unmodelled: &mut conf.unmodelled,
        notes: &mut conf.notes,
    };
    conf.site.selection = policy.selection()?;
    conf.site.priority = policy.priority()?;
    conf.site.scheduling = policy.scheduling()?;
    conf.site.accounting.enforce_limits = policy.enforces_limits()?;
    conf.read_power_saving(&mut keys, &nodes)?;
    conf.cluster = keys.take("ClusterName").map(|name| name.value);
    other_keys::GLOBAL.sort(keys, &mut conf.unmodelled)?;

    if nodes.nodes.is_empty() || conf.site.partitions.iter().all(|it| it.nodes.is_empty()) {
        let cause = "a site needs a NodeName line, and a PartitionName line with Nodes";
        return Err(ReadError::new(FILE, None, cause));
    }
    (conf.site.nodes, conf.site.outages) = (nodes.nodes, nodes.outages);
    (conf.cores, conf.states_memory) = (nodes.cores, nodes.states_memory);
    if !conf.states_memory {
        (
            conf.site.selection.memory,
            conf.site.selection.default_memory,
        ) = (false, None);
        conf.site
            .partitions
            .iter_mut()
            .for_each(|it| it.default_memory = None);
        conf.notes
            .push("No node has a RealMemory, so memory holds no job back.".to_owned());
    }
    Ok(conf)
}

impl Conf {
    fn read_power_saving(&mut self, keys: &mut Entries, nodes: &Nodes) -> Result<(), ReadError> {
        let mut saving = PowerSaving::default();
        let is_finite = |time: &Span| *time < Span::MAX;
        saving.suspend_time = keys
            .get("SuspendTime", partitions::suspend_time)?
            .filter(is_finite);
        keys.set(
            "SuspendTimeout",
            &mut saving.suspend_timeout,
            values::seconds,
        )?;
        keys.set("ResumeTimeout", &mut saving.resume_time, values::seconds)?;
        let has_programs = keys.has("SuspendProgram") & keys.has("ResumeProgram");
        let (kept_nodes, kept_partitions) =
            (keys.take("SuspendExcNodes"), keys.take("SuspendExcParts"));
        let partitions = &self.site.partitions;
        let own_times = partitions
            .iter()
            .filter_map(|partition| partition.suspend_time);
        if !own_times
            .chain(saving.suspend_time)
            .any(|time| is_finite(&time))
        {
            return Ok(());
        }
        if !has_programs {
            let note = "SuspendTime does nothing without SuspendProgram and ResumeProgram.";
            self.notes.push(note.to_owned());
            return Ok(());
        }
        match kept_nodes {
            Some(list) if list.value.contains(':') => self.unmodelled.add(list.shown()),
            Some(list) => saving.excluded = nodes.named(&list)?,
            None => {}
        }
        for name in kept_partitions
            .iter()
            .flat_map(|list| values::list(&list.value))
        {
            let kept = partitions.iter().filter(|partition| partition.name == name);
            saving
                .excluded
                .extend(kept.flat_map(|partition| partition.nodes.clone()));
        }
        let rates = keys
            .0
            .iter()
            .filter(|key| key.is("SuspendRate") || key.is("ResumeRate"));
        rates
            .map(Entry::shown)
            .for_each(|rate| self.unmodelled.add(rate));
        self.assumed.push(format!(
            "a node takes all of ResumeTimeout, {}, to power up",
            saving.resume_time
        ));
        self.site.power_saving = Some(saving);
        Ok(())
    }
}
