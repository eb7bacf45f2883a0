//! A naive twin of the cluster's processor sharing and synchronisation.

use std::collections::{BTreeMap, BTreeSet};

use assign_route::{Cluster, CoreId, Demand, Policy, ProcessView, Synchronisation};
use cloud_types::{Job, JobId, Span, Time, VmId};

use crate::{Change, ROUNDS, SPEEDS, VM_IDS, settings};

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
pub(crate) struct Twin {
    pub(crate) cluster: Cluster,
    pub(crate) jobs: BTreeMap<JobId, Watched>,
}

pub(crate) struct Watched {
    job: Job,
    demand: f64,
    rounds: u32,
    peers: Vec<Vec<u32>>,
    secs_done: Vec<f64>,
}

impl Twin {
    /// Each round ends on a whole microsecond, at up to twice the standard speed.
    const ROUNDING: f64 = 1e-5;

    pub(crate) fn new(policy: Policy) -> Self {
        let mut cluster = Cluster::new(policy, settings()).unwrap();
        for speed in SPEEDS {
            cluster.add_core(speed).unwrap();
        }
        let jobs = BTreeMap::new();
        Self { cluster, jobs }
    }

    /// Each VM that is using its core, with the bits of its share.
    pub(crate) fn busy_vms(&self) -> BTreeSet<(CoreId, VmId, u64)> {
        let cluster = &self.cluster;
        let busy = (0..VM_IDS).map(VmId).filter(|&vm| cluster.usage(vm) > 0.0);
        let core = |vm| cluster.cores().core_of(vm).unwrap();
        busy.map(|vm| (core(vm), vm, cluster.usage(vm).to_bits()))
            .collect()
    }

    pub(crate) fn apply(&mut self, id: JobId, change: Change) {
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
                demand,
            } => {
                let job =
                    Job::new(id, cluster.now(), Span::from_micros(millis * 1000)).with_width(width);
                let (rules, peers) = pattern(which, width);
                if cluster
                    .submit_with_demand(job, &rules, Demand::new(demand).unwrap())
                    .is_ok()
                {
                    let secs_done = vec![0.0; width as usize];
                    self.jobs.insert(
                        id,
                        Watched {
                            job,
                            demand,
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

    pub(crate) fn run_until(&mut self, limit: Time) {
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
        let mut demands = BTreeMap::new();
        for (&id, watched) in &self.jobs {
            for process in cluster.processes(id).filter(|process| process.running) {
                *demands.entry(process.vm.unwrap()).or_insert(0.0) += watched.demand;
            }
        }
        for (&id, watched) in &mut self.jobs {
            let processes = cluster.processes(id).zip(&mut watched.secs_done);
            for (process, done) in processes.filter(|(process, _)| process.running) {
                let vm = process.vm.unwrap();
                let core = cluster.cores().core_of(vm).unwrap();
                let siblings = cluster.cores().vms_on(core).iter();
                let asks = siblings.filter_map(|vm| Some(f64::min(*demands.get(vm)?, 1.0)));
                let busy = asks.clone().count() as f64;
                let share = f64::min(demands[&vm], 1.0) / asks.sum::<f64>().max(1.0);
                assert_eq!(cluster.usage(vm), share);
                *done += secs * SPEEDS[core.index()] / (0.9 + 0.1 * busy) * share / demands[&vm];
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
