//! The cost of a decision as the machine grows, and the quality of the decisions.

use anyhow::Result;
use cloudlab::assign_route::{Cost, Policy, Settings};
use cloudlab::cloud_types::JobId;
use cloudlab::sim_core::Streams;

use super::{Machine, over_ten_seeds, paper};
use crate::bench::{Bench, Measure, cpu_seconds};

const POLICIES: [&str; 7] = [
    "random",
    "round-robin",
    "least-loaded",
    "unaware",
    "reconfigure",
    "proportional",
    "oracle",
];
const DECISIONS: usize = 200_000;

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("wide", one_wide_job),
    ("decisions", decisions),
    ("quality", quality),
];

fn one_wide_job(bench: &mut Bench) -> Result<()> {
    let sizes = [
        "--cores 2000 --set width=2000",
        "--cores 20000 --set width=20000",
    ];
    bench.growth_of("balance --policy reconfigure --jobs 1", sizes, 15)
}

fn decisions(bench: &mut Bench) -> Result<()> {
    for vms in [100, 1_000, 10_000, 100_000] {
        let nanos = |policy: fn(Cost) -> Policy| nanoseconds_a_job(policy(Cost::default()), vms);
        let (alone, configured) = (nanos(Policy::unaware)?, nanos(Policy::proportional)?);
        bench.row(
            format!("Assign and release a job among {vms} VMs"),
            format!(
                "unaware {alone:.0} ns ({:.0} ns × log₂ N); proportional {configured:.0} ns",
                alone / libm::log2(vms.into())
            ),
            "grows as log N",
        );
    }
    Ok(())
}

fn quality(bench: &mut Bench) -> Result<()> {
    let runs = over_ten_seeds(&paper(&POLICIES, 0.9)?)?;
    let slowdown = |label| runs.mean(label, "mean_slowdown");
    let against = |label, other| {
        let change = 100.0 * (slowdown(label)? / slowdown(other)? - 1.0);
        anyhow::Ok(format!(
            "{:.4}, {change:+.2} % against {other}",
            slowdown(label)?
        ))
    };
    let what = |text| format!("{text}, on the paper's machine at load 0.9, over ten seeds");
    bench.row(
        what("Slowdown of reconfigure"),
        against("reconfigure", "unaware")?,
        "10 % under unaware",
    );
    bench.row(
        what("Slowdown of proportional"),
        against("proportional", "oracle")?,
        "under 1.02, within 2 % of oracle",
    );
    let moves = runs.mean("proportional", "moves_per_job")?;
    bench.row(
        what("Moves a job of proportional"),
        format!("{moves:.3}"),
        "under 0.1",
    );

    for waiting in ["barrier", "peers"] {
        let runs = over_ten_seeds(&paper(&POLICIES, 0.9)?.with("synchronisation", waiting)?)?;
        let slowdown = |label| Ok(format!("{label} {:.3}", runs.mean(label, "mean_slowdown")?));
        let slowdowns: Vec<_> = POLICIES.into_iter().map(slowdown).collect::<Result<_>>()?;
        bench.row(
            format!("Slowdown there of synchronised jobs: {waiting}"),
            slowdowns.join(", "),
            "",
        );
    }
    Ok(())
}

/// With 90 % of the cores busy, one job at random ends and another arrives, rebalancing included.
fn nanoseconds_a_job(policy: Policy, vms: u32) -> Result<f64> {
    let mut balancer = Machine::new(vms / 2, 2).balancer(policy, Settings::default())?;
    let jobs = balancer.cores().count() * 9 / 10;
    for job in 0..jobs {
        balancer.assign(JobId(job as u64))?;
    }
    let mut random = Streams::new(1).stream("departures", 0);
    let seconds = cpu_seconds(3, || {
        for _ in 0..DECISIONS {
            let job = JobId(random.below(jobs) as u64);
            balancer.release(job)?;
            balancer.rebalance();
            balancer.assign(job)?;
            balancer.rebalance();
        }
        Ok(())
    })?;
    Ok(1e9 * seconds / DECISIONS as f64)
}
