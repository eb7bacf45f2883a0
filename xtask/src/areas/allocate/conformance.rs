//! Results recorded from FGD, SPANE and VMAgent, and the published totals of each trace.

use anyhow::{Context, Result, ensure};
use cloudlab::vm_allocation::policy::BestFit;
use cloudlab::vm_allocation::read::Options;
use cloudlab::vm_allocation::{Amount, Host, Replay, Settings, Simulate};

use super::traces::{self, AZURE};
use super::{fgd, spane, vmagent};
use crate::conformance::{Checks, agree};

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    checks.record("Huawei's two layouts give the same VMs", huawei(checks));
    checks.record(
        "Azure fits the fewest hosts that could hold it",
        azure(checks),
    );
    fgd::check(checks)?;
    spane::check(checks)?;
    vmagent::check(checks)
}

fn huawei(checks: &Checks) -> Result<()> {
    let read = |name| {
        let path = checks.path("data/huawei-east-1").join(name);
        traces::requests(&traces::trace(&path, &Options::default())?)
    };
    let vms = read("Huawei-East-1-lt.csv.gz")?;
    ensure!(vms == read("events-rebuilt.csv.gz")?, "they differ");
    let asked: Amount = vms.iter().map(|vm| vm.size.amount()).sum();
    let seconds = (vms.iter().filter_map(|vm| vm.lifetime)).map(|life| life.as_secs_f64());
    agree("the VMs", vms.len() as f64, 116_313.0, 0.0)?;
    agree("their cores", asked.cpu_milli as f64 / 1e3, 230_982.0, 0.0)?;
    agree(
        "their GB",
        asked.memory_mib as f64 / 1_024.0,
        484_351.0,
        0.0,
    )?;
    agree("their lifetimes", seconds.sum(), 1_999_651_933.0, 0.0)
}

/// No policy can do with fewer hosts than the cores need at their peak.
fn azure(checks: &Checks) -> Result<()> {
    let trace = traces::trace(&checks.path(AZURE), &Options::default())?;
    let node = trace.suggested_node().context("Azure has no usual host")?;
    let (hosts, settings) = (Host::alike(2_000, node), Settings::default());
    let replay = Replay::from_stream(&hosts, trace.iter(), Box::new(BestFit), &settings)?;
    let summary = replay.finish()?.summary;
    agree("the VMs that ran", summary.finished as f64, 669_435.0, 0.0)?;
    let fewest = summary.peak_allocated.cpu_milli.div_ceil(node.cpu_milli);
    let used = summary.peak_hosts_used;
    ensure!(used as u64 == fewest, "it takes {used} hosts, not {fewest}");
    Ok(())
}
