//! Waiting jobs by shape, so that those which fit some room lie in a few subtrees.
//!
//! It is a treap, by width and then estimate. Each subtree remembers its best job, and until when
//! that stays the best: a kinetic tournament. A change, or the passing of time, thus costs only the
//! comparisons that it has put in doubt, and those are made when they are next needed.

use cloud_types::Time;

use super::contest::{Contestant, Judge, Prefer};
use super::room::Room;
use crate::entry::Entry;
use crate::order::Growth;

type Link = Option<u32>;

#[derive(Debug)]
pub(super) struct Tree {
    pub(super) judge: Judge,
    nodes: Vec<Node>,
    unused: Vec<u32>,
    root: Link,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    job: Contestant,
    children: [Link; 2],
    /// By [`Prefer`].
    winners: [Winner; 3],
}

/// The best job of a subtree.
#[derive(Clone, Copy, Debug)]
struct Winner {
    node: u32,
    until: Time,
}

const UNKNOWN: [Winner; 3] = [Winner {
    node: 0,
    until: Time::from_micros(i64::MIN),
}; 3];

/// As good as random. A node's is above those of its children.
fn height(entry: &Entry) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = entry.place.serial.wrapping_mul(ODD);
    (mixed ^ mixed >> 32).wrapping_mul(ODD)
}

impl Tree {
    pub(super) fn new(growth: Growth) -> Self {
        let now = Time::ZERO;
        Self {
            judge: Judge { growth, now },
            nodes: Vec::new(),
            unused: Vec::new(),
            root: None,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let node = Node {
            job: self.judge.enter(entry),
            children: [None; 2],
            winners: UNKNOWN,
        };
        let new = self.unused.pop().unwrap_or(self.nodes.len() as u32);
        match self.nodes.get_mut(new as usize) {
            Some(unused) => *unused = node,
            None => self.nodes.push(node),
        }
        let (mut parent, mut below) = (None, self.root);
        while let Some(at) = below.filter(|&at| height(self.entry(at)) > height(&entry)) {
            self.challenge(at, new);
            let side = self.side(at, &entry);
            (parent, below) = (Some((at, side)), self.nodes[at as usize].children[side]);
        }
        self.nodes[new as usize].children = self.split(below, &entry);
        self.attach(parent, Some(new));
    }

    pub(super) fn remove(&mut self, entry: &Entry) {
        let mut found = self.root;
        while let Some(at) = found.filter(|&at| self.entry(at).ticket != entry.ticket) {
            found = self.nodes[at as usize].children[self.side(at, entry)];
        }
        let Some(old) = found else { return };
        let (mut parent, mut below) = (None, self.root);
        while let Some(at) = below.filter(|&at| at != old) {
            let side = self.side(at, entry);
            let node = &mut self.nodes[at as usize];
            for winner in node.winners.iter_mut().filter(|winner| winner.node == old) {
                *winner = UNKNOWN[0];
            }
            (parent, below) = (Some((at, side)), node.children[side]);
        }
        let joined = self.join(self.nodes[old as usize].children);
        self.attach(parent, joined);
        self.unused.push(old);
    }

    pub(super) fn best(&mut self, prefer: Prefer) -> Option<Entry> {
        let winner = self.winner(self.root?, prefer);
        Some(self.placed(winner.node))
    }

    /// The first job, if that takes no comparison.
    pub(super) fn known_first(&self) -> Option<Entry> {
        let winner = self.nodes[self.root? as usize].winners[Prefer::First as usize];
        (winner.until >= self.judge.now).then(|| self.placed(winner.node))
    }

    /// The best of the jobs that fit `room`.
    pub(super) fn find(&mut self, room: &Room, prefer: Prefer) -> Option<Entry> {
        let mut found = None;
        self.search(self.root, 1, room, prefer, &mut found);
        found.map(|at| self.placed(at))
    }

    /// The jobs that need more than `width` processors, head first.
    pub(super) fn wider_than(&self, width: u32) -> Vec<Entry> {
        let (mut jobs, mut pending) = (Vec::new(), Vec::from_iter(self.root));
        while let Some(at) = pending.pop() {
            let [left, right] = self.nodes[at as usize].children;
            pending.extend(right);
            if self.entry(at).width > width {
                jobs.push(self.placed(at));
                pending.extend(left);
            }
        }
        jobs.sort_unstable_by_key(|job| job.place);
        jobs
    }

    /// Improves on `found` from a subtree in which no job is narrower than `narrowest`.
    fn search(&mut self, at: Link, narrowest: u32, room: &Room, prefer: Prefer, found: &mut Link) {
        let Some(at) = at.filter(|_| narrowest <= room.free) else {
            return;
        };
        if narrowest > room.extra {
            let shortest = self.winner(at, Prefer::Shortest).node;
            if self.entry(shortest).estimate > room.time {
                return;
            }
        }
        let best = self.winner(at, prefer).node;
        let improves = |at| found.is_none_or(|found| self.compare(at, found, prefer).0);
        if !improves(best) {
            return;
        }
        if room.fits(self.entry(best)) {
            *found = Some(best);
            return;
        }
        if room.fits(self.entry(at)) && improves(at) {
            *found = Some(at);
        }
        let [left, right] = self.nodes[at as usize].children;
        self.search(left, narrowest, room, prefer, found);
        self.search(right, self.entry(at).width, room, prefer, found);
    }

    #[inline]
    fn winner(&mut self, at: u32, prefer: Prefer) -> Winner {
        match self.nodes[at as usize].winners[prefer as usize] {
            known if known.until >= self.judge.now => known,
            _ => self.replay(at, prefer),
        }
    }

    fn replay(&mut self, at: u32, prefer: Prefer) -> Winner {
        let (mut node, mut until) = (at, Time::MAX);
        for child in self.nodes[at as usize].children.into_iter().flatten() {
            let rival = self.winner(child, prefer);
            let (wins, holds_until) = self.compare(rival.node, node, prefer);
            node = if wins { rival.node } else { node };
            until = until.min(rival.until).min(holds_until);
        }
        self.nodes[at as usize].winners[prefer as usize] = Winner { node, until };
        Winner { node, until }
    }

    #[inline]
    fn compare(&self, a: u32, b: u32, prefer: Prefer) -> (bool, Time) {
        let [a, b] = [a, b].map(|at| &self.nodes[at as usize].job);
        self.judge.compare(a, b, prefer)
    }

    /// Has a job that joins a subtree meet those of its winners that are known.
    fn challenge(&mut self, at: u32, new: u32) {
        for prefer in [Prefer::First, Prefer::Last, Prefer::Shortest] {
            let Winner { node, until } = self.nodes[at as usize].winners[prefer as usize];
            if until >= self.judge.now {
                let (wins, holds_until) = self.compare(new, node, prefer);
                self.nodes[at as usize].winners[prefer as usize] = Winner {
                    node: if wins { new } else { node },
                    until: until.min(holds_until),
                };
            }
        }
    }

    /// The child of a node under which `entry` belongs.
    #[inline]
    fn side(&self, at: u32, entry: &Entry) -> usize {
        let key = |job: &Entry| (job.width, job.length());
        usize::from(key(self.entry(at)) < key(entry))
    }

    fn attach(&mut self, parent: Option<(u32, usize)>, child: Link) {
        match parent {
            Some((at, side)) => self.nodes[at as usize].children[side] = child,
            None => self.root = child,
        }
    }

    /// Parts a subtree into the jobs before `entry` and those after it.
    fn split(&mut self, tree: Link, entry: &Entry) -> [Link; 2] {
        let Some(at) = tree else {
            return [None; 2];
        };
        let side = self.side(at, entry);
        let mut parts = self.split(self.nodes[at as usize].children[side], entry);
        self.edit(at)[side] = parts[1 - side].replace(at);
        parts
    }

    fn join(&mut self, trees: [Link; 2]) -> Link {
        let [Some(left), Some(right)] = trees else {
            return trees[0].or(trees[1]);
        };
        if height(self.entry(left)) > height(self.entry(right)) {
            let inner = self.edit(left)[1];
            self.edit(left)[1] = self.join([inner, Some(right)]);
            Some(left)
        } else {
            let inner = self.edit(right)[0];
            self.edit(right)[0] = self.join([Some(left), inner]);
            Some(right)
        }
    }

    /// The children of a node whose subtree is about to change.
    fn edit(&mut self, at: u32) -> &mut [Link; 2] {
        let node = &mut self.nodes[at as usize];
        node.winners = UNKNOWN;
        &mut node.children
    }

    fn entry(&self, at: u32) -> &Entry {
        &self.nodes[at as usize].job.entry
    }

    fn placed(&self, at: u32) -> Entry {
        let entry = *self.entry(at);
        let place = self.judge.place(&entry);
        Entry { place, ..entry }
    }
}
