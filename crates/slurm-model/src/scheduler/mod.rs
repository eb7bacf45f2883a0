//! Slurm's decisions, with no clock and no loop.

mod admission;
mod backfill;
mod main_loop;
mod ordering;
mod partitions;
mod power;
mod queue;
mod round;
mod starting;

use std::fmt;

use cloud_types::{Span, Time};
use job_sched::QueueOrder;
use rustc_hash::FxHashMap;

use crate::accounts::{Limits, Priorities, Tree, Usage};
use crate::nodes::{Cluster, Reservations, Rooms, Selector};
use crate::{Error, Reason, Scheduling, Selection, Site};

pub use admission::Refusal;
pub(crate) use queue::Waits;
pub(crate) use round::Round;
pub use starting::{Placement, Start};

/// How soon a job is tried again that a limit on running minutes holds.
const MINUTES_RETRY: Span = Span::from_mins(5);

/// What Slurm would start next. It is told of jobs and nodes, and has no clock: the caller runs its
/// passes, at times that never go back.
///
/// A job is known by a number of the caller's choice below 2³², which also settles ties, and a node
/// by its position in [`Site::nodes`].
///
/// ```
/// use slurm_model::cloud_types::{Span, Time};
/// use slurm_model::{Node, Partition, Request, Scheduler, Shape, Site};
///
/// let mut site = Site::default();
/// site.nodes = vec![Node::new("n1", 8, 32_000)];
/// site.partitions = vec![Partition::new("batch", ["n1"])];
/// site.partitions[0].default = true;
///
/// let mut scheduler = Scheduler::new(&site)?;
/// let request = Request::new("alice", Shape::tasks(8), Span::from_hours(1));
/// for job in [0, 1] {
///     scheduler.submit(job, &request, Time::ZERO, Time::ZERO)?;
/// }
/// assert_eq!(scheduler.main_pass(Time::ZERO, true)[0].job, 0);
///
/// let later = Time::from_mins(20);
/// assert!(scheduler.place(1, later).is_none());
/// scheduler.finish(0, later);
/// let placement = scheduler.place(1, later).expect("the node is free");
/// assert_eq!(scheduler.start(placement, later)?.shares[0].cpus, 8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Scheduler {
    settings: Scheduling,
    selection: Selection,
    partitions: Vec<partitions::Members>,
    cluster: Cluster,
    reservations: Reservations,
    power: power::Power,
    tree: Tree,
    enforces_limits: bool,
    bills_largest: bool,
    limits: Limits,
    multifactor: Option<(Priorities, Usage)>,
    order: Option<Box<dyn QueueOrder>>,

    queue: queue::Queue,
    running: Vec<starting::Running>,
    /// Each running job's position in `running`.
    running_at: FxHashMap<usize, usize>,
    /// How often anything has changed that a [`Placement`] rests on.
    changes: u64,
    /// When a pass may start a job that the last did not, though nothing has happened.
    retry_at: Option<Time>,

    shapes: admission::Shapes,
    rooms: Rooms,
    selector: Selector,
    planner: backfill::Planner,
}

impl Scheduler {
    /// The site with no jobs, and every node up. Its outages are for the caller to apply.
    ///
    /// # Errors
    ///
    /// If a name is defined twice or not at all, or a setting is out of range.
    pub fn new(site: &Site) -> Result<Self, Error> {
        site.check()?;
        let cluster = Cluster::new(site)?;
        let mut tree = Tree::new(&site.accounting)?;
        let partitions = partitions::Members::all(site, &cluster, &mut tree)?;
        Ok(Self {
            settings: site.scheduling.clone(),
            selection: site.selection.clone(),
            reservations: Reservations::new(&site.reservations, &cluster)?,
            power: power::Power::new(site, &cluster)?,
            enforces_limits: site.accounting.enforce_limits,
            bills_largest: site.priority.as_ref().is_some_and(|it| it.bill_largest),
            limits: Limits::default(),
            multifactor: (site.priority.as_ref())
                .map(|settings| (Priorities::new(settings, site), Usage::new(settings))),
            order: None,
            queue: queue::Queue::new(partitions.len()),
            running: Vec::new(),
            running_at: FxHashMap::default(),
            changes: 0,
            retry_at: None,
            shapes: admission::Shapes::default(),
            rooms: Rooms::default(),
            selector: Selector::default(),
            planner: backfill::Planner::default(),
            partitions,
            cluster,
            tree,
        })
    }

    /// The waiting jobs, first first. A job that waits in several partitions is there for each.
    pub fn queue(&self) -> impl ExactSizeIterator<Item = usize> {
        self.queue.entries.iter().map(|entry| entry.key.job)
    }

    /// Why a job is waiting, as of the last pass that looked at it.
    pub fn reason(&self, job: usize) -> Option<Reason> {
        Some(self.queue.find(job)?.waits.reason)
    }

    /// The jobs that hold any of a node.
    ///
    /// # Panics
    ///
    /// If there is no such node.
    pub fn jobs_on(&self, node: usize) -> impl Iterator<Item = usize> {
        self.cluster.jobs_on(self.cluster.from_site[node])
    }

    /// Takes a node out of service, or returns it. Its jobs stay until they are finished.
    ///
    /// # Panics
    ///
    /// If there is no such node.
    pub fn set_in_service(&mut self, node: usize, in_service: bool) {
        let node = self.cluster.from_site[node];
        self.cluster.in_service.set(node, in_service);
        self.update_availability(node);
    }

    fn update_availability(&mut self, node: usize) {
        let is_up = self.cluster.in_service.contains(node) && !self.power.going_down.contains(node);
        self.cluster.available.set(node, is_up);
        self.changes += 1;
    }

    /// Begins to power an idle node down, or notes that it is `done`.
    pub(crate) fn power_down(&mut self, node: usize, done: bool) {
        let node = self.cluster.from_site[node];
        self.power.going_down.set(node, !done);
        self.cluster.asleep.set(node, done);
        self.power.update(node, &self.cluster);
        self.update_availability(node);
    }

    /// How long a node is idle before it is powered down.
    pub(crate) fn suspend_time(&self, node: usize) -> Option<Span> {
        self.power.suspend_times[self.cluster.from_site[node]]
    }

    pub(crate) fn node_named(&self, name: &str) -> Option<usize> {
        Some(self.cluster.to_site[self.cluster.find(name)?])
    }

    /// Whether no job waits or runs.
    pub(crate) fn is_empty(&self) -> bool {
        self.queue.entries.is_empty() && self.running.is_empty()
    }

    pub(crate) fn take_retry(&mut self) -> Option<Time> {
        self.retry_at.take()
    }

    fn retry_by(&mut self, time: Option<Time>) {
        self.retry_at = self.retry_at.into_iter().chain(time).min();
    }
}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler")
            .field("nodes", &self.cluster.len())
            .field("waiting", &self.queue.entries.len())
            .field("running", &self.running.len())
            .finish_non_exhaustive()
    }
}
