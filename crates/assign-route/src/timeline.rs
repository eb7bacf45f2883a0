//! The state of the cores, sampled as a simulation runs.

use cloud_types::{Span, Time};

use crate::Cluster;

const PERIODS: usize = 100;
const SAMPLES_PER_PERIOD: usize = 8;
/// The cores are alike, so on a large machine the first few stand for the rest.
const SHOWN_CORES: usize = 64;

/// Equal periods from the first arrival until work stops being offered: until the last arrival,
/// or for as long as the work would keep every core busy if that is longer.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Timeline {
    /// The length of all the periods together.
    pub seconds: f64,
    /// A hundred periods, or none unless they were [asked for](crate::Replay::with_timeline).
    pub periods: Vec<Period>,
}

/// Means over eight evenly spaced instants of one period.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Period {
    /// The share of the cores that are running something.
    pub busy: f64,
    /// The number of processes on all the cores.
    pub processes: f64,
    /// The number of processes on each of the first 64 cores.
    pub loads: Vec<f64>,
}

/// A timeline in the making.
#[derive(Debug)]
pub(crate) struct Sampler {
    start: Time,
    length: Span,
    periods: Vec<Period>,
    taken: usize,
    /// The instant of the next sample, if one is wanted.
    due: Option<Time>,
}

impl Sampler {
    /// One that is switched off.
    pub(crate) fn new(start: Time, length: Span) -> Self {
        Self {
            start,
            length,
            periods: Vec::new(),
            taken: 0,
            due: None,
        }
    }

    pub(crate) fn switch(&mut self, on: bool) {
        if on {
            self.periods.resize_with(PERIODS, Period::default);
        } else {
            (self.periods, self.taken) = (Vec::new(), 0);
        }
        self.due = self.next_instant();
    }

    pub(crate) fn is_sampling(&self) -> bool {
        self.due.is_some()
    }

    /// Takes the samples that are due before `cluster` next changes, or all if it never does.
    pub(crate) fn sample(&mut self, cluster: &Cluster, next_change: Option<Time>) {
        while (self.due).is_some_and(|due| next_change.is_none_or(|change| due < change)) {
            self.periods[self.taken / SAMPLES_PER_PERIOD].add(cluster);
            self.taken += 1;
            self.due = self.next_instant();
        }
    }

    pub(crate) fn finish(self) -> Timeline {
        Timeline {
            seconds: self.length.as_secs_f64(),
            periods: self.periods,
        }
    }

    fn next_instant(&self) -> Option<Time> {
        let period = self.taken / SAMPLES_PER_PERIOD;
        let within = ((self.taken % SAMPLES_PER_PERIOD) as f64 + 0.5) / SAMPLES_PER_PERIOD as f64;
        let share = (period as f64 + within) / PERIODS as f64;
        (period < self.periods.len()).then(|| self.start + self.length.mul_f64(share))
    }
}

impl Period {
    fn add(&mut self, cluster: &Cluster) {
        let (cores, weight) = (cluster.cores(), 1.0 / SAMPLES_PER_PERIOD as f64);
        let vms = cores.ids().flat_map(|core| cores.vms_on(core));
        self.busy += weight * vms.map(|&vm| cluster.usage(vm)).sum::<f64>() / cores.count() as f64;
        self.processes += weight * cores.jobs() as f64;
        self.loads.resize(cores.count().min(SHOWN_CORES), 0.0);
        for (load, core) in self.loads.iter_mut().zip(cores.ids()) {
            *load += weight * cores.jobs_on_core(core) as f64;
        }
    }
}
