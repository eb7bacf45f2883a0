//! The migrations of one tick.

use cloud_types::{HostId, VmId};

use super::packing::Packing;

/// A host is relieved at this many times the risk that it is filled to. The gap keeps the noise of
/// the forecasts from moving VMs to and fro.
const RELIEF: f64 = 2.0;

/// Moves, as they are chosen. The packing counts each as done.
pub(super) struct Plan<'a> {
    pub(super) packing: &'a mut Packing,
    /// The guests that move, in an order in which each has room.
    moved: Vec<usize>,
    budget: usize,
}

impl<'a> Plan<'a> {
    /// A plan of at most `budget` moves.
    pub(super) fn new(packing: &'a mut Packing, budget: usize) -> Self {
        Self {
            packing,
            moved: Vec::new(),
            budget,
        }
    }

    /// The number of moves so far.
    pub(super) fn len(&self) -> usize {
        self.moved.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.moved.is_empty()
    }

    pub(super) fn into_moves(self) -> Vec<(VmId, HostId)> {
        let guests = self.moved.iter().map(|&guest| &self.packing.guests[guest]);
        guests
            .filter_map(|guest| Some((guest.vm, guest.host?)))
            .collect()
    }

    /// Takes up those moves of the last plan that still make sense.
    pub(super) fn resume(&mut self, moves: &[(VmId, HostId)]) {
        for &(vm, to) in moves {
            let packing = &*self.packing;
            if let Some(guest) = packing.guests.iter().position(|guest| guest.vm == vm)
                && !packing.bins[to.index()].guests.is_empty()
                && self.target(guest, [to].into_iter()).is_some()
            {
                self.shift(guest, to);
            }
        }
    }

    /// Moves each copy that shares a rack to one that holds fewer of its task's, if it fits there.
    pub(super) fn part_copies(&mut self) {
        for guest in self.packing.replicated().into_iter().rev() {
            let packing = &*self.packing;
            let here = self
                .source(guest)
                .and_then(|host| packing.crowding(guest, host));
            if here > Some(0) {
                let hosts = packing.order.iter().copied();
                let hosts = hosts.filter(|&host| packing.crowding(guest, host) < here);
                if let Some(to) = self.target(guest, hosts) {
                    self.shift(guest, to);
                }
            }
        }
    }

    /// Moves VMs off the hosts that are too likely to be overloaded.
    pub(super) fn relieve(&mut self) {
        let most = (RELIEF * self.packing.risk).min(0.5 + self.packing.risk);
        for host in 0..self.packing.bins.len() {
            while self.packing.bins[host].risk() > most && self.move_one_off(host) {}
        }
    }

    /// Moves the smallest VM that leaves `host` within the risk, or else the busiest.
    fn move_one_off(&mut self, host: usize) -> bool {
        let (packing, bin) = (&*self.packing, &self.packing.bins[host]);
        let rank = |&guest: &usize| {
            let others = bin.guests.iter().filter(|&&other| other != guest);
            let left: datacenter_sim::Forecast =
                others.map(|&other| packing.guests[other].demand).sum();
            let guest = &packing.guests[guest];
            match left.risk(bin.spec.capacity().cpu) <= packing.risk {
                true => (false, guest.spec.memory.0),
                false => (true, u64::MAX - guest.demand.mean().0 as u64),
            }
        };
        let mut guests = bin.guests.clone();
        guests.sort_by_cached_key(rank);
        let with_target = |guest| Some((guest, self.target(guest, packing.order.iter().copied())?));
        let found = (guests.len() > 1)
            .then(|| guests.into_iter().find_map(with_target))
            .flatten();
        found.map(|(guest, to)| self.shift(guest, to)).is_some()
    }

    /// The host of a guest, if the plan may still move it.
    pub(super) fn source(&self, guest: usize) -> Option<HostId> {
        let guest = &self.packing.guests[guest];
        (guest.host).filter(|_| guest.leaving.is_none() && self.moved.len() < self.budget)
    }

    /// The best of `hosts` that a guest may move to: within the risk, and in a rack no more crowded.
    pub(super) fn target(
        &self,
        guest: usize,
        hosts: impl Iterator<Item = HostId>,
    ) -> Option<HostId> {
        let (packing, from) = (&*self.packing, self.source(guest)?);
        let to = packing.best_host(
            guest,
            hosts.filter(|&host| host != from),
            None,
            packing.risk,
        )?;
        (packing.crowding(guest, to) <= packing.crowding(guest, from)).then_some(to)
    }

    pub(super) fn shift(&mut self, guest: usize, to: HostId) {
        self.packing.guests[guest].leaving = self.packing.guests[guest].host;
        self.packing.lift(guest);
        self.packing.put(guest, to);
        self.moved.push(guest);
    }

    /// Takes back all but the first `kept` moves.
    pub(super) fn undo_to(&mut self, kept: usize) {
        for guest in self.moved.split_off(kept).into_iter().rev() {
            self.packing.lift(guest);
            if let Some(from) = self.packing.guests[guest].leaving.take() {
                self.packing.put(guest, from);
            }
        }
    }
}
