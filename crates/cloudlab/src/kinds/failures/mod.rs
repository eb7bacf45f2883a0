//! The `failures` experiment: distributions fitted to a log of outages.

mod fits;
mod source;

use std::path::PathBuf;

use cloud_types::Span;
use failure_model::{FailureLog, Fit, Lifetime, Sample};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) use self::source::{Source, SystemName, default_cause};
use crate::{Context, Error, Experiment, Findings, Metric, Run, Value};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A CSV of node, down and up; the Los Alamos CSV; or the InfiniteHBD JSON. Without one, a
    /// log is drawn from a model as an example.
    log: Option<PathBuf>,
    /// Which system to read, from a log of several.
    system: Option<SystemName>,
    /// The size of the fleet, with the hosts that never failed. It changes availability, not the
    /// fits. By default it is what the log states, or else the number of nodes that it names.
    hosts: Option<u32>,
}

impl Experiment for Settings {
    const NAME: &str = "failures";
    const ABOUT: &str = "Distributions of uptime and repair time, fitted to a log of outages";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["log"];

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let source = match Source::read(context, self.log.as_deref(), self.system.as_ref())? {
            Some(source) => source,
            None => Source::example(context, self.hosts)?,
        };
        let mut notes = source.notes(self.hosts.is_some());
        let log = match self.hosts {
            Some(hosts) => (source.log().clone().with_fleet(hosts as usize))
                .map_err(|error| Error::setting("hosts", error))?,
            None => source.log().clone(),
        };
        let (uptimes, repairs) = (log.uptimes(), log.repairs());
        let (uptime_fits, repair_fits) = (Fit::all(&uptimes), Fit::all(&repairs));
        notes.extend(fits::remarks(&uptimes, &uptime_fits));

        let mut charts = Vec::new();
        if context.wants_detail() {
            charts.extend(fits::uptime_chart(&uptimes, &uptime_fits));
            charts.extend(fits::repair_chart(&repairs, &repair_fits));
        }
        let metrics = metrics(&log, &uptimes, &repairs);
        let table = fits::table(&uptimes, &repairs);
        Ok(Findings {
            summary: format!(
                "{}: {} outages on {} of {} hosts in {:.1} days",
                source.name(),
                log.outages().len(),
                log.nodes().len(),
                log.fleet(),
                log.end().as_hours_f64() / 24.0,
            ),
            runs: vec![Run::new(Self::NAME, metrics).with_tables([table])],
            charts,
            notes,
            snippets: Vec::from_iter(fits::snippet(&uptime_fits, &repair_fits)),
        })
    }
}

fn metrics(log: &FailureLog, uptimes: &Sample, repairs: &Sample) -> Vec<Metric> {
    let (shape, scale) = match Fit::weibull(uptimes).map(|fit| fit.lifetime) {
        Ok(Lifetime::Weibull { shape, scale }) => (Some(shape), Some(scale.as_hours_f64())),
        _ => (None, None),
    };
    let fitted = |value| Value::or_undefined(value, "too few nodes failed again after a repair");
    let median = repairs.median_event().map(Span::as_hours_f64);
    let median = Value::or_undefined(median, "no repair took any time");
    let availability = Value::or_undefined(log.availability(), "the log covers no time");
    let (ended, censored) = (uptimes.events().len(), uptimes.censored().len());
    vec![
        Metric::new("weibull_shape", "Weibull shape of uptimes", fitted(shape)),
        Metric::new("weibull_scale_h", "Weibull scale of uptimes", fitted(scale)).with_unit("h"),
        Metric::new("median_repair_h", "Median repair", median).with_unit("h"),
        Metric::new("host_availability", "Host availability", availability).fraction(),
        Metric::new("records", "Records", log.records()),
        Metric::new(
            "outages",
            "Outages, with overlaps merged",
            log.outages().len(),
        ),
        Metric::new("uptimes", "Uptimes that ended", ended),
        Metric::new("censored_uptimes", "Uptimes still running", censored),
    ]
}
