//! A job's times, made to agree with each other.

use cloud_tables::{Clock, Instant, TimeZone};
use cloud_types::{Span, Time};

/// When a job really arrived and started, and how long it ran.
pub(super) struct Times {
    pub(super) clock: Clock,
    pub(super) submit: Time,
    pub(super) arrival: Time,
    pub(super) start: Option<Time>,
    pub(super) run: Span,
}

impl Times {
    /// From a job's submit, eligible, start and end times, which may be local to `zone`.
    ///
    /// In the hour that autumn repeats, a local time has two readings. The start is the one that
    /// agrees with the end, and the arrival is the last that does not follow the start.
    pub(super) fn settle(
        clock: Clock,
        mut instants: [Option<Instant>; 4],
        elapsed: Option<Span>,
        zone: &TimeZone,
    ) -> Self {
        if clock == Clock::Date && *zone != TimeZone::default() && disagree(instants, elapsed) {
            // The order of the rows says little about any time but the submit time.
            for instant in instants[1..].iter_mut().flatten() {
                unsettle(instant, zone);
            }
        }
        let [submit, eligible, start, end] = instants;
        let earliest = submit.map_or(Time::ZERO, |submit| submit.time);
        let start = readings(start).min_by_key(|&start| {
            let agrees = readings(end).any(|end| Some(end - start) == elapsed);
            (start < earliest, !agrees)
        });
        let before_start = |at| readings(at).rfind(|&time| start.is_none_or(|start| time <= start));
        let submit = before_start(submit).unwrap_or(earliest);
        let until_end = |start| Some(readings(end).min_by_key(|&end| end < start)? - start);
        Self {
            clock,
            submit,
            arrival: submit.max(before_start(eligible).unwrap_or_default()),
            start,
            run: elapsed.or(start.and_then(until_end)).unwrap_or_default(),
        }
    }
}

fn readings(at: Option<Instant>) -> impl DoubleEndedIterator<Item = Time> {
    [at.map(|at| at.time), at.and_then(|at| at.later)]
        .into_iter()
        .flatten()
}

fn disagree(instants: [Option<Instant>; 4], elapsed: Option<Span>) -> bool {
    let times = instants.map(|at| at.map(|at| at.time));
    let between = times[2].zip(times[3]).map(|(start, end)| end - start);
    !times.iter().flatten().is_sorted() || between.zip(elapsed).is_some_and(|(a, b)| a != b)
}

/// Gives a time that the clocks show twice both its readings again.
fn unsettle(instant: &mut Instant, zone: &TimeZone) {
    let shown = |time| {
        let mut text = zone.format(time);
        text.truncate("2025-10-26 02:30".len());
        text
    };
    let (time, hour) = (instant.time, Span::from_hours(1));
    let mut pairs = [(time - hour, time), (time, time + hour)].into_iter();
    if let Some((earlier, later)) = pairs.find(|&(a, b)| shown(a) == shown(b)) {
        (instant.time, instant.later) = (earlier, Some(later));
    }
}
