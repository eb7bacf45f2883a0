//! What rules out a host, or the first hosts of a group, at a glance.

use cloud_types::Bytes;

use super::tree::Taken;

/// A group is given up once the detector has turned down this many of its hosts. They have much
/// the same load, so the rest would most likely fail too.
pub(super) const REFUSALS: usize = 4;

/// The first [`REFUSALS`] hosts of a group, taken together. In a large fleet most searches are turned
/// down by those of nearly every group, and this shows it at a glance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Front {
    /// The place of the last of them, or `usize::MAX` if the group has fewer.
    pub(super) last_place: usize,
    /// The least [score](crate::detector::Detector::linear_score) among them.
    pub(super) score: f64,
    /// The most that any of them has taken.
    pub(super) most: Amounts,
}

/// What a host has taken, or may have taken and still have room.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Amounts {
    /// In MIPS.
    pub(super) cpu: f64,
    pub(super) memory: Bytes,
    pub(super) disk: Bytes,
    pub(super) cores: u64,
}

impl Amounts {
    #[inline]
    pub(super) fn is_within(&self, limit: &Self) -> bool {
        (self.cpu <= limit.cpu)
            & (self.memory <= limit.memory)
            & (self.disk <= limit.disk)
            & (self.cores <= limit.cores)
    }

    #[inline]
    pub(super) fn most(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.max(other.cpu),
            memory: self.memory.max(other.memory),
            disk: self.disk.max(other.disk),
            cores: self.cores.max(other.cores),
        }
    }

    #[inline]
    pub(super) fn rounded(&self) -> Taken {
        Taken {
            memory: self.memory.0 as f32,
            cpu: self.cpu as f32,
        }
    }
}
