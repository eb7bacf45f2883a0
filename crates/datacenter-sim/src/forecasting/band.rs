//! The hosts in use of one family that have much the same headroom.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use cloud_types::HostId;

/// Hosts by how much they hold of the scarcest resource, most first.
#[derive(Debug, Default)]
pub(super) struct Band {
    hosts: BTreeSet<(Reverse<u64>, HostId)>,
    /// What the last of them holds. Where that resource binds, it rules out most bands at once.
    least_held: Option<u64>,
}

/// A host that joins or leaves a band.
#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub(super) host: HostId,
    pub(super) held: u64,
    pub(super) joins: bool,
}

impl Band {
    pub(super) fn apply(&mut self, changes: &[Change]) {
        for &Change { host, held, joins } in changes {
            match joins {
                true => self.hosts.insert((Reverse(held), host)),
                false => self.hosts.remove(&(Reverse(held), host)),
            };
        }
        self.least_held = self.hosts.last().map(|&(Reverse(held), _)| held);
    }

    /// Its hosts that hold at most `most`, fullest first, if there is any.
    #[inline]
    pub(super) fn within(&self, most: u64) -> Option<impl Iterator<Item = HostId>> {
        let hosts = || self.hosts.range((Reverse(most), HostId(0))..);
        (self.least_held? <= most).then(|| hosts().map(|&(_, host)| host))
    }
}
