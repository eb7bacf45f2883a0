//! CloudSim's planning at a tick: relieve the overloaded hosts, then empty what others it can.

use cloud_types::{Mips, VmId};

use super::model::{Host, Kind, Vm};
use crate::History;
use crate::detector::{Detector, HostLoad};
use crate::selector::{Resident, Selector};

#[derive(Debug)]
pub(super) struct Planner {
    pub(super) detector: Box<dyn Detector>,
    selector: Box<dyn Selector>,
    /// Each VM's utilisation at the last ticks.
    histories: Vec<History>,
    /// The same as a part of a host's load, for each kind of host. Empty if the detector has no
    /// use for it.
    parts: Vec<Vec<History>>,
    /// Each host's tentative list.
    lists: Vec<Vec<usize>>,
    /// The sum of the parts on each host's list.
    sums: Vec<History>,
    targets: Vec<Target>,
    /// The migrations so far: each VM and its target.
    plan: Vec<(usize, usize)>,
}

/// The data centre that is planned for.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) kinds: &'a [Kind],
    pub(super) hosts: &'a [Host],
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

impl Planner {
    pub(super) fn new(
        detector: Box<dyn Detector>,
        selector: Box<dyn Selector>,
        view: View,
    ) -> Self {
        let histories = vec![History::default(); view.vms.len()];
        let kinds = usize::from(detector.needs_history()) * view.kinds.len();
        Self {
            parts: vec![histories.clone(); kinds],
            histories,
            detector,
            selector,
            lists: vec![Vec::new(); view.hosts.len()],
            sums: vec![History::default(); view.hosts.len()],
            targets: Vec::new(),
            plan: Vec::new(),
        }
    }

    /// Notes a VM's utilisation at a tick.
    pub(super) fn observe(&mut self, view: View, vm: usize, utilisation: f64) {
        self.histories[vm].push(utilisation);
        for (parts, kind) in self.parts.iter_mut().zip(view.kinds) {
            parts[vm].push(view.vms[vm].demand / kind.capacity);
        }
    }

    /// The migrations to start, in order: each VM and its target.
    pub(super) fn plan(&mut self, view: View) -> Vec<(usize, usize)> {
        self.targets.clear();
        let mut evicted = Vec::new();
        // Empty hosts of one kind all cost the same, so only the first can win.
        let mut spares = vec![Vec::new(); view.kinds.len()];
        for (id, host) in view.hosts.iter().enumerate() {
            if host.entries.is_empty() {
                spares[host.kind].push(id);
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
        self.place_evicted(view, evicted, spares);

        let utilisation = |host: usize| view.hosts[host].utilisation();
        self.targets
            .retain(|target| utilisation(target.host) != 0.0);
        let mut sources: Vec<usize> = self.targets.iter().map(|target| target.host).collect();
        sources.retain(|&host| utilisation(host) < 1.0);
        sources.sort_by(|&a, &b| utilisation(a).total_cmp(&utilisation(b)));
        let relieved = self.plan.len();
        for source in sources {
            if !(self.plan[relieved..].iter()).any(|&(_, target)| target == source) {
                self.try_to_empty(view, source);
            }
        }
        std::mem::take(&mut self.plan)
    }

    /// Sums a host's list afresh, and asks the detector about it.
    fn is_overloaded(&mut self, view: View, host: usize) -> bool {
        let (kind, list) = (view.hosts[host].kind, &self.lists[host]);
        if let Some(parts) = self.parts.get(kind) {
            let mut sum = History::default();
            list.iter().for_each(|&vm| sum.add(&parts[vm]));
            self.sums[host] = sum;
        }
        let asked = list.iter().fold(0.0, |sum, &vm| sum + view.vms[vm].demand);
        self.detects_overload(asked / view.kinds[kind].capacity, &self.sums[host])
    }

    /// Zeros at the old end of a history are dropped, down to the last.
    #[inline]
    fn detects_overload(&self, load: f64, history: &[f64]) -> bool {
        let oldest = history.iter().rposition(|&value| value != 0.0).unwrap_or(0);
        let history = history.get(..=oldest).unwrap_or(history);
        self.detector.is_overloaded(&HostLoad::new(load, history))
    }

    fn evict(&mut self, view: View, host: usize, evicted: &mut Vec<usize>) {
        let resident = |&vm: &usize| {
            let Vm { spec, demand, .. } = view.vms[vm];
            Resident::new(VmId::from_index(vm), spec, Mips(demand), self.histories[vm])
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
        self.targets.push(Target {
            host: id,
            kind: host.kind,
            free: share.free,
            granted: needs.fold(0.0, |sum, need| sum + share.grant(need, 1.0, 1.0)),
            asked: demands.fold(0.0, |sum, demand| sum + demand),
            power: kind.power(host.utilisation()),
        });
    }

    fn open_spare(&mut self, view: View, spare: Option<usize>) {
        if let Some(host) = spare {
            self.lists[host].clear();
            self.sums[host] = History::default();
            self.open(view, host);
        }
    }

    /// Finds targets for the evicted VMs, waking the `spares` of each kind in order.
    fn place_evicted(&mut self, view: View, mut evicted: Vec<usize>, spares: Vec<Vec<usize>>) {
        let mut spares: Vec<_> = spares.into_iter().map(Vec::into_iter).collect();
        for spares in &mut spares {
            self.open_spare(view, spares.next());
        }
        sort_busiest_first(view, &mut evicted);
        for vm in evicted {
            let Some(position) = self.find_target(view, vm) else {
                continue;
            };
            let Target { host, kind, .. } = self.targets[position];
            if self.lists[host].is_empty() {
                self.open_spare(view, spares[kind].next());
            }
            self.assign(view, vm, position);
        }
    }

    fn try_to_empty(&mut self, view: View, source: usize) {
        self.targets.retain(|target| target.host != source);
        let mut vms = std::mem::take(&mut self.lists[source]);
        sort_busiest_first(view, &mut vms);
        let mut undo = Vec::new();
        for &vm in &vms {
            let Some(position) = self.find_target(view, vm) else {
                for (position, target, sum) in undo.into_iter().rev() {
                    let Target { host, .. } = target;
                    (self.targets[position], self.sums[host]) = (target, sum);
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
        if let Some(parts) = self.parts.get(target.kind) {
            self.sums[target.host].add(&parts[vm]);
        }
        self.lists[target.host].push(vm);
        self.plan.push((vm, target.host));
    }

    /// Power-aware best fit. The detector is the dear part, so it sees only a host that would win.
    fn find_target(&self, view: View, vm: usize) -> Option<usize> {
        let demand = view.vms[vm].demand;
        let (mut best, mut best_rank) = (None, (f64::INFINITY, 0));
        for (position, target) in self.targets.iter().enumerate() {
            let kind = &view.kinds[target.kind];
            if target.free < demand || kind.core < demand {
                continue;
            }
            let cost = kind.power((target.granted + demand) / kind.capacity) - target.power;
            let rank = (cost, target.host);
            if rank < best_rank && (target.granted == 0.0 || !self.would_overload(view, vm, target))
            {
                (best, best_rank) = (Some(position), rank);
            }
        }
        best
    }

    fn would_overload(&self, view: View, vm: usize, target: &Target) -> bool {
        let load = (target.asked + view.vms[vm].demand) / view.kinds[target.kind].capacity;
        let Some(parts) = self.parts.get(target.kind) else {
            return self.detects_overload(load, &[]);
        };
        let mut sum = self.sums[target.host];
        sum.add(&parts[vm]);
        self.detects_overload(load, &sum)
    }
}

fn sort_busiest_first(view: View, vms: &mut [usize]) {
    vms.sort_by(|&a, &b| view.vms[b].demand.total_cmp(&view.vms[a].demand));
}
