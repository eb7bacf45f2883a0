use cloud_types::Watts;

use super::{PowerCurve, within_range};
use crate::Error;

/// The load at each point of a table. Each is the nearest `f64` to `i / 10`.
const LOADS: [f64; Table::POINTS] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0];

/// Measured power at 0 %, 10 %, ... 100 % load, joined by straight lines.
///
/// This is the form in which SPECpower results are published. The interpolation rounds as
/// CloudSim's does, so the two agree to the last bit.
///
/// ```
/// use power_model::{PowerCurve, Table};
///
/// let watts = [50.0, 70.0, 80.0, 90.0, 100.0, 110.0, 120.0, 140.0, 160.0, 180.0, 200.0];
/// assert_eq!(Table::new(watts)?.power(0.05).0, 60.0);
/// # Ok::<(), power_model::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Table {
    watts: [f64; Self::POINTS],
    /// The rise for each per cent of load after a point; zero after the last.
    slopes: [f64; Self::POINTS],
}

impl Table {
    /// How many points a table has.
    pub const POINTS: usize = 11;

    /// A table of `watts` at 0 %, 10 %, ... 100 % load. It need not rise: measurements may dip.
    ///
    /// # Errors
    ///
    /// If a value is negative or not finite.
    pub fn new(watts: [f64; Self::POINTS]) -> Result<Self, Error> {
        for value in watts {
            Error::check_power(value)?;
        }
        Ok(Self::unchecked(watts))
    }

    pub(crate) const fn unchecked(watts: [f64; Self::POINTS]) -> Self {
        let mut slopes = [0.0; Self::POINTS];
        let mut point = 0;
        while point + 1 < Self::POINTS {
            slopes[point] = (watts[point + 1] - watts[point]) / 10.0;
            point += 1;
        }
        Self { watts, slopes }
    }

    /// Watts at 0 %, 10 %, ... 100 % load.
    pub fn points(&self) -> &[f64; Self::POINTS] {
        &self.watts
    }
}

impl PowerCurve for Table {
    #[inline]
    fn power(&self, load: f64) -> Watts {
        let load = within_range(load);
        let tenths = load * 10.0;
        // A cast rounds down here, and unlike `floor` is one instruction on every target.
        let below = tenths as u32;
        let point = (below as usize).min(Self::POINTS - 1);
        if tenths == f64::from(below) {
            return Watts(self.watts[point]);
        }
        // Placements break ties on the last bit of this sum: keep the order of operations.
        Watts(self.watts[point] + self.slopes[point] * (load - LOADS[point]) * 100.0)
    }

    fn as_table(&self) -> Option<&Table> {
        Some(self)
    }
}
