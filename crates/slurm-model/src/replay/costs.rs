//! What the jobs of an episode have cost so far.

use cloud_types::{Span, Time};

use super::Replay;
use super::life::Stage;

/// A run counts as at least this long in a bounded slowdown.
const SHORTEST_RUN: Span = Span::from_secs(10);

#[derive(Debug)]
pub(super) struct Costs {
    /// The counted jobs: those still to be submitted, the next last, and those that are about.
    to_come: Vec<u32>,
    open: Vec<u32>,
    /// Of those that have ended.
    settled: Sums,
    start: Option<Time>,
    /// No pick changes them before its pass.
    totals: Option<[f64; 3]>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Sums {
    wait_h: f64,
    slowdown: f64,
    first_eligible: Option<Time>,
    last_end: Option<Time>,
}

impl Sums {
    fn add(&mut self, eligible: Time, start: Time, run: Span) {
        let end = start + run;
        self.wait_h += (start - eligible).as_hours_f64();
        self.slowdown += ((end - eligible) / run.max(SHORTEST_RUN)).max(1.0);
        self.first_eligible = Some(self.first_eligible.map_or(eligible, |it| it.min(eligible)));
        self.last_end = self.last_end.max(Some(end));
    }
}

impl Costs {
    pub(super) fn new(
        replay: &Replay,
        start: Option<Time>,
        counts: impl Fn(usize) -> bool,
    ) -> Self {
        let arrivals = replay.arrivals.iter().copied();
        Self {
            to_come: arrivals.filter(|&job| counts(job as usize)).collect(),
            open: Vec::new(),
            settled: Sums::default(),
            start,
            totals: None,
        }
    }

    pub(super) fn outdate(&mut self) {
        self.totals = None;
    }

    /// In the order of [`job_sched::Episode::COSTS`].
    pub(super) fn totals(&mut self, replay: &Replay, is_over: bool) -> [f64; 3] {
        let totals = self.totals.unwrap_or_else(|| self.add_up(replay, is_over));
        *self.totals.insert(totals)
    }

    fn add_up(&mut self, replay: &Replay, is_over: bool) -> [f64; 3] {
        let has_come = |job: &mut u32| replay.stages[*job as usize] != Stage::Unsubmitted;
        while let Some(job) = self.to_come.pop_if(has_come) {
            self.open.push(job);
        }
        let add = |sums: &mut Sums, job: usize, may_run: bool| {
            let record = &replay.schedule.jobs[job];
            match (record.eligible, &record.run) {
                (Some(since), Ok(run)) => sums.add(since, run.start, run.end - run.start),
                (Some(since), _) if may_run => {
                    sums.add(since, replay.now, replay.jobs[job].run_time)
                }
                _ => {}
            }
        };
        let is_done = |job: &mut u32| is_over || replay.stages[*job as usize] == Stage::Done;
        for job in self.open.extract_if(.., is_done) {
            add(&mut self.settled, job as usize, false);
        }
        let mut sums = self.settled;
        for &job in &self.open {
            add(&mut sums, job as usize, true);
        }
        let end = if is_over {
            sums.last_end
        } else {
            Some(replay.now)
        };
        let span = self.start.or(sums.first_eligible).zip(end);
        let makespan = span.map_or(Span::ZERO, |(start, end)| end.max(start) - start);
        [sums.wait_h, sums.slowdown, makespan.as_hours_f64()]
    }
}
