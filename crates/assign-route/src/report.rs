use cloud_types::Span;

use crate::Finished;

/// What a [`Simulation`](crate::Simulation) measured. A core's load is its number of processes.
///
/// After a [warm-up](crate::Simulation::with_warm_up), the makespan runs from its end to the last
/// end of a [measured](Self::measured) job, and the cores are measured over that time only.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Every job, in order of arrival. There is at least one.
    pub jobs: Vec<Finished>,
    /// How many times a core had its advertised capacity cut.
    pub reconfigurations: u64,
    /// The time from the first arrival to the last end.
    pub makespan: Span,
    /// The jobs' work over what the cores could have done in the makespan, if that is not zero.
    pub utilisation: Option<f64>,
    /// How far the fullest core's load was above what an even spread would have given it,
    /// averaged from the first arrival to the last end, if those differ.
    pub load_imbalance: Option<f64>,
    /// The highest load that any core bore for any length of time.
    pub max_load: usize,
    /// The least that `max_load` could have been with the same processes present.
    pub even_max_load: usize,
    /// How many of the first `jobs` arrived during the warm-up.
    pub warm_up_jobs: usize,
    /// How many times the policy migrated a VM.
    pub migrations: u64,
    /// The highest sum of demands that any core bore for any length of time, in cores.
    pub max_demand: f64,
    /// A lower bound on `max_demand`: the greater of the highest mean over the cores, and the
    /// demand of the heaviest job that ran while they were measured.
    pub least_max_demand: f64,
}

impl Report {
    /// The jobs that arrived after the warm-up. There is at least one.
    pub fn measured(&self) -> &[Finished] {
        &self.jobs[self.warm_up_jobs.min(self.jobs.len())..]
    }

    /// The mean of the measured jobs' [slowdowns](Finished::slowdown), which are not bounded.
    pub fn mean_slowdown(&self) -> f64 {
        let jobs = self.measured();
        jobs.iter().map(Finished::slowdown).sum::<f64>() / jobs.len() as f64
    }

    /// The mean number of times that a measured job had one of its processes moved.
    pub fn moves_per_job(&self) -> f64 {
        let jobs = self.measured();
        jobs.iter().map(|job| job.moves).sum::<u64>() as f64 / jobs.len() as f64
    }
}
