//! Hosts and VMs by the names that users and other files give them.

use std::collections::BTreeMap;
use std::net::IpAddr;

use cloudlab_core::{Error, unknown};
use glob::Pattern;
use itertools::Itertools;
use vm_placement_ga::read::folded;

/// An unknown name is answered with the choices, up to this many.
const MOST_CHOICES: usize = 40;

/// The positions of hosts or of VMs, by name in any letter case.
pub(crate) struct Names {
    noun: &'static str,
    own: BTreeMap<String, Vec<usize>>,
    /// Ids, and names without their domains.
    other: BTreeMap<String, Vec<usize>>,
}

impl Names {
    /// `all` gives each one's name and its aliases.
    pub(crate) fn new<'a>(
        noun: &'static str,
        all: impl Iterator<Item = (&'a String, &'a [String])>,
    ) -> Self {
        let (mut own, mut other) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (position, (name, aliases)) in all.enumerate() {
            own.entry(folded(name)).or_default().push(position);
            let others = aliases.iter().map(String::as_str).chain([stem(name)]);
            for alias in others.map(folded).unique() {
                other.entry(alias).or_default().push(position);
            }
        }
        Self { noun, own, other }
    }

    fn called(&self, name: &str) -> &[usize] {
        let name = folded(name);
        (self.own.get(&name).or(self.other.get(&name))).map_or(&[], Vec::as_slice)
    }

    /// The only one that another file's `name` means. That may have a port or a domain, or be several
    /// labels joined by `/`, as a series of Prometheus is.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let labels = name.split('/').collect_vec();
        let pairs = labels.windows(2).map(|pair| pair.join("/"));
        let alone = (labels.iter()).map(|label| label.split(':').next().unwrap_or_default());
        let alone = alone.flat_map(|label| [label.to_owned(), stem(label).to_owned()]);
        let mut names = std::iter::once(name.to_owned()).chain(pairs).chain(alone);
        names.find_map(|name| self.called(&name).iter().copied().exactly_one().ok())
    }

    /// Those that have the name `text`, or else that it matches as a pattern with `*` and `?`.
    pub(crate) fn matching(&self, text: &str) -> Vec<usize> {
        match (self.called(text), Pattern::new(&folded(text))) {
            ([], Ok(pattern)) => {
                let all = self.own.iter().chain(&self.other);
                let found = all.filter(|(name, _)| pattern.matches(name));
                let found = found.flat_map(|(_, positions)| positions.iter().copied());
                found.sorted().dedup().collect()
            }
            (found, _) => found.to_vec(),
        }
    }

    /// All that the `texts` of the setting `key` mean. Each must mean at least one.
    pub(crate) fn select(&self, key: &str, texts: &[String]) -> Result<Vec<usize>, Error> {
        let mut all = Vec::new();
        for text in texts {
            let found = self.matching(text);
            if found.is_empty() {
                let cause = match self.own.len() {
                    ..=MOST_CHOICES => unknown(self.noun, text, self.own.keys().map(|n| &**n)),
                    _ => format!("no running {} is named `{text:.80}`", self.noun),
                };
                return Err(Error::setting(key, cause));
            }
            all.extend(found);
        }
        Ok(all.into_iter().sorted().dedup().collect())
    }
}

/// A name without its domain.
fn stem(name: &str) -> &str {
    match name.split_once('.') {
        Some((stem, _)) if name.parse::<IpAddr>().is_err() => stem,
        _ => name,
    }
}
