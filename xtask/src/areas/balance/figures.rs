//! ASSIGN-ROUTE's slowdown and reconfiguration plots, under each reading and against migration.

use anyhow::Result;
use cloudlab::Axis;
use itertools::Itertools;

use super::sweep::{SLOWDOWN, Sweep, USUAL_LOAD, slowdown_axis};
use super::{COUNTED, ONE_UNIT, bound, ours, stability};
use crate::claims::Claim;
use crate::estimate::Estimate;
use crate::figures::{Gallery, Paper};
use crate::runs::Replicates;

/// Each reading of the paper's method, and the same scheduler without the configurator.
const READINGS: [[&str; 2]; 2] = [
    [COUNTED, "unaware:count_job=true"],
    [ONE_UNIT, "unaware:job_load=1"],
];
const DRAWN: [&str; 4] = [COUNTED, ONE_UNIT, "unaware", "migrate"];
/// How many times dearer than a move a migration is, in the dearer of the two cases drawn.
const DEAR_MIGRATION: f64 = 10.0;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::AssignRoute,
        "Slowdown and reconfigurations",
        "The paper runs 5,000 jobs on 50 cores with 2 VMs each. The text of its slides keeps no \
         values from the plots, so only directions can be judged. Its method is shown in two \
         readings, both at its limit of one unit of load a job: `count_job=true` counts a job in \
         its own VM's load when judging stability, and `job_load=1` leaves it out. \
         `unaware` has no configurator, and `migrate` moves \
         VMs in its place. Means are over ten seeds, at a load of 0.9 unless it is varied.",
    );
    let by_load = against_load(gallery)?;
    against_vms(gallery)?;
    let by_cost = against_move_cost(gallery)?;
    let gain = |reading| ratio(by_load.at(USUAL_LOAD)?, READINGS[reading]);
    let against_migration = ratio(by_cost.at(0.0)?, [COUNTED, "migrate"])?;
    for claim in judge([gain(0)?, gain(1)?], against_migration) {
        gallery.claim(claim);
    }
    gallery.introduce(
        Paper::AssignRoute,
        "The theorem",
        "The theorem is for any jobs of at most one unit of load, so it is tried with jobs of \
         unequal demand. A trial can refute it, but cannot prove it.",
    );
    gallery.claim(stability::claim()?);
    bound::draw(gallery)?;
    ours::draw(gallery, &by_cost)
}

/// One policy's mean slowdown over another's on the same jobs.
fn ratio(runs: &Replicates, pair: [&str; 2]) -> Result<Estimate> {
    Estimate::from_stats(&runs.paired(pair, SLOWDOWN, |value, base| value / base)?)
}

fn against_load(gallery: &mut Gallery) -> Result<Sweep> {
    let sweep = Sweep::run(
        READINGS.as_flattened(),
        Axis::new("Offered load", "share of the cores"),
        &[0.3, 0.5, 0.7, USUAL_LOAD, 1.1],
        |scenario, load| scenario.with("load", load),
    )?;
    let usual = sweep.at(USUAL_LOAD)?;
    let line = |&pair: &[&str; 2]| sweep.line(pair[0], |runs| ratio(runs, pair));
    let lines = READINGS.iter().map(line).try_collect()?;
    let y = Axis::new("Mean slowdown over that with no configurator", "").including(1.0);
    gallery
        .chart(sweep.chart("slowdown", "Relative slowdown", y, lines))
        .paper_says("Reconfiguration lowers slowdown.")
        .we_get(format!(
            "At a load of 0.9, slowdown is {:.2} of that with no configurator when the job is \
             counted, and {:.2} when it is left out.",
            ratio(usual, READINGS[0])?,
            ratio(usual, READINGS[1])?
        ))
        .because(
            "Take two jobs on one core beside an idle core. Counted in its own load, each costs \
             1.45^2.1 = 2.2 times what it would there, which is unstable. Left out, it costs \
             1.45^1.1 = 1.5 times, and nothing happens.",
        );

    let lines = sweep.lines(&READINGS.map(|[label, _]| label), "reconfigurations")?;
    let y = Axis::new("Cuts of a core's capacity in a run", "").including(0.0);
    gallery
        .chart(sweep.chart("reconfigurations", "Reconfigurations", y, lines))
        .paper_says("It plots their number; no value survives.")
        .we_get(format!(
            "At a load of 0.9, {:.0} cuts and {:.1} moves a job when the job is counted, and {:.0} \
             cuts when it is left out.",
            usual.mean(COUNTED, "reconfigurations")?,
            usual.mean(COUNTED, "moves_per_job")?,
            usual.mean(ONE_UNIT, "reconfigurations")?
        ))
        .because(
            "The configurator acts only after a job has landed badly. The job then hops between \
             idle VMs, with a cut at each, until it finds one on an idle core.",
        );
    Ok(sweep)
}

fn against_vms(gallery: &mut Gallery) -> Result<()> {
    let axis = Axis::new("VMs a core", "");
    let sweep = Sweep::run(
        &DRAWN,
        axis,
        &[1.0, 2.0, 3.0, 4.0, 6.0, 8.0],
        |scenario, vms| {
            scenario
                .with("jobs", 5_000)?
                .with("vms_per_core", vms as u32)
        },
    )?;
    let lines = sweep.lines(&DRAWN, SLOWDOWN)?;
    let at_eight = |label| sweep.slowdown(label, 8.0);
    let chart = sweep.chart(
        "vms-per-core",
        "Slowdown against VMs a core",
        slowdown_axis(),
        lines,
    );
    gallery
        .chart(chart.with_caption("The same 5,000 jobs at every point. Moves are free."))
        .paper_says("A scheduler that is unaware of virtualisation unbalances the cores. It tries 2 VMs a core.")
        .we_get(format!(
            "With 8 VMs a core, slowdown is {:.2} with no configurator, {:.2} with the job left \
             out, {:.2} with it counted, and {:.2} with migration.",
            at_eight("unaware")?,
            at_eight(ONE_UNIT)?,
            at_eight(COUNTED)?,
            at_eight("migrate")?
        ))
        .because(
            "The more VMs share a core, the more jobs can land on it while each VM looks idle. \
             Three on a core are unstable under either reading.",
        );
    Ok(())
}

fn against_move_cost(gallery: &mut Gallery) -> Result<Sweep> {
    let sweep = Sweep::of_move_cost(&[&DRAWN[..], &["proportional"]].concat(), 1.0)?;
    let dear = Sweep::of_move_cost(&["migrate"], DEAR_MIGRATION)?;
    let mut lines = sweep.lines(&DRAWN, SLOWDOWN)?;
    for mut line in dear.lines(&["migrate"], SLOWDOWN)? {
        line.label = format!("migrate, at {DEAR_MIGRATION} times the cost");
        lines.push(line.with_colour_of("migrate"));
    }
    let (at_half, free) = (|label| sweep.slowdown(label, 0.5), sweep.at(0.0)?);
    let chart = sweep.chart(
        "move-cost",
        "Slowdown against the cost of a move",
        slowdown_axis(),
        lines,
    );
    gallery
        .chart(chart.with_caption(
            "Each job on a VM that migrates pays the same as for a move. The median job takes 4 s.",
        ))
        .paper_says(
            "Reconfiguration can be used in place of VM migration. It counts no cost for either.",
        )
        .we_get(format!(
            "At 0.5 s a move, slowdown is {:.2} with the job counted, {:.2} with no configurator, \
             and {:.2} with migration, or {:.2} if that costs {DEAR_MIGRATION} times as much.",
            at_half(COUNTED)?,
            at_half("unaware")?,
            at_half("migrate")?,
            dear.slowdown("migrate", 0.5)?
        ))
        .because(format!(
            "Reconfiguration takes {:.1} moves a job, since it never says where to go. Migration \
             goes straight to an idle core, and takes {:.1} a job.",
            free.mean(COUNTED, "moves_per_job")?,
            free.mean("migrate", "vm_migrations")? / free.mean("migrate", "jobs")?
        ));
    Ok(sweep)
}

/// Takes slowdown over that with no configurator, with the job counted and left out, and over that
/// of migration.
fn judge(gains: [Estimate; 2], against_migration: Estimate) -> Vec<Claim> {
    let is_lower = |gain: &Estimate| gain.is_below(1.0);
    vec![
        Claim::statement(
            "Reconfiguration lowers slowdown",
            "lower",
            format!(
                "to {:.2} with the job counted; {:.2} with it left out",
                gains[0], gains[1]
            ),
            "on the paper's machine, at one unit of load a job and with free moves, it is at least \
             10 % lower, and lower beyond the paired interval, under one of the two readings",
            gains.iter().any(|gain| is_lower(gain) && gain.mean <= 0.9),
        )
        .or_same_trend("it is lower by less", gains.iter().any(is_lower)),
        Claim::statement(
            "Reconfiguration can take the place of VM migration",
            "it can",
            format!("{against_migration:.3} times migration's slowdown"),
            "with the job counted, and moves and migrations free, its slowdown is under 1.05 times \
             migration's, beyond the paired interval",
            against_migration.is_below(1.05),
        ),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn each_rule_can_pass_and_fail() {
        let cases = [[0.7, 1.0, 1.0], [1.0, 1.0, 1.5]].map(|ratios| ratios.map(Estimate::near));
        assert_each_can_pass_and_fail(&cases.map(|[a, b, migration]| judge([a, b], migration)));
    }
}
