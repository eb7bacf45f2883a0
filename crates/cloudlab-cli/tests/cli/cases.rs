//! Small ordinary inputs with their right answers: a folder each, in `tests/cases`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

/// A folder's `case.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// What is special about the input.
    about: String,
    /// The arguments, run from the folder.
    command: String,
    /// Metrics of the first run. A list allows any of its values.
    right: Option<toml::Table>,
    /// A word of the message, if a refusal is right as well.
    refusal: Option<String>,
}

#[test]
fn every_case_is_right() {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let folders: Vec<_> = folders.map(|entry| entry.unwrap().path()).collect();
    let wrong = |folder: &Path| {
        let case = toml::from_str(&fs::read_to_string(folder.join("case.toml")).unwrap()).unwrap();
        let fault = fault(folder, &case)?;
        Some(format!("{}: {} But {fault}", folder.display(), case.about))
    };
    let faults: Vec<String> = folders.iter().filter_map(|folder| wrong(folder)).collect();
    assert!(
        !folders.is_empty() && faults.is_empty(),
        "{}",
        faults.join("\n")
    );
}

fn fault(folder: &Path, case: &Case) -> Option<String> {
    let ended = Command::new(env!("CARGO_BIN_EXE_cloudlab"))
        .current_dir(folder)
        .args(shlex::split(&case.command).unwrap())
        .arg("--json")
        .output()
        .unwrap();
    if !ended.status.success() {
        let message = String::from_utf8_lossy(&ended.stderr);
        // The word must be in the cause, and not merely in a path.
        let cause = message.replace(folder.to_str().unwrap(), "");
        let cause = cause
            .split(' ')
            .filter(|word| !word.starts_with('/'))
            .collect::<String>();
        let is_fair = |word: &String| cause.to_lowercase().contains(&word.to_lowercase());
        let is_fair = ended.status.code() == Some(2) && case.refusal.as_ref().is_some_and(is_fair);
        return (!is_fair).then(|| message.into_owned());
    }
    let Some(right) = &case.right else {
        return Some("it is accepted".to_owned());
    };
    let results: Value = serde_json::from_slice(&ended.stdout).unwrap();
    right.iter().find_map(|(key, right)| {
        let found = &results["runs"][0]["metrics"][key];
        let is_near = |right: &toml::Value| {
            let right: f64 = right.clone().try_into().unwrap();
            (found.as_f64()).is_some_and(|found| (found - right).abs() <= 1e-4 * right.abs() + 1e-9)
        };
        let allowed = right
            .as_array()
            .map_or(std::slice::from_ref(right), Vec::as_slice);
        (!allowed.iter().any(is_near)).then(|| format!("{key} is {found}, not {right}"))
    })
}
