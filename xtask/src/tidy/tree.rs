//! The manifests and source files of a workspace.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;

/// Texts by their paths, which start at the root and are written with `/`.
#[derive(Debug, Default)]
pub(super) struct Tree(pub(super) BTreeMap<String, String>);

impl Tree {
    pub(super) fn read(root: &Path) -> Result<Self> {
        let mut crates = vec!["xtask".to_owned()];
        for entry in fs::read_dir(root.join("crates"))? {
            crates.push(format!("crates/{}", entry?.file_name().display()));
        }
        let mut tree = Self::default();
        for folder in crates {
            tree.add(root, format!("{folder}/Cargo.toml"))?;
            tree.add(root, format!("{folder}/src"))?;
        }
        Ok(tree)
    }

    fn add(&mut self, root: &Path, name: String) -> Result<()> {
        let path = root.join(&name);
        if path.is_dir() {
            for entry in fs::read_dir(path)? {
                self.add(root, format!("{name}/{}", entry?.file_name().display()))?;
            }
        } else if path.exists() && !name.contains("/.") {
            let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
            self.0.insert(name, text);
        }
        Ok(())
    }

    /// The folder and the manifest of each crate.
    pub(super) fn crates(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.0.iter())
            .filter_map(|(path, text)| Some((path.strip_suffix("/Cargo.toml")?, text.as_str())))
    }

    /// The files at any depth in `folder`, with their paths from there.
    pub(super) fn under(&self, folder: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let prefix = format!("{folder}/");
        (self.0.iter())
            .filter_map(move |(path, text)| Some((path.strip_prefix(&prefix)?, text.as_str())))
    }
}
