//! Finding the next host with room, without looking at those that have none.

/// What is taken on a host: its memory and its CPU.
///
/// Single precision halves the tree. Rounding keeps order, so a host within a limit is still
/// within it once both are rounded; the caller checks exactly what the tree finds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Taken {
    pub(super) memory: f32,
    pub(super) cpu: f32,
}

impl Taken {
    /// No host: it is within no limit.
    pub(super) const ABSENT: Self = Self {
        memory: f32::INFINITY,
        cpu: f32::INFINITY,
    };

    /// The limit that every host is within.
    pub(super) const ANY: Self = Self {
        memory: f32::MAX,
        cpu: f32::MAX,
    };

    #[inline]
    pub(super) fn is_within(self, limit: Self) -> bool {
        (self.memory <= limit.memory) & (self.cpu <= limit.cpu)
    }

    #[inline]
    pub(super) fn least(self, other: Self) -> Self {
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        Self {
            memory: lesser(self.memory, other.memory),
            cpu: lesser(self.cpu, other.cpu),
        }
    }
}

/// A row of places under a binary tree, whose nodes hold the least memory and the least CPU
/// below them. Node 1 is the root, and the children of node n are 2n and 2n + 1.
#[derive(Debug)]
pub(super) struct RoomTree {
    nodes: Vec<Taken>,
}

impl RoomTree {
    pub(super) fn new(places: usize) -> Self {
        let nodes = vec![Taken::ABSENT; 2 * places.next_power_of_two()];
        Self { nodes }
    }

    #[inline]
    pub(super) fn set(&mut self, place: usize, mut taken: Taken) {
        let mut node = self.nodes.len() / 2 + place;
        while node > 0 && self.nodes[node] != taken {
            self.nodes[node] = taken;
            taken = taken.least(self.nodes[node ^ 1]);
            node /= 2;
        }
    }

    /// The least memory and the least CPU taken at any place.
    #[inline]
    pub(super) fn least(&self) -> Taken {
        self.nodes[1]
    }

    /// The first place at or after `from` that is within a finite `limit`.
    #[inline]
    pub(super) fn next_within(&self, from: usize, limit: Taken) -> Option<usize> {
        let leaves = self.nodes.len() / 2;
        if from >= leaves || !self.nodes[1].is_within(limit) {
            return None;
        }
        let mut node = if from == 0 { 1 } else { leaves + from };
        loop {
            if !self.nodes[node].is_within(limit) {
                // Climb while this is a right child, then step to the right.
                node >>= node.trailing_ones();
                if node == 0 {
                    return None;
                }
                node += 1;
            } else if node >= leaves {
                return Some(node - leaves);
            } else {
                node *= 2;
                node += usize::from(!self.nodes[node].is_within(limit));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sim_core::{Stream, Streams};

    use super::*;

    fn draw(stream: &mut Stream) -> Taken {
        let (memory, cpu) = (stream.below(10) as f32, stream.below(10) as f32);
        Taken { memory, cpu }
    }

    #[test]
    fn agrees_with_a_scan() {
        let mut stream = Streams::new(1).stream("tree", 0);
        for places in [1, 2, 5, 16, 37] {
            let (mut tree, mut row) = (RoomTree::new(places), vec![Taken::ABSENT; places]);
            for _ in 0..2000 {
                let place = stream.below(places);
                row[place] = [draw(&mut stream), Taken::ABSENT][stream.below(2)];
                tree.set(place, row[place]);
                let (from, limit) = (stream.below(places + 1), draw(&mut stream));
                let scanned = (from..places).find(|&place| row[place].is_within(limit));
                assert_eq!(tree.next_within(from, limit), scanned);
            }
        }
    }
}
