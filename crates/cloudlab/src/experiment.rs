//! What each kind of experiment provides.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toml::Table;

use crate::context::Context;
use crate::error::unknown;
use crate::scenario::Common;
use crate::toml_file::from_table;
use crate::{Error, Findings, Registry, kinds};

/// The settings of one kind of experiment, and how to run it.
pub(crate) trait Experiment: Serialize + DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    /// What it answers, in one line.
    const ABOUT: &'static str;
    /// A commented scenario that runs as it is.
    const TEMPLATE: &'static str;
    /// The dotted keys whose values are paths, or lists of paths.
    const PATHS: &'static [&'static str];

    /// Adds the built-in policies.
    fn register(_registry: &mut Registry) {}

    fn run(&self, context: &Context) -> Result<Findings, Error>;
}

/// A kind of experiment, such as `consolidate` or `jobs`.
#[derive(Debug)]
pub struct Kind {
    name: &'static str,
    about: &'static str,
    template: &'static str,
    pub(crate) paths: &'static [&'static str],
    pub(crate) register: fn(&mut Registry),
    pub(crate) fill_defaults: fn(Table) -> Result<Table, Error>,
    pub(crate) run: fn(Table, &Context) -> Result<Findings, Error>,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Kind {
    pub(crate) const fn of<E: Experiment>() -> Self {
        Self {
            name: E::NAME,
            about: E::ABOUT,
            template: E::TEMPLATE,
            paths: E::PATHS,
            register: E::register,
            fill_defaults: |table| Table::try_from(from_table::<E>(table)?).map_err(Error::failed),
            run: |table, context| from_table::<E>(table)?.run(context),
            schema: E::json_schema,
        }
    }

    /// Every kind.
    pub fn all() -> &'static [Self] {
        &kinds::ALL
    }

    /// The kind called `name`.
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        let mut kinds = Self::all().iter();
        let names = kinds.clone().map(Self::name);
        kinds
            .find(|kind| kind.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::setting("kind", unknown("kind", name, names)))
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it answers, in one line.
    pub fn about(&self) -> &'static str {
        self.about
    }

    /// A commented scenario that runs as it is.
    pub fn template(&self) -> &'static str {
        self.template
    }
}

/// The JSON Schema of scenario files, for editors.
pub fn scenario_schema() -> Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let common = Common::json_schema(&mut generator).to_value();
    let cases: Vec<Value> = Kind::all()
        .iter()
        .map(|kind| {
            let mut settings = (kind.schema)(&mut generator).to_value();
            for (key, schema) in common["properties"].as_object().into_iter().flatten() {
                settings["properties"][key] = schema.clone();
            }
            json!({ "if": { "properties": { "kind": { "const": kind.name } } }, "then": settings })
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
