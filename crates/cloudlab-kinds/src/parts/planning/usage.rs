//! The VMs' measured use of the processor, laid on an estate.

use std::path::Path;

use capacity_plan::Rules;
use capacity_plan::read::Source;
use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error};
use datacenter_sim::workload::{self, Trace};
use itertools::Itertools;

use super::keys::PlanKeys;
use crate::parts::checks::out_of_range;
use crate::parts::inventory::Inventory;
use crate::parts::traces;
use crate::parts::wording::{counted, length, some_of};

pub(super) const INTERVAL: Span = Span::from_mins(5);
const DEFAULT_PERCENTILE: f64 = 95.0;
/// The resource that keeps the limit on vCPUs, once the first is measured use.
pub(super) const VCPUS: &str = "vCPUs";

/// What was measured.
pub(super) struct Usage {
    pub(super) length: Span,
    pub(super) percentile: f64,
    pub(super) vms: Vec<Measured>,
}

pub(crate) struct Measured {
    pub(crate) vm: usize,
    pub(crate) trace: Trace,
    /// The cores that one per cent of its trace is.
    pub(super) cores_per_percent: f64,
}

impl Usage {
    /// Reads the key `usage`, if it is given, and sizes the estate's VMs by it.
    pub(super) fn apply(
        keys: &PlanKeys,
        inventory: &mut Inventory,
        rules: &mut Rules,
        context: &Context,
    ) -> Result<Option<Self>, Error> {
        let Some(path) = &keys.usage else {
            return match keys.percentile {
                Some(_) => Err(Error::setting("percentile", "this needs `usage`")),
                None => Ok(None),
            };
        };
        let percentile = keys.percentile.unwrap_or(DEFAULT_PERCENTILE);
        if !(percentile > 1.0 && percentile <= 100.0) {
            let range = "above 1 and at most 100, such as 95";
            return Err(out_of_range("percentile", percentile, range));
        }
        let read = traces::read(context, path, INTERVAL)?;
        inventory.notes.extend(read.remarks.sentences());
        let usage = Self {
            length: read.end - Time::ZERO,
            percentile,
            vms: matched(read.traces, inventory, path)?,
        };
        usage.note_the_rest(inventory, rules);
        usage.resize(inventory, rules, keys.cpu_overcommit.is_some());
        Ok(Some(usage))
    }

    fn note_the_rest(&self, inventory: &mut Inventory, rules: &Rules) {
        let mut is_measured = vec![false; inventory.vms.len()];
        self.vms.iter().for_each(|each| is_measured[each.vm] = true);
        let rest = (inventory.estate.vms.iter().zip(is_measured)).filter(|(_, is)| !is);
        let rest = rest.map(|(vm, _)| &vm.name).collect_vec();
        let also = match inventory.source {
            Source::Kubernetes => ", or by its request if that is more",
            _ => ", and its memory by its full size",
        };
        let mut notes = vec![format!(
            "Each measured VM's CPU is packed by percentile {} of its five-minute means over {}{also}.",
            self.percentile,
            length(self.length)
        )];
        notes.extend((!rest.is_empty()).then(|| {
            format!(
                "With no samples, and so taken to use a core for each {} of their vCPUs: {}, {}.",
                rules.cpu_overcommit,
                counted(rest.len(), "VM"),
                some_of(rest)
            )
        }));
        inventory.notes.extend(notes);
    }

    /// Use cannot be overcommitted, so a limit on vCPUs that `is_given` becomes a resource of its
    /// own. Kubernetes' scheduler goes by requests whatever is used, so they stay as a floor.
    fn resize(&self, inventory: &mut Inventory, rules: &mut Rules, is_given: bool) {
        let (estate, ratio) = (&mut inventory.estate, rules.cpu_overcommit);
        if is_given {
            if estate.resources.len() == 1 {
                rules.memory_overcommit = 1.0;
            }
            estate.resources.push(VCPUS.to_owned());
            for host in &mut estate.hosts {
                host.capacity.push(host.capacity[0] * ratio);
            }
            (estate.vms.iter_mut()).for_each(|vm| vm.demand.push(vm.demand[0]));
        }
        estate.resources[0] = "cpu use".to_owned();
        estate.vms.iter_mut().for_each(|vm| vm.demand[0] /= ratio);
        rules.cpu_overcommit = 1.0;
        for each in &self.vms {
            let cores = each.cores().sorted_by(f64::total_cmp).collect_vec();
            let high = sim_core::quantile(&cores, self.percentile / 100.0).unwrap_or(0.0);
            let vm = &mut estate.vms[each.vm];
            vm.cpu_use = Some(cores.iter().sum::<f64>() / cores.len().max(1) as f64);
            vm.demand[0] = match inventory.source {
                Source::Kubernetes => high.max(vm.demand[0]),
                _ => high,
            };
        }
    }
}

impl Measured {
    /// Its use in each interval of its trace.
    pub(crate) fn cores(&self) -> impl Iterator<Item = f64> {
        let samples = self.trace.load.percent().iter();
        samples.map(|&percent| f64::from(percent) * self.cores_per_percent)
    }
}

/// Each trace that is of a VM in the inventory.
pub(crate) fn matched(
    traces: Vec<Trace>,
    inventory: &mut Inventory,
    path: &Path,
) -> Result<Vec<Measured>, Error> {
    let (mut all, mut strangers) = (Vec::new(), Vec::new());
    for trace in traces {
        match inventory.find_vm(&trace.name) {
            None => strangers.push(trace.name),
            Some(vm) => all.push(Measured {
                cores_per_percent: full_load(&trace, vm, inventory)
                    .map_err(|cause| Error::input(path, cause))?
                    / 100.0,
                vm,
                trace,
            }),
        }
    }
    all.sort_by_key(|each| each.vm);
    strangers.sort();
    let names = inventory.estate.vms.iter().map(|vm| &vm.name);
    if let Some(pair) = all.windows(2).find(|pair| pair[0].vm == pair[1].vm) {
        let (first, second) = (&pair[0].trace.name, &pair[1].trace.name);
        let cause = format!(
            "`{first:.80}` and `{second:.80}` are both of the VM {}; export one series for each",
            inventory.estate.vms[pair[0].vm].name
        );
        return Err(Error::input(path, cause));
    } else if all.is_empty() {
        let (own, wanted) = (some_of(strangers), some_of(names));
        let cause =
            format!("no series is of a running VM: they are {own}, and the VMs are {wanted}");
        return Err(Error::input(path, cause));
    }
    inventory.notes.extend((!strangers.is_empty()).then(|| {
        format!(
            "Series that are of no one running VM, and are not used: {}.",
            some_of(strangers)
        )
    }));
    Ok(all)
}

/// How much of the estate's first resource a load of 100 % is.
fn full_load(trace: &Trace, vm: usize, inventory: &Inventory) -> Result<f64, String> {
    let vm = &inventory.estate.vms[vm];
    let speed = vm.host.and_then(|host| inventory.hosts[host].core_speed);
    let speed = speed.or(trace.core_speed).filter(|speed| speed.0 > 0.0);
    match (trace.peak, inventory.resources[0].unit.as_str(), speed) {
        (None, ..) => Ok(vm.demand[0]),
        (Some(workload::Usage::Cores(cores)), "", _) => Ok(cores),
        (Some(workload::Usage::Cores(cores)), "MIPS", Some(core)) => Ok(cores * core.0),
        (Some(workload::Usage::Speed(peak)), "MIPS", _) => Ok(peak.0),
        (Some(workload::Usage::Speed(peak)), "", Some(core)) => Ok(peak.0 / core.0),
        _ => Err(format!(
            "the use of {} is not in the unit of the hosts' `cpu`, and its host has no `core_speed`; \
             give that, or the use in per cent",
            vm.name
        )),
    }
}
