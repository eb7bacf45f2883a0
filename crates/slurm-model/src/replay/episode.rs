//! A replay that stops before each pass, for an agent to put the queue in order.

use std::num::NonZeroUsize;

use cloud_types::Time;
use sim_core::Simulate;

use super::costs::Costs;
use super::{Passes, Replay};
use crate::Schedule;
use crate::scheduler::Round;

/// A [`Replay`] in which an agent takes the place of the priority. It is stepped as a
/// [`job_sched::Episode`] is, and has the same features and costs.
///
/// Before a pass of the main loop or of backfill, the agent picks waiting jobs, tier by tier, until
/// none of the rest could start. The pass then takes the picks first, in that order. All else is
/// Slurm's, so a pick need not start. A job that waits in several partitions is picked in each.
///
/// The replay's own priority or order advises, and orders the jobs that were not picked. An action
/// is a position among the jobs shown, which are the oldest. If the advice is not among them, it
/// replaces the last.
#[derive(Debug)]
pub struct Episode {
    replay: Replay,
    visible: NonZeroUsize,
    round: Round,
    /// Those that wait for the round. `None` once the run is over.
    passes: Option<Passes>,
    costs: Costs,
}

impl Episode {
    /// Runs `replay`, which has not been stepped, up to its first pick. At most `visible` jobs are
    /// shown, and at most as many of one tier are picked for a pass.
    pub fn new(replay: Replay, visible: NonZeroUsize) -> Self {
        Self::measuring(replay, visible, None, |_| true)
    }

    /// The same, where costs cover only the jobs whose position `counts`, and the makespan may have
    /// a `start` of its own.
    pub fn measuring(
        replay: Replay,
        visible: NonZeroUsize,
        start: Option<Time>,
        counts: impl Fn(usize) -> bool,
    ) -> Self {
        let mut episode = Self {
            costs: Costs::new(&replay, start, counts),
            replay,
            visible,
            round: Round::default(),
            passes: None,
        };
        episode.run();
        episode
    }

    /// The number of actions, and so of rows in an observation.
    pub fn actions(&self) -> usize {
        self.visible.get()
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.replay.now
    }

    /// The share of the jobs that have ended.
    pub fn progress(&self) -> Option<f64> {
        self.replay.progress()
    }

    /// Whether no pick is left.
    pub fn is_over(&self) -> bool {
        self.passes.is_none()
    }

    /// Writes a row of [`job_sched::Episode::FEATURES`] for each action, and whether it is allowed.
    /// The rows of the others are zero. A job `fits` if it would start now were it first in the
    /// queue, and the picks that fit have left enough CPUs.
    ///
    /// # Panics
    ///
    /// If either output is too short.
    pub fn observe(&self, rows: &mut [f32], mask: &mut [bool]) {
        let shown = self.round.shown();
        mask[..shown].fill(true);
        mask[shown..].fill(false);
        rows[shown * job_sched::Episode::FEATURES.len()..].fill(0.0);
        self.round.describe(rows);
    }

    /// The action that the replay's priority or order would take, unless the run is over.
    pub fn advice(&self) -> Option<usize> {
        self.round.advice()
    }

    /// Takes an action, and runs up to the next pick. If the action is not allowed, this returns
    /// false and changes nothing.
    pub fn act(&mut self, action: usize) -> bool {
        if action >= self.round.shown() {
            return false;
        }
        self.round.pick(action);
        self.run();
        true
    }

    /// The total so far of one of [`job_sched::Episode::COSTS`], by its position. A job counts from
    /// when it is eligible, as if it started now, and no longer once it is known never to run.
    pub fn cost(&mut self, which: usize) -> Option<f64> {
        let is_over = self.is_over();
        self.costs.totals(&self.replay, is_over).get(which).copied()
    }

    /// Takes the advice for any picks that are left, and gives the schedule.
    pub fn finish(mut self) -> Schedule {
        while let Some(action) = self.advice() {
            self.act(action);
        }
        let Ok(schedule) = self.replay.finish();
        schedule
    }

    fn run(&mut self) {
        let replay = &mut self.replay;
        while self.round.shown() == 0 {
            self.costs.outdate();
            if let Some(passes) = self.passes.take() {
                let displaced = replay.scheduler.impose(&self.round);
                replay.make_passes(passes);
                replay.scheduler.restore(displaced);
            }
            let Some(now) = replay.take_events(usize::MAX) else {
                return;
            };
            self.passes = replay.take_passes();
            self.round = match self.passes {
                Some(due) if due.main.is_some() || due.backfill => {
                    replay.scheduler.open_round(self.visible.get(), now)
                }
                _ => Round::default(),
            };
        }
    }
}
