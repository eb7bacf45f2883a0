//! The resources that a job asked for, from totals that do not say how they were spread.

use std::collections::{BTreeMap, BTreeSet};

use job_sched::{Log, SacctField};

use super::Remarks;
use crate::read::SiteFiles;
use crate::read::submit_line::SubmitLine;
use crate::read::values::{self, Parsed};
use crate::{Gpus, Memory, Node, Partition, Shape, Tres, TresCounts, Unit};

/// Old versions mark a size as "per CPU" with this bit, and some exports leave it in.
const PER_CPU: u64 = 1 << 31;

/// What the site's nodes are like.
pub(super) struct Shapes<'a> {
    files: &'a SiteFiles,
    nodes: BTreeMap<&'a str, &'a Node>,
    memories: BTreeSet<u64>,
    features: BTreeSet<&'a str>,
    /// By partition: the fewest CPUs that a node has, and the most that a core has.
    sizes: BTreeMap<&'a str, (u32, u32)>,
}

/// A job's totals, as logged.
struct Totals {
    asked: TresCounts,
    given: TresCounts,
    cpus: u32,
    given_cpus: u32,
    least_nodes: Option<u32>,
    given_nodes: Option<u32>,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(files: &'a SiteFiles) -> Self {
        let all = &files.site.nodes;
        let nodes: BTreeMap<&str, &Node> = all.iter().map(|node| (&*node.name, node)).collect();
        let sizes = |partition: &'a Partition| {
            let own = partition.nodes.iter().filter_map(|name| nodes.get(&**name));
            let sizes = own.fold((u32::MAX, 1), |(cpus, core), it| {
                (it.cpus.min(cpus), it.cpus_per_core.max(core))
            });
            (&*partition.name, sizes)
        };
        Self {
            files,
            memories: all.iter().map(|node| node.memory).collect(),
            features: all
                .iter()
                .flat_map(|node| &node.features)
                .map(String::as_str)
                .collect(),
            sizes: files.site.partitions.iter().map(sizes).collect(),
            nodes,
        }
    }

    pub(super) fn of(
        &self,
        log: &Log,
        position: usize,
        line: &SubmitLine,
        partition: Option<&Partition>,
        remarks: &mut Remarks,
    ) -> Parsed<Shape> {
        let mut totals = Totals::read(log, position, remarks)?;
        let exclusive =
            line.get("exclusive") == Some("") || self.shows_whole_nodes(&mut totals, partition);
        let mut shape = Shape {
            exclusive,
            ..tasks(&totals, line)
        };
        set_gpus(&mut shape, &totals, line, remarks);
        if self.files.states_memory {
            let written = log.field(position, SacctField::ReqMem);
            shape.memory = match stated_memory(line, written) {
                Some(memory) => Some(memory),
                None => self.memory(&shape, &totals, written, partition, remarks)?,
            };
        }
        let constraint = log
            .field(position, SacctField::Constraints)
            .or(line.get("constraint"));
        if let Some(constraint) = constraint {
            shape.features = self.features(constraint).unwrap_or_else(|| {
                remarks.add(
                    "Jobs whose constraint is left out, as it has counts or a feature of no node",
                );
                Vec::new()
            });
        }
        let hosts = |option| {
            line.get(option)
                .and_then(|list| values::hosts(list).ok())
                .unwrap_or_default()
        };
        shape.excluded_nodes = hosts("exclude");
        shape
            .excluded_nodes
            .retain(|name| self.nodes.contains_key(&**name));
        let named = hosts("nodelist");
        let count = shape.nodes.or(totals.given_nodes).unwrap_or(1) as usize;
        if named.len() >= count && named.iter().all(|name| self.nodes.contains_key(&**name)) {
            (shape.nodes, shape.only_nodes) = (Some((count as u32).min(shape.tasks)), named);
        } else if !named.is_empty() {
            remarks.add("Jobs whose --nodelist is left out, as it is not all of their nodes");
        }
        Ok(shape)
    }

    /// Whether the job was given more CPUs than it asked for because it asked for whole nodes. If it
    /// was for another reason, and one that the model would not repeat, they become its request.
    fn shows_whole_nodes(&self, totals: &mut Totals, partition: Option<&Partition>) -> bool {
        let Some(partition) = partition.filter(|it| !it.exclusive) else {
            return false;
        };
        let ((smallest, per_core), nodes) = (
            self.sizes[&*partition.name],
            totals.given_nodes.unwrap_or(1),
        );
        let rounded = totals
            .cpus
            .saturating_add(nodes.saturating_mul(per_core - 1));
        if totals.given_cpus <= rounded
            || matches!(self.files.site.selection.unit, Unit::Node | Unit::Socket)
        {
            return false;
        }
        let is_whole = totals.given_cpus >= nodes.saturating_mul(smallest);
        if !is_whole {
            totals.cpus = totals.given_cpus;
        }
        is_whole
    }

    /// From the job's total. `None` is the site's default, which a what-if may then change.
    fn memory(
        &self,
        shape: &Shape,
        totals: &Totals,
        written: Option<&str>,
        partition: Option<&Partition>,
        remarks: &mut Remarks,
    ) -> Parsed<Option<Memory>> {
        let selection = &self.files.site.selection;
        let default = partition
            .and_then(|it| it.default_memory)
            .or(selection.default_memory);
        let written = written.filter(|text| !text.ends_with(['?', 'n', 'c']));
        let written = written
            .map(|text| values::mebibytes(text).map_err(|it| format!("ReqMem `{text:.40}` {it}")));
        let [asked, given] =
            [&totals.asked, &totals.given].map(|it| it.get(&Tres::Memory).copied());
        let Some(total) = asked
            .or(written.transpose()?)
            .or(given)
            .filter(|&total| total > 0)
        else {
            // With no default either, Slurm would give it all of each node's.
            let is_unknown = default.is_none() && selection.memory && totals.asked.is_empty();
            if is_unknown {
                remarks.add("Jobs whose memory the log does not give, and that are taken to need next to none");
            }
            return Ok(is_unknown.then_some(Memory::PerCpu(1)));
        };
        let least_nodes = totals.least_nodes.or(shape.nodes).unwrap_or(1);
        let (cpus, nodes) = (u64::from(totals.cpus), u64::from(least_nodes));
        let grows_with_nodes = given.zip(totals.given_nodes).is_some_and(|(given, count)| {
            u64::from(count) > nodes && given == (total / nodes).saturating_mul(count.into())
        });
        Ok(match default {
            Some(Memory::PerCpu(size)) if total == size.saturating_mul(cpus) => None,
            Some(Memory::PerNode(size)) if total == size.saturating_mul(nodes) => None,
            None if self.memories.contains(&(total / nodes)) => None,
            _ if grows_with_nodes => Some(Memory::PerNode((total / nodes).max(1))),
            _ => Some(match shape.nodes {
                Some(nodes) if shape.tasks.is_multiple_of(nodes) || total % cpus != 0 => {
                    Memory::PerNode((total / u64::from(nodes)).max(1))
                }
                _ => Memory::PerCpu((total / cpus).max(1)),
            }),
        })
    }

    /// `a&b|c` as its alternatives, unless it has more than the model can express.
    fn features(&self, constraint: &str) -> Option<Vec<Vec<String>>> {
        let feature = |name: &str| self.features.contains(name).then(|| name.to_owned());
        let alternative = |text: &str| -> Option<Vec<String>> {
            text.trim_matches(['(', ')'])
                .split(['&', ','])
                .map(feature)
                .collect()
        };
        let is_nested = constraint.contains(")&") || constraint.contains("&(");
        let alternatives = constraint.trim_matches(['[', ']']).split('|');
        let alternatives = Vec::from_iter(alternatives.filter_map(alternative));
        (!is_nested && !alternatives.is_empty()).then_some(alternatives)
    }
}

impl Totals {
    fn read(log: &Log, position: usize, remarks: &mut Remarks) -> Parsed<Self> {
        let tres = |field, other: &mut dyn FnMut(&str)| {
            let text = log.field(position, field).unwrap_or_default();
            values::tres_counts(text, other).map_err(|problem| format!("`{text:.60}` {problem}"))
        };
        let asked = tres(SacctField::ReqTres, &mut |name| {
            remarks.add(&format!("Jobs that ask for {name}, which is not modelled"));
        })?;
        let given = tres(SacctField::AllocTres, &mut |_| {})?;
        let count = |counts: &TresCounts, tres, field| {
            let listed = counts
                .get(&tres)
                .and_then(|&count| u32::try_from(count).ok());
            let written = || values::count(log.field(position, field)?).ok();
            listed.or_else(written).filter(|&count| count > 0)
        };
        let given_cpus = log.jobs()[position].width;
        Ok(Self {
            cpus: count(&asked, Tres::Cpu, SacctField::ReqCpus).unwrap_or(given_cpus),
            given_cpus,
            least_nodes: count(&asked, Tres::Node, SacctField::ReqNodes),
            given_nodes: count(&given, Tres::Node, SacctField::Nodes),
            asked,
            given,
        })
    }
}

/// The job's nodes, tasks and CPUs.
fn tasks(totals: &Totals, line: &SubmitLine) -> Shape {
    let per_task = line
        .count("cpus-per-task")
        .filter(|&cpus| totals.cpus.is_multiple_of(cpus));
    let mut shape = Shape::tasks(totals.cpus / per_task.unwrap_or(1));
    shape.cpus_per_task = per_task.unwrap_or(1);
    let (per_node, has_tasks) = (line.count("ntasks-per-node"), line.get("ntasks").is_some());
    let has_nodes = line.get("nodes").is_some();
    shape.nodes = match (totals.least_nodes, totals.given_nodes) {
        (least, given) if has_nodes => line.count("nodes").or(given).or(least),
        _ if per_node.is_some() => per_node.map(|tasks| shape.tasks.div_ceil(tasks)),
        (Some(least), Some(given)) if given > least => None,
        (None | Some(1), _) if has_tasks => None,
        (least, given) => given.or(least),
    };
    if let Some(nodes) = shape.nodes {
        shape.tasks = shape.tasks.max(nodes);
        let is_stated = has_nodes && (has_tasks || shape.tasks == nodes);
        let is_even = nodes > 1 && shape.tasks.is_multiple_of(nodes) && !is_stated;
        let per_node = per_node.filter(|&tasks| tasks.saturating_mul(nodes) >= shape.tasks);
        shape.tasks_per_node = per_node.or(is_even.then_some(shape.tasks / nodes));
    }
    shape
}

fn set_gpus(shape: &mut Shape, totals: &Totals, line: &SubmitLine, remarks: &mut Remarks) {
    let per_node = line.get("gpus-per-node").map(|gpus| format!("gpu:{gpus}"));
    let stated = per_node.as_deref().or(line.get("gres"));
    shape.gpus = stated.and_then(|text| values::gres(text, &mut |_| {}).ok()?.pop());
    if shape.gpus.is_some() {
        return;
    }
    // Before requests had a billing, they left out GPUs too.
    let is_complete =
        totals.asked.contains_key(&Tres::Billing) || totals.asked.contains_key(&Tres::Gpu);
    let counts = if is_complete {
        &totals.asked
    } else {
        &totals.given
    };
    let logged = counts.iter().rev().find_map(|(tres, &count)| match tres {
        Tres::GpuModel(model) => Some(Gpus::new(
            Some(model).filter(|_| is_complete).map(|it| &**it),
            count as u32,
        )),
        Tres::Gpu => Some(Gpus::new(None, count as u32)),
        _ => None,
    });
    let stated = |option| {
        values::gres(&format!("gpu:{}", line.get(option)?), &mut |_| {})
            .ok()?
            .pop()
    };
    if let Some(mut gpus) = logged
        .or_else(|| stated("gpus"))
        .filter(|gpus| gpus.count > 0)
    {
        // The log has the model only where AccountingStorageTRES names it.
        gpus.model = gpus
            .model
            .or_else(|| stated("gpus").or_else(|| stated("gpus-per-task"))?.model);
        let nodes = shape
            .nodes
            .or(totals.given_nodes)
            .unwrap_or(1)
            .min(shape.tasks);
        if !gpus.count.is_multiple_of(nodes) {
            remarks
                .add("Jobs whose GPUs do not divide evenly among their nodes, and are rounded up");
        }
        gpus.count = gpus.count.div_ceil(nodes);
        (shape.nodes, shape.gpus) = (Some(nodes), Some(gpus));
    }
}

/// The memory, if the submit line or an old `ReqMem` says what it is counted by.
fn stated_memory(line: &SubmitLine, written: Option<&str>) -> Option<Memory> {
    let size = |option| values::mebibytes(line.get(option)?).ok();
    let ending = |mark| {
        values::mebibytes(written?.strip_suffix(mark)?)
            .ok()
            .filter(|&size| size > 0)
    };
    let old = ending('n').map(|size| match size.checked_sub(PER_CPU) {
        Some(size) => Memory::PerCpu(size),
        None => Memory::PerNode(size),
    });
    (size("mem").map(Memory::PerNode))
        .or(size("mem-per-cpu").map(Memory::PerCpu))
        .or(size("mem-per-gpu").map(Memory::PerGpu))
        .or(ending('c').map(Memory::PerCpu))
        .or(old)
}
