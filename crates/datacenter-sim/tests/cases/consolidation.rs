//! What the built-in controllers and generators achieve.

use cloud_types::{Bytes, HostId, Span, Time, VmId};
use datacenter_sim::choice::{FirstFit, HostChoice, PowerAwareBestFit, WorstFit};
use datacenter_sim::detector::{Detector, HostLoad, Threshold};
use datacenter_sim::selector::{
    MaximumCorrelation, MinimumMigrationTime, MinimumUtilisation, RandomSelection, Resident,
    Selector,
};
use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Pattern, Trace, Workload};
use datacenter_sim::{
    Consolidator, Controller, Datacenter, Fleet, Load, Overcommit, Request, RequestId, Results,
    Settings, Simulation, StaticPlacement, Task,
};

fn thr_mmt() -> Consolidator {
    Consolidator::new(
        Box::new(Threshold::default()),
        Box::new(MinimumMigrationTime),
    )
}

fn run_day(controller: impl Controller, overcommit: Overcommit) -> Results {
    let traces = Generator::new(60).generate(1).unwrap();
    let workload = Workload::new(traces, &PLANETLAB_VM_TYPES, Span::from_mins(5)).unwrap();
    let settings = Settings::default().with_memory_overcommit(overcommit);
    let mut day = Simulation::new(Fleet::planetlab(50).unwrap(), settings, controller).unwrap();
    for request in workload.requests() {
        day.submit(request).unwrap();
    }
    day.run_before(workload.end());
    day.results()
}

#[test]
fn consolidation_saves_most_where_memory_allows_it() {
    let enforced = Overcommit::Ratio(1.0);
    let runs = [
        run_day(StaticPlacement::npa(), enforced),
        run_day(StaticPlacement::dvfs(), enforced),
        run_day(thr_mmt(), Overcommit::Ratio(2.0)),
        run_day(thr_mmt(), Overcommit::UnlimitedAfterPlacement),
    ];
    assert_eq!(runs[0].energy.0, 50.0 * 126.0 * 86_400.0);
    assert!(
        runs.windows(2)
            .all(|pair| pair[1].energy < pair[0].energy * 0.9)
    );
    assert!(runs.iter().all(|run| run.vms_alive == 60));
}

#[test]
fn an_overloaded_host_sheds_a_vm_and_takes_it_back_when_calm() {
    let load = Load::from_percent([10.0, 10.0, 100.0, 100.0, 10.0, 10.0]).unwrap();
    let task = Task::new(PLANETLAB_VM_TYPES[0]).with_load(load);
    let fleet = Fleet::planetlab(4).unwrap();
    let mut simulation = Simulation::new(fleet, Settings::default(), thr_mmt()).unwrap();
    simulation
        .submit(Request::new(Time::ZERO, [task.clone(), task]))
        .unwrap();
    let active = [4, 9, 14, 19, 24].map(|minute| {
        simulation.run_until(Time::from_mins(minute));
        let hosts = simulation.datacenter().hosts();
        hosts.iter().filter(|host| host.is_on()).count()
    });
    assert_eq!(active, [2, 1, 2, 2, 1]);
}

/// THR, which checks that the summed history follows each VM that is counted in or out.
#[derive(Debug)]
struct Auditor;

impl Detector for Auditor {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        // At time 0, VMs count at their full size.
        if let [present, _, ..] = host.history {
            assert!((present - host.load).abs() < 1e-9, "{host:?}");
        }
        host.load > 0.8
    }
}

#[test]
fn a_detector_s_history_starts_with_the_load_that_it_is_shown() {
    let audited = Consolidator::new(Box::new(Auditor), Box::new(MinimumMigrationTime));
    let results = run_day(audited, Overcommit::Unlimited);
    assert!(results.migrations.len() > 100);
    assert_eq!(results, run_day(thr_mmt(), Overcommit::Unlimited));
}

#[test]
fn a_host_is_emptied_if_its_vm_fits_another_to_the_byte() {
    let migrations = |excess: u64| {
        let fleet = Fleet::planetlab(4).unwrap();
        let mut simulation = Simulation::new(fleet, Settings::default(), thr_mmt()).unwrap();
        let half = Bytes::from_gib(2).0;
        let tasks = [half - 1, half + 1 + excess].map(|memory| {
            let mut spec = PLANETLAB_VM_TYPES[0];
            spec.memory = Bytes(memory);
            Task::new(spec).with_load(Load::from_percent([10.0]).unwrap())
        });
        simulation.submit(Request::new(Time::ZERO, tasks)).unwrap();
        simulation.finish(Time::from_hours(1)).migrations.len()
    };
    assert_eq!([migrations(0), migrations(1)], [1, 0]);
}

/// Puts the first three VMs on hosts 1, 2 and 3, and leaves the rest to another controller.
struct AfterSetUp(StaticPlacement);

impl Controller for AfterSetUp {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        for (vm, host) in (0..).zip([1, 2, 3]) {
            datacenter.place(VmId(vm), HostId(host)).unwrap();
        }
        self.0.supply(datacenter, request);
    }
}

/// Host 0 sleeps. On the others 500 MIPS more add 5.4 W (host 1, at 38 %), 4.4 W (host 2, at
/// 13 %) and 3.8 W (host 3, at 19 %).
#[test]
fn each_host_choice_picks_its_own_target() {
    let target = |choice: Box<dyn HostChoice>| {
        let controller = AfterSetUp(StaticPlacement::dvfs().with_host_choice(choice));
        let fleet = Fleet::planetlab(6).unwrap();
        let mut simulation = Simulation::new(fleet, Settings::default(), controller).unwrap();
        let [_, large, medium, small] = PLANETLAB_VM_TYPES.map(Task::new);
        let tasks = [large, small.clone(), medium, small];
        simulation.submit(Request::new(Time::ZERO, tasks)).unwrap();
        simulation.run_until(Time::ZERO);
        simulation.datacenter().vm(VmId(3)).host().unwrap()
    };
    assert_eq!(target(Box::new(FirstFit)), HostId(0));
    assert_eq!(target(Box::new(PowerAwareBestFit)), HostId(3));
    assert_eq!(target(Box::new(WorstFit)), HostId(2));
}

#[test]
fn each_selector_picks_its_own_vm() {
    // The third history is nearly the sum of the first two, and the last is unrelated.
    let histories = [
        [0.1, 0.3, 0.1, 0.3, 0.1, 0.3, 0.1, 0.3],
        [0.2, 0.2, 0.4, 0.4, 0.2, 0.2, 0.4, 0.4],
        [0.31, 0.5, 0.49, 0.7, 0.3, 0.52, 0.5, 0.69],
        [0.6, 0.5, 0.6, 0.6, 0.9, 0.8, 0.9, 0.7],
    ];
    let residents: Vec<Resident> = (PLANETLAB_VM_TYPES.into_iter().zip(histories))
        .map(|(spec, history)| {
            let demand = spec.core_speed * history[0];
            Resident::new(VmId(0), spec, demand, history.into_iter().collect())
        })
        .collect();
    assert_eq!(MinimumMigrationTime.select(&residents), 3);
    assert_eq!(MinimumUtilisation.select(&residents), 0);
    assert_eq!(MaximumCorrelation.select(&residents), 2);
    let mut random = RandomSelection::new(1);
    let picks: Vec<usize> = (0..40).map(|_| random.select(&residents)).collect();
    assert!((0..4).all(|position| picks.contains(&position)));
}

#[test]
fn generated_traces_depend_on_the_seed_and_not_on_their_number() {
    let generate = |vms, seed| Generator::new(vms).generate(seed).unwrap();
    assert_eq!(generate(3, 1), generate(5, 1)[..3]);
    assert_ne!(generate(3, 1), generate(3, 2));
}

#[test]
fn generated_traces_have_their_stated_means_and_population() {
    for (pattern, mean) in [(Pattern::Daily, 17.0), (Pattern::Uniform, 50.0)] {
        let generator = Generator::new(300).with_pattern(pattern);
        let generator = generator.with_mean_lifetime(Some(Span::from_hours(4)));
        let traces = generator.generate(1).unwrap();
        let samples = traces.iter().flat_map(|trace| trace.load.percent());
        let measured = samples.map(|&sample| f64::from(sample)).sum::<f64>() / (300.0 * 288.0);
        assert!((measured - mean).abs() < 1.5, "{measured}");
        let at_noon = |trace: &&Trace| (trace.first_interval..trace.end_interval()).contains(&144);
        assert_eq!(traces.iter().filter(at_noon).count(), 300);
        assert!((1900..2300).contains(&traces.len()));
    }
    assert!(Generator::new(usize::MAX).generate(1).is_err());
}
