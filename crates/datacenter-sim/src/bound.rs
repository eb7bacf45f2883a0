//! The least energy in which a fleet could have done what a run did.
//!
//! Hosts may be on in fractions, each anywhere on its curve, and together must cover the CPU served
//! and what the VMs held. That is a linear programme. Its value is convex in those amounts, so their
//! means over any stretch of time give a bound for the stretch.

mod hull;

use cloud_types::{Bytes, HostSpec};

use self::hull::Hull;
use crate::{Fleet, Settings};

/// What VMs hold whatever their load: memory and disk in bytes, and virtual cores.
pub(crate) type Held = [f64; 3];

/// The most rounds of one search. Each gives a true bound, and a few reach the best.
const MAX_ROUNDS: usize = 40;
/// The share given up, so that rounding cannot lift the bound over an energy that equals it.
const MARGIN: f64 = 1e-8;

/// The least power of a fleet, for any amounts to cover.
#[derive(Clone, Debug)]
pub(crate) struct PowerBound {
    types: Vec<Type>,
    sleep: f64,
}

#[derive(Clone, Debug)]
struct Type {
    count: f64,
    limits: Held,
    hull: Hull,
}

/// Some hosts on, at some loads.
#[derive(Clone, Copy, Debug, Default)]
struct Mix {
    power: f64,
    cpu: f64,
    held: f64,
}

/// The most that a host may hold once VMs have migrated. [`u64::MAX`] is no limit.
pub(crate) fn limits(host: &HostSpec, settings: &Settings) -> [u64; 3] {
    [
        settings.memory_overcommit.migration_limit(host.memory).0,
        settings.disk_overcommit.migration_limit(host.disk).0,
        settings.core_limit(host),
    ]
}

impl PowerBound {
    pub(crate) fn new(fleet: &Fleet, settings: &Settings) -> Self {
        let mut counts = vec![0.0; fleet.types().len()];
        fleet
            .ids()
            .for_each(|host| counts[fleet.type_index(host)] += 1.0);
        let types = (fleet.types().iter().zip(counts)).map(|(kind, count)| Type {
            count,
            limits: limits(kind.spec(), settings).map(|limit| limit as f64),
            hull: Hull::new(&**kind.curve(), kind.spec().capacity().cpu.0),
        });
        Self {
            types: types.collect(),
            sleep: settings.sleep_power.0,
        }
    }

    /// The least watts that serve `cpu` MIPS and hold `held`, by the resource that needs most.
    pub(crate) fn power(&self, cpu: f64, held: Held) -> f64 {
        let is_limited = |&resource: &usize| {
            let limit = |kind: &Type| kind.limits[resource];
            held[resource] > 0.0
                && (self.types.iter().map(limit)).all(|limit| limit < Bytes::MAX.0 as f64)
        };
        let with = |resource| self.power_with(cpu, resource, held[resource]);
        let most = (0..held.len())
            .filter(is_limited)
            .map(with)
            .reduce(f64::max);
        most.unwrap_or_else(|| self.serve(cpu, 0, 0.0).0) * (1.0 - MARGIN)
    }

    fn power_with(&self, cpu: f64, resource: usize, held: f64) -> f64 {
        let all = self.all_on(resource);
        cover(
            held,
            all,
            |mix| mix.held,
            |price| self.serve(cpu, resource, price),
        )
        .0
    }

    /// The least that serving `cpu` can cost, when each unit of `resource` switched on earns `price`.
    fn serve(&self, cpu: f64, resource: usize, price: f64) -> (f64, Mix) {
        let net = |mix: Mix, sign: f64| Mix {
            power: mix.power + sign * price * mix.held,
            ..mix
        };
        let (least, mix) = cover(
            cpu,
            net(self.all_on(resource), -1.0),
            |mix| mix.cpu,
            |cpu_price| {
                let mix = net(self.cheapest(cpu_price, resource, price), -1.0);
                (mix.power - cpu_price * mix.cpu, mix)
            },
        );
        (least, net(mix, 1.0))
    }

    /// Each type at its most profitable load, or asleep, at these prices.
    fn cheapest(&self, cpu_price: f64, resource: usize, price: f64) -> Mix {
        self.sum(|kind| {
            let ((cpu, power), held) = (kind.hull.touched_at(cpu_price), kind.limits[resource]);
            if power - cpu_price * cpu - price * held < self.sleep {
                Mix { power, cpu, held }
            } else {
                Mix {
                    power: self.sleep,
                    ..Mix::default()
                }
            }
        })
    }

    fn all_on(&self, resource: usize) -> Mix {
        self.sum(|kind| {
            let ((cpu, power), held) = (kind.hull.touched_at(f64::INFINITY), kind.limits[resource]);
            Mix { power, cpu, held }
        })
    }

    fn sum(&self, each: impl Fn(&Type) -> Mix) -> Mix {
        (self.types.iter()).fold(Mix::default(), |sum, kind| sum.plus(each(kind), kind.count))
    }
}

impl Mix {
    fn plus(self, other: Self, times: f64) -> Self {
        Self {
            power: self.power + times * other.power,
            cpu: self.cpu + times * other.cpu,
            held: self.held + times * other.held,
        }
    }
}

/// The least power that has `amount` reach `need`, and a mix that draws it. `ample` reaches it.
///
/// `at_price` gives the least power less the price times the amount, and the mix that has it. Adding
/// the price times the need gives a lower bound for any price. The next price is that at which the
/// best mixes so far on the two sides of the need cost the same.
fn cover(
    need: f64,
    mut ample: Mix,
    amount: impl Fn(&Mix) -> f64,
    at_price: impl Fn(f64) -> (f64, Mix),
) -> (f64, Mix) {
    let need = need.min(amount(&ample));
    let (mut best, mut short) = at_price(0.0);
    if amount(&short) >= need {
        return (best, short);
    }
    let mut between = short;
    for _ in 0..MAX_ROUNDS {
        let gap = amount(&ample) - amount(&short);
        let share = (need - amount(&short)) / gap;
        between = Mix::default().plus(short, 1.0 - share).plus(ample, share);
        let price = ((ample.power - short.power) / gap).max(0.0);
        let (least, mix) = at_price(price);
        best = best.max(least + price * need);
        if between.power - best <= 1e-11 * (between.power.abs() + price * need) {
            break;
        }
        *(if amount(&mix) >= need {
            &mut ample
        } else {
            &mut short
        }) = mix;
    }
    (best, between)
}

#[cfg(test)]
mod tests {
    use cloud_types::Watts;
    use sim_core::Streams;

    use super::*;

    /// The least power of two types over a grid of how many of each are on, and how they share the CPU.
    fn by_search(fleet: &Fleet, cpu: f64, memory: f64) -> f64 {
        let steps = |most: f64, count: u32| {
            (0..=count).map(move |k| most * f64::from(k) / f64::from(count))
        };
        let power = |kind: usize, on: f64, cpu: f64| {
            let kind = &fleet.types()[kind];
            let load = if cpu > 0.0 {
                cpu / (on * kind.spec().capacity().cpu.0)
            } else {
                0.0
            };
            // These curves lie on or over their chords, but for a fraction of a watt.
            let (idle, peak) = (kind.curve().idle().0, kind.curve().peak().0);
            let each = kind.curve().power(load).0.min(idle + (peak - idle) * load);
            if load > 1.0 {
                f64::INFINITY
            } else {
                on * each + (5.0 - on) * 4.0
            }
        };
        let mut least = f64::INFINITY;
        for (a, b) in steps(5.0, 100).flat_map(|a| steps(5.0, 100).map(move |b| (a, b))) {
            if (a + b) * Bytes::from_gib(4).0 as f64 >= memory {
                let totals = steps(cpu, 40).map(|part| power(0, a, part) + power(1, b, cpu - part));
                least = totals.fold(least, f64::min);
            }
        }
        least
    }

    #[test]
    fn agrees_with_a_search() {
        let fleet = Fleet::planetlab(10).unwrap();
        let bound = PowerBound::new(&fleet, &Settings::default().with_sleep_power(Watts(4.0)));
        let mut stream = Streams::new(1).stream("bound", 0);
        for _ in 0..12 {
            let cpu = 2000.0 + 40_000.0 * stream.uniform();
            let memory = Bytes::from_gib(40).0 as f64 * stream.uniform();
            let (bound, found) = (
                bound.power(cpu, [memory, 0.0, 0.0]),
                by_search(&fleet, cpu, memory),
            );
            assert!(
                bound <= found && found <= 1.02 * bound + 5.0,
                "{bound} {found}"
            );
        }
    }
}
