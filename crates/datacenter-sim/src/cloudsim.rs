//! The `cloudsim` rules: the numbers of CloudSim 4.0's power package, faults included.
//!
//! Use them to compare with the literature. A VM whose load reaches zero is deleted, memory is
//! checked only at the start, a VM can migrate to two hosts at once and the first five minutes
//! are free. [`Simulation`](crate::Simulation) has none of those faults.
//!
//! Placements tie in exact arithmetic and are settled by rounding, and one different pick changes
//! the rest of the day. So the order of each sum and product in this module is part of its
//! behaviour.
//!
//! ```
//! use datacenter_sim::cloud_types::Span;
//! use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Workload};
//! use datacenter_sim::{Fleet, Settings, cloudsim};
//!
//! let traces = Generator::new(12).generate(1)?;
//! let workload = Workload::new(traces, &PLANETLAB_VM_TYPES, Span::from_mins(5))?;
//! let (fleet, settings) = (Fleet::planetlab(10)?, Settings::default());
//! let results = cloudsim::run(&fleet, &workload, cloudsim::Policy::Npa, &settings)?;
//!
//! // Five hosts of 117 W and five of 135 W, until the last tick.
//! assert_eq!(results.energy.0.round(), (1260.0 * 86_100.1_f64).round());
//! # Ok::<(), datacenter_sim::Error>(())
//! ```

mod floors;
mod logs;
mod model;
mod placement;
mod planner;
mod recent;
mod regression;
mod replay;
mod run;

use cloud_types::{Span, require};

pub use self::regression::PlainRegression;
pub use self::replay::Replay;
use crate::detector::Detector;
use crate::selector::Selector;
use crate::workload::Workload;
use crate::{Error, Fleet, Results, Settings};

/// The seconds between samples, and between ticks.
const INTERVAL: f64 = 300.0;

/// Each migration is weighed against every active host, so time grows with the square of these.
const MAX_HOSTS_OR_VMS: usize = 20_000;

/// One of CloudSim's ways to manage a data centre.
#[derive(Debug)]
#[non_exhaustive]
pub enum Policy {
    /// First fit, no migration, and every host always at peak power.
    Npa,
    /// First fit and no migration; power follows load.
    Dvfs,
    /// Dynamic consolidation by power-aware best fit.
    Consolidate(Box<dyn Detector>, Box<dyn Selector>),
}

/// Runs a workload as CloudSim 4.0 would.
///
/// Of the settings it reads only the meter, the host lanes and whether to bound the energy. The
/// series has one period a tick.
///
/// # Errors
///
/// If a VM finds no host at the start, or the workload is not of the kind that CloudSim's
/// experiment runs: one-core VMs that are all there throughout, sampled every five minutes, and
/// that each migrate in less time than that. Also if there are over 20,000 hosts or VMs, or
/// there is a warm-up or there are constraints.
pub fn run(
    fleet: &Fleet,
    workload: &Workload,
    policy: Policy,
    settings: &Settings,
) -> Result<Results, Error> {
    check(fleet, workload, settings)?;
    Ok(run::Run::start(fleet, workload, policy, settings)?.finish(workload))
}

fn check(fleet: &Fleet, workload: &Workload, settings: &Settings) -> Result<(), Error> {
    let (name, warm_up) = ("under the cloudsim rules, the warm-up", settings.warm_up);
    require(warm_up == Span::ZERO, name, warm_up, "0")?;
    let vms = (settings.constraints.as_ref()).map(|constraints| constraints.vms.len());
    let name = "under the cloudsim rules, the number of VMs with constraints";
    require(vms.is_none(), name, vms.unwrap_or(0), "0")?;
    let (interval, samples) = (workload.interval(), workload.intervals());
    let name = "under the cloudsim rules, the sampling interval";
    require(interval == Span::from_mins(5), name, interval, "5 min")?;
    let name = "under the cloudsim rules, the number of samples";
    require(samples > 1, name, samples, "at least 2")?;
    for (name, count) in [
        (
            "under the cloudsim rules, the number of VMs",
            workload.vms().len(),
        ),
        (
            "under the cloudsim rules, the number of hosts",
            fleet.host_count(),
        ),
    ] {
        require(count <= MAX_HOSTS_OR_VMS, name, count, "at most 20,000")?;
    }
    for (trace, spec) in workload.vms() {
        let count = trace.load.percent().len();
        require(count == samples, name, count, "the same for every VM")?;
        let name = "under the cloudsim rules, the time that a VM is away";
        let away = trace.arrives_after + trace.leaves_before;
        require(away == Span::ZERO, name, away, "0")?;
        let name = "under the cloudsim rules, a VM's number of cores";
        require(spec.cores == 1, name, spec.cores, "1")?;
        let speed = spec.core_speed;
        require(speed.0 > 0.0, "a VM's total speed", speed, "above 0")?;
        if fleet.hosts_that_hold(spec) == 0 {
            return Err(Error::FitsNoHost(*spec));
        }
        for kind in fleet.types() {
            let seconds = model::migration_seconds(spec.memory, kind.spec());
            let name = "under the cloudsim rules, a migration's time in seconds";
            require(seconds < INTERVAL, name, seconds, "under 300")?;
        }
    }
    Ok(())
}
