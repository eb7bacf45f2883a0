use std::f64::consts::LN_2;

use cloud_types::Span;
use sim_core::Stream;

use crate::{Error, normal};

/// The Weibull shape of a bathtub's early phase, in which the failure rate falls.
const INFANT_SHAPE: f64 = 0.5;
/// The Weibull shape of a bathtub's last phase, in which the failure rate rises.
const WEAR_OUT_SHAPE: f64 = 5.0;

/// The distribution of a time to failure, or of a time to repair.
///
/// An `age` is the time since the last repair, except where [`follows_service_age`] says that
/// repairs do not reset it. Rates are per hour. The methods expect a value that passes
/// [`check`](Self::check).
///
/// ```
/// use cloud_types::Span;
/// use failure_model::Lifetime;
///
/// // With a shape under 1, the host that was repaired last is the likeliest to fail next.
/// let uptime = Lifetime::Weibull { shape: 0.5, scale: Span::from_days(100) };
/// let next_week = |age| uptime.failure_chance(age, Span::from_days(7));
/// assert!(next_week(Span::ZERO) > 5.0 * next_week(Span::from_days(100)));
/// ```
///
/// [`follows_service_age`]: Self::follows_service_age
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(tag = "distribution", rename_all = "kebab-case", deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Lifetime {
    /// Always the same.
    Fixed {
        /// The time.
        length: Span,
    },
    /// Memoryless: the rate is the same at every age.
    Exponential {
        /// The mean time.
        mean: Span,
    },
    /// A rate that falls with age if the shape is under 1, and rises if it is over.
    Weibull {
        /// The shape.
        shape: f64,
        /// The age by which 63 % have failed.
        scale: Span,
    },
    /// The logarithm of the time is normal. Repair times usually are.
    Lognormal {
        /// The median time.
        median: Span,
        /// The standard deviation of its natural logarithm.
        sigma: f64,
    },
    /// Hardware: a rate that falls, levels out and rises again over a machine's life. It is the
    /// sum of a Weibull rate of shape 0.5, a constant, and a Weibull rate of shape 5.
    Bathtub {
        /// The age by which a machine has had one early failure, on average.
        infancy: Span,
        /// The mean time between the failures that come at any age.
        mean: Span,
        /// The age by which a machine has had one failure from wear, on average.
        wear_out: Span,
    },
    /// Software: a rate that falls towards a floor as faults are found and removed.
    Software {
        /// The mean time between failures at first.
        initial_mean: Span,
        /// The mean time between failures in the end.
        settled_mean: Span,
        /// The time in which the rate's excess over the floor halves.
        half_life: Span,
    },
}

impl Lifetime {
    /// The distribution's name, as scenario files spell it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Fixed { .. } => "fixed",
            Self::Exponential { .. } => "exponential",
            Self::Weibull { .. } => "weibull",
            Self::Lognormal { .. } => "lognormal",
            Self::Bathtub { .. } => "bathtub",
            Self::Software { .. } => "software",
        }
    }

    /// Checks the parameters.
    ///
    /// # Errors
    ///
    /// If one is not finite and above zero (a fixed time may be zero), or a software rate rises.
    pub fn check(&self) -> Result<(), Error> {
        let number = |name, value: f64| match value.is_finite() && value > 0.0 {
            true => Ok(()),
            false => Err(Error::Parameter { name, value }),
        };
        let time = |name, value: Span| match value > Span::ZERO {
            true => Ok(()),
            false => Err(Error::Length { name, value }),
        };
        match *self {
            Self::Fixed { length } if length == Span::ZERO => Ok(()),
            Self::Fixed { length } => time("length", length),
            Self::Exponential { mean } => time("mean", mean),
            Self::Weibull { shape, scale } => number("shape", shape).and(time("scale", scale)),
            Self::Lognormal { median, sigma } => time("median", median).and(number("sigma", sigma)),
            Self::Bathtub {
                infancy,
                mean,
                wear_out,
            } => time("infancy", infancy)
                .and(time("mean", mean))
                .and(time("wear_out", wear_out)),
            Self::Software {
                initial_mean,
                settled_mean,
                ..
            } if settled_mean < initial_mean => Err(Error::RisingSoftwareRate {
                initial_mean,
                settled_mean,
            }),
            Self::Software {
                initial_mean,
                half_life,
                ..
            } => time("initial_mean", initial_mean).and(time("half_life", half_life)),
        }
    }

    /// Whether the rate follows the machine's time in service, which a repair does not reset.
    ///
    /// That is so of the bathtub and software curves. Under the others a repaired host is as new.
    pub fn follows_service_age(&self) -> bool {
        matches!(self, Self::Bathtub { .. } | Self::Software { .. })
    }

    /// Failures an hour among hosts that have reached `age`. It may be infinite at age zero.
    pub fn hazard(&self, age: Span) -> f64 {
        let age = age.max(Span::ZERO);
        let weibull = |shape: f64, scale| shape * rate(scale) * libm::pow(age / scale, shape - 1.0);
        match *self {
            Self::Fixed { length } if age < length => 0.0,
            Self::Fixed { .. } => f64::INFINITY,
            Self::Exponential { mean } => rate(mean),
            Self::Weibull { shape, scale } => weibull(shape, scale),
            Self::Lognormal { .. } if age == Span::ZERO => 0.0,
            Self::Lognormal { median, sigma } => {
                normal::hazard(libm::log(age / median) / sigma) * rate(age) / sigma
            }
            Self::Bathtub {
                infancy,
                mean,
                wear_out,
            } => weibull(INFANT_SHAPE, infancy) + rate(mean) + weibull(WEAR_OUT_SHAPE, wear_out),
            Self::Software {
                initial_mean,
                settled_mean,
                half_life,
            } => {
                let excess = rate(initial_mean) - rate(settled_mean);
                rate(settled_mean) + excess * libm::exp2(-(age / half_life))
            }
        }
    }

    /// The integral of the [hazard](Self::hazard) from zero to `age`.
    pub fn cumulative_hazard(&self, age: Span) -> f64 {
        let age = age.max(Span::ZERO);
        let weibull = |shape, scale| libm::pow(age / scale, shape);
        match *self {
            Self::Fixed { .. } => self.hazard(age),
            Self::Exponential { mean } => age / mean,
            Self::Weibull { shape, scale } => weibull(shape, scale),
            Self::Lognormal { median, sigma } => {
                -normal::ln_survival(libm::log(age / median) / sigma)
            }
            Self::Bathtub {
                infancy,
                mean,
                wear_out,
            } => weibull(INFANT_SHAPE, infancy) + age / mean + weibull(WEAR_OUT_SHAPE, wear_out),
            Self::Software {
                initial_mean,
                settled_mean,
                half_life,
            } => {
                let all_faults = (half_life / initial_mean - half_life / settled_mean) / LN_2;
                age / settled_mean - all_faults * libm::expm1(-LN_2 * (age / half_life))
            }
        }
    }

    /// The chance of reaching `age` without a failure.
    pub fn survival(&self, age: Span) -> f64 {
        libm::exp(-self.cumulative_hazard(age))
    }

    /// The chance that a host that has reached `age` fails `within` a further time.
    pub fn failure_chance(&self, age: Span, within: Span) -> f64 {
        let by_then = self.cumulative_hazard(age + within);
        if by_then.is_infinite() {
            return 1.0;
        }
        -libm::expm1((self.cumulative_hazard(age) - by_then).min(0.0))
    }

    /// The mean time, or `None` where it changes with the machine's time in service.
    pub fn mean(&self) -> Option<Span> {
        match *self {
            Self::Fixed { length } => Some(length),
            Self::Exponential { mean } => Some(mean),
            Self::Weibull { shape, scale } => Some(scale.mul_f64(libm::tgamma(1.0 + 1.0 / shape))),
            Self::Lognormal { median, sigma } => {
                Some(median.mul_f64(libm::exp(sigma * sigma / 2.0)))
            }
            Self::Bathtub { .. } | Self::Software { .. } => None,
        }
    }

    /// Draws the age at which a time that has reached `age` ends.
    pub(crate) fn draw_end(&self, age: Span, stream: &mut Stream) -> Span {
        let mut level = || self.cumulative_hazard(age) - libm::log(stream.uniform());
        let end = match *self {
            Self::Fixed { length } => length,
            Self::Exponential { mean } => mean.mul_f64(level()),
            Self::Weibull { shape, scale } => scale.mul_f64(libm::pow(level(), 1.0 / shape)),
            Self::Lognormal { median, sigma } if age == Span::ZERO => {
                median.mul_f64(libm::exp(sigma * stream.standard_normal()))
            }
            _ => self.age_at(level()),
        };
        end.max(age)
    }

    /// The age at which the cumulative hazard reaches `level`, or [`Span::MAX`] if it never does.
    fn age_at(&self, level: f64) -> Span {
        let (mut under, mut over) = (0_i64, i64::MAX);
        while over - under > 1 {
            let middle = under.midpoint(over);
            match self.cumulative_hazard(Span::from_micros(middle)) < level {
                true => under = middle,
                false => over = middle,
            }
        }
        Span::from_micros(over)
    }
}

/// Events an hour, for events that are `mean` apart.
fn rate(mean: Span) -> f64 {
    1.0 / mean.as_hours_f64()
}
