//! Queue length and utilisation over time.

use cloud_types::{Span, Time};

use crate::Schedule;

/// Averages over one stretch of a schedule.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Period {
    /// When it starts.
    pub start: Time,
    /// When it ends.
    pub end: Time,
    /// The mean number of jobs waiting.
    pub waiting: f64,
    /// The mean number of jobs running.
    pub running: f64,
    /// The mean share of the processors in use.
    pub utilisation: f64,
}

/// Exact integrals over one period, in microseconds.
#[derive(Clone, Copy, Default)]
struct Areas {
    present: i128,
    running: i128,
    processors: i128,
}

impl Schedule<'_> {
    /// Cuts the makespan into at most `periods` equal parts, of which the last may be shorter.
    pub fn timeline(&self, periods: usize) -> Vec<Period> {
        let first = self.jobs.iter().map(|job| job.submit).min();
        let last = self.times.iter().map(|&(_, end)| end).max();
        let (Some(first), Some(last), 1..) = (first, last, periods) else {
            return Vec::new();
        };
        let makespan = (last - first).as_micros() as u64;
        let length = makespan.div_ceil(periods as u64);
        let start_of = |period: usize| first + Span::from_micros(length as i64) * period as i64;
        let mut areas = vec![Areas::default(); makespan.div_ceil(length) as usize];
        let mut spread = |mut from: Time, to: Time, add: &dyn Fn(&mut Areas, i128)| {
            while from < to {
                let period = ((from - first).as_micros() as u64 / length) as usize;
                let until = to.min(start_of(period + 1));
                add(&mut areas[period], (until - from).as_micros().into());
                from = until;
            }
        };
        for done in self.completions() {
            spread(done.job.submit, done.end, &|sum, time| sum.present += time);
        }
        for slice in self.slices() {
            let width = i128::from(self.jobs[slice.job].width);
            spread(slice.start, slice.end, &|sum, time| {
                sum.running += time;
                sum.processors += time * width;
            });
        }
        let averages = areas.iter().enumerate().map(|(period, sum)| {
            let (start, end) = (start_of(period), last.min(start_of(period + 1)));
            let length = (end - start).as_micros() as f64;
            Period {
                start,
                end,
                waiting: (sum.present - sum.running) as f64 / length,
                running: sum.running as f64 / length,
                utilisation: sum.processors as f64 / length / f64::from(self.processors),
            }
        });
        averages.collect()
    }
}
