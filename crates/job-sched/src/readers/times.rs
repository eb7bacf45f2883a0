//! A job's times, made to agree with each other.

use cloud_tables::{Clock, Instant};
use cloud_types::{Span, Time};

/// When a job really arrived and started, and how long it ran.
pub(super) struct Times {
    pub(super) clock: Clock,
    pub(super) arrival: Time,
    pub(super) start: Option<Time>,
    pub(super) run: Span,
}

impl Times {
    /// In the hour that autumn repeats, a local time has two readings. The start is the one that
    /// agrees with the end, and the arrival is the last that does not follow the start.
    pub(super) fn settle(
        clock: Clock,
        submit: Option<Instant>,
        eligible: Option<Instant>,
        start: Option<Instant>,
        end: Option<Instant>,
        elapsed: Option<Span>,
    ) -> Self {
        let readings = |at: Option<Instant>| at.into_iter().flat_map(|at| [Some(at.time), at.later]).flatten();
        let earliest = submit.map_or(Time::ZERO, |submit| submit.time);
        let start = readings(start).min_by_key(|&start| {
            let agrees = readings(end).any(|end| Some(end - start) == elapsed);
            (start < earliest, !agrees)
        });
        let not_after_start = |at| readings(at).rfind(|&time| Some(time) <= start).or(readings(at).next());
        let submit = not_after_start(submit).unwrap_or_default();
        // Slurm can move `Eligible` on when it requeues a job that has started.
        let eligible = not_after_start(eligible).filter(|&time| start.is_none_or(|start| time <= start));
        let until_end = start.and_then(|start| Some(readings(end).min_by_key(|&end| end < start)? - start));
        Self {
            clock,
            arrival: submit.max(eligible.unwrap_or_default()),
            start,
            run: elapsed.or(until_end).unwrap_or_default(),
        }
    }
}
