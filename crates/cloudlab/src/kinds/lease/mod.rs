//! The `lease` experiment.

mod charts;
mod policies;
mod results;
mod scheduling;
mod workload;

use std::num::NonZeroU32;
use std::path::PathBuf;

use cloud_types::Bytes;
use haizea_lease::{Calendar, Economy, Mix, Record, Replay, Request, Site};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Experiment, Findings, Policies, Registry};
use policies::Scheduler;
use scheduling::Scheduling;
use workload::{Class, Inputs};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The leases: an LWF file, or a job log (.swf, .csv or .txt) whose jobs become best-effort
    /// leases. By default the configuration's `tracefile`, or else synthetic leases.
    workload: Option<PathBuf>,
    /// A Haizea configuration file. Any key that is set here overrides it.
    config: Option<PathBuf>,
    /// A second LWF file, whose leases get 1,000,000 added to their ids.
    injections: Option<PathBuf>,
    /// An XML file with the site, in place of the workload's or the configuration's.
    site: Option<PathBuf>,
    /// So many hosts of one core and 1024 MB, in place of that site.
    hosts: Option<NonZeroU32>,
    /// Classes of host, in place of that site.
    classes: Vec<Class>,
    /// The memory of each VM of a job log, which has one for each processor.
    job_memory: Bytes,
    /// Variants to compare. Each names policies for any of admission, preemption, host selection,
    /// pricing and backfilling, joined by `+`, as in `no-ars+conservative`.
    policies: Option<Policies>,
    /// How leases are scheduled. The defaults are the configuration's; with a workload alone,
    /// Haizea's; and with neither, the paper's scheduler with suspension and migration.
    scheduling: Scheduling,
    /// How economy leases are matched and priced.
    economy: Economy,
    /// The random leases that are run if there is no workload.
    synthetic: Option<Mix>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            workload: None,
            config: None,
            injections: None,
            site: None,
            hosts: None,
            classes: Vec::new(),
            job_memory: Bytes::from_gib(1),
            policies: None,
            scheduling: Scheduling::default(),
            economy: Economy::default(),
            synthetic: None,
        }
    }
}

impl Experiment for Settings {
    const NAME: &str = "lease";
    const ABOUT: &str = "Acceptance, waits and revenue of a lease scheduler";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["workload", "config", "injections", "site"];

    fn register(registry: &mut Registry) {
        policies::register(registry);
    }

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let config = self.configuration(context)?;
        let Inputs {
            site,
            mut requests,
            notes,
        } = self.inputs(&config, context)?;
        let summary = format!("{} leases on {} hosts", requests.len(), site.host_count());
        let base = || Scheduler::new(self, &config, context);
        base()?;
        let mut charts = charts::Charts::default();
        let mut left = self
            .policies
            .as_ref()
            .map_or(1, |policies| policies.labels().count());
        let mut run = |label: &str, scheduler: Scheduler| {
            left -= 1;
            let requests = if left == 0 {
                std::mem::take(&mut requests)
            } else {
                requests.clone()
            };
            let records = self.replay(&site, requests, scheduler, context)?;
            if context.wants_detail() {
                charts.add(label, &site, &records);
            }
            Ok(results::run(label, &site, &records, context.wants_detail()))
        };
        let runs = match &self.policies {
            Some(policies) => {
                context.each_policy(policies, |choice| base()?.varied(choice), run)?
            }
            None => vec![run(Self::NAME, base()?)?],
        };
        Ok(Findings {
            summary,
            runs,
            charts: charts.finish(),
            notes,
            ..Findings::default()
        })
    }
}

impl Settings {
    fn replay(
        &self,
        site: &Site,
        requests: Vec<Request>,
        scheduler: Scheduler,
        context: &Context,
    ) -> Result<Vec<Record>, Error> {
        const REPORTS: u32 = 100;
        let last_arrival = requests
            .last()
            .map(|request| request.arrival)
            .unwrap_or_default();
        let calendar = Calendar::new(site.clone(), scheduler.settings)
            .map_err(|error| Error::setting("scheduling", error))?
            .with_policies(scheduler.policies);
        let source = self.workload.as_ref().or(self.config.as_ref());
        let mut replay = Replay::new(calendar, requests)
            .map_err(|error| {
                source.map_or(Error::setting("synthetic", &error), |path| {
                    Error::input(path, &error)
                })
            })?
            .with_stop(scheduler.stop);
        for share in (1..=REPORTS).map(|report| f64::from(report) / f64::from(REPORTS)) {
            replay.run_until(cloud_types::Time::from_secs_f64(
                last_arrival.as_secs_f64() * share,
            ));
            context.progress(share);
        }
        Ok(replay.finish())
    }
}
