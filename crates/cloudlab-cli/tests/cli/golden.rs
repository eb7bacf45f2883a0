//! Everything that `--out` writes, compared with the files in `tests/golden/expected`.
//!
//! `UPDATE_GOLDEN=1` rewrites those files. `GOLDEN_COMMAND` names another build to run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use xxhash_rust::xxh3::xxh3_128;

use crate::sandbox::Sandbox;

/// The folders of cases, and the subcommand that runs those of each.
const CASES: [(&str, &str); 2] = [("scenarios", "run"), ("studies", "sweep")];

/// Texts by their paths, which are relative and written with `/`.
type Files = BTreeMap<String, String>;

#[test]
fn every_file_has_the_recorded_bytes() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let golden = golden.canonicalize().unwrap();
    let mut actual = Files::new();
    for (folder, subcommand) in CASES {
        for file in read_tree(&golden.join(folder)).keys() {
            let case = file.trim_end_matches(".toml");
            let on = |threads| record(&golden, subcommand, &format!("{folder}/{file}"), threads);
            let files = on("1");
            assert!(on("2") == files, "{case} differs on two threads");
            for (name, text) in files {
                actual.insert(format!("{case}/{name}"), text);
            }
        }
    }

    let expected = golden.join("expected");
    if env::var_os("UPDATE_GOLDEN").is_some() {
        write_tree(&expected, &actual);
    }
    let differences = differences(&read_tree(&expected), &actual);
    assert!(
        differences.is_empty(),
        "{}\n{} golden files differ. If that is meant, run this test with UPDATE_GOLDEN=1.",
        differences.join("\n"),
        differences.len()
    );
}

/// What one case writes and prints, in a form that is the same in any folder.
fn record(golden: &Path, subcommand: &str, file: &str, threads: &str) -> Files {
    let sandbox = Sandbox::new();
    let program = env::var_os("GOLDEN_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_cloudlab").into());
    let ended = Command::new(program)
        .current_dir(sandbox.path("."))
        .arg(subcommand)
        .arg(golden.join(file))
        .args(["--out", "out", "--threads", threads])
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&ended.stderr);
    assert!(ended.status.success(), "{file}: {message}");

    let mut written = read_tree(&sandbox.path("out"));
    written.insert(
        "stdout.txt".into(),
        String::from_utf8(ended.stdout).unwrap(),
    );
    // The hidden files hold digests of absolute paths and of the executable.
    written.retain(|name, _| !name.starts_with('.'));

    let folder = golden.to_str().unwrap();
    let scenario = written.get("scenario.toml").map(|text| escape(text));
    let (mut files, mut digests) = (Files::new(), String::new());
    for (name, mut text) in written {
        // A new key then shows as a line of scenario.toml, and leaves the report's digest alone.
        if let Some(scenario) = scenario.as_ref().filter(|_| name == "report.html") {
            text = text.replace(scenario, "$SCENARIO");
        }
        let text = text.replace(folder, "$GOLDEN");
        let text = text.replace(&escape(folder), "$GOLDEN");
        if name.ends_with(".svg") || name.ends_with(".html") {
            digests += &format!("{:032x} {name}\n", xxh3_128(text.as_bytes()));
        } else {
            files.insert(name, text);
        }
    }
    files.insert("digests.txt".into(), digests);
    files
}

/// `text` as a report has it.
fn escape(text: &str) -> String {
    let entities = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("'", "&#x27;"),
        ("/", "&#x2f;"),
    ];
    (entities.iter()).fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}

fn differences(expected: &Files, actual: &Files) -> Vec<String> {
    let names: BTreeSet<&String> = expected.keys().chain(actual.keys()).collect();
    let difference = |name| match (expected.get(name), actual.get(name)) {
        (Some(expected), Some(actual)) => {
            first_difference(expected, actual).map(|lines| format!("{name}, {lines}"))
        }
        (Some(_), None) => Some(format!("{name} is no longer written")),
        (None, _) => Some(format!("{name} is new")),
    };
    names.into_iter().filter_map(difference).collect()
}

fn first_difference(expected: &str, actual: &str) -> Option<String> {
    let (mut expected, mut actual) = (expected.split_inclusive('\n'), actual.split_inclusive('\n'));
    let mut number = 0;
    loop {
        number += 1;
        match (expected.next(), actual.next()) {
            (None, None) => return None,
            (old, new) if old == new => {}
            (old, new) => {
                let [old, new] = [old, new].map(|line| line.unwrap_or("(the end)").trim_end());
                return Some(format!("line {number}:\n  - {old}\n  + {new}"));
            }
        }
    }
}

fn read_tree(root: &Path) -> Files {
    let mut files = Files::new();
    let mut pending = vec![PathBuf::from(root)];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|e| e.unwrap().path()));
        } else {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap();
            files.insert(name.replace('\\', "/"), fs::read_to_string(&path).unwrap());
        }
    }
    files
}

fn write_tree(root: &Path, files: &Files) {
    if root.exists() {
        fs::remove_dir_all(root).unwrap();
    }
    for (name, text) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}
