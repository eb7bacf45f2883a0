//! A sorted list in short blocks.
//!
//! With the dozens of jobs that usually wait or run it is one array, several times quicker than a
//! `BTreeMap`. With the 100,000 of an overloaded machine, a change still moves only one block.
//! A block runs backwards, so that its first item is popped, and is searched as it is shifted:
//! that mispredicts one branch, where a binary search and a copy take longer.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::mem;

/// A block is split when it grows past this.
const BLOCK: usize = 64;

/// An item of a [`Sorted`] list. Those with the same key stay in the order in which they came.
pub(crate) trait Keyed: Copy {
    type Key: Ord + Debug;
    fn key(&self) -> Self::Key;
}

#[derive(Debug)]
pub(crate) struct Sorted<T: Keyed> {
    /// Empty only if the whole list is.
    front: Vec<T>,
    /// None of these is empty. Each has a key that parts it from the block before.
    rest: VecDeque<(T::Key, Vec<T>)>,
}

/// How far [`Sorted::remove_next`] has come. Nothing else may change the list meanwhile.
#[derive(Debug, Default)]
pub(crate) struct Search {
    block: usize,
    passed: usize,
}

impl<T: Keyed> Sorted<T> {
    pub(crate) fn new() -> Self {
        Self {
            front: Vec::new(),
            rest: VecDeque::new(),
        }
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<&T> {
        self.front.last()
    }

    #[inline]
    pub(crate) fn last(&self) -> Option<&T> {
        let last = self.rest.back().map_or(&self.front, |(_, block)| block);
        last.first()
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        let rest = self.rest.iter().flat_map(|(_, block)| block.iter().rev());
        self.front.iter().rev().chain(rest)
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, item: T) {
        let index = self.locate(&item.key());
        let block = self.block(index);
        insert_into(block, item);
        if block.len() > BLOCK {
            self.split(index);
        }
    }

    /// As [`insert`](Self::insert), for lists that mostly grow at the back.
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        if self.last().is_some_and(|last| last.key() > item.key()) {
            return self.insert(item);
        }
        let index = self.rest.len();
        let block = self.block(index);
        block.insert(0, item);
        if block.len() > BLOCK {
            self.split(index);
        }
    }

    /// Takes out the item with this key, which no other may have.
    #[inline]
    pub(crate) fn remove(&mut self, key: &T::Key) -> Option<T> {
        let index = self.locate(key);
        let block = self.block(index);
        let mut taken = block.pop()?;
        for item in block.iter_mut().rev() {
            if taken.key() >= *key {
                break;
            }
            mem::swap(&mut taken, item);
        }
        if taken.key() != *key {
            insert_into(block, taken);
            return None;
        }
        self.drop_if_empty(index);
        Some(taken)
    }

    #[inline]
    pub(crate) fn pop_first_if(&mut self, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        let first = self.front.pop_if(|first| wanted(first))?;
        self.drop_if_empty(0);
        Some(first)
    }

    /// Takes out the next item that is `wanted`, and leaves `search` there.
    #[inline]
    pub(crate) fn remove_next(
        &mut self,
        search: &mut Search,
        wanted: impl Fn(&T) -> bool,
    ) -> Option<T> {
        while search.block <= self.rest.len() {
            let block = self.block(search.block);
            let left = &block[..block.len() - search.passed];
            if let Some(position) = left.iter().rposition(&wanted) {
                let item = block.remove(position);
                search.passed = block.len() - position;
                self.drop_if_empty(search.block);
                return Some(item);
            }
            (search.block, search.passed) = (search.block + 1, 0);
        }
        None
    }

    /// An insertion may split its block in two, and a removal drops one that it empties.
    pub(crate) fn block_count(&self) -> usize {
        1 + self.rest.len()
    }

    pub(crate) fn in_block(&self, index: usize) -> impl Iterator<Item = &T> {
        let rest = index.checked_sub(1).map(|index| &self.rest[index].1);
        rest.unwrap_or(&self.front).iter().rev()
    }

    /// The block in which `key` is or belongs.
    #[inline]
    pub(crate) fn locate(&self, key: &T::Key) -> usize {
        match self.rest.is_empty() {
            true => 0,
            false => self.locate_among_many(key),
        }
    }

    #[inline(never)]
    fn locate_among_many(&self, key: &T::Key) -> usize {
        (self.rest).partition_point(|(least, _)| least <= key)
    }

    #[inline]
    fn block(&mut self, index: usize) -> &mut Vec<T> {
        match index {
            0 => &mut self.front,
            _ => &mut self.rest[index - 1].1,
        }
    }

    #[cold]
    fn split(&mut self, index: usize) {
        let upper: Vec<T> = self.block(index).drain(..BLOCK / 2).collect();
        self.rest
            .insert(index, (upper[upper.len() - 1].key(), upper));
    }

    #[inline]
    fn drop_if_empty(&mut self, index: usize) {
        if !self.rest.is_empty() && self.block(index).is_empty() {
            self.drop_block(index);
        }
    }

    #[cold]
    fn drop_block(&mut self, index: usize) {
        if index > 0 {
            self.rest.remove(index - 1);
        } else if let Some((_, next)) = self.rest.pop_front() {
            self.front = next;
        }
    }
}

#[inline]
fn insert_into<T: Keyed>(block: &mut Vec<T>, item: T) {
    let (key, mut at) = (item.key(), block.len());
    block.push(item);
    let block = &mut block[..=at];
    while at > 0 && block[at - 1].key() <= key {
        block[at] = block[at - 1];
        at -= 1;
    }
    block[at] = item;
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use sim_core::Streams;

    use super::{Keyed, Search, Sorted};

    impl Keyed for usize {
        type Key = usize;

        fn key(&self) -> usize {
            *self
        }
    }

    #[test]
    fn agrees_with_a_set() {
        let mut random = Streams::new(1).stream("keys", 0);
        let (mut list, mut set) = (Sorted::new(), BTreeSet::new());
        for step in 0..6_000 {
            let key = random.below(600);
            let grows = step / 1_500 % 2 == 0;
            match random.below(if grows { 30 } else { 4 }) {
                0 => assert_eq!(list.remove(&key), set.take(&key)),
                1 => assert_eq!(list.pop_first_if(|_| true), set.pop_first()),
                2 => {
                    let (mut search, wanted) = (Search::default(), |other: &usize| {
                        (key..key + 6).contains(other)
                    });
                    for next in Vec::from_iter(set.iter().copied().filter(wanted)) {
                        assert_eq!(list.remove_next(&mut search, wanted), set.take(&next));
                    }
                    assert_eq!(list.remove_next(&mut search, wanted), None);
                }
                _ if !set.insert(key) => {}
                _ if key.is_multiple_of(2) => list.push(key),
                _ => list.insert(key),
            }
            assert!(list.iter().eq(&set));
            assert_eq!((list.first(), list.last()), (set.first(), set.last()));
        }
    }
}
