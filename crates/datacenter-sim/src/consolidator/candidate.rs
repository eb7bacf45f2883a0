//! Where a search stands in one group of hosts.

use cloud_types::{Bytes, HostId};

use super::tree::Taken;

/// The host that stands for a group.
#[derive(Debug)]
pub(super) struct Candidate {
    /// Its cost and then its number, as one whole number.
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
    pub(super) memory: Bytes,
    pub(super) cpu: f64,
    pub(super) refusals: u8,
}

impl Cursor {
    pub(super) fn limit(&self) -> Taken {
        Taken {
            memory: self.memory.0 as f32,
            cpu: self.cpu as f32,
        }
    }
}
