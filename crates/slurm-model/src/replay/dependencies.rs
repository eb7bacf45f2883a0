//! Which jobs wait for which.

use cloud_types::Time;
use rustc_hash::FxHashMap;

use crate::{After, Dependency, Job};

#[derive(Debug)]
pub(super) struct Dependencies {
    /// For each job, the jobs that depend on it and how.
    dependents: FxHashMap<usize, Vec<(usize, Dependency)>>,
    unsettled: FxHashMap<usize, Unsettled>,
    /// From when the jobs are free whose dependencies are met.
    met: FxHashMap<usize, Time>,
}

#[derive(Debug)]
struct Unsettled {
    open: usize,
    one_is_enough: bool,
    earliest: Time,
}

/// What a job that others may depend on has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Deed {
    Started,
    Succeeded,
    /// It failed, or will never run.
    Failed,
}

impl Dependencies {
    pub(super) fn new(jobs: &[Job]) -> Self {
        let (mut dependents, mut unsettled) = (FxHashMap::default(), FxHashMap::default());
        for (at, job) in (jobs.iter().enumerate()).filter(|(_, it)| !it.dependencies.is_empty()) {
            for &dependency in &job.dependencies {
                let others: &mut Vec<_> = dependents.entry(dependency.job).or_default();
                others.push((at, dependency));
            }
            let state = Unsettled {
                open: job.dependencies.len(),
                one_is_enough: job.any_dependency,
                earliest: job.submit,
            };
            unsettled.insert(at, state);
        }
        let met = FxHashMap::default();
        Self {
            dependents,
            unsettled,
            met,
        }
    }

    /// From when the job's dependencies let it run, if they are met.
    pub(super) fn free_from(&self, at: usize, job: &Job) -> Option<Time> {
        match job.dependencies.is_empty() {
            true => Some(job.submit),
            false => self.met.get(&at).copied(),
        }
    }

    /// The jobs whose dependencies this deed settles, each with whether they are met.
    pub(super) fn settle(&mut self, job: usize, deed: Deed, now: Time) -> Vec<(usize, bool)> {
        let mut settled = Vec::new();
        let Some(dependents) = self.dependents.get_mut(&job) else {
            return settled;
        };
        let is_decided =
            |it: &mut (usize, Dependency)| deed != Deed::Started || it.1.after == After::Start;
        for (other, dependency) in dependents.extract_if(.., is_decided) {
            let Some(state) = self.unsettled.get_mut(&other) else {
                continue;
            };
            let is_met = match dependency.after {
                After::Start | After::Any => true,
                After::Ok => deed == Deed::Succeeded,
                After::NotOk => deed == Deed::Failed,
            };
            state.open -= 1;
            if is_met {
                state.earliest = state.earliest.max(now + dependency.delay);
            }
            if state.open == 0 || is_met == state.one_is_enough {
                self.met.extend(is_met.then_some((other, state.earliest)));
                self.unsettled.remove(&other);
                settled.push((other, is_met));
            }
        }
        settled
    }
}
