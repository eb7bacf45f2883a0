//! The load of each VM of an inventory: measured where it can be, and else assumed.

use std::path::Path;

use capacity_plan::read::Source;
use cloud_types::{Bytes, Span, Time, VmSpec};
use cloudlab_core::{Context, Error};
use datacenter_sim::Load;
use datacenter_sim::readers::Traces;
use datacenter_sim::workload::Trace;

use super::site::CORE_SPEED;
use crate::parts::inventory::Inventory;
use crate::parts::planning::matched;
use crate::parts::traces;
use crate::parts::wording::{counted, some_of};

/// A pod may request no CPU, but a VM must have some.
const LEAST_CORES: f64 = 0.001;
/// The most samples that are made up, for one VM and for all.
const MAX_SAMPLES: [f64; 2] = [1e6, 600e6];

/// Where loads come from.
pub(crate) enum Usage<'a> {
    /// Monitoring data, and its path.
    Measured(&'a Path, Traces),
    /// Nothing was measured, and the run is to last this long.
    Assumed(Span),
}

/// One VM, as it is simulated.
pub(super) struct Loaded {
    pub(super) trace: Trace,
    pub(super) spec: VmSpec,
}

impl Loaded {
    /// The cores that it uses on average.
    pub(super) fn mean_cores(&self) -> f64 {
        let percent = self.trace.load.percent();
        let mean = percent.iter().copied().map(f64::from).sum::<f64>() / percent.len() as f64;
        mean / 100.0 * (self.spec.demand().cpu / CORE_SPEED)
    }
}

/// Each VM of the estate, and when the run ends. One of which nothing is known uses a core for each
/// `ratio` of its vCPUs.
pub(super) fn of(
    inventory: &mut Inventory,
    usage: Usage,
    (ratio, interval): (f64, Span),
    context: &Context,
) -> Result<(Vec<Loaded>, Time), Error> {
    let mut loaded: Vec<Option<Loaded>> = inventory.vms.iter().map(|_| None).collect();
    let is_measured = matches!(usage, Usage::Measured(..));
    let steady = match usage {
        Usage::Measured(path, read) => {
            inventory.notes.extend(read.remarks.sentences());
            for each in matched(read.traces, inventory, path)? {
                let cores = Vec::from_iter(each.cores());
                loaded[each.vm] = Some(sized(inventory, each.vm, &each.trace, &cores)?);
            }
            lasting(read.end - Time::ZERO, interval, &loaded, "traces")?
        }
        Usage::Assumed(length) => {
            let whole = lasting(length, interval, &loaded, "generate.duration")?;
            traces::cut(context, vec![whole], interval)?.remove(0)
        }
    };
    let unmeasured = Vec::from_iter((0..loaded.len()).filter(|&vm| loaded[vm].is_none()));
    let (assumed, note) = assumed(inventory, &unmeasured, ratio, is_measured);
    inventory.notes.extend(note);
    for (vm, cores) in unmeasured.into_iter().zip(assumed) {
        let cores = vec![cores; steady.load.percent().len()];
        loaded[vm] = Some(sized(inventory, vm, &steady, &cores)?);
    }
    Ok((
        loaded.into_iter().flatten().collect(),
        steady.lifetime(interval).end,
    ))
}

/// A trace of this `length`, for the VMs that are not yet `loaded`. The setting `key` gave the length.
fn lasting(
    length: Span,
    interval: Span,
    loaded: &[Option<Loaded>],
    key: &str,
) -> Result<Trace, Error> {
    let (samples, vms) = (
        (length / interval).ceil(),
        loaded.iter().filter(|vm| vm.is_none()).count(),
    );
    if !(1.0..=MAX_SAMPLES[0]).contains(&samples) || samples * vms as f64 > MAX_SAMPLES[1] {
        let cause = format!(
            "{length} is {samples} samples for each of {}; the limits are 1 to a million for one, and \
             600 million in all",
            counted(vms, "VM")
        );
        return Err(Error::setting(key, cause));
    }
    let load = Load::from_percent(vec![0.0; samples as usize]).map_err(Error::failed)?;
    let mut trace = Trace::new("", load);
    trace.leaves_before = interval * samples as i64 - length;
    Ok(trace)
}

/// The cores that each of `vms` is taken to use throughout, and a note that says how.
fn assumed(
    inventory: &Inventory,
    vms: &[usize],
    ratio: f64,
    others_are_measured: bool,
) -> (Vec<f64>, Option<String>) {
    let estate = &inventory.estate;
    let mut vcpus = vec![0.0; estate.hosts.len()];
    for vm in &estate.vms {
        (vm.host.iter()).for_each(|&host| vcpus[host] += vm.demand[0]);
    }
    let mut counts = [0; 3];
    let cores = |&at: &usize| {
        let vm = &estate.vms[at];
        let of_host = |host: usize| {
            Some(inventory.hosts[host].load? * estate.hosts[host].capacity[0] / vcpus[host])
        };
        let (way, share) = match (inventory.vms[at].load, vm.host.and_then(of_host)) {
            (Some(own), _) => (0, own),
            (None, Some(shared)) => (1, shared),
            (None, None) => (2, 1.0 / ratio),
        };
        counts[way] += 1;
        vm.demand[0] * share.min(1.0)
    };
    let cores = vms.iter().map(cores).collect();
    let ways = [
        "its own use at the moment of the export".to_owned(),
        "its part, by vCPUs, of its host's use at the moment of the export".to_owned(),
        format!("{:.0} % of its vCPUs", 100.0 / ratio),
    ];
    let ways = (ways.iter().zip(counts)).filter(|(_, count)| *count > 0);
    let ways = itertools::join(
        ways.map(|(way, count)| format!("{way} ({})", counted(count, "VM"))),
        ", or ",
    );
    let note = match others_are_measured {
        true => {
            let names = some_of(vms.iter().map(|&vm| &estate.vms[vm].name));
            format!("There are no samples of {names}. Each is held at {ways}.")
        }
        false => format!(
            "No load was measured, so each VM is held at {ways}. Peaks are not seen: give monitoring \
             data as well, before you act on this."
        ),
    };
    (cores, Some(note).filter(|_| !vms.is_empty()))
}

/// A VM that is there when `like` is, and uses so many `cores` in each sample.
fn sized(inventory: &Inventory, at: usize, like: &Trace, cores: &[f64]) -> Result<Loaded, Error> {
    let (estate, vm) = (&inventory.estate, &inventory.estate.vms[at]);
    // A pod may use more than it requests. No VM uses more than its host has.
    let size = match inventory.source {
        Source::Kubernetes => cores.iter().copied().fold(vm.demand[0], f64::max),
        _ => vm.demand[0],
    };
    let most = vm.host.map_or(size, |host| estate.hosts[host].capacity[0]);
    let size = size.min(most).max(LEAST_CORES);
    let percent = cores
        .iter()
        .map(|cores| (100.0 * cores / size).min(100.0) as f32);
    let load = Load::from_percent(percent).map_err(Error::failed)?;
    let mut trace = Trace::new(&vm.name, load).with_first_interval(like.first_interval);
    (trace.arrives_after, trace.leaves_before) = (like.arrives_after, like.leaves_before);
    let memory = Bytes::from_mib(1).mul_f64(vm.demand[1]);
    let spec = VmSpec::new(
        size.ceil() as u32,
        CORE_SPEED * (size / size.ceil()),
        memory,
    );
    Ok(Loaded { trace, spec })
}
