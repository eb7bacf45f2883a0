//! Telling which format a file is in.

use std::path::Path;

/// A format that a problem may be written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table, for [`csv`](super::csv).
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
    /// The format of the file at `path`, which holds `text`. The extension decides, before any
    /// `.gz`. Failing that the text does, since `.txt` is used for tables as well as by BPPLIB.
    pub fn of(path: &Path, text: &str) -> Self {
        let name = path.to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit('.').next();
        let is_heading =
            |line: &str| line.contains(char::is_alphabetic) && line.contains([',', ';', '\t', '|']);
        match extension.unwrap_or_default() {
            "csv" | "tsv" => Self::Csv,
            "toml" => Self::Toml,
            "json" => Self::Json,
            "vbp" => Self::Vbp,
            _ if text.trim_start().starts_with('{') => Self::Json,
            _ if text.lines().take(100).any(is_heading) => Self::Csv,
            _ => Self::Bpplib,
        }
    }
}
