//! Why jobs waited on the real machine, told from its own schedule, with nothing fitted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cloud_types::{Job, Span, Time};
use rustc_hash::FxHashMap;

/// How many moments of waiting are looked at. A share is then right to about half a point.
const MOMENTS: i128 = 10_000;
/// An outage lasts at least this long, with at most one processor in so many in use.
const SHORTEST_OUTAGE: Span = Span::from_mins(30);
const ONE_IN: i64 = 100;

/// A job as the real machine ran it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordedJob {
    arrival: Time,
    start: Time,
    end: Time,
    width: u32,
    user: Option<u32>,
}

impl RecordedJob {
    /// `job`, which really waited for `wait`. `user` is any number that tells its owner from others.
    pub fn new(job: &Job, wait: Span, user: Option<u32>) -> Self {
        Self {
            arrival: job.submit,
            start: job.submit + wait,
            end: job.submit + wait + job.run,
            width: job.width,
            user,
        }
    }
}

/// What the machine was doing while a job waited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Delay {
    /// It was in an [outage](RecordedWaits::outages).
    Outage,
    /// It had too few free processors.
    Full,
    /// It had enough, but not for as long as the job ran.
    BriefRoom,
    /// It had enough until the job would have ended, or really started. So a rule held the job
    /// back, or it needed something other than processors.
    Policy,
}

/// The waits of a log, explained by its own schedule.
///
/// It looks at 10,000 moments, evenly spaced over the sum of all waits.
///
/// ```
/// use job_sched::cloud_types::{Job, JobId, Span, Time};
/// use job_sched::{Delay, RecordedJob, RecordedWaits};
///
/// // The second job waits for the first, although the machine has room for both.
/// let job = Job::new(JobId(0), Time::ZERO, Span::from_mins(10));
/// let jobs = [0, 10].map(|wait| RecordedJob::new(&job, Span::from_mins(wait), None));
/// let waits = RecordedWaits::explain(jobs.into_iter().enumerate(), 2, Time::ZERO).unwrap();
/// assert_eq!(waits.share(Delay::Policy), 1.0);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedWaits {
    moments: Vec<Moment>,
    outages: Vec<Range<Time>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Moment {
    time: Time,
    position: usize,
    job: RecordedJob,
    delay: Delay,
    /// How many jobs of the same user were running.
    running: u32,
}

impl RecordedWaits {
    /// Explains the waits of `jobs`, which are in order of arrival, each with a position to know it
    /// by. Those that arrive before `from` only load the machine. `None` if none waited.
    pub fn explain(
        jobs: impl Iterator<Item = (usize, RecordedJob)> + Clone,
        processors: u32,
        from: Time,
    ) -> Option<Self> {
        let moments = choose_moments(jobs.clone().filter(|(_, job)| job.arrival >= from));
        (!moments.is_empty()).then(|| {
            let mut sweep = Sweep {
                processors: processors.into(),
                moments,
                ..Sweep::default()
            };
            jobs.for_each(|(_, job)| sweep.arrive(job));
            sweep.finish()
        })
    }

    /// The share of all waiting that was of this kind.
    pub fn share(&self, delay: Delay) -> f64 {
        let of_kind = self.moments.iter().filter(|moment| moment.delay == delay);
        of_kind.count() as f64 / self.moments.len() as f64
    }

    /// The stretches of 30 minutes or more in which at most 1 % of the processors were in use,
    /// while a job waited. On a quiet machine, one job that a rule holds back can look like one.
    pub fn outages(&self) -> &[Range<Time>] {
        &self.outages
    }

    /// The moments of [`Delay::Policy`], each as the position of the job that waited, the number
    /// of its user's jobs that were running, and the share of all waiting that it stands for.
    pub fn held_back(&self) -> impl Iterator<Item = (usize, u32, f64)> {
        let share = 1.0 / self.moments.len() as f64;
        let held = self.moments.iter().filter(|m| m.delay == Delay::Policy);
        held.map(move |moment| (moment.position, moment.running, share))
    }
}

/// In order of time.
fn choose_moments(jobs: impl Iterator<Item = (usize, RecordedJob)> + Clone) -> Vec<Moment> {
    let wait = |job: &RecordedJob| i128::from((job.start - job.arrival).as_micros());
    let total: i128 = jobs.clone().map(|(_, job)| wait(&job)).sum();
    let (mut moments, mut before, mut next) = (Vec::new(), 0, total / (2 * MOMENTS));
    for (position, job) in jobs {
        while next < before + wait(&job) {
            moments.push(Moment {
                time: job.arrival + Span::from_micros((next - before) as i64),
                position,
                job,
                delay: Delay::Policy,
                running: 0,
            });
            next = (2 * moments.len() as i128 + 1) * total / (2 * MOMENTS);
        }
        before += wait(&job);
    }
    moments.sort_by_key(|moment| moment.time);
    moments
}

/// A start or an end: when, the processors taken or given back, and by whom.
type Change = Reverse<(Time, i32, u32)>;
const NO_USER: u32 = u32::MAX;

/// One pass through the recorded schedule, which holds only the jobs that are in the system.
#[derive(Default)]
struct Sweep {
    processors: i64,
    now: Time,
    changes: BinaryHeap<Change>,
    busy: i64,
    waiting: usize,
    running: FxHashMap<u32, u32>,
    moments: Vec<Moment>,
    next_moment: usize,
    /// The moments that have had room so far, the widest job first.
    with_room: BinaryHeap<(u32, usize)>,
    idle_since: Option<Time>,
    outages: Vec<Range<Time>>,
}

impl Sweep {
    fn arrive(&mut self, job: RecordedJob) {
        self.run_until(job.arrival);
        let width = job.width.clamp(1, i32::MAX as u32) as i32;
        let user = job.user.unwrap_or(NO_USER);
        self.waiting += 1;
        if job.start <= self.now {
            self.apply(width, user);
        } else {
            self.changes.push(Reverse((job.start, width, user)));
        }
        let end = job.end.max(job.start + Span::from_micros(1));
        self.changes.push(Reverse((end, -width, user)));
    }

    fn run_until(&mut self, limit: Time) {
        while let Some(&Reverse((time, width, user))) = self.changes.peek()
            && time <= limit
        {
            self.changes.pop();
            self.pass_to(time);
            self.apply(width, user);
        }
        self.pass_to(limit);
    }

    fn apply(&mut self, width: i32, user: u32) {
        self.busy += i64::from(width);
        self.waiting -= usize::from(width > 0);
        let running = self.running.entry(user).or_default();
        *running = running.saturating_add_signed(width.signum());
    }

    /// Nothing changes from now until `end`.
    fn pass_to(&mut self, end: Time) {
        if end <= self.now {
            return;
        }
        let free = self.processors - self.busy;
        while let Some(&(width, index)) = self.with_room.peek()
            && i64::from(width) > free
        {
            self.with_room.pop();
            let Moment { time, job, .. } = self.moments[index];
            if self.now < job.start.min(time + (job.end - job.start)) {
                self.moments[index].delay = Delay::BriefRoom;
            }
        }
        while let Some(moment) = self.moments.get_mut(self.next_moment)
            && moment.time < end
        {
            let running = moment.job.user.and_then(|user| self.running.get(&user));
            moment.running = running.copied().unwrap_or(0);
            match i64::from(moment.job.width) > free {
                true => moment.delay = Delay::Full,
                false => self.with_room.push((moment.job.width, self.next_moment)),
            }
            self.next_moment += 1;
        }
        if self.waiting > 0 && self.busy * ONE_IN <= self.processors {
            self.idle_since.get_or_insert(self.now);
        } else if let Some(start) = self.idle_since.take()
            && self.now - start >= SHORTEST_OUTAGE
        {
            self.outages.push(start..self.now);
        }
        self.now = end;
    }

    fn finish(mut self) -> RecordedWaits {
        self.run_until(Time::MAX);
        let (mut moments, outages) = (self.moments, self.outages);
        for moment in &mut moments {
            let next = outages.partition_point(|outage| outage.end <= moment.time);
            if (outages.get(next)).is_some_and(|outage| outage.contains(&moment.time)) {
                moment.delay = Delay::Outage;
            }
        }
        RecordedWaits { moments, outages }
    }
}
