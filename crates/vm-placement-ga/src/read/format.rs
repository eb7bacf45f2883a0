//! Telling which format a file is in.

use std::collections::BTreeMap;
use std::path::Path;

use cloud_tables::Container;
use serde::de::IgnoredAny;

/// A format that a problem may be written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table, for [`table`](super::table), in any container.
    Csv,
    /// An [`Inventory`](super::Inventory) to deserialise from TOML.
    Toml,
    /// An inventory, for [`json`](super::json).
    Json,
    /// A vector packing benchmark, for [`vbp`](super::vbp).
    Vbp,
    /// A bin packing benchmark, for [`bpplib`](super::bpplib).
    Bpplib,
}

impl Format {
    /// As [`of`](Self::of), for a file that need not be text.
    pub fn of_bytes(path: &Path, bytes: &[u8]) -> Self {
        match Container::of(bytes) {
            Container::Xlsx | Container::Parquet => Self::Csv,
            _ => Self::of(path, &String::from_utf8_lossy(bytes)),
        }
    }

    /// The format of the file at `path`, which holds `text`. The extension decides, before any
    /// `.gz`. Failing that the text does, since `.txt` is used for tables as well as by BPPLIB.
    /// JSON is an inventory if it has the key `vms` or `hosts`, and otherwise a table.
    pub fn of(path: &Path, text: &str) -> Self {
        let name = path.to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit('.').next();
        let is_heading = |line: &str| {
            line.contains(char::is_alphabetic) && line.contains([',', ';', '\t', '|', ' '])
        };
        match extension.unwrap_or_default() {
            "csv" | "tsv" => Self::Csv,
            "toml" => Self::Toml,
            "json" => Self::of_json(text),
            "vbp" => Self::Vbp,
            _ if text.trim_start().starts_with(['{', '[']) => Self::of_json(text),
            _ if text.lines().take(100).any(is_heading) => Self::Csv,
            _ => Self::Bpplib,
        }
    }

    /// A damaged object is left to the reader of inventories, which says where the fault is.
    fn of_json(text: &str) -> Self {
        let mut objects =
            serde_json::Deserializer::from_str(text).into_iter::<BTreeMap<String, IgnoredAny>>();
        match objects.next() {
            Some(Ok(keys)) if !keys.contains_key("vms") && !keys.contains_key("hosts") => Self::Csv,
            _ if text.trim_start().starts_with('[') => Self::Csv,
            _ => Self::Json,
        }
    }
}
