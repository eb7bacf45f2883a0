//! Which hosts to try to empty at a tick, so that they sleep.

use std::collections::BTreeMap;
use std::ops::Range;

use cloud_types::HostId;

use super::plan::Plan;
use super::ranking::Ranking;
use crate::Datacenter;
use crate::pieces::HostPiece;

/// A cluster stops after this many failures at a tick, and one more for each hundred hosts.
const FAILURES: usize = 3;
/// After so many failures in a row, the hosts to come are looked at side by side, so many at a time.
const STREAK: usize = 64;

/// A host's cluster, what it does for its watts as bits, and its id, in one number that orders them so.
type Key = u128;

impl Plan {
    /// Tries, in each cluster, those of the hosts `in_use` that do least for their watts.
    pub(super) fn empty_hosts(&mut self, datacenter: &mut Datacenter, in_use: &[bool]) {
        let held = self
            .is_held_binding(&self.all, false)
            .then_some(self.scarce);
        let (mut hosts, clusters) = self.rank_hosts(datacenter, in_use, held);
        let mut end = 0;
        for count in clusters.into_values() {
            let (start, extra) = (end, count / 100);
            end += count;
            let tried =
                self.empty_each(datacenter, (&mut hosts, start..end), held, FAILURES + extra);
            // The others take turns, lest a few hosts that can never be emptied stand in their way.
            let turn = tried + self.ticks * (1 + extra) % (end - tried).max(1);
            self.empty_each(datacenter, (&mut hosts, turn..end), held, 1 + extra);
        }
    }

    /// The hosts that would save something by sleeping, and how many of them each cluster has.
    fn rank_hosts(
        &mut self,
        datacenter: &Datacenter,
        in_use: &[bool],
        held: Option<usize>,
    ) -> (Ranking<Key>, BTreeMap<usize, usize>) {
        let threads = datacenter.threads();
        let pieces = threads.map(HostPiece::all(in_use, &mut self.hosts), |mut piece| {
            let (mut keys, mut counts) = (piece.list(), vec![0; self.families.len()]);
            for (host, planned) in piece.in_use() {
                let family = &self.families[planned.family];
                if family.idle > 0.0 && !datacenter.stays_on(host) {
                    // It is never negative, so it sorts as its bits do.
                    let work = Key::from((planned.need.size(held) / family.idle).to_bits());
                    keys.push((family.cluster as Key) << 96 | work << 32 | Key::from(host.0));
                    counts[planned.family] += 1;
                }
            }
            (keys, counts)
        });
        let (keys, counts): (Vec<_>, Vec<_>) = pieces.into_iter().unzip();
        let mut clusters = BTreeMap::new();
        for (index, family) in self.families.iter().enumerate() {
            let count: usize = counts.iter().map(|counts| counts[index]).sum();
            *clusters.entry(family.cluster).or_default() += count;
        }
        (Ranking::new(keys, &threads), clusters)
    }

    /// Goes through some ranks of `hosts` until so many have failed, and returns the next rank.
    fn empty_each(
        &mut self,
        datacenter: &mut Datacenter,
        (hosts, ranks): (&mut Ranking<Key>, Range<usize>),
        held: Option<usize>,
        mut failures: usize,
    ) -> usize {
        let (threads, mut streak) = (datacenter.threads(), 0);
        // Whether each of the next hosts is stuck. A failure changes nothing, so it holds until a success.
        let mut foreseen = Vec::new().into_iter();
        for rank in ranks.clone() {
            if failures == 0 {
                return rank;
            }
            if foreseen.len() == 0 && streak >= STREAK && threads.has_spare() {
                let next = rank..ranks.end.min(rank + failures.min(STREAK * streak));
                let next = Vec::from_iter(next.map(|rank| HostId(hosts.get(rank) as u32)));
                let is_stuck = |&host: &HostId| {
                    let vms = self.movable_vms(datacenter, host, held);
                    vms.is_some_and(|vms| self.is_stuck(datacenter, host, &vms))
                };
                let piece = |hosts: &[HostId]| Vec::from_iter(hosts.iter().map(is_stuck));
                foreseen = threads.map(next.chunks(STREAK), piece).concat().into_iter();
            }
            if foreseen.next() != Some(true) {
                let host = HostId(hosts.get(rank) as u32);
                let Some(vms) = self.movable_vms(datacenter, host, held) else {
                    continue;
                };
                if self.try_to_empty(datacenter, host, &vms) {
                    (streak, foreseen) = (0, Vec::new().into_iter());
                    continue;
                }
            }
            (failures, streak) = (failures - 1, streak + 1);
        }
        ranks.end
    }
}
