//! Jobs, as plain data. Each field names the option of `sbatch` that it stands for.

use std::sync::Arc;

use cloud_types::{Span, Time};

use crate::{Gpus, Memory};

/// A job of a workload. It is known by its position in the list, which also settles ties.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// When it is submitted.
    pub submit: Time,
    /// How long it runs unless it is killed.
    pub run_time: Span,
    /// Whether it ends in failure, which matters to jobs that depend on it.
    pub fails: bool,
    /// `--no-requeue`: it is not queued again if it loses a node.
    pub no_requeue: bool,
    /// `--begin`, or the release of a hold: it is not eligible before this.
    pub begin: Option<Time>,
    /// `--dependency`.
    pub dependencies: Vec<Dependency>,
    /// Whether one of its dependencies is enough, as with `?` between them.
    pub any_dependency: bool,
    /// When its owner cancels it, if it is still waiting.
    pub cancel: Option<Time>,
    /// What the scheduler is told.
    pub request: Request,
}

impl Job {
    /// A job that is eligible at once and succeeds.
    pub fn new(submit: Time, run_time: Span, request: Request) -> Self {
        Self {
            submit,
            run_time,
            fails: false,
            no_requeue: false,
            begin: None,
            dependencies: Vec::new(),
            any_dependency: false,
            cancel: None,
            request,
        }
    }
}

/// What a job asks of the scheduler. It has no field for the true run time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// Its owner.
    pub user: Arc<str>,
    /// `--account`, or else the user's default.
    pub account: Option<Arc<str>>,
    /// `--partition`: one name, or several between commas, which are tried in that order if
    /// their tiers and priorities are equal. With none it is the default.
    pub partition: Option<Arc<str>>,
    /// `--qos`, or else the association's default.
    pub qos: Option<Arc<str>>,
    /// `--reservation`.
    pub reservation: Option<Arc<str>>,
    /// `--time`, or else the partition's default.
    pub time_limit: Option<Span>,
    /// `--nice`.
    pub nice: i32,
    /// The class that a [`QueueOrder`](job_sched::QueueOrder) sees as the job's priority.
    pub class: u32,
    /// The array of which it is a task.
    pub array: Option<Array>,
    /// The resources.
    pub shape: Shape,
}

impl Request {
    /// A request in the default partition, account and QOS, and in class 1.
    pub fn new(user: impl Into<Arc<str>>, shape: Shape, time_limit: Span) -> Self {
        Self {
            user: user.into(),
            time_limit: Some(time_limit),
            class: 1,
            shape,
            ..Self::default()
        }
    }
}

/// The resources that a job asks for. The default is one task of one CPU.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Shape {
    /// `--nodes`. With none, the tasks go on as many nodes as it takes.
    pub nodes: Option<u32>,
    /// `--ntasks`, over all nodes. Each node gets at least one.
    pub tasks: u32,
    /// `--ntasks-per-node`.
    pub tasks_per_node: Option<u32>,
    /// `--cpus-per-task`.
    pub cpus_per_task: u32,
    /// The memory, or else the partition's or the site's default.
    pub memory: Option<Memory>,
    /// `--gres=gpu` or `--gpus-per-node`: the GPUs on each node.
    pub gpus: Option<Gpus>,
    /// `--exclusive`.
    pub exclusive: bool,
    /// `--constraint`: a node needs every feature of one of these lists. With none, any node will do.
    pub features: Vec<Vec<String>>,
    /// `--nodelist`: it runs on these nodes and no others.
    pub only_nodes: Vec<String>,
    /// `--exclude`.
    pub excluded_nodes: Vec<String>,
}

impl Shape {
    /// `--ntasks=TASKS`: that many CPUs, anywhere.
    pub fn tasks(tasks: u32) -> Self {
        Self {
            nodes: None,
            tasks,
            tasks_per_node: None,
            cpus_per_task: 1,
            memory: None,
            gpus: None,
            exclusive: false,
            features: Vec::new(),
            only_nodes: Vec::new(),
            excluded_nodes: Vec::new(),
        }
    }

    /// `--nodes=NODES --ntasks-per-node=TASKS`.
    pub fn nodes(nodes: u32, tasks_per_node: u32) -> Self {
        Self {
            nodes: Some(nodes),
            tasks_per_node: Some(tasks_per_node),
            ..Self::tasks(nodes.saturating_mul(tasks_per_node))
        }
    }
}

impl Default for Shape {
    fn default() -> Self {
        Self::tasks(1)
    }
}

/// A job array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    /// A number that its tasks share, and no other job.
    pub id: u64,
    /// The number after `%`: how many of its tasks may run at once.
    pub throttle: Option<u32>,
}

impl Array {
    /// The array `id`.
    pub const fn new(id: u64, throttle: Option<u32>) -> Self {
        Self { id, throttle }
    }
}

/// Something that another job must do before a job is eligible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// The other job's position in the list.
    pub job: usize,
    /// What it must do.
    pub after: After,
    /// How long after that the dependency is met.
    pub delay: Span,
}

impl Dependency {
    /// A dependency with no delay.
    pub const fn new(job: usize, after: After) -> Self {
        Self {
            job,
            after,
            delay: Span::ZERO,
        }
    }
}

/// The kinds of dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum After {
    /// `after`: it starts, or is cancelled.
    Start,
    /// `afterany`: it ends in any way, or turns out never to run.
    Any,
    /// `afterok`.
    Ok,
    /// `afternotok`.
    NotOk,
}
