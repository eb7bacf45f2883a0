use cloud_types::{Job, JobId, Span, Time};
use sim_core::Simulate;

use crate::cluster::check_job;
use crate::error::{at_most, check};
use crate::gauges::Gauges;
use crate::workload::work_secs;
use crate::{Cluster, Demand, Error, Finished, Report, Synchronisation};

/// Replays jobs on a [`Cluster`]. Stepping or stopping on the way changes nothing.
///
/// In [`cluster`](Self::cluster) a job's id is its position in order of arrival, since the ids in
/// a log may repeat. The [`Report`] has the ids as they were given.
#[derive(Debug)]
pub struct Simulation {
    cluster: Cluster,
    synchronisation: Synchronisation,
    /// In order of arrival. Each `end` is filled in when it comes.
    jobs: Vec<Finished>,
    arrived: usize,
    /// The number of cores that have a VM.
    usable_cores: usize,
    /// How many of the first jobs are left out of the measurements.
    warm_up_jobs: usize,
    /// How many of the others have yet to finish.
    awaited: usize,
    gauges: Gauges,
    /// The cluster's count of rounds at the start, and how many there are to do.
    rounds: (u64, usize),
}

impl Simulation {
    /// The most rounds in one run, summed over every process of every job.
    pub const MAX_ROUNDS: usize = 2_000_000_000;

    /// Prepares to run `jobs`, in any order, whose processes do not wait for each other.
    ///
    /// # Errors
    ///
    /// If there is no job or no VM, the cluster has jobs already, a job arrives in its past or
    /// could not be [submitted](Cluster::submit), or past [`MAX_ROUNDS`](Self::MAX_ROUNDS).
    pub fn new(cluster: Cluster, jobs: &[Job]) -> Result<Self, Error> {
        Self::synchronised(cluster, jobs, Synchronisation::default())
    }

    /// Prepares to run `jobs`, whose processes wait for each other by `rules`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or if `rules` name a process that a job lacks.
    pub fn synchronised(
        cluster: Cluster,
        jobs: &[Job],
        rules: Synchronisation,
    ) -> Result<Self, Error> {
        let (cores, now, running) = (cluster.cores(), cluster.now(), cluster.running());
        check(running == 0, "running", "0", running as f64)?;
        if jobs.is_empty() {
            return Err(Error::NoJobs);
        }
        if cores.vm_count() == 0 {
            return Err(Error::NoVm);
        }
        let mut processes = 0_usize;
        for job in jobs {
            check_job(job, &rules)?;
            if job.submit < now {
                return Err(Error::InThePast {
                    job: job.id,
                    submit: job.submit,
                    now,
                });
            }
            processes = processes.saturating_add(job.width as usize);
        }
        let rounds = processes.saturating_mul(rules.rounds() as usize);
        at_most(
            rounds,
            Self::MAX_ROUNDS,
            "rounds",
            "rounds, summed over all processes,",
        )?;

        let unfinished = |&job| Finished {
            job,
            end: Time::MAX,
            moves: 0,
            demand: Demand::WHOLE,
        };
        let mut jobs: Vec<_> = jobs.iter().map(unfinished).collect();
        jobs.sort_by_key(|entry| entry.job.submit);
        Ok(Self {
            usable_cores: cores
                .ids()
                .filter(|&core| !cores.vms_on(core).is_empty())
                .count(),
            rounds: (cluster.rounds_done, rounds),
            cluster,
            synchronisation: rules,
            arrived: 0,
            warm_up_jobs: 0,
            awaited: jobs.len(),
            gauges: Gauges {
                until: jobs[0].job.submit,
                ..Gauges::default()
            },
            jobs,
        })
    }

    /// Gives the jobs, in order of arrival, these demands in place of whole cores.
    ///
    /// # Errors
    ///
    /// Unless there is one for each job and no job has arrived yet.
    pub fn with_demands(mut self, demands: &[Demand]) -> Result<Self, Error> {
        check(self.arrived == 0, "arrived", "0", self.arrived as f64)?;
        let is_one_each = demands.len() == self.jobs.len();
        check(
            is_one_each,
            "demands",
            "as many as the jobs",
            demands.len() as f64,
        )?;
        for (entry, &demand) in self.jobs.iter_mut().zip(demands) {
            entry.demand = demand;
        }
        Ok(self)
    }

    /// Leaves the jobs that arrive before `end` out of the [`Report`]'s means, and measures the
    /// cores from then until the last of the others ends.
    ///
    /// # Errors
    ///
    /// As for [`measured_from`](Self::measured_from).
    pub fn with_warm_up(self, end: Time) -> Result<Self, Error> {
        let mut simulation = self.measured_from(end)?;
        let jobs = &simulation.jobs;
        simulation.warm_up_jobs = jobs.partition_point(|entry| entry.job.submit < end);
        simulation.awaited = jobs.len() - simulation.warm_up_jobs;
        Ok(simulation)
    }

    /// Counts every job's slowdown, but starts the makespan, and all that is measured of the
    /// cores, no earlier than `start`.
    ///
    /// # Errors
    ///
    /// If every job arrives before `start`, or one has arrived already.
    pub fn measured_from(mut self, start: Time) -> Result<Self, Error> {
        check(self.arrived == 0, "arrived", "0", self.arrived as f64)?;
        if self.jobs.iter().all(|entry| entry.job.submit < start) {
            return Err(Error::NoJobs);
        }
        self.gauges.until = self.jobs[0].job.submit.max(start);
        Ok(self)
    }

    /// The cluster as it stands.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// The time on the clock.
    pub fn now(&self) -> Time {
        self.cluster.now()
    }

    /// The time of the next step, or `None` once every job has finished.
    pub fn next_time(&self) -> Option<Time> {
        self.next_arrival()
            .into_iter()
            .chain(self.cluster.next_event())
            .min()
    }

    /// Runs the next instant at which anything happens, ends before arrivals, and returns it;
    /// `None` once every job has finished.
    ///
    /// # Errors
    ///
    /// Past [`Cluster::MAX_PROCESSES`], [`Demand::MAX_DISTINCT`] or the end of simulated time. The run cannot continue.
    pub fn step(&mut self) -> Result<Option<Time>, Error> {
        let Some(now) = self.next_time() else {
            return Ok(None);
        };
        if now == Time::MAX {
            return Err(Error::OutOfTime);
        }
        self.gauges.advance(&self.cluster, self.usable_cores, now);
        for finished in self.cluster.advance_to(now) {
            let position = finished.job.id.0 as usize;
            self.awaited -= usize::from(position >= self.warm_up_jobs);
            let entry = &mut self.jobs[position];
            (entry.end, entry.moves) = (finished.end, finished.moves);
        }
        if self.awaited == 0 {
            self.gauges.stop(&self.cluster);
        }
        while self.next_arrival() == Some(now) {
            let Finished {
                mut job, demand, ..
            } = self.jobs[self.arrived];
            job.id = JobId(self.arrived as u64);
            self.cluster
                .submit_with_demand(job, &self.synchronisation, demand)?;
            self.arrived += 1;
        }
        Ok(Some(now))
    }

    /// Runs everything that happens up to and including `time`.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn run_until(&mut self, time: Time) -> Result<(), Error> {
        while self.next_time().is_some_and(|next| next <= time) {
            self.step()?;
        }
        Ok(())
    }

    /// Runs until every job has finished.
    ///
    /// # Errors
    ///
    /// As for [`step`](Self::step).
    pub fn finish(mut self) -> Result<Report, Error> {
        self.run_until(Time::MAX)?;
        let cores = self.cluster.cores();
        let usable = cores.ids().filter(|&core| !cores.vms_on(core).is_empty());
        let speed: f64 = usable.map(|core| cores.speed(core)).sum();
        let gauges = self.gauges;
        let [first, last] = [gauges.first, gauges.last].map(Option::unwrap_or_default);
        let arrived: f64 = (self.jobs.iter())
            .filter(|entry| entry.job.submit >= first.time)
            .map(|entry| work_secs(&entry.job) * entry.demand.share())
            .sum();
        let heaviest = (self.jobs.iter())
            .filter(|entry| entry.job.submit.max(first.time) < entry.end.min(last.time))
            .map(|entry| entry.demand.share());
        let least_max_demand = heaviest.fold(gauges.even_max_demand, f64::max);
        let work = first.work_left + arrived - last.work_left;
        let makespan = last.time - first.time;
        let secs = Some(makespan.as_secs_f64()).filter(|&secs| secs > 0.0);
        Ok(Report {
            reconfigurations: last.reconfigurations - first.reconfigurations,
            makespan,
            utilisation: secs.map(|secs| work / (speed * secs)),
            load_imbalance: secs.map(|secs| gauges.excess / secs),
            max_load: gauges.max_load,
            even_max_load: gauges.even_max_load,
            warm_up_jobs: self.warm_up_jobs,
            migrations: last.migrations - first.migrations,
            max_demand: gauges.max_demand,
            least_max_demand,
            jobs: self.jobs,
        })
    }

    /// The first arrival, and for how long from then work is offered.
    pub(crate) fn offered_period(&self) -> (Time, Span) {
        let cores = self.cluster.cores().count() as f64;
        let width = |entry: &Finished| f64::from(entry.job.width) * entry.demand.share();
        // A batch that arrives all at once keeps the cores busy for about this long.
        let busy: Span = (self.jobs.iter())
            .map(|entry| entry.job.run.mul_f64(width(entry) / cores))
            .sum();
        let (first, last) = (&self.jobs[0].job, &self.jobs[self.jobs.len() - 1].job);
        (first.submit, busy.max(last.submit - first.submit))
    }

    fn next_arrival(&self) -> Option<Time> {
        self.jobs.get(self.arrived).map(|entry| entry.job.submit)
    }
}

/// Its progress is the share of all the rounds of all the processes that are done.
impl Simulate for Simulation {
    type Time = Time;
    type Output = Report;
    type Error = Error;

    fn now(&self) -> Time {
        self.now()
    }

    fn next_time(&self) -> Option<Time> {
        self.next_time()
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        self.step()
    }

    fn progress(&self) -> Option<f64> {
        let (before, all) = self.rounds;
        Some((self.cluster.rounds_done - before) as f64 / all as f64)
    }

    fn finish(self) -> Result<Report, Error> {
        self.finish()
    }
}
