//! `cargo xtask write-reference`: the page of scenario keys, made from their JSON Schema.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use cloudlab::{Kind, Registry};
use itertools::Itertools;
use serde_json::Value;

use crate::workspace;

const COMMON_KEYS: &[&str] = &[
    "format",
    "kind",
    "seed",
    "time_zone",
    "from",
    "to",
    "warm_up",
    "threads",
    "columns",
    "parameters",
];
const INTRODUCTION: &str = "\
# Scenario keys and policies

Every key of every kind, and every built-in policy. [Scenarios](scenarios.md) says how they are
written. `cargo xtask write-reference` makes this page from the source.
";

pub(crate) fn write() -> Result<()> {
    Ok(fs::write(path(), page())?)
}

fn path() -> PathBuf {
    workspace::root().join("docs/reference.md")
}

fn page() -> String {
    let schema = cloudlab::scenario_schema();
    let cases = schema["allOf"].as_array().into_iter().flatten();
    let mut keys = Keys {
        schema: &schema,
        text: INTRODUCTION.to_owned(),
        listed: Vec::new(),
    };
    for (kind, case) in Kind::all().iter().zip(cases) {
        keys.text += &format!("\n## {}\n\n{}.\n\n", kind.name(), kind.about());
        keys.text += "| Key | Default | Meaning |\n|---|---|---|\n";
        keys.list(kind.name(), "", &case["then"]);
    }
    let mut text =
        keys.text + "\n## Policies\n\n| Decision | Name | What it does |\n|---|---|---|\n";
    for policy in Registry::new().policies() {
        text += &format!(
            "| {} | `{}` | {} |\n",
            policy.role,
            policy.name,
            cell(&policy.about)
        );
    }
    text
}

struct Keys<'a> {
    schema: &'a Value,
    text: String,
    /// Tables whose keys have been listed, and where.
    listed: Vec<(&'a Value, String)>,
}

impl<'a> Keys<'a> {
    fn list(&mut self, kind: &str, prefix: &str, table: &'a Value) {
        for (name, property) in table["properties"].as_object().into_iter().flatten() {
            let key = format!("{prefix}{name}");
            if COMMON_KEYS.contains(&key.as_str()) || property["deprecated"] == true {
                continue;
            }
            let forms = self.forms(property);
            let mut meaning = cell(property["description"].as_str().unwrap_or_default());
            let choices = choices(&forms);
            if !choices.is_empty() {
                meaning += &format!(" One of {choices}.");
            }
            let mut unlisted = Vec::new();
            for &form in forms.iter().filter(|form| form["properties"].is_object()) {
                match self.listed.iter().find(|(known, _)| *known == form) {
                    Some((_, place)) => meaning += &format!(" Its keys are those of {place}."),
                    None => unlisted.push(form),
                }
            }
            let default = match &property["default"] {
                Value::Null | Value::Object(_) => String::new(),
                Value::Array(items) if items.iter().all(Value::is_object) => String::new(),
                value => format!("`{value}`"),
            };
            self.text += &format!("| `{key}` | {default} | {} |\n", meaning.trim());
            let is_list = forms.iter().any(|form| form["items"].is_object());
            let prefix = format!("{key}{}.", if is_list { "[]" } else { "" });
            for form in unlisted {
                self.listed
                    .push((form, format!("`{key}` in [{kind}](#{kind})")));
                self.list(kind, &prefix, form);
            }
        }
    }

    /// A schema and all that it refers to: its definition, its alternatives and its items.
    fn forms(&self, schema: &'a Value) -> Vec<&'a Value> {
        let pointer = schema["$ref"]
            .as_str()
            .map(|name| name.trim_start_matches('#'));
        let definition = pointer.and_then(|pointer| self.schema.pointer(pointer));
        let alternatives = ["allOf", "anyOf", "oneOf"].into_iter();
        let inner = (alternatives
            .filter_map(|key| schema[key].as_array())
            .flatten())
        .chain(definition)
        .chain(schema.get("items"));
        std::iter::once(schema)
            .chain(inner.flat_map(|inner| self.forms(inner)))
            .collect()
    }
}

fn choices(forms: &[&Value]) -> String {
    forms
        .iter()
        .flat_map(|form| {
            form["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .chain(form.get("const"))
        })
        .filter_map(Value::as_str)
        .map(|choice| format!("`{choice}`"))
        .join(", ")
}

fn cell(text: &str) -> String {
    text.split_whitespace().join(" ").replace('|', "\\|")
}

#[test]
fn the_reference_is_current() {
    let stored = fs::read_to_string(path()).unwrap().replace("\r\n", "\n");
    assert!(stored == page(), "run `cargo xtask write-reference`");
}
