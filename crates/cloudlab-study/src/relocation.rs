//! Where a sweep's inputs have gone, when its project has been moved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::design::Design;

/// The paths of one design, each with the path that stands in its place in another.
#[derive(Debug)]
pub(crate) struct Relocation(BTreeMap<PathBuf, PathBuf>);

impl Relocation {
    /// For designs that differ in nothing but their paths. Nothing, if one file has become two.
    pub(crate) fn between(old: &Design, new: &Design) -> Option<Self> {
        let mut places = BTreeMap::new();
        for (old, new) in old.paths().into_iter().zip(new.paths()) {
            if *places.entry(old).or_insert_with(|| new.clone()) != new {
                return None;
            }
        }
        Some(Self(places))
    }

    /// Where `path` is now. A file that the study does not name itself, as one that another input
    /// names, has gone with the nearest of those that it does, if it is found there.
    pub(crate) fn follow(&self, path: &Path) -> PathBuf {
        if let Some(new) = self.0.get(path) {
            return new.clone();
        }
        let beside = |folder: &Path| {
            let rest = path.strip_prefix(folder).ok()?;
            self.0.iter().find_map(|(old, new)| {
                let depth = old.strip_prefix(folder).ok()?.components().count();
                Some(new.ancestors().nth(depth)?.join(rest)).filter(|found| found.exists())
            })
        };
        let found = path.ancestors().skip(1).find_map(beside);
        found.unwrap_or_else(|| path.to_owned())
    }
}
