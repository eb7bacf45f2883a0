use cloud_types::{Span, Time};

use crate::specpower::RESULTS;

/// A value that makes no sense as a power curve, a tariff or a meter's setting.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A power is negative or not finite.
    #[error("a power must be zero or more watts, not {0}")]
    Power(f64),
    /// A curve would fall from idle to full load.
    #[error("the idle power, {idle} W, is above the peak power, {peak} W")]
    IdleAbovePeak {
        /// Watts with no load.
        idle: f64,
        /// Watts at full load.
        peak: f64,
    },
    /// Idle power as a share of peak power is outside 0 to 1.
    #[error("the idle share of peak power must be from 0 to 1, not {0}")]
    IdleShare(f64),
    /// The catalogue has no server of this name.
    #[error("no server is called {0:?}; the catalogue has {names}", names = server_names())]
    UnknownServer(String),
    /// Power usage effectiveness is under 1 or not finite.
    #[error("PUE is facility energy over IT energy, so it must be 1 or more, not {0}")]
    Pue(f64),
    /// A tariff's value is not finite.
    #[error("a tariff must be a finite number, not {0}")]
    TariffValue(f64),
    /// A series has no points.
    #[error("a tariff needs at least one value")]
    EmptyTariff,
    /// A series goes back in time, or gives one time twice.
    #[error("a tariff's times must rise, but {found} follows {previous}")]
    TariffOrder {
        /// The time before.
        previous: Time,
        /// The time that does not follow it.
        found: Time,
    },
    /// A series would start again before its last point.
    #[error("a tariff whose points cover {covered} cannot repeat every {period}")]
    TariffPeriod {
        /// The period asked for.
        period: Span,
        /// From the first point to the last.
        covered: Span,
    },
    /// A setting of a forecast, a battery or embodied carbon is out of its range.
    #[error("{name} is {value}, but must be {range}")]
    OutOfRange {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: String,
        /// What it may be.
        range: &'static str,
    },
}

impl Error {
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        value: impl ToString,
        range: &'static str,
    ) -> Result<(), Self> {
        holds.then_some(()).ok_or_else(|| Self::OutOfRange {
            name,
            value: value.to_string(),
            range,
        })
    }

    pub(crate) fn check_power(watts: f64) -> Result<f64, Self> {
        if watts.is_finite() && watts >= 0.0 {
            Ok(watts)
        } else {
            Err(Self::Power(watts))
        }
    }
}

fn server_names() -> String {
    let names: Vec<_> = RESULTS.iter().map(|server| server.name).collect();
    names.join(", ")
}
