//! The times at which Slurm tests whether a job will run.

use cloud_types::{Span, Time};

use crate::nodes::{End, NodeSet};

const FIRST_WIDTH: Span = Span::from_secs(30);

/// Slurm takes the running jobs off some nodes in order of their ends, in batches that double in
/// width, and tests after each. This gives the end of each batch's last job.
pub(super) struct Batches<'a> {
    ends: &'a [End],
    nodes: &'a NodeSet,
    /// The first end on these nodes, rounded up, and how far past it the next batch reaches.
    base: Option<Time>,
    width: Span,
}

impl<'a> Batches<'a> {
    pub(super) fn new(ends: &'a [End], nodes: &'a NodeSet) -> Self {
        Self {
            ends,
            nodes,
            base: None,
            width: FIRST_WIDTH,
        }
    }
}

impl Iterator for Batches<'_> {
    type Item = Time;

    fn next(&mut self) -> Option<Time> {
        let is_on_nodes = |end: &End| self.nodes.contains(end.node as usize);
        let ends = &self.ends[self.ends.iter().position(is_on_nodes)?..];
        let base = *self.base.get_or_insert_with(|| {
            let past = ends[0].time.as_micros().rem_euclid(FIRST_WIDTH.as_micros());
            ends[0].time + FIRST_WIDTH - Span::from_micros(past)
        });
        // A batch stops at a job on these nodes whose successor, on any nodes, is out of reach.
        let is_within = |end: &End| end.time <= base + self.width;
        let mut bound = 4;
        while ends.get(bound).is_some_and(is_within) {
            bound *= 4;
        }
        let mut edge = ends[..bound.min(ends.len())]
            .partition_point(is_within)
            .max(1)
            - 1;
        while edge > 0 && ends[edge - 1].job == ends[edge].job {
            edge -= 1;
        }
        let last = match ends[edge..].iter().position(is_on_nodes) {
            Some(past) => edge + past,
            None => ends[..edge].iter().rposition(is_on_nodes)?,
        };
        let own = ends[last..]
            .iter()
            .take_while(|end| end.job == ends[last].job);
        self.ends = &ends[last + own.count()..];
        self.width = self.width * 2;
        while (self.ends.first()).is_some_and(|next| next.time > base + self.width) {
            self.width = self.width * 2;
        }
        Some(ends[last].time)
    }
}
