//! Simulated time in whole microseconds, so that equal times compare equal.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};
use std::str::FromStr;

use crate::quantity::{Notation, QuantityError};

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// An instant, counted from the start of a simulation or of a log's clock.
///
/// Arithmetic saturates, so [`Time::MAX`] serves as "never".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// A length of time, which may be negative. Arithmetic saturates at about 292,000 years.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(i64);

macro_rules! microseconds {
    ($name:ident) => {
        impl $name {
            /// Zero.
            pub const ZERO: Self = Self(0);
            /// The greatest value.
            pub const MAX: Self = Self(i64::MAX);

            /// From microseconds.
            #[inline]
            pub const fn from_micros(micros: i64) -> Self {
                Self(micros)
            }

            /// From whole seconds, saturating.
            #[inline]
            pub const fn from_secs(secs: i64) -> Self {
                Self(secs.saturating_mul(SECOND))
            }

            /// From whole minutes, saturating.
            #[inline]
            pub const fn from_mins(minutes: i64) -> Self {
                Self(minutes.saturating_mul(MINUTE))
            }

            /// From whole hours, saturating.
            #[inline]
            pub const fn from_hours(hours: i64) -> Self {
                Self(hours.saturating_mul(HOUR))
            }

            /// From whole days of 24 hours, saturating.
            #[inline]
            pub const fn from_days(days: i64) -> Self {
                Self(days.saturating_mul(DAY))
            }

            /// From seconds, to the nearest microsecond, saturating. NaN gives zero.
            #[inline]
            pub fn from_secs_f64(secs: f64) -> Self {
                Self((secs * SECOND as f64).round() as i64)
            }

            /// From hours, to the nearest microsecond, saturating. NaN gives zero.
            #[inline]
            pub fn from_hours_f64(hours: f64) -> Self {
                Self((hours * HOUR as f64).round() as i64)
            }

            /// In microseconds.
            #[inline]
            pub const fn as_micros(self) -> i64 {
                self.0
            }

            /// In whole seconds, rounded down.
            #[inline]
            pub const fn as_secs(self) -> i64 {
                self.0.div_euclid(SECOND)
            }

            /// In seconds.
            #[inline]
            pub fn as_secs_f64(self) -> f64 {
                self.0 as f64 / SECOND as f64
            }

            /// In hours.
            #[inline]
            pub fn as_hours_f64(self) -> f64 {
                self.0 as f64 / HOUR as f64
            }
        }

        impl Add<Span> for $name {
            type Output = Self;
            #[inline]
            fn add(self, span: Span) -> Self {
                Self(self.0.saturating_add(span.0))
            }
        }

        impl Sub<Span> for $name {
            type Output = Self;
            #[inline]
            fn sub(self, span: Span) -> Self {
                Self(self.0.saturating_sub(span.0))
            }
        }

        impl AddAssign<Span> for $name {
            #[inline]
            fn add_assign(&mut self, span: Span) {
                *self = *self + span;
            }
        }

        impl SubAssign<Span> for $name {
            #[inline]
            fn sub_assign(&mut self, span: Span) {
                *self = *self - span;
            }
        }

        impl FromStr for $name {
            type Err = QuantityError;
            fn from_str(text: &str) -> Result<Self, QuantityError> {
                NOTATION.parse_whole(text).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.0 {
                    0 => f.pad("0 s"),
                    micros => f.pad(&NOTATION.spell_whole(micros.into())),
                }
            }
        }
    };
}

microseconds!(Time);
microseconds!(Span);

const NOTATION: Notation = Notation {
    what: "a time",
    examples: r#""30 s", "5 min", "2 h" or "7 d""#,
    units: &[
        (&["us", "µs"], 1.0),
        (&["ms"], 1e3),
        (&["s", "sec", "secs", "second", "seconds"], SECOND as f64),
        (&["min", "m", "mins", "minute", "minutes"], MINUTE as f64),
        (&["h", "hr", "hrs", "hour", "hours"], HOUR as f64),
        (&["d", "day", "days"], DAY as f64),
    ],
    plain_number: false,
};

impl Sub for Time {
    type Output = Span;
    #[inline]
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl Span {
    /// This span times `factor`, to the nearest microsecond, saturating.
    #[inline]
    pub fn mul_f64(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor).round() as i64)
    }
}

impl Mul<i64> for Span {
    type Output = Self;
    #[inline]
    fn mul(self, times: i64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Div for Span {
    type Output = f64;
    #[inline]
    fn div(self, other: Self) -> f64 {
        self.0 as f64 / other.0 as f64
    }
}

impl Sum for Span {
    fn sum<I: Iterator<Item = Self>>(spans: I) -> Self {
        spans.fold(Self::ZERO, Add::add)
    }
}
