//! A forecast for each VM that has been seen.

use cloud_types::{Mips, VmId};

use super::need::Need;
use crate::pieces::{VMS_A_PIECE, VmList};
use crate::{Datacenter, Forecast};

/// One sample says little, so a new VM's forecast is drawn this far towards the use of the others.
const USUAL_WEIGHT: f64 = 0.4;

#[derive(Debug, Default)]
pub(super) struct Forecasts {
    /// The share of their size that VMs use, once any has been seen.
    pub(super) usual_use: Option<f64>,
    by_vm: Vec<Entry>,
    /// The VMs that have one, less some that have left.
    watched: VmList,
}

/// Hosts read these in any order, so each is one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Entry {
    forecast: Option<Forecast>,
    /// The last sampling interval that it has seen.
    seen: i64,
    /// What the VM asked for at the last tick.
    demand: Mips,
}

impl Entry {
    #[inline]
    fn observe(&mut self, interval: i64, demand: Mips) {
        let is_new = std::mem::replace(&mut self.seen, interval) != interval;
        if let Some(forecast) = self.forecast.as_mut().filter(|_| is_new) {
            forecast.observe(demand);
        }
    }
}

impl Forecasts {
    /// What a live VM needs. Its forecast is started, or shown the present sample if that is new.
    #[inline]
    pub(super) fn need_of(&mut self, datacenter: &Datacenter, id: VmId) -> Need {
        if id.index() >= self.by_vm.len() {
            self.by_vm.resize(id.index() + 1, Entry::default());
        }
        let (vm, entry) = (datacenter.vm(id), &mut self.by_vm[id.index()]);
        let (spec, demand) = (vm.spec(), vm.demand());
        entry.observe(datacenter.interval(), demand);
        entry.forecast.get_or_insert_with(|| {
            self.watched.push(id);
            let size = spec.demand().cpu;
            let usual = self.usual_use.map_or(demand, |share| size * share);
            Forecast::new(size, demand).drawn_to(usual, USUAL_WEIGHT)
        });
        self.observed_need(datacenter, id)
    }

    /// What a VM needs, whose forecast has been shown the present sample.
    #[inline]
    pub(super) fn observed_need(&self, datacenter: &Datacenter, id: VmId) -> Need {
        let (spec, forecast) = (datacenter.vm(id).spec(), self.by_vm[id.index()].forecast);
        Need {
            vms: 1,
            forecast: forecast.expect("it has been observed"),
            demand: datacenter.demand(id).0,
            held: [spec.memory.0, spec.disk.0, spec.cores.into()],
        }
    }

    /// Shows the present sample to the forecast of each VM that has a host.
    pub(super) fn observe_all(&mut self, datacenter: &Datacenter) {
        let pieces = self
            .watched
            .pieces()
            .zip(self.by_vm.chunks_mut(VMS_A_PIECE));
        let have_left = datacenter.threads().map(pieces, |(ids, entries)| {
            let mut has_left = false;
            for &id in ids {
                let entry = &mut entries[id.index() % VMS_A_PIECE];
                if datacenter.is_running(id) || datacenter.vm(id).host().is_some() {
                    entry.demand = datacenter.demand(id);
                    entry.observe(datacenter.interval(), entry.demand);
                } else {
                    has_left |= !datacenter.vm(id).is_live();
                }
            }
            has_left
        });
        if have_left.contains(&true) {
            (self.watched).retain(|id| datacenter.is_running(id) || datacenter.vm(id).is_live());
        }
    }

    /// The forecast and the demand of each of some placed `vms`, as
    /// [`observe_all`](Self::observe_all) has just left them. `None` if one has no forecast yet.
    ///
    /// They lie far apart. In a loop that does nothing else, many are fetched at once.
    pub(super) fn loads(&self, vms: &[VmId]) -> Option<Vec<(Forecast, Mips)>> {
        let mut loads = Vec::with_capacity(vms.len());
        for id in vms {
            let entry = self.by_vm.get(id.index())?;
            loads.push((entry.forecast?, entry.demand));
        }
        Some(loads)
    }
}
