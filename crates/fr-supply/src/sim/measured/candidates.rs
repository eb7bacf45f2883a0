//! The hosts in order of merit, for one new VM after another of the same size and forecast.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cloud_types::{HostId, SubnetId, VmSpec};
use datacenter_sim::Forecast;

use super::packing::{Merit, Packing};

/// With no host within the risk, a VM goes where the mean demands fit, which is this risk.
const EVEN_ODDS: f64 = 0.5;

/// Between two calls the packing may change only on the host that was last given.
pub(super) struct Candidates {
    home: SubnetId,
    /// The VMs that the hosts were ranked for.
    ranked_for: Option<(VmSpec, Forecast)>,
    /// Each host that fits them but the last given, by its position in the order that breaks ties.
    heap: BinaryHeap<Reverse<(Merit, usize)>>,
    last_given: Option<usize>,
}

impl Candidates {
    /// For a request from `home`.
    pub(super) fn new(home: SubnetId) -> Self {
        Self {
            home,
            ranked_for: None,
            heap: BinaryHeap::new(),
            last_given: None,
        }
    }

    /// The [best](Packing::best_host) of all hosts for a guest that has none.
    pub(super) fn first_host(&mut self, packing: &Packing, index: usize) -> Option<HostId> {
        let guest = &packing.guests[index];
        let entry = |position: usize| {
            let merit = packing.merit(guest, packing.order[position], Some(self.home), EVEN_ODDS);
            Some(Reverse((merit?, position)))
        };
        let (like, last_given) = ((guest.spec, guest.demand), self.last_given.take());
        if self.ranked_for.replace(like) == Some(like) {
            self.heap.extend(last_given.and_then(entry));
        } else {
            self.heap = (0..packing.order.len()).filter_map(entry).collect();
        }

        // The rack counts before merit, so the search ends at a host whose rack has no other copy.
        let (mut passed, mut best) = (Vec::new(), None);
        while let Some(entry @ Reverse((_, position))) = self.heap.pop() {
            passed.push(entry);
            if let Some(crowding) = packing.crowding(index, packing.order[position])
                && best.is_none_or(|(least, _)| crowding < least)
            {
                best = Some((crowding, position));
                if crowding == 0 {
                    break;
                }
            }
        }
        self.last_given = best.map(|(_, position)| position);
        passed.retain(|&Reverse((_, position))| Some(position) != self.last_given);
        self.heap.extend(passed);
        self.last_given.map(|position| packing.order[position])
    }
}

#[cfg(test)]
mod tests {
    use cloud_types::{Bytes, Mips, Time};
    use datacenter_sim::{Controller, Datacenter, Fleet, Request, RequestId, Simulation, Task};
    use failure_model::Racks;

    use super::super::demands::Demands;
    use super::super::packing::Purpose;
    use super::*;
    use crate::sim::books::supplier_for;
    use crate::{Hazard, Settings};

    struct Compare;

    impl Controller for Compare {
        fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
            let supplier = supplier_for(datacenter.fleet(), Hazard::default(), Settings::default());
            let supplier = supplier.unwrap().with_racks(Racks::of_size(40, 15));
            let (vms, home) = (datacenter.unplaced(request), datacenter.home(request));
            let (mut demands, mut packing) = (Demands::default(), Packing::default());
            demands.meet(datacenter, &vms);
            let classes: Vec<u32> = (0..40).map(|host| host % 3).collect();
            packing.read(
                datacenter,
                &supplier,
                &demands,
                &classes,
                0.1,
                Purpose::Placing,
            );
            let mut candidates = Candidates::new(home);
            for vm in vms {
                let guest = packing.add_guest(datacenter, &demands, vm);
                let all = packing.order.iter().copied();
                let expected = packing.best_host(guest, all, Some(home), EVEN_ODDS);
                assert_eq!(candidates.first_host(&packing, guest), expected);
                expected.inspect(|&host| packing.put(guest, host));
            }
        }
    }

    #[test]
    fn agrees_with_a_scan() {
        let fleet = Fleet::planetlab(40).unwrap();
        let mut simulation = Simulation::new(fleet, Default::default(), Compare).unwrap();
        let task = |number: u32| {
            let size = f64::from(1 + number / 15);
            let vm = VmSpec::new(1, Mips(300.0 * size), Bytes::from_mib(250 * size as u64));
            Task::new(vm).with_backups(number % 4)
        };
        let request = Request::new(Time::ZERO, (0..90).map(task));
        simulation.submit(request).unwrap();
        simulation.step();
    }
}
