//! Why jobs waited on the real machine, told from its own schedule, with nothing fitted.

mod changes;
mod sweep;

use std::ops::Range;

use cloud_types::{Job, Span, Time};

use self::sweep::Sweep;

/// How many moments of waiting are looked at. A share is then right to about half a point.
const MOMENTS: i128 = 10_000;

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
    #[inline]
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
            let mut sweep = Sweep::new(processors, moments);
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

#[cfg(test)]
mod tests {
    use cloud_types::JobId;
    use sim_core::Streams;

    use super::*;

    /// The jobs run in whole minutes, over several batches, and the twin counts in each minute.
    #[test]
    fn agrees_with_counting_minute_by_minute() {
        const PROCESSORS: u32 = 100;
        let mut random = Streams::new(1).stream("jobs", 0);
        let mut minutes = |most: usize| Span::from_mins(random.below(most) as i64);
        let mut arrival = Time::ZERO;
        let job = |number: u32| {
            arrival += minutes(if number % 200 < 190 { 4 } else { 90 });
            let run = minutes(20) + Span::from_mins(1);
            let job = Job::new(JobId(0), arrival, run).with_width(1 + number % 7 * 5);
            RecordedJob::new(&job, minutes(60), Some(number % 3))
        };
        let jobs: Vec<_> = (0..3_000).map(job).collect();
        let waits =
            RecordedWaits::explain(jobs.iter().copied().enumerate(), PROCESSORS, Time::ZERO)
                .unwrap();

        let minute = |time: Time| time.as_secs() as usize / 60;
        let mut states = vec![(0, false, [0; 3]); minute(arrival) + 100];
        for job in &jobs {
            for (busy, _, running) in &mut states[minute(job.start)..minute(job.end)] {
                *busy += job.width;
                running[job.user.unwrap() as usize] += 1;
            }
            (minute(job.arrival)..minute(job.start)).for_each(|at| states[at].1 = true);
        }
        let idle = Vec::from_iter(states.iter().map(|&(busy, waits, _)| waits && busy <= 1));
        let (mut outages, mut end) = (Vec::new(), Time::ZERO);
        for stretch in idle.chunk_by(|a, b| a == b) {
            let start = end;
            end += Span::from_mins(stretch.len() as i64);
            outages.extend((stretch[0] && stretch.len() >= 30).then_some(start..end));
        }
        assert!(outages.len() > 5);
        assert_eq!(waits.outages, outages);
        for &Moment {
            time,
            job,
            delay,
            running,
            ..
        } in &waits.moments
        {
            let until = job.start.min(time + (job.end - job.start));
            let ahead = &states[minute(time)..=minute(until - Span::from_micros(1))];
            let expected = match ahead
                .iter()
                .position(|state| state.0 + job.width > PROCESSORS)
            {
                _ if outages.iter().any(|outage| outage.contains(&time)) => Delay::Outage,
                Some(0) => Delay::Full,
                Some(_) => Delay::BriefRoom,
                None => Delay::Policy,
            };
            assert_eq!(
                (delay, running),
                (expected, ahead[0].2[job.user.unwrap() as usize])
            );
        }
    }
}
