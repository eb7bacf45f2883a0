//! A job's way from submission to its end.

use std::collections::VecDeque;
use std::sync::Arc;

use cloud_types::{Span, Time};

use super::Replay;
use super::dependencies::Deed;
use super::event::Event;
use super::timers::{Cause, LIMIT_CHECK};
use crate::scheduler::Waits;
use crate::{Ending, Never, Reason, Refusal, Run, Start};

/// How long Slurm holds a requeued job, until the credential of its last launch has expired.
const REQUEUE_DELAY: Span = Span::from_secs(121);
const LONGEST_DEFERRAL: Span = Span::from_days(365);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Unsubmitted,
    /// It waits for a dependency, its begin time, its reservation or its array's throttle.
    Ineligible,
    /// It is eligible but outside the queue, for this reason.
    Outside(Reason),
    Queued,
    Running,
    Done,
}

/// An array of which only so many tasks may run at once.
#[derive(Debug, Default)]
pub(super) struct Throttle {
    /// How many tasks are eligible or running, and how many running.
    let_in: u32,
    running: u32,
    /// Since when fewer have been running than may. Slurm counts every next task eligible from then.
    open_since: Option<Time>,
    held: VecDeque<usize>,
}

impl Replay {
    pub(super) fn submit(&mut self, job: usize) {
        if self.stages[job] == Stage::Unsubmitted {
            self.stages[job] = Stage::Ineligible;
            if let Some(time) = self.jobs[job].cancel {
                self.events.push(time.max(self.now), Event::Cancel(job));
            }
            self.release(job);
        }
    }

    /// Sets a time for a submitted job to be ready, if its dependencies are met.
    fn release(&mut self, at: usize) {
        let job = &self.jobs[at];
        if let Some(free) = self.dependencies.free_from(at, job) {
            let time = free.max(self.now).max(job.begin.unwrap_or(self.now));
            (self.events).push(self.scheduler.opening(&job.request, time), Event::Ready(at));
        }
    }

    /// The job's array and how many of its tasks may run, if that is limited.
    fn throttle_of(&mut self, job: usize) -> Option<(&mut Throttle, u32)> {
        let array = self.jobs[job].request.array?;
        let most = array.throttle.filter(|&most| most > 0)?;
        Some((self.throttles.entry(array.id).or_default(), most))
    }

    pub(super) fn pass_throttle(&mut self, job: usize) {
        let now = self.now;
        if self.stages[job] != Stage::Ineligible {
            return;
        }
        match self.throttle_of(job) {
            Some((throttle, most)) if throttle.let_in >= most => throttle.held.push_back(job),
            Some((throttle, _)) => {
                throttle.let_in += 1;
                throttle.open_since = Some(now);
                self.make_eligible(job, now);
            }
            None => self.make_eligible(job, now),
        }
    }

    fn make_eligible(&mut self, job: usize, since: Time) {
        let (now, record) = (self.now, &mut self.schedule.jobs[job]);
        record.eligible = Some(since);
        Waits::add(&mut record.waits, Reason::Priority, now - since);
        self.stages[job] = Stage::Outside(Reason::Deferred);
        let until = (self.deferral.as_mut()).map_or(now, |until| until(job, &self.jobs[job], now));
        (self.events).push(
            until.clamp(now, now + LONGEST_DEFERRAL),
            Event::Enqueue(job),
        );
    }

    /// Puts down to `reason` all the job's time since it became eligible that has none yet.
    fn account_for(&mut self, job: usize, reason: Reason) {
        let record = &mut self.schedule.jobs[job];
        let known: Span = record.waits.iter().map(|&(_, span)| span).sum();
        let waited = record.eligible.map_or(Span::ZERO, |since| self.now - since);
        Waits::add(&mut record.waits, reason, waited - known);
    }

    pub(super) fn enqueue(&mut self, job: usize) {
        if self.try_enqueue(job).is_some() {
            let user = Arc::clone(&self.jobs[job].request.user);
            self.turned_away.entry(user).or_default().push_back(job);
        }
    }

    /// The kind of limit on submitted jobs that turns it away, if any.
    fn try_enqueue(&mut self, at: usize) -> Option<Reason> {
        let Stage::Outside(reason) = self.stages[at] else {
            return None;
        };
        self.account_for(at, reason);
        let job = &self.jobs[at];
        match (self.scheduler).submit(at, &job.request, job.submit, self.now) {
            Ok(()) | Err(Refusal::Number) => {
                self.stages[at] = Stage::Queued;
                self.note(Cause::Arrival);
            }
            Err(Refusal::Never(never)) => self.give_up(at, never),
            Err(Refusal::Full(reason)) => {
                self.stages[at] = Stage::Outside(reason);
                return Some(reason);
            }
        }
        None
    }

    /// Submits again, for each user in turn, the jobs that were turned away, until one is again.
    fn submit_again(&mut self) {
        let mut users = std::mem::take(&mut self.turned_away);
        users.retain(|_, jobs| {
            while (jobs.front()).is_some_and(|&job| self.try_enqueue(job).is_none()) {
                jobs.pop_front();
            }
            !jobs.is_empty()
        });
        self.turned_away = users;
    }

    pub(super) fn launch(&mut self, start: Start, backfilled: bool) {
        let job = start.job;
        let (end, ending) = self.ending(&start);
        self.wake(&start.shares);
        let record = &mut self.schedule.jobs[job];
        for (reason, span) in start.waits {
            Waits::add(&mut record.waits, reason, span);
        }
        record.run = Ok(Run {
            start: start.time,
            end,
            ending,
            partition: start.partition,
            shares: start.shares,
            backfilled,
        });
        self.stages[job] = Stage::Running;
        if let Some((throttle, most)) = self.throttle_of(job) {
            throttle.running += 1;
            throttle.open_since.take_if(|_| throttle.running >= most);
        }
        self.events.push(end, Event::End(job));
        match start.time > self.now {
            true => self.events.push(start.time, Event::Begun(job)),
            false => self.begun(job),
        }
    }

    pub(super) fn begun(&mut self, job: usize) {
        if self.stages[job] == Stage::Running {
            self.settle(job, Deed::Started);
        }
    }

    /// Limits are checked only now and then. A run time within that much of the limit is taken to be
    /// what a log recorded of such a check, and stands.
    fn ending(&self, start: &Start) -> (Time, Ending) {
        let job = &self.jobs[start.job];
        let over = match self.settings.over_time_limit {
            Span::MAX => Time::MAX,
            over => start.limit + over.max(Span::ZERO),
        };
        let over = (over.min(start.reserved_until.unwrap_or(Time::MAX))).max(start.time);
        let grace = if self.settings.timers {
            LIMIT_CHECK
        } else {
            Span::ZERO
        };
        match start.time + job.run_time {
            end if end > over + grace => (self.timers.kill_time(over), Ending::TimedOut),
            end if end >= over && job.fails => (end, Ending::TimedOut),
            end => (end, Ending::Finished),
        }
    }

    pub(super) fn end(&mut self, job: usize) {
        let run = self.schedule.jobs[job].run.as_ref().ok();
        let Some(run) = run.filter(|run| run.end == self.now && self.stages[job] == Stage::Running)
        else {
            return;
        };
        let has_succeeded = run.ending == Ending::Finished && !self.jobs[job].fails;
        self.vacate(job);
        self.retire(
            job,
            if has_succeeded {
                Deed::Succeeded
            } else {
                Deed::Failed
            },
        );
        self.submit_again();
    }

    /// Kills a job that has lost a node, and queues it again if the site does that.
    pub(super) fn kill(&mut self, job: usize) {
        let (now, record) = (self.now, &mut self.schedule.jobs[job]);
        let Ok(run) = &mut record.run else { return };
        // It may have been waiting for its nodes to power up.
        for (reason, span) in &mut record.waits {
            if *reason == Reason::PowerUp {
                *span -= (run.start - now).max(Span::ZERO);
            }
        }
        (run.start, run.end, run.ending) = (run.start.min(now), now, Ending::NodeFailed);
        let lost = run.clone();
        self.vacate(job);
        if self.settings.requeue && !self.jobs[job].no_requeue {
            self.schedule.lost_runs.push((job, lost));
            self.schedule.jobs[job].run = Err(Never::Stuck(Reason::Requeued));
            self.stages[job] = Stage::Outside(Reason::Requeued);
            self.events.push(now + REQUEUE_DELAY, Event::Enqueue(job));
        } else {
            self.retire(job, Deed::Failed);
        }
        self.submit_again();
    }

    fn vacate(&mut self, job: usize) {
        let now = self.now;
        self.scheduler.finish(job, now);
        self.note_idle_nodes(job);
        if let Some((throttle, _)) = self.throttle_of(job) {
            throttle.running -= 1;
            throttle.open_since.get_or_insert(now);
        }
        self.note(Cause::End);
    }

    /// Records that a job which is not running never will.
    pub(super) fn give_up(&mut self, job: usize, never: Never) {
        let stage = self.stages[job];
        if matches!(stage, Stage::Running | Stage::Done) {
            return;
        }
        self.close_waits(job);
        self.schedule.jobs[job].run = Err(never);
        self.retire(job, Deed::Failed);
        if stage == Stage::Queued {
            self.note(Cause::Other);
            self.submit_again();
        }
    }

    fn close_waits(&mut self, job: usize) {
        for (reason, span) in self.scheduler.cancel(job, self.now).unwrap_or_default() {
            Waits::add(&mut self.schedule.jobs[job].waits, reason, span);
        }
        if let Stage::Outside(reason) = self.stages[job] {
            self.account_for(job, reason);
        }
    }

    /// Gives their reasons to the jobs that are left when nothing more can happen.
    pub(super) fn give_up_the_rest(&mut self) {
        for job in 0..self.jobs.len() {
            let request = &self.jobs[job].request;
            let never = match (self.stages[job], self.scheduler.reason(job)) {
                (Stage::Done, _) => continue,
                (_, Some(Reason::Reservation)) if request.reservation.is_some() => {
                    Never::Reservation
                }
                (_, Some(reason)) | (Stage::Outside(reason), _) => Never::Stuck(reason),
                _ if self.dependencies.free_from(job, &self.jobs[job]).is_none() => {
                    Never::Dependency
                }
                _ if request.array.is_some() => Never::Stuck(Reason::Priority),
                _ => Never::Reservation,
            };
            self.close_waits(job);
            self.schedule.jobs[job].run = Err(never);
        }
    }

    /// Lets in those who were waiting for the job to be gone.
    fn retire(&mut self, job: usize, deed: Deed) {
        let was_let_in = !matches!(self.stages[job], Stage::Unsubmitted | Stage::Ineligible);
        self.stages[job] = Stage::Done;
        self.unfinished -= 1;
        self.settle(job, deed);
        while was_let_in && let Some((throttle, _)) = self.throttle_of(job) {
            let Some(next) = throttle.held.pop_front() else {
                throttle.let_in -= 1;
                break;
            };
            let since = throttle.open_since;
            if self.stages[next] == Stage::Ineligible {
                let ready = self.ready_since(next);
                self.make_eligible(next, since.unwrap_or(self.now).max(ready));
                break;
            }
        }
    }

    fn ready_since(&self, at: usize) -> Time {
        let job = &self.jobs[at];
        let free = self.dependencies.free_from(at, job).unwrap_or(self.now);
        free.max(job.begin.unwrap_or(free))
    }

    fn settle(&mut self, job: usize, deed: Deed) {
        for (other, is_met) in self.dependencies.settle(job, deed, self.now) {
            match is_met {
                false => self.events.push(self.now, Event::Doomed(other)),
                true if self.stages[other] == Stage::Ineligible => self.release(other),
                true => {}
            }
        }
    }
}
