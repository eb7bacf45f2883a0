//! What holds under every policy, checked against plain calculations.

use std::collections::BTreeMap;

use assign_route::{
    Balancer, Cluster, CoreId, Cost, Policy, ProcessView, Settings, Simulation, Synchronisation,
    VmView, Workload,
};
use cloud_types::{Job, JobId, Span, Time, VmId};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The first four are built on ASSIGN-ROUTE.
const POLICIES: [fn(Cost) -> Policy; 7] = [
    Policy::unaware,
    Policy::reconfigure,
    Policy::proportional,
    Policy::oracle,
    |_| Policy::random(),
    |_| Policy::round_robin(),
    |_| Policy::least_loaded(),
];
const VM_IDS: u32 = 12;
const SPEEDS: [f64; 4] = [1.0, 1.0, 0.5, 2.0];
const ROUNDS: u32 = 3;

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
    },
    Abort(usize),
    Wait(i64),
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let vm = || (0..VM_IDS).prop_map(VmId);
    let core = || (0..SPEEDS.len() as u32).prop_map(CoreId);
    let submit = |(millis, width, pattern)| Change::Submit {
        millis,
        width,
        pattern,
    };
    let change = prop_oneof![
        5 => (vm(), core()).prop_map(|(vm, core)| Change::Add(vm, core)),
        1 => (vm(), core()).prop_map(|(vm, core)| Change::Migrate(vm, core)),
        1 => vm().prop_map(Change::Remove),
        1 => vm().prop_map(Change::Fail),
        8 => (prop_oneof![0..3i64, 0..5000i64], 1..6u32, 0..4usize).prop_map(submit),
        2 => (0..100usize).prop_map(Change::Abort),
        4 => (0..3000i64).prop_map(Change::Wait),
    ];
    vec(change, 1..120)
}

fn costs() -> impl Strategy<Value = Cost> {
    let any = (0.1..0.99, 0.2..4.0).prop_map(|(gamma, load)| Cost::new(gamma, load).unwrap());
    prop_oneof![Just(Cost::default()), any]
}

/// The paper's marginal cost of joining `others` jobs, just as it is written.
fn marginal(cost: Cost, view: VmView, others: usize) -> f64 {
    let (a, p) = (1.0 + cost.gamma() / 2.0, cost.job_load() / view.capacity);
    let dearer = a.powf((others + 1) as f64 * p);
    if dearer.is_finite() {
        dearer - a.powf(others as f64 * p)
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

fn cheapest(cost: Cost, views: &BTreeMap<VmId, VmView>) -> f64 {
    views
        .values()
        .map(|&view| marginal(cost, view, view.jobs))
        .fold(f64::INFINITY, f64::min)
}

/// A job's rules, and whom each of its processes waits for under them.
fn pattern(pattern: usize, width: u32) -> (Synchronisation, Vec<Vec<u32>>) {
    let each = |peers: &dyn Fn(u32) -> Vec<u32>| (0..width).map(peers).collect::<Vec<_>>();
    match pattern {
        0 => (Synchronisation::default(), each(&|_| vec![])),
        1 => (
            Synchronisation::barrier(ROUNDS).unwrap(),
            each(&|_| (0..width).collect()),
        ),
        2 => {
            let ring = Synchronisation::ring(ROUNDS, &[-1, 2]).unwrap();
            (
                ring,
                each(&|i| vec![(i + width - 1) % width, (i + 2) % width]),
            )
        }
        _ => {
            let tree = each(&|i| vec![i / 2]);
            (Synchronisation::named(ROUNDS, tree.clone()).unwrap(), tree)
        }
    }
}

/// Watches a cluster from outside, and adds up each process's work the slow way.
struct Twin {
    cluster: Cluster,
    jobs: BTreeMap<JobId, Watched>,
}

struct Watched {
    job: Job,
    rounds: u32,
    peers: Vec<Vec<u32>>,
    secs_done: Vec<f64>,
}

impl Twin {
    /// Each round ends on a whole microsecond, at up to twice the standard speed.
    const ROUNDING: f64 = 1e-5;

    fn apply(&mut self, id: JobId, change: Change) {
        let cluster = &mut self.cluster;
        let mut aborted = Vec::new();
        match change {
            Change::Add(vm, core) => drop(cluster.add_vm(vm, core)),
            Change::Migrate(vm, core) => drop(cluster.migrate_vm(vm, core)),
            Change::Remove(vm) => aborted = cluster.remove_vm(vm).unwrap_or_default(),
            Change::Fail(vm) => {
                let hit = |id: &&JobId| cluster.processes(**id).any(|p| p.vm == Some(vm));
                let doomed = self.jobs.keys().filter(hit).count();
                aborted = cluster.fail_vms(&[vm]).unwrap_or_default();
                assert_eq!(aborted.len(), doomed);
            }
            Change::Abort(nth) => {
                let job = self.jobs.keys().cycle().nth(nth);
                aborted.extend(job.map(|&job| cluster.abort(job).unwrap()));
            }
            Change::Submit {
                millis,
                width,
                pattern: which,
            } => {
                let job =
                    Job::new(id, cluster.now(), Span::from_micros(millis * 1000)).with_width(width);
                let (rules, peers) = pattern(which, width);
                if cluster.submit_synchronised(job, &rules).is_ok() {
                    let secs_done = vec![0.0; width as usize];
                    self.jobs.insert(
                        id,
                        Watched {
                            job,
                            rounds: rules.rounds(),
                            peers,
                            secs_done,
                        },
                    );
                }
            }
            Change::Wait(millis) => {
                let until = cluster.now() + Span::from_micros(millis * 1000);
                self.run_until(until);
            }
        }
        for aborted in aborted {
            let secs: f64 = self
                .jobs
                .remove(&aborted.job.id)
                .unwrap()
                .secs_done
                .iter()
                .sum();
            assert!((aborted.work_done.as_secs_f64() - secs).abs() < 5.0 * Self::ROUNDING);
        }
        self.check();
    }

    fn run_until(&mut self, limit: Time) {
        while self.cluster.now() < limit {
            let next = self
                .cluster
                .next_event()
                .map_or(limit, |next| next.min(limit));
            self.work_for((next - self.cluster.now()).as_secs_f64());
            for finished in self.cluster.advance_to(next) {
                let Watched { job, secs_done, .. } = self.jobs.remove(&finished.job.id).unwrap();
                assert_eq!((finished.job, finished.end), (job, next));
                let run = job.run.as_secs_f64();
                assert!(
                    secs_done
                        .iter()
                        .all(|secs| (secs - run).abs() < Self::ROUNDING)
                );
            }
            self.check();
        }
    }

    fn work_for(&mut self, secs: f64) {
        let cluster = &self.cluster;
        let all = self.jobs.keys().flat_map(|&id| cluster.processes(id));
        let mut running = BTreeMap::new();
        all.filter(|p| p.running)
            .for_each(|p| *running.entry(p.vm.unwrap()).or_insert(0.0) += 1.0);
        for (&id, watched) in &mut self.jobs {
            let processes = cluster.processes(id).zip(&mut watched.secs_done);
            for (process, done) in processes.filter(|(process, _)| process.running) {
                let vm = process.vm.unwrap();
                let core = cluster.cores().core_of(vm).unwrap();
                let siblings = cluster.cores().vms_on(core).iter();
                let busy = siblings.filter(|vm| running.contains_key(vm)).count() as f64;
                assert_eq!(cluster.usage(vm), 1.0 / busy);
                *done += secs * SPEEDS[core.index()] / (0.9 + 0.1 * busy) / busy / running[&vm];
            }
        }
    }

    /// A process runs exactly when it has rounds left and none of its peers is behind it.
    fn check(&self) {
        let mut on_core = [0; SPEEDS.len()];
        for (&id, watched) in &self.jobs {
            let processes: Vec<ProcessView> = self.cluster.processes(id).collect();
            assert_eq!(processes.len(), watched.peers.len());
            for (process, peers) in processes.iter().zip(&watched.peers) {
                let slowest = peers
                    .iter()
                    .map(|&peer| processes[peer as usize].rounds_done)
                    .min();
                let slowest = slowest.unwrap_or(watched.rounds);
                let ended = process.rounds_done == watched.rounds;
                assert!(process.rounds_done <= slowest + 1);
                assert_eq!(process.running, !ended && process.rounds_done <= slowest);
                assert_eq!(process.vm.is_none(), ended);
                if let Some(vm) = process.vm {
                    on_core[self.cluster.cores().core_of(vm).unwrap().index()] += 1;
                }
            }
        }
        let cores = self.cluster.cores();
        assert!(cores.ids().map(|core| cores.jobs_on_core(core)).eq(on_core));
        assert_eq!(Some(cores.max_jobs()), on_core.into_iter().max());
        assert_eq!(self.cluster.running(), self.jobs.len());
    }
}

fn uniform_machine(policy: Policy, cores: u32, vms_per_core: u32) -> Balancer {
    let mut balancer = Balancer::new(policy, Settings::default()).unwrap();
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
        let mut places = BTreeMap::new();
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
                Change::Submit { .. } | Change::Wait(_) => if let Ok(vm) = balancer.assign(job) {
                    let paid = marginal(cost, before[&vm], before[&vm].jobs);
                    prop_assert!(paid <= cheapest(cost, &before) * (1.0 + 1e-9));
                    places.insert(job, vm);
                },
            }
            for step in balancer.rebalance() {
                prop_assert_eq!(places.insert(step.job, step.to), Some(step.from));
            }
            prop_assert_eq!(balancer.rebalance(), []);
            prop_assert!(places.iter().all(|(&job, &vm)| balancer.vm_of(job) == Some(vm)));

            let after = views(&balancer);
            for (vm, &view) in &after {
                prop_assert_eq!(view.jobs, places.values().filter(|&place| place == vm).count());
                if view.jobs > 0 {
                    let here = marginal(cost, view, view.jobs - 1);
                    prop_assert!(here <= 2.0 * cheapest(cost, &after) * (1.0 + 1e-9));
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
                cores.jobs_on_core(core) as f64 * if cores.busy_vms(core) == 2 { 1.1 } else { 1.0 }
            });
            let gap = loads().fold(0.0, f64::max) - 1.0 - loads().fold(f64::INFINITY, f64::min);
            prop_assert!(1.45_f64.powf(2.0 * gap) <= 2.0);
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
        let mut cluster = Cluster::new(POLICIES[policy](cost), Settings::default()).unwrap();
        SPEEDS.iter().for_each(|&speed| drop(cluster.add_core(speed)));
        let mut twin = Twin { cluster, jobs: BTreeMap::new() };
        for (id, change) in (0..).map(JobId).zip(changes) {
            twin.apply(id, change);
        }
        twin.run_until(Time::from_days(1));
        prop_assert!(twin.jobs.is_empty());
    }

    #[test]
    fn a_stepped_run_equals_an_uninterrupted_one(
        policy in 0..POLICIES.len(), seed in any::<u64>(), width in 1..4u32, stride in 1..200i64,
    ) {
        let jobs = Workload::new(40).with_width(width).with_load(2.0).generate(4, seed).unwrap();
        let start = || {
            let settings = Settings::default().with_seed(seed).with_move_cost(Span::from_secs(1));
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
