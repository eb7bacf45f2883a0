//! The waiting jobs, in order.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Arc;

use cloud_types::{Span, Time};
use job_sched::Rank;
use rustc_hash::FxHashMap;

use crate::Reason;
use crate::accounts::{Amounts, Rules};
use crate::nodes::Demand;

/// What Slurm plans with for a job that has no time limit.
pub(super) const UNLIMITED: Span = Span::from_days(365);

#[derive(Debug)]
pub(super) struct Queue {
    /// One for each partition of each job, in order of key. Most leave from near the front.
    pub(super) entries: VecDeque<Entry>,
    /// How many of them are in each partition.
    pub(super) by_partition: Vec<usize>,
    /// Jobs that no pass has given a reason.
    pub(super) fresh: Vec<usize>,
    slots: Vec<Option<Waiting>>,
    vacant: Vec<u32>,
    by_job: FxHashMap<usize, u32>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) key: Key,
    slot: u32,
}

/// Lower keys come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) outside_reservation: bool,
    pub(super) tier: Reverse<u32>,
    pub(super) rank: Rank,
    pub(super) submit: Time,
    pub(super) job: usize,
    /// Which of the job's bids it is.
    pub(super) bid: u32,
}

#[derive(Debug)]
pub(super) struct Waiting {
    /// The job as a queue order sees it.
    pub(super) request: job_sched::Request,
    /// When it joined the queue, and when its age counts from.
    pub(super) joined: Time,
    pub(super) aged_from: Time,
    pub(super) array: Option<u64>,
    pub(super) bids: Vec<Bid>,
    pub(super) waits: Waits,
}

/// A job in one of the partitions that it may run in.
#[derive(Clone, Debug)]
pub(super) struct Bid {
    pub(super) key: Key,
    pub(super) partition: usize,
    pub(super) association: usize,
    pub(super) user: usize,
    pub(super) qos: usize,
    pub(super) reservation: Option<usize>,
    pub(super) rules: Arc<Rules>,
    pub(super) fitted: Arc<Fitted>,
    /// The number of its index of rooms.
    pub(super) rooms: usize,
    pub(super) time_limit: Span,
    pub(super) priority: u32,
    /// The part of its priority that does not change.
    pub(super) fixed: f64,
}

impl Bid {
    #[inline]
    pub(super) fn planned_time(&self) -> Span {
        self.time_limit.min(UNLIMITED)
    }
}

/// A shape in one partition.
#[derive(Debug)]
pub(super) struct Fitted {
    pub(super) demand: Demand,
    /// What it would get of the empty partition.
    pub(super) estimate: Amounts,
}

/// How long a job has waited for each reason.
#[derive(Clone, Debug)]
pub(crate) struct Waits {
    pub(super) reason: Reason,
    since: Time,
    past: Vec<(Reason, Span)>,
}

impl Waits {
    pub(super) fn new(now: Time) -> Self {
        Self {
            reason: Reason::NextPass,
            since: now,
            past: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, reason: Reason, now: Time) {
        if reason != self.reason {
            Self::add(&mut self.past, self.reason, now - self.since);
            (self.reason, self.since) = (reason, now);
        }
    }

    pub(super) fn until(mut self, end: Time) -> Vec<(Reason, Span)> {
        Self::add(&mut self.past, self.reason, end - self.since);
        self.past
    }

    /// Adds to a list that has each reason at most once.
    pub(crate) fn add(waits: &mut Vec<(Reason, Span)>, reason: Reason, span: Span) {
        match waits.iter_mut().find(|(own, _)| *own == reason) {
            _ if span <= Span::ZERO => {}
            Some((_, total)) => *total += span,
            None => {
                waits.reserve_exact(1);
                waits.push((reason, span));
            }
        }
    }
}

impl Queue {
    pub(super) fn new(partitions: usize) -> Self {
        Self {
            entries: VecDeque::new(),
            by_partition: vec![0; partitions],
            fresh: Vec::new(),
            slots: Vec::new(),
            vacant: Vec::new(),
            by_job: FxHashMap::default(),
        }
    }

    pub(super) fn insert(&mut self, job: usize, waiting: Waiting) {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        for &Bid { key, partition, .. } in &waiting.bids {
            self.entries.insert(self.after(key), Entry { key, slot });
            self.by_partition[partition] += 1;
        }
        self.slots[slot as usize] = Some(waiting);
        self.by_job.insert(job, slot);
        self.fresh.push(job);
    }

    pub(super) fn remove(&mut self, job: usize) -> Option<Waiting> {
        let slot = self.by_job.remove(&job)?;
        let waiting = self.slots[slot as usize].take()?;
        for bid in &waiting.bids {
            self.entries.remove(self.after(bid.key) - 1);
            self.by_partition[bid.partition] -= 1;
        }
        self.vacant.push(slot);
        Some(waiting)
    }

    /// The position of the first entry behind this key.
    pub(super) fn after(&self, key: Key) -> usize {
        self.entries.partition_point(|entry| entry.key <= key)
    }

    pub(super) fn find(&self, job: usize) -> Option<&Waiting> {
        self.slots[*self.by_job.get(&job)? as usize].as_ref()
    }

    /// An entry for each of a job's bids.
    pub(super) fn entries_of(&self, job: usize) -> Vec<Entry> {
        let Some((&slot, waiting)) = self.by_job.get(&job).zip(self.find(job)) else {
            return Vec::new();
        };
        let entry = |bid: &Bid| Entry { key: bid.key, slot };
        let mut entries: Vec<_> = waiting.bids.iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.key);
        entries
    }

    #[inline]
    pub(super) fn job(&self, entry: &Entry) -> &Waiting {
        (self.slots[entry.slot as usize].as_ref()).expect("an entry's job is waiting")
    }

    #[inline]
    pub(super) fn bid(&self, entry: &Entry) -> &Bid {
        &self.job(entry).bids[entry.key.bid as usize]
    }

    /// Gives a job its reason. Of several bids, the first in the queue speaks for it.
    #[inline]
    pub(super) fn explain(&mut self, entry: &Entry, reason: Reason, now: Time) {
        if let Some(job) = &mut self.slots[entry.slot as usize]
            && (job.bids.len() == 1 || job.bids.iter().all(|bid| entry.key <= bid.key))
        {
            job.waits.set(reason, now);
        }
    }

    /// Ranks each bid again, and tells whether that changed the order.
    pub(super) fn reorder(&mut self, mut rank: impl FnMut(&mut Waiting, usize) -> Rank) -> bool {
        for entry in &mut self.entries {
            if let Some(job) = &mut self.slots[entry.slot as usize] {
                let bid = entry.key.bid as usize;
                entry.key.rank = rank(job, bid);
                job.bids[bid].key = entry.key;
            }
        }
        let entries = self.entries.make_contiguous();
        let has_changed = !entries.is_sorted_by_key(|entry| entry.key);
        if has_changed {
            entries.sort_by_key(|entry| entry.key);
        }
        has_changed
    }
}
