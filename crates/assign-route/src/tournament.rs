use sim_core::Stream;

/// Keys in numbered slots. Finds the least in O(1), and changes a key or draws evenly among the
/// slots that tie for the least in O(log n).
#[derive(Debug, Clone)]
pub(crate) struct Tournament {
    /// A complete binary tree with its root at 1. Its second half holds the slots.
    nodes: Vec<Node>,
}

/// A key, and a rank that decides between equal keys.
type Key = (f64, u64);

/// The least key below a node, and how many slots have it.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Node {
    key: Key,
    ties: usize,
}

impl Node {
    const EMPTY: Self = Self {
        key: (f64::INFINITY, 0),
        ties: 0,
    };

    fn merge(self, other: Self) -> Self {
        let key = if self.key < other.key {
            self.key
        } else {
            other.key
        };
        Self {
            key,
            ties: self.ties_at(key) + other.ties_at(key),
        }
    }

    fn ties_at(self, key: Key) -> usize {
        self.ties * usize::from(self.key == key)
    }
}

impl Default for Tournament {
    fn default() -> Self {
        Self {
            nodes: vec![Node::EMPTY; 2],
        }
    }
}

impl Tournament {
    /// Gives `slot` a finite key, or empties it.
    pub(crate) fn set(&mut self, slot: usize, key: Option<f64>) {
        self.set_ranked(slot, key, 0);
    }

    /// As [`set`](Self::set). Of two slots with the same key, that of lower `rank` is the lesser.
    pub(crate) fn set_ranked(&mut self, slot: usize, key: Option<f64>, rank: u64) {
        debug_assert!(key.is_none_or(f64::is_finite));
        if slot >= self.slots() {
            self.grow((slot + 1).next_power_of_two());
        }
        let mut at = self.slots() + slot;
        let mut node = key.map_or(Node::EMPTY, |key| Node {
            key: (key, rank),
            ties: 1,
        });
        while at > 0 && self.nodes[at] != node {
            self.nodes[at] = node;
            node = node.merge(self.nodes[at ^ 1]);
            at /= 2;
        }
    }

    pub(crate) fn least(&self) -> Option<f64> {
        (self.nodes[1].ties > 0).then_some(self.nodes[1].key.0)
    }

    /// The first slot with the least key, if that key passes `test`.
    pub(crate) fn first_if(&self, test: impl FnOnce(f64) -> bool) -> Option<usize> {
        test(self.least()?).then(|| self.nth_least(0))
    }

    /// One of the slots with the least key, each as likely as the next.
    pub(crate) fn draw(&self, random: &mut Stream) -> Option<usize> {
        let ties = self.nodes[1].ties;
        (ties > 0).then(|| self.nth_least(random.below(ties)))
    }

    fn nth_least(&self, mut nth: usize) -> usize {
        let least = self.nodes[1].key;
        let mut at = 1;
        while at < self.slots() {
            let on_left = self.nodes[2 * at].ties_at(least);
            // Arithmetic, because a branch on a random draw is mispredicted half the time.
            let right = usize::from(nth >= on_left);
            nth -= right * on_left;
            at = 2 * at + right;
        }
        at - self.slots()
    }

    fn slots(&self) -> usize {
        self.nodes.len() / 2
    }

    fn grow(&mut self, slots: usize) {
        let mut nodes = vec![Node::EMPTY; 2 * slots];
        nodes[slots..][..self.slots()].copy_from_slice(&self.nodes[self.slots()..]);
        for at in (1..slots).rev() {
            nodes[at] = nodes[2 * at].merge(nodes[2 * at + 1]);
        }
        self.nodes = nodes;
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn agrees_with_a_scan() {
        let mut random = Streams::new(1).stream("test", 0);
        let mut tree = Tournament::default();
        let mut keys = [None; 70];
        for step in 0..3000 {
            let slot = random.below(keys.len().min(1 + step / 20));
            let key = random.chance(0.6).then(|| random.below(6) as f64 - 3.0);
            let rank = random.below(2) as u64;
            keys[slot] = key.map(|key| (key, rank));
            tree.set_ranked(slot, key, rank);

            let least = keys
                .iter()
                .flatten()
                .copied()
                .reduce(|a, b| if a < b { a } else { b });
            let tied = (0..keys.len()).filter(|&slot| least.is_some() && keys[slot] == least);
            assert_eq!(tree.least(), least.map(|(key, _)| key));
            assert!(tied.eq((0..tree.nodes[1].ties).map(|nth| tree.nth_least(nth))));
        }
    }
}
