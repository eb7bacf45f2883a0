//! FGD's experiment: pods come in a given order until they ask for 130 % of the GPUs, and stay.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cloudlab::Scenario;
use cloudlab::vm_allocation::policy::{
    DotProduct, Fgd, FgdBestFit, GpuClustering, GpuPacking, LeastWaste,
};
use cloudlab::vm_allocation::read::{self, Options};
use cloudlab::vm_allocation::{Host, Mix, Policy, Request, Results, Settings};
use itertools::Itertools;

use super::traces;
use crate::conformance::{Checks, Record, agree};
use crate::runs::{in_parallel, metric, runner};

const NODES: &str = "data/alibaba-gpu-2023/openb_node_list_gpu_node.csv.gz";
const FGD: &str = "06-FGD";

/// One workload in one order.
struct Order {
    workload: String,
    seed: String,
    /// The rows of the node list and of the pod list.
    rows: [Vec<usize>; 2],
    hosts: Vec<Host>,
    pods: Vec<Request>,
    mix: Arc<Mix>,
    /// A row for each of the peer's policies.
    recorded: Vec<Record>,
}

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let orders = orders(checks)?;
    let verdicts = in_parallel(&orders, |order| Ok(order.compare(checks)))?;
    for (order, verdict) in orders.iter().zip(verdicts) {
        let name = format!("FGD's five policies on {} {}", order.workload, order.seed);
        checks.record(&name, verdict);
    }
    let last = orders.iter().rfind(|order| order.workload == "default");
    let verdict = (last.context("`default` has no order")?).compare_command(checks);
    checks.record("FGD's five policies through `allocate`", verdict);

    let shares = in_parallel(&orders, Order::least_waste_and_fgd)?;
    for is_default in [true, false] {
        let runs = orders.iter().zip(&shares);
        let runs = runs.filter(|(order, _)| (order.workload == "default") == is_default);
        let runs = runs.map(|(_, shares)| *shares).collect_vec();
        let mean = |of: usize| runs.iter().map(|run| run[of]).sum::<f64>() / runs.len() as f64;
        let lead = (runs.iter().map(|[ours, fgd]| ours - fgd)).fold(f64::INFINITY, f64::min);
        let name = format!(
            "least-waste on {} {}: {:.2} % against FGD's {:.2} %, ahead by {lead:.2} or more",
            runs.len(),
            if is_default {
                "orders of default"
            } else {
                "other workloads"
            },
            mean(0),
            mean(1),
        );
        let is_met = lead > 0.0 && (!is_default || mean(0) >= 96.0);
        checks.record(
            &name,
            is_met.then_some(()).context("that misses the target"),
        );
    }
    Ok(())
}

fn pod_list(workload: &str) -> String {
    format!("data/alibaba-gpu-2023/openb_pod_list_{workload}.csv.gz")
}

fn picked<T: Clone>(items: &[T], rows: &[usize]) -> Result<Vec<T>> {
    let pick = |&row: &usize| items.get(row).cloned().context("an order has no such row");
    rows.iter().map(pick).collect()
}

/// Each recorded experiment whose order is in the folder.
fn orders(checks: &Checks) -> Result<Vec<Order>> {
    let untimed = Options::default().with_column("arrival", "");
    let nodes = read::hosts(traces::unzipped(&checks.path(NODES))?.as_bytes(), &untimed)?.hosts;
    let mut experiments = BTreeMap::<_, Vec<_>>::new();
    for row in Record::all(&checks.path("reference/fgd/check.csv"))? {
        let key = (
            row.text("workload")?.to_owned(),
            row.text("seed")?.to_owned(),
        );
        experiments.entry(key).or_default().push(row);
    }
    let mut orders = Vec::new();
    for ((workload, seed), recorded) in experiments {
        let path = checks.path(format!("reference/fgd/orders/{workload}_{seed}.txt.gz"));
        if !path.exists() {
            continue;
        }
        let text = traces::unzipped(&path)?;
        let numbers = |line: &str| line.split_whitespace().map(str::parse).try_collect();
        let rows: Vec<Vec<usize>> = text.lines().map(numbers).try_collect()?;
        let rows: [_; 2] = rows.try_into().ok().context("an order has two lines")?;
        let trace = traces::trace(&checks.path(pod_list(&workload)), &untimed)?;
        orders.push(Order {
            hosts: picked(&nodes, &rows[0])?,
            pods: picked(&traces::requests(&trace)?, &rows[1])?,
            mix: trace.mix(),
            workload,
            seed,
            rows,
            recorded,
        });
    }
    Ok(orders)
}

impl Order {
    /// Our name for one of the peer's policies, and the policy.
    fn policy(&self, theirs: &str) -> Result<(&'static str, Box<dyn Policy>)> {
        Ok(match theirs {
            "02-DotProd" => ("dot-product", Box::new(DotProduct)),
            "03-GpuClustering" => ("gpu-clustering", Box::new(GpuClustering::default())),
            "04-GpuPacking" => ("gpu-packing", Box::new(GpuPacking)),
            "05-BestFit" => ("fgd-best-fit", Box::new(FgdBestFit)),
            FGD => ("fgd", Box::new(Fgd::new(&self.mix))),
            _ => bail!("no policy is `{theirs}`"),
        })
    }

    fn compare(&self, checks: &Checks) -> Result<()> {
        let mut settings = Settings::default();
        (settings.mix, settings.keeps_records) = (Some(Arc::clone(&self.mix)), true);
        for row in &self.recorded {
            let theirs = row.text("policy")?;
            let (name, policy) = self.policy(theirs)?;
            let results = traces::replay(&self.hosts, self.pods.clone(), policy, &settings)?;
            let (rejected, used) = (results.summary.rejected, results.summary.allocated);
            agree_with(row, rejected as f64, used.gpu_milli as f64).context(name)?;
            let file = format!("{}_{theirs}_{}.csv.gz", self.workload, self.seed);
            let path = checks.path("reference/fgd/placements").join(file);
            if path.exists() {
                (self.compare_placements(&results, &Record::all(&path)?)).context(name)?;
            }
        }
        Ok(())
    }

    fn compare_placements(&self, results: &Results, recorded: &[Record]) -> Result<()> {
        ensure!(results.records.len() == recorded.len(), "pods are missing");
        for (pod, row) in results.records.iter().zip(recorded) {
            let node = pod.slot.map(|slot| self.rows[0][slot.node()]);
            let shared = pod.slot.filter(|_| pod.request.size.shares_gpus());
            let gpu = shared.and_then(|slot| slot.gpus().next());
            for (column, ours) in [("node_row", node), ("gpu", gpu)] {
                let ours = ours.map_or(-1.0, |number| number as f64);
                agree(column, ours, row.number(column)?, 0.0)
                    .with_context(|| pod.request.label())?;
            }
        }
        let (summary, last) = (&results.summary, &recorded[recorded.len() - 1]);
        let free = (summary.capacity - summary.allocated).gpu_milli as f64;
        let ours = free * summary.gpu_fragmentation.context("no fragmentation")?;
        agree(
            "the fragmentation",
            ours,
            last.number("frag_gpu_milli")?,
            1e-7,
        )
    }

    /// Writes both lists in this order, the pods without their times, and runs them as a user would.
    fn compare_command(&self, checks: &Checks) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let write = |name: &str, source: &str, rows: &[usize]| {
            let text = traces::unzipped(&checks.path(source))?;
            let lines = (text.lines().map(|line| line.split(',').take(6).join(","))).collect_vec();
            let (path, body) = (folder.path().join(name), picked(&lines[1..], rows)?);
            fs::write(&path, format!("{}\n{}\n", lines[0], body.join("\n")))?;
            anyhow::Ok(path)
        };
        let names = (self.recorded.iter()).map(|row| Ok(self.policy(row.text("policy")?)?.0));
        let names: Vec<&str> = names.collect::<Result<_>>()?;
        let pods = write("pods.csv", &pod_list(&self.workload), &self.rows[1])?;
        let scenario = Scenario::new("allocate")?
            .with("requests", pods)?
            .with("host_list", write("nodes.csv", NODES, &self.rows[0])?)?
            .with("policies", &names)?;
        let outcome = runner().run(&scenario)?;
        for (row, name) in self.recorded.iter().zip(names) {
            let used = (metric(&outcome, name, "gpu_allocation")? * self.gpu_milli()).round();
            agree_with(row, metric(&outcome, name, "rejected")?, used).context(name)?;
        }
        Ok(())
    }

    fn gpu_milli(&self) -> f64 {
        let capacities = self.hosts.iter().map(|host| host.node.capacity());
        capacities.map(|all| all.gpu_milli as f64).sum()
    }

    /// The percentage of the GPUs that each allocates.
    fn least_waste_and_fgd(&self) -> Result<[f64; 2]> {
        let (policy, settings) = (Box::new(LeastWaste::default()), Settings::default());
        let ours = traces::replay(&self.hosts, self.pods.clone(), policy, &settings)?.summary;
        let is_fgd = |row: &&Record| row.text("policy").is_ok_and(|policy| policy == FGD);
        let fgd = self
            .recorded
            .iter()
            .find(is_fgd)
            .context("FGD has no row")?;
        let used = [
            ours.allocated.gpu_milli as f64,
            fgd.number("used_gpu_milli")?,
        ];
        Ok(used.map(|used| 100.0 * used / self.gpu_milli()))
    }
}

fn agree_with(row: &Record, rejected: f64, used_gpu_milli: f64) -> Result<()> {
    agree("`rejected`", rejected, row.number("rejected")?, 0.0)?;
    agree(
        "the GPU used",
        used_gpu_milli,
        row.number("used_gpu_milli")?,
        0.0,
    )
}
