//! Looking for a host: one candidate from each group, cheapest first.

use cloud_types::{Bytes, HostId, VmId};

use super::candidate::{Candidate, Cursor};
use super::front::{Amounts, REFUSALS};
use super::plan::{BANDS, EMPTY, Family, Plan};
use crate::bits::ones;
use crate::choice::{HostChoice, Target, rank};
use crate::detector::{Detector, HostLoad, SURE_SCORE};
use crate::{Datacenter, History, Overcommit, PowerMode};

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
            candidates.extend(self.next_candidate(
                datacenter,
                &search,
                Cursor { refusals, ..cursor },
            ));
        }
    }

    /// No VM with more memory than this can move to a host that is in use.
    pub(super) fn most_free_memory(&mut self, datacenter: &Datacenter) -> Bytes {
        self.families
            .iter_mut()
            .for_each(|family| family.rooms.mend());
        let overcommit = datacenter.settings().memory_overcommit;
        let free = |family: &Family| {
            let kind = &datacenter.fleet().types()[family.pool.kind];
            let taken = family.rooms.least()[..BANDS]
                .iter()
                .map(|least| least.memory);
            // One step down, since the trees may have rounded up.
            let taken = Bytes(taken.fold(f32::INFINITY, f32::min).next_down() as u64);
            overcommit.migration_limit(kind.spec().memory) - taken
        };
        self.families.iter().map(free).max().unwrap_or_default()
    }

    fn collect_candidates(
        &mut self,
        datacenter: &Datacenter,
        search: &Search,
        candidates: &mut Vec<Candidate>,
    ) {
        let score = self.score_of_guest(datacenter, search);
        for family in 0..self.families.len() {
            let Some(first) = self.first_cursor(datacenter, search, family, score) else {
                continue;
            };
            let (rooms, limit) = (&mut self.families[family].rooms, first.limit.rounded());
            rooms.mend();
            let groups = rooms.least()[..BANDS].iter().enumerate();
            let roomy = groups.fold(0, |bits, (group, least)| {
                bits | u32::from(least.is_within(limit)) << group
            });
            for group in ones(roomy) {
                if !self.is_front_refused(datacenter, search, &first, group) {
                    let cursor = Cursor { group, ..first };
                    candidates.extend(self.next_candidate(datacenter, search, cursor));
                }
            }
            if search.may_wake {
                let cursor = Cursor {
                    group: EMPTY,
                    most_score: f64::INFINITY,
                    ..first
                };
                candidates.extend(self.next_candidate(datacenter, search, cursor));
            }
        }
    }

    /// What the VM would add to the score of a host of one MIPS. The hosts' scores are those of a
    /// tick, so there is none between ticks.
    fn score_of_guest(&self, datacenter: &Datacenter, search: &Search) -> Option<f64> {
        let is_tick = self.counting.measured_at == Some(datacenter.now());
        let detector = search.detector.filter(|_| is_tick)?;
        let length = datacenter.longest_history().min(self.counting.depth);
        let history = &mut [0.0; History::LENGTH][..length];
        if length > 0 {
            datacenter.add_history(search.vm, 1.0, history);
        }
        detector.linear_score(&HostLoad::new(search.demand, history))
    }

    /// The start of a search of a family, unless its hosts could not take the VM even when empty.
    #[inline]
    fn first_cursor(
        &self,
        datacenter: &Datacenter,
        search: &Search,
        family: usize,
        score: Option<f64>,
    ) -> Option<Cursor> {
        let (vm, own) = (datacenter.vm(search.vm), &self.families[family]);
        let (size, spec) = (vm.spec(), datacenter.fleet().types()[own.pool.kind].spec());
        let is_elsewhere = |cluster| cluster != own.pool.cluster;
        if !spec.can_hold(size) || datacenter.cluster_of(search.vm).is_some_and(is_elsewhere) {
            return None;
        }
        let limit = |overcommit: Overcommit, size| match vm.host() {
            None => overcommit.placement_limit(size),
            Some(_) => overcommit.migration_limit(size),
        };
        let (settings, capacity) = (datacenter.settings(), spec.capacity().cpu.0);
        let score = score.filter(|_| self.counting.depth == 0 || own.link.is_quick(size.memory));
        Some(Cursor {
            family,
            group: 0,
            next_place: 0,
            limit: Amounts {
                cpu: capacity * search.overcommit - search.demand,
                memory: limit(settings.memory_overcommit, spec.memory) - size.memory,
                disk: limit(settings.disk_overcommit, spec.disk) - size.disk,
                cores: own.core_limit.checked_sub(size.cores.into())?,
            },
            most_score: score.map_or(f64::INFINITY, |score| SURE_SCORE - score / capacity),
            refusals: 0,
        })
    }

    /// True only if the detector would turn down every host that the search tries in a group.
    #[inline]
    fn is_front_refused(
        &mut self,
        datacenter: &Datacenter,
        search: &Search,
        cursor: &Cursor,
        group: usize,
    ) -> bool {
        let Some(detector) = search.detector.filter(|_| cursor.most_score.is_finite()) else {
            return false;
        };
        let at = (cursor.family, group);
        let front = (self.families[cursor.family].fronts[group])
            .unwrap_or_else(|| self.find_front(datacenter, detector, at));
        // A host that has no room is not tried, and one behind the front takes its turn.
        let all_have_room = || {
            let vm = datacenter.vm(search.vm);
            let own = vm.host().map(|host| &self.hosts[host.index()]);
            front.most.is_within(&cursor.limit)
                && own
                    .is_none_or(|own| (own.family, own.group) != at || own.place > front.last_place)
                && datacenter.is_unconstrained(search.vm)
        };
        front.score > cursor.most_score && (front.last_place == usize::MAX || all_have_room())
    }

    /// The next host of a group that has room, and that the detector is not sure to turn down.
    fn next_candidate(
        &mut self,
        datacenter: &Datacenter,
        search: &Search,
        mut cursor: Cursor,
    ) -> Option<Candidate> {
        let detector = search.detector.filter(|_| cursor.most_score.is_finite());
        let (limit, mut tried, mut count) = (cursor.limit.rounded(), [HostId(0); REFUSALS], 0);
        while cursor.refusals < REFUSALS {
            let family = &self.families[cursor.family];
            let place = family
                .rooms
                .next_within(cursor.group, cursor.next_place, limit)?;
            cursor.next_place = place + 1;
            let host = family.pool.hosts[place];
            if !self.has_room(datacenter, search.vm, host, &cursor.limit) {
                continue;
            }
            (tried[count], count) = (host, count + 1);
            if detector.is_some_and(|it| self.score(datacenter, it, host) > cursor.most_score) {
                cursor.refusals += 1;
                continue;
            }
            // Its turn comes only once those before it have had theirs.
            let cost = |host| search.choice.cost(&self.target(datacenter, search, host));
            let ranks = tried[..count].iter().map(|&host| rank(cost(host), host));
            return ranks.max().map(|rank| Candidate { rank, host, cursor });
        }
        None
    }

    #[inline]
    fn has_room(&self, datacenter: &Datacenter, id: VmId, host: HostId, limit: &Amounts) -> bool {
        let (vm, planned) = (datacenter.vm(id), &self.hosts[host.index()]);
        let holds_copy = || {
            let mut copies = datacenter.copies(vm.task());
            copies
                .any(|copy| datacenter.vm(copy).host() == Some(host) || planned.vms.contains(&copy))
        };
        planned.taken.is_within(limit)
            && vm.host() != Some(host)
            && (!vm.has_copies() || !holds_copy())
            && datacenter.rules_allow(id, host, &planned.vms)
    }

    fn target(&self, datacenter: &Datacenter, search: &Search, host: HostId) -> Target {
        let planned = &self.hosts[host.index()];
        let fleet = datacenter.fleet();
        let kind = &fleet.types()[fleet.type_index(host)];
        let is_empty = planned.vms.is_empty();
        let load_after = (planned.taken.cpu + search.demand) / planned.capacity;
        let before = if is_empty && datacenter.power_mode() == PowerMode::SleepWhenEmpty {
            datacenter.settings().sleep_power
        } else {
            kind.curve().power(planned.load())
        };
        let memory = planned.taken.memory + datacenter.vm(search.vm).spec().memory;
        Target {
            host,
            is_empty,
            load_after,
            memory_after: memory / kind.spec().memory,
            added_power: kind.curve().power(load_after.min(1.0)) - before,
        }
    }
}
