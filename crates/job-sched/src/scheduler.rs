//! The decision layer: told what happened, it answers which jobs start.

use std::collections::{BTreeMap, hash_map};

use cloud_types::{JobId, Span, Time};
use rustc_hash::FxHashMap;

use crate::conservative::Conservative;
use crate::greedy::Greedy;
use crate::machine::Machine;
use crate::planner::{Entry, Place, Planner, Shape, Standing};
use crate::{Backfill, Error, Policy, Request};

/// Decides which waiting job starts next. It has no clock and no loop.
///
/// Tell it what has happened with [`submit`](Self::submit), [`finish`](Self::finish),
/// [`abort`](Self::abort) and [`set_capacity`](Self::set_capacity), in any order. Nothing starts
/// until you call [`decide`](Self::decide). Call that again no later than
/// [`next_decision`](Self::next_decision).
///
/// ```
/// use cloud_types::{JobId, Span, Time};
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
    /// Looked up, and never iterated, so its order reaches no result.
    jobs: FxHashMap<JobId, State>,
    running: usize,
    submissions: u64,
    /// Jobs that join the queue at the next decision.
    arriving: Vec<Waiting>,
    /// Jobs that are wider than the machine is now.
    parked: Vec<Waiting>,
    /// Queued jobs whose place may yet change, oldest first.
    unsettled: BTreeMap<(Time, u64), JobId>,
    /// Buffers, kept so that a decision does not allocate.
    joining: Vec<Entry>,
    started: Vec<JobId>,
}

#[derive(Clone, Copy, Debug)]
struct Waiting {
    request: Request,
    serial: u64,
}

impl Waiting {
    fn age_key(&self) -> (Time, u64) {
        (self.request.submit, self.serial)
    }

    fn entry(&self, standing: Standing) -> Entry {
        Entry {
            place: Place {
                standing,
                serial: self.serial,
            },
            id: self.request.id,
            shape: Shape {
                width: self.request.width,
                estimate: self.request.estimate,
            },
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// Arriving or parked.
    Outside,
    Queued(Waiting, Standing),
    Running {
        until: Time,
    },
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
        let planner: Box<dyn Planner> = match policy.backfill {
            Backfill::None => Box::new(Greedy::strict()),
            Backfill::Easy => Box::new(Greedy::easy()),
            Backfill::EasySjbf => Box::new(Greedy::easy_shortest_first()),
            Backfill::Conservative => Box::new(Conservative::new(capacity)),
        };
        Ok(Self {
            policy,
            machine: Machine::new(capacity),
            planner,
            jobs: FxHashMap::default(),
            running: 0,
            submissions: 0,
            arriving: Vec::new(),
            parked: Vec::new(),
            unsettled: BTreeMap::new(),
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
    pub fn submit(&mut self, request: Request) -> Result<(), Error> {
        check(&request)?;
        let hash_map::Entry::Vacant(slot) = self.jobs.entry(request.id) else {
            return Err(Error::Duplicate { job: request.id });
        };
        slot.insert(State::Outside);
        self.arriving.push(Waiting {
            request,
            serial: self.submissions,
        });
        self.submissions += 1;
        Ok(())
    }

    /// A running job has ended.
    ///
    /// # Errors
    ///
    /// If it was not running.
    pub fn finish(&mut self, job: JobId) -> Result<(), Error> {
        match self.jobs.get(&job) {
            Some(State::Running { .. }) => self.abort(job),
            _ => Err(Error::NotRunning { job }),
        }
    }

    /// A job has gone, whether it was waiting or running. To requeue it, submit it again.
    ///
    /// # Errors
    ///
    /// If it was neither.
    pub fn abort(&mut self, job: JobId) -> Result<(), Error> {
        match self.jobs.remove(&job).ok_or(Error::Unknown { job })? {
            State::Outside => {
                self.arriving.retain(|waiting| waiting.request.id != job);
                self.parked.retain(|waiting| waiting.request.id != job);
            }
            State::Queued(waiting, standing) => self.leave_queue(&waiting, standing),
            State::Running { until } => {
                self.machine.release(job, until);
                self.running -= 1;
            }
        }
        Ok(())
    }

    /// The machine now has `capacity` processors.
    ///
    /// Running jobs are left alone, since only the caller knows which of them lost a processor:
    /// abort those. Until the rest fit, nothing starts. Reservations may move later.
    pub fn set_capacity(&mut self, capacity: u32) {
        let before = std::mem::replace(&mut self.machine.capacity, capacity);
        self.machine.news.changed |= capacity != before;
        if capacity > before {
            self.parked.append(&mut self.arriving);
            std::mem::swap(&mut self.parked, &mut self.arriving);
        } else if capacity < before {
            let too_wide = self.planner.queue().filter(|e| e.shape.width > capacity);
            for job in too_wide.map(|entry| entry.id).collect::<Vec<_>>() {
                if let Some(State::Queued(waiting, standing)) =
                    self.jobs.insert(job, State::Outside)
                {
                    self.leave_queue(&waiting, standing);
                    self.parked.push(waiting);
                }
            }
        }
    }

    /// Returns the jobs that start at `now`, in the order in which they were chosen. Time does not
    /// run backwards: an earlier `now` than the last counts as the last.
    pub fn decide(&mut self, now: Time) -> &[JobId] {
        let now = now.max(self.machine.now);
        self.machine.advance(now, self.policy.overrun);
        if !self.unsettled.is_empty() {
            self.reorder(now);
        }
        self.admit(now);
        self.planner.decide(&mut self.machine, &self.joining);

        self.started.clear();
        for hold in self.machine.news.extended.iter() {
            let until = hold.until;
            self.jobs.insert(hold.job, State::Running { until });
        }
        for hold in self.machine.started.drain(..) {
            let until = hold.until;
            if let Some(State::Queued(waiting, _)) =
                self.jobs.insert(hold.job, State::Running { until })
            {
                self.unsettled.remove(&waiting.age_key());
            }
            self.started.push(hold.job);
        }
        self.running += self.started.len();
        self.machine.forget_news();
        &self.started
    }

    /// When to call [`decide`](Self::decide) again if nothing happens before then. Only
    /// conservative backfilling asks, since a reservation can fall between two events.
    pub fn next_decision(&self) -> Option<Time> {
        self.planner.next_decision()
    }

    /// The start promised to a waiting job by the last decision: under conservative backfilling
    /// to every job in the queue, and under EASY to its head.
    pub fn reservation(&self, job: JobId) -> Option<Time> {
        match self.jobs.get(&job)? {
            State::Queued(waiting, standing) => self
                .planner
                .reservation(&waiting.entry(*standing), &self.machine),
            _ => None,
        }
    }

    /// The queue as the last decision left it, head first, without jobs that are too wide.
    pub fn queue(&self) -> impl Iterator<Item = JobId> {
        self.planner.queue().map(|entry| entry.id)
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

    fn leave_queue(&mut self, waiting: &Waiting, standing: Standing) {
        self.planner.remove(&waiting.entry(standing));
        self.unsettled.remove(&waiting.age_key());
        self.machine.news.changed = true;
    }

    /// Gives each arrival its place, in `joining`, or parks it.
    fn admit(&mut self, now: Time) {
        self.joining.clear();
        for waiting in self.arriving.drain(..) {
            let id = waiting.request.id;
            if waiting.request.width > self.machine.capacity {
                self.parked.push(waiting);
                continue;
            }
            let standing = standing(&mut self.policy, &waiting.request, now);
            let may_move = self.policy.ageing.is_some() || self.policy.order.changes_with_time();
            if may_move && matches!(standing, Standing::Ranked(_)) {
                self.unsettled.insert(waiting.age_key(), id);
            }
            self.jobs.insert(id, State::Queued(waiting, standing));
            self.joining.push(waiting.entry(standing));
        }
    }

    /// Moves the jobs that have aged, and those whose rank has changed.
    fn reorder(&mut self, now: Time) {
        let rank_again = self.policy.order.changes_with_time();
        let mut moves = Vec::new();
        let mut aged = 0;
        for (&(submit, _), id) in &self.unsettled {
            if has_aged(&self.policy, submit, now) {
                aged += 1;
            } else if !rank_again {
                break;
            }
            if let Some(State::Queued(waiting, current)) = self.jobs.get_mut(id) {
                let next = standing(&mut self.policy, &waiting.request, now);
                if next != *current {
                    moves.push((waiting.entry(*current), waiting.entry(next).place));
                    *current = next;
                }
            }
        }
        for _ in 0..aged {
            self.unsettled.pop_first();
        }
        if !moves.is_empty() {
            self.planner.reorder(&moves);
        }
    }
}

fn has_aged(policy: &Policy, submit: Time, now: Time) -> bool {
    policy.ageing.is_some_and(|wait| now - submit >= wait)
}

fn standing(policy: &mut Policy, request: &Request, now: Time) -> Standing {
    if has_aged(policy, request.submit, now) {
        Standing::Aged(request.submit)
    } else {
        Standing::Ranked(policy.order.rank(request, now))
    }
}

/// Refuses a request that no machine could serve.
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
