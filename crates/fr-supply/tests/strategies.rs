//! Every strategy under the same requests and outages.

use cloud_types::{Bytes, HostId, Mips, Span, Time, VmId, VmSpec};
use datacenter_sim::workload::PLANETLAB_VM_TYPES;
use datacenter_sim::{
    Controller, Datacenter, Fleet, Length, Load, Request, Results, Task, TaskId, TaskState,
};
use failure_model::{Cause, Lifetime, Outage, Racks, Scope, assemble};
use fr_supply::{
    Blind, FailedFlag, ForecastController, FrController, Hazard, RandomAllocation, Ranking, Replay,
    Settings, Simulate, Usage, Workload,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sim_core::{Distribution, Streams};

const HOUR: f64 = 3600.0;
const RACK: usize = 4;
const STRATEGIES: [&str; 6] = [
    "blind",
    "fr",
    "fr:expiry",
    "fr-hazard",
    "fr-forecast",
    "random",
];

#[derive(Clone)]
struct World {
    fleet: Fleet,
    physics: datacenter_sim::Settings,
    requests: Vec<Request>,
    outages: Vec<Outage>,
}

impl World {
    /// A stream of tasks on 16 hosts that fail often, singly and by the rack, for 12 hours.
    fn new(tasks: usize, backups: u32, seed: u64) -> Self {
        let (fleet, streams) = (
            Fleet::planetlab(16).unwrap().with_subnets_of(8),
            Streams::new(seed),
        );
        let until = Time::from_hours(12);
        let seconds = Distribution::uniform(0.0, 4.0 * HOUR).unwrap();
        let workload = Workload::new(tasks, PLANETLAB_VM_TYPES.into(), seconds)
            .with_backups(backups)
            .with_usage(Usage::Random)
            .renewed_until(until);
        let failing = |shape| {
            let (scale, mean) = (Span::from_hours(14), Span::from_mins(40));
            Cause::new(
                Lifetime::Weibull { shape, scale },
                Lifetime::Exponential { mean },
            )
        };
        let causes = [
            failing(0.6),
            failing(1.0).with_scope(Scope::Rack(RACK as u32)),
        ];
        let specs: Vec<_> = fleet.ids().map(|id| fleet.spec(id)).collect();
        Self {
            requests: workload.requests(&fleet, &streams).unwrap(),
            outages: assemble(&causes, None, &specs, Span::from_hours(9), until, &streams).unwrap(),
            physics: Default::default(),
            fleet,
        }
    }

    /// One batch on hosts that never fail.
    fn calm(hosts: usize, tasks: Vec<Task>) -> Self {
        Self {
            fleet: Fleet::planetlab(hosts).unwrap(),
            physics: Default::default(),
            requests: vec![Request::new(Time::ZERO, tasks)],
            outages: Vec::new(),
        }
    }

    fn racks(&self) -> Racks {
        Racks::of_size(self.fleet.host_count(), RACK)
    }

    fn forecast(&self) -> ForecastController {
        let controller =
            ForecastController::new(&self.fleet, Hazard::default(), Settings::default());
        controller
            .unwrap()
            .with_racks(self.racks())
            .with_history(&self.outages)
    }

    fn replay(&self, strategy: &str) -> Replay {
        let fr = |ranking: Box<dyn Ranking>| -> Box<dyn Controller + Send> {
            let fr = FrController::new(&self.fleet, ranking, Settings::default()).unwrap();
            Box::new(fr.with_racks(self.racks()).with_history(&self.outages))
        };
        self.replay_with(match strategy {
            "blind" => fr(Box::new(Blind)),
            "fr" => fr(Box::<FailedFlag>::default()),
            "fr:expiry" => fr(Box::new(
                FailedFlag::default()
                    .with_expiry(Span::from_hours(2))
                    .unwrap(),
            )),
            "fr-hazard" => fr(Box::<Hazard>::default()),
            "fr-forecast" => Box::new(self.forecast()),
            _ => Box::new(RandomAllocation::new(1)),
        })
    }

    fn replay_with(&self, controller: Box<dyn Controller + Send>) -> Replay {
        let Self {
            fleet,
            physics,
            requests,
            outages,
        } = self.clone();
        Replay::new(
            fleet,
            physics,
            controller,
            &requests,
            &outages,
            Time::from_days(9),
        )
        .unwrap()
    }

    /// The same until `cut`. After it, every load, length, arrival, failure and repair is `other`'s.
    fn with_future_of(&self, other: &Self, cut: Time, ended: &[bool]) -> Self {
        let mut world = self.clone();
        world.requests.retain(|request| request.arrival <= cut);
        for (request, &has_ended) in world.requests.iter_mut().zip(ended) {
            let task = &mut request.tasks[0];
            let interval = |time: Time| time.as_micros() / Span::from_mins(5).as_micros();
            let seen = (interval(cut) - interval(request.arrival)) as usize + 1;
            let samples = task.load.percent().iter().enumerate();
            let samples = samples.map(|(at, &share)| if at < seen { share } else { 100.0 - share });
            task.load = Load::from_percent(samples).unwrap();
            if let (Length::Work(work), false) = (task.length, has_ended) {
                task.length = Length::Work(work + Span::from_hours(7));
            }
        }
        let later = other
            .requests
            .iter()
            .filter(|request| request.arrival > cut);
        world.requests.extend(later.cloned());
        world.outages.retain(|outage| outage.down <= cut);
        for outage in world.outages.iter_mut().filter(|outage| outage.up > cut) {
            outage.up += Span::from_hours(3);
        }
        world
            .outages
            .extend(other.outages.iter().filter(|outage| outage.down > cut));
        world.outages = failure_model::merge(world.outages);
        world
    }
}

/// Where each VM is and where it is going, after each step at which that has changed.
type Decisions = Vec<(Time, Vec<(Vec<VmId>, Vec<VmId>)>)>;

fn decisions(replay: &mut Replay, until: Time) -> Decisions {
    let mut decisions = Decisions::new();
    while replay.next_time().is_some_and(|next| next <= until) {
        let Ok(_) = replay.step();
        let hosts = replay.simulation().datacenter().hosts().iter();
        let state =
            Vec::from_iter(hosts.map(|host| (host.vms().to_vec(), host.incoming().to_vec())));
        if decisions.last().is_none_or(|(_, last)| *last != state) {
            decisions.push((replay.now(), state));
        }
    }
    decisions
}

fn results(replay: Replay) -> Results {
    let Ok(report) = replay.finish();
    report.results
}

/// Whether two copies of a task are to share a rack while a whole other rack stands empty.
fn shares_a_rack_needlessly(datacenter: &Datacenter, racks: &Racks, task: TaskId) -> bool {
    let copies = datacenter.copies(task).map(|vm| datacenter.vm(vm));
    let hosts = copies.filter_map(|vm| vm.migrating_to().or(vm.host()));
    let mut held: Vec<usize> = hosts.map(|host| racks.rack_of(host)).collect();
    held.sort_unstable();
    let is_free =
        |host: &HostId| datacenter.host(*host).is_empty() && !datacenter.host(*host).is_down();
    let mut others = (0..racks.count()).filter(|rack| !held.contains(rack));
    // The odd hosts are the ones that hold any VM.
    !held.is_sorted_by(|a, b| a < b)
        && others.any(|rack| {
            racks
                .hosts_in(rack)
                .iter()
                .any(|host| host.0 % 2 == 1 && is_free(host))
        })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_decision_changes_when_the_future_does(
        tasks in 4..20_usize, backups in 0..2_u32, minute in 30..400_i64, seed in 0..1000_u64,
    ) {
        let (world, other) = (World::new(tasks, backups, seed), World::new(tasks, backups, seed + 1));
        let (cut, end) = (Time::from_mins(minute), Time::from_hours(12));
        for strategy in STRATEGIES {
            let mut first = world.replay(strategy);
            let past = decisions(&mut first, cut);
            let has_ended = |task| first.simulation().datacenter().task(TaskId(task)).ended.is_some();
            let ended: Vec<bool> = (0..world.requests.len()).map(has_ended).collect();
            let mut second = world.with_future_of(&other, cut, &ended).replay(strategy);
            prop_assert_eq!(decisions(&mut second, cut), past, "{}", strategy);
            prop_assert_ne!(decisions(&mut second, end), decisions(&mut first, end));
        }
    }

    /// A rack may be shared while the others are down or full, and until the ticks after that.
    #[test]
    fn copies_part_as_soon_as_another_rack_has_room(
        tasks in 2..9_usize, backups in 1..3_u32, seed: u64,
    ) {
        let world = World::new(tasks, backups, seed);
        let racks = world.racks();
        for strategy in ["fr-hazard", "fr-forecast"] {
            let mut replay = world.replay(strategy);
            let mut since = vec![None; world.requests.len()];
            while let Ok(Some(now)) = replay.step() {
                let datacenter = replay.simulation().datacenter();
                for (task, since) in since.iter_mut().enumerate() {
                    let shares = shares_a_rack_needlessly(datacenter, &racks, TaskId(task));
                    *since = shares.then(|| since.unwrap_or(now));
                    let is_new = datacenter.task(TaskId(task)).arrival == now;
                    prop_assert!(!(shares && is_new), "{strategy} placed task {task} in one rack");
                    prop_assert!(now - since.unwrap_or(now) <= Span::from_mins(15), "{strategy}");
                }
            }
        }
    }

    /// Some of these ask for more than the fleet holds, and some limit its virtual cores.
    #[test]
    fn every_strategy_finishes_its_work_within_the_rules(
        tasks in 1..24_usize, backups in 0..3_u32, cores in prop::option::of(1.0..2.0), seed: u64,
    ) {
        let mut world = World::new(tasks, backups, seed);
        world.physics = world.physics.with_cpu_overcommit(cores);
        for strategy in ["fr-hazard", "fr-forecast", "random"] {
            let results = results(world.replay(strategy));
            prop_assert!(results.tasks.iter().all(|task| task.state == TaskState::Finished));
            prop_assert!(strategy == "fr-forecast" || results.sla.slatah < 0.001);
        }
    }
}

/// So many tasks of 10 h, on VMs of 1,800 MIPS and 256 MiB.
fn small_tasks(count: usize, usage: Usage) -> Vec<Task> {
    let vm = VmSpec::new(1, Mips(1800.0), Bytes::from_mib(256));
    let seconds = Distribution::constant(10.0 * HOUR).unwrap();
    let workload = Workload::new(count, vec![vm], seconds).with_usage(usage);
    let requests = workload.requests(&Fleet::planetlab(1).unwrap(), &Streams::new(1));
    requests.unwrap().remove(0).tasks
}

#[test]
fn the_risk_trades_energy_against_denied_cpu() {
    let world = World::calm(40, small_tasks(60, Usage::Random));
    let at = |risk| results(world.replay_with(Box::new(world.forecast().with_risk(risk).unwrap())));
    let [none, some, much] = [0.0, 0.1, 0.4].map(at);
    assert!(none.energy * 0.9 > some.energy && some.energy > much.energy);
    assert!(none.sla.slatah == 0.0 && some.sla.overall < much.sla.overall);
    assert!(
        (0.01..0.2).contains(&some.sla.slatah),
        "{}",
        some.sla.slatah
    );
    assert!(world.forecast().with_risk(0.6).is_err());
}

#[test]
fn vms_that_use_all_they_have_are_never_overcommitted() {
    let results = results(World::calm(40, small_tasks(60, Usage::Full)).replay("fr-forecast"));
    assert_eq!((results.sla.slatah, results.mean_active_hosts), (0.0, 30.0));
}

#[test]
fn a_host_is_relieved_when_its_vms_grow_busy() {
    let load = Load::from_percent((0..288).map(|at| if at < 24 { 5.0 } else { 95.0 })).unwrap();
    let tasks = small_tasks(8, Usage::Full)
        .into_iter()
        .map(|task| task.with_load(load.clone()));
    let mut replay = World::calm(8, tasks.collect()).replay("fr-forecast");
    let mut loads_at = |hour| {
        let Ok(()) = replay.run_until(Time::from_hours(hour));
        let hosts = replay.simulation().datacenter().hosts().iter();
        Vec::from_iter(hosts.filter(|host| host.is_on()).map(|host| host.load()))
    };
    assert_eq!(loads_at(1).len(), 1);
    let later = loads_at(8);
    assert!(later.iter().all(|&load| load <= 1.0), "{later:?}");
}

#[test]
fn forecast_leaves_a_host_that_has_just_failed_once_a_safer_one_is_free() {
    // Host 0 failed an hour ago. Host 1 never has, and is free after an hour.
    let whole = |hours| {
        let vm = VmSpec::new(1, Mips(1000.0), Bytes::from_gib(4));
        Task::new(vm).with_length(Length::Work(Span::from_hours(hours)))
    };
    let mut world = World::calm(2, vec![whole(1), whole(9)]);
    let blip = |hour| Outage::new(HostId(0), Time::from_hours(hour), Time::from_hours(hour));
    world.outages = vec![blip(-900), blip(-1)];
    let moves = results(world.replay("fr-forecast")).migrations;
    assert_eq!(
        Vec::from_iter(moves.iter().map(|step| (step.from.0, step.to.0))),
        [(0, 1)]
    );
}

#[test]
fn random_takes_idle_hosts_first_and_depends_on_its_seed() {
    let world = World::calm(12, small_tasks(5, Usage::Full));
    let chosen = |seed| {
        let mut replay = world.replay_with(Box::new(RandomAllocation::new(seed)));
        let hosts = decisions(&mut replay, Time::ZERO).remove(0).1;
        Vec::from_iter(hosts.iter().map(|(vms, _)| vms.len()))
    };
    assert_eq!(chosen(1).iter().filter(|&&vms| vms == 1).count(), 5);
    assert!(chosen(1) == chosen(1) && chosen(1) != chosen(2));
    let crowded = results(World::calm(3, small_tasks(6, Usage::Full)).replay("random"));
    assert_eq!(
        (crowded.end, crowded.migrations.len()),
        (Time::from_hours(10), 0)
    );
}
