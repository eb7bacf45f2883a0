//! Looking for a host: one candidate from each group, cheapest first.

use cloud_types::{Bytes, HostId, VmId};

use super::candidate::{Candidate, Cursor};
use super::plan::{BANDS, EMPTY, Family, Plan};
use super::tree::RoomTree;
use crate::choice::{HostChoice, Target};
use crate::detector::Detector;
use crate::{Datacenter, PowerMode};

/// A group is given up once the detector has turned down this many of its hosts. They have much
/// the same load, so the rest would most likely fail too.
const REFUSALS_PER_GROUP: u8 = 4;

/// A VM that needs a host.
#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub(super) vm: VmId,
    /// The CPU that must be free for it, in MIPS.
    pub(super) demand: f64,
    /// How many times its CPU a host is taken to have.
    pub(super) overcommit: f64,
    pub(super) may_wake: bool,
    pub(super) choice: &'a dyn HostChoice,
    pub(super) detector: Option<&'a dyn Detector>,
}

impl Plan {
    /// The cheapest host that has room for the VM and would not be overloaded by it.
    pub(super) fn find_host(&mut self, datacenter: &Datacenter, search: Search) -> Option<HostId> {
        if datacenter.is_pinned(search.vm) {
            return None;
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        self.collect_candidates(datacenter, &search, &mut candidates);
        let host = self.first_accepted(datacenter, search, &mut candidates);
        candidates.clear();
        self.candidates = candidates;
        host
    }

    fn first_accepted(
        &mut self,
        datacenter: &Datacenter,
        search: Search,
        candidates: &mut Vec<Candidate>,
    ) -> Option<HostId> {
        let is_new = datacenter.vm(search.vm).host().is_none();
        loop {
            let ranks = candidates.iter().map(|candidate| candidate.rank);
            let (best, _) = ranks.enumerate().min_by_key(|&(_, rank)| rank)?;
            let Candidate { host, cursor, .. } = candidates.swap_remove(best);
            // A new VM can do no better than a host to itself.
            let exempt = is_new && cursor.group == EMPTY;
            let guest = Some((search.vm, search.demand));
            let refused = (search.detector.filter(|_| !exempt))
                .is_some_and(|detector| self.is_overloaded(datacenter, detector, host, guest));
            if !refused {
                return Some(host);
            }
            let refusals = cursor.refusals + 1;
            if refusals < REFUSALS_PER_GROUP {
                let cursor = Cursor { refusals, ..cursor };
                candidates.extend(self.next_candidate(datacenter, &search, cursor));
            }
        }
    }

    /// No VM with more memory than this can move to a host that is in use.
    pub(super) fn most_free_memory(&self, datacenter: &Datacenter) -> Bytes {
        let overcommit = datacenter.settings().memory_overcommit;
        let free = |family: &Family| {
            let kind = &datacenter.fleet().types()[family.pool.kind];
            let taken = family.groups[..BANDS].iter().map(RoomTree::least_memory);
            // One step down, since the trees may have rounded up.
            let taken = Bytes(taken.fold(f32::INFINITY, f32::min).next_down() as u64);
            overcommit.migration_limit(kind.spec().memory) - taken
        };
        self.families.iter().map(free).max().unwrap_or_default()
    }

    fn collect_candidates(
        &self,
        datacenter: &Datacenter,
        search: &Search,
        candidates: &mut Vec<Candidate>,
    ) {
        let vm = datacenter.vm(search.vm);
        let overcommit = datacenter.settings().memory_overcommit;
        let cluster = datacenter.cluster_of(search.vm);
        for (family, Family { pool, .. }) in self.families.iter().enumerate() {
            let spec = datacenter.fleet().types()[pool.kind].spec();
            if !spec.can_hold(vm.spec()) || cluster.is_some_and(|own| own != pool.cluster) {
                continue;
            }
            let memory_limit = match vm.host() {
                None => overcommit.placement_limit(spec.memory),
                Some(_) => overcommit.migration_limit(spec.memory),
            };
            let first = Cursor {
                family,
                group: 0,
                next_place: 0,
                memory: memory_limit - vm.spec().memory,
                cpu: spec.capacity().cpu.0 * search.overcommit - search.demand,
                refusals: 0,
            };
            let groups = &self.families[family].groups[..BANDS + usize::from(search.may_wake)];
            let limit = first.limit();
            for (group, tree) in groups.iter().enumerate() {
                if let Some(next_place) = tree.next_within(0, limit) {
                    let cursor = Cursor {
                        group,
                        next_place,
                        ..first
                    };
                    candidates.extend(self.next_candidate(datacenter, search, cursor));
                }
            }
        }
    }

    /// The next host of a group that has room.
    #[inline(always)]
    fn next_candidate(
        &self,
        datacenter: &Datacenter,
        search: &Search,
        mut cursor: Cursor,
    ) -> Option<Candidate> {
        let family = &self.families[cursor.family];
        loop {
            let tree = &family.groups[cursor.group];
            let place = tree.next_within(cursor.next_place, cursor.limit())?;
            cursor.next_place = place + 1;
            let host = family.pool.hosts[place];
            if self.has_room(datacenter, search.vm, host, &cursor) {
                let cost = search.choice.cost(&self.target(datacenter, search, host));
                return Some(Candidate {
                    rank: rank(cost, host),
                    host,
                    cursor,
                });
            }
        }
    }

    fn has_room(&self, datacenter: &Datacenter, id: VmId, host: HostId, cursor: &Cursor) -> bool {
        let (vm, planned) = (datacenter.vm(id), &self.hosts[host.index()]);
        let (overcommit, disk) = (
            datacenter.settings().disk_overcommit,
            datacenter.host(host).spec().disk,
        );
        let disk_limit = match vm.host() {
            None => overcommit.placement_limit(disk),
            Some(_) => overcommit.migration_limit(disk),
        };
        let holds_copy = || {
            let mut copies = datacenter.copies(vm.task());
            copies
                .any(|copy| datacenter.vm(copy).host() == Some(host) || planned.vms.contains(&copy))
        };
        planned.memory <= cursor.memory
            && planned.demand <= cursor.cpu
            && planned.disk + vm.spec().disk <= disk_limit
            && planned.cores + u64::from(vm.spec().cores) <= planned.core_limit
            && vm.host() != Some(host)
            && (datacenter.copies(vm.task()).len() == 1 || !holds_copy())
            && datacenter.rules_allow(id, host, &planned.vms)
    }

    fn target(&self, datacenter: &Datacenter, search: &Search, host: HostId) -> Target {
        let planned = &self.hosts[host.index()];
        let fleet = datacenter.fleet();
        let kind = &fleet.types()[fleet.type_index(host)];
        let is_empty = planned.vms.is_empty();
        let load_after = (planned.demand + search.demand) / planned.capacity;
        let before = if is_empty && datacenter.power_mode() == PowerMode::SleepWhenEmpty {
            datacenter.settings().sleep_power
        } else {
            kind.curve().power(planned.load())
        };
        let memory = planned.memory + datacenter.vm(search.vm).spec().memory;
        Target {
            host,
            is_empty,
            load_after,
            memory_after: memory / kind.spec().memory,
            added_power: kind.curve().power(load_after.min(1.0)) - before,
        }
    }
}

/// Orders as [`f64::total_cmp`] on the cost, and then by host.
fn rank(cost: f64, host: HostId) -> i128 {
    let bits = cost.to_bits().cast_signed();
    let ordered = if bits < 0 { bits ^ i64::MAX } else { bits };
    i128::from(ordered) << 64 | i128::from(host.0)
}
