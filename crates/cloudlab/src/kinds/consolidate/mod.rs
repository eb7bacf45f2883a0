//! The `consolidate` experiment. Other kinds share its fleet, physics, energy and policy settings.

pub(crate) mod energy;
pub(crate) mod fleet;
pub(crate) mod physics;
pub(crate) mod policies;
pub(crate) mod results;
mod workload;

use std::path::PathBuf;

use cloud_types::{Span, Time};
use datacenter_sim::workload::{PLANETLAB_VM_TYPES, Workload};
use datacenter_sim::{Controller, Fleet, Results, Simulation, cloudsim};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::energy::Accounting;
use self::fleet::{HostGroup, VmType};
use self::physics::Physics;
use self::workload::Generate;
use crate::{Context, Error, Experiment, Findings, Policies, Registry, Run};

/// The most rows in a chart of load by host.
const HOST_LANES: usize = 800;
/// The most ticks in a run: nineteen years of five minutes.
const MAX_TICKS: f64 = 2e6;
/// The most periods in a time series, and about how many there are by default.
const MAX_PERIODS: f64 = 20_000.0;
const USUAL_PERIODS: usize = 600;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// A folder or file of PlanetLab traces, Bitbrains traces or monitoring data. Without it, a
    /// workload is generated.
    traces: Option<PathBuf>,
    /// The policies to compare: `npa`, `dvfs`, or DETECTOR-SELECTOR such as `lr-mmt`, perhaps
    /// followed by a host choice as in `lr-mmt-ff`.
    policies: Policies,
    /// The rules of the simulation.
    rules: Rules,
    /// The number of hosts, shared among the fleet's groups in proportion to their counts. By
    /// default those counts; with no fleet, 800, or 3 for every 4 generated VMs.
    hosts: Option<usize>,
    /// Cuts the fleet into subnets of this many consecutive hosts.
    hosts_per_subnet: Option<usize>,
    /// The time between the samples of a trace. Samples that have times are averaged over it.
    sample_interval: Span,
    /// The time between a policy's decisions. By default the sample interval.
    tick_interval: Option<Span>,
    /// The step of the charts and the `timeline` table, which changes no metric.
    report_interval: Option<Span>,
    /// The workload, if there are no traces.
    generate: Generate,
    /// How hosts and migrations behave under the `physical` rules.
    datacenter: Physics,
    /// PUE, price and carbon.
    energy: Accounting,
    /// The groups of like hosts. By default HP ProLiant ML110 G4 and G5 in equal numbers.
    fleet: Option<Vec<HostGroup>>,
    /// The sizes of VMs, given to the traces in equal consecutive blocks. What a trace says of its
    /// own size overrides them.
    vm_types: Vec<VmType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Rules {
    /// Memory is enforced, an idle VM stays alive and every second is charged.
    Physical,
    /// CloudSim 4.0's numbers, faults included.
    Cloudsim,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            traces: None,
            policies: Policies::of(&["npa", "dvfs", "thr-mmt", "iqr-mmt", "lr-mmt"]),
            rules: Rules::Physical,
            hosts: None,
            hosts_per_subnet: None,
            sample_interval: Span::from_mins(5),
            tick_interval: None,
            report_interval: None,
            generate: Generate::default(),
            datacenter: Physics::default(),
            energy: Accounting::default(),
            fleet: None,
            vm_types: PLANETLAB_VM_TYPES.map(VmType::from).into(),
        }
    }
}

/// What every policy faces.
struct Stage {
    fleet: Fleet,
    workload: Workload,
    settings: datacenter_sim::Settings,
}

impl Experiment for Settings {
    const NAME: &str = "consolidate";
    const ABOUT: &str = "Energy and SLA of VM consolidation policies on a day of load";
    const TEMPLATE: &str = include_str!("template.toml");
    const PATHS: &[&str] = &["traces", "energy.price_file", "energy.carbon_file"];

    fn register(registry: &mut Registry) {
        policies::register(registry);
        fleet::register_curves(registry);
    }

    fn run(&self, context: &Context) -> Result<Findings, Error> {
        let mut notes = Vec::new();
        let (workload, fleet) = self.workload_and_fleet(context, &mut notes)?;
        let settings = self.simulation_settings(context, &workload)?;
        let stage = Stage {
            fleet,
            workload,
            settings,
        };
        let runs = match self.rules {
            Rules::Physical => self.run_physical(context, &stage, &mut notes)?,
            Rules::Cloudsim => self.run_cloudsim(context, &stage, &mut notes)?,
        };

        let (vms, hosts) = (stage.workload.vms().len(), stage.fleet.host_count());
        let rules = format!("{:?}", self.rules).to_lowercase();
        let end = stage.workload.end();
        let count =
            |count: usize, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let size = format!("{} on {}", count(vms, "VM"), count(hosts, "host"));
        let mut findings = Findings {
            summary: format!("{size} for {end}, under the {rules} rules"),
            notes,
            ..Findings::default()
        };
        if context.wants_detail() {
            findings.charts = results::charts(&runs, hosts);
        }
        for (label, results) in runs {
            let tables = context.wants_detail().then(|| {
                let migrations = results::migrations(&results, &stage.workload);
                [migrations, results::timeline(&results)]
            });
            let run = Run::new(label, results::metrics(&results));
            findings
                .runs
                .push(run.with_tables(tables.into_iter().flatten()));
        }
        Ok(findings)
    }
}

impl Settings {
    fn simulation_settings(
        &self,
        context: &Context,
        workload: &Workload,
    ) -> Result<datacenter_sim::Settings, Error> {
        let length = workload.end() - Time::ZERO;
        for (key, interval, most) in [
            ("tick_interval", self.tick_interval, MAX_TICKS),
            ("report_interval", self.report_interval, MAX_PERIODS),
        ] {
            if interval.is_some_and(|interval| length / interval > most) {
                let cause = format!("this cuts {length} into over {most} steps, the limit");
                return Err(Error::setting(key, cause));
            }
        }
        let settings = (self.datacenter.to_settings("datacenter")?)
            .with_sample_interval(workload.interval())
            .with_meter(self.energy.to_meter(context, "energy")?);
        if !context.wants_detail() {
            return Ok(settings);
        }
        let usual = workload.interval() * workload.intervals().div_ceil(USUAL_PERIODS) as i64;
        Ok(settings
            .with_report_interval(self.report_interval.or(Some(usual)))
            .with_host_lanes(HOST_LANES))
    }

    fn run_physical(
        &self,
        context: &Context,
        stage: &Stage,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(String, Results)>, Error> {
        let tick = self.tick_interval.unwrap_or(self.sample_interval);
        let mut memory_note = None;
        let runs = context.each_policy(
            &self.policies,
            |choice| policies::controller(choice, tick),
            |label, controller| {
                let consolidates = controller.tick_interval().is_some();
                let results = stage.simulate(context, controller)?;
                results::check_every_vm_ran(label, &results, notes)?;
                if consolidates && results.is_memory_bound(stage.settings.memory_overcommit) {
                    memory_note.get_or_insert_with(|| results::memory_note(&results));
                }
                Ok((label.to_owned(), results))
            },
        )?;
        notes.extend(memory_note);
        Ok(runs)
    }

    fn run_cloudsim(
        &self,
        context: &Context,
        stage: &Stage,
        notes: &mut Vec<String>,
    ) -> Result<Vec<(String, Results)>, Error> {
        let intervals = self.tick_interval.or(self.report_interval);
        if self.datacenter != Physics::default() || intervals.is_some() {
            let keys = "[datacenter], tick_interval and report_interval";
            notes.push(format!("The cloudsim rules are fixed, and ignore {keys}."));
        }
        let runs = context.each_policy(&self.policies, policies::cloudsim, |label, policy| {
            let results = cloudsim::run(&stage.fleet, &stage.workload, policy, &stage.settings);
            let results = results.map_err(|error| match error {
                datacenter_sim::Error::NoRoom(_) => Error::setting("hosts", error),
                _ => Error::setting("rules", error),
            })?;
            Ok((label.to_owned(), results))
        })?;
        let vms = stage.workload.vms().len();
        if let Some(deleted) = runs.iter().map(|(_, run)| vms - run.vms_alive).max()
            && deleted > 0
        {
            notes.push(format!(
                "As CloudSim does, these rules deleted {deleted} of the {vms} VMs when their load \
                 reached zero. The physical rules keep them."
            ));
        }
        Ok(runs)
    }
}

impl Stage {
    fn simulate(&self, context: &Context, policy: Box<dyn Controller>) -> Result<Results, Error> {
        let mut simulation = Simulation::new(self.fleet.clone(), self.settings.clone(), policy)
            .map_err(|error| Error::setting("policies", error))?;
        for request in self.workload.requests() {
            simulation.submit(request).map_err(Error::failed)?;
        }
        let length = self.workload.end() - Time::ZERO;
        for share in (1..100).map(|percent| f64::from(percent) / 100.0) {
            simulation.run_before(Time::ZERO + length.mul_f64(share));
            context.progress(share);
        }
        simulation.run_before(self.workload.end());
        Ok(simulation.results())
    }
}
