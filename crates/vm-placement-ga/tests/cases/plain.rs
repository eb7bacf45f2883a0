//! The textbook genetic algorithm.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use vm_placement_ga::{Error, Greedy, Host, Problem, Sample, Solver, Vm};

#[test]
fn it_starts_at_random_and_evolves() {
    let problem = Sample::Catalogue.generate(60, 1).unwrap();
    let solver = Solver::default().with_steps(20_000);
    let found = solver.solve_plain(&problem, |_| {}).unwrap();
    let greedy = Greedy::BestFit.place(&problem).unwrap();
    assert!(found.history[0].cost > 1.2 * greedy.cost);
    assert!(found.placement.cost < 0.8 * found.history[0].cost);

    let alone = solver.with_crossover(false).solve_plain(&problem, |_| {});
    assert_ne!(alone.unwrap().history, found.history);
}

/// Each host takes 4 + 3 + 3, but every greedy method starts with 4 + 4.
#[test]
fn it_stops_at_the_bound_or_when_told() {
    let vms = [4, 4, 3, 3, 3, 3].map(|size| Vm::new([size])).to_vec();
    let problem = Problem::new(vec![Host::new([10]).with_power(1.0, 1.0); 6], vms).unwrap();
    let found = Solver::default().solve_plain(&problem, |_| {}).unwrap();
    assert_eq!(found.placement.hosts_used, 2);
    assert!(found.is_optimal() && found.steps < 10_000);

    let stopped = Solver::default().with_stop_flag(Arc::new(AtomicBool::new(true)));
    assert_eq!(stopped.solve_plain(&problem, |_| {}), Err(Error::NoneFound));
}

#[test]
fn no_vms_need_no_hosts() {
    let problem = Problem::new(vec![Host::new([10])], Vec::new()).unwrap();
    let found = Solver::default().solve_plain(&problem, |_| {}).unwrap();
    assert_eq!(found.placement.hosts_used, 0);
}
