//! Small random estates, against a search of every placement.

use capacity_plan::{
    Error, Estate, Host, HostState, Mobility, Objective, Plan, Planner, Rules, Violation, Vm,
    audit, violations,
};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Placement = Vec<Option<usize>>;

fn host() -> impl Strategy<Value = Host> {
    (2..5_u8, 3..7_u8, 1..4_u8, 1..4_u8, 0..14_u8).prop_map(|(cpu, memory, idle, rise, state)| {
        let mut host = Host::new("", [f64::from(cpu) * 2.0, f64::from(memory) * 2.0]);
        host.idle_w = f64::from(idle) * 40.0;
        host.max_w = host.idle_w + f64::from(rise) * 50.0;
        host.stays_on = state == 2;
        host.state = match state {
            0 => HostState::Cordoned,
            1 => HostState::Maintenance,
            _ => HostState::On,
        };
        host
    })
}

fn vm(hosts: usize) -> impl Strategy<Value = Vm> {
    (1..4_u8, 1..6_u8, 0..hosts, 0..18_u8).prop_map(move |(cpu, memory, host, rule)| {
        let mut vm = Vm::new("", [f64::from(cpu), f64::from(memory)], Some(host));
        match rule {
            0..3 => vm.anti_affinity = vec!["a".into()],
            3 => vm.anti_affinity = vec!["b".into(), "a".into()],
            4 => vm.anti_affinity = vec!["b".into()],
            5 | 6 => vm.affinity = vec!["c".into()],
            7 => vm.mobility = Mobility::Pinned,
            8 => (vm.mobility, vm.demand) = (Mobility::Daemon, vec![0.5, 1.0]),
            9 => vm.allowed_hosts = Some((1..hosts).collect()),
            10 => vm.host = None,
            11 => vm.cpu_use = Some(0.25),
            _ => {}
        }
        vm
    })
}

fn site() -> impl Strategy<Value = (Estate, Rules)> {
    let estate = prop::collection::vec(host(), 2..5).prop_flat_map(|hosts| {
        let vms = prop::collection::vec(vm(hosts.len()), 0..6);
        (Just(hosts), vms)
    });
    (estate, 0..6_usize, 0..8_usize, 1..3_u8).prop_map(|((hosts, vms), spare, drain, ratio)| {
        let mut estate = Estate::new(["cpu", "memory"], hosts, vms);
        (estate.hosts.iter_mut().zip(0..)).for_each(|(host, n)| host.name = format!("h{n}"));
        (estate.vms.iter_mut().zip(0..)).for_each(|(vm, n)| vm.name = format!("v{n}"));
        let mut rules = Rules::default();
        rules.spare = [0, 0, 0, 1, 1, 2][spare];
        rules.cpu_overcommit = f64::from(ratio);
        rules.drain.extend((drain < 2).then_some(drain));
        (estate, rules)
    })
}

fn is_daemon(vm: &Vm) -> bool {
    vm.mobility == Mobility::Daemon
}

/// Every way to put the VMs `moving` on `hosts`, with the others as in `placement`.
fn arrangements(placement: &Placement, moving: &[usize], hosts: &[usize]) -> Vec<Placement> {
    let choices = moving.iter().map(|_| hosts).multi_cartesian_product();
    let arrange = |targets: Vec<&usize>| {
        let mut placement = placement.clone();
        (moving.iter().zip(targets)).for_each(|(&vm, &host)| placement[vm] = Some(host));
        placement
    };
    choices.map(arrange).collect()
}

/// Whether the VMs of `failed` can restart on `on` without adding to what is broken.
fn absorbs(estate: &Estate, rules: &Rules, at: &Placement, on: &[usize], failed: &[usize]) -> bool {
    let is_lost = |&vm: &usize| at[vm].is_some_and(|host| failed.contains(&host));
    let (daemons, lost): (Vec<_>, Vec<_>) =
        ((0..at.len()).filter(is_lost)).partition(|&vm| is_daemon(&estate.vms[vm]));
    let mut at = at.clone();
    daemons.into_iter().for_each(|vm| at[vm] = None);
    let takes = |&h: &usize| !failed.contains(&h) && estate.hosts[h].state == HostState::On;
    let hosts = on.iter().copied().filter(takes).collect_vec();
    arrangements(&at, &lost, &hosts).iter().any(|after| {
        violations(estate, rules, after)
            .iter()
            .all(|broken| match broken {
                Violation::Overfull { host, .. } => lost.iter().all(|&vm| after[vm] != Some(*host)),
                Violation::AntiAffinity { vms, .. } => !vms.iter().any(|vm| lost.contains(vm)),
                Violation::Affinity { vms, .. } => {
                    let restarted = vms.iter().filter(|vm| lost.contains(vm));
                    restarted.map(|&vm| after[vm]).all_equal()
                }
                Violation::WrongHost { vm, .. } => !lost.contains(vm),
                _ => false,
            })
    })
}

fn is_protected(estate: &Estate, rules: &Rules, at: &Placement, on: &[usize]) -> bool {
    let mut failures = on.iter().copied().combinations(rules.spare.min(on.len()));
    failures.all(|failed| absorbs(estate, rules, at, on, &failed))
}

fn cost(estate: &Estate, rules: &Rules, at: &Placement, on: &[usize], of: Objective) -> f64 {
    let moved = |(vm, end): (&Vm, &Option<usize>)| vm.host.zip(*end).is_some_and(|(a, b)| a != b);
    match of {
        Objective::Power => on.iter().map(|&h| rules.power_w(estate, at)[h]).sum(),
        Objective::HostCount => on.len() as f64,
        _ => estate
            .vms
            .iter()
            .zip(at)
            .filter(|&pair| moved(pair))
            .count() as f64,
    }
}

/// Whether lone VMs, each moving once to a host where it breaks nothing, can turn `at` into `end`.
fn is_in_reach(estate: &Estate, rules: &Rules, at: &Placement, end: &Placement) -> bool {
    let pending = (0..at.len()).filter(|&vm| at[vm].zip(end[vm]).is_some_and(|(a, b)| a != b));
    let goes_first = |vm: usize| {
        let mut next = at.clone();
        next[vm] = end[vm];
        let is_its_fault = |broken: &Violation| match broken {
            Violation::Overfull { host, .. } => next[vm] == Some(*host),
            Violation::AntiAffinity { vms, .. } => vms.contains(&vm),
            _ => false,
        };
        estate.vms[vm].affinity.is_empty()
            && !violations(estate, rules, &next).iter().any(is_its_fault)
            && is_in_reach(estate, rules, &next, end)
    };
    pending.clone().count() == 0 || pending.into_iter().any(goes_first)
}

/// The least cost of any valid, protected placement that is `wanted`.
fn least_cost(
    estate: &Estate,
    rules: &Rules,
    objective: Objective,
    wanted: impl Fn(&Placement) -> bool,
) -> Option<f64> {
    let is_usable =
        |&h: &usize| estate.hosts[h].state != HostState::Maintenance && !rules.drain.contains(&h);
    let usable = (0..estate.hosts.len()).filter(is_usable).collect_vec();
    let moving = estate
        .vms
        .iter()
        .positions(|vm| !is_daemon(vm))
        .collect_vec();
    let may_end = |vm: &Vm, host: usize| {
        let is_held = vm.mobility == Mobility::Pinned;
        vm.host == Some(host) || (!is_held && estate.hosts[host].state == HostState::On)
    };
    let mut least: Option<f64> = None;
    for on in usable.iter().copied().powerset() {
        if usable
            .iter()
            .any(|h| estate.hosts[*h].stays_on && !on.contains(h))
        {
            continue;
        }
        let today = estate
            .vms
            .iter()
            .map(|vm| vm.host.filter(|h| on.contains(h)));
        for at in arrangements(&today.collect(), &moving, &on) {
            let cost = cost(estate, rules, &at, &on, objective);
            if least.is_none_or(|least| cost < least)
                && moving
                    .iter()
                    .all(|&vm| may_end(&estate.vms[vm], at[vm].unwrap()))
                && violations(estate, rules, &at).is_empty()
                && is_protected(estate, rules, &at, &on)
                && wanted(&at)
            {
                least = Some(cost);
            }
        }
    }
    least
}

fn plan(estate: &Estate, rules: &Rules, objective: Objective) -> Result<Plan, Error> {
    Planner::new(objective).with_steps(5000).plan(estate, rules)
}

fn objective() -> impl Strategy<Value = Objective> {
    prop::sample::select(vec![
        Objective::Power,
        Objective::HostCount,
        Objective::Moves,
    ])
}

/// What is broken, by kind and place, with how badly.
fn faults(estate: &Estate, rules: &Rules, at: &Placement) -> Vec<(String, f64)> {
    let fault = |broken: Violation| match broken {
        Violation::Overfull {
            host,
            resource,
            demand,
            ..
        } => (format!("{host} {resource}"), demand),
        Violation::AntiAffinity {
            group, host, vms, ..
        } => (format!("{host} {group}"), vms.len() as f64),
        Violation::Affinity { group, .. } => (group, 1.0),
        other => (format!("{other:?}"), 1.0),
    };
    violations(estate, rules, at)
        .into_iter()
        .map(fault)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        max_shrink_iters: 100,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_audit_names_exactly_the_hosts_that_are_not_absorbed((estate, rules) in site()) {
        let hosts = 0..estate.hosts.len();
        let on = hosts.clone().filter(|&host| estate.hosts[host].is_on()).collect_vec();
        let fails = |&host: &usize| !absorbs(&estate, &rules, &estate.placement(), &on, &[host]);
        let named = audit(&estate, &rules).unwrap().unprotected;
        let named = named.iter().map(|failure| failure.hosts[0]).collect_vec();
        prop_assert_eq!(named, hosts.filter(fails).collect_vec());
    }

    #[test]
    fn plans_are_protected_and_bounds_and_proofs_are_true((estate, rules) in site(), objective in objective()) {
        let least = least_cost(&estate, &rules, objective, |_| true);
        let in_reach = least_cost(&estate, &rules, objective, |end| is_in_reach(&estate, &rules, &estate.placement(), end));
        match plan(&estate, &rules, objective) {
            Ok(plan) => {
                let on = plan.is_on.iter().positions(|&on| on).collect_vec();
                prop_assert!(is_protected(&estate, &rules, &plan.placement, &on));
                let actual = cost(&estate, &rules, &plan.placement, &on, objective);
                prop_assert!((plan.cost() - actual).abs() < 1e-6);
                prop_assert!(plan.lower_bound() <= least.unwrap() + 1e-6);
                prop_assert!(in_reach.is_none_or(|best| actual <= best * 1.001), "{actual} against {in_reach:?}");
            }
            Err(Error::Impossible { .. }) => prop_assert_eq!(least, None),
            Err(Error::NoneFound { .. }) => prop_assert_eq!(in_reach, None),
            Err(other) => prop_assert!(false, "{other}"),
        }
    }

    #[test]
    fn no_step_overfills_a_host_or_newly_breaks_a_rule((estate, rules) in site(), objective in objective()) {
        let moves = plan(&estate, &rules, objective).map_or(Vec::new(), |plan| plan.moves);
        let mut at = estate.placement();
        for step in moves.chunk_by(|a, b| a.step == b.step) {
            let before = faults(&estate, &rules, &at);
            step.iter().for_each(|one| at[one.vm] = Some(one.to));
            for (fault, size) in faults(&estate, &rules, &at) {
                prop_assert!(before.iter().any(|old| old.0 == fault && old.1 >= size), "{fault}");
            }
        }
    }

    #[test]
    fn an_estate_with_nothing_to_gain_gets_no_moves((estate, rules) in site(), objective in objective()) {
        if let Ok(first) = plan(&estate, &rules, objective) {
            let mut after = estate.clone();
            (after.vms.iter_mut().zip(&first.placement)).for_each(|(vm, &host)| vm.host = host.or(vm.host));
            prop_assert_eq!(plan(&after, &rules, objective).unwrap().moves, Vec::new());
        }
    }

    #[test]
    fn the_order_of_vms_does_not_change_the_plan((estate, rules) in site(), objective in objective()) {
        let mut reversed = estate.clone();
        reversed.vms.reverse();
        let backwards = plan(&reversed, &rules, objective).map(|plan| plan.placement.into_iter().rev().collect());
        prop_assert_eq!(plan(&estate, &rules, objective).map(|plan| plan.placement), backwards);
    }
}
