//! When a battery charges and discharges.

use std::collections::VecDeque;

use cloud_types::{Energy, Span, Time};

use crate::{Error, Signal};

const LOOK_AHEAD: Span = Span::from_days(1);

/// When a battery charges and discharges. It decides at each step of its signal.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum BatteryRule {
    /// Charges in the lowest quarter of the next day's forecast, if the day's highest value would
    /// repay the losses. Discharges in the highest quarter, if that is above what its charge cost.
    Forecast,
    /// Charges below this value, and otherwise discharges. OpenDC's `single`.
    Threshold(f64),
    /// Rests between two values. OpenDC's `double`.
    Band {
        /// It charges below this.
        low: f64,
        /// It discharges above this.
        high: f64,
    },
    /// Charges below the mean of the last values, and otherwise discharges. OpenDC's `runningMean`
    /// and `runningMeanPlus`, with their quirks: the series' first value counts, whatever its
    /// date, and a value equal to the one before brings no new decision.
    RunningMean {
        /// A value that counts as seen before any other.
        start: f64,
        /// How many values the mean is of, the present one included.
        window: usize,
        /// Whether it rests, and does not charge, while the value falls.
        waits_for_rise: bool,
    },
}

impl BatteryRule {
    pub(super) fn check(self) -> Result<(), Error> {
        let finite = |name, value: f64| Error::require(value.is_finite(), name, value, "finite");
        match self {
            Self::Forecast => Ok(()),
            Self::Threshold(value) => finite("threshold", value),
            Self::Band { low, high } => {
                finite("charge_below", low)?;
                finite("discharge_above", high)?;
                let range = "at most the value above which it discharges";
                Error::require(low <= high, "charge_below", low, range)
            }
            Self::RunningMean { start, window, .. } => {
                finite("start", start)?;
                Error::require(window > 0, "window", window, "at least 1")
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Charge,
    Rest,
    Discharge,
}

/// A rule, and what it remembers.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Controller {
    rule: BatteryRule,
    efficiency: f64,
    /// The value at the last decision, and that decision.
    last: Option<(f64, Intent)>,
    seen: VecDeque<f64>,
    seen_sum: f64,
    /// What a kilowatt-hour of the charge cost on average, losses included.
    paid: f64,
}

impl Controller {
    pub(super) fn new(rule: BatteryRule, efficiency: f64) -> Self {
        Self {
            rule,
            efficiency,
            last: None,
            seen: VecDeque::new(),
            seen_sum: 0.0,
            paid: 0.0,
        }
    }

    pub(super) fn decide(&mut self, signal: &Signal, now: Time, charge: Energy) -> Intent {
        let value = signal.at(now);
        let intent = match self.rule {
            BatteryRule::Forecast => self.by_forecast(signal, now, charge),
            BatteryRule::Threshold(threshold) if value < threshold => Intent::Charge,
            BatteryRule::Threshold(_) => Intent::Discharge,
            BatteryRule::Band { low, .. } if value < low => Intent::Charge,
            BatteryRule::Band { high, .. } if value > high => Intent::Discharge,
            BatteryRule::Band { .. } => Intent::Rest,
            BatteryRule::RunningMean {
                start,
                window,
                waits_for_rise,
            } => {
                if self.last.is_none() {
                    let first = signal.tariff().first_if_over(now);
                    for earlier in [start].into_iter().chain(first) {
                        self.see(earlier, window);
                    }
                }
                let falls = self.seen.back().is_some_and(|&before| value < before);
                let mean = self.see(value, window);
                match self.last {
                    Some((before, intent)) if before == value => intent,
                    _ if value >= mean => Intent::Discharge,
                    _ if waits_for_rise && falls => Intent::Rest,
                    _ => Intent::Charge,
                }
            }
        };
        self.last = Some((value, intent));
        intent
    }

    /// Takes note that `added` joins `charge`, bought at the value of the last decision.
    pub(super) fn store(&mut self, charge: Energy, added: Energy) {
        let cost = self.last.map_or(0.0, |(value, _)| value) / self.efficiency;
        self.paid += (cost - self.paid) * (added / (charge + added));
    }

    /// Adds a value to the last `window`, and gives their mean.
    fn see(&mut self, value: f64, window: usize) -> f64 {
        if self.seen.len() == window {
            self.seen_sum -= self.seen.pop_front().unwrap_or(0.0);
        }
        self.seen.push_back(value);
        self.seen_sum += value;
        self.seen_sum / self.seen.len() as f64
    }

    fn by_forecast(&self, signal: &Signal, now: Time, charge: Energy) -> Intent {
        let value = signal.at(now);
        let (mut lower, mut higher, mut highest) = (Span::ZERO, Span::ZERO, value);
        for (times, expected) in signal.forecast(now, now + LOOK_AHEAD).steps() {
            if expected < value {
                lower += times.end - times.start;
            } else if expected > value {
                higher += times.end - times.start;
            }
            highest = highest.max(expected);
        }
        let is_rare = |time: Span| time * 4 < LOOK_AHEAD;
        if is_rare(lower) && value / self.efficiency < highest && lower < higher {
            Intent::Charge
        } else if is_rare(higher) && charge.0 > 0.0 && value > self.paid {
            Intent::Discharge
        } else {
            Intent::Rest
        }
    }
}
