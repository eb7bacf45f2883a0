//! The model held to a recorded history, which tests single decisions and not their sum.

use std::ops::AddAssign;

use anyhow::{Context, Result};
use cloudlab::cloud_types::{Span, Time};
use cloudlab::slurm_model::{Placement, Scheduler, Simulate};
use itertools::Itertools;

use super::case::Case;

pub(super) const CLOSE: Span = Span::from_secs(60);
const AHEAD: Span = Span::from_mins(10);

/// How many answers were right, of how many.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    pub(super) right: usize,
    pub(super) of: usize,
}

impl AddAssign<bool> for Score {
    fn add_assign(&mut self, is_right: bool) {
        self.right += usize::from(is_right);
        self.of += 1;
    }
}

/// What happens to a job, in the order that things of one second are taken in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Tick,
    End,
    Queue,
    Start,
}

/// With every earlier job where and when Slurm put it: the nodes of each job that the main loop
/// started, and the priority, to within 1, of each job that was eligible when submitted.
pub(super) fn nodes_and_priorities(case: &Case) -> Result<[Score; 2]> {
    let mut steps = Vec::new();
    for (at, (job, recorded)) in case.jobs.iter().zip(&case.recorded).enumerate() {
        steps.push((recorded.eligible, Step::Queue, at));
        steps.push((recorded.start, Step::Start, at));
        steps.push((recorded.start + job.run_time, Step::End, at));
    }
    let last = steps.iter().map(|step| step.0).max().unwrap_or_default();
    if let Some((priority, first)) = case.site.priority.as_ref().zip(case.site.controller_start) {
        let ticks = (0..).map(|count| first + priority.period * count);
        steps.extend(
            ticks
                .take_while(|&tick| tick < last)
                .map(|tick| (tick, Step::Tick, 0)),
        );
    }
    steps.sort_unstable();

    let mut scheduler = Scheduler::new(&case.site)?;
    let (mut nodes, mut priorities) = (Score::default(), Score::default());
    for (now, steps) in &steps.into_iter().chunk_by(|step| step.0) {
        for (at, node) in case.site.nodes.iter().enumerate() {
            let mut outages = case.site.outages.iter().filter(|it| it.node == node.name);
            scheduler.set_in_service(at, !outages.any(|it| (it.start..it.end).contains(&now)));
        }
        let mut starting = Vec::new();
        for (_, step, at) in steps {
            let (job, recorded) = (&case.jobs[at], &case.recorded[at]);
            match step {
                Step::Tick => drop(scheduler.update_priorities(now)),
                Step::End => drop(scheduler.finish(at, now)),
                Step::Start => starting.push(at),
                Step::Queue => {
                    scheduler.submit(at, &job.request, job.submit, now)?;
                    let priority = scheduler.priority(at);
                    if let Some(priority) = priority.filter(|_| job.submit == now) {
                        priorities += priority.abs_diff(recorded.priority) <= 1;
                    }
                }
            }
        }
        for at in scheduler
            .queue()
            .filter(|at| starting.contains(at))
            .unique()
            .collect_vec()
        {
            let recorded = &case.recorded[at];
            let own = scheduler
                .place(at, now)
                .filter(|own| nodes_of(own) == recorded.nodes);
            if !recorded.backfilled {
                nodes += own.is_some();
            }
            // The log does not say how CPUs were split, so a job may find its recorded nodes too full.
            match own.or_else(|| scheduler.place_on(at, &recorded.nodes)) {
                Some(placement) => drop(scheduler.start(placement, now)?),
                None => drop(scheduler.cancel(at, now)),
            }
        }
    }
    Ok([nodes, priorities])
}

fn nodes_of(placement: &Placement) -> Vec<usize> {
    (placement.shares().iter().map(|share| share.node).sorted()).collect()
}

/// From every tenth minute: of the jobs that were waiting then and started in the next ten minutes,
/// those that the model starts within a minute of Slurm.
pub(super) fn forecasts(case: &Case) -> Result<Score> {
    let starts = || case.recorded.iter().map(|recorded| recorded.start);
    let (first, last) = starts().minmax().into_option().context("no job")?;
    let mut score = Score::default();
    for (seed, from) in (1..).map(|count| (count, first + AHEAD * count as i64)) {
        if from > last {
            break;
        }
        let history = case.recorded.iter().enumerate();
        let history = history.map(|(at, recorded)| (at, recorded.start, recorded.nodes.clone()));
        let schedule = case.replay(seed)?.with_history(from, history).finish()?;
        for (recorded, record) in case.recorded.iter().zip(&schedule.jobs) {
            if recorded.eligible < from && (from..from + AHEAD).contains(&recorded.start) {
                score +=
                    (record.run.as_ref()).is_ok_and(|run| gap(run.start, recorded.start) <= CLOSE);
            }
        }
    }
    Ok(score)
}

pub(super) fn gap(a: Time, b: Time) -> Span {
    a.max(b) - a.min(b)
}
