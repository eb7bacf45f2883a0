//! The speed and memory of `cloudlab allocate`.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::traces::{self, AZURE};
use crate::bench::{Bench, Cost};

/// The fewest hosts on which best fit rejects none of Azure's VMs.
const HOSTS: usize = 1_099;
/// Longer than Azure's arrivals and its longest lifetime together, in seconds.
const PERIOD_S: u64 = 4_000_000;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    if let Some(path) = bench.path(AZURE) {
        azure(bench, &path)?;
    }
    if let Some(folder) = bench.path("data/alibaba-gpu-2023") {
        let [pods, nodes] = ["pod_list_default", "node_list_gpu_node"].map(|list| {
            folder
                .join(format!("openb_{list}.csv.gz"))
                .display()
                .to_string()
        });
        for policy in ["fgd", "least-waste"] {
            let lists = ["allocate", &pods, "--host-list", &nodes];
            let arguments = [&lists[..], &["--column", "arrival=", "--policy", policy]].concat();
            bench_row(
                bench,
                &format!("Alibaba's 8,152 pods on 1,213 nodes, {policy}"),
                &arguments,
            )?;
        }
    }
    Ok(())
}

fn bench_row(bench: &mut Bench, what: &str, arguments: &[&str]) -> Result<()> {
    let cost = bench.command(arguments)?;
    bench.row(what, shown(&cost), "");
    Ok(())
}

fn azure(bench: &mut Bench, path: &Path) -> Result<()> {
    let once = best_fit(bench, path, HOSTS)?;
    let what = "Azure's 669,435 VMs on 1,099 hosts, best fit";
    bench.row(what, shown(&once), "2 s");

    let text = traces::unzipped(path)?;
    let wider = best_fit(bench, tenfold(&text, 0)?.path(), 10 * HOSTS)?;
    bench.row(
        "Each VM ten times, on ten times the hosts",
        format!(
            "{}: {:.1} times the CPU",
            shown(&wider),
            wider.cpu_s / once.cpu_s
        ),
        "at most 15 times",
    );
    let longer = best_fit(bench, tenfold(&text, PERIOD_S)?.path(), HOSTS)?;
    bench.row(
        "The trace ten times in a row, on the same hosts",
        format!(
            "{}: {:.2} times the memory",
            shown(&longer),
            longer.peak_mb / once.peak_mb
        ),
        "memory follows the live requests",
    );
    Ok(())
}

fn best_fit(bench: &mut Bench, requests: &Path, hosts: usize) -> Result<Cost> {
    let (requests, hosts) = (requests.display().to_string(), hosts.to_string());
    let arguments = ["allocate", &requests, "--hosts", &hosts];
    let arguments = [&arguments[..], &["--policy", "best-fit", "--json"]].concat();
    let cost = bench.command(&arguments)?;
    let outcome: serde_json::Value = serde_json::from_str(&cost.output)?;
    let rejected = outcome["runs"][0]["metrics"]["rejected"].as_f64();
    let rejected = rejected.context("the results have no `rejected`")?;
    ensure!(rejected == 0.0, "{hosts} hosts reject {rejected} VMs");
    Ok(cost)
}

/// Ten copies of the trace, each `later_s` after the one before.
fn tenfold(text: &str, later_s: u64) -> Result<NamedTempFile> {
    let (header, body) = text.split_once('\n').context("no header")?;
    let mut file = BufWriter::new(NamedTempFile::new()?);
    writeln!(file, "{header}")?;
    for copy in 0..10 {
        for row in body.lines() {
            let (arrival, rest) = row.split_once(',').context("no arrival")?;
            writeln!(file, "{},{rest}", arrival.parse::<u64>()? + copy * later_s)?;
        }
    }
    Ok(file.into_inner()?)
}

fn shown(cost: &Cost) -> String {
    format!("{:.2} s, {:.0} MB", cost.cpu_s, cost.peak_mb)
}
