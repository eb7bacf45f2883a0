//! What a simulation measures of its cluster, between two instants.

use cloud_types::Time;

use crate::Cluster;

/// How uneven the cores' loads have been, and how the cluster stood at the start and the end.
#[derive(Debug, Default)]
pub(crate) struct Gauges {
    /// How far the loads have been measured. Nothing before its first value is.
    pub(crate) until: Time,
    /// In processes times seconds.
    pub(crate) excess: f64,
    pub(crate) max_load: usize,
    pub(crate) even_max_load: usize,
    pub(crate) max_demand: f64,
    pub(crate) even_max_demand: f64,
    pub(crate) first: Option<Reading>,
    pub(crate) last: Option<Reading>,
}

/// The cluster at one instant.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reading {
    pub(crate) time: Time,
    /// What the running jobs have still to do, in seconds of a standard core.
    pub(crate) work_left: f64,
    pub(crate) reconfigurations: u64,
    pub(crate) migrations: u64,
}

impl Gauges {
    /// Accounts for the time up to `time`, until when `cluster` stays as it is.
    pub(crate) fn advance(&mut self, cluster: &Cluster, usable_cores: usize, time: Time) {
        if time < self.until || self.last.is_some() {
            return;
        }
        self.first
            .get_or_insert_with(|| Reading::of(cluster, self.until));
        if time > self.until {
            let cores = cluster.cores();
            let (fullest, even) = (cores.max_jobs(), cores.jobs().div_ceil(usable_cores));
            self.excess += (fullest - even) as f64 * (time - self.until).as_secs_f64();
            self.max_load = self.max_load.max(fullest);
            self.even_max_load = self.even_max_load.max(even);
            let (total, most) = cores.total_and_max_demand();
            self.max_demand = self.max_demand.max(most);
            self.even_max_demand = self.even_max_demand.max(total / usable_cores as f64);
            self.until = time;
        }
    }

    /// Measures nothing more.
    pub(crate) fn stop(&mut self, cluster: &Cluster) {
        self.last
            .get_or_insert_with(|| Reading::of(cluster, cluster.now()));
    }
}

impl Reading {
    fn of(cluster: &Cluster, time: Time) -> Self {
        Self {
            time,
            work_left: cluster.work_left_at(time),
            reconfigurations: cluster.reconfigurations(),
            migrations: cluster.migrations(),
        }
    }
}
