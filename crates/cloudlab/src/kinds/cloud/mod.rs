//! The `cloud` experiment: every layer on one clock.

mod charts;
mod classes;
mod machinery;
mod policies;
mod results;
mod workload;

use std::path::PathBuf;

use cloud_types::{Span, Time};
use failure_model::Cause;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use whole_cloud::{Cloud, JobDemand, LeaseDemand, Report, Status};

use self::classes::ClassKeys;
use self::machinery::{Machinery, Offers, Supply};
use super::consolidate::energy::Accounting;
use super::failures::SystemName;
use crate::{Context, Error, Experiment, Findings, Policies, Registry};

/// The points of the charts and of the `timeline` table, after the one at zero.
const SAMPLES: u32 = 336;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The variants to compare. Each is `full`, `plain`, `plain-LAYER`, or a lease admission or
    /// preemption policy, host ranking, queue order or balancing policy that replaces the usual
    /// one. Join several with `+`. By default `full`, and each layer plain in turn.
    policies: Option<Policies>,
    /// The time simulated. By default 3 d, or as long as the files' leases and jobs need.
    duration: Option<Span>,
    /// The number of hosts, shared among the classes in proportion to their counts.
    hosts: Option<u32>,
    /// The backups of each VM. They take slots, so fewer VMs are on offer.
    backups: u32,
    /// An LWF file of leases, in place of `leases`. Its site is not used.
    workload: Option<PathBuf>,
    /// A job log, in place of `jobs`: SWF, the output of `sacct --parsable2`, or a CSV job list.
    trace: Option<PathBuf>,
    /// Outages to replay: a CSV of node, down and up, the Los Alamos CSV or the InfiniteHBD JSON.
    failure_log: Option<PathBuf>,
    /// Which system to read, from a failure log of several.
    system: Option<SystemName>,
    /// The random leases.
    leases: LeaseDemand,
    /// The random jobs.
    jobs: JobDemand,
    /// How classes are priced and ranked for economy leases.
    offers: Offers,
    /// How hard VMs are packed.
    supply: Supply,
    /// How hosts, backups and shared cores behave.
    datacenter: Machinery,
    /// PUE, price and carbon. Here a kilowatt-hour costs 0.15 and emits 300 g by default.
    energy: Accounting,
    /// The ways in which hosts fail, beside those in the log. With neither, hosts fail as the
    /// Los Alamos machines did; an empty list means never.
    failures: Option<Vec<Cause>>,
    /// The classes of host, and the VMs that they are let as.
    classes: Vec<ClassKeys>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policies: None,
            duration: None,
            hosts: None,
            backups: 1,
            workload: None,
            trace: None,
            failure_log: None,
            system: None,
            leases: LeaseDemand::default(),
            jobs: JobDemand::default(),
            offers: Offers::default(),
            supply: Supply::default(),
            datacenter: Machinery::default(),
            energy: Accounting::default(),
            failures: None,
            classes: classes::usual(),
        }
    }
}

/// One variant's run.
struct Simulated {
    label: String,
    report: Report,
    /// Empty unless detail is wanted.
    timeline: Vec<Status>,
}

impl Experiment for Settings {
    const NAME: &str = "cloud";
    const ABOUT: &str = "Leases, supply, jobs, power and failures as one system";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &[
        "workload",
        "trace",
        "failure_log",
        "energy.price_file",
        "energy.carbon_file",
    ];

    fn register(registry: &mut Registry) {
        policies::register(registry);
    }

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let site = classes::site(context, &self.classes, self.hosts)?;
        let mut notes = Vec::new();
        let (workload, end) = self.workload(context, &site, &mut notes)?;
        let settings = self.datacenter.to_settings(context, &self.energy)?;
        self.supply.check(end)?;
        let runs = context.each_policy(
            &self.policies.clone().unwrap_or_else(policies::usual),
            |choice| policies::layers(choice, self),
            |label, layers| {
                let cloud = Cloud::new(&site, &workload, layers, settings.clone());
                let cloud = cloud.map_err(|error| self.blame(error))?;
                simulate(context, label, cloud, end).map_err(|error| self.blame(error))
            },
        )?;

        notes.extend(results::notes(&runs));
        let detail = context.wants_detail();
        let first = &runs[0].report;
        Ok(Findings {
            summary: format!(
                "{} leases, {} jobs and {} outages on {} hosts for {}",
                first.leases.len(),
                first.jobs.len(),
                first.outages.len(),
                site.host_count(),
                end
            ),
            charts: if detail {
                charts::of(&runs)
            } else {
                Vec::new()
            },
            runs: runs
                .iter()
                .map(|run| results::run(run, &site, &self.classes, detail))
                .collect(),
            notes,
            ..Findings::default()
        })
    }
}

impl Settings {
    /// Finds the file or table that a layer's complaint is about.
    fn blame(&self, error: whole_cloud::Error) -> Error {
        use whole_cloud::Error::{Balance, Leases, Queue, Supply};
        match (&error, &self.workload, &self.trace) {
            (Leases(_), Some(path), _) => Error::input(path, error),
            (Leases(_), None, _) => Error::setting("leases", error),
            (Queue(_) | Balance(_), _, Some(path)) => Error::input(path, error),
            (Queue(_) | Balance(_), _, None) => Error::setting("jobs", error),
            (Supply(_), ..) => Error::setting("classes", error),
            _ => Error::failed(error),
        }
    }
}

fn simulate(
    context: &Context,
    label: &str,
    mut cloud: Cloud,
    end: Time,
) -> Result<Simulated, whole_cloud::Error> {
    let mut timeline = Vec::new();
    for share in (0..=SAMPLES).map(|sample| f64::from(sample) / f64::from(SAMPLES)) {
        cloud.run_until(end.min(Time::ZERO + (end - Time::ZERO).mul_f64(share)))?;
        timeline.extend(context.wants_detail().then(|| cloud.status()));
        context.progress(share);
    }
    Ok(Simulated {
        label: label.to_owned(),
        report: cloud.finish(end)?,
        timeline,
    })
}

/// Blames a value that is out of range on the key of its name in `table`, and else on the table.
fn in_table(table: &str, error: whole_cloud::Error) -> Error {
    match error {
        whole_cloud::Error::OutOfRange { name, value, range } if !name.contains(' ') => {
            Error::setting(
                format!("{table}.{name}"),
                format!("it is {value}, but must be {range}"),
            )
        }
        error => Error::setting(table, error),
    }
}
