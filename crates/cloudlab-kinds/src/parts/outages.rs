//! How hosts fail: the log that a scenario names, and the causes that it lists.

use std::path::Path;
use std::sync::Arc;

use cloud_types::{HostSpec, Span, Time};
use cloudlab_core::{Context, Error};
use failure_model::{Cause, FailureLog, LogFile, Outage, read_log};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A system's name or number.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a system's name or number")]
pub(crate) enum SystemName {
    Number(u64),
    Name(String),
}

/// A failure log, and what to call it.
pub(crate) struct NamedLog {
    pub(crate) name: String,
    file: Arc<LogFile>,
}

/// The outages of `hosts` from `history` before time zero until at least `until`: those of the
/// `failures` key and of the log. With neither, hosts fail as the Los Alamos machines did.
pub(crate) fn assemble(
    context: &Context,
    failures: Option<&[Cause]>,
    log: Option<&NamedLog>,
    hosts: &[HostSpec],
    history: Span,
    until: Time,
) -> Result<Vec<Outage>, Error> {
    let usual = Vec::from_iter(log.is_none().then(Cause::los_alamos));
    let causes = failures.unwrap_or(&usual);
    for (index, cause) in causes.iter().enumerate() {
        (cause.check()).map_err(|error| Error::setting(format!("failures[{index}]"), error))?;
    }
    let log = log.map(NamedLog::log);
    failure_model::assemble(causes, log, hosts, history, until, &context.streams()).map_err(
        |error| match error {
            failure_model::Error::FleetTooLarge { .. } => Error::setting("hosts", error),
            _ => Error::setting("failures", error),
        },
    )
}

impl NamedLog {
    /// Reads the log at `path`, if there is one.
    pub(crate) fn read(
        context: &Context,
        path: Option<&Path>,
        system: Option<&SystemName>,
    ) -> Result<Option<Self>, Error> {
        let system = system.map(|system| match system {
            SystemName::Number(number) => number.to_string(),
            SystemName::Name(name) => name.trim().to_owned(),
        });
        let Some(path) = path else {
            let error = || Error::setting("system", "there is no log to choose a system from");
            return system.map_or(Ok(None), |_| Err(error()));
        };
        let parse = |text: &str| read_log(text, system.as_deref());
        let file = context.read_text(path, &format!("{system:?}"), parse)?;
        let mut name = path.file_name().unwrap_or_default().display().to_string();
        name.extend(system.map(|system| format!(", system {system}")));
        Ok(Some(Self { name, file }))
    }

    pub(crate) fn log(&self) -> &FailureLog {
        &self.file.log
    }

    /// What the reader left out or assumed, and whether the fleet's size is in doubt.
    pub(crate) fn notes(&self, fleet_given: bool) -> Vec<String> {
        let file = &self.file;
        let mut notes = Vec::new();
        if file.other_systems > 0 {
            let rows = file.other_systems;
            notes.push(format!("Records of other systems were left out: {rows}."));
        }
        if file.without_node > 0 {
            let rows = file.without_node;
            notes.push(format!("Records that name no node were left out: {rows}."));
        }
        if file.assumed_seconds {
            let fix = "For another unit, put it in each heading, as in `down (h)`.";
            notes.push(format!(
                "The log's plain numbers were read as seconds. {fix}"
            ));
        }
        if !fleet_given && file.log.stated_fleet().is_none() {
            let named = file.log.nodes().len();
            notes.push(format!(
                "The fleet is taken to be the nodes that failed: {named}. \
                 Give --hosts to count those that never did."
            ));
        }
        notes
    }
}
