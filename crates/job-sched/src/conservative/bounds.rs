//! How long the gaps of one width can be, up to each of a few times.

use std::hint::select_unpredictable;

use cloud_types::{Span, Time};

use super::profile::{NEVER, StepId};

/// Each bound is for a gap longer than any before it, so there are few. Past this many, the first
/// two become one.
const MOST: usize = 32;

/// Room for a job ends after the time of the first bound that is as long as the job.
#[derive(Debug)]
pub(super) struct Bounds {
    /// Both their times and their lengths rise, and the last in use allows any length.
    list: [Bound; MOST],
    count: usize,
    /// The time of that last one.
    unknown_after: Time,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub(super) after: Time,
    pub(super) longest: Span,
    /// A step that was at that time.
    pub(super) near: StepId,
}

impl Bound {
    pub(super) const fn anywhere(longest: Span) -> Self {
        Self {
            after: Time::from_micros(i64::MIN),
            longest,
            near: NEVER,
        }
    }
}

const NOTHING_KNOWN: Bound = Bound::anywhere(Span::MAX);

impl Default for Bounds {
    fn default() -> Self {
        Self {
            list: [NOTHING_KNOWN; MOST],
            count: 1,
            unknown_after: NOTHING_KNOWN.after,
        }
    }
}

impl Bounds {
    pub(super) fn forget(&mut self) {
        (self.list[0], self.count) = (NOTHING_KNOWN, 1);
        self.unknown_after = NOTHING_KNOWN.after;
    }

    #[inline]
    pub(super) fn unknown_after(&self) -> Time {
        self.unknown_after
    }

    /// The first bound that allows a job of this length, and its position.
    #[inline]
    pub(super) fn first_allowing(&self, length: Span) -> (usize, Bound) {
        let mut bounds = self.list.iter().enumerate();
        let first = bounds.find(|(_, bound)| bound.longest >= length);
        let (position, &bound) = first.expect("the last bound allows any length");
        (position, bound)
    }

    /// The time of that bound or an earlier one, found without a branch.
    #[inline]
    pub(super) fn at_least(&self, length: Span) -> Time {
        let [a, b, c, ..] = &self.list;
        let later = select_unpredictable(b.longest >= length, b.after, c.after);
        select_unpredictable(a.longest >= length, a.after, later)
    }

    /// Whether one of the first bounds allows a gap of this length from `time`.
    #[inline]
    pub(super) fn surely_allow(&self, length: Span, time: Time) -> bool {
        let [a, b, ..] = &self.list;
        (select_unpredictable(a.longest >= length, a.after, b.after) <= time)
            & ((a.longest >= length) | (b.longest >= length))
    }

    #[inline]
    pub(super) fn longest_before(&self, position: usize) -> Option<Span> {
        Some(self.list[position.checked_sub(1)?].longest)
    }

    /// Allows what `new` does.
    #[inline(never)]
    pub(super) fn loosen(&mut self, new: Bound) {
        let (covering, Bound { after, longest, .. }) = self.first_allowing(new.longest);
        if after > new.after {
            let earlier = |bound: &Bound| bound.after < new.after;
            let start = self.list[..covering].iter().rposition(earlier);
            let end = covering + usize::from(longest == new.longest);
            self.replace(start.map_or(0, |at| at + 1), end, new);
        }
    }

    /// Follows a search from the bound at `first`, which has `found` gaps and stopped at `stop`.
    #[inline]
    pub(super) fn tighten(&mut self, first: usize, found: &[Bound], mut stop: Bound) {
        let passed = |bound: &&Bound| bound.after <= stop.after;
        let end = first
            + self.list[first..self.count]
                .iter()
                .take_while(passed)
                .count();
        // What was known of the time from there on still holds.
        stop.longest = self.list[end - 1].longest;
        self.replace(first, end, stop);
        found.iter().for_each(|&bound| self.loosen(bound));
    }

    /// Drops the bounds that allow no job of this length.
    #[inline]
    pub(super) fn drop_below(&mut self, length: Span) {
        if self.list[0].longest < length {
            let (position, first) = self.first_allowing(length);
            self.replace(0, position + 1, first);
        }
    }

    /// Puts `new` in the place of the bounds from `start` until `end`.
    #[inline]
    fn replace(&mut self, start: usize, end: usize, new: Bound) {
        if end - start == 1 {
            self.list[start] = new;
        } else {
            self.list.copy_within(end..self.count, start + 1);
            self.list[start] = new;
            self.count = self.count + 1 + start - end;
            if self.count == MOST {
                self.list[0].longest = self.list[1].longest;
                self.list.copy_within(2.., 1);
                self.count -= 1;
            }
        }
        self.unknown_after = self.list[self.count - 1].after;
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn every_gap_stays_allowed_however_many_there_are() {
        let mut random = Streams::new(1).stream("gaps", 0);
        let gap = |time: usize, length: usize| Bound {
            after: Time::from_secs(time as i64),
            ..Bound::anywhere(Span::from_secs(length as i64))
        };
        let (mut bounds, mut gaps) = (Bounds::default(), Vec::new());
        bounds.tighten(0, &[], gap(1_000, 0));
        let mut has_merged = false;
        for _ in 0..300 {
            let time = random.below(1_000);
            gaps.push(gap(time, time + random.below(10)));
            bounds.loosen(gaps[gaps.len() - 1]);
            for &Bound { after, longest, .. } in &gaps {
                let long_enough = gaps.iter().filter(|other| other.longest >= longest);
                let first = long_enough.map(|other| other.after).min().unwrap();
                let bound = bounds.first_allowing(longest).1.after;
                assert!(bounds.at_least(longest) <= bound && bound <= first);
                assert!(!bounds.surely_allow(longest, after) || bound <= after);
                has_merged |= bound < first;
            }
        }
        assert!(has_merged);
    }
}
