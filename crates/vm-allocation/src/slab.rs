//! Things that come and go, side by side in one array.

use std::ops::{Index, IndexMut};

/// A new thing takes the place that was released last, which is likely still to be in the cache.
#[derive(Debug)]
pub(crate) struct Slab<T> {
    things: Vec<T>,
    released: Vec<usize>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self {
            things: Vec::new(),
            released: Vec::new(),
        }
    }
}

impl<T> Slab<T> {
    /// Gives its key.
    #[inline]
    pub(crate) fn insert(&mut self, thing: T) -> usize {
        let key = self.released.pop().unwrap_or(self.things.len());
        match self.things.get_mut(key) {
            Some(released) => *released = thing,
            None => self.things.push(thing),
        }
        key
    }

    /// Lets the key be used again. Until it is, the thing stays.
    #[inline]
    pub(crate) fn release(&mut self, key: usize) {
        self.released.push(key);
    }
}

impl<T> Index<usize> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: usize) -> &T {
        &self.things[key]
    }
}

impl<T> IndexMut<usize> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, key: usize) -> &mut T {
        &mut self.things[key]
    }
}
