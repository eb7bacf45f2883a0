//! What a pool of processors draws.

use std::ops::Range;
use std::sync::Arc;

use cloud_types::{Time, Watts};
use power_model::PowerCurve;

use crate::Schedule;

/// The hosts behind a pool of processors. Busy processors fill them in order, and each draws its
/// curve's power at the share of its own that are busy.
#[derive(Clone, Debug, Default)]
pub struct PoolPower {
    groups: Vec<Group>,
    switches_off: bool,
}

#[derive(Clone, Debug)]
struct Group {
    hosts: u32,
    cores: u32,
    curve: Arc<dyn PowerCurve>,
}

impl PoolPower {
    /// Adds so many `hosts`, each with `cores` processors.
    #[must_use]
    pub fn with_hosts(mut self, hosts: u32, cores: u32, curve: Arc<dyn PowerCurve>) -> Self {
        if hosts > 0 && cores > 0 {
            self.groups.push(Group {
                hosts,
                cores,
                curve,
            });
        }
        self
    }

    /// Sets whether an empty host draws nothing, in place of its idle power.
    #[must_use]
    pub fn with_empty_hosts_off(mut self, switches_off: bool) -> Self {
        self.switches_off = switches_off;
        self
    }

    /// What the hosts draw with so many processors `busy`.
    pub fn power(&self, mut busy: u32) -> Watts {
        let of_group = |group: &Group| {
            let full = (busy / group.cores).min(group.hosts);
            let part = (busy - full * group.cores) * u32::from(full < group.hosts);
            busy -= full * group.cores + part;
            let empty = group.hosts - full - u32::from(part > 0);
            let partial = group.curve.power(f64::from(part) / f64::from(group.cores));
            group.curve.peak() * f64::from(full)
                + partial * f64::from(part > 0)
                + self.empty(group) * f64::from(empty)
        };
        self.groups.iter().map(of_group).sum()
    }

    /// The most of `processors` that can be busy under `cap`, if the draw rises with them.
    pub fn most_busy(&self, processors: u32, cap: Watts) -> u32 {
        let (mut low, mut high) = (0, processors);
        while low < high {
            let middle = high - (high - low) / 2;
            match self.power(middle).0 <= cap.0 * (1.0 + 1e-12) {
                true => low = middle,
                false => high = middle - 1,
            }
        }
        low
    }

    /// What a processor adds between an empty host and a full one, where that is most.
    pub fn per_processor(&self) -> Watts {
        let added = |it: &Group| (it.curve.peak() - self.empty(it)).0 / f64::from(it.cores);
        Watts(self.groups.iter().map(added).fold(0.0, f64::max))
    }

    /// The draw under `schedule` in each stretch of `times` in which it is steady, in order.
    pub fn draw(
        &self,
        schedule: &Schedule<'_>,
        times: Range<Time>,
    ) -> impl Iterator<Item = (Range<Time>, Watts)> {
        let mut changes = vec![(times.end, 0)];
        for slice in schedule.slices() {
            let width = i64::from(schedule.jobs[slice.job].width);
            changes.extend([(slice.start, width), (slice.end, -width)]);
        }
        changes.sort_unstable();
        let (mut since, mut busy) = (times.start, 0);
        changes.into_iter().filter_map(move |(time, change)| {
            let (steady, before) = (since..time.min(times.end), busy);
            (since, busy) = (since.max(steady.end), busy + change);
            (!steady.is_empty()).then(|| (steady, self.power(before as u32)))
        })
    }

    fn empty(&self, group: &Group) -> Watts {
        group.curve.idle() * f64::from(!self.switches_off)
    }
}
