//! Handing a lease's VMs out to lanes.

use cloud_types::HostId;

use super::entry::Entry;
use super::lanes::Lanes;
use crate::{Capacity, VmGroup};

/// The VMs of a lease that have no host yet, and the hosts of the others.
pub(super) struct Unplaced<'a> {
    exclusive: bool,
    /// The largest VMs first, each group with the number of its first VM.
    groups: &'a [(usize, VmGroup)],
    /// How many of the first group have a host.
    placed: u32,
    /// By VM number.
    hosts: &'a mut [HostId],
}

impl<'a> Unplaced<'a> {
    pub(super) fn new(entry: &'a Entry, hosts: &'a mut [HostId]) -> Self {
        Self {
            exclusive: entry.lease().exclusive,
            groups: &entry.shape.groups,
            placed: 0,
            hosts,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Fills the first of `lanes`, and those after it that would take just the same. Each has
    /// `room`, and hosts of `size`. Returns them and the load on each, unless no VM fits.
    #[inline]
    pub(super) fn place(
        &mut self,
        lanes: Lanes,
        size: &Capacity,
        room: &Capacity,
    ) -> Option<(Lanes, Capacity)> {
        let (groups, placed, mut left) = (self.groups.len(), self.placed, *room);
        while let [(first, group), later @ ..] = self.groups
            && let need = if self.exclusive { size } else { &group.capacity }
            && need.fits_in(&left)
            // However large a pool is, each VM must fit one of its hosts.
            && group.capacity.fits_in(size)
        {
            self.hosts[first + self.placed as usize] = HostId(lanes.first);
            left -= *need;
            self.placed += 1;
            if self.placed == group.count {
                (self.groups, self.placed) = (later, 0);
            }
        }
        let mut taken = Lanes::one(HostId(lanes.first));
        if self.groups.len() == groups {
            let each = Some(self.placed - placed).filter(|&each| each > 0)?;
            taken.end += self.repeat(each, taken.end, lanes.count() - 1);
        }
        Some((taken, *room - left))
    }

    /// Gives `each` VMs to each of at most `lanes` lanes from `first` on, and says to how many.
    /// The last VM of the group is left, since its lane may have room for some of the next.
    fn repeat(&mut self, each: u32, first: u32, lanes: u32) -> u32 {
        let (first_vm, group) = &self.groups[0];
        let lanes = lanes.min((group.count - self.placed - 1) / each);
        let hosts = &mut self.hosts[first_vm + self.placed as usize..][..(lanes * each) as usize];
        if each == 1 {
            // A whole host for each VM is the usual case, and this loop is vectorised.
            (hosts.iter_mut().zip(first..first + lanes)).for_each(|(host, lane)| host.0 = lane);
        } else {
            let hosts = hosts.chunks_mut(each as usize).zip(first..);
            hosts.for_each(|(hosts, lane)| hosts.fill(HostId(lane)));
        }
        self.placed += lanes * each;
        lanes
    }
}
