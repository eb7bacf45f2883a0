//! Following a search, and stopping it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use vm_placement_ga::{Error, Greedy, Sample, Solver};

fn endless() -> (Solver, Arc<AtomicBool>) {
    let flag = Arc::new(AtomicBool::new(false));
    let solver = Solver::default().with_steps(u64::MAX);
    (solver.with_stop_flag(flag.clone()), flag)
}

#[test]
fn an_unset_flag_and_progress_change_nothing() {
    let problem = Sample::Irregular.generate(100, 1).unwrap();
    let current = Greedy::FirstFit.place(&problem).unwrap().host_of;
    let plain = Solver::default().with_steps(50_000);
    let flagged = plain.clone().with_stop_flag(Arc::default());
    assert_eq!(flagged, flagged.clone());
    assert_ne!(flagged, plain.clone().with_stop_flag(Arc::default()));
    assert_eq!(flagged.solve(&problem), plain.solve(&problem));

    let mut shares = Vec::new();
    let repacked = flagged.repack_with_progress(&problem, &current, 60, |share| shares.push(share));
    assert_eq!(repacked, plain.repack(&problem, &current, 60));
    assert!(shares.len() > 1 && shares.is_sorted(), "{shares:?}");
}

#[test]
fn a_flag_set_beforehand_leaves_only_what_was_given() {
    let problem = Sample::Irregular.generate(20, 1).unwrap();
    let current = Greedy::FirstFit.place(&problem).unwrap();
    let (solver, flag) = endless();
    flag.store(true, Ordering::Relaxed);
    assert_eq!(solver.solve(&problem), Err(Error::NoneFound));
    let repacked = solver.repack(&problem, &current.host_of, 20).unwrap();
    assert_eq!(repacked.placement, current);
}

#[test]
fn a_stopped_search_gives_its_best_so_far() {
    let problem = Sample::Irregular.generate(300, 1).unwrap();
    let greedy = Greedy::LeastCost.place(&problem).unwrap();
    for repacks in [false, true] {
        let (solver, flag) = endless();
        let stop = |_| flag.store(true, Ordering::Relaxed);
        let solution = match repacks {
            false => solver.solve_with_progress(&problem, stop),
            true => solver.repack_with_progress(&problem, &greedy.host_of, 300, stop),
        };
        let solution = solution.unwrap();
        assert!(solution.steps < 200_000, "{}", solution.steps);
        assert!((solution.lower_bound..=greedy.cost).contains(&solution.placement.cost));
    }
}

#[test]
fn a_large_greedy_start_reports_and_can_be_stopped() {
    let problem = Sample::Irregular.generate(5000, 1).unwrap();
    let (solver, flag) = endless();
    let solution = solver.solve_greedy(&problem, Greedy::BestFit, |_| {});
    assert_eq!(solution, Greedy::BestFit.solve(&problem));
    let stop = |_| flag.store(true, Ordering::Relaxed);
    assert_eq!(
        solver.solve_greedy(&problem, Greedy::BestFit, stop),
        Err(Error::NoneFound)
    );
}

#[test]
fn another_thread_stops_a_large_search() {
    for (sample, vms) in [(Sample::Vectors, 100_000), (Sample::Irregular, 5000)] {
        let problem = sample.generate(vms, 1).unwrap();
        let (solver, flag) = endless();
        let search = thread::spawn(move || solver.solve(&problem));
        thread::sleep(Duration::from_millis(300));
        flag.store(true, Ordering::Relaxed);
        let stopped = Instant::now();
        assert!(matches!(
            search.join().unwrap(),
            Ok(_) | Err(Error::NoneFound)
        ));
        assert!(stopped.elapsed() < Duration::from_secs(5), "{sample:?}");
    }
}
