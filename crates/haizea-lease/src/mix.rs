//! Random workloads.

use cloud_types::{Span, Time, require};
use sim_core::{Distribution, Stream, Streams};

use crate::limits::{MAX_SPAN, check_nodes, check_rate};
use crate::macros::setters;
use crate::{Capacity, Choice, Error, HostClass, Lease, LeaseId, Request, Resource, Site, Start};

const MAX_LEASES: u32 = 2_000_000;

/// A recipe for a random workload: Poisson arrivals, exponential durations and 1 to `max_vms` VMs.
///
/// The leases that are none of the listed kinds are best-effort. Reservations give up to four mean
/// durations' notice, and deadlines leave 1.2 to 5 times the duration. A third of the best-effort
/// leases end early. Plain VMs are as large as the smallest host.
///
/// An economy lease first asks for whole hosts of a random class, with a budget of 0.8 to 2 times
/// their cost. Its second choice is the next cheaper class for half as long again, on the same budget.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Mix {
    /// How many leases. Default: 200.
    pub leases: u32,
    /// The CPU time that is asked for, as a share of the site's. Default: 0.7.
    pub load: f64,
    /// The mean duration. Default: 1 h.
    pub mean_duration: Span,
    /// The most VMs in a lease. Default: 4.
    pub max_vms: u32,
    /// The share of advance reservations. Default: 0.15.
    pub reservations: f64,
    /// The share of immediate leases. Default: 0.1.
    pub immediate: f64,
    /// The share of leases with deadlines, half of each kind. Default: 0.15.
    pub deadlines: f64,
    /// The share of leases, of whatever kind, that are economy leases. Default: 0.3.
    pub economy: f64,
}

impl Default for Mix {
    fn default() -> Self {
        Self {
            leases: 200,
            load: 0.7,
            mean_duration: Span::from_hours(1),
            max_vms: 4,
            reservations: 0.15,
            immediate: 0.1,
            deadlines: 0.15,
            economy: 0.3,
        }
    }
}

impl Mix {
    setters! {
        with_leases: leases: u32,
        with_load: load: f64,
        with_mean_duration: mean_duration: Span,
        with_max_vms: max_vms: u32,
        with_reservations: reservations: f64,
        with_immediate: immediate: f64,
        with_deadlines: deadlines: f64,
        with_economy: economy: f64,
    }

    /// Draws the requests for `site`, numbered from 1 in order of arrival.
    ///
    /// # Errors
    /// If a value is out of range, or the shares of the kinds add up to more than 1.
    pub fn requests(&self, site: &Site, seed: u64) -> Result<Vec<Request>, Error> {
        self.check()?;
        let mut classes = site.classes().to_vec();
        classes.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        let plain = classes
            .iter()
            .map(|class| class.capacity)
            .min()
            .unwrap_or_default();
        let class_cpu = classes
            .iter()
            .map(|class| class.capacity.cpu() as f64)
            .sum::<f64>()
            / classes.len() as f64;
        let vm_cpu = self.economy * class_cpu + (1.0 - self.economy) * plain.cpu() as f64;
        let lease_share =
            vm_cpu * f64::from(self.max_vms + 1) / 2.0 / site.total().cpu().max(1) as f64;
        let mean_gap = self.mean_duration.mul_f64(lease_share / self.load);

        let unit = Distribution::exponential(1.0).expect("a positive mean");
        let streams = Streams::new(seed);
        let mut arrival = Time::ZERO;
        let request = |id: u32| {
            let random = &mut streams.stream("leases", id.into());
            arrival += whole_seconds(mean_gap, unit.sample(random));
            let duration =
                whole_seconds(self.mean_duration, unit.sample(random)).max(Span::from_secs(1));
            let count = 1 + random.below(self.max_vms as usize) as u32;
            let lease = Lease::new(LeaseId(id.into()), count, plain, duration);
            let mut lease = self.with_terms(lease, arrival, random);
            if random.chance(self.economy) {
                add_choices(&mut lease, &classes, random);
            }
            Request { arrival, lease }
        };
        Ok((1..=self.leases).map(request).collect())
    }

    fn with_terms(&self, lease: Lease, arrival: Time, random: &mut Stream) -> Lease {
        let start = arrival + whole_seconds(self.mean_duration, 4.0 * random.uniform());
        let allowed = whole_seconds(lease.duration, 1.2 + 3.8 * random.uniform());
        let real = whole_seconds(lease.duration, 3.0 * random.uniform());
        let mut draw = random.uniform();
        let mut drawn = |share: f64| {
            draw -= share;
            draw < 0.0
        };
        if drawn(self.reservations) {
            lease.with_start(Start::At(start))
        } else if drawn(self.immediate) {
            lease.with_start(Start::Now)
        } else if drawn(self.deadlines / 2.0) {
            lease
                .with_start(Start::At(start))
                .with_deadline(start + allowed)
        } else if drawn(self.deadlines / 2.0) {
            lease.with_deadline(arrival + allowed)
        } else if real < lease.duration {
            lease.with_real_duration(real)
        } else {
            lease
        }
    }

    fn check(&self) -> Result<(), Error> {
        require(
            self.leases <= MAX_LEASES,
            "the number of leases",
            self.leases,
            "at most 2,000,000",
        )?;
        check_rate("the load", self.load)?;
        check_nodes("the most VMs in a lease", self.max_vms.into())?;
        let (duration, valid) = (self.mean_duration, Span::from_secs(1)..=MAX_SPAN);
        require(
            valid.contains(&duration),
            "the mean duration",
            duration,
            "from 1 s to 100 years",
        )?;
        for share in [
            self.reservations,
            self.immediate,
            self.deadlines,
            self.economy,
        ] {
            require(
                (0.0..=1.0).contains(&share),
                "a share",
                share,
                "from 0 to 1",
            )?;
        }
        let kinds = self.reservations + self.immediate + self.deadlines;
        Ok(require(
            kinds <= 1.0 + 1e-9,
            "the sum of the kinds' shares",
            kinds,
            "at most 1",
        )?)
    }
}

fn whole_seconds(span: Span, factor: f64) -> Span {
    Span::from_secs_f64((span.as_secs_f64() * factor).ceil())
}

/// `classes` are in order of cost.
fn add_choices(lease: &mut Lease, classes: &[HostClass], random: &mut Stream) {
    let (count, wanted) = (lease.vm_count(), random.below(classes.len()));
    let budget = (classes[wanted].cost * f64::from(count) * (0.8 + 1.2 * random.uniform())).round();
    let cpu_weight = random.uniform();
    let choice = |capacity: Capacity, duration| {
        Choice::new(count, capacity, duration, budget)
            .with_weight(Resource::CPU, cpu_weight)
            .with_weight(Resource::MEMORY, 1.0 - cpu_weight)
    };
    lease.choices = vec![
        choice(classes[wanted].capacity, lease.duration),
        choice(
            classes[wanted.saturating_sub(1)].capacity,
            whole_seconds(lease.duration, 1.5),
        ),
    ];
    lease.vms = vec![lease.choices[0].vms];
}
