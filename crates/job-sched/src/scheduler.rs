//! The decision layer: told what happened, it answers which jobs start.

mod places;
mod round;

use std::collections::BTreeMap;

use cloud_types::{JobId, Span, Time};

use self::places::Ranking;
pub(crate) use self::round::{Candidate, Round};
use crate::conservative::{Conservative, Limited};
use crate::entry::{Entry, Ticket};
use crate::greedy::Greedy;
use crate::machine::{Hold, Machine};
use crate::planner::Planner;
use crate::queue::{Growing, List, Prefer, Queue};
use crate::register::{Register, State};
use crate::{Backfill, Error, Overrun, Policy, Request};

/// Decides which waiting job starts next. It has no clock and no loop.
///
/// Tell it what has happened with [`submit`](Self::submit), [`finish`](Self::finish),
/// [`abort`](Self::abort) and [`set_capacity`](Self::set_capacity), in any order. Nothing starts
/// until you call [`decide`](Self::decide). Call that again no later than
/// [`next_decision`](Self::next_decision).
///
/// ```
/// use job_sched::cloud_types::{JobId, Span, Time};
/// use job_sched::{Backfill, Policy, Request, Scheduler};
///
/// let mut scheduler = Scheduler::new(4, Policy::default().with_backfill(Backfill::Easy))?;
/// let request = |id, width| Request::new(JobId(id), Time::ZERO, Span::from_hours(1)).with_width(width);
/// scheduler.submit(request(1, 3))?;
/// scheduler.submit(request(2, 2))?;
/// scheduler.submit(request(3, 1))?;
/// assert_eq!(scheduler.decide(Time::ZERO), [JobId(1), JobId(3)]);
///
/// // A processor fails, and takes job 1 with it.
/// scheduler.set_capacity(3);
/// scheduler.abort(JobId(1))?;
/// assert_eq!(scheduler.decide(Time::from_mins(5)), [JobId(2)]);
/// # Ok::<(), job_sched::Error>(())
/// ```
#[derive(Debug)]
pub struct Scheduler {
    policy: Policy,
    machine: Machine,
    planner: Box<dyn Planner>,
    jobs: Register,
    running: usize,
    /// Jobs that join the queue at the next decision.
    arriving: Vec<Ticket>,
    /// Jobs that are wider than the machine is now.
    parked: Vec<Ticket>,
    ranking: Ranking,
    /// Queued jobs that may yet age or be ranked again, oldest first; `None` if none ever is.
    unsettled: Option<BTreeMap<(Time, u64), Ticket>>,
    /// Buffers, kept so that a decision does not allocate.
    joining: Vec<Entry>,
    started: Vec<JobId>,
}

impl Scheduler {
    /// An idle machine of `capacity` processors, which may be none.
    ///
    /// # Errors
    ///
    /// If the policy's ageing time is negative.
    pub fn new(capacity: u32, policy: Policy) -> Result<Self, Error> {
        if let Some(wait) = policy.ageing.filter(|&wait| wait < Span::ZERO) {
            return Err(Error::NegativeAgeing(wait));
        }
        // Exact conservative backfilling needs the whole queue in order anyway.
        let is_exact = policy.backfill == Backfill::Conservative && policy.depth.is_none();
        let (planner, ranking) = match policy.order.growth().filter(|_| !is_exact) {
            Some(growth) => (
                planner(&policy, Growing::new(growth), capacity),
                Ranking::Growing,
            ),
            None if policy.order.changes_with_time() => {
                (planner(&policy, List::new(), capacity), Ranking::Again)
            }
            None => (planner(&policy, List::new(), capacity), Ranking::Once),
        };
        let places_change = policy.ageing.is_some() || ranking == Ranking::Again;
        Ok(Self {
            policy,
            machine: Machine::new(capacity),
            planner,
            jobs: Register::default(),
            running: 0,
            arriving: Vec::new(),
            parked: Vec::new(),
            ranking,
            unsettled: places_change.then(BTreeMap::new),
            joining: Vec::new(),
            started: Vec::new(),
        })
    }

    /// A job has arrived. One that is wider than the machine waits aside, in nobody's way, until
    /// the machine is large enough.
    ///
    /// # Errors
    ///
    /// If it has no width, its estimate is not positive, or its id is in use.
    #[inline(always)]
    pub fn submit(&mut self, request: Request) -> Result<(), Error> {
        check(&request)?;
        self.arriving.push(self.jobs.add(request)?);
        Ok(())
    }

    /// A running job has ended.
    ///
    /// # Errors
    ///
    /// If it was not running.
    #[inline(always)]
    pub fn finish(&mut self, job: JobId) -> Result<(), Error> {
        let hold = self.jobs.remove_running(job);
        self.machine.release(hold.ok_or(Error::NotRunning { job })?);
        self.running -= 1;
        Ok(())
    }

    /// A job has gone, whether it was waiting or running. To requeue it, submit it again.
    ///
    /// # Errors
    ///
    /// If it was neither.
    pub fn abort(&mut self, job: JobId) -> Result<(), Error> {
        let ticket = self.jobs.ticket(job).ok_or(Error::Unknown { job })?;
        match self.jobs[ticket].state {
            State::Running { .. } => return self.finish(job),
            State::Queued(place) => {
                self.planner.remove(&self.jobs[ticket].entry(ticket, place));
                self.leave_queue(ticket);
            }
            State::Outside => {
                self.arriving.retain(|&other| other != ticket);
                self.parked.retain(|&other| other != ticket);
            }
        }
        self.jobs.remove(job, ticket);
        Ok(())
    }

    /// The machine now has `capacity` processors.
    ///
    /// Running jobs are left alone, since only the caller knows which of them lost a processor:
    /// abort those. Until the rest fit, nothing starts. Reservations may move later.
    pub fn set_capacity(&mut self, capacity: u32) {
        let before = std::mem::replace(&mut self.machine.capacity, capacity);
        self.machine.changes.replan |= capacity != before;
        if capacity > before {
            self.arriving.splice(..0, self.parked.drain(..));
        } else if capacity < before {
            for entry in self.planner.remove_beyond(capacity) {
                self.leave_queue(entry.ticket);
                self.parked.push(entry.ticket);
            }
        }
    }

    /// Returns the jobs that start at `now`, in the order in which they were chosen. Time does not
    /// run backwards: an earlier `now` than the last counts as the last.
    #[inline(always)]
    pub fn decide(&mut self, now: Time) -> &[JobId] {
        self.line_up(now);
        self.serve()
    }

    /// The first half of a decision, after which every job has its place.
    #[inline(always)]
    fn line_up(&mut self, now: Time) {
        let now = now.max(self.machine.now);
        self.machine.now = now;
        while let Some(hold) = self.machine.pop_expired() {
            if self.policy.overrun == Overrun::Allow && now < Time::MAX {
                self.extend(hold);
            }
        }
        if self.unsettled.is_some() || self.ranking == Ranking::Growing {
            self.reorder();
        }
        self.admit();
    }

    /// The second half, which starts jobs.
    #[inline(always)]
    fn serve(&mut self) -> &[JobId] {
        let now = self.machine.now;
        self.planner.decide(&mut self.machine, &self.joining);
        self.machine.clear_changes();

        self.started.clear();
        for &ticket in &self.machine.started {
            let job = &mut self.jobs[ticket];
            job.state = State::Running {
                since: now,
                until: now + job.request.estimate,
            };
            if let Some(unsettled) = &mut self.unsettled {
                unsettled.remove(&job.seniority());
            }
            self.started.push(job.request.id);
        }
        self.machine.started.clear();
        self.running += self.started.len();
        &self.started
    }

    /// When to call [`decide`](Self::decide) again if nothing happens before then. Only
    /// conservative backfilling asks, since a reservation can fall between two events.
    #[inline]
    pub fn next_decision(&self) -> Option<Time> {
        match self.policy.backfill {
            Backfill::Conservative => self.planner.next_decision(),
            _ => None,
        }
    }

    /// The start promised to a waiting job by the last decision: under conservative backfilling
    /// to every job in the queue, as far as any depth, and under EASY to its head.
    pub fn reservation(&self, job: JobId) -> Option<Time> {
        let ticket = self.jobs.ticket(job)?;
        let State::Queued(place) = self.jobs[ticket].state else {
            return None;
        };
        let entry = self.jobs[ticket].entry(ticket, place);
        self.planner.reservation(&entry, &self.machine)
    }

    /// The queue as the last decision left it, head first, without jobs that are too wide.
    pub fn queue(&self) -> impl Iterator<Item = &Request> {
        let entries = self.planner.queue();
        entries.map(|entry| &self.jobs[entry.ticket].request)
    }

    /// How many jobs wait, those that are too wide included.
    pub fn waiting(&self) -> usize {
        self.jobs.len() - self.running
    }

    /// How many jobs run.
    pub fn running(&self) -> usize {
        self.running
    }

    /// How many processors there are.
    pub fn capacity(&self) -> u32 {
        self.machine.capacity
    }

    /// How many processors running jobs hold.
    pub fn in_use(&self) -> u32 {
        self.machine.held()
    }

    /// Starts a job at its `submit` time on processors that were kept from the queue.
    pub(crate) fn start_booked(&mut self, request: Request) {
        let (since, until) = (request.submit, request.submit + request.estimate);
        // An order may count the jobs that it is shown.
        self.policy.order.rank(&request, since);
        let ticket = (self.jobs.add(request)).expect("a booked job is not in the queue");
        self.jobs[ticket].state = State::Running { since, until };
        self.machine.hold(Hold {
            until,
            ticket,
            width: request.width,
        });
        // As after an overrun, no plan has counted on this hold.
        self.machine.changes.overran = true;
        self.running += 1;
    }

    /// Prepares for jobs whose ids are their positions in a list of `count`.
    pub(crate) fn for_list_of(mut self, count: usize) -> Self {
        self.jobs.expect_ids_below(count);
        self
    }

    /// See [`Planner::work_on_whole_queue`].
    pub(crate) fn work_on_whole_queue(&self) -> u64 {
        self.planner.work_on_whole_queue()
    }

    /// Follows the planner's removal of a job.
    fn leave_queue(&mut self, ticket: Ticket) {
        self.machine.changes.replan = true;
        let job = &mut self.jobs[ticket];
        job.state = State::Outside;
        if let Some(unsettled) = &mut self.unsettled {
            unsettled.remove(&job.seniority());
        }
    }

    /// Expects a job that is past its expected end to run as long again as it has so far.
    #[cold]
    fn extend(&mut self, hold: Hold) {
        let now = self.machine.now;
        if let State::Running { since, until } = &mut self.jobs[hold.ticket].state {
            *until = now + (now - *since);
            let until = *until;
            self.machine.hold(Hold { until, ..hold });
            self.machine.changes.overran = true;
        }
    }
}

fn planner(policy: &Policy, queue: impl Queue + 'static, capacity: u32) -> Box<dyn Planner> {
    match (policy.backfill, policy.depth) {
        (Backfill::None, _) => Box::new(Greedy::new(queue, None)),
        (Backfill::Easy, _) => Box::new(Greedy::new(queue, Some(Prefer::First))),
        (Backfill::EasySjbf, _) => Box::new(Greedy::new(queue, Some(Prefer::Shortest))),
        (Backfill::Conservative, None) => Box::new(Conservative::new(capacity)),
        (Backfill::Conservative, Some(depth)) => Box::new(Limited::new(queue, capacity, depth)),
    }
}

/// Refuses a request that no machine could serve.
#[inline]
pub(crate) fn check(request: &Request) -> Result<(), Error> {
    if request.width == 0 {
        return Err(Error::NoWidth { job: request.id });
    }
    if request.estimate <= Span::ZERO {
        return Err(Error::NoLength {
            job: request.id,
            what: "estimate",
            span: request.estimate,
        });
    }
    Ok(())
}
