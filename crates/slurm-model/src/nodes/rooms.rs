//! For each need that waiting jobs have, which nodes have room for it, and when the others will.
//!
//! An index is brought up to date only when it is read, and only for the nodes that changed.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::cluster::Cluster;
use super::need::Need;
use super::selection::NOW;
use super::set::NodeSet;
use super::timetable::Timetable;

/// How many indexes are kept that no waiting job uses.
const SPARE: usize = 256;
/// How many nodes all timetables together may list, which bounds their memory.
const MOST_LISTED: usize = 1 << 21;

#[derive(Debug, Default)]
pub(crate) struct Rooms {
    indexes: Vec<Index>,
    by_need: FxHashMap<Need, usize>,
    /// Indexes that may have no user.
    unused: VecDeque<usize>,
    listed: usize,
}

#[derive(Debug)]
struct Index {
    need: Need,
    users: usize,
    is_listed_unused: bool,
    fits: NodeSet,
    /// The version of the cluster that `fits` is true of.
    version: Option<usize>,
    timetable: Timetable,
}

impl Rooms {
    /// The number of the index for this need, which is good until it is released.
    pub(crate) fn acquire(&mut self, need: Need, cluster: &Cluster) -> usize {
        if let Some(&at) = self.by_need.get(&need) {
            self.indexes[at].users += 1;
            return at;
        }
        let index = Index {
            need,
            users: 1,
            is_listed_unused: false,
            fits: NodeSet::empty(cluster.len()),
            version: None,
            timetable: Timetable::default(),
        };
        let at = self.evict().unwrap_or(self.indexes.len());
        match self.indexes.get_mut(at) {
            Some(old) => *old = index,
            None => self.indexes.push(index),
        }
        self.by_need.insert(need, at);
        at
    }

    fn evict(&mut self) -> Option<usize> {
        while self.unused.len() > SPARE {
            let at = self.unused.pop_front()?;
            let index = &mut self.indexes[at];
            index.is_listed_unused = false;
            if index.users == 0 {
                self.by_need.remove(&index.need);
                self.listed -= index.timetable.len();
                return Some(at);
            }
        }
        None
    }

    pub(crate) fn release(&mut self, at: usize) {
        let index = &mut self.indexes[at];
        index.users -= 1;
        if index.users == 0 && !std::mem::replace(&mut index.is_listed_unused, true) {
            self.unused.push_back(at);
        }
    }

    /// The nodes that have room now.
    #[inline]
    pub(crate) fn fits(&mut self, at: usize, cluster: &Cluster) -> &NodeSet {
        let index = &mut self.indexes[at];
        if index.version != Some(cluster.version()) {
            let mut update =
                |node| (index.fits).set(node, cluster.offer(node, &index.need, NOW) > 0);
            match index.version.and_then(|seen| cluster.changes_since(seen)) {
                Some(changed) => changed.iter().copied().for_each(update),
                None => (0..cluster.len()).for_each(&mut update),
            }
            index.version = Some(cluster.version());
        }
        &index.fits
    }

    /// The timetable as it was last updated.
    pub(crate) fn timetable(&self, at: usize) -> &Timetable {
        &self.indexes[at].timetable
    }

    pub(crate) fn update_timetable(&mut self, at: usize, cluster: &Cluster) {
        if self.indexes[at].timetable.len() == 0 {
            if self.listed > MOST_LISTED {
                (self.indexes.iter_mut()).for_each(|index| index.timetable = Timetable::default());
                self.listed = 0;
            }
            self.listed += cluster.len();
        }
        let index = &mut self.indexes[at];
        index.timetable.update(&index.need, cluster);
    }
}
