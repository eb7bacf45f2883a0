//! A replay that stops at each pick of a job, for an agent to make it.

use std::num::NonZeroUsize;

use cloud_types::{JobId, Span, Time};
use sim_core::Simulate;

use super::owned::{OwnedReplay, OwnedSchedule};
use crate::features::{FEATURES, describe};
use crate::scheduler::Round;
use crate::{Measurement, Overrun};

/// How an [`Episode`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picking {
    /// How many jobs are shown: those that have been in the queue longest. By default 128.
    pub visible: NonZeroUsize,
    /// RLScheduler's rule: a pick that does not fit stays at the head until it starts, whatever
    /// arrives. The next is picked at once, and a job that finds no queue is picked before others
    /// of the same instant arrive.
    pub is_final: bool,
    /// The jobs that costs count.
    pub measurement: Measurement,
}

impl Default for Picking {
    fn default() -> Self {
        Self {
            visible: const { NonZeroUsize::new(128).unwrap() },
            is_final: false,
            measurement: Measurement::default(),
        }
    }
}

/// An [`OwnedReplay`] whose queue is ordered from outside. Whenever a job could start, the agent
/// picks jobs until one does not fit, which becomes the head of the queue. Under
/// [`Backfill::Easy`](crate::Backfill::Easy) it then picks among those that may pass the head.
///
/// The replay's queue order advises, and orders the jobs that were not picked. An action is a
/// position among the jobs shown. If the order's own pick is not among them, it replaces the last.
/// A job that has aged is shown alone.
///
/// ```
/// use std::sync::Arc;
///
/// use job_sched::{Episode, OwnedReplay, Picking, Policy, Replay, ShortestFirst, paper_jobs};
///
/// let (jobs, policy) = (paper_jobs(), || Policy::new(ShortestFirst));
/// let mut episode = Episode::new(OwnedReplay::new(Arc::new(paper_jobs()), 1, policy())?, Picking::default());
/// while let Some(action) = episode.advice() {
///     episode.act(action);
/// }
/// assert_eq!(episode.finish().schedule(), Replay::new(&jobs, 1, policy())?.finish());
/// # Ok::<(), job_sched::Error>(())
/// ```
#[derive(Debug)]
pub struct Episode {
    replay: OwnedReplay,
    picking: Picking,
    now: Time,
    round: Round,
    /// The position of the candidate that the order puts first. `None` once the run is over.
    first: Option<usize>,
    /// The pick that is final, and has not started.
    held: Option<JobId>,
    /// The measured jobs that have arrived and may wait some more, by position.
    open: Vec<u32>,
    /// The waits in hours and the slowdowns of those that will not.
    settled: [f64; 2],
    /// Those of all jobs, until the next event. No pick changes them before then.
    totals: Option<[f64; 2]>,
    first_arrival: Option<Time>,
}

impl Episode {
    /// The columns of an observation, each from 0 to 1. `wait` and `estimate` in seconds, `width`
    /// and `queue_length` are log₂(1 + x) / 24, and `priority` is 1 over the class.
    pub const FEATURES: &[&str] = &FEATURES;
    /// What [`cost`](Self::cost) measures.
    pub const COSTS: &[&str] = &["wait_h", "slowdown", "makespan_h"];

    /// Runs `replay`, which has not been stepped and has no shifting, up to its first pick.
    pub fn new(replay: OwnedReplay, picking: Picking) -> Self {
        let mut episode = Self {
            first_arrival: replay.next_time(),
            replay,
            picking,
            now: Time::ZERO,
            round: Round::default(),
            first: None,
            held: None,
            open: Vec::new(),
            settled: [0.0; 2],
            totals: None,
        };
        episode.run();
        episode
    }

    /// The number of actions, and so of rows in an observation.
    pub fn actions(&self) -> usize {
        self.picking.visible.get()
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The share of the jobs that have ended.
    pub fn progress(&self) -> Option<f64> {
        self.replay.progress()
    }

    /// Whether no pick is left.
    pub fn is_over(&self) -> bool {
        self.first.is_none()
    }

    /// Writes a row of [`FEATURES`](Self::FEATURES) for each action, and whether it is allowed.
    /// The rows of the others are zero.
    ///
    /// # Panics
    ///
    /// If either output is too short.
    pub fn observe(&self, rows: &mut [f32], mask: &mut [bool]) {
        let shown = self.shown();
        mask[..shown].fill(true);
        mask[shown..].fill(false);
        rows[shown * FEATURES.len()..].fill(0.0);
        if let Some(last) = shown.checked_sub(1) {
            let (all, capacity) = (&self.round.candidates, self.replay.scheduler().capacity());
            let (state, (rows, last_row)) = (
                (&self.round, self.now, capacity),
                rows.split_at_mut(last * FEATURES.len()),
            );
            describe(all[..last].iter(), state, rows);
            describe([&all[self.candidate(last)]].into_iter(), state, last_row);
        }
    }

    /// The action that the replay's queue order would take, unless the run is over.
    pub fn advice(&self) -> Option<usize> {
        Some(self.first?.min(self.shown() - 1))
    }

    /// Takes an action, and runs up to the next pick. If the action is not allowed, this returns
    /// false and changes nothing.
    pub fn act(&mut self, action: usize) -> bool {
        if action >= self.shown() {
            return false;
        }
        let position = self.candidate(action);
        let scheduler = &self.replay.engine.scheduler;
        scheduler.pick(&mut self.round, position, self.first == Some(position));
        if !self.ask() {
            self.run();
        }
        true
    }

    /// The total so far of one of the [`COSTS`](Self::COSTS), by its position. A job that waits
    /// counts as if it started now, so its bounded slowdown follows from its true run time.
    pub fn cost(&mut self, which: usize) -> Option<f64> {
        let totals = self.totals.unwrap_or_else(|| self.add_up());
        self.totals = Some(totals);
        match which {
            0 | 1 => Some(totals[which]),
            2 => {
                let start = self.first_arrival?.max(self.picking.measurement.start());
                Some((self.now.max(start) - start).as_hours_f64())
            }
            _ => None,
        }
    }

    /// Takes the order's advice for any picks that are left, and gives the schedule.
    pub fn finish(mut self) -> OwnedSchedule {
        while let Some(action) = self.advice() {
            self.act(action);
        }
        let Ok(schedule) = self.replay.finish();
        schedule
    }

    /// The waits in hours and the slowdowns so far.
    fn add_up(&mut self) -> [f64; 2] {
        let (engine, jobs) = (&self.replay.engine, self.replay.jobs.get());
        let mut pending = [0.0; 2];
        self.open.retain(|&position| {
            let at = position as usize;
            let (work, (_, end)) = (engine.runs.work(&jobs[at]), engine.runs.times[at]);
            let done = match &engine.slicing {
                Some(slicing) => slicing.done[at],
                None if end == Time::MAX => Span::ZERO,
                None => work,
            };
            let (sums, until) = match done {
                _ if done == work => (&mut self.settled, end),
                Span::ZERO => (&mut pending, self.now),
                _ => (&mut pending, self.now.max(end)),
            };
            let wait = (until - jobs[at].submit - done).as_micros() as f64;
            let work = work.as_micros() as f64;
            sums[0] += wait * (1.0 / 3.6e9);
            sums[1] += ((wait + work) / work.max(1e7)).max(1.0);
            done.as_micros() as f64 != work
        });
        [self.settled[0] + pending[0], self.settled[1] + pending[1]]
    }

    fn shown(&self) -> usize {
        match self.first.map(|first| &self.round.candidates[first]) {
            None => 0,
            Some(first) if first.entry.place.has_aged() => 1,
            Some(_) => self.round.candidates.len().min(self.actions()),
        }
    }

    /// The position of the candidate that an allowed action picks.
    fn candidate(&self, action: usize) -> usize {
        let first = self.first.filter(|_| action + 1 == self.shown());
        first.map_or(action, |first| first.max(action))
    }

    /// Returns whether the round has another pick, and ends it if not.
    fn ask(&mut self) -> bool {
        let asks = self.picking.is_final || self.round.could_start_any();
        self.first = asks.then(|| self.round.first()).flatten();
        if self.first.is_none() {
            self.held = self.round.head.filter(|_| self.picking.is_final);
            let (engine, jobs) = (&mut self.replay.engine, self.replay.jobs.get());
            engine.scheduler.close_round(&mut self.round);
            engine.record_starts(jobs, self.now);
        }
        self.first.is_some()
    }

    fn run(&mut self) {
        while self.reach_decision() {
            let (scheduler, round) = (&mut self.replay.engine.scheduler, &mut self.round);
            scheduler.open_round(round, self.now);
            let position = |id| round.candidates.iter().position(|job| job.id == id);
            if let Some(position) = self.held.and_then(position) {
                scheduler.pick(round, position, round.first() == Some(position));
            }
            if self.ask() {
                return;
            }
        }
    }

    /// Takes the events before the next decision, as a step of the engine does. Returns whether
    /// there is one.
    fn reach_decision(&mut self) -> bool {
        let (engine, jobs) = (&mut self.replay.engine, self.replay.jobs.get());
        let Some(now) = engine.next_time(jobs) else {
            return false;
        };
        (self.now, self.totals) = (now, None);
        engine.hold_and_release(jobs, now);
        let (mut has_arrivals, is_alone) = (
            false,
            self.picking.is_final && engine.scheduler.waiting() == 0,
        );
        while !(is_alone && has_arrivals)
            && let Some(next) = engine.to_come.pop_if(|at| jobs[*at as usize].submit == now)
        {
            engine.submit(jobs, next as usize, now);
            has_arrivals = true;
            if self.picking.measurement.counts(&jobs[next as usize]) {
                self.open.push(next);
            }
        }
        if engine.slicing.is_some() || engine.runs.overrun == Overrun::Allow {
            engine.stop_all(jobs, now);
        } else if !has_arrivals && engine.stop_job(now).is_some() {
            engine.ended += 1;
        }
        true
    }
}
