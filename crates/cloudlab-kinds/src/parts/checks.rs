//! Checks of single keys.

use std::fmt::Display;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Window};

/// The most ticks or samples in a run: nineteen years of five minutes.
pub(crate) const MAX_TICKS: f64 = 2e6;
/// The most periods in a time series.
pub(crate) const MAX_PERIODS: f64 = 20_000.0;

pub(crate) fn out_of_range(key: impl Into<String>, value: impl Display, range: &str) -> Error {
    Error::setting(key, format!("it is {value}, but must be {range}"))
}

pub(crate) fn above_zero(key: &str, time: Span) -> Result<Span, Error> {
    (time > Span::ZERO)
        .then_some(time)
        .ok_or_else(|| out_of_range(key, time, "above 0"))
}

pub(crate) fn at_least_one(key: &str, count: usize) -> Result<usize, Error> {
    (count > 0)
        .then_some(count)
        .ok_or_else(|| out_of_range(key, 0, "at least 1"))
}

/// Refuses a window that the user asked for, and in which the `count` of arrivals is zero.
pub(crate) fn check_window(window: Window, count: usize, noun: &str) -> Result<(), Error> {
    match window.cuts() && count == 0 {
        true => Err(Error::setting(
            "from",
            format!("no {noun} arrives between `from` and `to`"),
        )),
        false => Ok(()),
    }
}

/// Says that `key` and `other` exclude each other.
pub(crate) fn not_both(key: &str, other: &str) -> Error {
    Error::setting(key, format!("give this or `{other}`, not both"))
}

pub(crate) fn within_steps(key: &str, length: Span, step: Span, most: f64) -> Result<(), Error> {
    let days = length.as_hours_f64() / 24.0;
    let cause =
        || format!("a run of up to {days:.1} days is over the limit of {most} steps of {step}");
    (length / step <= most)
        .then_some(())
        .ok_or_else(|| Error::setting(key, cause()))
}

/// Refuses a warm-up that leaves nothing of a run of `length`.
pub(crate) fn check_warm_up(warm_up: Span, length: Span) -> Result<(), Error> {
    match warm_up > Span::ZERO && warm_up >= length {
        true => Err(out_of_range(
            "warm_up",
            warm_up,
            &format!("shorter than the run, {length}"),
        )),
        false => Ok(()),
    }
}

/// The window of a workload that is drawn to fill the run, and so has no start to skip.
pub(crate) fn generated_window(context: &Context, length: Span) -> Result<Window, Error> {
    let window = context.window("the workload", Time::ZERO..=Time::ZERO + length, None)?;
    let cause = "the workload is drawn at random, so there is no start to skip; use --warm-up";
    match window.from == Time::ZERO {
        true => Ok(window),
        false => Err(Error::setting("from", cause)),
    }
}
