//! The time for each recorded question, and for a large estate with N+1.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cloudlab::sim_core::Streams;
use itertools::Itertools;

use super::conformance::Question;
use crate::bench::{Bench, cpu_seconds};
use crate::conformance::Record;
use crate::runs::runner;

/// Cores, GiB, and watts idle and full.
const HOSTS: [[u32; 4]; 3] = [
    [24, 256, 110, 400],
    [20, 384, 125, 390],
    [32, 256, 130, 540],
];
/// vCPUs and GiB. The commoner sizes are listed more often.
const VMS: [[u32; 2]; 12] = [
    [1, 2],
    [1, 2],
    [2, 4],
    [2, 4],
    [2, 4],
    [2, 8],
    [2, 8],
    [2, 8],
    [4, 8],
    [4, 16],
    [4, 16],
    [8, 48],
];

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    if let Some(folder) = bench.path("reference/planning") {
        let mut times = Vec::new();
        for answers in Record::all(&folder.join("answers.csv"))? {
            for question in Question::ALL {
                let scenario = question.scenario(&folder, &answers)?;
                times.push(cpu_seconds(1, || Ok(runner().run(&scenario).is_ok()))?);
            }
        }
        let (mean, most) = (
            times.iter().sum::<f64>() / times.len() as f64,
            times.iter().copied().fold(0.0, f64::max),
        );
        let what = format!("The {} recorded questions", times.len());
        bench.row(
            what,
            format!("{mean:.2} s on average, {most:.2} s at most"),
            "2 s each",
        );
    }
    for (clusters, objective) in [1, 25]
        .into_iter()
        .cartesian_product(["host-count", "power"])
    {
        let folder = tempfile::tempdir()?;
        write_estate(folder.path(), 1000, 20_000, clusters)?;
        let [vms, hosts] =
            ["vms.csv", "hosts.csv"].map(|name| folder.path().join(name).display().to_string());
        let flags = [
            "--cpu-overcommit",
            "4",
            "--spare",
            "1",
            "--objective",
            objective,
            "--json",
        ];
        let cost =
            bench.command(&[&["place", &vms, "--host-list", &hosts][..], &flags].concat())?;
        let outcome: serde_json::Value = serde_json::from_str(&cost.output)?;
        let metric = |key: &str| {
            outcome["runs"][0]["metrics"][key]
                .as_f64()
                .with_context(|| format!("no `{key}`"))
        };
        let measured = format!(
            "{} hosts, {:.2} % above the bound, {} migrations, in {:.1} s and {:.0} MB",
            metric("hosts_used")?,
            100.0 * metric("gap")?,
            metric("migrations")?,
            cost.cpu_s,
            cost.peak_mb
        );
        let what =
            format!("20,000 VMs on 1,000 hosts in {clusters} clusters, N+1, least {objective}");
        bench.row(what, measured, "10 s and 500 MB");
    }
    Ok(())
}

/// Writes hosts of three types, and VMs on any host with room. A tenth are in anti-affinity pairs.
fn write_estate(folder: &Path, hosts: usize, vms: usize, clusters: usize) -> Result<()> {
    let mut random = Streams::new(1).stream("estate", 0);
    let mut text = "name,cluster,cpu,RAM (GiB),idle_w,max_w\n".to_owned();
    let mut free = Vec::new();
    for host in 0..hosts {
        let [cores, memory, idle, full] = HOSTS[random.below(HOSTS.len())];
        writeln!(
            text,
            "h{host},c{},{cores},{memory},{idle},{full}",
            host % clusters
        )?;
        free.push([4 * cores, memory]);
    }
    fs::write(folder.join("hosts.csv"), text)?;
    let (mut text, mut last) = ("name,cpu,RAM (GiB),group,host\n".to_owned(), 0);
    for vm in 0..vms {
        let [cpu, memory] = VMS[random.below(VMS.len())];
        let suits = |&host: &usize| {
            let is_partner = host != last && host % clusters == last % clusters;
            free[host][0] >= cpu && free[host][1] >= memory && (vm % 20 != 1 || is_partner)
        };
        let draws = std::iter::repeat_with(|| random.below(hosts));
        last = draws
            .take(100_000)
            .find(suits)
            .context("the hosts are full")?;
        free[last] = [free[last][0] - cpu, free[last][1] - memory];
        let group = if vm % 20 < 2 {
            format!("g{}", vm / 20)
        } else {
            String::new()
        };
        writeln!(text, "v{vm},{cpu},{memory},{group},h{last}")?;
    }
    Ok(fs::write(folder.join("vms.csv"), text)?)
}
