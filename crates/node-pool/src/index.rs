//! Nodes in order of a key, to find the first that fits without trying each.

use crate::pool::Pool;
use crate::reach::Gauge;
use crate::request::Request;
use crate::tree::Tree;

/// The nodes of one pool in rising order of a key, such as [`Fit::key`](crate::Fit::key), and then
/// of position. Call [`update`](Self::update) for each node that changes.
///
/// It is a B+ tree in which each branch knows the most room under it, so a search passes over the
/// branches where nothing can fit.
#[derive(Clone, Debug)]
pub struct Index {
    gauge: Gauge,
    nodes: Tree,
}

impl Index {
    /// Orders the nodes by the key that `key` gives for each position.
    pub fn new(pool: &Pool, mut key: impl FnMut(usize) -> u128) -> Self {
        let mut index = Self {
            gauge: Gauge::new(pool),
            nodes: Tree::new(),
        };
        (0..pool.len()).for_each(|node| index.update(pool, node, key(node)));
        index
    }

    /// Takes note of a node's room, availability and key as they now are.
    pub fn update(&mut self, pool: &Pool, node: usize, key: u128) {
        self.nodes.set(node, key, self.gauge.offer(pool, node));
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
        accept: impl FnMut(usize) -> bool,
    ) -> Option<usize> {
        self.nodes.first(0, &self.gauge.need(request), accept)
    }
}
