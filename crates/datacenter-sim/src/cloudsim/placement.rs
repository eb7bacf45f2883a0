//! CloudSim's first placement, of every VM at its full size.

use cloud_types::{Bytes, VmId, VmSpec};

use super::model::{Host, Kind};
use crate::Error;
use crate::detector::{Detector, HostLoad};

/// The host of each VM: by first fit, or with a detector by least power above idle.
pub(super) fn place_all(
    kinds: &[Kind],
    hosts: &[Host],
    vms: impl Iterator<Item = VmSpec>,
    detector: Option<&dyn Detector>,
) -> Result<Vec<usize>, Error> {
    let mut reserved = vec![(0.0, Bytes::ZERO); hosts.len()];
    // Like VMs come in runs, and from one to the next only one host's cost changes.
    let (mut costs, mut priced_for) = (Vec::new(), None);
    let place = |(vm, spec): (usize, VmSpec)| {
        let price =
            |host: usize, reserved| cost(&kinds[hosts[host].kind], reserved, &spec, detector);
        if priced_for.replace(spec) != Some(spec) {
            costs = (0..hosts.len())
                .map(|host| price(host, reserved[host]))
                .collect();
        }
        let host = first_least(&costs).ok_or(Error::NoRoom(VmId::from_index(vm)))?;
        let (cpu, memory) = reserved[host];
        reserved[host] = (cpu + spec.core_speed.0, memory + spec.memory);
        costs[host] = price(host, reserved[host]);
        Ok(host)
    };
    vms.enumerate().map(place).collect()
}

/// The position of the first of the least costs, unless all are infinite.
fn first_least(costs: &[f64]) -> Option<usize> {
    let (mut best, mut least) = (None, f64::INFINITY);
    for (block, costs) in costs.chunks(32).enumerate() {
        // With no branch, several are compared in one instruction.
        if costs.iter().fold(false, |any, &cost| any | (cost < least)) {
            for (at, &cost) in costs.iter().enumerate() {
                if cost < least {
                    (best, least) = (Some(32 * block + at), cost);
                }
            }
        }
    }
    best
}

/// Infinite if a host that has so much reserved cannot take the VM.
fn cost(
    kind: &Kind,
    (cpu, memory): (f64, Bytes),
    vm: &VmSpec,
    detector: Option<&dyn Detector>,
) -> f64 {
    let mips = vm.core_speed.0;
    if mips > kind.core || cpu + mips > kind.capacity || memory + vm.memory > kind.spec.memory {
        return f64::INFINITY;
    }
    // The VMs placed so far ask for nothing yet, so the detector sees this one alone.
    let alone = HostLoad::new(mips / kind.capacity, &[0.0]);
    match detector {
        None => 0.0,
        Some(detector) if cpu != 0.0 && detector.is_overloaded(&alone) => f64::INFINITY,
        Some(_) => kind.power((cpu + mips) / kind.capacity) - kind.power(0.0),
    }
}
