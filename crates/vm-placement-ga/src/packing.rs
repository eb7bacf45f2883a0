//! A placement under construction.

use crate::model::{Model, fits};

/// The host of a VM that has none.
pub(crate) const NOWHERE: usize = usize::MAX;

/// Some or all VMs on hosts, with each host's free room kept up to date.
///
/// It does not stop a host from being overloaded: its free room then goes negative.
#[derive(Debug, Clone)]
pub(crate) struct Packing<'a> {
    pub model: &'a Model<'a>,
    host_of: Vec<usize>,
    guests: Vec<Vec<usize>>,
    free: Vec<i64>,
}

impl<'a> Packing<'a> {
    pub(crate) fn empty(model: &'a Model<'a>) -> Self {
        Self {
            model,
            host_of: vec![NOWHERE; model.vms()],
            guests: vec![Vec::new(); model.hosts()],
            free: model.rooms().to_vec(),
        }
    }

    pub(crate) fn of(model: &'a Model<'a>, host_of: &[usize]) -> Self {
        let mut packing = Self::empty(model);
        for (vm, &host) in host_of.iter().enumerate() {
            if host != NOWHERE {
                packing.place(vm, host);
            }
        }
        packing
    }

    pub(crate) fn host_of(&self) -> &[usize] {
        &self.host_of
    }

    pub(crate) fn guests(&self, host: usize) -> &[usize] {
        &self.guests[host]
    }

    pub(crate) fn is_used(&self, host: usize) -> bool {
        !self.guests[host].is_empty()
    }

    pub(crate) fn used_hosts(&self) -> Vec<usize> {
        (0..self.guests.len())
            .filter(|&host| self.is_used(host))
            .collect()
    }

    pub(crate) fn free(&self, host: usize) -> &[i64] {
        &self.free[host * self.model.dims..][..self.model.dims]
    }

    /// How far a host is over its room, summed over resources, in typical hosts.
    pub(crate) fn overload(&self, host: usize) -> f64 {
        let free = self.free(host).iter().zip(&self.model.unit);
        free.map(|(&free, unit)| (-free).max(0) as f64 * unit).sum()
    }

    /// Whether an unplaced VM can go on a host without breaking any rule.
    pub(crate) fn accepts(&self, vm: usize, host: usize) -> bool {
        fits(self.model.size(vm), self.free(host)) && self.permits(vm, host, &[])
    }

    /// Whether the rules other than room let a VM join a host once `leaving` have gone.
    pub(crate) fn permits(&self, vm: usize, host: usize, leaving: &[usize]) -> bool {
        let stays_and_conflicts =
            |other: &usize| self.model.conflicts(vm, *other) && !leaving.contains(other);
        self.model.allows(vm, host)
            && (self.model.group_of[vm].is_none()
                || !self.guests[host].iter().any(stays_and_conflicts))
    }

    pub(crate) fn place(&mut self, vm: usize, host: usize) {
        self.host_of[vm] = host;
        self.guests[host].push(vm);
        let free = &mut self.free[host * self.model.dims..];
        free.iter_mut()
            .zip(self.model.size(vm))
            .for_each(|(free, size)| *free -= size);
    }

    /// Takes a placed VM off its host.
    pub(crate) fn remove(&mut self, vm: usize) {
        let host = std::mem::replace(&mut self.host_of[vm], NOWHERE);
        self.guests[host].retain(|&guest| guest != vm);
        let free = &mut self.free[host * self.model.dims..];
        free.iter_mut()
            .zip(self.model.size(vm))
            .for_each(|(free, size)| *free += size);
    }

    /// Takes every VM off a host and returns them.
    pub(crate) fn clear(&mut self, host: usize) -> Vec<usize> {
        let vms = std::mem::take(&mut self.guests[host]);
        vms.iter().for_each(|&vm| self.host_of[vm] = NOWHERE);
        let dims = self.model.dims;
        self.free[host * dims..][..dims].copy_from_slice(self.model.room(host));
        vms
    }

    /// Takes every VM off its host.
    pub(crate) fn reset(&mut self) {
        self.host_of.fill(NOWHERE);
        self.guests.iter_mut().for_each(Vec::clear);
        self.free.copy_from_slice(self.model.rooms());
    }

    /// What placing a VM on a host would add to the cost.
    pub(crate) fn added_cost(&self, vm: usize, host: usize) -> f64 {
        let opening = if self.is_used(host) {
            0.0
        } else {
            self.model.cost_terms[host].opening
        };
        opening + self.model.running_cost(vm, host)
    }

    pub(crate) fn host_cost(&self, host: usize) -> f64 {
        if !self.is_used(host) {
            return 0.0;
        }
        let terms = &self.model.cost_terms[host];
        let load = self.model.room(host)[0] - self.free(host)[0];
        terms.opening + terms.slope * load as f64 + terms.extra * self.guests[host].len() as f64
    }

    pub(crate) fn cost(&self) -> f64 {
        (0..self.guests.len())
            .map(|host| self.host_cost(host))
            .sum()
    }
}
