//! Placement that never migrates.

use std::cmp::Reverse;

use cloud_types::VmId;

use super::plan::Plan;
use super::search::Search;
use super::{PLAN_IS_SOUND, at_full_size, vm_demand};
use crate::choice::{FirstFit, HostChoice};
use crate::{Controller, Datacenter, PowerMode, RequestId};

/// The baselines: each VM goes to a host that has its full size to spare, and never moves.
///
/// With a [`cpu_overcommit`](crate::Settings::cpu_overcommit), it needs only its virtual cores.
#[derive(Debug)]
pub struct StaticPlacement {
    power_mode: PowerMode,
    choice: Box<dyn HostChoice>,
    plan: Plan,
    decreasing: bool,
}

impl StaticPlacement {
    /// `npa`, not power aware: first fit, and every host always draws its peak power.
    pub fn npa() -> Self {
        Self::new(PowerMode::AlwaysPeak)
    }

    /// `dvfs`: first fit; power follows load, and empty hosts sleep.
    pub fn dvfs() -> Self {
        Self::new(PowerMode::SleepWhenEmpty)
    }

    /// First fit decreasing: VMs that arrive together are placed in order of falling memory, and need
    /// only the CPU that they use at that moment. Empty hosts sleep.
    pub fn decreasing() -> Self {
        Self {
            plan: Plan::by_present_demand(),
            decreasing: true,
            ..Self::dvfs()
        }
    }

    /// First fit, with hosts that save power as `power_mode` says.
    pub fn new(power_mode: PowerMode) -> Self {
        Self {
            power_mode,
            choice: Box::new(FirstFit),
            plan: Plan::default(),
            decreasing: false,
        }
    }

    /// Sets how hosts are picked.
    pub fn with_host_choice(self, choice: Box<dyn HostChoice>) -> Self {
        Self { choice, ..self }
    }
}

impl Controller for StaticPlacement {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        let vms = match self.decreasing {
            true => largest_first(datacenter, request),
            false => datacenter.unplaced(request),
        };
        for vm in vms {
            self.plan.sync(datacenter);
            // A limit on virtual cores is the tighter, since none is faster than its host's.
            let ratio = datacenter.settings().cpu_overcommit;
            let mut search = Search {
                overcommit: ratio.map_or(1.0, |ratio| ratio + 1e-6),
                ..at_full_size(datacenter, vm, &*self.choice)
            };
            if self.decreasing {
                (search.demand, search.overcommit) = (vm_demand(datacenter, vm), 1.0);
            }
            if let Some(host) = self.plan.find_host(datacenter, search) {
                datacenter.place(vm, host).expect(PLAN_IS_SOUND);
            }
        }
    }

    fn power_mode(&self) -> PowerMode {
        self.power_mode
    }
}

/// The VMs that wait with those of `request`: primaries before backups, and the fastest among equals.
fn largest_first(datacenter: &mut Datacenter, request: RequestId) -> Vec<VmId> {
    let requests = datacenter.take_offered_with(request).into_iter();
    let mut vms: Vec<VmId> = requests.flat_map(|id| datacenter.unplaced(id)).collect();
    vms.sort_by_key(|&id| {
        let (vm, spec) = (datacenter.vm(id), datacenter.vm(id).spec());
        // Speeds are never negative, so they sort as their bits do.
        (
            vm.is_backup(),
            Reverse((spec.memory, spec.core_speed.0.to_bits())),
        )
    });
    vms
}
