//! Short ways to write sites and jobs. Times are in minutes.

#![allow(dead_code)]

use slurm_model::cloud_types::{Span, Time};
use slurm_model::{
    Job, Memory, Never, Node, Partition, Reason, Replay, Request, Schedule, Shape, Simulate, Site,
};

/// Nodes `n1` and on, of 8 CPUs and 32,000 MiB, in one partition, with limits enforced and no timers.
pub(crate) fn site(nodes: usize) -> Site {
    let mut site = Site::default();
    site.nodes = (1..=nodes)
        .map(|at| Node::new(format!("n{at}"), 8, 32_000))
        .collect();
    site.partitions = vec![Partition::new(
        "batch",
        site.nodes.iter().map(|it| &it.name),
    )];
    site.partitions[0].default = true;
    site.selection.default_memory = Some(Memory::PerCpu(1_000));
    site.accounting.enforce_limits = true;
    site.scheduling.timers = false;
    site
}

pub(crate) fn at(minutes: i64) -> Time {
    Time::from_mins(minutes)
}

/// A job of `alice`, whose limit is its run time.
pub(crate) fn job(submit: i64, run: i64, shape: Shape) -> Job {
    let run = Span::from_mins(run);
    Job::new(at(submit), run, Request::new("alice", shape, run))
}

pub(crate) fn whole(nodes: u32) -> Shape {
    Shape::nodes(nodes, 8)
}

/// Changes a value in the middle of an expression.
pub(crate) trait With: Sized {
    fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}

impl<T> With for T {}

pub(crate) fn run(site: &Site, jobs: &[Job]) -> Schedule {
    Replay::new(site, jobs, 1).unwrap().finish().unwrap()
}

pub(crate) fn starts(schedule: &Schedule) -> Vec<i64> {
    let runs = schedule.jobs.iter().map(|it| it.run.as_ref().unwrap());
    runs.map(|run| run.start.as_secs() / 60).collect()
}

/// A job's nodes, counted from 1.
pub(crate) fn nodes(schedule: &Schedule, job: usize) -> Vec<usize> {
    let shares = &schedule.jobs[job].run.as_ref().unwrap().shares;
    shares.iter().map(|share| share.node + 1).collect()
}

pub(crate) fn waits(schedule: &Schedule, job: usize) -> Vec<(Reason, i64)> {
    let waits = schedule.jobs[job].waits.iter();
    waits
        .map(|&(reason, span)| (reason, span.as_secs() / 60))
        .collect()
}

pub(crate) fn never(schedule: &Schedule, job: usize) -> Option<Never> {
    schedule.jobs[job].run.as_ref().err().copied()
}
