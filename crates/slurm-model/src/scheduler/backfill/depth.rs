//! How many jobs a pass of backfill looks at.

use rustc_hash::FxHashMap;

use crate::Backfill;
use crate::scheduler::queue::{Bid, Waiting};

pub(super) struct Depth<'a> {
    settings: &'a Backfill,
    tested: u32,
    started: u32,
    /// By the kind of limit and whose it is.
    counts: FxHashMap<(usize, usize, usize), u32>,
    /// The array and partition last planned or refused, and how many more of its tasks are tried.
    array: Option<((u64, usize), u32)>,
}

impl<'a> Depth<'a> {
    pub(super) fn new(settings: &'a Backfill) -> Self {
        Self {
            settings,
            tested: 0,
            started: 0,
            counts: FxHashMap::default(),
            array: None,
        }
    }

    pub(super) fn is_reached(&self) -> bool {
        self.tested >= self.settings.max_tested
            || (self.settings.max_starts).is_some_and(|most| self.started >= most)
    }

    /// Whether the job is looked at. If so, it counts against its user and partition.
    #[inline]
    pub(super) fn admits(&mut self, job: &Waiting, bid: &Bid) -> bool {
        if job
            .array
            .is_some_and(|id| self.array == Some(((id, bid.partition), 0)))
        {
            return false;
        }
        let it = self.settings;
        let limits = [
            (it.max_per_user_and_partition, (0, bid.user, bid.partition)),
            (it.max_per_partition, (1, 0, bid.partition)),
            (it.max_per_association, (2, bid.association, 0)),
            (it.max_per_user, (3, bid.user, 0)),
        ];
        let set = || (limits.iter()).filter_map(|&(most, key)| Some((most?, key)));
        if set().any(|(most, key)| self.counts.get(&key).is_some_and(|&count| count >= most)) {
            return false;
        }
        set().for_each(|(_, key)| *self.counts.entry(key).or_default() += 1);
        true
    }

    pub(super) fn count_test(&mut self) {
        self.tested += 1;
    }

    pub(super) fn count_start(&mut self) {
        self.started += 1;
    }

    pub(super) fn count_plan(&mut self, job: &Waiting, bid: &Bid) {
        if let Some(array) = job.array.map(|id| (id, bid.partition)) {
            let left = self.array.filter(|&(last, _)| last == array).map(|it| it.1);
            let left = left.unwrap_or(self.settings.max_planned_per_array);
            self.array = Some((array, left.saturating_sub(1)));
        }
    }

    /// Passes over the other tasks of the job's array.
    pub(super) fn refuse(&mut self, job: &Waiting, bid: &Bid) {
        if let Some(id) = job.array {
            self.array = Some(((id, bid.partition), 0));
        }
    }
}
