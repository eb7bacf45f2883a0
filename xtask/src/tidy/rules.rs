//! Each rule gives a line for each place that breaks it.

use std::collections::{BTreeMap, BTreeSet};

use cloudlab::toml::{Table, Value};
use itertools::Itertools;

use super::imports::{Import, imports};
use super::tree::Tree;

const KINDS: &str = "crates/cloudlab-kinds/src";
/// The one folder there that is no kind.
const PARTS: &str = "parts";
/// The one file that only some kinds have: those that an agent can learn on.
const EPISODES: &str = "episodes.rs";
const FACADE: &str = "crates/cloudlab/src";
const FACADE_LINE_LIMIT: usize = 1_500;

/// From the ground up.
const FLOORS: [&[&str]; 7] = [
    &["cloud-tables", "cloud-types", "sim-core"],
    &["failure-model", "node-pool", "power-model", "topsis"],
    &[
        "assign-route",
        "capacity-plan",
        "datacenter-sim",
        "fr-supply",
        "haizea-lease",
        "job-sched",
        "slurm-model",
        "vm-allocation",
        "vm-placement-ga",
        "whole-cloud",
    ],
    &["cloudlab-core"],
    &["cloudlab-kinds"],
    &["cloudlab"],
    &[
        "cloudlab-cli",
        "cloudlab-py",
        "cloudlab-report",
        "cloudlab-study",
        "xtask",
    ],
];

/// No two modules with the same parent import each other. A module includes its child files, so
/// those and it may.
pub(super) fn circular_imports(tree: &Tree) -> Vec<String> {
    let mut faults = Vec::new();
    for (folder, _) in tree.crates() {
        let imports = imports(tree, &format!("{folder}/src"));
        let mut between_siblings = BTreeMap::new();
        for Import { from, to, files } in &imports {
            if let Some(fork) = from.iter().zip(to).position(|(a, b)| a != b) {
                between_siblings.insert((&from[..=fork], &to[..=fork]), files);
            }
        }
        for (&(from, to), [a, b]) in &between_siblings {
            if let Some([c, d]) = between_siblings.get(&(to, from)).filter(|_| from < to) {
                faults.push(format!(
                    "{folder}/src: {a} imports {b}, and {c} imports {d}"
                ));
            }
        }
    }
    faults
}

/// Every kind has the same file names, and imports no other kind.
pub(super) fn unlike_kinds(tree: &Tree) -> Vec<String> {
    let files: BTreeSet<(&str, &str)> = (tree.under(KINDS))
        .filter_map(|(path, _)| path.split_once('/'))
        .filter(|(folder, _)| *folder != PARTS)
        .collect();
    let kinds: BTreeSet<&str> = files.iter().map(|(kind, _)| *kind).collect();
    if kinds.is_empty() {
        return vec![format!("{KINDS} has no kind")];
    }

    let mut faults = Vec::new();
    let names = files.iter().map(|(_, name)| *name).unique();
    for name in names.filter(|&name| name != EPISODES) {
        let (with, without): (Vec<&str>, Vec<&str>) =
            kinds.iter().partition(|kind| files.contains(&(kind, name)));
        if with.len() < without.len() {
            faults.push(format!("{KINDS}: {name} is only in {}", with.join(", ")));
        } else if !without.is_empty() {
            faults.push(format!(
                "{KINDS}: {name} is missing from {}",
                without.join(", ")
            ));
        }
    }
    let kind_of = |path: &[String]| kinds.get(path.first()?.as_str());
    for Import { from, to, files } in imports(tree, KINDS) {
        if kind_of(&from)
            .zip(kind_of(&to))
            .is_some_and(|(a, b)| a != b)
        {
            faults.push(format!("{KINDS}: {} imports {}", files[0], files[1]));
        }
    }
    faults
}

/// The facade only wires.
pub(super) fn oversized_facade(tree: &Tree) -> Vec<String> {
    match tree
        .under(FACADE)
        .map(|(_, text)| text.lines().count())
        .sum()
    {
        1..FACADE_LINE_LIMIT => Vec::new(),
        lines => vec![format!(
            "{FACADE} has {lines} lines, and must have under {FACADE_LINE_LIMIT}"
        )],
    }
}

/// A crate depends only on its own floor and those below. Its tests may use any.
pub(super) fn upward_dependencies(tree: &Tree) -> Vec<String> {
    let floor = |name: &str| FLOORS.iter().position(|floor| floor.contains(&name));
    let mut faults = Vec::new();
    for (folder, manifest) in tree.crates() {
        let name = folder.trim_start_matches("crates/");
        let Some(own) = floor(name) else {
            faults.push(format!("{name} is on no floor"));
            continue;
        };
        for dependency in dependencies(&manifest.parse().expect("Cargo has read it")) {
            if floor(dependency).is_some_and(|theirs| theirs > own) {
                faults.push(format!("{name} depends on {dependency}, which is above it"));
            }
        }
    }
    faults
}

fn dependencies(manifest: &Table) -> Vec<&str> {
    let entries = |key| {
        manifest
            .get(key)
            .and_then(Value::as_table)
            .into_iter()
            .flatten()
    };
    let own = entries("dependencies").chain(entries("build-dependencies"));
    let own = own.map(|(key, entry)| entry.get("package").and_then(Value::as_str).unwrap_or(key));
    let targets = entries("target").filter_map(|(_, target)| target.as_table());
    own.chain(targets.flat_map(dependencies)).collect()
}
