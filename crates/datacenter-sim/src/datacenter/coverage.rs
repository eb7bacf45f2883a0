//! What the hosts serve and hold over time, for the bound on energy.

use cloud_types::{Energy, Span, Time};

use super::rates::UNITS;
use super::{Host, Vm};
use crate::bound::{PowerBound, limits};
use crate::{Fleet, Settings};

/// CPU served in [`UNITS`] of a MIPS; memory, disk and virtual cores held; and hosts down.
type Amounts<T> = [T; 5];

#[derive(Clone, Debug)]
pub(super) struct Coverage {
    bound: PowerBound,
    sleep_power: f64,
    interval: Span,
    parts: Vec<Amounts<u64>>,
    /// The sums of the parts, which have held from `since`.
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
            parts: vec![Amounts::default(); fleet.host_count()],
            rates: Amounts::default(),
            since: Time::ZERO + settings.warm_up,
            stretch: Stretch::default(),
            closed: 0.0,
        }
    }

    /// Notes the MIPS that a host serves from `now`.
    #[inline]
    pub(super) fn serve(&mut self, now: Time, host: usize, cpu: f64, is_down: bool) {
        self.set(now, host, 0, (cpu * UNITS) as u64);
        self.set(now, host, 4, is_down.into());
    }

    /// Notes what a host holds from `now`. A migrating VM counts once, and what a site's own
    /// placement has over a limit not at all.
    pub(super) fn hold(
        &mut self,
        now: Time,
        id: usize,
        host: &Host,
        vms: &[Vm],
        settings: &Settings,
    ) {
        let mut held = [0_u64; 3];
        for spec in host.vms.iter().map(|vm| vms[vm.index()].spec) {
            let needs = [spec.memory.0, spec.disk.0, spec.cores.into()];
            held = std::array::from_fn(|resource| held[resource].saturating_add(needs[resource]));
        }
        for (resource, limit) in limits(&host.spec, settings).into_iter().enumerate() {
            self.set(now, id, 1 + resource, held[resource].min(limit));
        }
    }

    /// The bound from the end of the warm-up to `time`, which is not before the last change.
    pub(super) fn energy_at(&self, time: Time) -> Energy {
        Energy(self.closed + self.joules(self.stretch_until(time)))
    }

    #[inline]
    fn set(&mut self, now: Time, host: usize, amount: usize, value: u64) {
        let old = std::mem::replace(&mut self.parts[host][amount], value);
        if old != value {
            if now > self.since {
                self.advance(now);
            }
            self.rates[amount] += i128::from(value) - i128::from(old);
        }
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
