use std::collections::BTreeSet;
use std::mem;

/// An ordered set that keeps its least item in place. Most VMs have one process at most, and a tree
/// for each would be most of a large cluster's memory.
#[derive(Debug)]
pub(crate) struct SmallSet<T> {
    /// `None` only if the set is empty.
    first: Option<T>,
    rest: BTreeSet<T>,
}

impl<T> Default for SmallSet<T> {
    fn default() -> Self {
        Self {
            first: None,
            rest: BTreeSet::new(),
        }
    }
}

impl<T: Ord> SmallSet<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub(crate) fn first(&self) -> Option<&T> {
        self.first.as_ref()
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.first.iter().chain(&self.rest)
    }

    /// Adds an item that is not in the set.
    pub(crate) fn insert(&mut self, item: T) {
        match &mut self.first {
            None => self.first = Some(item),
            Some(first) if item < *first => _ = self.rest.insert(mem::replace(first, item)),
            Some(_) => _ = self.rest.insert(item),
        }
    }

    pub(crate) fn remove(&mut self, item: &T) {
        if self.first() == Some(item) {
            self.first = self.rest.pop_first();
        } else {
            self.rest.remove(item);
        }
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn agrees_with_a_tree() {
        let mut random = Streams::new(1).stream("test", 0);
        let (mut set, mut tree) = (SmallSet::default(), BTreeSet::new());
        for _ in 0..1000 {
            let item = random.below(4);
            if random.chance(0.5) {
                set.remove(&item);
                tree.remove(&item);
            } else if tree.insert(item) {
                set.insert(item);
            }
            assert!(set.iter().eq(&tree));
            assert_eq!(
                (set.first(), set.is_empty()),
                (tree.first(), tree.is_empty())
            );
        }
    }
}
