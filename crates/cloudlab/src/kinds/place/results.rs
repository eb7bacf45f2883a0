//! A solution as metrics, tables and notes.

use std::iter::once;

use vm_placement_ga::{Greedy, HostUse, Placement, Solution};

use super::Settings;
use super::source::Source;
use crate::{Error, Experiment, Metric, Run, Table, Value};

const NO_POWER: &str = "the hosts give no power figures";

/// Each greedy method, and its placement if it found one.
type Baselines = Vec<(Greedy, Option<Placement>)>;

/// A solution, with what it is compared to.
pub(super) struct Answer<'a> {
    pub(super) source: &'a Source,
    pub(super) solution: Solution,
    pub(super) hosts: Vec<HostUse>,
    baselines: Baselines,
}

impl<'a> Answer<'a> {
    pub(super) fn new(
        source: &'a Source,
        solution: Solution,
        baselines: Baselines,
    ) -> Result<Self, Error> {
        let hosts = source
            .instance
            .problem
            .host_use(&solution.placement.host_of);
        Ok(Self {
            source,
            hosts: hosts.map_err(Error::failed)?,
            solution,
            baselines,
        })
    }

    pub(super) fn run(&self, detail: bool) -> Run {
        let run = Run::new(Settings::NAME, self.metrics()).with_tables([self.baseline_table()]);
        match detail {
            true => run
                .with_tables([self.placement_table(), self.host_table()])
                .with_tables([self.convergence_table()])
                .with_tables(self.migration_table()),
            false => run,
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let proof = (self.solution.is_optimal())
            .then(|| "The placement meets its lower bound, so it is optimal.".to_owned());
        self.source.notes.iter().cloned().chain(proof).collect()
    }

    /// The unit of a cost.
    pub(super) fn unit(&self) -> &'static str {
        if self.source.counts_hosts() { "" } else { "W" }
    }

    /// The share of a resource that is taken on the hosts that are on.
    pub(super) fn utilisation(&self, resource: usize) -> f64 {
        let problem = &self.source.instance.problem;
        let demands = problem.vms().iter().map(|vm| vm.demand()[resource] as f64);
        let capacity = |on: &HostUse| problem.hosts()[on.host].capacity()[resource] as f64;
        demands.sum::<f64>() / self.hosts.iter().map(capacity).sum::<f64>().max(1.0)
    }

    fn power(&self, watts: f64) -> Value {
        Value::or_undefined(self.source.has_power().then_some(watts), NO_POWER)
    }

    fn metrics(&self) -> Vec<Metric> {
        let (placement, bound) = (&self.solution.placement, self.solution.lower_bound);
        let gap = match self.solution.is_optimal() {
            true => Some(0.0),
            false => (bound > 0.0).then(|| placement.cost / bound - 1.0),
        };
        let greedy = self.baselines.iter().flat_map(|(_, found)| found);
        let greedy = greedy.map(|found| found.cost).reduce(f64::min);
        let saving = match self.source.limits_migrations {
            true => Value::Undefined("the greedy methods cannot limit migrations".to_owned()),
            false => Value::or_undefined(
                greedy.map(|greedy| saving(greedy, placement.cost)),
                "no greedy method placed every VM",
            ),
        };
        let mut metrics = vec![
            Metric::new("hosts_used", "Hosts used", placement.hosts_used).lower_is_better(),
            Metric::new("power_w", "Power", self.power(placement.power_w))
                .with_unit("W")
                .lower_is_better(),
            Metric::new("cost", "Cost minimised", placement.cost)
                .with_unit(self.unit())
                .lower_is_better(),
            Metric::new("lower_bound", "Lower bound", bound).with_unit(self.unit()),
            Metric::new(
                "gap",
                "Above the bound",
                Value::or_undefined(gap, "the bound is zero"),
            )
            .fraction()
            .lower_is_better(),
            Metric::new("saving", "Saved on the best greedy method", saving)
                .fraction()
                .higher_is_better(),
        ];
        if let Some(current) = &self.source.current {
            let moved = placement.moved_from(&current.host_of).count();
            metrics.extend([
                Metric::new("migrations", "Migrations", moved).lower_is_better(),
                Metric::new("hosts_before", "Hosts used before", current.hosts_used),
                Metric::new(
                    "power_before_w",
                    "Power before",
                    self.power(current.power_w),
                )
                .with_unit("W"),
            ]);
        }
        metrics.extend([
            Metric::new("vms", "VMs", placement.host_of.len()),
            Metric::new("steps", "Steps searched", self.solution.steps),
        ]);
        metrics
    }

    fn baseline_table(&self) -> Table {
        let row = |(method, found): &(Greedy, Option<Placement>)| {
            let none = Value::Undefined("it leaves a VM with no host".to_owned());
            let figures = found.as_ref().map_or([none.clone(), none], |found| {
                [found.hosts_used.into(), self.power(found.power_w)]
            });
            let figures = figures
                .into_iter()
                .take(1 + usize::from(self.source.has_power()));
            once(method.name().into())
                .chain(figures)
                .collect::<Vec<_>>()
        };
        let power = self.source.has_power().then_some("power_w");
        Table::new(
            "baselines",
            ["method", "hosts_used"].into_iter().chain(power),
        )
        .with_rows(self.baselines.iter().map(row))
        .headline()
    }

    fn placement_table(&self) -> Table {
        let instance = &self.source.instance;
        let width = if instance.has_names() { 4 } else { 2 };
        let row = |(vm, &host): (usize, &usize)| {
            let names = [instance.vm_name(vm), instance.host_name(host)].map(Value::from);
            let cells = [vm.into(), host.into()].into_iter().chain(names);
            cells.take(width).collect::<Vec<_>>()
        };
        let columns = ["vm", "host", "vm_name", "host_name"];
        Table::new("placement", columns.into_iter().take(width))
            .with_rows(self.solution.placement.host_of.iter().enumerate().map(row))
    }

    fn host_table(&self) -> Table {
        let instance = &self.source.instance;
        let shares = (instance.resources.iter()).map(|name| format!("{name}_utilisation"));
        let columns = ["host", "host_name", "vms", "power_w"].map(String::from);
        let row = |on: &HostUse| {
            let name = instance.host_name(on.host).into();
            let cells = [
                on.host.into(),
                name,
                on.vms.len().into(),
                self.power(on.power_w),
            ];
            let shares = on.utilisation.iter().map(|&share| share.into());
            cells.into_iter().chain(shares).collect::<Vec<_>>()
        };
        Table::new("hosts", columns.into_iter().chain(shares)).with_rows(self.hosts.iter().map(row))
    }

    fn convergence_table(&self) -> Table {
        let history = self.solution.history.iter();
        Table::new("convergence", ["steps", "cost"])
            .with_rows(history.map(|at| [at.steps.into(), at.cost.into()]))
    }

    fn migration_table(&self) -> Option<Table> {
        let (instance, placement) = (&self.source.instance, &self.solution.placement);
        let before = &self.source.current.as_ref()?.host_of;
        let row = |vm: usize| {
            let (from, to) = (before[vm], placement.host_of[vm]);
            let names = [
                instance.vm_name(vm),
                instance.host_name(from),
                instance.host_name(to),
            ];
            [[vm, from, to].map(Value::from), names.map(Value::from)].concat()
        };
        let columns = ["vm", "from", "to", "vm_name", "from_name", "to_name"];
        Some(Table::new("migrations", columns).with_rows(placement.moved_from(before).map(row)))
    }
}

/// The share of `before` that is saved.
fn saving(before: f64, after: f64) -> f64 {
    if before > 0.0 {
        1.0 - after / before
    } else {
        0.0
    }
}
