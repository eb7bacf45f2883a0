//! The pass over every host in use that starts a tick.

use cloud_types::HostId;

use super::family::Slot;
use super::need::Need;
use super::plan::Plan;
use crate::pieces::HostPiece;
use crate::{Datacenter, Forecast};

/// What the pass finds among some consecutive hosts.
#[derive(Default)]
struct Found {
    /// Of each host, since sums of these depend on their order.
    forecasts: Vec<Forecast>,
    /// The rest of what they need together.
    need: Need,
    overloaded: Vec<HostId>,
    /// Each host that is to be filed anew, its family, and its old and new slots.
    moved: Vec<(HostId, usize, Slot, Slot)>,
    /// Whether it stopped at a VM that has no forecast.
    has_stranger: bool,
}

impl Plan {
    /// Shows each forecast its VM's latest sample, and returns the hosts that are overloaded.
    pub(super) fn measure(&mut self, datacenter: &mut Datacenter) -> Vec<HostId> {
        self.ticks += 1;
        self.index_hosts(datacenter);
        for host in datacenter.take_changed_empty_hosts() {
            self.reload(datacenter, host);
        }
        let mut found = self.reload_in_use(datacenter);
        if found.iter().any(|found| found.has_stranger) {
            // VMs that another has placed, such as those of today's placement.
            for host in datacenter.fleet().ids() {
                for vm in datacenter.staying(host) {
                    self.forecasts.need_of(datacenter, vm);
                }
            }
            found = self.reload_in_use(datacenter);
        }
        let forecasts = found.iter().flat_map(|found| &found.forecasts);
        let all = Need {
            forecast: forecasts.copied().sum(),
            ..found.iter().map(|found| found.need).sum()
        };
        self.all = all;
        if all.vms > 0 {
            self.forecasts.usual_use = Some(all.forecast.mean() / all.forecast.peak());
        }
        self.find_scarce(&all);
        found.into_iter().flat_map(|it| it.overloaded).collect()
    }

    /// Does as [`reload`](Self::reload) for each host in use.
    fn reload_in_use(&mut self, datacenter: &Datacenter) -> Vec<Found> {
        self.forecasts.observe_all(datacenter);
        let threads = datacenter.threads();
        let pieces = HostPiece::all(datacenter.in_use(), &mut self.hosts);
        let found = threads.map(pieces, |mut piece| {
            let mut found = Found::default();
            let (mut vms, mut counts) = (piece.list(), piece.list());
            found.forecasts = piece.list();
            for (id, _) in piece.in_use() {
                let before = vms.len();
                datacenter.staying(id).for_each(|vm| vms.push(vm));
                counts.push(vms.len() - before);
            }
            let Some(mut loads) = self.forecasts.loads(&vms).map(Vec::into_iter) else {
                found.has_stranger = true;
                return found;
            };
            for ((id, planned), count) in piece.in_use().zip(counts) {
                planned.need = Need::of_loads(loads.by_ref().take(count));
                let (family, old) = (&self.families[planned.family], planned.slot);
                planned.slot = planned.take(datacenter, id, family, self.scarce);
                if planned.slot != old {
                    found.moved.push((id, planned.family, old, planned.slot));
                }
                if planned.excess(family) > 0.0 {
                    found.overloaded.push(id);
                }
                found.forecasts.push(planned.need.forecast);
                found.need = found.need + planned.need;
            }
            found
        });
        let mut changes = Vec::new();
        changes.resize_with(self.families.len(), Default::default);
        for &(host, family, old, new) in found.iter().flat_map(|found| &found.moved) {
            self.families[family].refile_later(host, (old, new), &mut changes[family]);
        }
        let bands = (self.families.iter_mut().zip(&changes))
            .flat_map(|(family, changes)| family.bands_mut().zip(changes))
            .filter(|(_, changes)| !changes.is_empty());
        threads.for_each(Vec::from_iter(bands), |(band, changes)| band.apply(changes));
        found
    }
}
