//! Probability distributions over real numbers.

use crate::Stream;

/// A distribution that cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range, or is not a finite number.
    #[error("the {name} must be {range}, not {value}")]
    Parameter {
        /// Which parameter.
        name: &'static str,
        /// What it may be.
        range: &'static str,
        /// What it was.
        value: f64,
    },
}

/// A distribution whose parameters have been checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distribution(Family);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Family {
    Constant(f64),
    Uniform { low: f64, high: f64 },
    Exponential { mean: f64 },
    Weibull { shape: f64, scale: f64 },
    Normal { mean: f64, deviation: f64 },
    Lognormal { mu: f64, sigma: f64 },
    Pareto { shape: f64, minimum: f64 },
}

impl Distribution {
    /// Always `value`.
    pub fn constant(value: f64) -> Result<Self, Error> {
        Ok(Self(Family::Constant(finite("value", value)?)))
    }

    /// Even between `low` and `high`.
    pub fn uniform(low: f64, high: f64) -> Result<Self, Error> {
        let low = finite("lower bound", low)?;
        let high = check("upper bound", "at least the lower", high, high >= low)?;
        Ok(Self(Family::Uniform { low, high }))
    }

    /// Memoryless, with the given mean (the inverse of its rate).
    pub fn exponential(mean: f64) -> Result<Self, Error> {
        let mean = positive("mean", mean)?;
        Ok(Self(Family::Exponential { mean }))
    }

    /// Weibull. Its hazard falls with time if `shape` is below 1, and rises if it is above.
    pub fn weibull(shape: f64, scale: f64) -> Result<Self, Error> {
        let (shape, scale) = (positive("shape", shape)?, positive("scale", scale)?);
        Ok(Self(Family::Weibull { shape, scale }))
    }

    /// Normal, with the given mean and standard deviation.
    pub fn normal(mean: f64, deviation: f64) -> Result<Self, Error> {
        let (mean, deviation) = (finite("mean", mean)?, positive("deviation", deviation)?);
        Ok(Self(Family::Normal { mean, deviation }))
    }

    /// Lognormal: its natural logarithm has mean `mu` and standard deviation `sigma`.
    pub fn lognormal(mu: f64, sigma: f64) -> Result<Self, Error> {
        let (mu, sigma) = (finite("mu", mu)?, positive("sigma", sigma)?);
        Ok(Self(Family::Lognormal { mu, sigma }))
    }

    /// Pareto, from `minimum` upwards. It has no finite mean unless `shape` is above 1.
    pub fn pareto(shape: f64, minimum: f64) -> Result<Self, Error> {
        let (shape, minimum) = (positive("shape", shape)?, positive("minimum", minimum)?);
        Ok(Self(Family::Pareto { shape, minimum }))
    }

    /// Draws one value.
    #[inline]
    pub fn sample(&self, stream: &mut Stream) -> f64 {
        match self.0 {
            Family::Constant(value) => value,
            Family::Uniform { low, high } => low + (high - low) * stream.uniform(),
            Family::Exponential { mean } => -mean * libm::log(stream.uniform()),
            Family::Weibull { shape, scale } => {
                scale * libm::pow(-libm::log(stream.uniform()), 1.0 / shape)
            }
            Family::Normal { mean, deviation } => mean + deviation * stream.standard_normal(),
            Family::Lognormal { mu, sigma } => libm::exp(mu + sigma * stream.standard_normal()),
            Family::Pareto { shape, minimum } => minimum / libm::pow(stream.uniform(), 1.0 / shape),
        }
    }

    /// The mean, which may be infinite.
    pub fn mean(&self) -> f64 {
        match self.0 {
            Family::Constant(mean) | Family::Exponential { mean } | Family::Normal { mean, .. } => {
                mean
            }
            Family::Uniform { low, high } => low.midpoint(high),
            Family::Weibull { shape, scale } => scale * libm::tgamma(1.0 + 1.0 / shape),
            Family::Lognormal { mu, sigma } => libm::exp(mu + sigma * sigma / 2.0),
            Family::Pareto { shape, minimum } if shape > 1.0 => shape * minimum / (shape - 1.0),
            Family::Pareto { .. } => f64::INFINITY,
        }
    }
}

fn finite(name: &'static str, value: f64) -> Result<f64, Error> {
    check(name, "a finite number", value, true)
}

fn positive(name: &'static str, value: f64) -> Result<f64, Error> {
    check(name, "above 0", value, value > 0.0)
}

fn check(name: &'static str, range: &'static str, value: f64, ok: bool) -> Result<f64, Error> {
    if ok && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::Parameter { name, range, value })
    }
}
