//! The highest load on a core, against the paper's competitive bound.

use anyhow::Result;
use cloudlab::assign_route::{Cost, Policy};
use cloudlab::{Axis, Chart, Mark, Series};

use super::{Machine, ONE_UNIT, ONE_UNIT_UNAWARE, adversary, paper};
use crate::claims::{Claim, show};
use crate::figures::Gallery;
use crate::runs::{Replicates, metric, runner};

const SEEDS: u64 = 3;
/// An even spread then has one job on a core, so every job beyond it shows in the ratio.
const LOAD: f64 = 0.5;

/// The ratios of the highest load to the least possible on one machine.
struct Ratios {
    x: f64,
    bound: f64,
    reconfigure: Inputs,
    unaware: Inputs,
}

/// A policy's ratio on each input.
struct Inputs {
    random: f64,
    adversary: f64,
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    let by_cores = [4, 16, 64, 256, 1024].map(|cores| measure(cores, Machine::new(cores, 8)));
    let by_cores: Vec<_> = by_cores.into_iter().collect::<Result<_>>()?;
    let by_vms = [1, 2, 4, 8, 16, 32].map(|vms| measure(vms, Machine::new(50, vms)));
    let by_vms: Vec<_> = by_vms.into_iter().collect::<Result<_>>()?;

    gallery.chart(chart("cores", "Cores M, with 8 VMs each", &by_cores).with_caption(
        "One unit of load a job. Random arrivals are the worst of three seeds at a load of 0.5. The \
         adversary keeps every job that lands on one chosen core, and ends the others at once.",
    ));
    gallery.chart(chart("vms", "VMs a core β, on 50 cores", &by_vms).with_caption(
        "Without the configurator the adversary fills every VM of its core, which passes the bound. \
         The bound is for the worst input, so a trial can refute it but cannot prove it.",
    ));

    let nearest = |policy: fn(&Ratios) -> &Inputs| {
        let share = |ratios| policy(ratios).random.max(policy(ratios).adversary) / ratios.bound;
        by_cores
            .iter()
            .chain(&by_vms)
            .map(share)
            .fold(0.0, f64::max)
    };
    let (with, without) = (nearest(|r| &r.reconfigure), nearest(|r| &r.unaware));
    gallery.claim(Claim::statement(
        "The highest load is competitive with the least possible",
        "a ratio of log β + O(log M)",
        format!(
            "at most {} of log₂ β + log₂ M; {} without the configurator",
            show(with),
            show(without)
        ),
        "with one unit of load a job, the ratio is at most log₂ β + log₂ M on every machine tried, \
         under random arrivals and an adversary",
        with <= 1.0,
    ));
    Ok(())
}

fn measure(x: u32, machine: Machine) -> Result<Ratios> {
    let scenario = paper(&[ONE_UNIT, ONE_UNIT_UNAWARE], LOAD)?
        .with("cores", machine.cores)?
        .with("vms_per_core", machine.vms_per_core)?
        .with("jobs", (20 * machine.cores).max(5_000))?;
    let runs = Replicates::run(&runner(), &scenario, SEEDS)?;
    let inputs = |label, policy: fn(Cost) -> Policy| {
        let mut random = 0.0_f64;
        for run in &runs.0 {
            let ratio = metric(run, label, "max_load")? / metric(run, label, "even_max_load")?;
            random = random.max(ratio);
        }
        let policy = policy(Cost::new(Cost::default().gamma(), 1.0)?);
        let adversary = adversary::highest_load(policy, machine)? as f64;
        anyhow::Ok(Inputs { random, adversary })
    };
    Ok(Ratios {
        x: x.into(),
        // The paper gives no base and no constant. We take 2 and 1.
        bound: libm::log2(machine.vms_per_core.into()) + libm::log2(machine.cores.into()),
        reconfigure: inputs(ONE_UNIT, Policy::reconfigure)?,
        unaware: inputs(ONE_UNIT_UNAWARE, Policy::unaware)?,
    })
}

fn chart(name: &str, x: &str, measured: &[Ratios]) -> Chart {
    let line = |label, mark, y: fn(&Ratios) -> f64| {
        Series::new(label, mark, measured.iter().map(|r| (r.x, y(r))))
    };
    let dotted = Mark::LineAndDots;
    Chart::new(
        format!("assign-route-bound-{name}"),
        "Highest load against the claimed bound",
        Axis::new(x, "").logarithmic(),
        Axis::new("Highest load over the least possible", "").including(0.0),
        vec![
            line("log₂ β + log₂ M", Mark::Reference, |r| r.bound),
            line("reconfigure, random", dotted, |r| r.reconfigure.random),
            line("reconfigure, adversary", dotted, |r| {
                r.reconfigure.adversary
            }),
            line("unaware, random", dotted, |r| r.unaware.random),
            line("unaware, adversary", dotted, |r| r.unaware.adversary),
        ],
    )
}
