//! Drives a scheduler over a list of jobs.

use cloud_types::{Job, JobId, Span, Time};
use sim_core::EventQueue;

use crate::{Error, Overrun, Policy, Request, Schedule, Scheduler, Slice, scheduler};

/// A list of jobs being run on one machine.
///
/// At one instant the scheduler decides after the arrivals, and again after each end, those of
/// jobs that started earlier first. That is pyss's convention. With time slices or
/// [`Overrun::Allow`] it decides once, when it has been told everything.
///
/// Ids need not be distinct: the scheduler, and so the queue order, knows each job by its position
/// in the list.
#[derive(Debug)]
pub struct Replay<'a> {
    scheduler: Scheduler,
    /// Positions of the jobs that are still to come, the next one last.
    to_come: Vec<u32>,
    /// When running jobs stop, by position.
    stops: EventQueue<Time, u32>,
    slicing: Option<Slicing>,
    schedule: Schedule<'a>,
}

#[derive(Debug)]
struct Slicing {
    quantum: Span,
    /// By position: the work done by the end of the job's latest slice.
    done: Vec<Span>,
}

impl<'a> Replay<'a> {
    /// The most jobs in a replay.
    pub const MAX_JOBS: usize = 20_000_000;
    /// The most times that a quantum may interrupt jobs.
    pub const MAX_INTERRUPTIONS: u64 = 20_000_000;

    /// Prepares to run `jobs`, which may be in any order; those that arrive together do so in the
    /// order given.
    ///
    /// # Errors
    ///
    /// If a job could never run, the policy is invalid, or the list is too long.
    pub fn new(jobs: &'a [Job], processors: u32, policy: Policy) -> Result<Self, Error> {
        check(jobs, processors)?;
        let mut to_come: Vec<u32> = (0..jobs.len() as u32).collect();
        to_come.sort_by_key(|&position| jobs[position as usize].submit);
        to_come.reverse();
        Ok(Self {
            schedule: Schedule::new(jobs, processors, policy.overrun),
            scheduler: Scheduler::new(processors, policy)?,
            to_come,
            stops: EventQueue::new(),
            slicing: None,
        })
    }

    /// As [`new`](Self::new), but a job that has run for `quantum` is interrupted and queues
    /// again, behind any that arrive at that instant. Under arrival order this is round robin.
    ///
    /// # Errors
    ///
    /// Also if `quantum` is not positive, or would interrupt the jobs too often.
    pub fn sliced(
        jobs: &'a [Job],
        processors: u32,
        policy: Policy,
        quantum: Span,
    ) -> Result<Self, Error> {
        let mut replay = Self::new(jobs, processors, policy)?;
        if quantum <= Span::ZERO {
            return Err(Error::NoQuantum(quantum));
        }
        let works = (0..jobs.len()).map(|position| replay.schedule.work(position));
        let interruptions = works.map(|work| (work.as_micros() - 1) / quantum.as_micros());
        let limit = Self::MAX_INTERRUPTIONS;
        if interruptions.sum::<i64>() as u64 > limit {
            return Err(Error::TooManySlices { quantum, limit });
        }
        replay.slicing = Some(Slicing {
            quantum,
            done: vec![Span::ZERO; jobs.len()],
        });
        Ok(replay)
    }

    /// A quantum for `jobs`: the paper's 4 s, doubled until it interrupts them no more than about
    /// two million times.
    pub fn default_quantum(jobs: &[Job]) -> Span {
        let work: Span = jobs.iter().map(|job| job.run).sum();
        let mut quantum = Span::from_secs(4);
        while work / quantum > 2e6 {
            quantum = quantum * 2;
        }
        quantum
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.stops.now()
    }

    /// The scheduler, to look at between steps.
    pub fn scheduler(&self) -> &Scheduler {
        &self.scheduler
    }

    /// Runs the next instant at which anything may happen and returns it, or `None` once every
    /// job has ended.
    pub fn step(&mut self) -> Option<Time> {
        let now = self.next_instant()?;
        if self.slicing.is_some() || self.schedule.overrun == Overrun::Allow {
            self.decide_once(now);
        } else {
            self.decide_after_each_event(now);
        }
        Some(now)
    }

    /// Runs everything up to and including `limit`.
    pub fn run_until(&mut self, limit: Time) {
        while self.next_instant().is_some_and(|next| next <= limit) {
            self.step();
        }
        // Nothing is due any more, so this only moves the clock.
        self.stops.pop_until(limit);
    }

    /// Runs to the end.
    pub fn finish(mut self) -> Schedule<'a> {
        while self.step().is_some() {}
        self.schedule
    }

    #[inline]
    fn next_instant(&self) -> Option<Time> {
        let never = Time::MAX;
        let arrival = self.to_come.last();
        let next = arrival
            .map_or(never, |&at| self.schedule.jobs[at as usize].submit)
            .min(self.stops.next_time().unwrap_or(never))
            .min(self.scheduler.next_decision().unwrap_or(never));
        (next < never).then_some(next)
    }

    fn decide_after_each_event(&mut self, now: Time) {
        if self.submit_arrivals(now) || self.stops.next_time() != Some(now) {
            self.start_jobs(now);
        }
        while self.stop_job(now).is_some() {
            self.start_jobs(now);
        }
    }

    fn decide_once(&mut self, now: Time) {
        self.submit_arrivals(now);
        while let Some(position) = self.stop_job(now) {
            if let Some(slicing) = &self.slicing
                && slicing.done[position] < self.schedule.work(position)
            {
                self.submit(position, now);
            }
        }
        self.start_jobs(now);
    }

    /// Returns whether there were any.
    fn submit_arrivals(&mut self, now: Time) -> bool {
        let before = self.to_come.len();
        let jobs = self.schedule.jobs;
        while let Some(next) = self.to_come.pop_if(|at| jobs[*at as usize].submit == now) {
            self.submit(next as usize, now);
        }
        self.to_come.len() < before
    }

    fn submit(&mut self, position: usize, now: Time) {
        let mut request = Request {
            id: JobId(position as u64),
            submit: now,
            ..Request::from(&self.schedule.jobs[position])
        };
        if let Some(Slicing { quantum, done }) = &self.slicing {
            let left = request.estimate - done[position];
            let ends_in_slice = left > Span::ZERO && left < *quantum;
            request.estimate = if ends_in_slice { left } else { *quantum };
        }
        let submitted = self.scheduler.submit(request);
        submitted.expect("the jobs were checked, and positions are distinct");
    }

    fn stop_job(&mut self, now: Time) -> Option<usize> {
        let (_, position) = self.stops.pop_until(now)?;
        let finished = self.scheduler.finish(JobId(position.into()));
        finished.expect("only running jobs stop");
        Some(position as usize)
    }

    fn start_jobs(&mut self, now: Time) {
        for &JobId(position) in self.scheduler.decide(now) {
            let job = position as usize;
            let mut length = self.schedule.work(job);
            if let Some(Slicing { quantum, done }) = &mut self.slicing {
                length = (length - done[job]).min(*quantum);
                done[job] += length;
                self.schedule.slices.push(Slice {
                    job,
                    start: now,
                    end: now + length,
                });
            }
            let (start, end) = &mut self.schedule.times[job];
            (*start, *end) = (now.min(*start), now + length);
            self.stops.schedule(now + length, position as u32);
        }
    }
}

fn check(jobs: &[Job], processors: u32) -> Result<(), Error> {
    let limit = Replay::MAX_JOBS;
    if jobs.len() > limit {
        let jobs = jobs.len();
        return Err(Error::TooManyJobs { jobs, limit });
    }
    let (mut last_arrival, mut all_work) = (Time::ZERO, Span::ZERO);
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
        last_arrival = last_arrival.max(job.submit);
        all_work += job.run;
    }
    if last_arrival + all_work == Time::MAX {
        return Err(Error::TooLong);
    }
    Ok(())
}
