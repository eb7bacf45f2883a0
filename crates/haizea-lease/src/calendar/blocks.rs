//! A long step function of what is free, in blocks that a claim or a query can pass over whole.

use cloud_types::Time;

use super::steps::{Level, Steps};
use crate::Capacity;

/// The most steps in a block. Tests have few, so that small cases fill many blocks.
pub(super) const MOST_STEPS: usize = if cfg!(test) { 6 } else { 32 };

/// In order of time, and never empty. A block's first step may repeat the last one before it.
#[derive(Clone, Debug)]
pub(super) struct Blocks(Vec<Block>);

#[derive(Debug)]
struct Block {
    /// That of its first step.
    from: Time,
    steps: Steps,
    /// To be added to each of the steps.
    shift: Level,
    /// The least that is free in the steps, unless they have changed since a claim passed over.
    least: Option<Capacity>,
}

impl Blocks {
    pub(super) fn new(steps: Steps) -> Self {
        let mut blocks = Self(vec![Block::new(steps, Level::default())]);
        blocks.balance(0);
        blocks
    }

    /// The steps, if they are down to one block.
    pub(super) fn short(&mut self) -> Option<Steps> {
        let [only] = &mut self.0[..] else {
            return None;
        };
        only.settle();
        Some(only.steps.copy_from(only.from))
    }

    /// The level at `time`, and when it next changes.
    pub(super) fn at(&self, time: Time) -> (Level, Option<Time>) {
        let blocks = &self.0[self.index(time)..];
        let steps = blocks[0].steps.from(time);
        let level = steps[0].level + blocks[0].shift;
        let change = |block: &Block| match block.steps.all() {
            [first, ..] if first.level + block.shift != level => Some(first.from),
            steps => steps.get(1).map(|next| next.from),
        };
        let next = steps.get(1).map(|next| next.from);
        (level, next.or_else(|| blocks[1..].iter().find_map(change)))
    }

    /// What is free throughout `from..to`.
    pub(super) fn room(&self, from: Time, to: Time) -> Capacity {
        let room = |block: &Block| {
            let covered = || block.steps.all().last().is_some_and(|last| last.from < to);
            let least = block.least.filter(|_| from <= block.from && covered());
            least.unwrap_or_else(|| block.steps.room(from, to)) + block.shift.free
        };
        let blocks = &self.0[self.index(from)..];
        let later = blocks[1..].iter().take_while(|block| block.from < to);
        later.fold(room(&blocks[0]), |least, block| least.least(&room(block)))
    }

    /// The first time in `from..to` at which `need` does not fit, if there is one.
    pub(super) fn blocked(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        let blocks = self.0[self.index(from)..].iter();
        blocks
            .take_while(|block| block.from < to)
            .find_map(|block| {
                let need = *need - block.shift.free;
                match &block.least {
                    Some(least) if need.fits_in(least) => None,
                    _ => block.steps.blocked(&need, from, to),
                }
            })
    }

    pub(super) fn forget_before(&mut self, now: Time) {
        let past = self.0[1..].iter().take_while(|block| block.from <= now);
        self.0.drain(..past.count());
    }

    /// Adds `change` in `from..to`, which is not empty and not forgotten.
    pub(super) fn add(&mut self, change: &Level, from: Time, to: Time) {
        let first = self.index(from);
        let mut last = first;
        loop {
            let end = self.0.get(last + 1).map(|next| next.from);
            let block = &mut self.0[last];
            let reaches_end = end.is_some_and(|end| end <= to);
            if from <= block.from && reaches_end {
                block.shift = block.shift + *change;
                let least = || block.steps.room(block.from, Time::MAX);
                block.least.get_or_insert_with(least);
            } else {
                let to = (!reaches_end).then_some(to);
                block.steps.add(change, from.max(block.from), to);
                block.least = None;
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
        for block in &mut self.0 {
            block.shift = block.shift + *change;
        }
    }

    fn index(&self, time: Time) -> usize {
        self.0[1..].partition_point(|block| block.from <= time)
    }

    /// Halves a block that is too long, or joins it with the next if both are short.
    fn balance(&mut self, index: usize) {
        let length = |block: &Block| block.steps.all().len();
        let (own, next) = (length(&self.0[index]), self.0.get(index + 1).map(length));
        if own > MOST_STEPS {
            let block = &mut self.0[index];
            let later = Block::new(block.steps.halve(), block.shift);
            block.least = None;
            self.0.insert(index + 1, later);
        } else if next.is_some_and(|next| own + next <= MOST_STEPS / 2) {
            let (mut later, block) = (self.0.remove(index + 1), &mut self.0[index]);
            later.settle();
            block.settle();
            block.steps.append(later.steps);
        }
    }
}

impl Block {
    fn new(steps: Steps, shift: Level) -> Self {
        Self {
            from: steps.all()[0].from,
            steps,
            shift,
            least: None,
        }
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
