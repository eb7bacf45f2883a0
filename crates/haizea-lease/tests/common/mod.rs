//! Random cases for the properties.

use std::collections::BTreeMap;

use haizea_lease::cloud_types::{HostId, Span, Time};
use haizea_lease::policy::{self, Policies};
use haizea_lease::sim_core::{Stream, Streams};
use haizea_lease::{
    Backfilling, Billing, Calendar, Capacity, Economy, Exclusion, HostClass, Mechanism, Migration,
    Mix, Record, Replay, Request, Rules, Settings, Site, Suspension, Transfers,
};
use itertools::Itertools;

/// A site, settings, policies and leases of every kind, all drawn from one seed.
pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) site: Site,
    pub(crate) settings: Settings,
    pub(crate) requests: Vec<Request>,
}

fn pick<T: Copy>(random: &mut Stream, options: &[T]) -> T {
    options[random.below(options.len())]
}

fn settings(random: &mut Stream) -> Settings {
    use Backfilling::{Aggressive, Conservative, Intermediate, Off};
    let economy = Economy::default()
        .with_surge(pick(random, &[0.0, 0.5]))
        .with_billing(pick(random, &[Billing::PerLease, Billing::PerHour]));
    let mut settings = Settings::default()
        .with_rules(pick(random, &[Rules::Haizea, Rules::Improved]))
        .with_backfilling(pick(
            random,
            &[Off, Aggressive, Intermediate(2), Conservative],
        ))
        .with_suspension(pick(
            random,
            &[
                Suspension::None,
                Suspension::SerialOnly,
                Suspension::All,
                Suspension::All,
            ],
        ))
        .with_exclusion(pick(random, &[Exclusion::Local, Exclusion::Global]))
        .with_migration(pick(
            random,
            &[Migration::No, Migration::Yes, Migration::Free],
        ))
        .with_threshold_factor(pick(random, &[0.0, 1.0]))
        .with_bandwidth(1000.0)
        .with_shutdown_time(Span::from_secs(pick(random, &[0, 20])))
        .with_enactment_overhead(Span::from_secs(pick(random, &[0, 3])))
        .with_economy(economy);
    if random.chance(0.2) {
        settings = settings
            .with_suspend_time(Span::from_secs(20))
            .with_resume_time(Span::from_secs(10));
    }
    if random.chance(0.3) {
        let mut transfers =
            Transfers::new(pick(random, &[Mechanism::Unicast, Mechanism::Multicast]));
        transfers.cache_mb = pick(random, &[None, Some(8000)]);
        settings.transfers = Some(transfers);
    }
    settings
}

impl Case {
    pub(crate) fn new(seed: u64) -> Self {
        let random = &mut Streams::new(seed).stream("case", 0);
        let site = Site::new([
            HostClass::new(1 + random.below(4) as u32, Capacity::new(100, 1024)).with_cost(10.0),
            HostClass::new(2, Capacity::new(200, 4096)).with_cost(25.0),
        ]);
        let site = site.unwrap();
        let mix = Mix::default()
            .with_leases(50)
            .with_max_vms(3)
            .with_reservations(0.2)
            .with_deadlines(0.25);
        let mix = mix.with_load(pick(random, &[0.6, 1.5]));
        let mut requests = mix.requests(&site, seed).unwrap();
        for request in &mut requests {
            let mut lease = request.lease.clone().with_preemptible(random.chance(0.8));
            if random.chance(0.6) {
                lease = lease.with_image(pick(random, &["a", "b", "c"]), 4000);
            }
            if !lease.is_economy() && random.chance(0.2) {
                lease = lease.and(
                    1,
                    Capacity::new(pick(random, &[50, 150]), pick(random, &[256, 2048])),
                );
            }
            if random.chance(0.1) {
                lease = lease.with_real_duration(request.lease.duration.mul_f64(0.5));
            }
            request.lease = lease.with_user_rate(pick(random, &[0.5, 1.01, 2.0, 2.0]));
        }
        Self {
            seed,
            site,
            settings: settings(random),
            requests,
        }
    }

    pub(crate) fn calendar(&self) -> Calendar {
        let policies = Policies::default().with_pricing(policy::ConstantRate::new(1.0).unwrap());
        let policies = match self.seed % 5 {
            0 => policies,
            1 => policies.with_preemption(policy::ReservationsFirst),
            2 => policies.with_preemption(policy::ByDeadline),
            3 => policies.with_preemption(policy::ByPriority),
            _ => policies
                .with_preemption(Ruthless)
                .with_host_selection(policy::Fullest),
        };
        Calendar::new(self.site.clone(), self.settings.clone())
            .unwrap()
            .with_policies(policies)
    }

    pub(crate) fn replay(&self) -> Replay {
        Replay::new(self.calendar(), self.requests.clone()).unwrap()
    }

    /// Checks that what is `held`, as (host, from, to, amount), never exceeds a host.
    pub(crate) fn assert_fits(&self, held: impl Iterator<Item = (HostId, Time, Time, Capacity)>) {
        let changes =
            held.filter(|(_, from, to, _)| from < to)
                .flat_map(|(host, from, to, amount)| {
                    [(from, true, host, amount), (to, false, host, amount)]
                });
        let mut used: BTreeMap<HostId, Capacity> = BTreeMap::new();
        for (time, takes, host, amount) in changes.sorted() {
            let used = used.entry(host).or_default();
            *used = if takes {
                *used + amount
            } else {
                *used - amount
            };
            let size = self.site.classes()[self.site.class_of(host).unwrap()].capacity;
            assert!(
                used.fits_in(&size),
                "seed {}: host {host} holds {used:?} at {time}",
                self.seed
            );
        }
    }

    pub(crate) fn assert_runs_fit(&self, records: &[Record]) {
        self.assert_fits(records.iter().flat_map(|record| {
            record.runs.iter().flat_map(|run| {
                let vms = run.hosts.iter().zip(record.lease.each_vm());
                vms.map(|(&host, &vm)| (host, run.from, run.to, vm))
            })
        }));
    }
}

/// Would preempt anything, so that only the calendar keeps its promises.
struct Ruthless;

impl policy::Preemption for Ruthless {
    fn rank(&self, _: &haizea_lease::Lease, _: &policy::Holder<'_>, _: Time) -> Option<f64> {
        Some(0.0)
    }
}
