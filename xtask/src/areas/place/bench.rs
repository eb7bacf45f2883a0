//! The cost of distinct VMs, the quality of a placement after two seconds, 20,000 VMs after ten, and
//! one small request.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cloudlab::sim_core::Streams;
use cloudlab::vm_placement_ga::{Greedy, Host, Problem, Sample, Solver, Vm};

use super::benchmarks::{Score, Set};
use crate::bench::{Bench, Cost, Measure, cpu_seconds};

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("distinct", distinct),
    ("quality", quality),
    ("requests", requests),
];

fn distinct(bench: &mut Bench) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let small = write_distinct(folder.path(), 1_000)?;
    let large = write_distinct(folder.path(), 10_000)?;
    let [small, large] = [&small, &large]
        .map(|[vms, hosts]| ["place", "--steps", "100000", vms, "--host-list", hosts]);
    let what = "`place --steps 100000`, with 1,000 and 10,000 distinct VMs on half as many hosts";
    bench.growth(what, [&small, &large], "at most 15 times")
}

/// Writes VMs and hosts of uniformly random sizes, and gives the two files.
fn write_distinct(folder: &Path, count: usize) -> Result<[String; 2]> {
    let mut random = Streams::new(1).stream("distinct", 0);
    let mut vms = "name,cpu,ram_gib\n".to_owned();
    for vm in 0..count {
        let (cpu, memory) = (0.5 + 15.5 * random.uniform(), 1.0 + 63.0 * random.uniform());
        writeln!(vms, "v{vm},{cpu:.3},{memory:.3}")?;
    }
    let mut hosts = "name,cpu,ram_gib,idle_w,max_w\n".to_owned();
    for host in 0..count / 2 {
        let [cpu, memory, idle, full] = [(32, 128), (128, 512), (60, 150), (200, 500)]
            .map(|(least, most)| least + random.below(most - least + 1));
        writeln!(hosts, "h{host},{cpu},{memory},{idle},{full}")?;
    }
    let paths = ["vms", "hosts"].map(|name| folder.join(format!("{name}-{count}.csv")));
    fs::write(&paths[0], vms)?;
    fs::write(&paths[1], hosts)?;
    Ok(paths.map(|path| path.display().to_string()))
}

fn quality(bench: &mut Bench) -> Result<()> {
    for set in bench
        .path("")
        .map(|dir| Set::all(&dir))
        .transpose()?
        .iter()
        .flatten()
    {
        let mut costs = Vec::new();
        for case in &set.cases {
            let path = case.path.to_string_lossy();
            costs.push(Placed::run(bench, &[&path], "2s")?.metric("cost")?);
        }
        let (score, cases) = (set.score(&costs), costs.len());
        let what = format!("The {cases} {} instances, 2 s each", set.name);
        bench.row(what, score.measured, score.target);
    }
    generated(bench)?;
    for sample in ["catalogue", "irregular"] {
        let placed = Placed::run(bench, &["--sample", sample, "--vms", "20000"], "9.5s")?;
        let measured = format!(
            "{:.2} % under the best greedy power and {:.2} % above the bound, in {:.1} s and {:.0} MB",
            100.0 * placed.metric("saving")?,
            100.0 * placed.metric("gap")?,
            placed.cost.wall_s,
            placed.cost.peak_mb,
        );
        bench.row(
            format!("20,000 {sample} VMs"),
            measured,
            "under it, in 10 s",
        );
    }
    Ok(())
}

fn requests(bench: &mut Bench) -> Result<()> {
    for (vms, hosts) in [(1, 30), (3, 30), (3, 300), (8, 300)] {
        let what = format!("A request of {vms} on {hosts} hosts, 100 steps a VM");
        let micros = 1e6 * request_seconds(vms, hosts)?;
        bench.row(what, format!("{micros:.0} µs"), "well under 1 ms");
    }
    Ok(())
}

/// Other instances of the energy set's kinds. Nothing is known of them but our own bound.
fn generated(bench: &mut Bench) -> Result<()> {
    let mut gaps = Vec::new();
    for sample in ["paper", "catalogue", "irregular", "large"] {
        for vms in ["100", "400", "1500"] {
            let arguments = ["--sample", sample, "--vms", vms, "--seed", vms];
            gaps.push(Placed::run(bench, &arguments, "2s")?.metric("gap")?);
        }
    }
    let score = Score::of_excess(&gaps, "the lower bound");
    let what = format!("{} generated energy instances, 2 s each", gaps.len());
    bench.row(what, score.measured, score.target + " above the best known");
    Ok(())
}

/// One run of `cloudlab place`.
struct Placed {
    cost: Cost,
    results: serde_json::Value,
}

impl Placed {
    fn run(bench: &mut Bench, problem: &[&str], limit: &str) -> Result<Self> {
        let arguments = [&["place", "--json", "--time-limit", limit], problem].concat();
        let cost = bench.once(&arguments)?;
        let results = serde_json::from_str(&cost.output)?;
        Ok(Self { cost, results })
    }

    fn metric(&self, key: &str) -> Result<f64> {
        let value = self.results["runs"][0]["metrics"][key].as_f64();
        value.with_context(|| format!("`place` gave no `{key}`"))
    }
}

/// The mean time to state and solve a request for VMs that must be kept apart, on the paper's
/// fleet with many of its hosts partly full.
fn request_seconds(vms: usize, hosts: usize) -> Result<f64> {
    const REQUESTS: usize = 500;
    let running = Sample::Paper.generate(hosts * 3 / 2, 1)?;
    let host_of = Greedy::FirstFit.place(&running)?.host_of;
    let mut loads = vec![None; hosts];
    // A third of the VMs have left again.
    for (index, (vm, &host)) in running.vms().iter().zip(&host_of).enumerate() {
        if index % 3 > 0 && host < hosts {
            let load: &mut [u64; 3] = loads[host].get_or_insert_default();
            (0..3).for_each(|resource| load[resource] += vm.demand()[resource]);
        }
    }
    let fleet: Vec<Host> = (running.hosts().iter().cycle().cloned().zip(loads))
        .map(|(host, load)| load.into_iter().fold(host, Host::with_residents))
        .collect();
    let solver = Solver::default().with_steps(100 * vms as u64);
    let seconds = cpu_seconds(3, || {
        for vm in running.vms().iter().cycle().take(REQUESTS) {
            let request = vec![Vm::clone(vm).with_group(0); vms];
            std::hint::black_box(solver.solve(&Problem::new(fleet.clone(), request)?)?);
        }
        Ok(())
    })?;
    Ok(seconds / REQUESTS as f64)
}
