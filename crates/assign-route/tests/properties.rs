//! What holds under every policy, checked against plain calculations.

mod twin;

use std::collections::BTreeMap;

use assign_route::{
    Balancer, Cluster, CoreId, Cost, Demand, Policy, Settings, Simulation, Synchronisation, VmView,
    Workload,
};
use cloud_types::{JobId, Span, Time, VmId};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use self::twin::Twin;

/// The first four are built on ASSIGN-ROUTE.
const POLICIES: [fn(Cost) -> Policy; 9] = [
    Policy::unaware,
    Policy::reconfigure,
    Policy::proportional,
    Policy::oracle,
    |_| Policy::random(),
    |_| Policy::round_robin(),
    |_| Policy::least_loaded(),
    |cost| Policy::unaware(cost).with_vm_migration(),
    |cost| Policy::reconfigure(cost.with_job_counted(true)),
];
const VM_IDS: u32 = 12;
const SPEEDS: [f64; 4] = [1.0, 1.0, 0.5, 2.0];
const ROUNDS: u32 = 3;
/// Their sums are exact in floating point.
const DEMANDS: &[f64] = &[1.0, 1.0, 0.75, 0.125];

fn settings() -> Settings {
    Settings::default().with_migration_cost(Span::ZERO)
}

/// Something that happens to a machine. Many are refused, which must do no harm.
#[derive(Debug, Clone, Copy)]
enum Change {
    Add(VmId, CoreId),
    Migrate(VmId, CoreId),
    Remove(VmId),
    Fail(VmId),
    Submit {
        millis: i64,
        width: u32,
        pattern: usize,
        demand: f64,
    },
    Abort(usize),
    Wait(i64),
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let vm = || (0..VM_IDS).prop_map(VmId);
    let core = || (0..SPEEDS.len() as u32).prop_map(CoreId);
    let submit = |(millis, width, pattern, demand)| Change::Submit {
        millis,
        width,
        pattern,
        demand,
    };
    let change = prop_oneof![
        5 => (vm(), core()).prop_map(|(vm, core)| Change::Add(vm, core)),
        1 => (vm(), core()).prop_map(|(vm, core)| Change::Migrate(vm, core)),
        1 => vm().prop_map(Change::Remove),
        1 => vm().prop_map(Change::Fail),
        8 => (prop_oneof![0..3i64, 0..5000i64], 1..6u32, 0..4usize, select(DEMANDS)).prop_map(submit),
        2 => (0..100usize).prop_map(Change::Abort),
        4 => (0..3000i64).prop_map(Change::Wait),
    ];
    vec(change, 1..120)
}

fn costs() -> impl Strategy<Value = Cost> {
    let any = (0.1..0.99, 0.2..4.0).prop_map(|(gamma, load)| Cost::new(gamma, load).unwrap());
    prop_oneof![Just(Cost::default()), any]
}

/// The paper's marginal cost for a job of `demand` that joins `others`, just as it is written.
fn marginal(cost: Cost, view: VmView, others: f64, demand: f64) -> f64 {
    let (a, p) = (1.0 + cost.gamma() / 2.0, cost.job_load() / view.capacity);
    let dearer = a.powf((others + demand) * p);
    if dearer.is_finite() {
        dearer - a.powf(others * p)
    } else {
        dearer
    }
}

fn views(balancer: &Balancer) -> BTreeMap<VmId, VmView> {
    (0..VM_IDS)
        .map(VmId)
        .filter_map(|vm| Some((vm, balancer.view(vm)?)))
        .collect()
}

fn cheapest(cost: Cost, views: &BTreeMap<VmId, VmView>, demand: f64) -> f64 {
    views
        .values()
        .map(|&view| marginal(cost, view, view.demand, demand))
        .fold(f64::INFINITY, f64::min)
}

fn uniform_machine(policy: Policy, cores: u32, vms_per_core: u32) -> Balancer {
    let mut balancer = Balancer::new(policy, settings()).unwrap();
    for first in 0..cores {
        let core = balancer.add_core(1.0).unwrap();
        for sibling in 0..vms_per_core {
            balancer
                .add_vm(VmId(first * vms_per_core + sibling), core)
                .unwrap();
        }
    }
    balancer
}

/// Assigns each job that is absent and releases each that is present.
fn toggle(balancer: &mut Balancer, job: u64) {
    balancer
        .release(JobId(job))
        .or_else(|_| balancer.assign(JobId(job)))
        .unwrap();
    balancer.rebalance();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn jobs_go_where_cheapest_and_rebalancing_ends_in_stability(
        policy in 0..4usize, cost in costs(), changes in changes(),
    ) {
        let mut balancer = Balancer::new(POLICIES[policy](cost), Settings::default()).unwrap();
        SPEEDS.iter().for_each(|&speed| drop(balancer.add_core(speed)));
        let (mut places, mut demands) = (BTreeMap::new(), BTreeMap::new());
        for (job, change) in (0..).map(JobId).zip(changes) {
            let before = views(&balancer);
            match change {
                Change::Add(vm, core) => drop(balancer.add_vm(vm, core)),
                Change::Migrate(vm, core) => drop(balancer.migrate_vm(vm, core)),
                Change::Remove(vm) | Change::Fail(vm) => {
                    for job in balancer.remove_vm(vm).unwrap_or_default() {
                        prop_assert_eq!(places.remove(&job), Some(vm));
                    }
                }
                Change::Abort(nth) => if let Some(&job) = places.keys().cycle().nth(nth) {
                    prop_assert_eq!(balancer.release(job).ok(), places.remove(&job));
                },
                Change::Submit { .. } | Change::Wait(_) => {
                    let demand = if let Change::Submit { demand, .. } = change { demand } else { 1.0 };
                    if let Ok(vm) = balancer.assign_with_demand(job, Demand::new(demand).unwrap()) {
                        let paid = marginal(cost, before[&vm], before[&vm].demand, demand);
                        prop_assert!(paid <= cheapest(cost, &before, demand) * (1.0 + 1e-9));
                        places.insert(job, vm);
                        demands.insert(job, demand);
                    }
                }
            }
            for step in balancer.rebalance() {
                prop_assert_eq!(places.insert(step.job, step.to), Some(step.from));
            }
            prop_assert_eq!(balancer.rebalance(), []);
            prop_assert!(places.iter().all(|(&job, &vm)| balancer.vm_of(job) == Some(vm)));

            let after = views(&balancer);
            for (vm, &view) in &after {
                let own = places.iter().filter(|(_, place)| *place == vm).map(|(job, _)| demands[job]);
                prop_assert_eq!((view.jobs, view.demand), (own.clone().count(), own.clone().sum()));
                for demand in own {
                    let here = marginal(cost, view, view.demand - demand, demand);
                    prop_assert!(here <= 2.0 * cheapest(cost, &after, demand) * (1.0 + 1e-9));
                }
            }
        }
    }

    #[test]
    fn the_papers_configurator_leaves_the_cores_stable_too(jobs in vec(0..20u64, 1..150)) {
        let mut balancer = uniform_machine(Policy::reconfigure(Cost::default()), 6, 2);
        for job in jobs {
            toggle(&mut balancer, job);
            let cores = balancer.cores();
            let loads = || cores.ids().map(|core| {
                cores.jobs_on_core(core) as f64 + if cores.busy_vms(core) == 2 { 0.1 } else { 0.0 }
            });
            let gap = loads().fold(0.0, f64::max) - 1.0 - loads().fold(f64::INFINITY, f64::min);
            prop_assert!(1.45_f64.powf(2.0 * gap) <= 2.0);
        }
    }

    #[test]
    fn counting_the_job_keeps_cores_within_one_job_of_each_other(jobs in vec(0..20u64, 1..150)) {
        let cost = Cost::new(0.9, 1.0).unwrap().with_job_counted(true);
        let mut balancer = uniform_machine(Policy::reconfigure(cost), 6, 2);
        for job in jobs {
            toggle(&mut balancer, job);
            let cores = balancer.cores();
            prop_assert!(cores.ids().all(|core| cores.jobs_on_core(core) + 1 >= cores.max_jobs()));
        }
    }

    #[test]
    fn migrations_end_when_none_would_even_the_cores(jobs in vec((0..30u64, select(DEMANDS)), 1..150)) {
        let mut balancer = uniform_machine(Policy::random().with_vm_migration(), 4, 3);
        for (job, demand) in jobs {
            if balancer.release(JobId(job)).is_err() {
                balancer.assign_with_demand(JobId(job), Demand::new(demand).unwrap()).unwrap();
            }
            while let Some((vm, core)) = balancer.next_migration() {
                balancer.migrate_vm(vm, core).unwrap();
            }
            let cores = balancer.cores();
            let least = cores.ids().map(|core| cores.demand_on_core(core)).fold(f64::MAX, f64::min);
            for vm in (0..VM_IDS).map(VmId).filter(|&vm| cores.jobs_on_vm(vm) > 0) {
                let load = cores.demand_on_core(cores.core_of(vm).unwrap());
                prop_assert!(load <= least + cores.demand_on_vm(vm));
            }
        }
    }

    #[test]
    fn proportional_advertises_true_shares(jobs in vec(0..30u64, 1..150)) {
        let mut balancer = uniform_machine(Policy::proportional(Cost::default()), 4, 3);
        for job in jobs {
            toggle(&mut balancer, job);
            let views = views(&balancer);
            for (vm, view) in &views {
                let siblings = views.iter().filter(|(other, _)| *other != vm && other.0 / 3 == vm.0 / 3);
                let busy = siblings.filter(|(_, view)| view.jobs > 0).count() as f64;
                prop_assert!((view.capacity * (busy + 1.0) * (1.0 + 0.1 * busy) - 1.0).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn each_process_gets_its_work_and_keeps_behind_its_peers(
        policy in 0..POLICIES.len(), cost in costs(), changes in changes(),
    ) {
        let mut twin = Twin::new(POLICIES[policy](cost));
        for (id, change) in (0..).map(JobId).zip(changes) {
            twin.apply(id, change);
        }
        twin.run_until(Time::from_days(1));
        prop_assert!(twin.jobs.is_empty());
    }

    #[test]
    fn usage_changes_only_on_the_cores_that_are_listed(
        policy in 0..POLICIES.len(), changes in changes(),
    ) {
        let mut twin = Twin::new(POLICIES[policy](Cost::default()));
        for (id, change) in (0..).map(JobId).zip(changes) {
            let before = twin.busy_vms();
            twin.apply(id, change);
            let listed = twin.cluster.take_changed_cores();
            for (core, ..) in before.symmetric_difference(&twin.busy_vms()) {
                prop_assert_eq!(listed.iter().filter(|&other| other == core).count(), 1);
            }
            prop_assert_eq!(twin.cluster.take_changed_cores(), []);
        }
    }

    #[test]
    fn a_stepped_run_equals_an_uninterrupted_one(
        policy in 0..POLICIES.len(), seed in any::<u64>(), width in 1..4u32, stride in 1..200i64,
    ) {
        let jobs = Workload::new(40).with_width(width).with_load(2.0).generate(4, seed).unwrap();
        let start = || {
            let settings = settings().with_seed(seed).with_move_cost(Span::from_secs(1));
            let mut cluster = Cluster::new(POLICIES[policy](Cost::default()), settings).unwrap();
            cluster.add_cores(4, 2).unwrap();
            Simulation::synchronised(cluster, &jobs, Synchronisation::barrier(ROUNDS).unwrap()).unwrap()
        };
        let mut stepped = start();
        for stop in 0..20 {
            stepped.run_until(Time::from_secs(stop * stride)).unwrap();
            stepped.step().unwrap();
        }
        let report = start().finish().unwrap();
        prop_assert_eq!(&stepped.finish().unwrap(), &report);
        prop_assert!(report.jobs.iter().map(|entry| &entry.job).eq(&jobs));
        prop_assert!(report.jobs.iter().all(|entry| entry.end >= entry.job.submit + entry.job.run));
        prop_assert!(report.utilisation.unwrap() <= 1.0);
    }
}

/// Here `a` is raised to millions. Had the costs overflowed, the VMs would all have tied.
#[test]
fn costs_never_overflow() {
    for policy in &POLICIES[..4] {
        let mut balancer = uniform_machine(policy(Cost::new(0.99, 1000.0).unwrap()), 3, 1);
        (0..9000)
            .chain((0..9000).step_by(3))
            .for_each(|job| toggle(&mut balancer, job));
        assert!(views(&balancer).values().all(|view| view.jobs == 2000));
    }
}
