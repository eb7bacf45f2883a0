//! The highest load on a core, against the paper's competitive bound.

use anyhow::{Context, Result};
use cloudlab::assign_route::{Cost, Policy};
use cloudlab::{Axis, Chart, Mark, Series};
use itertools::Itertools;

use super::{COUNTED, Machine, adversary, one_unit};
use crate::claims::Claim;
use crate::figures::Gallery;
use crate::runs::in_parallel;

/// The heaviest job of each input demands one of these parts of a core.
const PARTS: [u32; 3] = [1, 8, 32];

/// The ratios of the highest load to the least possible on one machine.
struct Ratios {
    machine: Machine,
    /// With the configurator, for each of [`PARTS`].
    reconfigure: [f64; 3],
    /// Without it, and with jobs of up to a whole core.
    unaware: f64,
}

impl Ratios {
    /// Under the stricter reading, which is the kinder to the theorem.
    fn on(&machine: &Machine) -> Result<Self> {
        let ratio = |policy: fn(Cost) -> Policy, parts: u32| {
            adversary::ratio(policy(one_unit(true)?), machine, 1.0 / f64::from(parts))
        };
        let [whole, light, lightest] = PARTS.map(|parts| ratio(Policy::reconfigure, parts));
        Ok(Self {
            machine,
            reconfigure: [whole?, light?, lightest?],
            unaware: ratio(Policy::unaware, 1)?,
        })
    }

    /// The paper gives no base and no constant. We take 2 and 1.
    fn bound(&self) -> f64 {
        libm::log2(self.machine.vms().into())
    }
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    let by_vms = in_parallel(
        &[1, 2, 4, 8, 16, 32, 64].map(|vms| Machine::new(64, vms)),
        Ratios::on,
    )?;
    let by_cores = in_parallel(
        &[4, 16, 64, 256, 1024].map(|cores| Machine::new(cores, 8)),
        Ratios::on,
    )?;
    let (crowded, largest) = by_vms.last().zip(by_cores.last()).context("no machine")?;

    let caption = "An adversary keeps every job that lands on one chosen core, and ends the others \
                   at once. Jobs demand the stated share of a core and half of it by turns. The \
                   job is counted in its own load, and VMs do not interfere.";
    let axis = Axis::new("VMs a core β, on 64 cores", "");
    gallery
        .chart(chart("vms", "VMs a core", axis, &by_vms, |m| m.vms_per_core).with_caption(caption))
        .paper_says("The highest load is within log β + O(log M) times the least possible.")
        .we_get(format!(
            "With {} VMs a core the bound is {:.0}. The ratio is {:.1} with jobs of up to a whole \
             core, and {:.1} with jobs of up to 1/{} of one. With no configurator it is {:.1}.",
            crowded.machine.vms_per_core,
            crowded.bound(),
            crowded.reconfigure[0],
            crowded.reconfigure[2],
            PARTS[2],
            crowded.unaware
        ))
        .because(
            "A core is stable until it bears 1.87 units more than the emptiest, however light the \
             jobs. Light jobs can so fill every VM of one core, and the ratio grows as β. The \
             bound holds if loads are scaled so that the least possible is 1, which the slides do \
             not ask for.",
        );
    let axis = Axis::new("Cores M, with 8 VMs each", "");
    let worst = |ratios: &Ratios| ratios.reconfigure.into_iter().fold(0.0, f64::max);
    gallery
        .chart(chart("cores", "cores", axis, &by_cores, |m| m.cores).with_caption("The same adversary. The lines of the light jobs lie on each other."))
        .paper_says("The ratio grows no faster than log M.")
        .we_get(format!(
            "With the configurator the worst ratio is {:.1} on {} cores and {:.1} on {}.",
            worst(&by_cores[1]),
            by_cores[1].machine.cores,
            worst(largest),
            largest.machine.cores
        ))
        .because("An idle VM is always at hand, so the adversary gets one job on each VM of its core at most.");
    gallery.claim(judge(&by_vms.iter().chain(&by_cores).collect_vec()));
    Ok(())
}

fn chart(
    name: &str,
    varied: &str,
    x: Axis,
    measured: &[Ratios],
    size: fn(Machine) -> u32,
) -> Chart {
    let line = |label: &str, mark, y: &dyn Fn(&Ratios) -> f64| {
        Series::new(
            label,
            mark,
            measured.iter().map(|r| (size(r.machine).into(), y(r))),
        )
    };
    let mut lines = vec![line(COUNTED, Mark::LineAndDots, &|r| r.reconfigure[0])];
    for (input, parts) in PARTS.into_iter().enumerate().skip(1) {
        let label = format!("the same, with jobs of 1/{parts}");
        lines.push(line(&label, Mark::LineAndDots, &|r| r.reconfigure[input]));
    }
    lines.push(line("log₂ β + log₂ M", Mark::Reference, &Ratios::bound));
    Chart::new(
        format!("assign-route-bound-{name}"),
        format!("Highest load against the claimed bound, by {varied}"),
        x.logarithmic(),
        Axis::new("Highest load over the least possible", "").including(0.0),
        lines,
    )
}

fn judge(measured: &[&Ratios]) -> Claim {
    let nearest = |input: usize| {
        let shares = measured.iter().map(|r| r.reconfigure[input] / r.bound());
        shares.fold(0.0, f64::max)
    };
    Claim::statement(
        "The highest load is competitive with the least possible",
        "a ratio of log β + O(log M)",
        format!(
            "up to {:.1} times log₂ β + log₂ M with jobs of 1/{} of a core; {:.1} times with whole ones",
            nearest(2),
            PARTS[2],
            nearest(0)
        ),
        "against an adversary, the ratio is at most log₂ β + log₂ M on every machine and for every \
         demand tried",
        (0..PARTS.len()).all(|input| nearest(input) <= 1.0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn the_rule_passes_on_one_machine_and_fails_on_another() {
        assert_each_can_pass_and_fail(
            &[2, 32].map(|vms| vec![judge(&[&Ratios::on(&Machine::new(32, vms)).unwrap()])]),
        );
    }
}
