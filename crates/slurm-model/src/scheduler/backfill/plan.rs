//! Which nodes are promised to waiting jobs, and when.

use cloud_types::{Span, Time};

use crate::Backfill;
use crate::nodes::NodeSet;

#[derive(Debug, Default)]
pub(super) struct Plan {
    /// When each slice of time begins. The last lasts until `end`.
    pub(super) starts: Vec<Time>,
    /// The nodes that are promised in each.
    pub(super) slices: Vec<NodeSet>,
    pub(super) end: Time,
    /// The latest start that is planned for.
    pub(super) horizon: Time,
    resolution: Span,
    /// When each node is first promised, if it is in `promised`.
    first: Vec<Time>,
    promised: NodeSet,
    spare: Vec<NodeSet>,
}

impl Plan {
    pub(super) fn reset(&mut self, nodes: usize, settings: &Backfill, now: Time) {
        if self.first.len() != nodes {
            self.first = vec![Time::MAX; nodes];
            self.promised = NodeSet::empty(nodes);
        }
        self.resolution = settings.resolution;
        self.horizon = now + settings.window;
        self.end = self.round_down(self.horizon);
        self.promised.clear();
        self.spare.append(&mut self.slices);
        let mut empty = self.spare.pop().unwrap_or_default();
        empty.copy(&self.promised);
        self.slices.push(empty);
        self.starts.clear();
        self.starts.push(self.round_down(now));
    }

    pub(super) fn round_down(&self, time: Time) -> Time {
        time - Span::from_micros(time.as_micros().rem_euclid(self.resolution.as_micros()))
    }

    pub(super) fn round_up(&self, time: Time) -> Time {
        self.round_down(time + self.resolution - Span::from_micros(1))
    }

    /// Cuts `nodes` down to those that are not promised at or before `end`.
    #[inline]
    pub(super) fn keep_free_until(&self, end: Time, nodes: &mut NodeSet) {
        if nodes.shares(&self.promised, 1) {
            nodes.retain(|node| !self.promised.contains(node) || self.first[node] > end);
        }
    }

    /// Whether any of the nodes is promised between the two times, once they are rounded.
    pub(super) fn collides(&self, nodes: &NodeSet, start: Time, end: Time) -> bool {
        let (start, end) = (self.round_down(start), self.round_down(end));
        let first = self.starts.partition_point(|&begin| begin <= start) - 1;
        (self.starts[first..].iter().zip(&self.slices[first..]))
            .take_while(|&(&begin, _)| begin < end)
            .any(|(_, promised)| promised.shares(nodes, 1))
    }

    /// Promises the nodes between the two times, and gives the first as it was rounded.
    pub(super) fn add(&mut self, nodes: &NodeSet, start: Time, end: Time) -> Option<Time> {
        let start = Some(self.round_down(start)).filter(|&start| start < self.end)?;
        let end = self.round_down(end).max(start + self.resolution);
        let first = self.split(start);
        let last = if end < self.end {
            self.split(end)
        } else {
            self.slices.len()
        };
        for (word, bits) in nodes.words() {
            (self.slices[first..last].iter_mut()).for_each(|slice| slice.add_word(word, bits));
        }
        for node in nodes.iter() {
            if !self.promised.contains(node) || start < self.first[node] {
                self.first[node] = start;
            }
        }
        self.promised.add(nodes);
        Some(start)
    }

    /// The slice that begins at `time`, made if need be.
    fn split(&mut self, time: Time) -> usize {
        let at = self.starts.partition_point(|&begin| begin < time);
        if self.starts.get(at) != Some(&time) {
            let mut slice = self.spare.pop().unwrap_or_default();
            slice.copy(&self.slices[at - 1]);
            self.starts.insert(at, time);
            self.slices.insert(at, slice);
        }
        at
    }
}

/// The union of a range of slices whose ends only move forward, at a fixed cost for each slice.
#[derive(Debug, Default)]
pub(super) struct Window {
    /// The union of the slices from each one up to `middle`, the last slice's first.
    behind: Vec<NodeSet>,
    middle: usize,
    /// The union of those from `middle` up to `end`.
    ahead: NodeSet,
    end: usize,
}

impl Window {
    pub(super) fn reset(&mut self) {
        (self.middle, self.end) = (0, 0);
    }

    /// Takes out of `nodes` those promised at any time from the slice `first` up to `until`.
    #[inline]
    pub(super) fn remove_promised(
        &mut self,
        plan: &Plan,
        first: usize,
        until: Time,
        nodes: &mut NodeSet,
    ) {
        let is_inside = |at: usize| plan.starts.get(at).is_some_and(|&begin| begin <= until);
        if first >= self.middle {
            self.middle = first + plan.starts[first..].partition_point(|&begin| begin <= until);
            self.end = self.middle;
            let count = self.middle - first;
            self.behind
                .resize(self.behind.len().max(count), NodeSet::default());
            self.ahead.copy(&plan.slices[first]);
            self.ahead.clear();
            let mut later = &self.ahead;
            for (union, slice) in self
                .behind
                .iter_mut()
                .zip(plan.slices[first..self.middle].iter().rev())
            {
                union.unite(later, slice);
                later = union;
            }
        }
        while is_inside(self.end) {
            self.ahead.add(&plan.slices[self.end]);
            self.end += 1;
        }
        nodes.subtract(&self.behind[self.middle - 1 - first]);
        nodes.subtract(&self.ahead);
    }
}
