//! Preparing, stepping and cancelling.

use std::sync::{Barrier, Mutex, Once};
use std::thread;

use cloudlab::cloud_types::{Span, Time};
use cloudlab::sim_core::Streams;
use cloudlab::{CancelToken, Error, Kind, Prepared, Registry, Runner, Scenario};
use cloudlab::{assign_route, datacenter_sim, fr_supply, haizea_lease, job_sched, whole_cloud};

use crate::scenario;

/// Small scenarios that take each path through a kind. A kind with none runs its example.
const SMALL: &[(&str, &str)] = &[
    (
        "consolidate",
        "generate = { vms = 30, mean_lifetime = '5 h' }\ndatacenter.wake_time = '2 min'",
    ),
    ("consolidate", "generate.vms = 30\nrules = 'cloudsim'"),
    ("supply", "hosts = 20\ntasks = 20\nbackups = 1"),
    (
        "supply",
        "hosts = 20\nload = 0.4\nduration = '1 d'\npolicies = 'fr-hazard,lr-mmt'",
    ),
    ("place", "steps = 5000\ngenerate.vms = 40"),
    (
        "jobs",
        "policies = 'easy,sjf+conservative,rr:quantum=1h'\nsynthetic.jobs = 300",
    ),
    (
        "balance",
        "cores = 6\njobs = 200\nsynchronisation = 'barrier'",
    ),
    (
        "lease",
        "policies = 'by-priority,no-preemption+conservative'",
    ),
    ("cloud", "duration = '12 h'\npolicies = 'full,plain'"),
];

fn of_every_kind() -> Vec<Scenario> {
    let lacks_one = |kind: &&str| SMALL.iter().all(|(small, _)| small != kind);
    let others = Kind::all().iter().map(Kind::name).filter(lacks_one);
    let all = SMALL.iter().copied().chain(others.map(|kind| (kind, "")));
    all.map(|(kind, lines)| scenario(kind, lines)).collect()
}

fn prepare(scenario: &Scenario) -> Prepared {
    Runner::new(&Registry::new()).prepare(scenario).unwrap()
}

#[test]
fn a_run_that_is_stepped_at_random_equals_one_that_is_not() {
    for scenario in of_every_kind() {
        let plain = scenario.run().unwrap();
        for seed in 0..3 {
            let mut prepared = prepare(&scenario);
            let labels: Vec<String> = prepared.labels().map(str::to_owned).collect();
            let random = &mut Streams::new(seed).stream("pauses", 0);
            for _ in 0..60 {
                let run = prepared.start(&labels[random.below(labels.len())]).unwrap();
                if random.below(3) == 0 {
                    let next = run.next_time();
                    assert_eq!(run.step().unwrap(), next);
                    continue;
                }
                // From microseconds to days, and so at times past the end.
                let longest = 10_usize.pow(3 + random.below(9) as u32);
                let until = run.now() + Span::from_micros(random.below(longest) as i64);
                run.run_until(until).unwrap();
                assert!(run.next_time().is_none_or(|next| next > until));
                assert!((0.0..=1.0).contains(&run.progress()));
            }
            let stepped = thread::spawn(|| prepared.present()).join().unwrap();
            assert!(stepped.unwrap() == plain, "{}, seed {seed}", plain.kind);
        }
    }
}

#[test]
fn a_kind_with_no_clock_takes_one_step() {
    for kind in ["place", "rank", "failures"] {
        let scenario = of_every_kind()
            .into_iter()
            .find(|s| s.kind().name() == kind);
        let mut prepared = prepare(&scenario.unwrap());
        let run = prepared.start(kind).unwrap();
        assert_eq!([run.step(), run.step()], [Ok(Some(Time::ZERO)), Ok(None)]);
        assert_eq!(run.progress(), 1.0);
    }
}

#[test]
fn a_live_run_shows_its_simulator() {
    fn has<S: 'static>(scenario: &Scenario) -> bool {
        let mut prepared = prepare(scenario);
        let label = prepared.labels().next().unwrap().to_owned();
        prepared.start(&label).unwrap().simulation::<S>().is_some()
    }
    let all = of_every_kind();
    assert!(has::<datacenter_sim::Replay>(&all[0]) && !has::<datacenter_sim::Replay>(&all[1]));
    assert!(has::<datacenter_sim::cloudsim::Replay>(&all[1]));
    assert!(has::<fr_supply::Replay>(&all[2]));
    assert!(has::<assign_route::Replay>(&all[6]));
    assert!(has::<haizea_lease::Replay>(&all[7]));
    assert!(has::<whole_cloud::Replay>(&all[8]));

    // The paper's jobs are over long before this.
    let mut prepared = prepare(&scenario("jobs", ""));
    let run = prepared.start("fcfs").unwrap();
    run.run_until(Time::from_secs(1000)).unwrap();
    let replay = run.simulation::<job_sched::OwnedReplay>().unwrap();
    assert_eq!((replay.scheduler().waiting(), run.next_time()), (0, None));
    let refusal = prepared.start("fcsf").unwrap_err().to_string();
    assert!(refusal.contains("did you mean `fcfs`"), "{refusal}");
}

#[test]
fn progress_grows_to_one_through_every_run() {
    for scenario in of_every_kind() {
        let told = Mutex::new(Vec::new());
        let tell = |label: &str, share| told.lock().unwrap().push((label.to_owned(), share));
        let registry = Registry::new();
        let outcome = Runner::new(&registry)
            .with_progress(&tell)
            .run(&scenario)
            .unwrap();
        let told = told.into_inner().unwrap();
        assert!(told.is_sorted_by(|a, b| a.1 <= b.1), "{}", outcome.kind);
        assert_eq!((told[0].1, told[told.len() - 1].1), (0.0, 1.0));
        assert!(
            outcome
                .runs
                .iter()
                .all(|run| told.iter().any(|(label, _)| *label == run.label))
        );
    }
}

/// Each of these would run for a long time. The other thread cancels once progress has begun, and
/// the run must then report next to none.
#[test]
fn a_run_stops_when_another_thread_cancels_it() {
    for (kind, lines) in [
        (
            "consolidate",
            "policies = 'lr-mmt'\ngenerate.duration = '20 d'",
        ),
        (
            "consolidate",
            "policies = 'lr-mmt'\nrules = 'cloudsim'\ngenerate.duration = '20 d'",
        ),
        ("supply", "policies = 'fr'\nload = 0.5"),
        (
            "place",
            "steps = 10_000_000_000\ngenerate = { sample = 'large', vms = 300 }",
        ),
        (
            "jobs",
            "policies = 'conservative'\nsynthetic = { jobs = 20000, load = 2 }",
        ),
        ("balance", "policies = 'reconfigure'\njobs = 100000"),
        ("lease", "synthetic = { leases = 10000, load = 2 }"),
        ("cloud", "policies = 'full'\nduration = '60 d'"),
    ] {
        let (token, meeting, once) = (CancelToken::new(), Barrier::new(2), Once::new());
        let shares = Mutex::new(Vec::new());
        let progress = |_: &str, share| {
            if share > 0.0 {
                once.call_once(|| {
                    meeting.wait();
                    meeting.wait();
                });
                shares.lock().unwrap().push(share);
            }
        };
        let registry = Registry::new();
        let runner = Runner::new(&registry).with_cancel(token.clone());
        let ended = thread::scope(|scope| {
            scope.spawn(|| (meeting.wait(), token.cancel(), meeting.wait()));
            runner.with_progress(&progress).run(&scenario(kind, lines))
        });
        assert_eq!(ended.unwrap_err(), Error::Cancelled, "{kind}");
        let shares = shares.into_inner().unwrap();
        assert!(shares.len() <= 2 && shares[0] < 0.1, "{kind}: {shares:?}");
    }
}

#[test]
fn cancelling_one_prepared_run_leaves_the_next() {
    let (registry, jobs) = (Registry::new(), scenario("jobs", ""));
    let runner = Runner::new(&registry);
    let mut prepared = runner.prepare(&jobs).unwrap();
    prepared.cancel_token().cancel();
    assert_eq!(
        prepared.start("fcfs").unwrap().step(),
        Err(Error::Cancelled)
    );
    assert!(!prepared.present().unwrap_err().is_bad_input());
    assert!(runner.run(&jobs).is_ok());
}

#[test]
fn checking_finds_what_only_a_simulator_refuses_and_gives_its_line() {
    let registry = Registry::new();
    for (kind, lines) in [
        ("rank", "weights = [1, 2]"),
        ("balance", "interference = -1"),
    ] {
        let refusal = Runner::new(&registry).check(&scenario(kind, lines));
        assert!(refusal.unwrap_err().to_string().contains("line 2"));
    }
}
