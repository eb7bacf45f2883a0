//! What holds under the `physical` rules for any workload, outages, settings and policy.

use std::convert::Infallible;
use std::sync::Arc;

use cloud_types::{Bytes, HostId, Resources, Span, Time, VmId, Watts};
use datacenter_sim::choice::{FirstFit, HostChoice, PowerAwareBestFit, WorstFit};
use datacenter_sim::detector::{
    Detector, InterquartileRange, LocalRegression, MedianAbsoluteDeviation, Threshold,
};
use datacenter_sim::selector::{
    MaximumCorrelation, MinimumMigrationTime, MinimumUtilisation, RandomSelection, Selector,
};
use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Pattern, Trace, Workload};
use datacenter_sim::{
    Consolidator, Constraints, Controller, Datacenter, EventKind, Fleet, ForecastConsolidator,
    HostConstraints, HostType, Length, Load, Overcommit, Replay, Request, Results, Settings,
    Simulate, Simulation, StaticFit, StaticPlacement, Task, TaskId, TaskState, VmConstraints,
    cloudsim,
};
use power_model::{Formula, PowerCurve, Shape, Table};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sim_core::{Distribution, Stream, Streams};

const END: Time = Time::from_hours(6);
const HOSTS: usize = 10;

fn pick<T, const N: usize>(stream: &mut Stream, options: [T; N]) -> T {
    options.into_iter().nth(stream.below(N)).unwrap()
}

fn controller(stream: &mut Stream) -> Box<dyn Controller + Send> {
    let detectors: [Box<dyn Detector>; 5] = [
        Box::new(Threshold::default()),
        Box::new(InterquartileRange::default()),
        Box::new(MedianAbsoluteDeviation::default()),
        Box::new(LocalRegression::default()),
        Box::new(LocalRegression::default().robust()),
    ];
    let selectors: [Box<dyn Selector>; 4] = [
        Box::new(MinimumMigrationTime),
        Box::new(MinimumUtilisation),
        Box::new(MaximumCorrelation),
        Box::new(RandomSelection::new(1)),
    ];
    let choices: [Box<dyn HostChoice>; 3] = [
        Box::new(PowerAwareBestFit),
        Box::new(FirstFit),
        Box::new(WorstFit),
    ];
    match stream.below(16) {
        0 => Box::new(StaticPlacement::npa()),
        1 => Box::new(StaticPlacement::dvfs()),
        2 => Box::new(StaticFit::best()),
        3 => Box::new(StaticFit::worst()),
        4 => Box::new(StaticPlacement::decreasing()),
        5..9 => Box::new(
            ForecastConsolidator::new(pick(stream, [0.01, 1.0, 50.0]))
                .unwrap()
                .with_interval(Span::from_secs(pick(stream, [100, 300, 700]))),
        ),
        _ => Box::new(
            Consolidator::new(pick(stream, detectors), pick(stream, selectors))
                .with_host_choice(pick(stream, choices))
                .with_interval(Span::from_secs(pick(stream, [100, 300, 700]))),
        ),
    }
}

fn settings(stream: &mut Stream) -> Settings {
    let delay = |stream: &mut Stream| Span::from_secs(pick(stream, [0, 45, 400]));
    let overcommits = [
        Overcommit::Ratio(1.0),
        Overcommit::Ratio(1.5),
        Overcommit::UnlimitedAfterPlacement,
        Overcommit::Unlimited,
    ];
    Settings::default()
        .with_energy_bound(true)
        .with_cpu_overcommit(pick(stream, [None, None, Some(1.0), Some(2.5)]))
        .with_memory_overcommit(pick(stream, overcommits))
        .with_migration_link_share(pick(stream, [0.5, 0.02]))
        .with_wake_time(delay(stream))
        .with_idle_timeout(delay(stream))
        .with_restart_time(delay(stream))
        .with_takeover_time(delay(stream))
        .with_sleep_power(Watts(pick(stream, [0.0, 8.0])))
        .with_checkpoint_interval(pick(stream, [None, Some(Span::from_mins(7))]))
}

fn task(stream: &mut Stream) -> Task {
    let generator = Generator::new(1).with_duration(Span::from_hours(2));
    let generator = generator.with_pattern(pick(stream, [Pattern::Daily, Pattern::Uniform]));
    let trace = generator
        .generate(stream.below(1000) as u64)
        .unwrap()
        .remove(0);
    let span = Span::from_mins(stream.below(300) as i64);
    let lengths = [
        Length::Open,
        Length::Until(Time::ZERO + span),
        Length::Work(span),
    ];
    let disk = Bytes::from_gib(pick(stream, [1, 400]));
    Task::new(pick(stream, PLANETLAB_VM_TYPES).with_disk(disk))
        .with_load(pick(stream, [trace.load.clone(), trace.load, Load::full()]))
        .with_length(pick(stream, lengths))
        .with_backups(pick(stream, [0, 0, 0, 1, 2]))
}

/// A random run, and its number of tasks. Times are whole minutes, so that many coincide.
fn simulation(
    seed: u64,
    report_interval: Option<Span>,
) -> (Simulation<Box<dyn Controller + Send>>, usize) {
    let stream = &mut Streams::new(seed).stream("case", 0);
    let minute = |stream: &mut Stream, limit| Time::from_mins(stream.below(limit) as i64);
    let outages: Vec<_> = (0..stream.below(25))
        .map(|_| {
            let (host, down) = (HostId::from_index(stream.below(HOSTS)), minute(stream, 360));
            (host, down, down + Span::from_mins(pick(stream, [0, 3, 60])))
        })
        .collect();
    let fleet = Fleet::planetlab(HOSTS).unwrap();
    let settings = settings(stream).with_report_interval(report_interval);
    let mut simulation =
        Simulation::with_outages(fleet, settings, controller(stream), outages).unwrap();
    let mut count = 0;
    for _ in 0..=stream.below(16) {
        let tasks: Vec<Task> = (0..=stream.below(3)).map(|_| task(stream)).collect();
        count += tasks.len();
        simulation
            .submit(Request::new(minute(stream, 200), tasks))
            .unwrap();
    }
    (simulation, count)
}

fn check_hosts(datacenter: &Datacenter) {
    let settings = datacenter.settings();
    for (id, host) in datacenter.fleet().ids().zip(datacenter.hosts()) {
        let held = || {
            host.vms()
                .iter()
                .chain(host.incoming())
                .map(|&vm| datacenter.vm(vm))
        };
        let reserved: Resources = held().map(|vm| vm.spec().demand()).sum();
        assert_eq!(reserved, host.reserved());
        assert!(
            reserved.memory
                <= settings
                    .memory_overcommit
                    .migration_limit(host.spec().memory)
        );
        let cores: u64 = held().map(|vm| u64::from(vm.spec().cores)).sum();
        let most = |ratio| ratio * f64::from(host.spec().cores);
        assert!(cores as f64 <= settings.cpu_overcommit.map_or(f64::INFINITY, most));
        assert!(reserved.disk <= host.spec().disk);
        assert!(
            host.is_on() || host.is_empty(),
            "a host that is off runs something"
        );

        let mut tasks: Vec<TaskId> = held().map(|vm| vm.task()).collect();
        tasks.sort();
        assert!(
            tasks.windows(2).all(|pair| pair[0] != pair[1]),
            "copies share a host"
        );

        let curve = datacenter.fleet().curve(id);
        let (least, most) = match (host.is_on(), host.is_down()) {
            (true, _) => (curve.idle(), curve.peak()),
            (_, true) => (Watts::ZERO, Watts::ZERO),
            _ => (settings.sleep_power, settings.sleep_power),
        };
        assert!(least <= host.power() && host.power() <= most);
    }
}

fn check_tasks(datacenter: &Datacenter, tasks: usize) {
    let holders = |vm: VmId| {
        let ids = datacenter.fleet().ids();
        ids.filter(move |&host| datacenter.host(host).vms().contains(&vm))
    };
    for task in (0..tasks).map(TaskId) {
        let state = datacenter.task(task).state;
        for vm in datacenter.copies(task) {
            assert!(
                holders(vm).eq(datacenter.vm(vm).host()),
                "a VM is in two places or none"
            );
            assert!(state.is_live() || datacenter.vm(vm).host().is_none());
            assert_eq!(
                datacenter.vm(vm).is_backup(),
                vm != datacenter.primary(task)
            );
        }
        let host = datacenter.vm(datacenter.primary(task)).host();
        assert!(state != TaskState::Running || host.is_some());
    }
}

fn finish(seed: u64, report_interval: Option<Span>) -> Results {
    let (mut simulation, _) = simulation(seed, report_interval);
    simulation.run_until(END);
    simulation.results()
}

/// Three hours of a few VMs, some of which fall idle.
fn workload(seed: u64) -> Workload {
    let generator = Generator::new(1 + seed as usize % 12).with_duration(Span::from_hours(3));
    let traces = generator
        .with_pattern(Pattern::Uniform)
        .generate(seed)
        .unwrap();
    Workload::new(traces, &PLANETLAB_VM_TYPES, Span::from_mins(5)).unwrap()
}

/// A curve with a jump, which is neither convex nor a table.
#[derive(Debug)]
struct TwoSockets;

impl PowerCurve for TwoSockets {
    fn power(&self, load: f64) -> Watts {
        Watts(if load > 0.4567 { 90.0 } else { 20.0 } + 30.0 * load)
    }
}

/// The PlanetLab hosts, with any curves.
fn odd_fleet(stream: &mut Stream) -> Fleet {
    let planetlab = Fleet::planetlab(2).unwrap();
    let kind = |kind: &HostType| {
        let (idle, peak) = (Watts(pick(stream, [0.0, 5.0, 80.0])), Watts(150.0));
        let curves: [Arc<dyn PowerCurve>; 6] = [
            kind.curve().clone(),
            Arc::new(Formula::new(Shape::Linear, idle, peak).unwrap()),
            Arc::new(Formula::new(Shape::Cubic, idle, peak).unwrap()),
            Arc::new(Formula::new(Shape::SquareRoot, idle, peak).unwrap()),
            Arc::new(Table::new([(); 11].map(|()| 200.0 * stream.uniform())).unwrap()),
            Arc::new(TwoSockets),
        ];
        (HostType::new(*kind.spec(), pick(stream, curves)), HOSTS / 2)
    };
    Fleet::new(planetlab.types().iter().map(kind)).unwrap()
}

/// Three hours of VMs that come and go.
fn churning(stream: &mut Stream) -> Vec<Trace> {
    Generator::new(1 + stream.below(24))
        .with_duration(Span::from_hours(3))
        .with_pattern(pick(stream, [Pattern::Daily, Pattern::Uniform]))
        .with_mean_lifetime(pick(stream, [None, Some(Span::from_hours(1))]))
        .generate(stream.below(1000) as u64)
        .unwrap()
}

/// A run of `traces`, which take CloudSim's types in turn.
fn run_of(
    (fleet, settings): (Fleet, Settings),
    controller: Box<dyn Controller + Send>,
    traces: Vec<Trace>,
    outages: Vec<(HostId, Time, Time)>,
) -> Simulation<Box<dyn Controller + Send>> {
    let vms = traces
        .into_iter()
        .zip(PLANETLAB_VM_TYPES.into_iter().cycle());
    let workload = Workload::with_types(vms, Span::from_mins(5)).unwrap();
    let mut simulation = Simulation::with_outages(fleet, settings, controller, outages).unwrap();
    for request in workload.requests() {
        simulation.submit(request).unwrap();
    }
    simulation
}

fn outages_between(stream: &mut Stream, from: usize, to: usize) -> Vec<(HostId, Time, Time)> {
    let outage = |stream: &mut Stream| {
        let down = Time::from_mins((from + stream.below(to - from)) as i64);
        (
            HostId::from_index(stream.below(HOSTS)),
            down,
            down + Span::from_mins(20),
        )
    };
    (0..stream.below(4)).map(|_| outage(stream)).collect()
}

/// Two clusters, and VMs anywhere on the hosts whose cores are fast enough for all.
fn site(stream: &mut Stream, vms: usize) -> Constraints {
    let mut hosts = vec![HostConstraints::default(); HOSTS];
    for (index, host) in hosts.iter_mut().enumerate() {
        (host.cluster, host.closed) = (index / 6, stream.chance(0.1));
        (host.stays_on, host.limits) = (stream.chance(0.1), vec![5.0]);
    }
    let vm = |_| {
        let mut vm = VmConstraints::on(HostId::from_index(1 + 2 * stream.below(HOSTS / 2)));
        vm.pinned = stream.chance(0.1);
        vm.anti_affinity
            .extend(stream.chance(0.3).then(|| stream.below(2)));
        vm.allowed = stream.chance(0.1).then(|| [1, 2, 3, 7].map(HostId).into());
        vm.needs = vec![pick(stream, [0.0, 1.0, 2.0])];
        vm
    };
    Constraints::new(hosts, (0..vms).map(vm).collect())
}

/// Steps and pauses a run at random, up to twice its length, and finishes it.
fn finish_with_pauses(
    mut run: impl Simulate<Time = Time, Output = Results, Error = Infallible> + Send + 'static,
    seed: u64,
) -> Results {
    let stream = &mut Streams::new(seed).stream("pauses", 0);
    for _ in 0..stream.below(60) {
        let (now, next, progress) = (run.now(), run.next_time(), run.progress().unwrap());
        if stream.chance(0.8) {
            assert_eq!(run.step(), Ok(next));
            assert_eq!(run.now(), next.unwrap_or(now));
        } else {
            let reach = pick(stream, [10, 30, 100, 360]);
            let time = Time::from_mins(stream.below(reach) as i64);
            let Ok(()) = run.run_until(time);
            assert!(run.next_time().is_none_or(|next| next > time));
        }
        assert!((progress..=1.0).contains(&run.progress().unwrap()));
    }
    let Ok(results) = run.finish();
    results
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_rules_hold_after_every_step_and_energy_is_the_integral_of_power(seed: u64) {
        let (mut simulation, tasks) = simulation(seed, None);
        let mut energy = 0.0;
        while simulation.now() < END {
            let hosts = simulation.datacenter().hosts().iter();
            let (power, before) = (hosts.map(|host| host.power()).sum::<Watts>(), simulation.now());
            let Some(now) = simulation.step() else { break };
            energy += (power * (now - before)).0;
            check_hosts(simulation.datacenter());
            check_tasks(simulation.datacenter(), tasks);
        }
        prop_assert!((simulation.results().energy.0 - energy).abs() <= 1e-9 * energy);
    }

    #[test]
    fn work_and_time_are_conserved(seed: u64) {
        let (mut simulation, tasks) = simulation(seed, None);
        simulation.run_until(END);
        let results = simulation.results();
        prop_assert_eq!(results.tasks.len(), tasks);
        for task in &results.tasks {
            let end = task.ended.unwrap_or(END);
            prop_assert_eq!(task.uptime + task.downtime, end - task.started.unwrap_or(end));
            let (done, rounding) = (task.work_done + task.lost_work, Span::from_micros(1));
            prop_assert!(done <= task.uptime + rounding);
            prop_assert!(results.sla.overall > 0.0 || done == task.uptime);
            if let (Length::Work(work), TaskState::Finished) = (task.length, task.state) {
                prop_assert_eq!(task.work_done, work);
            }
        }
    }

    #[test]
    fn a_host_sends_one_vm_at_a_time_and_receives_one(seed: u64) {
        let migrations = finish(seed, None).migrations;
        for (position, a) in migrations.iter().enumerate() {
            for b in migrations[..position].iter().filter(|b| a.from == b.from || a.to == b.to) {
                prop_assert!(a.start.max(b.start) >= a.end.min(b.end), "{a:?} and {b:?}");
            }
        }
    }

    #[test]
    fn the_reporting_interval_changes_no_total(seed: u64, seconds in 10..5000_i64) {
        let mut reported = finish(seed, Some(Span::from_secs(seconds)));
        let series = std::mem::take(&mut reported.series);
        prop_assert_eq!(&reported, &finish(seed, None));

        let energy: f64 = series.iter().map(|p| (p.power * (p.end - p.start)).0).sum();
        prop_assert!((energy - reported.energy.0).abs() <= 1e-9 * energy);
        let migrations: usize = series.iter().map(|period| period.migrations).sum();
        prop_assert_eq!(migrations, reported.migrations.len());
    }

    #[test]
    fn a_stepped_run_equals_an_uninterrupted_one(seed: u64, seconds in 10..5000_i64) {
        let reports = Some(Span::from_mins(17));
        let (mut stepped, _) = simulation(seed, reports);
        while stepped.now() < END {
            stepped.run_before(END.min(stepped.now() + Span::from_secs(seconds)));
        }
        stepped.run_until(END);
        prop_assert_eq!(format!("{:?}", stepped.results()), format!("{:?}", finish(seed, reports)));
    }

    #[test]
    fn a_replay_covers_its_workload_wherever_it_pauses(seed: u64) {
        let (fleet, workload) = (Fleet::planetlab(HOSTS).unwrap(), workload(seed));
        let stream = || Streams::new(seed).stream("case", 0);
        let settings = settings(&mut stream()).with_report_interval(Some(Span::from_mins(17)));
        let mut whole =
            Simulation::new(fleet.clone(), settings.clone(), controller(&mut stream())).unwrap();
        for request in workload.requests() {
            whole.submit(request).unwrap();
        }
        whole.run_before(workload.end());
        let replay: Replay =
            Replay::new(fleet, settings, controller(&mut stream()), &workload).unwrap();
        prop_assert_eq!(Ok(finish_with_pauses(replay, seed)), Simulate::finish(whole));
    }

    #[test]
    fn a_cloudsim_replay_equals_a_run_wherever_it_pauses(seed: u64, which in 0..3) {
        let (fleet, workload) = (Fleet::planetlab(HOSTS).unwrap(), workload(seed));
        let policy = || match which {
            0 => cloudsim::Policy::Dvfs,
            _ => cloudsim::Policy::Consolidate(
                Box::new(Threshold::default()),
                Box::new(RandomSelection::new(seed)),
            ),
        };
        let settings = Settings::default();
        let whole = cloudsim::run(&fleet, &workload, policy(), &settings).unwrap();
        let replay = cloudsim::Replay::new(&fleet, Arc::new(workload), policy(), &settings);
        prop_assert_eq!(finish_with_pauses(replay.unwrap(), seed), whole);
    }

    #[test]
    fn energy_is_never_under_the_bound(seed: u64) {
        let stream = &mut Streams::new(seed).stream("case", 0);
        let (fleet, traces) = (odd_fleet(stream), churning(stream));
        let site = stream.chance(0.3).then(|| site(stream, traces.len()).into());
        let warm_up = Span::from_mins(pick(stream, [0, 7, 60]));
        let settings = settings(stream).with_warm_up(warm_up).with_constraints(site);
        let outages = outages_between(stream, 0, 180);
        let mut simulation = run_of((fleet, settings), controller(stream), traces, outages);
        simulation.run_before(Time::from_hours(3));
        for results in [simulation.results(), finish(seed, None)] {
            prop_assert!(results.energy_bound.unwrap() <= results.energy);
        }
    }

    #[test]
    fn energy_is_never_under_the_bound_under_the_cloudsim_rules(seed: u64) {
        let stream = &mut Streams::new(seed).stream("case", 0);
        let thr_mu = cloudsim::Policy::Consolidate(Box::new(Threshold::default()), Box::new(MinimumUtilisation));
        let policy = pick(stream, [cloudsim::Policy::Npa, cloudsim::Policy::Dvfs, thr_mu]);
        let results = cloudsim::run(&odd_fleet(stream), &workload(seed), policy, &settings(stream)).unwrap();
        prop_assert!(results.energy_bound.unwrap() <= results.energy);
    }

    #[test]
    fn no_decision_depends_on_the_future(seed: u64, cut in 1..30_usize) {
        let decisions = |future: u64| {
            let stream = &mut Streams::new(seed).stream("case", 0);
            let other = &mut Streams::new(seed).stream("future", future);
            let mut traces = churning(stream);
            // Every sample, departure and arrival after the cut is drawn afresh, and there are more VMs.
            for trace in traces.iter_mut().filter(|trace| trace.end_interval() >= cut) {
                let mut samples = trace.load.percent().to_vec();
                samples.truncate(cut.saturating_sub(trace.first_interval));
                trace.first_interval += if samples.is_empty() { other.below(5) } else { 0 };
                samples.extend((0..=other.below(20)).map(|_| 100.0 * other.uniform() as f32));
                trace.load = Load::from_percent(samples).unwrap();
            }
            traces.extend(churning(other).into_iter().map(|trace| trace.with_first_interval(cut)));
            let outages = [outages_between(stream, 0, 5 * cut), outages_between(other, 5 * cut, 200)];
            let system = (Fleet::planetlab(HOSTS).unwrap(), settings(stream));
            let mut simulation = run_of(system, controller(stream), traces, outages.concat());
            simulation.run_before(Time::from_mins(5 * cut as i64));
            (simulation.take_events(), simulation.results().migrations)
        };
        prop_assert_eq!(decisions(0), decisions(1));
    }

    #[test]
    fn every_policy_starts_from_the_site_s_placement_and_keeps_its_rules(seed: u64) {
        let stream = &mut Streams::new(seed).stream("case", 0);
        let traces = churning(stream);
        let site = Arc::new(site(stream, traces.len()));
        let system = (Fleet::planetlab(HOSTS).unwrap(), settings(stream).with_constraints(Some(site.clone())));
        let mut simulation = run_of(system, controller(stream), traces, Vec::new());
        while simulation.step().is_some_and(|now| now < Time::from_hours(3)) {
            let mut choices = Vec::new();
            for event in simulation.take_events() {
                if let EventKind::Started(task, host) = event.kind && site.vms[task.0].host != Some(host) {
                    prop_assert!(event.time > Time::ZERO && !site.vms[task.0].pinned);
                    choices.push((VmId::from_index(task.0), host));
                }
            }
            let datacenter = simulation.datacenter();
            for (id, host) in datacenter.fleet().ids().zip(datacenter.hosts()) {
                prop_assert!(host.is_on() || !site.hosts[id.index()].stays_on);
                choices.extend(host.incoming().iter().map(|&vm| (vm, id)));
            }
            for (vm, id) in choices {
                let (own, rules, host) = (&site.vms[vm.index()], &site.hosts[id.index()], datacenter.host(id));
                prop_assert!(!own.pinned && !rules.closed);
                prop_assert_eq!(rules.cluster, site.hosts[own.host.unwrap().index()].cluster);
                prop_assert!(own.allowed.as_ref().is_none_or(|allowed| allowed.contains(&id)));
                if own.host == Some(id) {
                    // A VM that returns may be joined by the others that the site has there.
                    continue;
                }
                let others = host.vms().iter().chain(host.incoming()).filter(|&&other| other != vm);
                let others = Vec::from_iter(others.map(|other| &site.vms[other.index()]));
                let clashes = |group| others.iter().any(|other| other.anti_affinity.contains(group));
                prop_assert!(!own.anti_affinity.iter().any(clashes));
                let taken: f64 = others.iter().map(|other| other.needs[0]).sum();
                prop_assert!(own.needs[0] == 0.0 || own.needs[0] + taken <= 5.0);
            }
        }
    }

    #[test]
    fn best_and_worst_fit_agree_with_a_scan(seed: u64, best: bool, ratio in proptest::option::of(1..4_u32)) {
        let stream = &mut Streams::new(seed).stream("case", 0);
        let policy = if best { StaticFit::best() } else { StaticFit::worst() };
        let settings = Settings::default().with_cpu_overcommit(ratio.map(f64::from));
        let mut simulation = Simulation::new(Fleet::planetlab(23).unwrap(), settings, policy).unwrap();
        for index in 0..100 {
            let spec = pick(stream, PLANETLAB_VM_TYPES);
            let rank = |(id, host): (usize, &datacenter_sim::Host)| {
                let (size, after) = (host.spec(), host.reserved() + spec.demand());
                let left = match ratio {
                    Some(ratio) => i64::from(ratio * size.cores) - host.reserved_cores() as i64 - 1,
                    None => (size.capacity().cpu - after.cpu).0 as i64,
                };
                let order = (if best { left } else { -left }, size.memory - after.memory);
                (size.can_hold(&spec) && left >= 0 && after.memory <= size.memory)
                    .then_some((host.is_empty(), (!host.is_empty()).then_some(order), id))
            };
            let expected = simulation.datacenter().hosts().iter().enumerate().filter_map(rank).min();
            let request = simulation.submit(Request::new(Time::ZERO, [Task::new(spec)])).unwrap();
            simulation.run_until(Time::ZERO);
            let host = simulation.datacenter().vm(VmId(index)).host();
            prop_assert_eq!(host.map(HostId::index), expected.map(|(.., id)| id));
            if host.is_none() || stream.chance(0.3) {
                simulation.cancel(request);
            }
        }
    }

    #[test]
    fn forecast_leaves_a_vm_waiting_only_if_a_scan_finds_no_room(seed: u64) {
        let stream = &mut Streams::new(seed).stream("case", 0);
        let (fleet, policy) = (Fleet::planetlab(31).unwrap(), ForecastConsolidator::default());
        let mut simulation = Simulation::new(fleet, settings(stream), policy).unwrap();
        for index in 0..200 {
            let size = pick(stream, PLANETLAB_VM_TYPES).with_disk(Bytes::from_gib(pick(stream, [1, 1, 400])));
            let load = Load::from_percent([pick(stream, [0.0, 25.0, 50.0])]).unwrap();
            let request = simulation.submit(Request::new(Time::ZERO, [Task::new(size).with_load(load)])).unwrap();
            simulation.run_until(Time::ZERO);
            let (datacenter, vm) = (simulation.datacenter(), VmId(index));
            let has_room = |id| {
                let host = datacenter.host(id);
                let demand = host.vms().iter().chain([&vm]).map(|&vm| datacenter.vm(vm).demand().0);
                datacenter.check_place(vm, id).is_ok() && demand.sum::<f64>() <= host.spec().capacity().cpu.0
            };
            prop_assert!(!datacenter.fleet().ids().any(has_room));
            if datacenter.vm(vm).is_waiting() || stream.chance(0.2) {
                simulation.cancel(request);
            }
        }
    }

    /// The index of hosts against its naive twin.
    #[test]
    fn first_fit_agrees_with_a_scan(seed: u64) {
        let stream = &mut Streams::new(seed).stream("case", 0);
        let (fleet, dvfs) = (Fleet::planetlab(37).unwrap(), StaticPlacement::dvfs());
        let mut simulation = Simulation::new(fleet, Settings::default(), dvfs).unwrap();
        for index in 0..120 {
            let spec = pick(stream, PLANETLAB_VM_TYPES);
            let datacenter = simulation.datacenter();
            let expected = datacenter.hosts().iter().position(|host| {
                let after = host.reserved() + spec.demand();
                host.spec().can_hold(&spec) && after.fits_in(host.spec().capacity())
            });
            let request = simulation.submit(Request::new(Time::ZERO, [Task::new(spec)])).unwrap();
            simulation.run_until(Time::ZERO);
            let host = simulation.datacenter().vm(VmId(index)).host();
            prop_assert_eq!(host.map(HostId::index), expected);
            if host.is_none() || stream.chance(0.3) {
                simulation.cancel(request);
            }
        }
    }
}

#[test]
fn the_random_cases_reach_the_rare_paths() {
    let runs: Vec<Results> = (0..40).map(|seed| finish(seed, None)).collect();
    let migrations = || runs.iter().flat_map(|run| &run.migrations);
    let tasks = || runs.iter().flat_map(|run| &run.tasks);
    assert!(migrations().any(|migration| migration.abandoned));
    assert!(migrations().any(|migration| migration.start > migration.ordered));
    assert!(tasks().any(|task| task.takeovers > 0));
    assert!(tasks().any(|task| task.lost_work > Span::ZERO));
    assert!(tasks().any(|task| task.started.is_none()));
}

#[test]
fn a_host_s_availability_tends_to_uptime_over_uptime_and_repair() {
    let end = Time::from_days(3650);
    let stream = &mut Streams::new(1).stream("outages", 0);
    let mut hours =
        |mean| Span::from_hours_f64(Distribution::exponential(mean).unwrap().sample(stream));
    let (mut outages, mut up) = (Vec::new(), Time::ZERO);
    while up < end {
        let down = up + hours(9.0);
        up = down + hours(1.0);
        outages.push((HostId(0), down, up));
    }
    let settings = Settings::default().with_restart_time(Span::ZERO);
    let (fleet, dvfs) = (Fleet::planetlab(1).unwrap(), StaticPlacement::dvfs());
    let mut simulation = Simulation::with_outages(fleet, settings, dvfs, outages).unwrap();
    let task = Task::new(PLANETLAB_VM_TYPES[3]);
    simulation.submit(Request::new(Time::ZERO, [task])).unwrap();
    let results = simulation.finish(end);
    assert!((results.host_availability - 0.9).abs() < 0.005);
    assert!((results.availability().unwrap() - results.host_availability).abs() < 1e-9);
}

#[test]
fn a_replay_keeps_only_the_events_of_its_last_step() {
    let (fleet, dvfs) = (Fleet::planetlab(HOSTS).unwrap(), StaticPlacement::dvfs());
    let controller =
        Consolidator::new(Box::new(Threshold::default()), Box::new(MinimumUtilisation));
    let mut replay = Replay::new(fleet.clone(), Settings::default(), dvfs, &workload(3)).unwrap();
    let Ok(_) = replay.step();
    assert_eq!(replay.simulation_mut().take_events().len(), 4);
    let mut replay = Replay::new(fleet, Settings::default(), controller, &workload(3)).unwrap();
    let Ok(()) = replay.run_until(Time::from_hours(1));
    assert_eq!(replay.simulation_mut().take_events(), []);
}
