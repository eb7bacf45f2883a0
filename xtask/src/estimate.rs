//! A mean over seeds, and how sure it is.

use std::fmt::{self, Display, Formatter};

use anyhow::{Context, Result};
use cloudlab::Point;
use cloudlab::sim_core::RunningStats;

/// A mean with its 95 % margin.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub(crate) mean: f64,
    pub(crate) margin: f64,
}

impl Estimate {
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Result<Self> {
        Self::from_stats(&values.into_iter().collect())
    }

    pub(crate) fn from_stats(stats: &RunningStats) -> Result<Self> {
        let (mean, margin) = (stats.mean().zip(stats.margin_95())).context("too few seeds")?;
        Ok(Self { mean, margin })
    }

    pub(crate) fn is_below(self, level: f64) -> bool {
        self.mean + self.margin < level
    }

    pub(crate) fn is_above(self, level: f64) -> bool {
        self.mean - self.margin > level
    }

    pub(crate) fn at(self, x: f64) -> Point {
        let Self { mean, margin } = self;
        Point::from((x, mean)).with_interval(mean - margin, mean + margin)
    }

    /// One with a margin of 0.01.
    #[cfg(test)]
    pub(crate) fn near(mean: f64) -> Self {
        Self { mean, margin: 0.01 }
    }
}

/// With one decimal, or as many as the format asks for.
impl Display for Estimate {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(1);
        write!(f, "{:.digits$} ± {:.digits$}", self.mean, self.margin)
    }
}
