//! A long step function of what is free, in blocks that a claim or a query can pass over whole.

use std::cell::Cell;

use cloud_types::Time;

use super::steps::{Level, Step, Steps, blocked, clear, room};
use crate::Capacity;

/// The most steps in a block. Tests have few, so that small cases fill many blocks.
pub(super) const MOST_STEPS: usize = if cfg!(test) { 6 } else { 32 };

#[derive(Clone, Debug)]
pub(super) struct Blocks {
    /// In order of time, and never empty. A block's first step may repeat the last one before it.
    blocks: Vec<Block>,
    /// The block that was last looked up, which is often the next too.
    hint: Cell<usize>,
}

#[derive(Debug)]
struct Block {
    /// That of its first step.
    from: Time,
    steps: Steps,
    /// When each later step begins. A search of these touches far less memory.
    changes: Vec<Time>,
    /// To be added to each of the steps.
    shift: Level,
    /// The least that is free in the steps, unless they have changed since a claim passed over.
    least: Option<Capacity>,
}

// The queries are kept out of line, so that those of short timelines are small enough to inline.
impl Blocks {
    pub(super) fn new(steps: Steps) -> Self {
        let mut blocks = Self {
            blocks: vec![Block::new(steps, Level::default())],
            hint: Cell::default(),
        };
        blocks.balance(0);
        blocks
    }

    /// The steps, if they are down to one block.
    pub(super) fn short(&mut self) -> Option<Steps> {
        let [only] = &mut self.blocks[..] else {
            return None;
        };
        only.settle();
        Some(only.steps.copy_from(only.from))
    }

    /// The level at `time`, and when it next changes.
    #[inline(never)]
    pub(super) fn at(&self, time: Time) -> (Level, Option<Time>) {
        let (blocks, steps) = self.from(time);
        let level = steps[0].level + blocks[0].shift;
        let change = |block: &Block| match block.steps.all() {
            [first, ..] if first.level + block.shift != level => Some(first.from),
            steps => steps.get(1).map(|next| next.from),
        };
        let next = steps.get(1).map(|next| next.from);
        (level, next.or_else(|| blocks[1..].iter().find_map(change)))
    }

    #[inline(never)]
    pub(super) fn free(&self, time: Time) -> Capacity {
        let (blocks, steps) = self.from(time);
        steps[0].level.free + blocks[0].shift.free
    }

    /// What is free at `from`, and from then until just before `to`.
    #[inline(never)]
    pub(super) fn room(&self, from: Time, to: Time) -> Capacity {
        let (blocks, steps) = self.from(from);
        let later = blocks[1..].iter().take_while(|block| block.from < to);
        later.fold(room(steps, to) + blocks[0].shift.free, |so_far, block| {
            let steps = block.steps.all();
            let least = block.least.filter(|_| steps[steps.len() - 1].from < to);
            so_far.least(&(least.unwrap_or_else(|| room(steps, to)) + block.shift.free))
        })
    }

    /// The start of the first step in `from..to` in which `need` does not fit, if there is one.
    #[inline(never)]
    pub(super) fn blocked(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        let within = |block: &Block, steps: &[Step]| {
            let need = *need - block.shift.free;
            match &block.least {
                Some(least) if need.fits_in(least) => None,
                _ => blocked(steps, &need, to),
            }
        };
        let (blocks, steps) = self.from(from);
        let mut later = blocks[1..].iter().take_while(|block| block.from < to);
        within(&blocks[0], steps).or_else(|| later.find_map(|next| within(next, next.steps.all())))
    }

    /// The start of the first step in `from..to` in which `need` fits, if there is one.
    pub(super) fn clear(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        let within = |block: &Block, steps| clear(steps, &(*need - block.shift.free), to);
        let (blocks, steps) = self.from(from);
        let mut later = blocks[1..].iter().take_while(|block| block.from < to);
        within(&blocks[0], steps).or_else(|| later.find_map(|next| within(next, next.steps.all())))
    }

    pub(super) fn forget_before(&mut self, now: Time) {
        let past = self.blocks[1..]
            .iter()
            .take_while(|block| block.from <= now);
        self.blocks.drain(..past.count());
    }

    /// Adds `change` in `from..to`, which is not empty and not forgotten.
    #[inline(never)]
    pub(super) fn add(&mut self, change: &Level, from: Time, to: Time) {
        let first = self.index(from);
        let mut last = first;
        loop {
            let end = self.blocks.get(last + 1).map(|next| next.from);
            let block = &mut self.blocks[last];
            let reaches_end = end.is_some_and(|end| end <= to);
            if from <= block.from && reaches_end {
                block.shift = block.shift + *change;
                let least = || room(block.steps.all(), Time::MAX);
                block.least.get_or_insert_with(least);
            } else {
                let to = (!reaches_end).then_some(to);
                block.steps.add(change, from.max(block.from), to);
                block.refresh();
            }
            if end.is_none_or(|end| to <= end) {
                break;
            }
            last += 1;
        }
        if last > first {
            self.balance(last);
        }
        self.balance(first);
    }

    /// Adds `change` at all times.
    pub(super) fn shift(&mut self, change: &Level) {
        for block in &mut self.blocks {
            block.shift = block.shift + *change;
        }
    }

    /// The blocks from the one that covers `time`, and its steps from the one that does.
    #[inline]
    fn from(&self, time: Time) -> (&[Block], &[Step]) {
        let blocks = &self.blocks[self.index(time)..];
        let step = blocks[0].changes.partition_point(|&change| change <= time);
        (blocks, &blocks[0].steps.all()[step..])
    }

    #[inline]
    fn index(&self, time: Time) -> usize {
        if let Some([block, next, ..]) = self.blocks.get(self.hint.get()..)
            && (block.from..next.from).contains(&time)
        {
            return self.hint.get();
        }
        self.hint
            .set(self.blocks[1..].partition_point(|block| block.from <= time));
        self.hint.get()
    }

    /// Halves a block that is too long, or joins it with the next if both are short.
    fn balance(&mut self, index: usize) {
        let length = |block: &Block| block.steps.all().len();
        let (own, next) = (
            length(&self.blocks[index]),
            self.blocks.get(index + 1).map(length),
        );
        if own > MOST_STEPS {
            let block = &mut self.blocks[index];
            let later = Block::new(block.steps.halve(), block.shift);
            block.refresh();
            self.blocks.insert(index + 1, later);
        } else if next.is_some_and(|next| own + next <= MOST_STEPS / 2) {
            let (mut later, block) = (self.blocks.remove(index + 1), &mut self.blocks[index]);
            later.settle();
            block.settle();
            block.steps.append(later.steps);
            block.refresh();
        }
    }
}

impl Block {
    fn new(steps: Steps, shift: Level) -> Self {
        let mut block = Self {
            from: steps.all()[0].from,
            steps,
            changes: Vec::new(),
            shift,
            least: None,
        };
        block.refresh();
        block
    }

    /// Follows a change to the steps.
    fn refresh(&mut self) {
        self.changes.clear();
        (self.changes).extend(self.steps.all()[1..].iter().map(|step| step.from));
        self.least = None;
    }

    /// Carries the shift out.
    fn settle(&mut self) {
        self.steps.shift(&std::mem::take(&mut self.shift));
        self.least = None;
    }
}

impl Clone for Block {
    fn clone(&self) -> Self {
        Self::new(self.steps.copy_from(self.from), self.shift)
    }
}
