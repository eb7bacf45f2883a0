//! Where a search stands in one group of hosts.

use cloud_types::HostId;

use super::front::Amounts;

/// The host that stands for a group.
#[derive(Debug)]
pub(super) struct Candidate {
    /// Its turn among the candidates: the least [`rank`](crate::choice::rank) is asked first.
    pub(super) rank: i128,
    pub(super) host: HostId,
    pub(super) cursor: Cursor,
}

/// How far the search of a group has got.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub(super) family: usize,
    pub(super) group: usize,
    pub(super) next_place: usize,
    /// The most that a host may have taken already, and still have room.
    pub(super) limit: Amounts,
    /// The detector is sure to turn down a host whose score is over this.
    pub(super) most_score: f64,
    pub(super) refusals: usize,
}
