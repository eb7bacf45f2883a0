//! A schedule as rectangles of hosts by time, for drawing.

use std::collections::BTreeMap;
use std::ops::Range;

use cloud_types::{HostId, Time};

use crate::{Record, Site};

/// A rectangle that one run of a lease fills.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// The position of the lease's record.
    pub record: usize,
    /// When.
    pub time: Range<Time>,
    /// Where: host `n` spans `n..n + 1`, and a VM takes its share of the host's CPU.
    pub hosts: Range<f64>,
}

impl Tile {
    /// The tiles of the runs that start before `until`. No two overlap.
    pub fn all(site: &Site, records: &[Record], until: Time) -> Vec<Self> {
        let runs = records
            .iter()
            .enumerate()
            .flat_map(|(at, record)| record.runs.iter().map(move |run| (at, run)));
        let mut runs: Vec<_> = runs
            .filter(|(_, run)| run.from < run.to.min(until))
            .collect();
        runs.sort_by_key(|(_, run)| run.from);
        // For each host, the stretches of its CPU that are taken, with when they come free.
        let mut taken: BTreeMap<HostId, Vec<(Range<u64>, Time)>> = BTreeMap::new();
        let mut tiles: Vec<Self> = Vec::new();
        for (record, run) in runs {
            let mut loads: BTreeMap<HostId, u64> = BTreeMap::new();
            for (&host, vm) in run.hosts.iter().zip(records[record].lease.each_vm()) {
                *loads.entry(host).or_default() += vm.cpu();
            }
            let first = tiles.len();
            for (host, cpu) in loads {
                let whole = site
                    .class_of(host)
                    .map_or(1, |class| site.classes()[class].capacity.cpu());
                let cpu = if records[record].lease.exclusive {
                    whole
                } else {
                    cpu
                };
                let height = |cpu: u64| f64::from(host.0) + cpu as f64 / whole.max(1) as f64;
                let taken = taken.entry(host).or_default();
                taken.retain(|&(_, free)| free > run.from);
                for piece in take(taken, cpu, run.to) {
                    let hosts = height(piece.start)..height(piece.end);
                    match tiles[first..]
                        .last_mut()
                        .filter(|below| below.hosts.end == hosts.start)
                    {
                        Some(below) => below.hosts.end = hosts.end,
                        None => tiles.push(Self {
                            record,
                            time: run.from..run.to.min(until),
                            hosts,
                        }),
                    }
                }
            }
        }
        tiles
    }
}

/// Takes `cpu` from the lowest gaps of `taken`, which is in order, and returns the pieces.
fn take(taken: &mut Vec<(Range<u64>, Time)>, mut cpu: u64, until: Time) -> Vec<Range<u64>> {
    let mut pieces = Vec::new();
    let mut low = 0;
    for above in taken
        .iter()
        .map(|(range, _)| range)
        .chain([&(u64::MAX..u64::MAX)])
    {
        let size = cpu.min(above.start - low);
        pieces.extend((size > 0).then(|| low..low + size));
        cpu -= size;
        low = above.end;
    }
    taken.extend(pieces.iter().map(|piece| (piece.clone(), until)));
    taken.sort_by_key(|(range, _)| range.start);
    pieces
}
