//! The next samples of varying loads, laid out so that a tick reads them in a row.
//!
//! Whole traces lie far apart, and reading each at every tick is most of what a large fleet would
//! cost. So they are copied out some at a time, all at the same tick.

use cloud_types::{Mips, VmId};

use super::vm::{Sample, Source};

/// So many consecutive VMs share a page. It is no power of two, lest the rows compete for a cache's sets.
pub(super) const PAGE: usize = 1008;
/// How many samples of each are copied.
pub(super) const AHEAD: usize = 32;

/// The live VMs with varying loads among [`PAGE`] consecutive ones.
#[derive(Clone, Debug, Default)]
pub(super) struct Page {
    /// Their positions in the page, with those of any that have stopped varying since the last tick.
    members: Vec<u16>,
    /// In per cent, for each sampling interval of the present run of [`AHEAD`].
    rows: Vec<[f32; PAGE]>,
}

impl Page {
    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// Takes in a VM that has arrived in `interval`.
    pub(super) fn add(&mut self, vm: VmId, source: &Source, interval: i64) {
        self.rows.resize(AHEAD, [0.0; PAGE]);
        self.members.push((vm.index() % PAGE) as u16);
        fill(&mut self.rows, vm.index() % PAGE, source, interval);
    }

    /// Moves the page's VMs on from the interval `before` to `interval`, and gives `each` the
    /// position and the demand of each.
    pub(super) fn advance(
        &mut self,
        (before, interval): (i64, i64),
        (samples, sources): (&mut [Sample], &[Source]),
        mut each: impl FnMut(usize, Mips),
    ) {
        if self.members.is_empty() {
            return;
        }
        if before / AHEAD as i64 != interval / AHEAD as i64 {
            for at in self.members.iter().map(|&at| usize::from(at)) {
                fill(&mut self.rows, at, &sources[at], interval);
            }
        }
        let row = &self.rows[interval as usize % AHEAD];
        self.members.retain(|&at| {
            let (at, sample) = (usize::from(at), &mut samples[usize::from(at)]);
            let varies = sample.percent.is_some();
            if varies {
                each(at, sample.take(row[at]));
            }
            varies
        });
        if self.members.is_empty() {
            *self = Self::default();
        }
    }
}

/// Copies one VM's samples, from `interval` to the end of its run.
#[inline]
fn fill(rows: &mut [[f32; PAGE]], at: usize, source: &Source, interval: i64) {
    if let Some(load) = source.load() {
        let ages = source.age(interval)..;
        for (row, age) in rows[interval as usize % AHEAD..].iter_mut().zip(ages) {
            row[at] = load.percent_at(age);
        }
    }
}
