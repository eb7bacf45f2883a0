//! The latest values of every VM, with no copying at a tick.

use crate::History;

/// How many ticks pass between the copies that make room for more.
const SPARE: usize = 32;
/// How many values are summed at a time. It divides the length of a history.
const LANES: usize = 10;

/// For each VM, its values at the last ticks, newest first. Every live VM has one at each tick.
#[derive(Debug)]
pub(super) struct Recent {
    /// A row for each VM, filled from its end towards its start.
    values: Vec<f64>,
    depth: usize,
    /// The position in each row of the newest value.
    newest: usize,
    len: usize,
}

impl Recent {
    /// Keeps `depth` values for each of so many VMs.
    pub(super) fn new(vms: usize, depth: usize) -> Self {
        let rows = if depth == 0 { 0 } else { vms };
        Self {
            values: vec![0.0; rows * (SPARE + depth.next_multiple_of(LANES))],
            depth,
            newest: SPARE,
            len: 0,
        }
    }

    #[inline]
    fn width(&self) -> usize {
        SPARE + self.depth.next_multiple_of(LANES)
    }

    /// Takes the values of a tick, each with its VM.
    #[inline]
    pub(super) fn push(&mut self, values: impl Iterator<Item = (usize, f64)>) {
        if self.depth == 0 {
            return;
        }
        let width = self.width();
        if self.newest == 0 {
            (self.values.chunks_mut(width)).for_each(|row| row.copy_within(..self.depth, SPARE));
            self.newest = SPARE;
        }
        (self.newest, self.len) = (self.newest - 1, self.depth.min(self.len + 1));
        for (vm, value) in values {
            self.values[vm * width + self.newest] = value;
        }
    }

    #[inline]
    pub(super) fn of(&self, vm: usize) -> &[f64] {
        match self.depth {
            0 => &[],
            _ => &self.values[vm * self.width() + self.newest..][..self.len],
        }
    }

    /// Makes `sum` that of the values of some `vms`, in their order.
    #[inline]
    pub(super) fn sum(&self, vms: &[usize], sum: &mut History) {
        sum.len = if vms.is_empty() { 0 } else { self.len };
        // A few at a time stay in registers. Those past its length are never read.
        for first in (0..self.depth).step_by(LANES) {
            let mut lanes = [0.0; LANES];
            for &vm in vms {
                let values = &self.values[vm * self.width() + self.newest + first..][..LANES];
                lanes = std::array::from_fn(|lane| lanes[lane] + values[lane]);
            }
            sum.values[first..first + LANES].copy_from_slice(&lanes);
        }
    }

    pub(super) fn history(&self, vm: usize) -> History {
        self.of(vm).iter().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_vm_has_its_latest_values_newest_first() {
        for depth in [0, 1, 10, 13, History::LENGTH] {
            let (mut recent, value) = (Recent::new(3, depth), |vm, tick| (vm * 1000 + tick) as f64);
            for tick in 0..150 {
                recent.push((0..3).map(|vm| (vm, value(vm, tick))));
                for vm in 0..3 {
                    let past = (0..=tick).rev().take(depth).map(|tick| value(vm, tick));
                    assert_eq!(recent.of(vm), Vec::from_iter(past));
                }
                let (mut sum, mut plain) = (History::default(), History::default());
                recent.sum(&[2, 0], &mut sum);
                [2, 0].into_iter().for_each(|vm| plain.add(recent.of(vm)));
                assert_eq!(*sum, *plain);
            }
        }
    }
}
