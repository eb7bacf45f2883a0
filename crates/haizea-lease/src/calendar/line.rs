//! Leases in the order of the queue, among which the next short one is found without a scan.

use std::cmp::Ordering;

use cloud_types::{Span, Time};

/// A place in the queue: by arrival, and then by when the lease was put there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub arrival: Time,
    pub serial: u64,
}

impl Place {
    /// The first place that there could be behind this one.
    pub(super) fn next(self) -> Self {
        let serial = self.serial + 1;
        Self { serial, ..self }
    }

    /// The serial number, scattered.
    fn priority(self) -> u64 {
        let scatter = |x: u64| (x ^ (x >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        scatter(scatter(self.serial))
    }
}

/// A length for each of some places: a treap in which each node knows the shortest below it.
#[derive(Debug, Default)]
pub(super) struct Line(Option<Box<Node>>);

#[derive(Debug)]
struct Node {
    place: Place,
    length: Span,
    shortest: Span,
    before: Line,
    behind: Line,
}

impl Line {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn shortest(&self) -> Span {
        self.0.as_ref().map_or(Span::MAX, |node| node.shortest)
    }

    /// The first place from `from` on whose length is at most `longest`, and that length.
    pub(super) fn first(&self, from: Place, longest: Span) -> Option<(Place, Span)> {
        let node = self.0.as_ref().filter(|node| node.shortest <= longest)?;
        if node.place < from {
            return node.behind.first(from, longest);
        }
        (node.before.first(from, longest))
            .or((node.length <= longest).then_some((node.place, node.length)))
            .or_else(|| node.behind.first(from, longest))
    }

    /// Adds a place that it does not have.
    pub(super) fn insert(&mut self, place: Place, length: Span) {
        match &mut self.0 {
            Some(node) if node.place.priority() >= place.priority() => {
                node.shortest = node.shortest.min(length);
                if place < node.place {
                    node.before.insert(place, length);
                } else {
                    node.behind.insert(place, length);
                }
            }
            _ => {
                let (before, behind) = self.take().split(place);
                *self = Self::of(Box::new(Node {
                    place,
                    length,
                    shortest: length,
                    before,
                    behind,
                }));
            }
        }
    }

    pub(super) fn remove(&mut self, place: Place) {
        let Some(mut node) = self.0.take() else {
            return;
        };
        match place.cmp(&node.place) {
            Ordering::Less => node.before.remove(place),
            Ordering::Greater => node.behind.remove(place),
            Ordering::Equal => return *self = node.before.join(node.behind),
        }
        *self = Self::of(node);
    }

    /// The line of a node whose children have changed.
    fn of(mut node: Box<Node>) -> Self {
        node.shortest = (node.length.min(node.before.shortest())).min(node.behind.shortest());
        Self(Some(node))
    }

    fn take(&mut self) -> Self {
        Self(self.0.take())
    }

    /// The places before `place`, and the others.
    fn split(self, place: Place) -> (Self, Self) {
        let Some(mut node) = self.0 else {
            return Default::default();
        };
        if node.place < place {
            let (before, behind) = node.behind.take().split(place);
            node.behind = before;
            (Self::of(node), behind)
        } else {
            let (before, behind) = node.before.take().split(place);
            node.before = behind;
            (before, Self::of(node))
        }
    }

    fn join(self, behind: Self) -> Self {
        match (self.0, behind.0) {
            (Some(mut first), Some(last)) if first.place.priority() >= last.place.priority() => {
                first.behind = first.behind.take().join(Self(Some(last)));
                Self::of(first)
            }
            (Some(first), Some(mut last)) => {
                last.before = Self(Some(first)).join(last.before.take());
                Self::of(last)
            }
            (first, last) => Self(first.or(last)),
        }
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn agrees_with_a_scan() {
        let mut random = Streams::new(1).stream("line", 0);
        let (mut line, mut naive) = (Line::default(), Vec::<(Place, Span)>::new());
        for serial in 0..2000 {
            let arrival = Time::from_secs(random.below(50) as i64);
            let place = Place { arrival, serial };
            let length = Span::from_secs(random.below(100) as i64);
            let fitting = naive.iter().filter(|own| own.0 >= place && own.1 <= length);
            assert_eq!(line.first(place, length), fitting.min().copied());
            if !naive.is_empty() && random.chance(0.45) {
                line.remove(naive.swap_remove(random.below(naive.len())).0);
            } else {
                line.insert(place, length);
                naive.push((place, length));
            }
            let shortest = naive.iter().map(|own| own.1).min();
            assert_eq!(line.shortest(), shortest.unwrap_or(Span::MAX));
        }
    }
}
