//! Copies in different racks, flags that expire and overcommit, driven with no simulator.

use cloud_types::{Bytes, HostId, HostSpec, Mips, Resources, Span, SubnetId, Time, VmSpec, Watts};
use failure_model::Racks;
use fr_supply::{Blind, FailedFlag, Hazard, Host, Pool, Ranking, Request, Settings, Supplier};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HOME: SubnetId = SubnetId(0);
const HOSTS: u32 = 9;

fn vm(mips: u32, gib: u64) -> VmSpec {
    VmSpec::new(1, Mips(mips.into()), Bytes::from_gib(gib))
}

fn host(index: u32) -> Host {
    let (mips, peak) = [(1860.0, 117.0), (2660.0, 135.0)][index as usize % 2];
    let spec = HostSpec::new(2, Mips(mips), Bytes::from_gib(4));
    Host::new(
        spec.with_subnet(SubnetId(index / 5)),
        Watts(0.6 * peak),
        Watts(peak),
    )
}

fn supplier(hosts: u32, ranking: impl Ranking + 'static) -> Supplier {
    Supplier::new((0..hosts).map(host).collect(), ranking, Settings::default()).unwrap()
}

#[derive(Debug, Clone)]
enum Happening {
    Request(Vec<(VmSpec, u32)>),
    Release(u64),
    Fail(u32),
    Repair(u32),
    Repack,
}

fn happenings() -> impl Strategy<Value = Vec<Happening>> {
    let size = (1..=5_u32, 1..=3_u64).prop_map(|(speed, gib)| vm(500 * speed, gib));
    let one = prop_oneof![
        3 => prop::collection::vec((size, 0..3_u32), 1..4).prop_map(Happening::Request),
        4 => (0..16_u64).prop_map(Happening::Release),
        2 => (0..HOSTS).prop_map(Happening::Fail),
        3 => (0..HOSTS).prop_map(Happening::Repair),
        2 => Just(Happening::Repack),
    ];
    prop::collection::vec(one, 1..50)
}

/// How many of the copies of `task`, but for that on `own`, are in the rack of `host`.
fn near(pool: &Pool, racks: &Racks, task: u64, own: HostId, host: HostId) -> usize {
    let others = pool.hosts_of(task).iter().filter(|&&other| other != own);
    others
        .filter(|&&other| racks.rack_of(other) == racks.rack_of(host))
        .count()
}

/// Whether some working host with room would give the copy on `own` a less crowded rack.
fn could_be_apart(pool: &Pool, racks: &Racks, (task, size): (u64, VmSpec), own: HostId) -> bool {
    (0..HOSTS).map(HostId).any(|other| {
        let spec = pool.supplier().hosts()[other.index()].spec;
        pool.supplier().is_up(other)
            && spec.can_hold(&size)
            && (pool.reserved()[other.index()] + size.demand()).fits_in(spec.capacity())
            && !pool.hosts_of(task).contains(&other)
            && near(pool, racks, task, own, other) < near(pool, racks, task, own, own)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn copies_are_in_different_racks_whenever_that_was_possible(
        names in prop::collection::vec(0..4_u8, HOSTS as usize),
        happenings in happenings(),
    ) {
        let racks = Racks::new(names.into_iter().map(Some));
        let mut pool = Pool::new(supplier(HOSTS, Hazard::default()).with_racks(racks.clone()));
        let mut sizes = Vec::new();
        let assert_apart = |pool: &Pool, sizes: &[VmSpec], first: usize| {
            for (task, &size) in (0..).zip(sizes).skip(first) {
                for &own in pool.hosts_of(task) {
                    assert!(!could_be_apart(pool, &racks, (task, size), own), "task {task}");
                }
            }
        };
        for (now, happening) in (1..).map(Time::from_hours).zip(happenings) {
            match happening {
                Happening::Request(tasks) => {
                    let (mut request, first) = (Request::new(HOME), sizes.len());
                    for (size, backups) in tasks {
                        request = request.with_task(sizes.len() as u64, size, backups);
                        sizes.push(size);
                    }
                    // Racks never turn away a request that the hosts can hold.
                    let mut plain = supplier(HOSTS, Blind);
                    let down = (0..HOSTS).map(HostId).filter(|&host| !pool.supplier().is_up(host));
                    down.for_each(|host| plain.host_failed(now, host));
                    let fits = plain.place(now, &request, &mut pool.reserved().to_vec()).is_ok();
                    prop_assert_eq!(pool.request(now, &request).is_ok(), fits);
                    assert_apart(&pool, &sizes, first);
                }
                Happening::Release(task) => drop(pool.release(task)),
                Happening::Fail(host) => drop(pool.host_failed(now, HostId(host))),
                Happening::Repair(host) => pool.host_repaired(now, HostId(host)),
                Happening::Repack => {
                    for round in 0.. {
                        let plan = pool.repack(now).unwrap().concat();
                        if plan.is_empty() {
                            break;
                        }
                        prop_assert!(round < 30, "repacking never settles");
                        for step in plan {
                            let near = |host| near(&pool, &racks, step.task, step.from, host);
                            prop_assert!(near(step.to) <= near(step.from));
                            prop_assert_eq!(pool.moved(step), Ok(()));
                        }
                    }
                    assert_apart(&pool, &sizes, 0);
                }
            }
            for (task, host) in pool.resupply(now) {
                let is_last = pool.hosts_of(task).last() == Some(&host);
                let copy = (task, sizes[task as usize]);
                prop_assert!(!is_last || !could_be_apart(&pool, &racks, copy, host));
            }
        }
    }
}

#[test]
fn only_a_ranking_that_asks_for_it_heeds_racks() {
    // Rack 0 is the home subnet, so the paper's tiers keep both copies in it.
    let shares_a_rack = |ranking: Box<dyn Ranking>| {
        let racks = Racks::of_size(HOSTS as usize, 5);
        let mut pool = Pool::new(supplier(HOSTS, ranking).with_racks(racks.clone()));
        let request = Request::new(HOME).with_task(0, vm(500, 1), 1);
        let hosts = pool.request(Time::ZERO, &request).unwrap().hosts;
        racks.rack_of(hosts[0]) == racks.rack_of(hosts[1])
    };
    assert!(shares_a_rack(Box::new(Blind)));
    assert!(shares_a_rack(Box::<FailedFlag>::default()));
    assert!(!shares_a_rack(Box::<Hazard>::default()));
}

#[test]
fn a_flag_expires_only_if_asked_and_counts_from_the_repair() {
    let flagged_at = |mut flag: FailedFlag, hours: [i64; 3]| {
        flag.host_failed(Time::from_hours(1), HostId(0));
        flag.host_repaired(Time::from_hours(5), HostId(0));
        hours.map(|hour| {
            let mut classes = [0];
            flag.classify(Time::from_hours(hour), Span::ZERO, &mut classes);
            classes[0] == 1
        })
    };
    let expiring = |hours| FailedFlag::default().with_expiry(Span::from_hours(hours));
    assert_eq!(
        flagged_at(FailedFlag::default(), [5, 15, 100_000]),
        [true; 3]
    );
    assert_eq!(
        flagged_at(expiring(10).unwrap(), [5, 14, 15]),
        [true, true, false]
    );
    assert!(expiring(0).is_err());
}

#[test]
fn overcommit_multiplies_the_cpu_and_not_the_speed_of_a_core() {
    // The host has two cores of 1,860 MIPS.
    let placed = |ratio, mips| {
        let hosts = vec![host(0).with_cpu_overcommit(ratio)];
        let mut supplier = Supplier::new(hosts, Blind, Settings::default()).unwrap();
        let request = (0..4).fold(Request::new(HOME), |request, task| {
            request.with_task(task, vm(mips, 1), 0)
        });
        let hosts = supplier.place_most(Time::ZERO, &request, &mut [Resources::ZERO]);
        hosts.iter().flatten().count()
    };
    assert_eq!(
        [1.0, 1.49, 1.5, 2.0].map(|ratio| placed(ratio, 1860)),
        [2, 2, 3, 4]
    );
    assert_eq!(placed(2.0, 2000), 0);
    let hosts = vec![host(0).with_cpu_overcommit(f64::NAN)];
    assert!(Supplier::new(hosts, Blind, Settings::default()).is_err());
}
