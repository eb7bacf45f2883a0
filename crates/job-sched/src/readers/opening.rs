//! When an export's own period begins.
//!
//! `sacct --starttime` lists every job that had not ended by then, however old. So before that
//! time a log holds only survivors, and it shows: jobs arrive, and none ends.

use cloud_types::{Job, Span, Time};

/// Fewer ends than this do not show how often jobs end.
const ENOUGH_ENDS: usize = 30;
/// A stretch in which this many jobs would usually end may pass with no end by chance.
const CHANCE_ENDS: f64 = 10.0;

/// The start of the period that a log covers in full, where it also has jobs from long before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Opening {
    /// When the period starts, on the log's clock.
    pub time: Time,
    /// Whether the log's ends prove it. If not, the log may only have had a quiet start.
    pub is_certain: bool,
}

impl Opening {
    /// From the jobs in order of arrival, and those real arrivals and ends that are known.
    pub(super) fn from_ends(jobs: &[Job], mut lives: Vec<(Time, Time)>) -> Option<Self> {
        let ends = || lives.iter().map(|&(_, end)| end);
        let (first_end, last_end) = (ends().min()?, ends().max()?);
        let count = lives.len();
        let by_length = |&(arrival, end): &(Time, Time)| end - arrival;
        let median = by_length(
            lives
                .select_nth_unstable_by_key((count - 1) / 2, by_length)
                .1,
        );
        let usual = median.max((last_end - first_end).mul_f64(CHANCE_ENDS / count as f64));

        let inside = jobs.partition_point(|job| first_end - job.submit > usual);
        let time = jobs.get(inside)?.submit.min(first_end);
        let is_certain = count >= ENOUGH_ENDS;
        let least = match is_certain {
            true => Span::from_hours(1),
            false => Span::from_days(7),
        };
        (time - jobs[0].submit > least.max(usual * 3)).then_some(Self { time, is_certain })
    }

    /// Finds a few jobs that precede the others by over a month, and by longer than those last.
    pub(super) fn from_arrivals(jobs: &[Job]) -> Option<Self> {
        let last = jobs.last()?.submit;
        let few = (jobs.len() / 20).max(usize::from(jobs.len() > 2));
        let is_apart = |pair: &&[Job]| {
            pair[1].submit - pair[0].submit > Span::from_days(31).max(last - pair[1].submit)
        };
        let pair = jobs[..=few].windows(2).rfind(is_apart)?;
        Some(Self {
            time: pair[1].submit,
            is_certain: false,
        })
    }
}
