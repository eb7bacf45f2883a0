//! What one failure takes down.

use std::collections::BTreeMap;

use cloud_types::{HostId, HostSpec};

use crate::{Error, Racks};

/// What one failure takes down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Scope {
    /// One host.
    #[default]
    Host,
    /// A rack of this many hosts, which are neighbours in the fleet's order.
    Rack(u32),
    /// Every host of a subnet.
    Subnet,
    /// One of the racks that the fleet is given.
    #[cfg_attr(feature = "serde", serde(rename = "rack"))]
    FleetRack,
}

impl Scope {
    /// The racks that failures of these `scopes` imply: the largest that divide `hosts`, or with
    /// none of those the subnets, if they fail and there are several.
    pub fn implied_racks(
        scopes: impl IntoIterator<Item = Self>,
        hosts: &[HostSpec],
    ) -> Option<Racks> {
        let scopes = Vec::from_iter(scopes);
        let sizes = scopes.iter().filter_map(|scope| match *scope {
            Self::Rack(size) => Some(size as usize),
            _ => None,
        });
        if let Some(size) = sizes.filter(|size| (2..hosts.len()).contains(size)).max() {
            return Some(Racks::of_size(hosts.len(), size));
        }
        let subnets = || Racks::new(hosts.iter().map(|host| Some(host.subnet)));
        let subnets = scopes.contains(&Self::Subnet).then(subnets);
        subnets.filter(|subnets| subnets.count() > 1)
    }

    /// The sets of hosts that fail together, each under the number of its random stream.
    pub(crate) fn groups(
        self,
        hosts: &[HostSpec],
        racks: Option<&Racks>,
    ) -> Result<BTreeMap<u64, Vec<HostId>>, Error> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, spec) in hosts.iter().enumerate() {
            let host = HostId::from_index(index);
            let group = match self {
                Self::Host => host.0,
                Self::Rack(size) => host.0 / size,
                Self::Subnet => spec.subnet.0,
                Self::FleetRack => racks.ok_or(Error::NoRacks)?.rack_of(host) as u32,
            };
            groups.entry(group.into()).or_default().push(host);
        }
        Ok(groups)
    }
}

/// Not derived, since `rack` stands both alone and with a size.
#[cfg(feature = "serde")]
mod de {
    use std::fmt;

    use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
    use serde::{Deserialize, Deserializer};

    use super::Scope;

    impl<'de> Deserialize<'de> for Scope {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            match deserializer.is_human_readable() {
                true => deserializer.deserialize_any(WordOrSize),
                false => ByPosition::deserialize(deserializer),
            }
        }
    }

    /// A binary format tells the variants apart by their positions.
    #[derive(Deserialize)]
    #[serde(remote = "Scope", rename_all = "kebab-case")]
    enum ByPosition {
        Host,
        Rack(u32),
        Subnet,
        FleetRack,
    }

    struct WordOrSize;

    impl<'de> Visitor<'de> for WordOrSize {
        type Value = Scope;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("\"host\", \"rack\", \"subnet\" or { rack = N }")
        }

        fn visit_str<E: Error>(self, word: &str) -> Result<Scope, E> {
            match word {
                "host" => Ok(Scope::Host),
                "rack" => Ok(Scope::FleetRack),
                "subnet" => Ok(Scope::Subnet),
                _ => Err(E::unknown_variant(word, &["host", "rack", "subnet"])),
            }
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Scope, A::Error> {
            let size = match map.next_key::<String>()? {
                Some(key) if key == "rack" => map.next_value()?,
                Some(key) => return Err(Error::unknown_field(&key, &["rack"])),
                None => return Err(Error::missing_field("rack")),
            };
            match map.next_entry::<String, IgnoredAny>()? {
                Some((key, _)) => Err(Error::unknown_field(&key, &["rack"])),
                None => Ok(Scope::Rack(size)),
            }
        }
    }
}
