//! A job in progress, and how it ends.

use std::mem;

use cloud_types::{Job, Span, Time, VmId};

use crate::sharing::Mark;
use crate::{Demand, Synchronisation};

/// A job whose processes have all done their work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// The job, as it was submitted.
    pub job: Job,
    /// When its last process ended.
    pub end: Time,
    /// How many times its processes were moved.
    pub moves: u64,
    /// The demand of each of its processes.
    pub demand: Demand,
}

impl Finished {
    /// The time from the job's `submit` to its end, over its time with a standard core for each
    /// process. A job with no work has the slowdown 1.
    ///
    /// It is not bounded: unlike the bounded slowdown of batch scheduling, it counts a short job at
    /// its true length, and is below 1 on fast cores.
    pub fn slowdown(&self) -> f64 {
        if self.job.run == Span::ZERO {
            1.0
        } else {
            (self.end - self.job.submit) / self.job.run
        }
    }
}

/// A job that was stopped before it finished.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Aborted {
    /// The job, as it was submitted.
    pub job: Job,
    /// The work that it had done, summed over its processes.
    pub work_done: Span,
}

/// How one process of a running job stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessView {
    /// Its VM, or `None` once it has ended.
    pub vm: Option<VmId>,
    /// How many rounds it has finished.
    pub rounds_done: u32,
    /// Whether it is using CPU, and so neither waiting for others nor ended.
    pub running: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Process {
    /// `None` once it has ended.
    pub vm: Option<VmId>,
    /// `None` unless it is running.
    pub mark: Option<Mark>,
    pub rounds_done: u32,
    /// The cost of moves made while it waited, to be paid in its next round.
    pub debt: f64,
}

#[derive(Debug)]
pub(crate) struct Running {
    pub job: Job,
    pub demand: Demand,
    pub processes: Vec<Process>,
    pub moves: u64,
    synchronisation: Synchronisation,
    /// The rounds finished, summed over the processes.
    rounds_done: u64,
}

impl Running {
    pub(crate) fn new(job: Job, demand: Demand, synchronisation: Synchronisation) -> Self {
        let processes = vec![Process::default(); job.width as usize];
        Self {
            job,
            demand,
            processes,
            moves: 0,
            synchronisation,
            rounds_done: 0,
        }
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.rounds_done == u64::from(self.synchronisation.rounds()) * u64::from(self.job.width)
    }

    /// Counts a round for process `number`, and says whether it was its last.
    pub(crate) fn end_round(&mut self, number: u32) -> bool {
        let process = &mut self.processes[number as usize];
        process.rounds_done += 1;
        self.rounds_done += 1;
        process.rounds_done == self.synchronisation.rounds()
    }

    /// Lists the processes that may stop waiting, now that `number` has ended a round. One may be
    /// listed twice.
    pub(crate) fn list_ready(&self, number: u32, ready: &mut Vec<u32>) {
        let (rules, width) = (&self.synchronisation, self.job.width);
        let done = |number: u32| self.processes[number as usize].rounds_done;
        let waiting = |&number: &u32| {
            self.processes[number as usize].mark.is_none() && done(number) < rules.rounds()
        };
        if !rules.is_barrier() {
            let free = |&number: &u32| {
                rules
                    .peers(number, width)
                    .all(|peer| done(peer) >= done(number))
            };
            let concerned = rules.followers(number, width).chain([number]);
            ready.extend(concerned.filter(waiting).filter(free));
        } else if self.rounds_done.is_multiple_of(width.into()) {
            ready.extend((0..width).filter(waiting));
        }
    }

    /// The work of the round that process `number` is about to begin, with its debt.
    pub(crate) fn take_round(&mut self, number: u32) -> f64 {
        let process = &mut self.processes[number as usize];
        let (done, debt) = (process.rounds_done, mem::take(&mut process.debt));
        (self.work_of(done + 1) - self.work_of(done)).as_micros() as f64 + debt
    }

    /// The work in a process's first `rounds` rounds, in whole microseconds so that none is lost.
    pub(crate) fn work_of(&self, rounds: u32) -> Span {
        let (run, all) = (
            self.job.run.as_micros(),
            i64::from(self.synchronisation.rounds()),
        );
        let rounds = i64::from(rounds);
        Span::from_micros(run / all * rounds + run % all * rounds / all)
    }
}
