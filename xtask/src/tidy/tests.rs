//! Each rule on small trees that keep it and that break it.

use std::fs;

use super::rules::{circular_imports, oversized_facade, unlike_kinds, upward_dependencies};
use super::tree::Tree;

const NONE: [&str; 0] = [];

/// A workspace of one crate, with `files` in its `src`.
fn tree(name: &str, manifest: &str, files: &[(&str, &str)]) -> Tree {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("crates").join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    for (file, text) in files {
        let path = folder.join("src").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Tree::read(root.path()).unwrap()
}

/// The circles in a crate whose `b.rs` imports its `a.rs`.
fn circles(root: &str, a: &str) -> Vec<String> {
    let files = [
        ("lib.rs", root),
        ("a.rs", a),
        ("b.rs", "use crate::a::A; pub struct B;"),
    ];
    circular_imports(&tree("x", "", &files))
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    for (root, a) in [
        ("", "use crate::b::B;"),
        ("", "use super::{b::{self, B}, c};"),
        ("", "use crate::b::*;"),
        ("", "fn f() { vec![crate::b::B]; }"),
        ("", "mod inner { use super::super::b::B; }"),
        ("", "#[cfg(test)] mod tests; mod inner { use crate::b::B; }"),
        ("pub use b::B;", "use crate::{B, C};"),
        (
            "use self::b::B as Renamed;",
            "fn f() { crate::Renamed::new(); }",
        ),
        ("pub use a::*; pub use b::*;", "use crate::B;"),
    ] {
        let expected = "crates/x/src: a.rs imports b.rs, and b.rs imports a.rs";
        assert_eq!(circles(root, a), [expected], "{a}");
    }
}

#[test]
fn what_is_no_import_makes_no_circle() {
    for (root, a) in [
        (
            "",
            "/// See [`crate::b::B`].\nconst S: &str = \"crate::b::B\";",
        ),
        ("", "#[cfg(test)] mod tests { use crate::b::B; }"),
        ("", "use b::B; pub(crate) struct A;"),
        ("pub use b::*; pub struct Root;", "use crate::Root;"),
        ("pub use b::*; pub use std::fmt;", "use crate::fmt;"),
    ] {
        assert_eq!(circles(root, a), NONE, "{a}");
    }
}

#[test]
fn a_module_and_its_files_are_one_unit() {
    let check = |one, two, other| {
        let files = [
            ("lib.rs", ""),
            ("m/mod.rs", "pub use one::One; use two::Two; struct M;"),
            ("m/one.rs", one),
            ("m/two.rs", two),
            ("other.rs", other),
        ];
        circular_imports(&tree("x", "", &files))
    };
    assert_eq!(
        check("use super::{M, Two};", "use super::M;", "use crate::m::M;"),
        NONE
    );
    assert_eq!(
        check("use super::Two;", "use super::One;", ""),
        ["crates/x/src: m/one.rs imports m/two.rs, and m/two.rs imports m/one.rs"]
    );
    assert_eq!(
        check("use crate::other::Other;", "", "use crate::m::M;"),
        ["crates/x/src: m/one.rs imports other.rs, and other.rs imports m/mod.rs"]
    );
}

#[test]
fn kinds_are_alike_and_apart() {
    let check = |more: &[(&str, &str)]| {
        let files = [
            ("lib.rs", "pub use b::B;"),
            ("parts/fleet.rs", ""),
            ("a/mod.rs", "use crate::parts::fleet::Fleet;"),
            ("b/mod.rs", "pub struct B;"),
            ("c/mod.rs", ""),
        ];
        let faults = unlike_kinds(&tree("cloudlab-kinds", "", &[&files, more].concat()));
        faults.join("\n").replace("crates/cloudlab-kinds/src: ", "")
    };
    assert_eq!(check(&[]), "");
    assert_eq!(check(&[("a/x.rs", "")]), "x.rs is only in a");
    assert_eq!(
        check(&[("a/x.toml", ""), ("b/x.toml", "")]),
        "x.toml is missing from c"
    );
    assert_eq!(
        check(&[("c/mod.rs", "use crate::B;")]),
        "c/mod.rs imports b/mod.rs"
    );
    assert_eq!(unlike_kinds(&Tree::default()).len(), 1);
}

#[test]
fn the_facade_is_under_1500_lines() {
    let check = |lines| {
        let (root, nested) = ("\n".repeat(1_000), "\n".repeat(lines));
        oversized_facade(&tree(
            "cloudlab",
            "",
            &[("lib.rs", &root), ("a/b.rs", &nested)],
        ))
    };
    assert_eq!(check(499), NONE);
    assert!(check(500)[0].contains("has 1500 lines"));
    assert_eq!(oversized_facade(&Tree::default()).len(), 1);
}

#[test]
fn dependencies_point_down_or_sideways() {
    let check = |name, manifest| upward_dependencies(&tree(name, manifest, &[]));
    let sound = "dependencies = { sim-core = '1', power-model = '1', serde = '1' }
                 dev-dependencies.cloudlab = '1'";
    assert_eq!(check("topsis", sound), NONE);
    for manifest in [
        "dependencies.job-sched.workspace = true",
        "dependencies.other.package = 'job-sched'",
        "build-dependencies.job-sched = '1'",
        "target.'cfg(unix)'.dependencies.job-sched = '1'",
    ] {
        assert_eq!(
            check("topsis", manifest),
            ["topsis depends on job-sched, which is above it"]
        );
    }
    assert_eq!(check("unheard-of", ""), ["unheard-of is on no floor"]);
}
