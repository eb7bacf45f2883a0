//! The `fleet` key: a list of groups, or the path of a file.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::group::HostGroup;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Fleet")]
pub(crate) enum FleetKey {
    /// Groups of like hosts.
    Groups(Vec<HostGroup>),
    /// A table with a group's keys as its columns, or a TOML file with a `fleet`.
    File(PathBuf),
}

/// Not derived, since an untagged enum would lose the place and the cause of an error in a group.
impl<'de> Deserialize<'de> for FleetKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either)
    }
}

struct Either;

impl<'de> Visitor<'de> for Either {
    type Value = FleetKey;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[[fleet]] tables, or the path of a file")
    }

    fn visit_str<E>(self, path: &str) -> Result<FleetKey, E> {
        Ok(FleetKey::File(path.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, groups: A) -> Result<FleetKey, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(groups)).map(FleetKey::Groups)
    }
}
