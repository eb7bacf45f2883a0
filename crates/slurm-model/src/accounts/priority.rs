//! Multifactor priority.

use cloud_types::{Span, Time};

use super::amounts::Amounts;
use super::tree::Tree;
use crate::{Multifactor, Site};

/// The weights, and what each factor is divided by.
#[derive(Debug)]
pub(crate) struct Priorities {
    pub(crate) settings: Multifactor,
    nodes: f64,
    cpus: f64,
    highest_association: u32,
    highest_partition: u32,
    highest_qos: u32,
}

/// All that a job's priority depends on, but its age and its fair share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Factors<'a> {
    pub(crate) association: usize,
    pub(crate) qos: usize,
    pub(crate) job_factor: u32,
    pub(crate) nice: i32,
    pub(crate) time_limit: Span,
    /// The nodes and CPUs that its size goes by.
    pub(crate) size: (usize, u64),
    pub(crate) amounts: &'a Amounts,
    pub(crate) partition_totals: &'a Amounts,
}

impl Priorities {
    pub(crate) fn new(settings: &Multifactor, site: &Site) -> Self {
        let accounting = &site.accounting;
        let associations = accounting.associations.iter().filter_map(|it| it.priority);
        let partitions = site.partitions.iter().map(|it| it.job_factor);
        Self {
            settings: settings.clone(),
            nodes: site.nodes.len() as f64,
            cpus: site.nodes.iter().map(|node| f64::from(node.cpus)).sum(),
            highest_association: associations.max().unwrap_or(0),
            highest_partition: partitions.max().unwrap_or(0),
            highest_qos: (accounting.qos.iter().map(|qos| qos.priority).max()).unwrap_or(0),
        }
    }

    /// The part of a job's priority that does not change while it waits.
    pub(crate) fn fixed(&self, tree: &Tree, job: &Factors) -> f64 {
        let it = &self.settings;
        let part = |weight: u32, value: u32, highest: u32, normalize: bool| {
            let highest = if normalize { highest.max(1) } else { 1 };
            f64::from(value) / f64::from(highest) * f64::from(weight)
        };
        let own = tree.inherited(job.association, |it| it.priority);
        let resources = it.tres.iter().map(|(tres, weight)| {
            let whole = match it.normalize_tres {
                true => job.partition_totals.get(tres).max(1),
                false => 1,
            };
            job.amounts.get(tres) as f64 / whole as f64 * weight
        });
        let (own, qos) = (own.unwrap_or(0), tree.qos[job.qos].priority);
        part(
            it.association,
            own,
            self.highest_association,
            it.normalize_association,
        ) + self.size(job) * f64::from(it.job_size)
            + part(
                it.partition,
                job.job_factor,
                self.highest_partition,
                it.normalize_partition,
            )
            + part(it.qos, qos, self.highest_qos, it.normalize_qos)
            + resources.sum::<f64>()
            - f64::from(job.nice)
    }

    fn size(&self, job: &Factors) -> f64 {
        let (nodes, cpus) = (
            job.size.0 as f64 / self.nodes,
            job.size.1 as f64 / self.cpus,
        );
        let size = match self.settings.size_relative_to_time {
            true => nodes.max(cpus) / (job.time_limit / Span::from_mins(1)).max(1.0),
            false => f64::midpoint(nodes, cpus),
        };
        match self.settings.favor_small {
            true => 1.0 - size.min(1.0),
            false => size.min(1.0),
        }
    }

    /// The priority of a job whose age counts from `since`.
    #[inline]
    pub(crate) fn total(&self, fixed: f64, fair_share: f64, since: Time, now: Time) -> u32 {
        let it = &self.settings;
        let age = match (now - since).max(Span::ZERO) {
            age if age >= it.max_age => 1.0,
            age => age / it.max_age,
        };
        let sum = age * f64::from(it.age) + fair_share * f64::from(it.fair_share) + fixed;
        (sum as u32).max(1)
    }
}
