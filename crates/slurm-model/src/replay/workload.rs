//! Checking a workload.

use cloud_types::{Span, Time};

use crate::{Error, Job};

/// The longest time that a workload may span.
pub(super) const LONGEST: Span = Span::from_days(36_525);
const LONGEST_RUN: Span = Span::from_days(3_653);

/// The jobs' positions in order of submission, the first last.
pub(super) fn arrivals(jobs: &[Job]) -> Result<Vec<u32>, Error> {
    let first = jobs.iter().map(|job| job.submit).min().unwrap_or_default();
    let is_in_range = |time: Time| time - first <= LONGEST;
    for (at, job) in jobs.iter().enumerate() {
        let dependencies = || job.dependencies.iter();
        let fault = if u32::try_from(at).is_err() {
            "is one too many: there may be at most 2³² jobs"
        } else if (job.submit - Time::ZERO).as_micros().unsigned_abs() > 1 << 60 {
            "is submitted more than 36,000 years from time zero"
        } else if !is_in_range(job.submit) || !job.begin.is_none_or(is_in_range) {
            "is submitted, or begins, more than 100 years after the first"
        } else if !(Span::ZERO..=LONGEST_RUN).contains(&job.run_time) {
            "must run for between no time and 10 years"
        } else if dependencies().any(|it| it.job >= jobs.len()) {
            "depends on a job that is not there"
        } else if dependencies().any(|it| !(Span::ZERO..=LONGEST_RUN).contains(&it.delay)) {
            "has a dependency whose delay is not between no time and 10 years"
        } else {
            continue;
        };
        return Err(Error::Job { job: at, fault });
    }
    let mut order: Vec<u32> = (0..jobs.len()).map(|at| at as u32).collect();
    order.sort_by_key(|&at| jobs[at as usize].submit);
    order.reverse();
    Ok(order)
}
