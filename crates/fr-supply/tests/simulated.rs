//! The three policies inside `datacenter-sim`.

use cloud_types::{Bytes, HostId, Mips, Span, Time, VmSpec};
use datacenter_sim::{Datacenter, Fleet, Length, Request, Results, Simulation, TaskState};
use failure_model::{Cause, Lifetime, Outage, Scope, assemble, generate};
use fr_supply::{
    Blind, FailedFlag, FrController, Hazard, Ranking, Replay, Settings, Simulate, Usage, Workload,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sim_core::{Distribution, Streams};

const HOUR: f64 = 3600.0;

fn ranking(which: usize) -> Box<dyn Ranking> {
    match which {
        0 => Box::new(Blind),
        1 => Box::new(FailedFlag::default()),
        _ => Box::new(Hazard::default()),
    }
}

fn mixed_sizes() -> Vec<VmSpec> {
    let size = |(mips, mib)| VmSpec::new(1, Mips(mips), Bytes::from_mib(mib));
    let sizes = [(2500.0, 870), (2000.0, 1740), (1000.0, 1740), (500.0, 613)];
    sizes.map(size).to_vec()
}

fn failing(shape: f64, scale_hours: i64) -> Cause {
    let (scale, mean) = (Span::from_hours(scale_hours), Span::from_mins(30));
    Cause::new(
        Lifetime::Weibull { shape, scale },
        Lifetime::Exponential { mean },
    )
}

/// A simulation with its requests submitted, whose hosts fail until `until`.
fn simulation(
    fleet: Fleet,
    controller: FrController,
    causes: &[Cause],
    workload: &Workload,
    (until, seed): (Time, u64),
) -> Simulation<FrController> {
    let streams = Streams::new(seed);
    let specs: Vec<_> = fleet.ids().map(|id| fleet.spec(id)).collect();
    let outages = generate(causes, &specs, until, &streams).unwrap();
    let outages = outages.into_iter().map(|o| (o.host, o.down, o.up));
    let requests = workload.requests(&fleet, &streams).unwrap();
    let mut simulation =
        Simulation::with_outages(fleet, Default::default(), controller, outages).unwrap();
    for request in requests {
        simulation.submit(request).unwrap();
    }
    simulation
}

/// Half of 60 hosts kept busy with whole-host tasks for 200 days.
fn half_busy(which: usize, cause: Cause, seed: u64) -> Results {
    let (fleet, until) = (Fleet::planetlab(60).unwrap(), Time::from_days(200));
    let whole = VmSpec::new(1, Mips(1000.0), Bytes::from_gib(4));
    let seconds = Distribution::exponential(24.0 * HOUR).unwrap();
    let workload = Workload::new(30, vec![whole], seconds).renewed_until(until);
    let controller = FrController::new(&fleet, ranking(which), Settings::default()).unwrap();
    let controller = controller.with_repack_interval(None);
    let mut simulation = simulation(fleet, controller, &[cause], &workload, (until, seed));
    simulation.run_until(until);
    simulation.results()
}

/// Each policy's interruptions for each primary-hour, over three seeds.
fn interruption_rates(cause: Cause) -> [f64; 3] {
    [0, 1, 2].map(|which| {
        let runs = [1, 2, 3].map(|seed| half_busy(which, cause, seed));
        let hours = runs
            .iter()
            .map(|run| run.total_secs(|task| task.uptime) / HOUR);
        runs.iter().map(Results::interruptions).sum::<u64>() as f64 / hours.sum::<f64>()
    })
}

fn assert_rules_hold(datacenter: &Datacenter) {
    for host in datacenter.hosts() {
        assert!(host.reserved().fits_in(host.spec().capacity()));
        assert!(host.is_empty() || !host.is_down());
        let held = host.vms().iter().chain(host.incoming());
        let mut tasks: Vec<_> = held.map(|&vm| datacenter.vm(vm).task()).collect();
        tasks.sort_unstable();
        assert!(tasks.is_sorted_by(|a, b| a < b), "two copies share a host");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Some of these ask for more than the fleet holds, so that tasks and backups must wait.
    #[test]
    fn rules_hold_at_every_step_and_work_is_conserved(
        which in 0..3_usize, tasks in 1..40_usize, backups in 0..3_u32, together in 1..12_usize,
        seed: u64,
    ) {
        let fleet = Fleet::planetlab(16).unwrap().with_subnets_of(6);
        let seconds = Distribution::uniform(0.0, 3.0 * HOUR).unwrap();
        let workload = Workload::new(tasks, mixed_sizes(), seconds)
            .with_backups(backups)
            .with_primaries_per_request(together);
        let causes = [failing(0.6, 8), failing(1.0, 12).with_scope(Scope::Subnet)];
        let controller = FrController::new(&fleet, ranking(which), Settings::default()).unwrap();
        let run = (Time::from_hours(12), seed);
        let mut simulation = simulation(fleet, controller, &causes, &workload, run);
        while simulation.step().is_some() && simulation.datacenter().live_tasks() > 0 {
            assert_rules_hold(simulation.datacenter());
            prop_assert!(simulation.now() < Time::from_days(5), "some task is never served");
        }
        let results = simulation.results();
        prop_assert_eq!(results.tasks.len(), tasks);
        for task in results.tasks {
            prop_assert_eq!(task.state, TaskState::Finished);
            prop_assert_eq!(Length::Work(task.work_done), task.length);
            prop_assert!(task.work_done + task.lost_work <= task.uptime + Span::from_micros(100));
            prop_assert!(task.lost_work == Span::ZERO || task.takeovers < task.interruptions);
        }
    }

    #[test]
    fn a_replay_ends_where_it_should_wherever_it_pauses(
        which in 0..3_usize, until_limit: bool, hours in 1..12_i64, seed: u64,
        pauses in prop::collection::vec((0..5_usize, 0..800_i64), 0..8),
    ) {
        let (fleet, streams) = (Fleet::planetlab(8).unwrap(), Streams::new(seed));
        let (history, limit) = (Span::from_hours(5), Time::from_hours(hours));
        let seconds = Distribution::uniform(0.0, 3.0 * HOUR).unwrap();
        let requests = Workload::new(6, mixed_sizes(), seconds).requests(&fleet, &streams).unwrap();
        let specs: Vec<_> = fleet.ids().map(|id| fleet.spec(id)).collect();
        let outages = assemble(&[failing(0.6, 4)], None, &specs, history, limit, &streams).unwrap();
        let replay = || -> Replay {
            let fr = FrController::new(&fleet, ranking(which), Settings::default()).unwrap();
            let fr = Box::new(fr.with_history(&outages));
            Replay::new(fleet.clone(), Default::default(), fr as _, &requests, &outages, limit)
                .unwrap()
                .until_limit(until_limit)
        };

        let Ok(whole) = replay().finish();
        let ends = whole.results.tasks.iter().map(|task| task.ended.unwrap_or(limit));
        prop_assert_eq!(whole.results.end, if until_limit { limit } else { ends.max().unwrap() });
        prop_assert_eq!(whole.interruptions.len() as u64, whole.results.interruptions());

        let mut paused = replay();
        for (steps, minute) in pauses {
            let progress = paused.progress().unwrap();
            for _ in 0..steps {
                let next = paused.next_time();
                prop_assert_eq!(paused.step(), Ok(next));
            }
            let Ok(()) = paused.run_until(Time::from_mins(minute));
            prop_assert!((progress..=1.0).contains(&paused.progress().unwrap()));
        }
        prop_assert_eq!(std::thread::spawn(|| paused.finish()).join().unwrap(), Ok(whole));
    }
}

#[test]
fn history_pays_when_failures_cluster() {
    let [blind, flag, hazard] = interruption_rates(failing(0.4, 400));
    assert!(
        flag < blind && hazard < 0.6 * blind,
        "{blind} {flag} {hazard}"
    );
}

#[test]
fn hazard_learns_that_old_hosts_wear_out() {
    let [blind, _, hazard] = interruption_rates(failing(3.0, 300));
    assert!(hazard < 0.7 * blind, "{blind} {hazard}");
}

#[test]
fn no_policy_beats_memoryless_failures() {
    // About 2,500 interruptions each, so 8 % is four standard errors.
    for rate in interruption_rates(failing(1.0, 200)) {
        assert!((rate * 200.0 - 1.0).abs() < 0.08, "{rate}");
    }
}

#[test]
fn repacking_keeps_hosts_full_as_tasks_leave() {
    let run = |interval| {
        let fleet = Fleet::planetlab(60).unwrap();
        let seconds = Distribution::uniform(0.0, 10.0 * HOUR).unwrap();
        let workload = Workload::new(80, mixed_sizes(), seconds).with_usage(Usage::Random);
        let controller = FrController::new(&fleet, Blind, Settings::default()).unwrap();
        let controller = controller.with_repack_interval(interval);
        simulation(fleet, controller, &[], &workload, (Time::MAX, 1)).finish(Time::MAX)
    };
    let (left, repacked) = (run(None), run(Some(Span::from_mins(5))));
    assert!(left.migrations.is_empty());
    assert!(repacked.energy < left.energy * 0.85);
}

#[test]
fn a_backup_takes_over_and_is_replaced() {
    // Hosts 0 to 2 fail in turn, so a task with one backup survives only if it is resupplied.
    let fleet = Fleet::planetlab(3).unwrap();
    let controller = FrController::new(&fleet, FailedFlag::default(), Settings::default()).unwrap();
    let outage = |turn: u32| {
        let down = Time::from_hours(1 + i64::from(turn));
        (HostId(turn % 3), down, down + Span::from_mins(30))
    };
    let outages = (0..6).map(outage);
    let mut simulation =
        Simulation::with_outages(fleet, Default::default(), controller, outages).unwrap();
    let work = Length::Work(Span::from_hours(8));
    let task = datacenter_sim::Task::new(mixed_sizes()[3]).with_length(work);
    let request = Request::new(Time::ZERO, [task.with_backups(1)]);
    simulation.submit(request).unwrap();
    let task = simulation.finish(Time::MAX).tasks[0];
    assert!(task.takeovers >= 2 && task.takeovers == task.interruptions);
    assert_eq!(task.lost_work, Span::ZERO);
}

#[test]
fn history_counts_up_to_the_start_and_no_further() {
    // Hosts 0 and 1 have failed, and host 2 is about to.
    let outage = |(host, hour)| {
        let down = Time::from_hours(hour);
        Outage::new(HostId(host), down, down + Span::from_mins(90))
    };
    let outages = [(0, -50), (1, -1), (2, 1)].map(outage);
    for (which, seed) in [1, 2].into_iter().flat_map(|w| (0..4).map(move |s| (w, s))) {
        let (fleet, settings) = (Fleet::planetlab(3).unwrap(), Settings::default());
        let controller = FrController::new(&fleet, ranking(which), settings.with_seed(seed));
        let controller = controller.unwrap().with_history(&outages);
        let mut simulation = Simulation::new(fleet, Default::default(), controller).unwrap();
        let whole = datacenter_sim::Task::new(VmSpec::new(1, Mips(1.0), Bytes::from_gib(4)));
        let mut hosts_in_use = |tasks| {
            let request = Request::new(simulation.now(), vec![whole.clone(); tasks]);
            simulation.submit(request).unwrap();
            simulation.step();
            let hosts = simulation.datacenter().hosts().iter();
            Vec::from_iter(hosts.map(|host| !host.is_empty()))
        };
        // To `fr-hazard` the 50 hours of host 2 are much like the 48.5 of host 0.
        let first = hosts_in_use(1);
        assert!(!first[1] && (first[2] || which == 2), "{first:?}");
        assert_eq!(hosts_in_use(2), [true; 3]);
    }
}

#[test]
fn a_stream_keeps_its_share_of_the_fleet_requested() {
    let fleet = Fleet::planetlab(40).unwrap();
    let whole = vec![VmSpec::new(1, Mips(1000.0), Bytes::from_gib(4))];
    let tasks = Workload::tasks_for_load(0.6, &fleet, &whole, 1);
    assert_eq!(tasks, 12);
    let workload = Workload::new(tasks, whole, Distribution::exponential(HOUR).unwrap())
        .with_primaries_per_request(3)
        .renewed_until(Time::from_hours(20));
    let requests = workload.requests(&fleet, &Streams::new(1)).unwrap();
    for now in [0, 7, 19].map(Time::from_hours) {
        let covers = |request: &&Request| {
            let Length::Work(work) = request.tasks[0].length else {
                panic!("a task has work");
            };
            (request.arrival..request.arrival + work).contains(&now)
        };
        assert_eq!(requests.iter().filter(covers).count(), 4);
    }
}

#[test]
fn empty_and_endless_workloads_are_refused() {
    let (fleet, streams) = (Fleet::planetlab(2).unwrap(), Streams::new(1));
    let of = |tasks| Workload::new(tasks, mixed_sizes(), Distribution::constant(0.0).unwrap());
    let endless = of(1).with_backups(999).renewed_until(Time::from_secs(1));
    for workload in [
        of(0),
        of(usize::MAX),
        of(1).with_primaries_per_request(0),
        endless,
    ] {
        assert!(workload.requests(&fleet, &streams).is_err());
    }
}

#[test]
fn a_stopped_controller_gives_up_on_a_request() {
    for is_stopped in [false, true] {
        let fleet = Fleet::planetlab(20).unwrap();
        let controller = FrController::new(&fleet, Blind, Settings::default()).unwrap();
        let controller = controller.with_stop_flag(std::sync::Arc::new(is_stopped.into()));
        let mut simulation = Simulation::new(fleet, Default::default(), controller).unwrap();
        let tasks = mixed_sizes().into_iter().map(datacenter_sim::Task::new);
        simulation.submit(Request::new(Time::ZERO, tasks)).unwrap();
        simulation.step();
        assert_eq!(simulation.waiting().count(), usize::from(is_stopped));
    }
}
