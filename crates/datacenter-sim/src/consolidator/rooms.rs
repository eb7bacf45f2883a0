//! The open hosts of one family, by group, and which of them may have room.

use super::tree::{RoomTree, Taken};
use crate::bits::ones;

/// Which places of a block are in a group, one bit each.
type Bits = u32;
const BLOCK: usize = Bits::BITS as usize;

/// Each place is in one of `GROUPS` groups, or in none.
///
/// Every load changes at a tick. So the trees hold only blocks of places, and are mended a block at
/// a time when they are next wanted.
#[derive(Debug)]
pub(super) struct Rooms<const GROUPS: usize> {
    taken: Vec<Taken>,
    /// For each block, its places in each group.
    members: Vec<[Bits; GROUPS]>,
    trees: [RoomTree; GROUPS],
    /// The trees' roots, at hand.
    least: [Taken; GROUPS],
    /// For each block, a bit for each group whose tree is out of date there.
    stale: Vec<u32>,
    stale_blocks: Vec<usize>,
}

impl<const GROUPS: usize> Rooms<GROUPS> {
    pub(super) fn new(places: usize) -> Self {
        let blocks = places.div_ceil(BLOCK);
        Self {
            taken: vec![Taken::ABSENT; places],
            members: vec![[0; GROUPS]; blocks],
            trees: std::array::from_fn(|_| RoomTree::new(blocks)),
            least: [Taken::ABSENT; GROUPS],
            stale: vec![0; blocks],
            stale_blocks: Vec::new(),
        }
    }

    /// Takes a place out of the group `from`, and puts it in `to` unless it is absent.
    #[inline]
    pub(super) fn set(&mut self, place: usize, (from, to): (usize, usize), taken: Option<Taken>) {
        let (block, bit) = (place / BLOCK, place % BLOCK);
        self.members[block][from] &= !(1 << bit);
        self.members[block][to] |= Bits::from(taken.is_some()) << bit;
        self.taken[place] = taken.unwrap_or(Taken::ABSENT);
        if self.stale[block] == 0 {
            self.stale_blocks.push(block);
        }
        self.stale[block] |= 1 << from | 1 << to;
    }

    /// Catches up with every [`set`](Self::set). The other methods need this first.
    #[inline]
    pub(super) fn mend(&mut self) {
        while let Some(block) = self.stale_blocks.pop() {
            for group in ones(std::mem::take(&mut self.stale[block])) {
                let taken =
                    ones(self.members[block][group]).map(|bit| self.taken[block * BLOCK + bit]);
                self.trees[group].set(block, taken.fold(Taken::ABSENT, Taken::least));
                self.least[group] = self.trees[group].least();
            }
        }
    }

    /// For each group, the least memory and the least CPU taken in it.
    #[inline]
    pub(super) fn least(&self) -> &[Taken; GROUPS] {
        &self.least
    }

    /// The first place of a group, at or after `from`, that is within a finite `limit`.
    #[inline]
    pub(super) fn next_within(&self, group: usize, from: usize, limit: Taken) -> Option<usize> {
        let (tree, mut block) = (&self.trees[group], from / BLOCK);
        let mut bits = self.members.get(block)?[group] & Bits::MAX << (from % BLOCK);
        loop {
            let mut places = ones(bits).map(|bit| block * BLOCK + bit);
            if let Some(place) = places.find(|&place| self.taken[place].is_within(limit)) {
                return Some(place);
            }
            block = tree.next_within(block + 1, limit)?;
            bits = self.members[block][group];
        }
    }
}

#[cfg(test)]
mod tests {
    use sim_core::{Stream, Streams};

    use super::*;

    fn draw(stream: &mut Stream) -> Taken {
        let (memory, cpu) = (stream.below(30) as f32, stream.below(30) as f32);
        Taken { memory, cpu }
    }

    #[test]
    fn agrees_with_a_scan() {
        let mut stream = Streams::new(1).stream("rooms", 0);
        for places in [1, 2, 32, 37, 64, 300] {
            let (mut rooms, mut row) = (Rooms::<3>::new(places), vec![(0, None); places]);
            for _ in 0..2000 {
                for _ in 0..stream.below(4) {
                    let (place, group) = (stream.below(places), stream.below(3));
                    let taken = stream.chance(0.7).then(|| draw(&mut stream));
                    rooms.set(place, (row[place].0, group), taken);
                    row[place] = (group, taken);
                }
                rooms.mend();
                let (group, from, limit) =
                    (stream.below(3), stream.below(places + 1), draw(&mut stream));
                let at = |place: usize| row[place].1.filter(|_| row[place].0 == group);
                let scanned =
                    (from..places).find(|&place| at(place).is_some_and(|it| it.is_within(limit)));
                assert_eq!(rooms.next_within(group, from, limit), scanned);
                let least = (0..places).filter_map(at).fold(Taken::ABSENT, Taken::least);
                assert_eq!(rooms.least()[group], least);
            }
        }
    }
}
