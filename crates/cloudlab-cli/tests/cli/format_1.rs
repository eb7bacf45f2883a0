//! The files in `tests/fixtures/format-1`, which the first release wrote. Never change them.

use std::fs;
use std::path::{Path, PathBuf};

use cloudlab::{Outcome, Scenario};
use serde_json::Value;

use crate::sandbox::Sandbox;

/// The stored values that are wrong: the file, the place in it, and the right value.
const CORRECTIONS: [(&str, &str, f64); 1] = [
    // No lease's slowdown is below 1.
    (
        "lease.json",
        "/runs/0/metrics/mean_slowdown",
        2.656074487140135,
    ),
];

#[test]
fn scenarios_and_results_open_whole() {
    let json = |toml: &str| serde_json::to_value(toml.parse::<toml::Table>().unwrap()).unwrap();
    for (scenario, results) in fixtures() {
        let reopened = Scenario::load(&scenario).unwrap().to_toml().unwrap();
        let stored = fs::read_to_string(&scenario).unwrap();
        assert_keeps(&json(&reopened), &json(&stored), &name(&scenario));

        let reopened = serde_json::from_str(&Outcome::load(&results).unwrap().to_json()).unwrap();
        assert_keeps(&reopened, &read_json(&results), &name(&results));
    }
}

#[test]
fn scenarios_give_their_stored_results() {
    for (scenario, results) in fixtures() {
        let sandbox = Sandbox::new();
        sandbox.write("stored.toml", fs::read(scenario).unwrap());
        let mut stored = read_json(&results);
        stored["provenance"]["version"] = env!("CARGO_PKG_VERSION").into();
        for (file, place, right) in CORRECTIONS {
            if file == name(&results) {
                *stored.pointer_mut(place).unwrap() = right.into();
            }
        }
        // Notes are advice, which a later release may add to.
        stored.as_object_mut().unwrap().remove("notes");
        assert_keeps(&sandbox.json("run stored.toml"), &stored, &name(&results));
    }
}

/// Each stored scenario, with its results.
fn fixtures() -> Vec<(PathBuf, PathBuf)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let pairs: Vec<_> = (fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "json"))
        .map(|results| (results.with_extension("toml"), results))
        .collect();
    assert!(!pairs.is_empty());
    pairs
}

/// Checks that `whole` has every key of `part`, with the same value.
fn assert_keeps(whole: &Value, part: &Value, place: &str) {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => {
            for (key, part) in part {
                let whole = whole
                    .get(key)
                    .unwrap_or_else(|| panic!("{place}: no {key}"));
                assert_keeps(whole, part, &format!("{place}/{key}"));
            }
        }
        (Value::Array(whole), Value::Array(part)) => {
            assert_eq!(whole.len(), part.len(), "the length of {place}");
            for (index, (whole, part)) in whole.iter().zip(part).enumerate() {
                assert_keeps(whole, part, &format!("{place}/{index}"));
            }
        }
        _ => assert_eq!(whole, part, "{place}"),
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn name(path: &Path) -> String {
    path.file_name().unwrap().display().to_string()
}
