//! What each task is expected to use.

use std::collections::BTreeMap;

use cloud_types::{Mips, VmId};
use datacenter_sim::{Datacenter, Forecast, TaskId};
use sim_core::RunningStats;

/// A new task starts as if it had been watched for this many samples, and had been like the others.
const BORROWED_SAMPLES: u32 = 8;

/// A forecast for each live task.
#[derive(Debug, Default)]
pub(super) struct Demands {
    /// As a primary, and as a backup. A takeover swaps the VMs' roles, and loses nothing here.
    tasks: BTreeMap<TaskId, [Forecast; 2]>,
    /// The share of its CPU that each task asked for when it arrived.
    shares: RunningStats,
}

impl Demands {
    /// Starts to watch those tasks of `vms` that are new.
    ///
    /// One sample says little, so each starts from the mean and spread of all first samples.
    pub(super) fn meet(&mut self, datacenter: &Datacenter, vms: &[VmId]) {
        let mut new = Vec::new();
        for task in vms.iter().map(|&vm| datacenter.vm(vm).task()) {
            self.tasks.entry(task).or_insert_with(|| {
                new.push(task);
                Default::default()
            });
        }
        for &task in &new {
            let (size, demand) = size_and_demand(datacenter, task);
            self.shares.push(demand / size);
        }
        let (mean, spread) = (self.shares.mean(), self.shares.deviation());
        for task in new {
            let forecast = |scale| {
                let size = size_and_demand(datacenter, task).0 * scale;
                borrowed(size, mean.unwrap_or(1.0), spread.unwrap_or(0.0))
            };
            let scales = [1.0, datacenter.settings().backup_load];
            self.tasks.insert(task, scales.map(forecast));
        }
    }

    /// Takes every task's present sample.
    pub(super) fn measure(&mut self, datacenter: &Datacenter) {
        for (&task, [primary, backup]) in &mut self.tasks {
            let demand = datacenter.vm(datacenter.primary(task)).demand();
            primary.observe(demand);
            backup.observe(demand * datacenter.settings().backup_load);
        }
    }

    pub(super) fn forget(&mut self, task: TaskId) {
        self.tasks.remove(&task);
    }

    /// What `vm` is expected to use in its present role. One that was placed from outside counts in
    /// full.
    pub(super) fn of(&self, datacenter: &Datacenter, vm: VmId) -> Forecast {
        let vm = datacenter.vm(vm);
        match self.tasks.get(&vm.task()) {
            Some(roles) => roles[usize::from(vm.is_backup())],
            None => Forecast::new(vm.spec().demand().cpu, vm.spec().demand().cpu),
        }
    }
}

fn size_and_demand(datacenter: &Datacenter, task: TaskId) -> (Mips, Mips) {
    let primary = datacenter.vm(datacenter.primary(task));
    (primary.spec().demand().cpu, primary.demand())
}

/// The forecast of a VM of `size` whose shares have had this `mean` and `spread`.
fn borrowed(size: Mips, mean: f64, spread: f64) -> Forecast {
    let mut forecast = Forecast::new(size, size * mean);
    let spread = spread.min((1.0 - mean).abs());
    for sample in 0..BORROWED_SAMPLES {
        let side = if sample % 2 == 0 { spread } else { -spread };
        forecast.observe(size * (mean + side));
    }
    forecast
}
