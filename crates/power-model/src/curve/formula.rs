use cloud_types::Watts;

use super::{PowerCurve, within_range};
use crate::Error;

/// Idle power as a share of peak power, unless told otherwise: `c` in Liu et al.'s equation 1.
pub const DEFAULT_IDLE_SHARE: f64 = 0.6;

/// A curve that rises from idle to peak power along a simple [`Shape`].
///
/// ```
/// use cloud_types::Watts;
/// use power_model::{Formula, PowerCurve, Shape};
///
/// let linear = Formula::linear(Watts(100.0))?;
/// assert_eq!(linear.power(0.5), Watts(80.0));
///
/// let square = Formula::new(Shape::Square, Watts(20.0), Watts(100.0))?;
/// assert_eq!(square.power(0.5), Watts(40.0));
/// # Ok::<(), power_model::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Formula {
    shape: Shape,
    idle: f64,
    rise: f64,
}

/// How much of the rise from idle to peak power is reached at load `u`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Shape {
    /// `u`
    #[default]
    Linear,
    /// `u²`
    Square,
    /// `u³`
    Cubic,
    /// `√u`
    SquareRoot,
}

impl Formula {
    /// A curve from `idle` to `peak`.
    ///
    /// # Errors
    ///
    /// If either power is negative or not finite, or `idle` is above `peak`.
    pub fn new(shape: Shape, idle: Watts, peak: Watts) -> Result<Self, Error> {
        let peak = Error::check_power(peak.0)?;
        let idle = Error::check_power(idle.0)?;
        if idle > peak {
            return Err(Error::IdleAbovePeak { idle, peak });
        }
        let rise = peak - idle;
        Ok(Self { shape, idle, rise })
    }

    /// A curve that idles at `idle_share` of `peak`.
    ///
    /// # Errors
    ///
    /// If `idle_share` is outside 0 to 1, or `peak` is negative or not finite.
    pub fn from_idle_share(shape: Shape, idle_share: f64, peak: Watts) -> Result<Self, Error> {
        if !(0.0..=1.0).contains(&idle_share) {
            return Err(Error::IdleShare(idle_share));
        }
        Self::new(shape, Watts(idle_share * peak.0), peak)
    }

    /// The straight line `c·Pmax + (1 − c)·Pmax·u`, with `c` at [`DEFAULT_IDLE_SHARE`].
    ///
    /// # Errors
    ///
    /// If `peak` is negative or not finite.
    pub fn linear(peak: Watts) -> Result<Self, Error> {
        Self::from_idle_share(Shape::Linear, DEFAULT_IDLE_SHARE, peak)
    }

    /// The way the curve rises.
    pub fn shape(&self) -> Shape {
        self.shape
    }
}

impl PowerCurve for Formula {
    #[inline]
    fn power(&self, load: f64) -> Watts {
        let load = within_range(load);
        let reached = match self.shape {
            Shape::Linear => load,
            Shape::Square => load * load,
            Shape::Cubic => load * load * load,
            Shape::SquareRoot => load.sqrt(),
        };
        Watts(self.idle + self.rise * reached)
    }
}
