//! A sorted list in short blocks.
//!
//! With the dozens of jobs that usually wait or run it is one array, several times quicker than a
//! `BTreeMap`. With the 100,000 of an overloaded machine, a change still moves only one block.

use std::collections::VecDeque;

/// A block is split when it grows past this.
const BLOCK: usize = 64;

/// An item of a [`Sorted`] list, in which no two have the same key.
pub(crate) trait Keyed: Copy {
    type Key: Ord;
    fn key(&self) -> Self::Key;
}

/// Each block carries a note of type `N`, which is reset whenever the block changes.
#[derive(Debug)]
pub(crate) struct Sorted<T, N = ()> {
    /// Empty only if the whole list is.
    front: Block<T, N>,
    /// None of these is empty.
    rest: VecDeque<Block<T, N>>,
}

#[derive(Debug)]
pub(crate) struct Block<T, N> {
    pub(crate) items: Vec<T>,
    pub(crate) note: N,
}

impl<T, N: Default> Block<T, N> {
    fn new(items: Vec<T>) -> Self {
        Self {
            items,
            note: N::default(),
        }
    }
}

impl<T: Keyed, N: Default> Sorted<T, N> {
    pub(crate) fn new() -> Self {
        Self {
            front: Block::new(Vec::new()),
            rest: VecDeque::new(),
        }
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<&T> {
        self.front.items.first()
    }

    #[inline]
    pub(crate) fn last(&self) -> Option<&T> {
        self.rest.back().unwrap_or(&self.front).items.last()
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        let rest = self.rest.iter().flat_map(|block| &block.items);
        self.front.items.iter().chain(rest)
    }

    #[inline]
    pub(crate) fn insert(&mut self, item: T) {
        let key = item.key();
        let index = self.locate(&key);
        let block = self.block(index);
        if block.items.last().is_none_or(|last| last.key() < key) {
            block.items.push(item);
        } else {
            let position = block.items.partition_point(|other| other.key() < key);
            block.items.insert(position, item);
        }
        block.note = N::default();
        if block.items.len() > BLOCK {
            let upper = block.items.split_off(BLOCK / 2);
            self.rest.insert(index, Block::new(upper));
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, key: &T::Key) -> Option<T> {
        let index = self.locate(key);
        let items = &self.block(index).items;
        let position = items.partition_point(|item| item.key() < *key);
        (items.get(position)?.key() == *key).then(|| self.take(index, position))
    }

    #[inline]
    pub(crate) fn pop_first_if(&mut self, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
        wanted(self.first()?).then(|| self.take(0, 0))
    }

    /// Visits the blocks in order until `visit` returns false. It may remove items, and must then
    /// reset the note. It is also told whether the block is an inner one.
    #[inline]
    pub(crate) fn edit_blocks(&mut self, mut visit: impl FnMut(&mut Block<T, N>, bool) -> bool) {
        let mut index = 0;
        while index <= self.rest.len() {
            let is_inner = index > 0 && index < self.rest.len();
            let go_on = visit(self.block(index), is_inner);
            index += usize::from(!self.drop_if_empty(index));
            if !go_on {
                return;
            }
        }
    }

    /// The block in which `key` is or belongs.
    #[inline]
    fn locate(&self, key: &T::Key) -> usize {
        if self.rest.is_empty() {
            return 0;
        }
        self.rest.partition_point(|b| b.items[0].key() <= *key)
    }

    #[inline]
    fn block(&mut self, index: usize) -> &mut Block<T, N> {
        match index {
            0 => &mut self.front,
            _ => &mut self.rest[index - 1],
        }
    }

    #[inline]
    fn take(&mut self, index: usize, position: usize) -> T {
        let block = self.block(index);
        let item = block.items.remove(position);
        block.note = N::default();
        if block.items.is_empty() {
            self.drop_if_empty(index);
        }
        item
    }

    #[inline]
    fn drop_if_empty(&mut self, index: usize) -> bool {
        if self.rest.is_empty() || !self.block(index).items.is_empty() {
            return false;
        }
        if index > 0 {
            self.rest.remove(index - 1);
        } else if let Some(next) = self.rest.pop_front() {
            self.front = next;
        }
        true
    }
}
