//! Jobs on the leased VMs.

use std::collections::BTreeMap;

use assign_route::{Aborted, Cluster};
use cloud_types::{Job, JobId, Span, Time, VmId};
use job_sched::Request;

use super::VmKey;
use super::guests::Guests;
use super::hosting::VmChange;
use super::input::Input;
use super::ledger::Ledger;
use super::queues::Queues;
use crate::{Error, Harm, JobRecord, JobState, Layers, Settings, Site, Workload};

/// The layers know a job by its position among the records, since a log's ids may repeat.
#[derive(Debug)]
pub(super) struct Batch<'a> {
    pub(super) queues: Queues,
    pub(super) cluster: Cluster,
    pub(super) guests: Guests,
    pub(super) records: Vec<JobRecord>,
    workload: Input<'a, Workload>,
    /// The work that each process of a job has when it next starts.
    work_left: Vec<Span>,
    /// When each running job last started.
    running: BTreeMap<JobId, Time>,
    widest: u32,
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        site: &Site,
        workload: Input<'a, Workload>,
        layers: Layers,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let mut cluster = Cluster::new(layers.balance, settings.cores.with_seed(settings.seed))?;
        Ok(Self {
            queues: Queues::new(layers.queues, settings)?,
            guests: Guests::new(site, &mut cluster)?,
            cluster,
            records: Vec::new(),
            workload,
            work_left: Vec::new(),
            running: BTreeMap::new(),
            widest: site.most_virtual_cores(layers.backups) * settings.processes_per_core,
        })
    }

    pub(super) fn next_time(&self) -> Option<Time> {
        let arrival = self.next_job().map(|job| job.submit);
        [
            arrival,
            self.cluster.next_event(),
            self.queues.next_decision(),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    fn next_job(&self) -> Option<&Job> {
        self.workload.jobs().get(self.records.len())
    }

    pub(super) fn finish_jobs(&mut self, now: Time) -> Result<(), Error> {
        for finished in self.cluster.advance_to(now) {
            let record = self.leave(finished.job.id, JobState::Finished)?;
            record.end = Some(now);
        }
        Ok(())
    }

    /// Kills the jobs of VMs that were wiped; then adds and moves VMs; and only then takes away
    /// those that stop in good order, so that their processes have somewhere to go.
    pub(super) fn follow_vms(
        &mut self,
        changes: BTreeMap<VmKey, VmChange>,
        ledger: &mut Ledger,
    ) -> Result<(), Error> {
        if changes.is_empty() {
            return Ok(());
        }
        let mut wiped = BTreeMap::new();
        let (mut staying, mut leaving, mut tenants) = (Vec::new(), Vec::new(), Vec::new());
        for (vm, change) in changes {
            let mut cores = self.guests.unpin(vm, &self.cluster);
            let before = (cores.first()).and_then(|&core| self.cluster.balancer().tenant_of(core));
            tenants.extend(before.or(self.queues.tenant(change.lease)));
            if let Some(outage) = change.wiped_by {
                wiped.extend(cores.drain(..).map(|core| (core, outage)));
            }
            match change.runs_on {
                Some(place) => staying.push(((vm, self.queues.tenant(change.lease)), cores, place)),
                None => leaving.extend(cores),
            }
        }
        if !wiped.is_empty() {
            self.wipe(&wiped, ledger)?;
        }
        for (vm, cores, place) in staying {
            self.guests.pin(vm, cores, place, &mut self.cluster)?;
        }
        // With no VM left, jobs wait in the queue and keep their progress.
        for Aborted { job, work_done, .. } in self.remove(&leaving)? {
            let each = Span::from_micros(work_done.as_micros() / i64::from(job.width));
            self.requeue(job.id, (job.run - each).max(Span::ZERO))?;
        }
        self.guests.retire(leaving);
        self.queues.count_cores(self.cluster.balancer(), &tenants);
        Ok(())
    }

    /// Takes virtual cores away. Where a lease loses all of its own, no process moves between them.
    fn remove(&mut self, cores: &[VmId]) -> Result<Vec<Aborted>, Error> {
        let mut by_tenant: BTreeMap<_, Vec<VmId>> = BTreeMap::new();
        for &core in cores {
            let tenant = self.cluster.balancer().tenant_of(core);
            by_tenant.entry(tenant).or_default().push(core);
        }
        let mut aborted = Vec::new();
        for (tenant, cores) in by_tenant {
            if tenant.is_some() && cores.len() == self.cluster.balancer().vm_count_of(tenant) {
                aborted.extend(self.cluster.fail_vms(&cores)?);
            } else {
                for core in cores {
                    aborted.extend(self.cluster.remove_vm(core)?);
                }
            }
        }
        Ok(aborted)
    }

    /// Queues the jobs that arrive or have lost their lease, and starts those that are picked.
    pub(super) fn start_jobs(&mut self, now: Time) -> Result<(), Error> {
        for id in self.queues.take_orphans() {
            let record = &mut self.records[position(id)];
            let left = std::mem::replace(&mut self.work_left[position(id)], record.job.run);
            record.restarts += u32::from(record.ran > Span::ZERO);
            record.lost_work += (record.job.run - left).max(Span::ZERO) * record.job.width.into();
            (record.ran, record.lease) = (Span::ZERO, None);
            self.enqueue(id)?;
        }
        while let Some(&job) = self.next_job().filter(|job| job.submit <= now) {
            self.arrive(job)?;
        }
        for (id, lease) in self.queues.find_leases(now)? {
            self.records[position(id)].lease = Some(lease);
        }
        for id in self.queues.decide(now) {
            let record = &mut self.records[position(id)];
            record.state = JobState::Running;
            record.start.get_or_insert(now);
            let job = Job::new(id, now, self.work_left[position(id)]);
            let tenant = self.queues.tenant(record.lease);
            self.cluster
                .submit_for(tenant, job.with_width(record.job.width))?;
            self.running.insert(id, now);
        }
        Ok(())
    }

    /// The VMs whose use of CPU may have changed, each with the cores' worth that it now uses.
    pub(super) fn take_usage(&mut self) -> Vec<(VmKey, f64)> {
        let changed = self.cluster.take_changed_cores();
        let cores = changed
            .iter()
            .flat_map(|&core| self.cluster.cores().vms_on(core));
        let mut vms: Vec<VmKey> = cores.map(|&core| self.guests.owner(core)).collect();
        vms.sort_unstable();
        vms.dedup();
        let usage = |vm| {
            self.guests
                .cores_of(vm)
                .iter()
                .map(|&core| self.cluster.usage(core))
                .sum()
        };
        vms.into_iter().map(|vm| (vm, usage(vm))).collect()
    }

    /// Every job that has arrived by `end`.
    pub(super) fn into_records(mut self, end: Time) -> Vec<JobRecord> {
        for (id, since) in self.running {
            self.records[position(id)].ran += end - since;
        }
        self.records
    }

    fn arrive(&mut self, job: Job) -> Result<(), Error> {
        let id = JobId(self.records.len() as u64);
        let fits = job.width <= self.widest;
        self.records.push(JobRecord {
            job,
            state: if fits {
                JobState::Waiting
            } else {
                JobState::Rejected
            },
            start: None,
            end: None,
            restarts: 0,
            lost_work: Span::ZERO,
            ran: Span::ZERO,
            lease: None,
        });
        self.work_left.push(job.run);
        if fits { self.enqueue(id) } else { Ok(()) }
    }

    /// Loses virtual cores, each to its outage. Their jobs start again from the beginning.
    fn wipe(&mut self, cores: &BTreeMap<VmId, usize>, ledger: &mut Ledger) -> Result<(), Error> {
        let cause = |&job: &JobId| {
            let outage = self
                .cluster
                .processes(job)
                .find_map(|process| cores.get(&process.vm?))?;
            Some((job, *outage))
        };
        // The jobs are searched only if hosts have failed together.
        let mut outages = cores.values().copied();
        let only = outages
            .next()
            .filter(|&first| outages.all(|other| other == first));
        let causes: BTreeMap<JobId, usize> = match only {
            Some(_) => BTreeMap::new(),
            None => self.running.keys().filter_map(cause).collect(),
        };
        let cores: Vec<VmId> = cores.keys().copied().collect();
        for Aborted {
            job: run,
            work_done,
            ..
        } in self.cluster.fail_vms(&cores)?
        {
            let job = position(run.id);
            let record = &mut self.records[job];
            let whole = record.job.run;
            let lost_work = work_done + (whole - run.run) * run.width.into();
            record.restarts += 1;
            record.lost_work += lost_work;
            ledger.record(
                self.cluster.now(),
                only.unwrap_or_else(|| causes[&run.id]),
                Harm::JobKilled { job, lost_work },
            );
            self.requeue(run.id, whole)?;
            self.records[job].ran = Span::ZERO;
        }
        self.guests.retire(cores);
        Ok(())
    }

    fn requeue(&mut self, id: JobId, work: Span) -> Result<(), Error> {
        self.leave(id, JobState::Waiting)?;
        self.work_left[position(id)] = work;
        self.enqueue(id)
    }

    fn enqueue(&mut self, id: JobId) -> Result<(), Error> {
        let mut request = Request::from(&self.records[position(id)].job);
        (request.id, request.estimate) = (id, request.estimate.max(Span::from_micros(1)));
        self.queues
            .submit(self.records[position(id)].lease, request)
    }

    /// A job is no longer in the cluster.
    fn leave(&mut self, id: JobId, state: JobState) -> Result<&mut JobRecord, Error> {
        self.queues.finish(self.records[position(id)].lease, id)?;
        let now = self.cluster.now();
        let since = self.running.remove(&id).unwrap_or(now);
        let record = &mut self.records[position(id)];
        record.state = state;
        record.ran += now - since;
        Ok(record)
    }
}

fn position(job: JobId) -> usize {
    job.0 as usize
}
