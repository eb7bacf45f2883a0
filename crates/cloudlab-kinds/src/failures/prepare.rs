//! The log to fit: a file, or an example.

use cloud_types::{Bytes, HostSpec, Mips, Span, Time};
use cloudlab_core::{Context, Error};
use failure_model::{Cause, FailureLog, MAX_FLEET, generate};

use super::settings::Settings;
use crate::parts::checks::out_of_range;
use crate::parts::outages::NamedLog;

const EXAMPLE_NAME: &str = "An example log, drawn with Weibull shape 0.48 and scale 817 h";
const EXAMPLE_HOSTS: usize = 200;
const EXAMPLE_END: Time = Time::from_days(365);

pub(super) struct Setup {
    pub(super) name: String,
    pub(super) log: FailureLog,
    pub(super) notes: Vec<String>,
    pub(super) detail: bool,
}

impl Setup {
    pub(super) fn new(settings: Settings, context: &Context) -> Result<Self, Error> {
        let (key, hosts) = match (settings.hosts, &settings.fleet) {
            (None, Some(fleet)) => ("fleet", Some(fleet.load(context)?.count()?)),
            (hosts, _) => ("hosts", hosts.map(|hosts| hosts as usize)),
        };
        let named = NamedLog::read(context, settings.log.as_deref(), settings.system.as_ref())?;
        let (mut log, notes, name) = match named {
            Some(mut named) => {
                let window = named.window(context, Span::ZERO)?;
                named.cut(window.from.max(Time::ZERO), window.to);
                (
                    named.log().clone(),
                    named.notes(hosts.is_some()),
                    named.name,
                )
            }
            None => {
                let log = example(context, hosts)?;
                let window = context.window("the example", Time::ZERO..=log.end(), None)?;
                (
                    log.within(window.from, window.to),
                    Vec::new(),
                    EXAMPLE_NAME.to_owned(),
                )
            }
        };
        if let Some(hosts) = hosts {
            log = log
                .with_fleet(hosts)
                .map_err(|error| Error::setting(key, error))?;
        }
        Ok(Self {
            name,
            log,
            notes,
            detail: context.wants_detail(),
        })
    }
}

fn example(context: &Context, hosts: Option<usize>) -> Result<FailureLog, Error> {
    let hosts = hosts.unwrap_or(EXAMPLE_HOSTS);
    if !(1..=MAX_FLEET).contains(&hosts) {
        return Err(out_of_range("hosts", hosts, &format!("1 to {MAX_FLEET}")));
    }
    let fleet = vec![HostSpec::new(1, Mips(1.0), Bytes(1)); hosts];
    let outages = generate(
        &[Cause::los_alamos()],
        &fleet,
        EXAMPLE_END,
        &context.streams(),
    );
    let log = outages.and_then(|outages| {
        let seen = |up| if up < EXAMPLE_END { up } else { Time::MAX };
        let records = outages
            .iter()
            .map(|o| (o.host.to_string(), o.down, seen(o.up)));
        FailureLog::new(records)?.with_fleet(hosts)
    });
    log.map_err(|error| Error::setting("hosts", error))
}
