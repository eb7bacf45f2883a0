//! The starts and ends of a recorded schedule, put in order of time a batch at a time.
//!
//! A heap would do, but mispredicts several branches for each change, and a whole log sorted at
//! once would take more memory than its jobs.

use cloud_types::Time;

/// The fewest changes in a batch.
const BATCH: usize = 2048;
/// The bits of a time that one pass sorts by.
const DIGIT: u32 = 11;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Change {
    pub(super) time: Time,
    /// The processors that are taken, or given back.
    pub(super) width: i32,
    /// The position of the user's count.
    pub(super) user: u32,
}

#[derive(Default)]
pub(super) struct Changes {
    pending: Vec<Change>,
    /// How many the last batch left.
    left: usize,
    due: Vec<Change>,
    spare: Vec<Change>,
}

impl Changes {
    #[inline]
    pub(super) fn add(&mut self, changes: [Change; 2]) {
        self.pending.extend(changes);
    }

    #[inline]
    pub(super) fn has_batch(&self) -> bool {
        self.pending.len() >= BATCH + 2 * self.left
    }

    /// Takes out the changes up to and including `limit`, in order. None is before `from`.
    pub(super) fn take(&mut self, from: Time, limit: Time) -> &[Change] {
        self.due.resize(self.pending.len(), Change::default());
        let (mut due, mut left) = (0, 0);
        for at in 0..self.pending.len() {
            let change = self.pending[at];
            (self.due[due], self.pending[left]) = (change, change);
            due += usize::from(change.time <= limit);
            left += usize::from(change.time > limit);
        }
        self.due.truncate(due);
        self.pending.truncate(left);
        self.left = left;

        // The two highest digits nearly always settle the order, which leaves the sort only a check.
        let bits = i64::BITS - (limit - from).as_micros().leading_zeros();
        let low = bits.saturating_sub(2 * DIGIT);
        self.spare.resize(due, Change::default());
        sort_by_digit(&self.due, &mut self.spare, from, low);
        sort_by_digit(&self.spare, &mut self.due, from, low + DIGIT);
        self.due.sort_unstable_by_key(|change| change.time);
        &self.due
    }
}

fn sort_by_digit(changes: &[Change], sorted: &mut [Change], from: Time, shift: u32) {
    let digit = |change: &Change| {
        ((change.time.as_micros() - from.as_micros()) >> shift) as usize % (1 << DIGIT)
    };
    let mut next = [0_u32; 1 << DIGIT];
    changes.iter().for_each(|change| next[digit(change)] += 1);
    let mut before = 0;
    for count in &mut next {
        (*count, before) = (before, before + *count);
    }
    for change in changes {
        let at = &mut next[digit(change)];
        sorted[*at as usize] = *change;
        *at += 1;
    }
}
