use std::sync::Arc;

use cloud_types::{Span, Time};

use crate::Error;

/// An amount for each kilowatt-hour, which may change over time: a price, or grams of CO₂.
///
/// Each value holds until the next. Unless the series repeats, the first also holds before its
/// time and the last holds for ever. Values may be negative, as wholesale prices sometimes are.
///
/// ```
/// use cloud_types::{Span, Time};
/// use power_model::Tariff;
///
/// let night_and_day = Tariff::series([(Time::ZERO, 0.10), (Time::from_hours(6), 0.30)])?
///     .repeating(Span::from_days(1))?;
/// assert_eq!(night_and_day.at(Time::from_hours(25)), 0.10);
/// # Ok::<(), power_model::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Tariff {
    steps: Arc<[Step]>,
    period: Option<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Step {
    from: Time,
    value: f64,
    /// The charge for one kilowatt from the first step to this one.
    charge_before: f64,
}

impl Tariff {
    /// The same `value` at all times.
    ///
    /// # Errors
    ///
    /// If `value` is not finite.
    pub fn constant(value: f64) -> Result<Self, Error> {
        Self::series([(Time::ZERO, value)])
    }

    /// A value from each of the given times on.
    ///
    /// # Errors
    ///
    /// If there are no points, the times do not rise, or a value is not finite.
    pub fn series(points: impl IntoIterator<Item = (Time, f64)>) -> Result<Self, Error> {
        let mut steps: Vec<Step> = Vec::new();
        for (from, value) in points {
            if !value.is_finite() {
                return Err(Error::TariffValue(value));
            }
            let charge_before = match steps.last() {
                None => 0.0,
                Some(last) if last.from < from => last.charge_until(from),
                Some(last) => {
                    return Err(Error::TariffOrder {
                        previous: last.from,
                        found: from,
                    });
                }
            };
            steps.push(Step {
                from,
                value,
                charge_before,
            });
        }
        if steps.is_empty() {
            return Err(Error::EmptyTariff);
        }
        let (steps, period) = (steps.into(), None);
        Ok(Self { steps, period })
    }

    /// Repeats the series every `period`, counted from its first point, in both directions.
    ///
    /// # Errors
    ///
    /// If the period ends at or before the last point.
    pub fn repeating(self, period: Span) -> Result<Self, Error> {
        let covered = self.steps[self.steps.len() - 1].from - self.steps[0].from;
        if period <= covered {
            return Err(Error::TariffPeriod { period, covered });
        }
        let period = Some(period);
        Ok(Self { period, ..self })
    }

    /// The value at `time`.
    pub fn at(&self, time: Time) -> f64 {
        let (_, within) = self.fold(time);
        self.step_at(within).value
    }

    /// Whether it has one value at all times.
    pub fn is_constant(&self) -> bool {
        self.values().all(|value| value == self.steps[0].value)
    }

    /// When the next step after `time` begins, if one does. It may have the same value.
    pub fn next_step(&self, time: Time) -> Option<Time> {
        if self.steps.len() == 1 {
            return None;
        }
        let (_, within) = self.fold(time);
        let begun = self.steps.partition_point(|step| step.from <= within);
        let next = match self.steps.get(begun.max(1)) {
            Some(step) => step.from,
            None => self.steps[0].from + self.period?,
        };
        Some(time + (next - within)).filter(|&next| next > time)
    }

    /// When the step that holds at `time` began.
    pub(crate) fn step_start(&self, time: Time) -> Time {
        let (_, within) = self.fold(time);
        time - (within - self.step_at(within).from)
    }

    /// The first value, if a later step holds at `time`.
    pub(crate) fn first_if_over(&self, time: Time) -> Option<f64> {
        (self.steps.get(1)?.from <= time).then_some(self.steps[0].value)
    }

    pub(crate) fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.steps.iter().map(|step| step.value)
    }

    /// The charge for drawing one kilowatt from `from` to `to`.
    pub fn per_kilowatt(&self, from: Time, to: Time) -> f64 {
        if let [only] = self.steps[..] {
            return only.value * (to - from).as_hours_f64();
        }
        let ((first_lap, from), (last_lap, to)) = (self.fold(from), self.fold(to));
        let whole_laps = self.period.map_or(0.0, |period| {
            (last_lap as f64 - first_lap as f64) * self.charge_until(self.steps[0].from + period)
        });
        whole_laps + self.charge_until(to) - self.charge_until(from)
    }

    /// Splits `time` into whole periods and the matching instant of the first period.
    fn fold(&self, time: Time) -> (i64, Time) {
        let Some(period) = self.period.map(Span::as_micros) else {
            return (0, time);
        };
        let start = self.steps[0].from;
        let offset = (time - start).as_micros();
        let within = start + Span::from_micros(offset.rem_euclid(period));
        (offset.div_euclid(period), within)
    }

    fn step_at(&self, time: Time) -> &Step {
        let begun = self.steps.partition_point(|step| step.from <= time);
        &self.steps[begun.saturating_sub(1)]
    }

    fn charge_until(&self, time: Time) -> f64 {
        self.step_at(time).charge_until(time)
    }
}

impl Step {
    fn charge_until(&self, time: Time) -> f64 {
        self.charge_before + self.value * (time - self.from).as_hours_f64()
    }
}
