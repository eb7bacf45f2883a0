//! Which processors each job ran on, for a Gantt chart.

use std::collections::BTreeMap;
use std::ops::Range;

use cloud_types::Time;

use crate::{Schedule, Slice};

/// A slice of a job, on neighbouring processors.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile {
    /// The job, and when it ran.
    pub slice: Slice,
    /// The processors, counted from 0.
    pub processors: Range<u32>,
}

impl Schedule<'_> {
    /// Lays the slices that overlap `window` out on processors, so that no two tiles overlap.
    ///
    /// Processors are interchangeable, so this is one of many ways to do it. A job gets one tile
    /// where there is a gap wide enough among the lowest few, and several where not.
    pub fn tiles(&self, window: Range<Time>) -> Vec<Tile> {
        let shows = |slice: &Slice| slice.start < window.end && slice.end > window.start;
        let mut slices: Vec<Slice> = self.slices().filter(shows).collect();
        slices.sort_by_key(|slice| slice.start);
        let mut free = Gaps(BTreeMap::from([(0, self.processors)]));
        let mut busy = BTreeMap::<(Time, u32), u32>::new();
        let mut tiles = Vec::new();
        for slice in slices {
            while let Some(first) = busy.first_entry().filter(|e| e.key().0 <= slice.start) {
                let ((_, start), end) = first.remove_entry();
                free.give(start..end);
            }
            let mut wanted = self.jobs[slice.job].width;
            while let Some(processors) = free.take(wanted) {
                wanted -= processors.end - processors.start;
                busy.insert((slice.end, processors.start), processors.end);
                tiles.push(Tile { slice, processors });
            }
        }
        tiles
    }
}

/// The start and end of each run of free processors.
struct Gaps(BTreeMap<u32, u32>);

impl Gaps {
    /// Takes up to `wanted` neighbouring processors; `None` if that is none.
    fn take(&mut self, wanted: u32) -> Option<Range<u32>> {
        const SEARCHED: usize = 32;
        let lowest = self.0.iter().take(SEARCHED);
        let shortfall = |&(start, end): &(&u32, &u32)| wanted.saturating_sub(end - start);
        let (&start, &end) = lowest.min_by_key(shortfall).filter(|_| wanted > 0)?;
        let taken_end = start + wanted.min(end - start);
        self.0.remove(&start);
        if taken_end < end {
            self.0.insert(taken_end, end);
        }
        Some(start..taken_end)
    }

    fn give(&mut self, range: Range<u32>) {
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        match self.0.range_mut(..range.start).next_back() {
            Some((_, below)) if *below == range.start => *below = end,
            _ => _ = self.0.insert(range.start, end),
        }
    }
}
