//! Statistics of a schedule, overall and by priority class.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};

use crate::{Completion, Measurement, Schedule, Slice};

const MICROS_PER_SECOND: f64 = 1e6;

/// How a set of jobs fared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// How many jobs there were.
    pub jobs: usize,
    /// How many of them were killed at their estimates.
    pub killed: usize,
    /// Time in the queue.
    pub wait: Spread,
    /// Time from arrival to end.
    pub turnaround: Spread,
    /// The mean of [`Completion::bounded_slowdown`].
    pub mean_bounded_slowdown: f64,
    /// From the first arrival of these jobs, or the [`Measurement::start`], to their last end.
    pub makespan: Span,
    /// Jobs an hour over that makespan.
    pub throughput_per_hour: f64,
    /// The share of the machine that these jobs used over that makespan.
    pub utilisation: f64,
}

/// The distribution of some lengths of time. A percentile is the least value that at least that
/// share of them does not exceed: the nearest rank. [`sim_core::quantile`] interpolates between
/// ranks instead, so the two can differ on the same values.
#[doc(alias = "distribution", alias = "percentiles", alias = "quantiles")]
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// Their sum in seconds, added without rounding.
    pub total_s: f64,
    /// Their mean in seconds.
    pub mean_s: f64,
    /// The median.
    pub p50: Span,
    /// The 90th percentile.
    pub p90: Span,
    /// The 95th percentile.
    pub p95: Span,
    /// The 99th percentile.
    pub p99: Span,
    /// The greatest.
    pub max: Span,
}

impl Spread {
    /// Describes `spans`, which it shuffles; `None` if there are none.
    pub fn of(spans: &mut [Span]) -> Option<Self> {
        let count = spans.len();
        if count == 0 {
            return None;
        }
        let total = spans.iter().map(|span| i128::from(span.as_micros())).sum();
        let total_s = seconds(total);
        // Each selection leaves the larger values above it, so the next searches only those.
        let mut below = 0;
        let [p50, p90, p95, p99, max] = [50, 90, 95, 99, 100].map(|percent| {
            let position = (count as u64 * percent).div_ceil(100) as usize - 1;
            let value = *spans[below..].select_nth_unstable(position - below).1;
            below = position;
            value
        });
        Some(Self {
            total_s,
            mean_s: total_s / count as f64,
            p50,
            p90,
            p95,
            p99,
            max,
        })
    }
}

/// Exact for any whole number of seconds that a float can hold.
fn seconds(micros: i128) -> f64 {
    let per_second = MICROS_PER_SECOND as i128;
    (micros / per_second) as f64 + (micros % per_second) as f64 / MICROS_PER_SECOND
}

impl<'a> Schedule<'a> {
    /// How all the jobs fared; `None` if there were none.
    pub fn summary(&self) -> Option<Summary> {
        self.summary_of(Measurement::default())
    }

    /// How the jobs that `measurement` counts fared; `None` if there were none.
    pub fn summary_of(&self, measurement: Measurement) -> Option<Summary> {
        self.summarise(self.completions(), self.slices(), measurement)
    }

    /// How the jobs of each priority fared.
    pub fn by_priority(&self) -> BTreeMap<u32, Summary> {
        self.by_priority_of(Measurement::default())
    }

    /// How the jobs of each priority that `measurement` counts fared.
    pub fn by_priority_of(&self, measurement: Measurement) -> BTreeMap<u32, Summary> {
        let mut classes = BTreeMap::<u32, (Vec<usize>, Vec<Slice>)>::new();
        for (position, job) in self.jobs.iter().enumerate() {
            classes.entry(job.priority).or_default().0.push(position);
        }
        if measurement != Measurement::default() {
            for slice in self.slices() {
                let priority = self.jobs[slice.job].priority;
                classes.entry(priority).or_default().1.push(slice);
            }
        }
        let summaries = classes
            .into_iter()
            .filter_map(|(priority, (positions, slices))| {
                let jobs = positions.iter().map(|&position| self.completion(position));
                Some((
                    priority,
                    self.summarise(jobs, slices.into_iter(), measurement)?,
                ))
            });
        summaries.collect()
    }

    /// The `slices` of these jobs are needed only if the measurement starts after one arrives.
    fn summarise(
        &self,
        jobs: impl ExactSizeIterator<Item = Completion<'a>>,
        slices: impl Iterator<Item = Slice>,
        measurement: Measurement,
    ) -> Option<Summary> {
        let (mut first, mut last) = (Time::MAX, Time::ZERO);
        let (mut killed, mut ended, mut slowdowns, mut work) = (0, 0, 0.0, 0);
        let [mut waits, mut turnarounds] = [(); 2].map(|()| Vec::with_capacity(jobs.len()));
        for done in jobs {
            first = first.min(done.job.submit);
            if measurement.counts(done.job) {
                last = last.max(done.end);
                killed += usize::from(done.was_killed());
                ended += usize::from(done.end > measurement.start());
                slowdowns += done.bounded_slowdown();
                work += i128::from(done.run.as_micros()) * i128::from(done.job.width);
                waits.push(done.wait());
                turnarounds.push(done.turnaround());
            }
        }
        let (wait, count) = (Spread::of(&mut waits)?, waits.len());
        if ended == 0 {
            // A class that is over before the start has only its own makespan to go by.
            ended = count;
        } else if first < measurement.start() {
            first = measurement.start();
            let inside = |slice: Slice| {
                let length = slice.end.clamp(first, last) - slice.start.clamp(first, last);
                i128::from(length.as_micros()) * i128::from(self.jobs[slice.job].width)
            };
            work = slices.map(inside).sum();
        }
        let makespan = last - first;
        Some(Summary {
            jobs: count,
            killed,
            wait,
            turnaround: Spread::of(&mut turnarounds)?,
            mean_bounded_slowdown: slowdowns / count as f64,
            makespan,
            throughput_per_hour: ended as f64 * 3600.0 / makespan.as_secs_f64(),
            utilisation: seconds(work) / (f64::from(self.processors) * makespan.as_secs_f64()),
        })
    }
}
