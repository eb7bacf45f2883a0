//! The keys of an `inspect` scenario.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::content::Content;
use crate::parts::outages::SystemName;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// Any input, or a folder of traces or of an inventory. Without it, an example.
    pub(super) file: Option<PathBuf>,
    /// What it holds. By default, what its headings suggest.
    pub(super) content: Option<Content>,
    /// Which system to read, from a failure log of several.
    pub(super) system: Option<SystemName>,
}
