//! Statistics of a schedule, overall and by priority class.

use std::collections::BTreeMap;

use cloud_types::{Span, Time};

use crate::{Completion, Schedule};

const MICROS_PER_SECOND: f64 = 1e6;

/// How a set of jobs fared. No warm-up or cool-down is trimmed.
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
    /// From the first arrival of these jobs to their last end.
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

impl Schedule<'_> {
    /// How all the jobs fared; `None` if there were none.
    pub fn summary(&self) -> Option<Summary> {
        summarise(self.completions(), self.processors)
    }

    /// How the jobs of each priority fared.
    pub fn by_priority(&self) -> BTreeMap<u32, Summary> {
        let mut classes = BTreeMap::<u32, Vec<usize>>::new();
        for (position, job) in self.jobs.iter().enumerate() {
            classes.entry(job.priority).or_default().push(position);
        }
        let summaries = classes.into_iter().filter_map(|(priority, positions)| {
            let jobs = positions.iter().map(|&position| self.completion(position));
            Some((priority, summarise(jobs, self.processors)?))
        });
        summaries.collect()
    }
}

fn summarise<'a>(
    jobs: impl ExactSizeIterator<Item = Completion<'a>> + Clone,
    processors: u32,
) -> Option<Summary> {
    let (mut first, mut last) = (Time::MAX, Time::ZERO);
    let (mut killed, mut slowdowns, mut work) = (0, 0.0, 0);
    let mut spans = Vec::with_capacity(jobs.len());
    for done in jobs.clone() {
        (first, last) = (first.min(done.job.submit), last.max(done.end));
        killed += usize::from(done.was_killed());
        slowdowns += done.bounded_slowdown();
        work += i128::from(done.run.as_micros()) * i128::from(done.job.width);
        spans.push(done.wait());
    }
    let wait = Spread::of(&mut spans)?;
    spans.clear();
    spans.extend(jobs.map(|done| done.turnaround()));
    let (count, makespan) = (spans.len(), last - first);
    Some(Summary {
        jobs: count,
        killed,
        wait,
        turnaround: Spread::of(&mut spans)?,
        mean_bounded_slowdown: slowdowns / count as f64,
        makespan,
        throughput_per_hour: count as f64 * 3600.0 / makespan.as_secs_f64(),
        utilisation: seconds(work) / (f64::from(processors) * makespan.as_secs_f64()),
    })
}
