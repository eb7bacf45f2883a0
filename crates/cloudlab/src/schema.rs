//! The JSON Schema of scenario files.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::Kind;
use crate::common::Common;

/// The JSON Schema of scenario files, for editors.
pub fn scenario_schema() -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let common = Common::json_schema(&mut generator).to_value();
    let cases: Vec<Value> = Kind::all()
        .iter()
        .map(|kind| {
            let mut settings = (kind.0.schema)(&mut generator).to_value();
            for (key, schema) in common["properties"].as_object().into_iter().flatten() {
                settings["properties"][key] = schema.clone();
            }
            json!({ "if": { "properties": { "kind": { "const": kind.name() } } }, "then": settings })
        })
        .collect();
    let names: Vec<&str> = Kind::all().iter().map(Kind::name).collect();
    json!({
        "$schema": generator.settings().meta_schema,
        "title": "cloudlab scenario",
        "type": "object",
        "required": ["kind"],
        "properties": { "kind": { "enum": names } },
        "allOf": cases,
        "definitions": generator.take_definitions(true),
    })
}
