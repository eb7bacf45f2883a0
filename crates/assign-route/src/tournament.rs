use sim_core::Stream;

/// The children of a node. The keys of eight fill one line of the cache.
const FAN: usize = 8;

/// Keys in numbered slots. Finds the least in O(1), and changes a key or draws evenly among the
/// slots that tie for the least in O(log n).
#[derive(Debug, Clone)]
pub(crate) struct Tournament {
    /// The slots first, and last the root alone. Each has a node for every [`FAN`] of the one before.
    levels: Vec<Level>,
}

/// Nodes, by column. A large cluster's time goes on missing the cache, so what is implied is left out.
#[derive(Debug, Clone)]
struct Level {
    keys: Vec<i64>,
    /// As far as the last that has not been zero.
    ranks: Vec<i64>,
    /// As far as the last that has been above one.
    ties: Vec<u32>,
}

impl Level {
    /// One empty node.
    fn new() -> Self {
        Self {
            keys: vec![Node::EMPTY.key],
            ranks: Vec::new(),
            ties: Vec::new(),
        }
    }

    #[inline]
    fn get(&self, at: usize) -> Node {
        let key = self.keys[at];
        Node {
            key,
            rank: self.ranks.get(at).copied().unwrap_or(0),
            ties: self.ties.get(at).copied().unwrap_or(1) * u32::from(key != Node::EMPTY.key),
        }
    }

    #[inline]
    fn set(&mut self, at: usize, node: Node) {
        self.keys[at] = node.key;
        set_or_imply(&mut self.ranks, at, node.rank, 0);
        set_or_imply(&mut self.ties, at, node.ties.max(1), 1);
    }

    #[inline]
    fn children(&self, parent: usize) -> impl Iterator<Item = Node> + Clone {
        (FAN * parent..self.keys.len().min(FAN * (parent + 1))).map(|at| self.get(at))
    }
}

#[inline]
fn set_or_imply<T: Copy + PartialEq>(column: &mut Vec<T>, at: usize, value: T, implied: T) {
    if let Some(stored) = column.get_mut(at) {
        *stored = value;
    } else if value != implied {
        column.resize(at, implied);
        column.push(value);
    }
}

/// The least key below a node, and how many slots have it.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Node {
    /// A key, as an integer that sorts as it does.
    key: i64,
    /// Decides between equal keys.
    rank: i64,
    ties: u32,
}

/// Turns the bits of a float into an integer that sorts as it does, and back.
fn sortable(bits: i64) -> i64 {
    if bits < 0 {
        i64::MIN.wrapping_sub(bits)
    } else {
        bits
    }
}

impl Node {
    const EMPTY: Self = Self {
        key: i64::MAX,
        rank: 0,
        ties: 0,
    };

    /// In one number, which compares without a branch.
    fn order(self) -> i128 {
        (i128::from(self.key) << 64) + i128::from(self.rank)
    }

    fn ties_at(self, least: Self) -> u32 {
        self.ties * u32::from(self.order() == least.order())
    }

    fn above(children: impl Iterator<Item = Self> + Clone) -> Self {
        let least = children.clone().min_by_key(|child| child.order());
        let least = least.unwrap_or(Self::EMPTY);
        let ties = children.map(|child| child.ties_at(least)).sum();
        Self { ties, ..least }
    }

    /// What this becomes when a child changes, if the other children need not be looked at.
    fn after(self, old: Self, new: Self) -> Option<Self> {
        if new.order() < self.order() {
            return Some(new);
        }
        let ties = self.ties - old.ties_at(self) + new.ties_at(self);
        (ties > 0).then_some(Self { ties, ..self })
    }
}

impl Default for Tournament {
    fn default() -> Self {
        Self {
            levels: vec![Level::new()],
        }
    }
}

impl Tournament {
    /// Gives `slot` a finite key, or empties it.
    pub(crate) fn set(&mut self, slot: usize, key: Option<f64>) {
        self.set_ranked(slot, key, 0);
    }

    /// As [`set`](Self::set). Of two slots with the same key, that of lower `rank` is the lesser.
    pub(crate) fn set_ranked(&mut self, slot: usize, key: Option<f64>, rank: i64) {
        debug_assert!(key.is_none_or(f64::is_finite));
        if slot >= self.levels[0].keys.len() {
            self.grow(slot + 1);
        }
        let mut new = key.map_or(Node::EMPTY, |key| Node {
            key: sortable(key.to_bits() as i64),
            rank,
            ties: 1,
        });
        let (mut at, mut old) = (slot, self.levels[0].get(slot));
        let mut levels = self.levels.iter_mut();
        let mut next = levels.next();
        while let Some(level) = next.filter(|_| old != new) {
            level.set(at, new);
            (at, next) = (at / FAN, levels.next());
            if let Some(parent) = next.as_ref().map(|parents| parents.get(at)) {
                let after = parent.after(old, new);
                (old, new) = (
                    parent,
                    after.unwrap_or_else(|| Node::above(level.children(at))),
                );
            }
        }
    }

    pub(crate) fn least(&self) -> Option<f64> {
        let Node { key, ties, .. } = self.root();
        (ties > 0).then(|| f64::from_bits(sortable(key) as u64))
    }

    /// The first slot with the least key, if that key passes `test`.
    pub(crate) fn first_if(&self, test: impl FnOnce(f64) -> bool) -> Option<usize> {
        test(self.least()?).then(|| self.nth_least(0))
    }

    /// One of the slots with the least key, each as likely as the next.
    pub(crate) fn draw(&self, random: &mut Stream) -> Option<usize> {
        let ties = self.root().ties as usize;
        (ties > 0).then(|| self.nth_least(random.below(ties) as u32))
    }

    fn nth_least(&self, mut nth: u32) -> usize {
        let (least, mut at) = (self.root(), 0);
        for level in self.levels.iter().rev().skip(1) {
            let (mut child, mut before, mut so_far) = (0, 0, 0);
            for node in level.children(at) {
                // Arithmetic, because a branch on a random draw is mispredicted half the time.
                so_far += node.ties_at(least);
                child += usize::from(so_far <= nth);
                before += node.ties_at(least) * u32::from(so_far <= nth);
            }
            (at, nth) = (FAN * at + child, nth - before);
        }
        at
    }

    fn root(&self) -> Node {
        self.levels[self.levels.len() - 1].get(0)
    }

    fn grow(&mut self, slots: usize) {
        let mut length = slots;
        for height in 0.. {
            if height == self.levels.len() {
                let mut top = Level::new();
                top.set(0, self.root());
                self.levels.push(top);
            }
            self.levels[height].keys.resize(length, Node::EMPTY.key);
            if length == 1 {
                break;
            }
            length = length.div_ceil(FAN);
        }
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
            let rank = random.below(3) as i64 - 1;
            keys[slot] = key.map(|key| (key, rank));
            tree.set_ranked(slot, key, rank);

            let least = keys
                .iter()
                .flatten()
                .copied()
                .reduce(|a, b| if a < b { a } else { b });
            let tied = (0..keys.len()).filter(|&slot| least.is_some() && keys[slot] == least);
            assert_eq!(tree.least(), least.map(|(key, _)| key));
            assert!(tied.eq((0..tree.root().ties).map(|nth| tree.nth_least(nth))));
        }
    }
}
