//! What holds for every kind of experiment.

use std::fs;
use std::path::Path;

use cloudlab::{Kind, Outcome, Scenario};
use serde_json::Value;

use crate::sandbox::Sandbox;

fn new_runs_and_its_results_rerun(kind: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("new.toml", sandbox.run(&format!("new {kind}")));
    let printed = sandbox.run("run new.toml --json --out out");
    assert_eq!(sandbox.read("out/results.json"), printed);
    assert!(sandbox.read("out/report.html").contains("<svg"));

    let results: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        (&results["format"], &results["kind"]),
        (&1.into(), &kind.into())
    );
    assert!(!results["runs"].as_array().unwrap().is_empty());
    assert_eq!(
        sandbox.run("run out/scenario.toml --json"),
        printed,
        "with or without detail"
    );

    let stored = Outcome::load(sandbox.path("out/results.json")).unwrap();
    assert_eq!(stored.to_json(), printed);
    assert!(
        sandbox
            .run("show out/results.json")
            .starts_with(&stored.summary)
    );
}

macro_rules! for_each_kind {
    ($($kind:ident),*) => {
        $(
            #[test]
            fn $kind() {
                new_runs_and_its_results_rerun(stringify!($kind));
            }
        )*

        #[test]
        fn no_kind_is_left_out() {
            let kinds: Vec<&str> = Kind::all().iter().map(Kind::name).collect();
            assert_eq!(kinds, [$(stringify!($kind)),*]);
        }
    };
}

for_each_kind!(
    consolidate,
    supply,
    place,
    failures,
    jobs,
    balance,
    lease,
    rank,
    cloud
);

/// Whether `whole` has every key of `part`, with the same value.
fn keeps(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(whole), Value::Object(part)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|whole| keeps(whole, part))),
        (Value::Array(whole), Value::Array(part)) => {
            whole.len() == part.len() && whole.iter().zip(part).all(|(w, p)| keeps(w, p))
        }
        _ => whole == part,
    }
}

/// These files were written by the first release. Never change them.
#[test]
fn format_1_opens_whole() {
    let json = |toml: &str| serde_json::to_value(toml.parse::<toml::Table>().unwrap()).unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    for kind in Kind::all() {
        let path = fixtures.join(format!("{}.toml", kind.name()));
        let reopened = Scenario::load(&path).unwrap().to_toml().unwrap();
        let stored = fs::read_to_string(&path).unwrap();
        assert!(
            keeps(&json(&reopened), &json(&stored)),
            "{}",
            path.display()
        );

        let path = path.with_extension("json");
        let reopened = serde_json::from_str(&Outcome::load(&path).unwrap().to_json()).unwrap();
        let stored = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        assert!(keeps(&reopened, &stored), "{}", path.display());
    }
}

#[test]
fn the_schema_knows_every_key_that_is_written() {
    let schema: Value = serde_json::from_str(&Sandbox::new().run("schema")).unwrap();
    for (kind, case) in Kind::all().iter().zip(schema["allOf"].as_array().unwrap()) {
        assert_eq!(case["if"]["properties"]["kind"]["const"], kind.name());
        assert_eq!(case["then"]["additionalProperties"], false);
        let full = Scenario::new(kind.name()).unwrap().to_toml().unwrap();
        for key in full.parse::<toml::Table>().unwrap().keys() {
            assert!(
                case["then"]["properties"][key]["description"].is_string(),
                "{key}"
            );
        }
    }
}

#[test]
fn policies_and_completions_are_printed() {
    let sandbox = Sandbox::new();
    let policies = sandbox.run("policies jobs");
    assert!(policies.contains("k-backfill") && !policies.contains("mmt"));
    assert!(sandbox.run("completions bash").contains("--policy"));
    sandbox.refuses("new job", &["did you mean `jobs`"]);
}
