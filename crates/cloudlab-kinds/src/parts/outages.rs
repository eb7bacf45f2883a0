//! How hosts fail: the log that a scenario names, and the causes that it lists.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cloud_types::{HostSpec, Span, Time};
use cloudlab_core::{Context, Error, Window};
use failure_model::{Cause, FailureLog, LogFile, Machines, Outage, read_log_with};
use itertools::Itertools;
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
    path: PathBuf,
    file: Arc<LogFile>,
    /// The part that is run, if that is not all.
    part: Option<FailureLog>,
    /// How long before the log that part begins.
    lead: Span,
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
    assemble_on(context, failures, log, Machines::new(hosts), history, until)
}

/// As [`assemble`], for hosts that may have racks.
pub(crate) fn assemble_on(
    context: &Context,
    failures: Option<&[Cause]>,
    log: Option<&NamedLog>,
    machines: Machines,
    history: Span,
    until: Time,
) -> Result<Vec<Outage>, Error> {
    let usual = Vec::from_iter(log.is_none().then(Cause::los_alamos));
    let causes = failures.unwrap_or(&usual);
    for (index, cause) in causes.iter().enumerate() {
        (cause.check()).map_err(|error| Error::setting(format!("failures[{index}]"), error))?;
    }
    let log = log.map(NamedLog::log);
    machines
        .assemble(causes, log, history, until, &context.streams())
        .map_err(|error| match error {
            failure_model::Error::FleetTooLarge { .. } => Error::setting("hosts", error),
            _ => Error::setting("failures", error),
        })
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
        let file = context.read_table(path, &format!("{system:?}"), |input, options| {
            read_log_with(input, system.as_deref(), options)
        })?;
        let mut name = path.file_name().unwrap_or_default().display().to_string();
        name.extend(system.map(|system| format!(", system {system}")));
        Ok(Some(Self {
            name,
            path: path.to_owned(),
            file,
            part: None,
            lead: Span::ZERO,
        }))
    }

    /// The log, as far as it has been [cut](Self::cut).
    pub(crate) fn log(&self) -> &FailureLog {
        self.part.as_ref().unwrap_or(&self.file.log)
    }

    /// Lays the log on the scenario's calendar. Unless the user says otherwise, the run starts
    /// `history` into it.
    pub(crate) fn window(&self, context: &Context, history: Span) -> Result<Window, Error> {
        let (end, origin) = (self.file.log.end(), self.file.origin);
        if origin.is_some() {
            return context.window(&self.path, Time::ZERO + history..=end, origin);
        }
        let mut window = context.window(&self.path, Time::ZERO..=end - history, None)?;
        window.from += history;
        window.to = window.to.map(|to| to + history);
        Ok(window)
    }

    /// Keeps the part from `from`, which becomes time zero, to `to`.
    pub(crate) fn cut(&mut self, from: Time, to: Option<Time>) {
        self.lead = Time::ZERO - from;
        let is_whole = from == Time::ZERO && to.is_none();
        self.part = (!is_whole).then(|| self.file.log.clone().within(from, to));
    }

    /// Says how many hosts the log covers, with those that never failed.
    pub(crate) fn set_fleet(&mut self, hosts: usize) -> Result<(), Error> {
        let log = self.log().clone().with_fleet(hosts);
        self.part = Some(log.map_err(|error| Error::setting("hosts", error))?);
        Ok(())
    }

    /// Refuses a run of `length` that starts at `from` on the log's clock, and shares no time with
    /// it. A log is taken to cover the time from its first failure to its last record.
    pub(crate) fn check_meets(
        &self,
        context: &Context,
        from: Time,
        length: Span,
    ) -> Result<(), Error> {
        let end = self.file.log.end();
        if from <= end && from + length > Time::ZERO {
            return Ok(());
        }
        let [start, end, from, to] = [Time::ZERO, end, from, from + length].map(|time| {
            let date = |origin| context.time_zone().format(origin + (time - Time::ZERO));
            self.file.origin.map_or_else(|| time.to_string(), date)
        });
        let cause = format!(
            "its outages cover {start} to {end}, but the run is from {from} to {to}; give a log \
             of that time, or the `[[failures]]` that `cloudlab failures` fits to this one"
        );
        Err(Error::input(&self.path, cause))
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
        if !file.other_states.is_empty() {
            let mut counts = (file.other_states.iter()).map(|(state, n)| format!("{n} {state}"));
            let counts = counts.join(", ");
            notes.push(format!(
                "Events that are not outages were left out: {counts}."
            ));
        }
        if self.lead > Span::ZERO {
            let days = self.lead.as_hours_f64() / 24.0;
            notes.push(format!(
                "The log's first failure is {days:.1} days in; it adds no earlier one."
            ));
        }
        if file.assumed_one_node {
            notes.push("The log names no nodes, so every outage is taken to be of one.".to_owned());
        }
        if file.assumed_seconds {
            let fix = "For another unit, put it in each heading, as in `down (h)`.";
            notes.push(format!(
                "The log's plain numbers were read as seconds. {fix}"
            ));
        }
        if !fleet_given && !file.assumed_one_node && file.log.stated_fleet().is_none() {
            let named = file.log.nodes().len();
            notes.push(format!(
                "The fleet is taken to be the nodes that failed: {named}. \
                 Give --hosts to count those that never did."
            ));
        }
        notes
    }
}
