//! A k-d tree over the classes' amounts and cost.

use super::{Found, Query};
use crate::{Capacity, HostClass, Resource};

/// A balanced tree, stored level by level: node `n` has the children `2n + 1` and `2n + 2`, which
/// halve its range of `classes`.
#[derive(Clone, Debug)]
pub(super) struct Index {
    /// Copies with their numbers, so that a leaf lies together in memory.
    classes: Vec<(HostClass, usize)>,
    nodes: Vec<Bounds>,
}

/// The box around a node's classes.
#[derive(Clone, Copy, Debug, Default)]
struct Bounds {
    least: Capacity,
    most: Capacity,
    cheapest: f64,
    costliest: f64,
}

const LEAF: usize = 8;
/// Each resource is an axis, and cost is the last.
const AXES: usize = Resource::COUNT + 1;

impl Index {
    pub(super) fn new(classes: &[HostClass]) -> Self {
        let mut numbered: Vec<_> = classes.iter().copied().zip(0..).collect();
        let leaves = classes.len().div_ceil(LEAF).next_power_of_two();
        let mut nodes = vec![Bounds::default(); 2 * leaves - 1];
        split(&mut nodes, 0, &mut numbered, 0);
        Self {
            classes: numbered,
            nodes,
        }
    }

    pub(super) fn find(&self, query: &Query) -> Found {
        let mut found = Found::default();
        // A level at a time, so that its nodes are fetched from memory together and not in turn.
        let (mut level, mut next) = (vec![(0, &self.classes[..])], Vec::new());
        let mut leaves = Vec::new();
        while !level.is_empty() {
            found.comparisons += level.len() as u64;
            level.retain(|&(node, _)| self.nodes[node].may_match(query));
            for (node, classes) in level.drain(..) {
                if classes.len() <= LEAF {
                    leaves.push(classes);
                } else {
                    let (low, high) = classes.split_at(classes.len() / 2);
                    next.extend([(2 * node + 1, low), (2 * node + 2, high)]);
                }
            }
            std::mem::swap(&mut level, &mut next);
        }
        for leaf in leaves {
            found.comparisons += leaf.len() as u64;
            let matching = leaf.iter().filter(|(class, _)| query.matches(class));
            found.classes.extend(matching.map(|&(_, number)| number));
        }
        found.classes.sort_unstable();
        found
    }
}

/// Builds the subtree at `node`, halving along the first axis from `axis` on which classes differ.
fn split(nodes: &mut [Bounds], node: usize, classes: &mut [(HostClass, usize)], axis: usize) {
    let each = classes.iter().map(|(class, _)| Bounds::of(class));
    let bounds = each.reduce(Bounds::union).unwrap_or_default();
    nodes[node] = bounds;
    if classes.len() <= LEAF {
        return;
    }
    let mut axes = (axis..axis + AXES).map(|axis| axis % AXES);
    let axis = axes.find(|&axis| bounds.is_wide(axis)).unwrap_or(0);
    let middle = classes.len() / 2;
    match Resource::all().nth(axis) {
        Some(resource) => {
            classes.select_nth_unstable_by_key(middle, |a| a.0.capacity.get(resource))
        }
        None => classes.select_nth_unstable_by(middle, |a, b| a.0.cost.total_cmp(&b.0.cost)),
    };
    let (low, high) = classes.split_at_mut(middle);
    split(nodes, 2 * node + 1, low, axis + 1);
    split(nodes, 2 * node + 2, high, axis + 1);
}

impl Bounds {
    fn of(class: &HostClass) -> Self {
        Self {
            least: class.capacity,
            most: class.capacity,
            cheapest: class.cost,
            costliest: class.cost,
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            least: self.least.least(&other.least),
            most: self.most.most(&other.most),
            cheapest: self.cheapest.min(other.cheapest),
            costliest: self.costliest.max(other.costliest),
        }
    }

    fn is_wide(&self, axis: usize) -> bool {
        match Resource::all().nth(axis) {
            Some(resource) => self.least.get(resource) < self.most.get(resource),
            None => self.cheapest < self.costliest,
        }
    }

    fn may_match(&self, query: &Query) -> bool {
        match query {
            Query::Exactly(capacity) => {
                capacity.fits_in(&self.most) && self.least.fits_in(capacity)
            }
            Query::AtLeast(need, budget) => self.cheapest <= *budget && need.fits_in(&self.most),
        }
    }
}
