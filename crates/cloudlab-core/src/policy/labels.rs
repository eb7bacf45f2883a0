//! The `policies` key of a scenario.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_POLICIES: usize = 200;

/// The policies to run side by side, each as `NAME` or `NAME:KEY=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
pub struct Policies(Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a list of policies' names")]
#[schemars(rename = "PolicyNames")]
enum Written {
    List(Vec<String>),
    CommaSeparated(String),
}

impl Policies {
    /// The policies with these labels.
    pub fn of(labels: &[&str]) -> Self {
        Self(labels.iter().map(|&label| label.to_owned()).collect())
    }

    /// Each policy as typed.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

impl TryFrom<Written> for Policies {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let list = match written {
            Written::List(list) => list.join(","),
            Written::CommaSeparated(list) => list,
        };
        let labels = list.split(',').map(str::trim).filter(|l| !l.is_empty());
        let labels: Vec<&str> = labels.collect();
        if !(1..=MAX_POLICIES).contains(&labels.len()) {
            return Err(format!("give from 1 to {MAX_POLICIES} policies"));
        }
        match labels.iter().duplicates_by(|l| l.to_lowercase()).next() {
            Some(label) => Err(format!("`{label}` is listed twice")),
            None => Ok(Self::of(&labels)),
        }
    }
}
