//! The failure log that a scenario names.

use std::path::Path;
use std::sync::Arc;

use cloud_types::{Bytes, HostSpec, Mips, Span, Time};
use failure_model::{Cause, FailureLog, Lifetime, LogFile, MAX_FLEET, generate, read_log};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Error};

const EXAMPLE_HOSTS: u32 = 200;
const EXAMPLE_END: Time = Time::from_days(365);

/// A system's name or number.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a system's name or number")]
pub(crate) enum SystemName {
    Number(u64),
    Name(String),
}

/// A log, and where it came from.
pub(crate) enum Source {
    File { name: String, file: Arc<LogFile> },
    Example(FailureLog),
}

/// How hosts fail unless a scenario says otherwise: the Failure Trace Archive's published fit to
/// the whole Los Alamos log.
pub(crate) fn default_cause() -> Cause {
    let (scale, median) = (Span::from_hours(817), Span::from_mins(63));
    let (shape, sigma) = (0.48, 1.42);
    let uptime = Lifetime::Weibull { shape, scale };
    Cause::new(uptime, Lifetime::Lognormal { median, sigma })
}

impl Source {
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
        Ok(Some(Self::File { name, file }))
    }

    pub(super) fn example(context: &Context, hosts: Option<u32>) -> Result<Self, Error> {
        let hosts = hosts.unwrap_or(EXAMPLE_HOSTS) as usize;
        if !(1..=MAX_FLEET).contains(&hosts) {
            let cause = format!("is {hosts}, but must be 1 to {MAX_FLEET}");
            return Err(Error::setting("hosts", cause));
        }
        let fleet = vec![HostSpec::new(1, Mips(1.0), Bytes(1)); hosts];
        let outages = generate(&[default_cause()], &fleet, EXAMPLE_END, &context.streams());
        let log = outages.and_then(|outages| {
            let seen = |up| if up < EXAMPLE_END { up } else { Time::MAX };
            let records = outages
                .iter()
                .map(|o| (o.host.to_string(), o.down, seen(o.up)));
            FailureLog::new(records)?.with_fleet(hosts)
        });
        (log.map(Self::Example)).map_err(|error| Error::setting("hosts", error))
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::File { name, .. } => name,
            Self::Example(_) => "An example log, drawn with Weibull shape 0.48 and scale 817 h",
        }
    }

    pub(crate) fn log(&self) -> &FailureLog {
        match self {
            Self::File { file, .. } => &file.log,
            Self::Example(log) => log,
        }
    }

    /// What the reader left out or assumed, and whether the fleet's size is in doubt.
    pub(crate) fn notes(&self, fleet_given: bool) -> Vec<String> {
        let Self::File { file, .. } = self else {
            return Vec::new();
        };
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
