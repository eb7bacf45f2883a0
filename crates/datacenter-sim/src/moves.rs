//! A migration as three choices, and the options of each as rows of numbers.

use cloud_types::{HostId, VmId};

use crate::{Datacenter, History};

pub(crate) const FEATURES: [&str; 15] = [
    "stop",
    "source",
    "vm",
    "target",
    "host_on",
    "host_load",
    "host_planned_load",
    "host_mean_load",
    "host_peak_load",
    "host_memory",
    "host_vms",
    "host_power",
    "vm_load",
    "vm_peak_load",
    "vm_memory",
];

/// What is being chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// A host to take a VM from, or to end the tick.
    Source,
    /// One of that host's VMs.
    Vm(HostId),
    /// Where that VM goes.
    Target(VmId),
}

/// What an action stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Stop,
    Host(HostId),
    Vm(VmId),
}

impl Stage {
    /// Sets the meaning of each action that is allowed. If a host has more VMs than there are
    /// actions, the one that is `wanted` is among them.
    pub(crate) fn offer(self, site: &Datacenter, wanted: Option<VmId>, picks: &mut [Option<Pick>]) {
        picks.fill(None);
        picks[0] = (self == Self::Source).then_some(Pick::Stop);
        let (picks, hosts) = (&mut picks[1..], site.fleet().ids());
        // The host that had room for one VM most likely has room for the next.
        let mut roomy = HostId(0);
        let mut can_move = |vm: VmId| {
            let is_free = !site.is_pinned(vm) && site.vm(vm).migrating_to().is_none();
            let targets = [roomy].into_iter().chain(site.fleet().ids());
            let mut targets = targets.take_while(|_| is_free);
            let found = targets.find(|&to| site.check_migrate(vm, to).is_ok());
            roomy = found.unwrap_or(roomy);
            found.is_some()
        };
        match self {
            Self::Source => picks.iter_mut().zip(hosts).for_each(|(pick, host)| {
                let has_one = site.host(host).vms().iter().any(|&vm| can_move(vm));
                *pick = has_one.then_some(Pick::Host(host));
            }),
            Self::Vm(host) => {
                let vms = site.host(host).vms().iter().filter(|&&vm| can_move(vm));
                (picks.iter_mut().zip(vms)).for_each(|(pick, &vm)| *pick = Some(Pick::Vm(vm)));
                let wanted = wanted.map(Pick::Vm);
                if wanted.is_some() && !picks.contains(&wanted) {
                    picks[picks.len() - 1] = wanted;
                }
            }
            Self::Target(vm) => picks.iter_mut().zip(hosts).for_each(|(pick, host)| {
                *pick = (site.check_migrate(vm, host).ok()).map(|()| Pick::Host(host));
            }),
        }
    }

    /// The row of an action that is allowed.
    pub(crate) fn describe(self, site: &Datacenter, pick: Pick) -> [f32; FEATURES.len()] {
        let (column, id, vm) = match (self, pick) {
            (Self::Source, Pick::Host(host)) => (1, host, None),
            (Self::Vm(host), Pick::Vm(vm)) => (2, host, Some(vm)),
            (Self::Target(vm), Pick::Host(host)) => (3, host, Some(vm)),
            _ => return std::array::from_fn(|column| f32::from(u8::from(column == 0))),
        };
        let host = site.host(id);
        let (cpu, memory) = (host.spec().capacity().cpu.0, host.spec().memory);
        let (mut history, mut planned, mut count) = (History::default(), 0.0, 0.0);
        for vm in site.staying(id) {
            history.len = (history.len).max(site.add_history(vm, 1.0 / cpu, &mut history.values));
            planned += site.vm(vm).demand().0 / cpu;
            count += 1.0;
        }
        let peak = |history: &History| history.iter().copied().fold(0.0, f64::max);
        let [vm_load, vm_peak_load, vm_memory] = vm.map_or([0.0; 3], |id| {
            let (vm, mut own) = (site.vm(id), History::default());
            own.len = site.add_history(id, 1.0 / cpu, &mut own.values);
            [vm.demand().0 / cpu, peak(&own), vm.spec().memory / memory]
        });
        let measures = [
            f64::from(host.is_on()),
            host.load(),
            planned,
            history.iter().sum::<f64>() / history.len().max(1) as f64,
            peak(&history),
            host.reserved().memory / memory,
            count / (count + 4.0),
            10.0 * site.fleet().curve(id).power(1.0).0 / cpu,
            vm_load,
            vm_peak_load,
            vm_memory,
        ];
        let mut row = [0.0; FEATURES.len()];
        row[column] = 1.0;
        for (cell, measure) in row[4..].iter_mut().zip(measures) {
            *cell = if measure.is_nan() {
                0.0
            } else {
                measure.clamp(0.0, 4.0) as f32
            };
        }
        row
    }
}
