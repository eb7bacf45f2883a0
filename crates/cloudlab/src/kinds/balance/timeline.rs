//! The state of the cores, sampled as a simulation runs.

use assign_route::{Cluster, Error, Simulation};
use cloud_types::Span;

use super::workload::Jobs;
use crate::Context;

const PERIODS: usize = 100;
const SAMPLES_PER_PERIOD: usize = 8;
/// The cores are alike, so on a large machine the first few stand for the rest.
const SHOWN_CORES: usize = 64;

/// Equal periods from the first arrival until work stops being offered.
pub(super) struct Timeline {
    pub(super) seconds: f64,
    pub(super) periods: Vec<Period>,
}

/// Means over one period.
#[derive(Default)]
pub(super) struct Period {
    /// The share of the cores that are running something.
    pub(super) busy: f64,
    pub(super) processes: f64,
    /// The load of each core that is shown.
    pub(super) loads: Vec<f64>,
}

impl Timeline {
    /// Runs `simulation` through the periods, reporting progress. Samples only if detail is wanted.
    pub(super) fn follow(
        simulation: &mut Simulation,
        jobs: &Jobs,
        context: &Context,
    ) -> Result<Self, Error> {
        let first = jobs.list[0].submit;
        // A batch that arrives all at once keeps the cores busy for about this long.
        let shares = jobs
            .list
            .iter()
            .map(|job| job.run.mul_f64(f64::from(job.width) / jobs.cores as f64));
        let length = shares
            .sum::<Span>()
            .max(jobs.list[jobs.list.len() - 1].submit - first);

        let mut periods = Vec::new();
        for index in 0..PERIODS {
            let mut period = Period::default();
            for sample in 0..SAMPLES_PER_PERIOD {
                let within = (sample as f64 + 0.5) / SAMPLES_PER_PERIOD as f64;
                let share = (index as f64 + within) / PERIODS as f64;
                simulation.run_until(first + length.mul_f64(share))?;
                context.progress(share);
                if context.wants_detail() {
                    period.add(simulation.cluster());
                }
            }
            periods.push(period);
        }
        Ok(Self {
            seconds: length.as_secs_f64(),
            periods,
        })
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
