//! What the hosts drew over a run.

use std::ops::Range;

use cloud_types::{Energy, Span, Time, Watts};
use power_model::Meter;

/// At this many periods, each two are joined.
const MAX_PERIODS: usize = 400;
/// Doubled six times, it is an hour.
const FIRST_PERIOD: Span = Span::from_micros(3_600_000_000 / 64);

/// What the hosts drew over a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    meter: Meter,
    times: Range<Time>,
    last_power: Watts,
    period: Span,
    /// The energy of each period, if that is kept.
    periods: Option<Vec<Energy>>,
}

impl Drawn {
    pub(super) fn new(meter: Meter, from: Time, power: Watts, keeps_periods: bool) -> Self {
        Self {
            meter,
            times: from..from,
            last_power: power,
            period: FIRST_PERIOD,
            periods: keeps_periods.then(Vec::new),
        }
    }

    /// The meter, with everything from the end of the warm-up on it.
    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    /// The time that is on the meter: from the first arrival or the end of the warm-up.
    pub fn times(&self) -> Range<Time> {
        self.times.clone()
    }

    /// What the hosts draw when the run is over.
    pub fn last_power(&self) -> Watts {
        self.last_power
    }

    /// Keeps the hosts as the run left them until `horizon`, so that runs of different lengths can
    /// be compared. An earlier time changes nothing.
    pub fn extend_to(&mut self, horizon: Time) {
        let power = self.last_power;
        self.record_until(horizon, || power);
    }

    /// The mean draw in up to 400 equal periods, if samples were kept. The last may be shorter.
    pub fn periods(&self) -> impl Iterator<Item = (Range<Time>, Watts)> {
        (self.periods.iter().flatten().zip(0..)).map(|(energy, index)| {
            let start = self.times.start + self.period * index;
            let end = self.times.end.min(start + self.period);
            (start..end, Watts(energy.0 / (end - start).as_secs_f64()))
        })
    }

    pub(super) fn ending_at(self, last_power: Watts) -> Self {
        Self { last_power, ..self }
    }

    /// The hosts have drawn `power` since the last record.
    #[inline]
    pub(super) fn record_until(&mut self, to: Time, power: impl FnOnce() -> Watts) {
        if to > self.times.end {
            self.record(to, power());
        }
    }

    fn record(&mut self, to: Time, power: Watts) {
        let (start, mut from) = (self.times.start, std::mem::replace(&mut self.times.end, to));
        self.meter.record(from, to, power);
        let Some(periods) = &mut self.periods else {
            return;
        };
        while (to - start) / self.period > MAX_PERIODS as f64 {
            *periods = Vec::from_iter(periods.chunks(2).map(|pair| pair.iter().copied().sum()));
            self.period = self.period * 2;
        }
        while from < to {
            let index = (from - start).as_micros() / self.period.as_micros();
            let end = to.min(start + self.period * (index + 1));
            periods.resize(index as usize + 1, Energy::ZERO);
            periods[index as usize] += power * (end - from);
            from = end;
        }
    }
}
