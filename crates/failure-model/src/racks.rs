//! Hosts that can fail together.

use std::collections::BTreeMap;

use cloud_types::HostId;

/// The rack of each host of a fleet. Racks are numbered from 0, in the order of their first hosts.
///
/// ```
/// use cloud_types::HostId;
/// use failure_model::Racks;
///
/// let racks = Racks::new([Some("east"), None, Some("west"), Some("east")]);
/// assert_eq!(racks.count(), 3);
/// assert_eq!(racks.hosts_in(racks.rack_of(HostId(3))), [HostId(0), HostId(3)]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Racks {
    of_host: Vec<usize>,
    members: Vec<Vec<HostId>>,
}

impl Racks {
    /// Racks from the name of each host's. A host with none is a rack by itself.
    pub fn new<N: Ord>(names: impl IntoIterator<Item = Option<N>>) -> Self {
        let (mut numbers, mut of_host, mut members) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (host, name) in names.into_iter().enumerate() {
            let next = members.len();
            let rack = name.map_or(next, |name| *numbers.entry(name).or_insert(next));
            if rack == next {
                members.push(Vec::new());
            }
            members[rack].push(HostId::from_index(host));
            of_host.push(rack);
        }
        Self { of_host, members }
    }

    /// So many `hosts`, in racks of `size` neighbours. A size of 0 counts as 1.
    pub fn of_size(hosts: usize, size: usize) -> Self {
        Self::new((0..hosts).map(|host| Some(host / size.max(1))))
    }

    /// The number of racks.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The number of hosts.
    pub fn host_count(&self) -> usize {
        self.of_host.len()
    }

    /// The rack of `host`. It panics if the host is not in the fleet.
    #[inline]
    pub fn rack_of(&self, host: HostId) -> usize {
        self.of_host[host.index()]
    }

    /// The hosts of `rack`, in order. It panics if there is no such rack.
    pub fn hosts_in(&self, rack: usize) -> &[HostId] {
        &self.members[rack]
    }
}
