//! Cutting a tick's work into pieces for threads. Their sizes are fixed, so that no sum depends on
//! the number of threads.

use std::ops::Range;

use cloud_types::{HostId, VmId};

pub(crate) const VMS_A_PIECE: usize = 8192;
pub(crate) const HOSTS_A_PIECE: usize = 2048;

/// With fewer live tasks, starting a thread takes longer than it saves.
pub(crate) const LEAST_TASKS: usize = 20_000;

/// Some VMs, kept in order of id so that a pass over them reads memory in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct VmList {
    vms: Vec<VmId>,
    is_unsorted: bool,
}

impl VmList {
    pub(crate) fn push(&mut self, vm: VmId) {
        self.is_unsorted |= self.vms.last() > Some(&vm);
        self.vms.push(vm);
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(VmId) -> bool) {
        self.vms.retain(|&vm| keep(vm));
    }

    /// For each run of [`VMS_A_PIECE`] ids from 0, those of them that are here.
    pub(crate) fn pieces(&mut self) -> impl Iterator<Item = &[VmId]> + Send {
        if std::mem::take(&mut self.is_unsorted) {
            // Nearly all are in order already, and a stable sort merges such runs.
            self.vms.sort();
        }
        let mut rest = &self.vms[..];
        let count = rest.last().map_or(0, |last| last.index() / VMS_A_PIECE + 1);
        (1..=count).map(move |piece| {
            let own;
            (own, rest) =
                rest.split_at(rest.partition_point(|vm| vm.index() < piece * VMS_A_PIECE));
            own
        })
    }
}

/// Some consecutive hosts, with something for each.
pub(crate) struct HostPiece<'a, T> {
    first: usize,
    in_use: &'a [bool],
    items: &'a mut [T],
}

impl<'a, T: Send> HostPiece<'a, T> {
    /// Cuts up `items`, of which there is one for each host.
    pub(crate) fn all(in_use: &'a [bool], items: &'a mut [T]) -> impl Iterator<Item = Self> + Send {
        Self::some(in_use, items, 0..in_use.len())
    }

    /// As [`all`](Self::all), for the hosts in a range.
    pub(crate) fn some(
        in_use: &'a [bool],
        items: &'a mut [T],
        hosts: Range<usize>,
    ) -> impl Iterator<Item = Self> + Send {
        let (start, in_use, items) = (hosts.start, &in_use[hosts.clone()], &mut items[hosts]);
        let pieces = (in_use.chunks(HOSTS_A_PIECE)).zip(items.chunks_mut(HOSTS_A_PIECE));
        pieces
            .enumerate()
            .map(move |(piece, (in_use, items))| Self {
                first: start + piece * HOSTS_A_PIECE,
                in_use,
                items,
            })
    }

    /// An empty list with room for an item from each host in use.
    pub(crate) fn list<U>(&self) -> Vec<U> {
        Vec::with_capacity(self.in_use.iter().filter(|&&is_used| is_used).count())
    }

    /// The hosts that are not empty.
    #[inline]
    pub(crate) fn in_use(&mut self) -> impl Iterator<Item = (HostId, &mut T)> {
        let hosts = (self.first..).zip(self.in_use).zip(&mut *self.items);
        hosts.filter_map(|((id, &is_used), item)| is_used.then(|| (HostId::from_index(id), item)))
    }
}
