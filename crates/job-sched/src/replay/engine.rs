//! The event loop of a replay, apart from who owns the jobs.

mod shifted;

use std::cmp::Reverse;

use cloud_types::{Job, JobId, Span, Time};

use self::shifted::Shifted;
use super::Replay;
use super::maintenance::{Change, Maintenance};
use super::outlook::{ENDS_BETWEEN_LOOKS, Outlook};
use super::stops::Stops;
use crate::schedule::Runs;
use crate::{Error, Overrun, Policy, Request, Scheduler, Slice, scheduler};

/// Every method must be given the jobs that it was made with.
#[derive(Debug)]
pub(super) struct Engine {
    pub(super) scheduler: Scheduler,
    /// Positions of the jobs that are still to come, the next one last.
    pub(super) to_come: Vec<u32>,
    stops: Stops,
    pub(super) slicing: Option<Slicing>,
    pub(super) maintenance: Option<Maintenance>,
    shifted: Option<Box<Shifted>>,
    /// How many jobs have ended.
    pub(super) ended: usize,
    pub(super) runs: Runs,
    /// How many jobs waited when the run was first seen to be heading for minutes.
    pub(super) slowing_queue: Option<usize>,
    /// How many jobs will have ended when that is next looked into.
    next_look: usize,
}

#[derive(Debug)]
pub(super) struct Slicing {
    quantum: Span,
    /// By position: the work done by the end of the job's latest slice.
    pub(super) done: Vec<Span>,
}

impl Engine {
    pub(super) fn new(jobs: &[Job], processors: u32, policy: Policy) -> Result<Self, Error> {
        let is_in_order = check(jobs, processors)?;
        let mut to_come: Vec<u32> = (0..jobs.len() as u32).rev().collect();
        if !is_in_order {
            to_come.sort_by_key(|&position| Reverse(jobs[position as usize].submit));
        }
        Ok(Self {
            runs: Runs::new(jobs.len(), processors, policy.overrun),
            scheduler: Scheduler::new(processors, policy)?.for_list_of(jobs.len()),
            to_come,
            stops: Stops::new(),
            slicing: None,
            maintenance: None,
            shifted: None,
            ended: 0,
            slowing_queue: None,
            next_look: ENDS_BETWEEN_LOOKS,
        })
    }

    pub(super) fn set_quantum(&mut self, jobs: &[Job], quantum: Span) -> Result<(), Error> {
        if quantum <= Span::ZERO {
            return Err(Error::NoQuantum(quantum));
        }
        let works = jobs.iter().map(|job| self.runs.work(job));
        let interruptions = works.map(|work| (work.as_micros() - 1) / quantum.as_micros());
        let limit = Replay::MAX_INTERRUPTIONS;
        if interruptions.sum::<i64>() as u64 > limit {
            return Err(Error::TooManySlices { quantum, limit });
        }
        self.slicing = Some(Slicing {
            quantum,
            done: vec![Span::ZERO; jobs.len()],
        });
        Ok(())
    }

    pub(super) fn now(&self) -> Time {
        self.stops.now()
    }

    #[inline]
    pub(super) fn next_time(&self, jobs: &[Job]) -> Option<Time> {
        let never = Time::MAX;
        let arrival = self.to_come.last();
        let next = arrival
            .map_or(never, |&at| jobs[at as usize].submit)
            .min(self.stops.next_time().unwrap_or(never))
            .min(self.scheduler.next_decision().unwrap_or(never));
        let change = self.maintenance.as_ref().and_then(Maintenance::next_time);
        let next = change.map_or(next, |change| next.min(change));
        let booked = self.shifted.as_ref().and_then(|it| it.planner.next_time());
        let next = booked.map_or(next, |booked| next.min(booked));
        (next < never).then_some(next)
    }

    /// The share of the jobs that have ended.
    pub(super) fn progress(&self) -> f64 {
        match self.runs.times.len() {
            0 => 1.0,
            jobs => self.ended as f64 / jobs as f64,
        }
    }

    pub(super) fn step(&mut self, jobs: &[Job]) -> Option<Time> {
        let now = self.next_time(jobs)?;
        if self.maintenance.is_some() {
            self.hold_and_release(jobs, now);
        }
        if let Some(mut shifted) = self.shifted.take() {
            self.step_shifted(&mut shifted, jobs, now);
            self.shifted = Some(shifted);
        } else if self.slicing.is_some() || self.runs.overrun == Overrun::Allow {
            self.decide_once(jobs, now);
        } else {
            self.decide_after_each_event(jobs, now);
        }
        if self.ended >= self.next_look {
            self.look_ahead(jobs.len());
        }
        Some(now)
    }

    #[cold]
    fn look_ahead(&mut self, jobs: usize) {
        let outlook = Outlook {
            work: self.scheduler.work_on_whole_queue(),
            waiting: self.scheduler.waiting(),
            ended: self.ended,
            arrived: jobs - self.to_come.len(),
            jobs,
        };
        self.next_look = self.ended + ENDS_BETWEEN_LOOKS;
        if outlook.is_long() {
            self.slowing_queue.get_or_insert(outlook.waiting);
        }
    }

    pub(super) fn run_until(&mut self, jobs: &[Job], limit: Time) {
        while self.next_time(jobs).is_some_and(|next| next <= limit) {
            self.step(jobs);
        }
    }

    /// Moves the clock to `time`, by which nothing may be due.
    pub(super) fn advance_clock(&mut self, time: Time) {
        self.stops.pop_due(time);
    }

    pub(super) fn finish(mut self, jobs: &[Job]) -> Runs {
        while self.step(jobs).is_some() {}
        self.runs
    }

    #[inline(never)]
    pub(super) fn hold_and_release(&mut self, jobs: &[Job], now: Time) {
        while let Some((change, position)) = self.maintenance.as_mut().and_then(|m| m.due(now)) {
            if change == Change::Hold {
                let aborted = self.scheduler.abort(JobId(position as u64));
                aborted.expect("a job's hold is forgotten when it starts");
            }
            self.submit(jobs, position, now);
        }
    }

    #[inline(always)]
    fn decide_after_each_event(&mut self, jobs: &[Job], now: Time) {
        let mut decides = self.submit_arrivals(jobs, now) || self.stops.next_time() != Some(now);
        loop {
            if decides {
                self.start_jobs(jobs, now);
            }
            if self.stop_job(now).is_none() {
                return;
            }
            self.ended += 1;
            decides = true;
        }
    }

    #[inline(never)]
    fn decide_once(&mut self, jobs: &[Job], now: Time) {
        self.submit_arrivals(jobs, now);
        self.stop_all(jobs, now);
        self.start_jobs(jobs, now);
    }

    pub(super) fn stop_all(&mut self, jobs: &[Job], now: Time) {
        while let Some(position) = self.stop_job(now) {
            if let Some(slicing) = &self.slicing
                && slicing.done[position] < self.runs.work(&jobs[position])
            {
                self.submit(jobs, position, now);
            } else {
                self.ended += 1;
            }
        }
    }

    /// Returns whether there were any.
    #[inline(always)]
    fn submit_arrivals(&mut self, jobs: &[Job], now: Time) -> bool {
        let before = self.to_come.len();
        while let Some(next) = self.to_come.pop_if(|at| jobs[*at as usize].submit == now) {
            self.submit(jobs, next as usize, now);
        }
        self.to_come.len() < before
    }

    pub(super) fn submit(&mut self, jobs: &[Job], position: usize, now: Time) {
        let mut request = Request {
            id: JobId(position as u64),
            submit: now,
            ..Request::from(&jobs[position])
        };
        if let Some(Slicing { quantum, done }) = &self.slicing {
            let left = request.estimate - done[position];
            let ends_in_slice = left > Span::ZERO && left < *quantum;
            request.estimate = if ends_in_slice { left } else { *quantum };
        }
        if let Some(maintenance) = &mut self.maintenance {
            if self.slicing.is_none() {
                request.submit = jobs[position].submit;
            }
            if !maintenance.admit(position, &request, now) {
                return;
            }
        }
        let submitted = self.scheduler.submit(request);
        submitted.expect("the jobs were checked, and positions are distinct");
    }

    #[inline(always)]
    pub(super) fn stop_job(&mut self, now: Time) -> Option<usize> {
        let position = self.stops.pop_due(now)?;
        let finished = self.scheduler.finish(JobId(position as u64));
        finished.expect("only running jobs stop");
        Some(position)
    }

    #[inline(always)]
    fn start_jobs(&mut self, jobs: &[Job], now: Time) {
        self.scheduler.decide(now);
        self.record_starts(jobs, now);
    }

    #[inline(always)]
    pub(super) fn record_starts(&mut self, jobs: &[Job], now: Time) {
        for &JobId(position) in self.scheduler.started() {
            let job = position as usize;
            if let Some(maintenance) = &mut self.maintenance {
                maintenance.started(job);
            }
            let mut length = self.runs.work(&jobs[job]);
            if let Some(Slicing { quantum, done }) = &mut self.slicing {
                length = (length - done[job]).min(*quantum);
                done[job] += length;
                self.runs.slices.push(Slice {
                    job,
                    start: now,
                    end: now + length,
                });
            }
            let (start, end) = &mut self.runs.times[job];
            (*start, *end) = (now.min(*start), now + length);
            self.stops.schedule(now + length, job);
        }
    }
}

/// Returns whether the jobs are in order of arrival.
fn check(jobs: &[Job], processors: u32) -> Result<bool, Error> {
    let limit = Replay::MAX_JOBS;
    if jobs.len() > limit {
        let jobs = jobs.len();
        return Err(Error::TooManyJobs { jobs, limit });
    }
    let (mut last_arrival, mut all_work) = (Time::ZERO, Span::ZERO);
    let mut is_in_order = true;
    for job in jobs {
        if job.run <= Span::ZERO {
            return Err(Error::NoLength {
                job: job.id,
                what: "run time",
                span: job.run,
            });
        }
        scheduler::check(&job.into())?;
        if job.submit < Time::ZERO {
            return Err(Error::NegativeSubmit {
                job: job.id,
                submit: job.submit,
            });
        }
        if job.width > processors {
            return Err(Error::TooWide {
                job: job.id,
                width: job.width,
                processors,
            });
        }
        is_in_order &= job.submit >= last_arrival;
        last_arrival = last_arrival.max(job.submit);
        all_work += job.run;
    }
    if last_arrival + all_work == Time::MAX {
        return Err(Error::TooLong);
    }
    Ok(is_in_order)
}
