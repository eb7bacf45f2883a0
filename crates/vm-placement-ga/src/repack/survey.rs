//! What a trial needs to know of the whole packing, kept so that it need not look.

use crate::packing::{NOWHERE, Packing};
use crate::room_index::{Positions, RoomIndex, positions};

pub(super) struct Survey {
    /// Each VM's size as one number, and the least of those.
    pub volumes: Vec<f64>,
    pub least_volume: f64,
    /// The VMs that started on each host.
    pub natives: Vec<Vec<usize>>,
    /// What each host has free, as one number.
    pub free_volumes: Vec<f64>,
    /// The hosts in use and the VMs away from home, in order, as of the last trial's end.
    pub used: Vec<usize>,
    pub away: Vec<usize>,
    /// Also as of then, since most trials are undone. The hosts changed since are `touched`.
    rooms: RoomIndex,
    touched: Positions,
}

impl Survey {
    /// Every VM of `packing` is at home.
    pub(super) fn new(packing: &Packing) -> Self {
        let (model, hosts) = (packing.model, 0..packing.model.hosts());
        let volume = |vm| model.volume(model.size(vm));
        let volumes: Vec<f64> = (0..model.vms()).map(volume).collect();
        let mut rooms = RoomIndex::new(model, 0..model.vms());
        (hosts.clone()).for_each(|host| rooms.set(host, packing.free(host)));
        Self {
            least_volume: volumes.iter().copied().fold(f64::INFINITY, f64::min),
            volumes,
            natives: (hosts.clone().map(|host| packing.guests(host).to_vec())).collect(),
            free_volumes: hosts.map(|host| model.volume(packing.free(host))).collect(),
            used: packing.used_hosts(),
            away: Vec::new(),
            rooms,
            touched: Positions::none_of(model.hosts()),
        }
    }

    /// In order, every host that has room for `size`, and some that have not.
    pub(super) fn roomy(&self, size: &[i64]) -> impl Iterator<Item = usize> {
        let words = self.rooms.roomy(size, std::iter::repeat(u64::MAX));
        positions((words.zip(self.touched.words())).map(|(roomy, touched)| roomy | touched))
    }

    /// A VM has come to `host` or left it.
    pub(super) fn touch(&mut self, packing: &Packing, host: usize) {
        self.free_volumes[host] = packing.model.volume(packing.free(host));
        self.touched.insert(host);
    }

    /// `shifts` are each VM that the trial moved and where from, with those that undid it.
    pub(super) fn end_trial(
        &mut self,
        packing: &Packing,
        home: &[usize],
        shifts: &[(usize, usize)],
        is_kept: bool,
    ) {
        for &(vm, from) in shifts {
            let to = packing.host_of()[vm];
            for host in [from, to] {
                if host != NOWHERE && self.touched.remove(host) && is_kept {
                    self.rooms.set(host, packing.free(host));
                    set_member(&mut self.used, host, packing.is_used(host));
                }
            }
            if is_kept {
                set_member(&mut self.away, vm, to != home[vm]);
            }
        }
    }
}

fn set_member(sorted: &mut Vec<usize>, item: usize, is_member: bool) {
    match sorted.binary_search(&item) {
        Err(at) if is_member => sorted.insert(at, item),
        Ok(at) if !is_member => _ = sorted.remove(at),
        _ => {}
    }
}
