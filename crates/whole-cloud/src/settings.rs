use cloud_types::require;

use crate::Error;

/// How the machinery behaves, whatever the [`Layers`](crate::Layers) decide.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Sleep, migration, takeover, restart, the meter and the warm-up. Overcommit and checkpoints
    /// play no part.
    pub datacenter: datacenter_sim::Settings,
    /// Interference on shared cores, and the cost of moving a process.
    pub cores: assign_route::Settings,
    /// The processes that the queue may start for each virtual core, from 1 to 100. Default 1.
    pub processes_per_core: u32,
    /// Breaks the ties of supply and balancing, in place of their own seeds. Default 0.
    pub seed: u64,
    /// Whether each job belongs to one lease, waits in its queue and runs only on its VMs. It goes
    /// to a running lease that is wide enough and due to outlast its estimate, at random by their
    /// cores, or else waits for one. If that lease ends first, the job starts again in another.
    /// By default all leased VMs serve one queue.
    pub jobs_belong_to_leases: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            datacenter: datacenter_sim::Settings::default(),
            cores: assign_route::Settings::default(),
            processes_per_core: 1,
            seed: 0,
            jobs_belong_to_leases: false,
        }
    }
}

impl Settings {
    /// Sets [`datacenter`](Self::datacenter).
    pub fn with_datacenter(self, datacenter: datacenter_sim::Settings) -> Self {
        Self { datacenter, ..self }
    }

    /// Sets [`cores`](Self::cores).
    pub fn with_cores(self, cores: assign_route::Settings) -> Self {
        Self { cores, ..self }
    }

    /// Sets [`processes_per_core`](Self::processes_per_core).
    pub fn with_processes_per_core(self, processes_per_core: u32) -> Self {
        Self {
            processes_per_core,
            ..self
        }
    }

    /// Sets [`seed`](Self::seed).
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`jobs_belong_to_leases`](Self::jobs_belong_to_leases).
    pub fn with_jobs_belonging_to_leases(self, jobs_belong_to_leases: bool) -> Self {
        Self {
            jobs_belong_to_leases,
            ..self
        }
    }

    /// Checks every value, as [`Cloud::new`](crate::Cloud::new) does.
    ///
    /// # Errors
    ///
    /// With the first that is out of range.
    pub fn validate(&self) -> Result<(), Error> {
        self.datacenter.validate()?;
        assign_route::Balancer::new(assign_route::Policy::round_robin(), self.cores)?;
        let processes = self.processes_per_core;
        require(
            (1..=100).contains(&processes),
            "processes_per_core",
            processes,
            "from 1 to 100",
        )?;
        Ok(())
    }
}
