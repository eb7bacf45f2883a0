//! What holds for every problem, against trying every placement where there are few.

use std::cmp::Reverse;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use vm_placement_ga::{Error, Greedy, Host, Objective, Problem, Solver, Vm};

fn config(cases: u32) -> Config {
    Config {
        cases,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(3),
        max_shrink_iters: 200,
        ..Config::default()
    }
}

/// A host that may be on, partly full, slow, or dearer for each VM.
fn host(resources: usize) -> impl Strategy<Value = Host> {
    let residents = option::weighted(0.2, (vec(0..30_u64, resources), vec(0..6_u64, 0..2)));
    let extra_cost = option::weighted(0.2, 0.0..3.0);
    (
        vec(50..110_u64, resources),
        0.0..90.0,
        0.0..120.0,
        1..4_u64,
        extra_cost,
        residents,
    )
        .prop_map(
            |(capacity, idle_w, range_w, core_speed, extra_cost, residents)| {
                let host = Host::new(capacity)
                    .with_power(idle_w, idle_w + range_w)
                    .with_core_speed(core_speed)
                    .with_extra_cost(extra_cost.unwrap_or(0.0));
                match residents {
                    Some((load, groups)) => host.with_residents(load).with_resident_groups(groups),
                    None => host,
                }
            },
        )
}

fn vm(resources: usize, hosts: usize) -> impl Strategy<Value = Vm> {
    let rules = (
        option::weighted(0.3, 0..6_u64),
        option::weighted(0.1, 2..3_u64),
        option::weighted(0.05, 0..hosts),
    );
    (vec(0..50_u64, resources), rules).prop_map(|(demand, (group, core_speed, barred))| {
        let vm = Vm::new(demand)
            .with_core_speed(core_speed.unwrap_or(0))
            .with_barred_hosts(barred);
        group.into_iter().fold(vm, Vm::with_group)
    })
}

/// Up to four kinds of host and some kinds of VM, each repeated so that there are twins.
fn problem(hosts: usize, vms: usize) -> impl Strategy<Value = Problem> {
    (1..4_usize).prop_flat_map(move |resources| {
        (
            vec(host(resources), 1..5),
            vec(vm(resources, hosts), 1..=vms),
            any::<bool>(),
        )
            .prop_map(move |(host_kinds, vm_kinds, counts_hosts)| {
                let hosts = host_kinds.into_iter().cycle().take(hosts).collect();
                let vms = vm_kinds.into_iter().cycle().take(vms).collect();
                let objective = if counts_hosts {
                    Objective::HostCount
                } else {
                    Objective::Power
                };
                Problem::new(hosts, vms).unwrap().with_objective(objective)
            })
    })
}

/// The cost of the best valid placement, found by checking them all.
fn optimum(problem: &Problem) -> Option<f64> {
    let (hosts, vms) = (problem.hosts().len(), problem.vms().len() as u32);
    let placement = |code: usize| {
        (0..vms)
            .map(|vm| code / hosts.pow(vm) % hosts)
            .collect::<Vec<_>>()
    };
    let valid = (0..hosts.pow(vms)).filter_map(|code| problem.check(&placement(code)).ok());
    valid.map(|placement| placement.cost).reduce(f64::min)
}

/// First fit or least cost, asking the checker about every host for every VM.
fn naive(problem: &Problem, method: Greedy) -> Option<Vec<usize>> {
    let mut order: Vec<usize> = (0..problem.vms().len()).collect();
    order.sort_by_key(|&vm| Reverse(problem.vms()[vm].demand()));
    let (mut placed, mut hosts, mut host_of) = (Vec::new(), Vec::new(), vec![0; order.len()]);
    for vm in order {
        placed.push(problem.vms()[vm].clone());
        let so_far = Problem::new(problem.hosts().to_vec(), placed.clone()).unwrap();
        let cost = |host| {
            Some((
                host,
                so_far.check(&[&hosts, &[host][..]].concat()).ok()?.cost,
            ))
        };
        let able = (0..problem.hosts().len()).filter_map(cost);
        let (host, _) = able.reduce(|best, next| match method {
            Greedy::LeastCost if next.1 < best.1 - 1e-9 => next,
            _ => best,
        })?;
        hosts.push(host);
        host_of[vm] = host;
    }
    Some(host_of)
}

fn at_most(a: f64, b: f64) -> bool {
    a <= b + 1e-9 * (1.0 + b)
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_small_problem_is_solved_exactly_or_proved_impossible(problem in problem(3, 6)) {
        match (Solver::default().solve(&problem), optimum(&problem)) {
            (Ok(solution), Some(optimum)) => {
                prop_assert!(solution.is_optimal());
                prop_assert!(at_most(solution.placement.cost, optimum));
            }
            (Err(Error::Impossible(_)), None) => {}
            disagreement => prop_assert!(false, "{disagreement:?}"),
        }
    }

    #[test]
    fn the_shortlist_of_hosts_hides_no_choice(problem in problem(8, 14)) {
        let problem = problem.with_objective(Objective::Power);
        for method in [Greedy::FirstFit, Greedy::LeastCost] {
            let found = method.place(&problem).ok().map(|placement| placement.host_of);
            prop_assert_eq!(found, naive(&problem, method));
        }
    }

    #[test]
    fn a_result_is_valid_and_between_its_bound_and_every_greedy_one(
        problem in problem(16, 36),
        seed: u64,
        relaxations: bool,
    ) {
        let solver = Solver::default().with_seed(seed).with_steps(3000).with_relaxations(relaxations);
        let greedy: Vec<_> = Greedy::ALL.iter().filter_map(|method| method.place(&problem).ok()).collect();
        let Ok(solution) = solver.solve(&problem) else {
            prop_assert!(greedy.is_empty());
            return Ok(());
        };
        let cost = solution.placement.cost;
        prop_assert_eq!(problem.check(&solution.placement.host_of), Ok(solution.placement.clone()));
        prop_assert!(solution.lower_bound <= cost);
        prop_assert!(greedy.iter().all(|placement| at_most(cost, placement.cost)));
        prop_assert!(solution.history.is_sorted_by(|a, b| a.steps < b.steps && a.cost > b.cost));
        prop_assert!((solution.history.last().unwrap().cost - cost).abs() < 1e-6);
    }

    #[test]
    fn the_plain_algorithm_finds_nothing_that_cannot_be(problem in problem(3, 6), seed: u64) {
        let solver = Solver::default().with_seed(seed).with_steps(300);
        let found = solver.solve_plain(&problem, |_| {});
        prop_assert_eq!(&found, &solver.solve_plain(&problem, |_| {}));
        match (found, optimum(&problem)) {
            (Ok(found), Some(best)) => {
                prop_assert!(at_most(found.lower_bound, best) && at_most(best, found.placement.cost));
                prop_assert_eq!(problem.check(&found.placement.host_of), Ok(found.placement));
            }
            (Err(Error::Impossible(_)), None) | (Err(Error::NoneFound), _) => {}
            other => prop_assert!(false, "{other:?}"),
        }
    }

    #[test]
    fn no_other_search_passes_a_bound_or_a_proof(problem in problem(12, 30)) {
        let solver = Solver::default().with_steps(3000);
        if let Ok(other) = solver.clone().with_seed(9).with_relaxations(false).solve(&problem) {
            match solver.solve(&problem) {
                Ok(solution) => prop_assert!(at_most(solution.lower_bound, other.placement.cost)),
                Err(error) => prop_assert_eq!(error, Error::NoneFound),
            }
        }
    }

    #[test]
    fn repacking_keeps_to_its_allowance_and_never_costs_more(problem in problem(16, 26), allowance in 0..30_usize) {
        let Ok(start) = Greedy::FirstFit.place(&problem) else { return Ok(()) };
        let solution = Solver::default().with_steps(1500).repack(&problem, &start.host_of, allowance).unwrap();
        prop_assert!(problem.check(&solution.placement.host_of).is_ok());
        prop_assert!(solution.placement.moved_from(&start.host_of).count() <= allowance);
        prop_assert!(at_most(solution.placement.cost, start.cost));
        prop_assert!(solution.lower_bound <= solution.placement.cost);
    }
}

proptest! {
    #![proptest_config(config(20))]

    #[test]
    fn a_seed_gives_one_result_and_more_steps_no_worse(problem in problem(20, 40), seed: u64) {
        let solve = |steps| Solver::default().with_seed(seed).with_steps(steps).solve(&problem);
        let short = solve(2000);
        prop_assert_eq!(&short, &solve(2000));
        if let Ok(short) = short {
            // The short search's last child is cut off early, so only those before it compare.
            let before_the_end = short.history.iter().rfind(|progress| progress.steps < 1900).unwrap_or(&short.history[0]);
            prop_assert!(at_most(solve(8000).unwrap().placement.cost, before_the_end.cost));
        }
    }
}
