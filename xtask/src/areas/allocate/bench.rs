//! The speed and memory of `cloudlab allocate`.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::traces::{self, AZURE};
use crate::bench::{Bench, Cost, Measure};

/// The fewest hosts on which best fit rejects none of Azure's VMs.
const HOSTS: usize = 1_099;
/// Longer than Azure's arrivals and its longest lifetime together, in seconds.
const PERIOD_S: u64 = 4_000_000;

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("azure", azure),
    ("memory", memory),
    ("pods", pods),
    ("overload", overload),
];

fn overload(bench: &mut Bench) -> Result<()> {
    let sizes = [
        "--set generate.requests=10000",
        "--set generate.requests=100000",
    ];
    for rule in ["wait", "overtake --policy best-fit"] {
        let command = format!("allocate --set generate.load=2 --when-full {rule}");
        bench.growth_of(&command, sizes, 15)?;
    }
    Ok(())
}

fn pods(bench: &mut Bench) -> Result<()> {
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
            let cost = bench.command(&arguments)?;
            bench.row(
                format!("Alibaba's 8,152 pods on 1,213 nodes, {policy}"),
                cost,
                "",
            );
        }
    }
    Ok(())
}

fn azure(bench: &mut Bench) -> Result<()> {
    let Some([once, wider]) = once_and_tenfold(bench, 0, 10 * HOSTS)? else {
        return Ok(());
    };
    bench.row(
        "Azure's 669,435 VMs on 1,099 hosts, best fit; each VM ten times, on ten times the hosts",
        format!(
            "{once}; {wider}: {:.1} times the CPU",
            wider.cpu_s / once.cpu_s
        ),
        "2 s; at most 15 times",
    );
    Ok(())
}

fn memory(bench: &mut Bench) -> Result<()> {
    let Some([once, longer]) = once_and_tenfold(bench, PERIOD_S, HOSTS)? else {
        return Ok(());
    };
    bench.row(
        "Azure's VMs once, and ten times in a row on the same hosts",
        format!(
            "{once}; {longer}: {:.2} times the memory",
            longer.peak_mb / once.peak_mb
        ),
        "memory follows the live requests",
    );
    Ok(())
}

/// Best fit on Azure's trace, and on ten copies of it on so many `hosts`.
fn once_and_tenfold(bench: &mut Bench, later_s: u64, hosts: usize) -> Result<Option<[Cost; 2]>> {
    let Some(path) = bench.path(AZURE) else {
        return Ok(None);
    };
    let copies = tenfold(&traces::unzipped(&path)?, later_s)?;
    let costs = bench.commands([&best_fit(&path, HOSTS), &best_fit(copies.path(), hosts)])?;
    for cost in &costs {
        let outcome: serde_json::Value = serde_json::from_str(&cost.output)?;
        let rejected = outcome["runs"][0]["metrics"]["rejected"].as_f64();
        let rejected = rejected.context("the results have no `rejected`")?;
        ensure!(rejected == 0.0, "{rejected} VMs are rejected");
    }
    Ok(Some(costs))
}

fn best_fit(requests: &Path, hosts: usize) -> [String; 7] {
    let (requests, hosts) = (requests.display().to_string(), hosts.to_string());
    [
        "allocate", &requests, "--hosts", &hosts, "--policy", "best-fit", "--json",
    ]
    .map(String::from)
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
