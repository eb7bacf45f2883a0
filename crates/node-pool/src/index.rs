//! Nodes in order of a key, to find the first that fits without trying each.

use crate::pool::Pool;
use crate::reach::{Gauge, Reach};
use crate::request::Request;

/// The nodes of one pool in rising order of a key, such as [`Fit::key`](crate::Fit::key), and then
/// of position. Call [`update`](Self::update) for each node that changes.
///
/// It is a treap in which each branch knows the most room under it, so a search passes over the
/// branches where nothing can fit.
#[derive(Clone, Debug)]
pub struct Index {
    gauge: Gauge,
    /// One for each node, at the node's position.
    branches: Vec<Branch>,
    root: Link,
}

type Link = Option<usize>;

#[derive(Clone, Debug)]
struct Branch {
    key: u128,
    children: [Link; 2],
    own: Reach,
    /// Of itself and all under it.
    all: Reach,
}

impl Index {
    /// Orders the nodes by the key that `key` gives for each position.
    pub fn new(pool: &Pool, mut key: impl FnMut(usize) -> u128) -> Self {
        let mut index = Self {
            gauge: Gauge::new(pool),
            branches: Vec::with_capacity(pool.len()),
            root: None,
        };
        for node in 0..pool.len() {
            let own = index.gauge.offer(pool, node);
            index.branches.push(Branch {
                key: key(node),
                children: [None; 2],
                own,
                all: own,
            });
            index.root = index.insert(index.root, node);
        }
        index
    }

    /// Takes note of a node's room, availability and key as they now are.
    pub fn update(&mut self, pool: &Pool, node: usize, key: u128) {
        let own = self.gauge.offer(pool, node);
        if self.branches[node].key == key {
            self.branches[node].own = own;
            self.refresh_path(self.root, node);
            return;
        }
        self.root = self.remove(self.root, node).0;
        (self.branches[node].key, self.branches[node].own) = (key, own);
        self.root = self.insert(self.root, node);
    }

    /// The first node in the order that the request fits.
    pub fn first(&self, pool: &Pool, request: &Request) -> Option<usize> {
        self.first_where(request, |node| pool.fits(node, request))
    }

    /// The first node in the order that `accept` accepts, of those that may have room for the
    /// request. They include every node that it fits, and `accept` must tell which those are.
    pub fn first_where(
        &self,
        request: &Request,
        mut accept: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        self.search(self.root, &self.gauge.need(request), &mut accept)
    }

    fn search(&self, top: Link, need: &Reach, accept: &mut impl FnMut(usize) -> bool) -> Link {
        let (top, branch) = (top?, &self.branches[top?]);
        if !branch.all.may_meet(need) {
            return None;
        }
        (self.search(branch.children[0], need, accept))
            .or_else(|| (branch.own.may_meet(need) && accept(top)).then_some(top))
            .or_else(|| self.search(branch.children[1], need, accept))
    }

    /// Which child of `top` the node belongs under.
    #[inline]
    fn side(&self, top: usize, node: usize) -> usize {
        usize::from((self.branches[node].key, node) > (self.branches[top].key, top))
    }

    #[inline]
    fn refresh(&mut self, top: usize) -> Link {
        let mut all = self.branches[top].own;
        for child in self.branches[top].children.into_iter().flatten() {
            all.join(&self.branches[child].all);
        }
        self.branches[top].all = all;
        Some(top)
    }

    /// Refreshes `top`, and tells whether that changed it. If not, those above it need no refreshing.
    #[inline]
    fn refresh_changes(&mut self, top: usize) -> bool {
        let before = self.branches[top].all;
        self.refresh(top);
        self.branches[top].all != before
    }

    fn refresh_path(&mut self, top: Link, node: usize) -> bool {
        let Some(top) = top else { return false };
        let below = self.branches[top].children[self.side(top, node)];
        (top == node || self.refresh_path(below, node)) && self.refresh_changes(top)
    }

    fn insert(&mut self, top: Link, node: usize) -> Link {
        let Some(top) = top.filter(|&top| priority(top) > priority(node)) else {
            self.branches[node].children = self.split(top, node);
            return self.refresh(node);
        };
        let (side, own) = (self.side(top, node), self.branches[node].own);
        self.branches[top].all.join(&own);
        self.branches[top].children[side] = self.insert(self.branches[top].children[side], node);
        Some(top)
    }

    /// The branches before the node, and those after it.
    fn split(&mut self, top: Link, node: usize) -> [Link; 2] {
        let Some(top) = top else { return [None; 2] };
        let side = self.side(top, node);
        let mut halves = self.split(self.branches[top].children[side], node);
        self.branches[top].children[side] = halves[1 - side];
        halves[1 - side] = self.refresh(top);
        halves
    }

    /// The branch without the node, and whether its most room may have changed.
    fn remove(&mut self, top: Link, node: usize) -> (Link, bool) {
        let Some(top) = top else { return (None, false) };
        if top == node {
            return (self.merge(self.branches[top].children), true);
        }
        let side = self.side(top, node);
        let (child, has_changed) = self.remove(self.branches[top].children[side], node);
        self.branches[top].children[side] = child;
        (Some(top), has_changed && self.refresh_changes(top))
    }

    fn merge(&mut self, mut halves: [Link; 2]) -> Link {
        let [Some(before), Some(after)] = halves else {
            return halves[0].or(halves[1]);
        };
        let (top, side) = match priority(before) > priority(after) {
            true => (before, 1),
            false => (after, 0),
        };
        halves[1 - side] = self.branches[top].children[side];
        self.branches[top].children[side] = self.merge(halves);
        self.refresh(top)
    }
}

/// A fixed scramble of positions, which keeps the tree shallow whatever the keys are.
#[inline]
fn priority(node: usize) -> u64 {
    let mixed = (node as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}
