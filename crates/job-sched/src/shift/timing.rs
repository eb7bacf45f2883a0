//! When work would best run, among the times that are free.

use std::ops::Range;

use cloud_types::{Span, Time};
use power_model::Forecast;

/// Times in order, which do not touch.
pub(super) type Times = Vec<Range<Time>>;

/// The periods in which work of `length` ends soonest.
pub(super) fn earliest(length: Span, free: &[Range<Time>], may_pause: bool) -> Option<Times> {
    let (mut periods, mut left) = (Times::new(), length);
    for free in free {
        let taken = left.min(free.end - free.start);
        if may_pause || taken == left {
            periods.push(free.start..free.start + taken);
            left -= taken;
        }
        if left == Span::ZERO {
            return Some(periods);
        }
    }
    None
}

/// The periods in which it is expected to be charged least. Ties go to the earliest.
pub(super) fn cheapest(
    forecast: &Forecast,
    length: Span,
    free: &[Range<Time>],
    may_pause: bool,
) -> Option<Times> {
    if may_pause {
        return forecast.best_periods_within(length, free);
    }
    let ranked = forecast.ranked_starts(length);
    let roomy = free.iter().filter(|free| free.end - free.start >= length);
    let starts = roomy.flat_map(|free| {
        let possible = free.start..=free.end - length;
        let best = ranked.iter().find(|start| possible.contains(start));
        [
            *possible.start(),
            *best.unwrap_or(&free.start),
            *possible.end(),
        ]
    });
    let charged = starts.map(|start| (forecast.per_kilowatt(start..start + length), start));
    let (_, start) = charged.reduce(|best, next| match next.0 < best.0 - 1e-9 * best.0.abs() {
        true => next,
        false => best,
    })?;
    Some(Times::from_iter(Some(start..start + length)))
}
