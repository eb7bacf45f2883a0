//! What the hosts serve and hold over time, for the bound on energy.

use cloud_types::{Energy, Span, Time};

use super::rates::UNITS;
use crate::bound::PowerBound;
use crate::{Fleet, Settings};

/// CPU served in [`UNITS`] of a MIPS; memory, disk and virtual cores held; and hosts down.
pub(super) type Amounts<T> = [T; 5];

#[derive(Clone, Debug)]
pub(super) struct Coverage {
    bound: PowerBound,
    sleep_power: f64,
    interval: Span,
    /// The sums of the hosts' parts, which have held from `since`.
    rates: Amounts<i128>,
    since: Time,
    stretch: Stretch,
    /// The bound before that stretch, in joules.
    closed: f64,
}

/// Some time within which the amounts are averaged, and their integrals.
#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    seconds: f64,
    totals: Amounts<f64>,
}

impl Coverage {
    pub(super) fn new(fleet: &Fleet, settings: &Settings) -> Self {
        Self {
            bound: PowerBound::new(fleet, settings),
            sleep_power: settings.sleep_power.0,
            interval: settings.sample_interval,
            rates: Amounts::default(),
            since: Time::ZERO + settings.warm_up,
            stretch: Stretch::default(),
            closed: 0.0,
        }
    }

    /// The MIPS that a host serves, as they are counted here.
    #[inline]
    pub(super) fn served(cpu: f64) -> u64 {
        (cpu * UNITS) as i64 as u64
    }

    /// Notes in a host's `part` the MIPS that it serves from `now`.
    #[inline]
    pub(super) fn serve(&mut self, now: Time, part: &mut Amounts<u64>, cpu: f64, is_down: bool) {
        self.set(now, part, 0, Self::served(cpu));
        self.set(now, part, 4, is_down.into());
    }

    /// Changes what is served from `now`, with no note in any host's part.
    #[inline]
    pub(super) fn add_served(&mut self, now: Time, change: i128) {
        self.add(now, 0, change);
    }

    /// Notes what a host holds from `now`. A migrating VM is to count once, and what a site's own
    /// placement has over a limit does not at all.
    pub(super) fn hold(
        &mut self,
        now: Time,
        part: &mut Amounts<u64>,
        held: [u64; 3],
        limits: [u64; 3],
    ) {
        for (resource, limit) in limits.into_iter().enumerate() {
            self.set(now, part, 1 + resource, held[resource].min(limit));
        }
    }

    /// The bound from the end of the warm-up to `time`, which is not before the last change.
    pub(super) fn energy_at(&self, time: Time) -> Energy {
        Energy(self.closed + self.joules(self.stretch_until(time)))
    }

    #[inline]
    fn set(&mut self, now: Time, part: &mut Amounts<u64>, amount: usize, value: u64) {
        let old = std::mem::replace(&mut part[amount], value);
        if old != value {
            self.add(now, amount, i128::from(value) - i128::from(old));
        }
    }

    #[inline]
    fn add(&mut self, now: Time, amount: usize, change: i128) {
        if now > self.since {
            self.advance(now);
        }
        self.rates[amount] += change;
    }

    fn advance(&mut self, now: Time) {
        self.stretch = self.stretch_until(now);
        let sample = |time: Time| time.as_micros() / self.interval.as_micros();
        if sample(now) != sample(self.since) {
            self.closed += self.joules(self.stretch);
            self.stretch = Stretch::default();
        }
        self.since = now;
    }

    fn stretch_until(&self, time: Time) -> Stretch {
        let seconds = (time - self.since).as_secs_f64().max(0.0);
        Stretch {
            seconds: self.stretch.seconds + seconds,
            totals: std::array::from_fn(|k| {
                self.stretch.totals[k] + self.rates[k] as f64 * seconds
            }),
        }
    }

    fn joules(&self, Stretch { seconds, totals }: Stretch) -> f64 {
        if seconds == 0.0 {
            return 0.0;
        }
        let [cpu, memory, disk, cores, down] = totals.map(|total| total / seconds);
        // A host that is down does not draw even what a sleeping one does.
        let power = self.bound.power(cpu / UNITS, [memory, disk, cores]) - down * self.sleep_power;
        power.max(0.0) * seconds
    }
}
