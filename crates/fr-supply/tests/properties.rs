//! Invariants of the decision layer, driven with no simulator.

use std::collections::BTreeSet;

use cloud_types::{Bytes, HostId, HostSpec, Mips, Resources, Span, SubnetId, Time, VmSpec, Watts};
use failure_model::Lifetime;
use fr_supply::{
    Blind, Error, FailedFlag, Hazard, Host, Loss, Move, Pool, Ranking, Replica, Request, Resident,
    Settings, Supplier, Tier,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HOME: SubnetId = SubnetId(0);
const NOW: Time = Time::from_hours(1);

fn vm(mips: u32, gib: u64) -> VmSpec {
    VmSpec::new(1, Mips(mips.into()), Bytes::from_gib(gib))
}

/// Hosts of 4 GiB, slow and fast in turn, and two by two in subnets 0 and 1.
fn fleet(hosts: u32) -> Vec<Host> {
    let host = |index: u32| {
        let (mips, peak) = [(1860.0, 117.0), (2660.0, 135.0)][index as usize % 2];
        let spec = HostSpec::new(2, Mips(mips), Bytes::from_gib(4));
        let subnet = SubnetId(index / 2 % 2);
        Host::new(spec.with_subnet(subnet), Watts(0.6 * peak), Watts(peak))
    };
    (0..hosts).map(host).collect()
}

fn supplier(hosts: u32, ranking: impl Ranking + 'static) -> Supplier {
    Supplier::new(fleet(hosts), ranking, Settings::default()).unwrap()
}

fn blip(supplier: &mut Supplier, now: Time, host: u32) {
    supplier.host_failed(now, HostId(host));
    supplier.host_repaired(now, HostId(host));
}

fn sizes() -> impl Strategy<Value = VmSpec> {
    (1..=5_u32, 1..=3_u64).prop_map(|(speed, gib)| vm(500 * speed, gib))
}

/// Whether the replicas can go on `hosts` at all, by trying every way.
fn fits(replicas: &[Replica], hosts: &mut [(HostSpec, Resources, Vec<u64>)]) -> bool {
    let Some((first, rest)) = replicas.split_first() else {
        return true;
    };
    (0..hosts.len()).any(|at| {
        let (spec, before, tasks) = hosts[at].clone();
        let after = before + first.spec.demand();
        if !spec.can_hold(&first.spec)
            || !after.fits_in(spec.capacity())
            || tasks.contains(&first.task)
        {
            return false;
        }
        hosts[at] = (spec, after, [&tasks[..], &[first.task]].concat());
        let found = fits(rest, hosts);
        hosts[at] = (spec, before, tasks);
        found
    })
}

#[derive(Debug, Clone)]
enum Happening {
    Request(VmSpec, u32),
    Release(u64),
    Fail(u32),
    Repair(u32),
    Repack,
}

fn happenings() -> impl Strategy<Value = Vec<Happening>> {
    let one = prop_oneof![
        4 => (sizes(), 0..3_u32).prop_map(|(size, backups)| Happening::Request(size, backups)),
        3 => (0..20_u64).prop_map(Happening::Release),
        1 => (0..12_u32).prop_map(Happening::Fail),
        2 => (0..12_u32).prop_map(Happening::Repair),
        2 => Just(Happening::Repack),
    ];
    prop::collection::vec(one, 1..80)
}

/// Recounts the pool from its tasks, checks every rule, and gives the power at full use.
fn audit(pool: &Pool, sizes: &[VmSpec]) -> f64 {
    let hosts = pool.supplier().hosts();
    let mut reserved = vec![Resources::ZERO; hosts.len()];
    for (task, size) in (0..).zip(sizes) {
        let copies = pool.hosts_of(task);
        assert_eq!(BTreeSet::from_iter(copies).len(), copies.len());
        for &host in copies {
            assert!(pool.supplier().is_up(host) && hosts[host.index()].spec.can_hold(size));
            reserved[host.index()] += size.demand();
        }
    }
    assert_eq!(reserved, pool.reserved());
    let in_use = (hosts.iter().zip(reserved)).filter(|(_, used)| *used != Resources::ZERO);
    let power = |(host, used): (&Host, Resources)| {
        assert!(used.fits_in(host.spec.capacity()));
        host.idle + (host.peak - host.idle) * (used.cpu / host.spec.capacity().cpu)
    };
    in_use.map(power).sum::<Watts>().0
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_tier_is_added_only_when_the_earlier_ones_cannot_hold_the_request(
        // Each host has never failed (0, 1), has failed (2) or is down (3), and has some GiB taken.
        states in prop::collection::vec((0..4_u8, 0..4_u64), 8),
        tasks in prop::collection::vec((sizes(), 0..2_u32), 1..4),
    ) {
        let mut supplier = supplier(8, FailedFlag::default());
        for (host, &(state, _)) in (0..).zip(&states) {
            match state {
                2 => blip(&mut supplier, NOW, host),
                3 => supplier.host_failed(NOW, HostId(host)),
                _ => {}
            }
        }
        let taken = |&(_, gib): &(u8, u64)| vm(400 * gib as u32, gib).demand();
        let before: Vec<_> = states.iter().map(taken).collect();
        let request = (0..).zip(tasks).fold(Request::new(HOME), |request, (task, (size, backups))| {
            request.with_task(task, size, backups)
        });

        let hosts = fleet(8);
        let tier_of = |host: usize| Tier {
            class: (states[host].0 == 2).into(),
            away: hosts[host].spec.subnet != HOME,
        };
        let holds = |&last: &Tier| {
            let allowed = (0..8).filter(|&host| states[host].0 != 3 && tier_of(host) <= last);
            let mut allowed: Vec<_> = allowed.map(|h| (hosts[h].spec, before[h], vec![])).collect();
            fits(&request.replicas, &mut allowed)
        };
        let tiers = [(0, false), (0, true), (1, false), (1, true)];
        let first = tiers.map(|(class, away)| Tier { class, away }).into_iter().find(holds);

        let mut reserved = before.clone();
        let grant = supplier.place(NOW, &request, &mut reserved).ok();
        prop_assert_eq!(grant.as_ref().map(|grant| grant.tier), first);
        prop_assert_eq!(grant.is_none(), reserved == before);
        for host in grant.into_iter().flat_map(|grant| grant.hosts) {
            prop_assert!(supplier.is_up(host) && Some(tier_of(host.index())) <= first);
        }
    }

    #[test]
    fn the_pool_keeps_every_rule_whatever_happens(happenings in happenings(), by_hazard: bool) {
        let mut pool = Pool::new(match by_hazard {
            true => supplier(12, Hazard::default()),
            false => supplier(12, FailedFlag::default()),
        });
        let mut sizes = Vec::new();
        for (now, happening) in (1..).map(Time::from_hours).zip(happenings) {
            match happening {
                Happening::Request(size, backups) => {
                    let task = sizes.len() as u64;
                    sizes.push(size);
                    let granted = pool.request(now, &Request::new(HOME).with_task(task, size, backups));
                    let copies = granted.map_or(0, |_| backups as usize + 1);
                    prop_assert_eq!(pool.hosts_of(task).len(), copies);
                }
                Happening::Release(task) => drop(pool.release(task)),
                Happening::Fail(host) => drop(pool.host_failed(now, HostId(host))),
                Happening::Repair(host) => pool.host_repaired(now, HostId(host)),
                Happening::Repack => {
                    let (before, plan) = (audit(&pool, &sizes), pool.repack(now).unwrap());
                    // Backwards, since no move may depend on another of its own wave.
                    for &step in plan.iter().flat_map(|wave| wave.iter().rev()) {
                        prop_assert_eq!(pool.moved(step), Ok(()));
                    }
                    prop_assert!(plan.is_empty() || audit(&pool, &sizes) < before);
                }
            }
            pool.resupply(now);
            audit(&pool, &sizes);
        }
    }
}

#[test]
fn a_flagged_tier_that_falls_short_is_pardoned() {
    // Hosts 0 and 1 are at home, 2 and 3 away. All but host 3 have failed.
    let mut supplier = supplier(4, FailedFlag::default());
    (0..3).for_each(|host| blip(&mut supplier, NOW, host));
    let mut last_tier = |hosts: u32| {
        let request = Request::new(HOME).with_task(0, vm(500, 4), hosts - 1);
        let grant = supplier
            .place(NOW, &request, &mut [Resources::ZERO; 4])
            .ok()?;
        Some(1 + 2 * grant.tier.class + u32::from(grant.tier.away))
    };
    // Tier 3 satisfies the request for three hosts, so its flags stay.
    assert_eq!([1, 3, 1].map(&mut last_tier), [2, 3, 2].map(Some));
    // It falls short of four, and joins tier 1. Tier 4 was enough, and stays flagged.
    assert_eq!([4, 2, 4].map(&mut last_tier), [4, 1, 4].map(Some));
    assert_eq!([5, 4].map(&mut last_tier), [None, Some(2)]);
}

#[test]
fn primaries_go_first_when_not_everything_fits() {
    let whole = vm(500, 4);
    let request = (0..3).fold(Request::new(HOME), |so_far, task| {
        so_far.with_task(task, whole, 1)
    });
    let placed = supplier(4, Blind).place_most(NOW, &request, &mut [Resources::ZERO; 4]);
    let has_host: Vec<_> = placed.iter().map(Option::is_some).collect();
    assert_eq!(has_host, [true, true, true, false, true, false]);
}

#[test]
fn a_stopped_task_is_resupplied_before_any_backup() {
    let mut pool = Pool::new(supplier(3, Blind));
    let request = Request::new(HOME)
        .with_task(0, vm(500, 4), 1)
        .with_task(1, vm(500, 4), 0);
    let hosts = pool.request(NOW, &request).unwrap().hosts;
    assert_eq!(pool.host_failed(NOW, hosts[1]), [(0, Loss::Backup)]);
    assert_eq!(pool.host_failed(NOW, hosts[2]), [(1, Loss::Stopped)]);
    assert_eq!(pool.resupply(NOW), []);
    pool.host_repaired(NOW, hosts[1]);
    assert_eq!(pool.resupply(NOW), [(1, hosts[1])]);
    pool.host_repaired(NOW, hosts[2]);
    assert_eq!(pool.resupply(NOW), [(0, hosts[2])]);
}

#[test]
fn repacking_never_moves_a_vm_to_a_host_that_has_failed() {
    // Host 0 is the cheaper place for both, until it is flagged.
    let residents = [0, 1].map(|n| Resident::new(n.into(), vm(100, 1), HostId(n)));
    let mut supplier = supplier(2, FailedFlag::default());
    let ends = |plan: Vec<Vec<Move>>| Vec::from_iter(plan.concat().iter().map(|step| step.to.0));
    assert_eq!(ends(supplier.repack(NOW, &residents).unwrap()), [0]);
    blip(&mut supplier, NOW, 0);
    assert_eq!(ends(supplier.repack(NOW, &residents).unwrap()), [1]);
}

#[test]
fn repacking_like_hosts_frees_one_as_soon_as_it_can() {
    let supplier = Supplier::new(vec![fleet(1)[0]; 3], Blind, Settings::default());
    let mut supplier = supplier.unwrap();
    let residents = [0, 1, 2, 0, 1].map(HostId).into_iter().zip(0..);
    let on = |(host, task)| Resident::new(task, vm(100, 2), host);
    let residents: Vec<_> = residents.map(on).collect();
    let mut moves = |vms: usize| {
        supplier
            .repack(NOW, &residents[..vms])
            .unwrap()
            .concat()
            .len()
    };
    assert_eq!([0, 1, 2, 4, 5].map(&mut moves), [0, 0, 1, 1, 0]);
}

#[test]
fn repacking_a_large_fleet_finds_its_emptiest_hosts() {
    // Every host is full but two, which are far apart and hold one small VM each.
    let size = |host| vm(100, if host % 1000 == 900 { 1 } else { 4 });
    let on = |host: u32| Resident::new(host.into(), size(host), HostId(host));
    let residents: Vec<_> = (0..2000).map(on).collect();
    let supplier = Supplier::new(vec![fleet(1)[0]; 2000], Blind, Settings::default());
    let plan = supplier.unwrap().repack(NOW, &residents).unwrap().concat();
    assert!(
        plan.len() == 1 && plan[0].from.0 + plan[0].to.0 == 2800,
        "{plan:?}"
    );
}

#[test]
fn hazard_first_assumes_and_then_learns() {
    let mut hazard = Hazard::default();
    let recent_is_riskier = |hazard: &mut Hazard, now: Time| {
        hazard.host_repaired(now - Span::from_hours(95), HostId(1));
        hazard.host_repaired(now - Span::from_hours(1), HostId(2));
        let mut classes = [0; 3];
        hazard.classify(now, Span::from_hours(5), &mut classes);
        classes[2] > classes[1]
    };
    assert!(recent_is_riskier(
        &mut hazard.clone(),
        Time::from_hours(100)
    ));

    // Host 0 then fails about every 100 hours, as a part that wears out does.
    let mut now = Time::ZERO;
    for hours in (90..110).map(Span::from_hours) {
        now += hours;
        hazard.host_failed(now, HostId(0));
        hazard.host_repaired(now, HostId(0));
    }
    assert!(matches!(hazard.model(), Lifetime::Weibull { shape, .. } if shape > 5.0));
    assert!(!recent_is_riskier(&mut hazard, now));
}

#[test]
fn senseless_input_is_refused() {
    let mut hosts = fleet(2);
    hosts[1].peak = Watts(f64::NAN);
    assert!(Supplier::new(hosts, Blind, Settings::default()).is_err());
    assert!(Hazard::default().with_risk_ratio(f64::NAN).is_err());

    let mut pool = Pool::new(supplier(2, Blind));
    let task = Request::new(HOME).with_task(1, vm(500, 1), 0);
    let orphan = Request::new(HOME).with_replicas([Replica::backup(2, vm(500, 1))]);
    assert!(pool.request(NOW, &task).is_ok());
    assert_eq!(pool.request(NOW, &task), Err(Error::DuplicateTask(1)));
    assert_eq!(pool.request(NOW, &orphan), Err(Error::MalformedTask(2)));
}
