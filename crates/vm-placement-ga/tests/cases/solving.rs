//! Small cases that can be worked out on paper, and the quality of the search on larger ones.

use std::time::Duration;

use vm_placement_ga::{
    Error, Greedy, Host, Objective, Problem, Proof, Sample, Solver, Violation, Vm,
};

fn bins(bins: usize, capacity: u64, sizes: &[u64]) -> Problem {
    let vms = sizes.iter().map(|&size| Vm::new([size])).collect();
    Problem::new(vec![Host::new([capacity]); bins], vms)
        .unwrap()
        .with_objective(Objective::HostCount)
}

fn solve(hosts: Vec<Host>, vms: Vec<Vm>) -> Result<Vec<usize>, Error> {
    Ok(Solver::default()
        .with_steps(200)
        .solve(&Problem::new(hosts, vms)?)?
        .placement
        .host_of)
}

#[test]
fn the_checker_costs_residents_and_extra_costs() {
    let hosts = vec![
        Host::new([100])
            .with_power(60.0, 100.0)
            .with_residents([25]),
        Host::new([200])
            .with_power(80.0, 120.0)
            .with_extra_cost(3.0),
        Host::new([100]).with_power(50.0, 90.0),
    ];
    let problem = Problem::new(hosts, vec![Vm::new([50]); 2]).unwrap();
    // Host 0 is a quarter full (70 W), host 1 half full (100 W) and host 2 off.
    let placement = problem.check(&[1, 1]).unwrap();
    assert_eq!(
        (placement.hosts_used, placement.power_w, placement.cost),
        (2, 170.0, 176.0)
    );
}

#[test]
fn the_checker_names_each_broken_rule() {
    let hosts = vec![
        Host::new([10]),
        Host::new([10]).with_core_speed(1),
        Host::new([10]).with_resident_groups([7]),
    ];
    let vms = vec![
        Vm::new([4]).with_group(7).with_core_speed(2),
        Vm::new([4]).with_group(7),
        Vm::new([7]).with_barred_hosts([1]),
    ];
    let problem = Problem::new(hosts, vms).unwrap();
    let fault = |host_of: &[usize]| problem.check(host_of).err();
    assert_eq!(fault(&[0, 1, 2]), None);
    assert_eq!(
        fault(&[0, 1]),
        Some(Violation::Length {
            found: 2,
            expected: 3
        })
    );
    assert_eq!(
        fault(&[0, 1, 3]),
        Some(Violation::UnknownHost { vm: 2, host: 3 })
    );
    assert_eq!(
        fault(&[1, 0, 2]),
        Some(Violation::Barred { vm: 0, host: 1 })
    );
    assert_eq!(
        fault(&[0, 1, 1]),
        Some(Violation::Barred { vm: 2, host: 1 })
    );
    assert_eq!(
        fault(&[0, 0, 2]),
        Some(Violation::SharedHost { vm: 1, host: 0 })
    );
    assert_eq!(
        fault(&[0, 2, 2]),
        Some(Violation::SharedHost { vm: 1, host: 2 })
    );
    assert_eq!(
        fault(&[0, 1, 0]),
        Some(Violation::Overloaded {
            host: 0,
            resource: 0,
            load: 11,
            capacity: 10
        })
    );
}

#[test]
fn each_greedy_method_follows_its_own_rule() {
    let hosts = vec![
        Host::new([10]).with_power(50.0, 100.0),
        Host::new([30]).with_power(60.0, 90.0),
        Host::new([10]).with_power(10.0, 40.0),
    ];
    let problem = Problem::new(hosts, vec![Vm::new([2]), Vm::new([8]), Vm::new([25])]).unwrap();
    // The 25 fits only host 1, which then has 5 left and adds 1 W for each unit.
    let place = |method: Greedy| method.place(&problem).unwrap().host_of;
    assert_eq!(place(Greedy::FirstFit), [0, 0, 1]);
    assert_eq!(place(Greedy::FirstFitEfficient), [1, 2, 1]);
    assert_eq!(place(Greedy::BestFit), [2, 2, 1]);
    assert_eq!(place(Greedy::LeastCost), [1, 2, 1]);
}

#[test]
fn a_request_prefers_hosts_that_are_on_then_cheap_then_early() {
    let off = Host::new([10]).with_power(60.0, 100.0);
    let on = off.clone().with_residents([2]);
    let hosts = vec![
        off.clone(),
        on.clone().with_extra_cost(0.5),
        off.with_residents([1]),
        on,
    ];
    assert_eq!(solve(hosts.clone(), vec![Vm::new([3])]), Ok(vec![2]));
    assert_eq!(
        solve(hosts, vec![Vm::new([3]).with_group(0); 3]),
        Ok(vec![2, 3, 1])
    );
    assert_eq!(solve(vec![], vec![]), Ok(vec![]));
}

#[test]
fn each_proof_of_impossibility_is_given() {
    let proof = |problem: &Problem| match Solver::default().solve(problem) {
        Err(Error::Impossible(proof)) => proof,
        other => panic!("{other:?}"),
    };
    assert_eq!(
        proof(&bins(2, 10, &[3, 11])),
        Proof::VmFitsNowhere { vm: 1 }
    );
    assert_eq!(
        proof(&bins(2, 10, &[7, 7, 7])),
        Proof::NotEnough {
            resource: 0,
            demand: 21,
            free: 20
        }
    );
    assert_eq!(proof(&bins(2, 10, &[6, 6, 6])), Proof::Exhausted);
    assert_eq!(proof(&bins(40, 10, &[6; 41])), Proof::Relaxation);
    let group = Problem::new(vec![Host::new([9]); 2], vec![Vm::new([1]).with_group(4); 3]).unwrap();
    assert_eq!(
        proof(&group),
        Proof::GroupTooLarge {
            vm: 0,
            members: 3,
            hosts: 2
        }
    );
}

#[test]
fn none_found_is_not_a_proof() {
    // Each bin takes 4 + 3 + 3, but every greedy method starts with 4 + 4.
    let tight = bins(20, 10, &[4, 3, 3].repeat(20));
    assert_eq!(
        Solver::default().with_steps(0).solve(&tight),
        Err(Error::NoneFound)
    );
    for relaxations in [false, true] {
        assert!(
            Solver::default()
                .with_relaxations(relaxations)
                .solve(&tight)
                .unwrap()
                .is_optimal()
        );
    }
}

#[test]
fn a_bad_problem_is_refused() {
    let refused = |host: Host, vm: Vm| Problem::new(vec![host], vec![vm]).unwrap_err();
    let (host, vm) = (|| Host::new([4]), || Vm::new([1]));
    assert_eq!(refused(Host::new([]), vm()), Error::ResourceCount(0));
    assert!(matches!(
        refused(host(), Vm::new([1, 1])),
        Error::VmResources { found: 2, .. }
    ));
    assert!(matches!(
        refused(host().with_residents([1, 1]), vm()),
        Error::HostResources { .. }
    ));
    assert!(matches!(
        refused(host().with_residents([5]), vm()),
        Error::ResidentsTooLarge { .. }
    ));
    assert!(matches!(
        refused(host().with_power(f64::NAN, 1.0), vm()),
        Error::Power { .. }
    ));
    assert!(matches!(
        refused(host().with_power(2.0, 1.0), vm()),
        Error::Power { .. }
    ));
    assert!(matches!(
        refused(host().with_extra_cost(-1.0), vm()),
        Error::ExtraCost { .. }
    ));
    assert!(matches!(
        refused(host(), vm().with_barred_hosts([1])),
        Error::UnknownHost { .. }
    ));
    assert!(matches!(
        refused(host(), Vm::new([u64::MAX])),
        Error::DemandTooLarge { .. }
    ));
}

#[test]
fn sizes_too_fine_for_a_float_are_still_exact() {
    // Two of these overfill a bin by two parts in 2^55.
    let solution = Solver::default()
        .with_steps(2000)
        .solve(&bins(60, 1 << 55, &[(1 << 54) + 1; 30]))
        .unwrap();
    assert_eq!(solution.placement.hosts_used, 30);
    let unlimited = bins(40, u64::MAX, &[1 << 54; 40]);
    assert_eq!(
        Solver::default()
            .solve(&unlimited)
            .unwrap()
            .placement
            .hosts_used,
        1
    );
}

#[test]
fn the_search_comes_near_its_bound_on_each_kind_of_sample() {
    for sample in [
        Sample::Paper,
        Sample::Catalogue,
        Sample::Irregular,
        Sample::Large,
    ] {
        let problem = sample.generate(200, 1).unwrap();
        let solution = Solver::default()
            .with_steps(100_000)
            .solve(&problem)
            .unwrap();
        let gap = solution.placement.cost / solution.lower_bound - 1.0;
        assert!(
            (0.0..0.02).contains(&gap),
            "{sample:?} is {gap} above its bound"
        );
        assert!(solution.placement.cost < solution.history[0].cost);
    }
}

#[test]
fn every_sample_has_room_for_its_vms() {
    use Sample::*;
    for sample in [Paper, Catalogue, Irregular, Large, Vectors, Triplets] {
        for vms in 1..80 {
            let problem = sample.generate(vms, vms as u64).unwrap();
            assert_eq!(problem.vms().len(), vms);
            let solution = Solver::default().with_steps(0).solve(&problem);
            assert!(solution.is_ok(), "{sample:?}, {vms} VMs: {solution:?}");
        }
    }
}

#[test]
fn hosts_cut_in_three_are_put_together_again() {
    let problem = Sample::Triplets.generate(60, 1).unwrap();
    for (relaxations, crossover) in [(true, false), (false, true)] {
        let solver = Solver::default().with_relaxations(relaxations);
        let solution = solver.with_crossover(crossover).solve(&problem).unwrap();
        assert_eq!(solution.placement.hosts_used, 20);
        assert!(solution.history[0].cost > 21.0);
    }
}

#[test]
fn a_short_search_of_a_large_problem_gains_and_tells_its_progress() {
    let problem = Sample::Large.generate(600, 5).unwrap();
    let (solver, mut shares) = (Solver::default().with_steps(120_000), Vec::new());
    let solution = solver
        .solve_with_progress(&problem, |share| shares.push(share))
        .unwrap();
    assert!(solution.placement.cost < 0.95 * solution.history[0].cost);
    assert!(!shares.is_empty() && shares.is_sorted());
    assert!(shares.iter().all(|share| (0.0..1.0).contains(share)));
}

#[test]
fn a_time_limit_ends_a_search_that_has_no_other() {
    let problem = Sample::Irregular.generate(300, 1).unwrap();
    let solution = Solver::default()
        .with_time_limit(Duration::from_millis(20))
        .solve(&problem)
        .unwrap();
    assert!(!solution.is_optimal());
}

#[test]
fn repacking_spends_its_migrations_where_they_free_most_hosts() {
    let problem = bins(5, 10, &[2, 2, 2, 3, 3, 3, 4]);
    let current = [0, 0, 0, 1, 2, 3, 4];
    for (allowance, hosts) in [(0, 5), (1, 4), (2, 3), (3, 2)] {
        let solution = Solver::default()
            .repack(&problem, &current, allowance)
            .unwrap();
        assert_eq!(solution.placement.hosts_used, hosts);
        assert_eq!(solution.placement.moved_from(&current).count(), allowance);
    }
    let invalid = Solver::default().repack(&problem, &[0; 7], 1);
    assert!(matches!(
        invalid,
        Err(Error::InvalidStart(Violation::Overloaded { .. }))
    ));
}

#[test]
fn repacking_without_a_limit_is_as_good_as_starting_afresh() {
    let problem = Sample::Paper.generate(120, 2).unwrap();
    let current = Greedy::LeastCost.place(&problem).unwrap().host_of;
    let solver = Solver::default().with_steps(250_000);
    let repacked = solver
        .repack(&problem, &current, usize::MAX)
        .unwrap()
        .placement;
    let afresh = solver.with_steps(30_000).solve(&problem).unwrap().placement;
    assert!(repacked.cost < afresh.cost * 1.001);
    assert!(repacked.moved_from(&current).count() < afresh.moved_from(&current).count());
}

#[test]
fn irregular_vms_differ_in_shape_as_well_as_size() {
    let problem = Sample::Irregular.generate(500, 1).unwrap();
    for resource in [1, 2] {
        let per_cpu = |vm: &Vm| vm.demand()[resource] as f64 / vm.demand()[0] as f64;
        let mut shapes: Vec<f64> = problem.vms().iter().map(per_cpu).collect();
        shapes.sort_by(f64::total_cmp);
        assert!(shapes[450] > 2.5 * shapes[50], "resource {resource}");
    }
}

#[test]
fn sharing_a_list_of_bars_changes_nothing() {
    let sample = Sample::Irregular.generate(60, 1).unwrap();
    let barred = |at: usize| sample.vms()[at % 5].clone().with_barred_hosts([at % 5, 5]);
    let examples: Vec<Vm> = (0..5).map(barred).collect();
    let solve = |vms| {
        let problem = Problem::new(sample.hosts().to_vec(), vms).unwrap();
        Solver::default().with_steps(2000).solve(&problem)
    };
    let shared = solve(examples.iter().cycle().take(15).cloned().collect());
    assert_eq!(shared, solve((0..15).map(barred).collect()));
    assert!(shared.is_ok());
}
