//! A sorted queue that stays quick when an overloaded machine has 100,000 jobs waiting.
//!
//! Jobs are kept in short blocks. Each block knows its smallest shapes, so a search for jobs to
//! backfill passes over a block in which none can fit.

use std::collections::VecDeque;
use std::marker::PhantomData;

use cloud_types::Span;

use super::Room;
use crate::planner::{Entry, Place, Shape};

/// A block is split when it grows past this.
const BLOCK: usize = 64;

pub(super) trait Sorting {
    type Key: Ord;
    fn key(entry: &Entry) -> Self::Key;
}

#[derive(Debug)]
pub(super) struct ByPlace;

impl Sorting for ByPlace {
    type Key = Place;
    fn key(entry: &Entry) -> Place {
        entry.place
    }
}

#[derive(Debug)]
pub(super) struct ByEstimate;

impl Sorting for ByEstimate {
    type Key = (Span, u64);
    fn key(entry: &Entry) -> (Span, u64) {
        (entry.shape.estimate, entry.place.serial)
    }
}

#[derive(Debug)]
pub(super) struct Line<S> {
    /// Never empty. A block is empty only if it is the only one.
    blocks: VecDeque<Block>,
    len: usize,
    sorting: PhantomData<S>,
}

#[derive(Debug, Default)]
struct Block {
    entries: Vec<Entry>,
    /// Every job here is at least as wide and as long as one of these. Empty if not worked out
    /// since the block last changed.
    smallest: Vec<Shape>,
}

impl Block {
    fn may_fit(&self, room: &Room) -> bool {
        self.smallest.is_empty() || self.smallest.iter().any(|&shape| room.fits(shape))
    }

    fn find_smallest(&mut self) {
        let covers = |a: Shape, b: Shape| a.width <= b.width && a.estimate <= b.estimate;
        for &Entry { shape, .. } in &self.entries {
            if !self.smallest.iter().any(|&small| covers(small, shape)) {
                self.smallest.retain(|&small| !covers(shape, small));
                self.smallest.push(shape);
            }
        }
    }

    fn fill(&mut self, room: &mut Room, chosen: &mut Vec<Entry>) {
        let mut from = 0;
        while let Some(ahead) = self.entries[from..].iter().position(|e| room.fits(e.shape)) {
            from += ahead;
            let entry = self.entries.remove(from);
            room.take(entry.shape);
            chosen.push(entry);
            self.smallest.clear();
        }
    }
}

impl<S: Sorting> Line<S> {
    pub(super) fn new() -> Self {
        Self {
            blocks: VecDeque::from([Block::default()]),
            len: 0,
            sorting: PhantomData,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn first(&self) -> Option<&Entry> {
        self.blocks.front()?.entries.first()
    }

    pub(super) fn last(&self) -> Option<&Entry> {
        self.blocks.back()?.entries.last()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.blocks.iter().flat_map(|block| &block.entries)
    }

    pub(super) fn insert(&mut self, entry: Entry) {
        let (index, position) = self.locate(&entry);
        let block = &mut self.blocks[index];
        block.entries.insert(position, entry);
        block.smallest.clear();
        self.len += 1;
        if block.entries.len() > BLOCK {
            let upper = Block {
                entries: block.entries.split_off(BLOCK / 2),
                smallest: Vec::new(),
            };
            self.blocks.insert(index + 1, upper);
        }
    }

    /// Removes a job that is in the line.
    pub(super) fn remove(&mut self, entry: &Entry) {
        let (index, position) = self.locate(entry);
        let block = &mut self.blocks[index];
        let removed = block.entries.remove(position);
        debug_assert_eq!(removed.id, entry.id);
        block.smallest.clear();
        self.len -= 1;
        self.drop_if_empty(index);
    }

    /// Goes through the line once, moving each job that fits what is left of `room` to `chosen`.
    pub(super) fn fill(&mut self, room: &mut Room, chosen: &mut Vec<Entry>) {
        let mut index = 0;
        while index < self.blocks.len() && room.free > 0 {
            // The blocks at the two ends change too often for a summary to pay.
            let is_inner = index > 0 && index + 1 < self.blocks.len();
            let block = &mut self.blocks[index];
            if block.may_fit(room) {
                let before = block.entries.len();
                block.fill(room, chosen);
                self.len -= before - block.entries.len();
                if is_inner && block.entries.len() == before {
                    block.find_smallest();
                } else if self.drop_if_empty(index) {
                    continue;
                }
            }
            index += 1;
        }
    }

    /// The block, and the position in it, where `entry` is or belongs.
    fn locate(&self, entry: &Entry) -> (usize, usize) {
        let key = S::key(entry);
        let precedes = |other: &Entry| S::key(other) < key;
        let last = self.blocks.len() - 1;
        if self.first().is_none_or(|first| !precedes(first)) {
            (0, 0)
        } else if self.last().is_some_and(precedes) {
            (last, self.blocks[last].entries.len())
        } else {
            let ends_before = |block: &Block| block.entries.last().is_some_and(precedes);
            let index = self.blocks.partition_point(ends_before);
            (index, self.blocks[index].entries.partition_point(precedes))
        }
    }

    fn drop_if_empty(&mut self, index: usize) -> bool {
        let is_spare = self.blocks.len() > 1 && self.blocks[index].entries.is_empty();
        if is_spare {
            self.blocks.remove(index);
        }
        is_spare
    }
}
