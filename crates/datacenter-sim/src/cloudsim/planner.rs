//! CloudSim's planning at a tick: relieve the overloaded hosts, then empty what others it can.

use cloud_types::{HostId, Mips, VmId};

use super::floors::{Floor, Floors};
use super::model::{Host, Kind, Vm};
use super::recent::Recent;
use crate::History;
use crate::choice::rank;
use crate::detector::{Detector, HostLoad, SURE_SCORE, samples_read};
use crate::selector::{Resident, Selector};

#[derive(Debug)]
pub(super) struct Planner {
    pub(super) detector: Box<dyn Detector>,
    selector: Box<dyn Selector>,
    /// Each VM's utilisation at the last ticks, if the selector reads it.
    histories: Recent,
    /// The same as a part of a host's load, for each kind of host, as far as the detector reads.
    parts: Vec<Recent>,
    /// Each host's tentative list.
    lists: Vec<Vec<usize>>,
    /// The sum of the parts on each host's list.
    sums: Vec<History>,
    targets: Vec<Target>,
    floors: Floors,
    /// Room for a search to work in: the targets that have been priced, and are still to be tried.
    priced: Vec<Priced>,
    /// The migrations so far: each VM and its target.
    plan: Vec<(usize, usize)>,
}

/// The data centre that is planned for.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) kinds: &'a [Kind],
    pub(super) hosts: &'a [Host],
    /// In order, some hosts among which are all those with VMs.
    pub(super) busy: &'a [usize],
    pub(super) vms: &'a [Vm],
}

/// A host that may be given VMs, as it is with those that it has been given.
#[derive(Clone, Copy, Debug)]
struct Target {
    host: usize,
    kind: usize,
    free: f64,
    granted: f64,
    asked: f64,
    /// Its draw as last measured. CloudSim never updates this while it plans.
    power: f64,
}

#[derive(Clone, Copy, Debug)]
struct Priced {
    rank: i128,
    cost: f64,
    position: usize,
}

impl Planner {
    pub(super) fn new(
        detector: Box<dyn Detector>,
        selector: Box<dyn Selector>,
        view: View,
    ) -> Self {
        let (vms, depth) = (view.vms.len(), samples_read(&*detector));
        Self {
            histories: Recent::new(vms, usize::from(selector.needs_history()) * History::LENGTH),
            parts: view.kinds.iter().map(|_| Recent::new(vms, depth)).collect(),
            detector,
            selector,
            lists: vec![Vec::new(); view.hosts.len()],
            sums: vec![History::default(); view.hosts.len()],
            targets: Vec::new(),
            floors: Floors::new(view.kinds),
            priced: Vec::new(),
            plan: Vec::new(),
        }
    }

    /// Notes each live VM's utilisation at a tick.
    pub(super) fn observe(&mut self, view: View, live: impl Iterator<Item = (usize, f64)> + Clone) {
        for (parts, kind) in self.parts.iter_mut().zip(view.kinds) {
            parts.push((live.clone()).map(|(vm, _)| (vm, view.vms[vm].demand / kind.capacity)));
        }
        self.histories.push(live);
    }

    /// The migrations to start, in order: each VM and its target.
    pub(super) fn plan(&mut self, view: View) -> Vec<(usize, usize)> {
        self.targets.clear();
        self.floors.clear();
        let mut evicted = Vec::new();
        for (id, host) in view.busy.iter().map(|&id| (id, &view.hosts[id])) {
            if host.entries.is_empty() {
                continue;
            }
            self.lists[id].clear();
            self.lists[id].extend(host.entries.iter().map(|entry| entry.vm));
            if self.is_overloaded(view, id) {
                self.evict(view, id, &mut evicted);
            } else {
                self.open(view, id);
            }
        }
        self.place_evicted(view, evicted);

        let mut sources = Vec::new();
        for (position, target) in self.targets.iter().enumerate() {
            match view.hosts[target.host].utilisation() {
                0.0 => self.floors.set(position, Floor::CLOSED),
                load if load < 1.0 => sources.push((load, position, self.lists[target.host].len())),
                _ => {}
            }
        }
        sources.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, position, count) in sources {
            // One that has since been given another's VMs stays.
            if self.lists[self.targets[position].host].len() == count {
                self.try_to_empty(view, position);
            }
        }
        std::mem::take(&mut self.plan)
    }

    /// Sums a host's list afresh, and asks the detector about it.
    fn is_overloaded(&mut self, view: View, host: usize) -> bool {
        let (kind, list) = (view.hosts[host].kind, &self.lists[host]);
        let (sum, parts) = (&mut self.sums[host], &self.parts[kind]);
        parts.sum(list, sum);
        let asked = list.iter().fold(0.0, |sum, &vm| sum + view.vms[vm].demand);
        // CloudSim drops the zeros at the old end of a history. But it deletes a VM at its first.
        (self.detector).is_overloaded(&HostLoad::new(asked / view.kinds[kind].capacity, sum))
    }

    /// The score of a host that is asked for so many MIPS.
    fn score(&self, kind: &Kind, asked: f64, history: &[f64]) -> f64 {
        let load = HostLoad::new(asked / kind.capacity, history);
        self.detector
            .linear_score(&load)
            .unwrap_or(f64::NEG_INFINITY)
    }

    /// Works out the floor of a target that is new or has changed.
    fn refloor(&mut self, view: View, position: usize) {
        let target = &self.targets[position];
        let kind = &view.kinds[target.kind];
        // The detector is not asked about a host that grants nothing. Otherwise it is sure to turn
        // down a VM whose score on a host of one MIPS is over this.
        let spare_score = match target.granted == 0.0 {
            true => f64::INFINITY,
            false => {
                let score = self.score(kind, target.asked, &self.sums[target.host]);
                (SURE_SCORE - score) * kind.capacity
            }
        };
        let limits = (target.free.min(kind.core), spare_score);
        let floor = Floor::new(kind, target.granted, target.power, limits);
        self.floors.set(position, floor);
    }

    fn evict(&mut self, view: View, host: usize, evicted: &mut Vec<usize>) {
        let resident = |&vm: &usize| {
            let Vm { spec, demand, .. } = view.vms[vm];
            Resident::new(
                VmId::from_index(vm),
                spec,
                Mips(demand),
                self.histories.history(vm),
            )
        };
        let mut residents: Vec<Resident> = self.lists[host].iter().map(resident).collect();
        loop {
            let position = self.selector.select(&residents);
            if position >= residents.len() {
                return;
            }
            residents.remove(position);
            evicted.push(self.lists[host].remove(position));
            if residents.is_empty() || !self.is_overloaded(view, host) {
                return;
            }
        }
    }

    /// Makes a host a target.
    fn open(&mut self, view: View, id: usize) {
        let host = &view.hosts[id];
        let kind = &view.kinds[host.kind];
        let demands = self.lists[id].iter().map(|&vm| view.vms[vm].demand);
        let needs = demands.clone().map(|demand| kind.capped(demand));
        let share = kind.share(needs.clone());
        let asked = demands.fold(0.0, |sum, demand| sum + demand);
        let granted = needs.fold(0.0, |sum, need| sum + share.grant(need, 1.0, 1.0));
        self.targets.push(Target {
            host: id,
            kind: host.kind,
            free: share.free,
            granted,
            asked,
            power: kind.power(host.utilisation()),
        });
        self.refloor(view, self.targets.len() - 1);
    }

    /// Makes a target of the first empty host of a kind from `first` on. They all cost the same, so
    /// only it can win.
    fn open_spare(&mut self, view: View, kind: usize, first: usize) {
        let is_spare =
            |&id: &usize| view.hosts[id].kind == kind && view.hosts[id].entries.is_empty();
        if let Some(host) = (first..view.hosts.len()).find(is_spare) {
            self.lists[host].clear();
            self.sums[host] = History::default();
            self.open(view, host);
        }
    }

    /// Finds targets for the evicted VMs, waking the empty hosts of each kind in order.
    fn place_evicted(&mut self, view: View, mut evicted: Vec<usize>) {
        (0..view.kinds.len()).for_each(|kind| self.open_spare(view, kind, 0));
        sort_busiest_first(view, &mut evicted);
        for vm in evicted {
            let Some(position) = self.find_target(view, vm) else {
                continue;
            };
            let Target { host, kind, .. } = self.targets[position];
            if self.lists[host].is_empty() {
                self.open_spare(view, kind, host + 1);
            }
            self.assign(view, vm, position);
        }
    }

    /// The target at `position` is closed, whether or not it can be emptied.
    fn try_to_empty(&mut self, view: View, position: usize) {
        self.floors.set(position, Floor::CLOSED);
        let source = self.targets[position].host;
        let mut vms = std::mem::take(&mut self.lists[source]);
        sort_busiest_first(view, &mut vms);
        let mut undo = Vec::new();
        for &vm in &vms {
            let Some(position) = self.find_target(view, vm) else {
                for (position, target, sum) in undo.into_iter().rev() {
                    let Target { host, .. } = target;
                    (self.targets[position], self.sums[host]) = (target, sum);
                    self.refloor(view, position);
                    self.lists[host].pop();
                    self.plan.pop();
                }
                break;
            };
            let target = self.targets[position];
            undo.push((position, target, self.sums[target.host]));
            self.assign(view, vm, position);
        }
        self.lists[source] = vms;
    }

    /// Appends a VM to a target's list. Each sum gains one last term, so none needs redoing.
    fn assign(&mut self, view: View, vm: usize, position: usize) {
        let (target, demand) = (&mut self.targets[position], view.vms[vm].demand);
        target.free -= demand;
        target.granted += demand;
        target.asked += demand;
        self.sums[target.host].add(self.parts[target.kind].of(vm));
        self.lists[target.host].push(vm);
        self.plan.push((vm, target.host));
        self.refloor(view, position);
    }

    /// Power-aware best fit. Targets are priced in order of their floors, and the detector sees only
    /// one that would win.
    fn find_target(&mut self, view: View, vm: usize) -> Option<usize> {
        let (demand, first) = (view.vms[vm].demand, &view.kinds[0]);
        let score = self.score(first, demand, self.parts[0].of(vm)) * first.capacity;
        self.floors.evaluate(demand, score);
        self.priced.clear();
        let (slack, mut least) = (self.floors.slack, self.floors.least());
        let mut cheapest: Option<Priced> = None;
        loop {
            if let Some(best) = cheapest.filter(|best| best.cost + slack < least) {
                if self.accepts(view, vm, &self.targets[best.position]) {
                    return Some(best.position);
                }
                self.priced.retain(|other| other.position != best.position);
            } else if least == f64::INFINITY {
                return None;
            } else {
                let limit = cheapest.map_or(least, |best| best.cost.max(least)) + 3.0 * slack;
                self.floors.take_up_to(limit, |position| {
                    if let Some(priced) = price(view, &self.targets, position, demand) {
                        self.priced.push(priced);
                    }
                });
                least = self.floors.least();
            }
            cheapest = self.priced.iter().min_by_key(|priced| priced.rank).copied();
        }
    }

    fn accepts(&self, view: View, vm: usize, target: &Target) -> bool {
        if target.granted == 0.0 {
            return true;
        }
        let load = (target.asked + view.vms[vm].demand) / view.kinds[target.kind].capacity;
        let mut sum = self.sums[target.host];
        sum.add(self.parts[target.kind].of(vm));
        !self.detector.is_overloaded(&HostLoad::new(load, &sum))
    }
}

/// `None` if the target has no room for so many MIPS.
#[inline]
fn price(view: View, targets: &[Target], position: usize, demand: f64) -> Option<Priced> {
    let (target, kind) = (&targets[position], &view.kinds[targets[position].kind]);
    if target.free < demand || kind.core < demand {
        return None;
    }
    let cost = kind.power((target.granted + demand) / kind.capacity) - target.power;
    (cost < f64::INFINITY).then(|| Priced {
        rank: rank(cost, HostId::from_index(target.host)),
        cost,
        position,
    })
}

fn sort_busiest_first(view: View, vms: &mut [usize]) {
    vms.sort_by(|&a, &b| view.vms[b].demand.total_cmp(&view.vms[a].demand));
}
