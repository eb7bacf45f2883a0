//! The highest load on a core, against the paper's competitive bound.

use anyhow::Result;
use cloudlab::{Axis, Chart, Mark, Series};

use super::{ONE_UNIT, paper};
use crate::claims::{Claim, show};
use crate::figures::Gallery;
use crate::runs::{Replicates, metric, runner};

const POLICIES: [&str; 3] = [ONE_UNIT, "unaware:job_load=1", "random"];
const SEEDS: u64 = 3;
/// An even spread then has one job on a core, so every job beyond it shows in the ratio.
const LOAD: f64 = 0.5;

#[derive(Clone, Copy)]
struct Machine {
    cores: u32,
    vms_per_core: u32,
}

impl Machine {
    /// The paper gives no base and no constant. We take 2 and 1.
    fn bound(self) -> f64 {
        libm::log2(self.vms_per_core.into()) + libm::log2(self.cores.into())
    }

    /// For each policy, the worst ratio of its highest load to the least possible.
    fn ratios(self) -> Result<[f64; POLICIES.len()]> {
        let scenario = paper(&POLICIES, LOAD)?
            .with("cores", self.cores)?
            .with("vms_per_core", self.vms_per_core)?
            .with("jobs", (20 * self.cores).max(5_000))?;
        let mut worst = [0.0_f64; POLICIES.len()];
        for run in &Replicates::run(&runner(), &scenario, SEEDS)?.0 {
            for (worst, label) in worst.iter_mut().zip(POLICIES) {
                *worst = worst
                    .max(metric(run, label, "max_load")? / metric(run, label, "even_max_load")?);
            }
        }
        Ok(worst)
    }
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    let by_cores = [4, 16, 64, 256, 1024].map(|cores| {
        (
            cores,
            Machine {
                cores,
                vms_per_core: 8,
            },
        )
    });
    let by_vms = [1, 2, 4, 8, 16, 32].map(|vms_per_core| {
        (
            vms_per_core,
            Machine {
                cores: 50,
                vms_per_core,
            },
        )
    });
    let nearest = f64::max(
        sweep(gallery, "cores", "Cores M, with 8 VMs each", &by_cores)?,
        sweep(gallery, "vms", "VMs a core β, on 50 cores", &by_vms)?,
    );
    gallery.claim(Claim::statement(
        "The highest load is competitive with the least possible",
        "a ratio of log β + O(log M)",
        format!("at most {} % of log₂ β + log₂ M", show(100.0 * nearest)),
        "with one unit of load a job, the ratio is at most log₂ β + log₂ M on every machine tried",
        nearest <= 1.0,
    ));
    Ok(())
}

/// Draws one chart, and returns the greatest share of the bound that the paper's method reached.
fn sweep(gallery: &mut Gallery, name: &str, x: &str, machines: &[(u32, Machine)]) -> Result<f64> {
    let mut measured = Vec::new();
    for &(x, machine) in machines {
        measured.push((f64::from(x), machine.bound(), machine.ratios()?));
    }
    let line = |(policy, label)| {
        Series::new(
            label,
            Mark::LineAndDots,
            measured.iter().map(|(x, _, ratios)| (*x, ratios[policy])),
        )
    };
    let mut lines: Vec<Series> = POLICIES.into_iter().enumerate().map(line).collect();
    lines.push(Series::new(
        "log₂ β + log₂ M",
        Mark::Reference,
        measured.iter().map(|&(x, bound, _)| (x, bound)),
    ));
    let chart = Chart::new(
        format!("assign-route-bound-{name}"),
        "Highest load against the claimed bound",
        Axis::new(x, "").logarithmic(),
        Axis::new("Highest load over the least possible", "").including(0.0),
        lines,
    );
    gallery.chart(chart.with_caption(
        "The worst of three seeds at a load of 0.5. The bound is for the worst input, so random \
         arrivals could refute it but cannot prove it.",
    ));
    Ok(measured
        .iter()
        .map(|(_, bound, ratios)| ratios[0] / bound)
        .fold(0.0, f64::max))
}
