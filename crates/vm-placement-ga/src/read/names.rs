//! When two names are the same.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

/// A name in one Unicode form, so that `é` is the same however it was typed.
pub(super) fn normal(name: &str) -> String {
    name.trim().nfc().collect()
}

/// A name without what is rarely meant to tell two apart: letter case, width and a final stop.
pub fn folded(name: &str) -> String {
    let name: String = name.trim().trim_end_matches('.').nfkc().collect();
    name.to_lowercase()
}

/// The positions of names.
pub(super) struct Index<'a> {
    names: &'a [String],
    by_folded: BTreeMap<String, Vec<usize>>,
}

impl<'a> Index<'a> {
    /// Empty names are left out.
    pub(super) fn new(names: &'a [String]) -> Self {
        let mut by_folded: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, name) in names
            .iter()
            .enumerate()
            .filter(|(_, name)| !name.is_empty())
        {
            by_folded.entry(folded(name)).or_default().push(position);
        }
        Self { names, by_folded }
    }

    /// Those that have this name in any letter case.
    pub(super) fn find(&self, name: &str) -> &[usize] {
        self.by_folded.get(&folded(name)).map_or(&[], Vec::as_slice)
    }

    /// Two that are spelt differently, and are the same but for what [`folded`] drops.
    pub(super) fn near_twins(&self) -> Option<(usize, usize)> {
        self.by_folded.values().find_map(|alike| {
            let other = alike
                .iter()
                .find(|&&other| self.names[other] != self.names[alike[0]]);
            Some((alike[0], *other?))
        })
    }
}
