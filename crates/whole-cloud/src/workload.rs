use cloud_types::Job;
use failure_model::{Outage, merge};
use haizea_lease::Request;

/// What a cloud faces, whatever its layers: leases, jobs and outages, each in order of time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    leases: Vec<Request>,
    jobs: Vec<Job>,
    outages: Vec<Outage>,
}

impl Workload {
    /// Sets the leases, which may come in any order. Each needs an id of its own.
    pub fn with_leases(mut self, leases: impl IntoIterator<Item = Request>) -> Self {
        self.leases = leases.into_iter().collect();
        self.leases
            .sort_by_key(|request| (request.arrival, request.lease.id));
        self
    }

    /// Sets the jobs, which may come in any order. Their run times are those on the site's
    /// fastest cores.
    pub fn with_jobs(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        self.jobs = jobs.into_iter().collect();
        self.jobs.sort_by_key(|job| job.submit);
        self
    }

    /// Sets the outages. Those that overlap or touch on one host become one.
    pub fn with_outages(mut self, outages: impl IntoIterator<Item = Outage>) -> Self {
        self.outages = merge(outages.into_iter().collect());
        self
    }

    /// The leases.
    pub fn leases(&self) -> &[Request] {
        &self.leases
    }

    /// The jobs.
    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }

    /// The outages.
    pub fn outages(&self) -> &[Outage] {
        &self.outages
    }
}
