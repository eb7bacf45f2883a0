//! A placement while it is being made, by breeding or from a relaxation.

use rand::RngExt;

use crate::Random;
use crate::budget::Budget;
use crate::greedy::{first_least, sort_by_volume};
use crate::model::{Model, cheaper};
use crate::packing::Packing;

/// The most hosts compared for one VM, which keeps large problems linear.
const SAMPLE: usize = 128;

/// A packing and the hosts that it may use. Hosts may be overloaded; every other rule holds.
#[derive(Debug, Clone)]
pub(crate) struct Draft<'a> {
    pub packing: Packing<'a>,
    hosts: Vec<usize>,
    is_open: Vec<bool>,
}

impl<'a> Draft<'a> {
    /// No VM is placed, and only hosts that cost nothing to open are open.
    pub(crate) fn empty(model: &'a Model<'a>) -> Self {
        Self::of(Packing::empty(model))
    }

    /// The hosts in use are open, and those that cost nothing to open.
    pub(crate) fn of(packing: Packing<'a>) -> Self {
        let cost_terms = packing.model.cost_terms.iter().enumerate();
        let is_open: Vec<bool> = cost_terms
            .map(|(host, terms)| packing.is_used(host) || terms.opening == 0.0)
            .collect();
        let hosts = (0..is_open.len()).filter(|&host| is_open[host]).collect();
        Self {
            packing,
            hosts,
            is_open,
        }
    }

    pub(crate) fn hosts(&self) -> &[usize] {
        &self.hosts
    }

    pub(crate) fn is_open(&self, host: usize) -> bool {
        self.is_open[host]
    }

    pub(crate) fn open(&mut self, host: usize) {
        if !std::mem::replace(&mut self.is_open[host], true) {
            self.hosts.push(host);
        }
    }

    /// Closes a host and returns the VMs that were on it.
    pub(crate) fn close(&mut self, host: usize) -> Vec<usize> {
        self.is_open[host] = false;
        self.hosts.retain(|&other| other != host);
        self.packing.clear(host)
    }

    /// How many hosts of each kind are open.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let model = self.packing.model;
        let mut counts = vec![0; model.kinds.len()];
        self.hosts
            .iter()
            .for_each(|&host| counts[model.kind_of[host]] += 1);
        counts
    }

    /// Whether the open hosts might hold every VM for less than `to_beat`.
    pub(crate) fn could_beat(&self, to_beat: f64) -> bool {
        cheaper(self.packing.model.least_cost_on(&self.counts()), to_beat)
    }

    /// Among a sample of `hosts`, the one whose scarcest resource would have most left.
    pub(crate) fn worst_fit(
        &self,
        vm: usize,
        hosts: &[usize],
        random: &mut Random,
        budget: &mut Budget,
    ) -> Option<usize> {
        let model = self.packing.model;
        let (front, back) = hosts.split_at(random.random_range(0..=hosts.len()));
        let mut best = (f64::INFINITY, None);
        for (seen, &host) in back.iter().chain(front).enumerate() {
            if seen >= SAMPLE && best.1.is_some() {
                break;
            }
            let amounts = model
                .size(vm)
                .iter()
                .zip(self.packing.free(host))
                .zip(&model.unit);
            let shortage = amounts
                .map(|((size, free), unit)| (size - free) as f64 * unit)
                .fold(f64::MIN, f64::max);
            if shortage < best.0 && model.suits(vm, host) && self.packing.permits(vm, host, &[]) {
                best = (shortage, Some(host));
            }
            budget.spend(3 + 2 * model.dims);
        }
        best.1
    }

    /// Places VMs on the open hosts, overloading them if need be. A host is opened only for a VM
    /// that the other rules keep off them all. Returns false if even that fails, or the stop flag is set.
    pub(crate) fn force_insert(
        &mut self,
        mut vms: Vec<usize>,
        random: &mut Random,
        budget: &mut Budget,
    ) -> bool {
        let model = self.packing.model;
        sort_by_volume(model, &mut vms);
        for vm in vms {
            if budget.is_stopped() {
                return false;
            }
            let host = self.worst_fit(vm, &self.hosts, random, budget).or_else(|| {
                budget.spend(5 * model.hosts());
                let closed =
                    (0..model.hosts()).filter(|&host| !self.is_open[host] && model.suits(vm, host));
                first_least(closed, |host| self.packing.added_cost(vm, host))
            });
            let Some(host) = host else { return false };
            self.open(host);
            self.packing.place(vm, host);
        }
        true
    }
}
