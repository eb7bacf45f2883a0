//! What is done to save time changes no result.

use std::num::NonZero;

use cloud_types::{HostId, Span, Time, VmId};
use datacenter_sim::cloudsim::{self, PlainRegression, Policy};
use datacenter_sim::detector::{
    Detector, HostLoad, InterquartileRange, LocalRegression, Threshold,
};
use datacenter_sim::selector::MinimumMigrationTime;
use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Workload};
use datacenter_sim::{
    Consolidator, Controller, Datacenter, Fleet, ForecastConsolidator, Overcommit, Replay,
    RequestId, Results, Settings, Simulate, Simulation, Threads,
};

type NewDetector = fn() -> Box<dyn Detector>;

const DETECTORS: [NewDetector; 5] = [
    || Box::new(Threshold::default()),
    || Box::new(LocalRegression::default()),
    || Box::new(LocalRegression::default().robust()),
    || Box::new(PlainRegression::default()),
    || Box::new(InterquartileRange::default()),
];

/// A detector that gives only its verdicts, so it is asked every time and shown every sample.
#[derive(Debug)]
struct Opaque(Box<dyn Detector>);

impl Detector for Opaque {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        self.0.is_overloaded(host)
    }
}

fn consolidator(detector: Box<dyn Detector>) -> Consolidator {
    Consolidator::new(detector, Box::new(MinimumMigrationTime))
}

fn workload(generator: Generator, hours: i64, threads: &Threads) -> Workload {
    let generator = generator.with_duration(Span::from_hours(hours));
    let traces = generator.generate_on(7, threads).unwrap();
    Workload::new(traces, &PLANETLAB_VM_TYPES, Span::from_mins(5)).unwrap()
}

fn replay<C: Controller>(
    workload: &Workload,
    hosts: usize,
    settings: &Settings,
    controller: C,
) -> Replay<C> {
    let (fleet, settings) = (Fleet::planetlab(hosts).unwrap(), settings.clone());
    Replay::new(
        fleet,
        settings.with_energy_bound(true),
        controller,
        workload,
    )
    .unwrap()
}

fn finish(replay: Replay<impl Controller>) -> Results {
    let Ok(results) = replay.finish();
    results
}

fn unlimited() -> Settings {
    Settings::default().with_memory_overcommit(Overcommit::Unlimited)
}

#[test]
fn passing_over_hosts_by_their_scores_is_the_same_as_asking() {
    let churn = Generator::new(700).with_mean_lifetime(Some(Span::from_hours(6)));
    let churn = workload(churn, 4, &Threads::default());
    let settings = [
        unlimited(),
        Settings::default().with_memory_overcommit(Overcommit::Ratio(4.0)),
        unlimited().with_cpu_overcommit(Some(6.0)),
        // The largest VMs take over a sample to migrate.
        unlimited().with_migration_link_share(0.04),
    ];
    for (settings, new) in settings
        .iter()
        .flat_map(|it| DETECTORS.map(|new| (it, new)))
    {
        let quick = finish(replay(&churn, 600, settings, consolidator(new())));
        let asked = finish(replay(
            &churn,
            600,
            settings,
            consolidator(Box::new(Opaque(new()))),
        ));
        assert!(
            quick == asked && quick.migrations.len() > 500,
            "{:?}",
            new()
        );
    }
}

#[test]
fn so_it_is_under_the_cloudsim_rules() {
    let (day, fleet) = (
        workload(Generator::new(200), 6, &Threads::default()),
        Fleet::planetlab(160),
    );
    let run = |detector| {
        let policy = Policy::Consolidate(detector, Box::new(MinimumMigrationTime));
        cloudsim::run(fleet.as_ref().unwrap(), &day, policy, &Settings::default()).unwrap()
    };
    for new in DETECTORS {
        assert!(run(new()) == run(Box::new(Opaque(new()))), "{:?}", new());
    }
}

/// Has a new consolidator make each tick, so that every history is summed afresh.
struct Forgetful(NewDetector, Consolidator);

impl Controller for Forgetful {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        self.1.supply(datacenter, request);
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        consolidator(self.0()).tick(datacenter);
    }

    fn tick_interval(&self) -> Option<Span> {
        self.1.tick_interval()
    }
}

#[test]
fn carrying_a_host_over_from_the_last_tick_is_the_same_as_taking_it_afresh() {
    let day = workload(Generator::new(150), 12, &Threads::default());
    let settings = Settings::default().with_memory_overcommit(Overcommit::Ratio(3.0));
    for (new, minutes) in DETECTORS.into_iter().zip([5, 5, 10, 2, 5]) {
        let timed = || consolidator(new()).with_interval(Span::from_mins(minutes));
        let carried = finish(replay(&day, 120, &settings, timed()));
        let afresh = finish(replay(&day, 120, &settings, Forgetful(new, timed())));
        assert!(
            carried == afresh && carried.migrations.len() > 100,
            "{:?}",
            new()
        );
    }
}

#[test]
fn every_vm_and_host_shows_its_trace_s_present_sample() {
    let churn = Generator::new(1100).with_mean_lifetime(Some(Span::from_hours(2)));
    let churn = workload(churn, 3, &Threads::default());
    let (fleet, controller) = (
        Fleet::planetlab(1000).unwrap(),
        ForecastConsolidator::default(),
    );
    let mut simulation = Simulation::new(fleet, Settings::default(), controller).unwrap();
    for request in churn.requests() {
        simulation.submit(request).unwrap();
    }
    for interval in 0..churn.intervals() {
        simulation.run_until(Time::from_secs(300 * interval as i64 + 299));
        let datacenter = simulation.datacenter();
        let demand = |vm: VmId| {
            let (trace, spec) = &churn.vms()[vm.index()];
            let demand = spec.demand().cpu * trace.load.at(interval - trace.first_interval);
            assert_eq!(datacenter.vm(vm).demand(), demand);
            demand.0
        };
        let power = |id: HostId| {
            let (host, curve) = (datacenter.host(id), datacenter.fleet().curve(id));
            let load =
                host.vms().iter().map(|&vm| demand(vm)).sum::<f64>() / host.spec().capacity().cpu.0;
            assert_eq!(host.load(), load);
            f64::from(host.is_on()) * curve.power(load.min(1.0)).0
        };
        let total: f64 = datacenter.fleet().ids().map(power).sum();
        assert!(total > 0.0 && (datacenter.power().0 - total).abs() < 1e-3);
    }
}

#[test]
fn a_large_fleet_gives_the_same_on_any_number_of_threads() {
    let run = |threads: usize| {
        let threads = Threads::new(NonZero::new(threads).unwrap());
        let churn = Generator::new(21_000).with_mean_lifetime(Some(Span::from_days(2)));
        let churn = workload(churn, 2, &threads);
        let controllers: [Box<dyn Controller>; 2] = [
            Box::new(ForecastConsolidator::default()),
            Box::new(consolidator(DETECTORS[1]())),
        ];
        let settings = Settings::default().with_memory_overcommit(Overcommit::Ratio(2.0));
        let run = |it| finish(replay(&churn, 16_000, &settings, it).with_threads(threads.clone()));
        (controllers.map(run), churn)
    };
    let alone = run(1);
    assert!(alone == run(3) && alone.0.iter().all(|run| run.migrations.len() > 100));
}
