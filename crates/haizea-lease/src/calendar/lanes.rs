//! Consecutive lanes, which are booked together when they are alike.

use cloud_types::HostId;

/// The lanes from `first` until just before `end`.
///
/// A lane is a host or, when capacity is pooled, the first host of a class standing for all of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lanes {
    pub first: u32,
    pub end: u32,
}

impl Lanes {
    pub(super) fn one(lane: HostId) -> Self {
        Self {
            first: lane.0,
            end: lane.0 + 1,
        }
    }

    /// `lanes` in their own order, with each stretch of rising neighbours joined.
    pub(super) fn joined(lanes: impl IntoIterator<Item = HostId>) -> Vec<Self> {
        let mut joined: Vec<Self> = Vec::new();
        for lane in lanes {
            match joined.last_mut() {
                Some(last) if last.end == lane.0 => last.end += 1,
                _ => joined.push(Self::one(lane)),
            }
        }
        joined
    }

    /// Whether any of `ascending` has `lane`.
    pub(super) fn any_has(ascending: &[Self], lane: HostId) -> bool {
        let index = ascending.partition_point(|lanes| lanes.end <= lane.0);
        ascending.get(index).is_some_and(|lanes| lanes.has(lane))
    }

    pub(super) fn count(self) -> u32 {
        self.end - self.first
    }

    pub(super) fn has(self, lane: HostId) -> bool {
        (self.first..self.end).contains(&lane.0)
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.first < other.end && other.first < self.end
    }

    /// Those that are also in `other`, which must overlap them.
    pub(super) fn within(self, other: Self) -> Self {
        Self {
            first: self.first.max(other.first),
            end: self.end.min(other.end),
        }
    }

    /// Both, with all that lie between.
    pub(super) fn spanning(self, other: Self) -> Self {
        Self {
            first: self.first.min(other.first),
            end: self.end.max(other.end),
        }
    }

    pub(super) fn each(self) -> impl Iterator<Item = HostId> {
        (self.first..self.end).map(HostId)
    }
}
