//! What we add to ASSIGN-ROUTE: VMs that advertise their true shares, and synchronised jobs.

use anyhow::Result;
use cloudlab::{Axis, Chart, Mark, Series, Table};
use itertools::Itertools;

use super::sweep::{SLOWDOWN, Sweep, USUAL_LOAD, slowdown_axis};
use super::{COUNTED, ONE_UNIT, over_ten_seeds, paper};
use crate::estimate::Estimate;
use crate::figures::{Gallery, Paper};
use crate::runs::Replicates;

const DRAWN: [&str; 4] = [COUNTED, "unaware", "migrate", "proportional"];
const EVERY_POLICY: [&str; 11] = [
    "random",
    "round-robin",
    "least-loaded",
    "unaware",
    ONE_UNIT,
    COUNTED,
    "reconfigure",
    "migrate",
    "proportional:youngest_first=false",
    "proportional",
    "oracle",
];

/// `sweep` is over the cost of a move.
pub(super) fn draw(gallery: &mut Gallery, sweep: &Sweep) -> Result<()> {
    gallery.introduce(
        Paper::Ours,
        "Balancing: true shares, and synchronised jobs",
        "Under `proportional` each VM advertises its true share of its core at all times. \
         Synchronised jobs are the ASSIGN-ROUTE paper's future work. Both are on its machine, at a \
         load of 0.9, over ten seeds.",
    );
    let (title, lines) = (
        "True shares against the cost of a move",
        sweep.lines(&DRAWN, SLOWDOWN)?,
    );
    gallery
        .chart(sweep.chart("proportional", title, slowdown_axis(), lines))
        .we_get(format!(
            "At 0.5 s a move `proportional` has a slowdown of {:.2}, against {:.2} for the paper's \
             method and {:.2} for migration.",
            sweep.slowdown("proportional", 0.5)?,
            sweep.slowdown(COUNTED, 0.5)?,
            sweep.slowdown("migrate", 0.5)?
        ))
        .because(format!(
            "A job avoids a busy core from the start, so there are only {:.2} moves a job.",
            sweep.at(0.0)?.mean("proportional", "moves_per_job")?
        ));
    synchronised(gallery)
}

fn synchronised(gallery: &mut Gallery) -> Result<()> {
    let scenario = paper(&EVERY_POLICY, USUAL_LOAD)?;
    let run = |waiting: &str| over_ten_seeds(&scenario.clone().with("synchronisation", waiting)?);
    let runs = [run("none")?, run("peers")?, run("barrier")?];
    let [sequential, peers, barrier] = &runs;
    let unequal = over_ten_seeds(&scenario.clone().with("demands", [0.25, 0.5, 1.0])?)?;

    let bars = |label: &&str| {
        let bar = |(position, runs): (usize, &Replicates)| {
            anyhow::Ok(Estimate::from_stats(&runs.stats(label, SLOWDOWN)?)?.at(position as f64))
        };
        let bars: Vec<_> = runs.iter().enumerate().map(bar).try_collect()?;
        anyhow::Ok(Series::new(*label, Mark::Bars, bars))
    };
    let series: Vec<_> = DRAWN.iter().map(bars).try_collect()?;
    let x = Axis::categories(
        "A process waits for",
        ["nobody", "two neighbours", "a barrier"],
    );
    let chart = Chart::new(
        "assign-route-synchronised",
        "Synchronised jobs",
        x,
        slowdown_axis(),
        series,
    );
    let caption = "Synchronised jobs have four processes, which wait after each of ten rounds. Moves are free.";
    gallery
        .chart(chart.with_caption(caption))
        .we_get(format!(
            "With a barrier, slowdown is {:.2} with no configurator, {:.2} under the paper's method \
             and {:.2} under `proportional`.",
            barrier.mean("unaware", SLOWDOWN)?,
            barrier.mean(COUNTED, SLOWDOWN)?,
            barrier.mean("proportional", SLOWDOWN)?
        ))
        .because(
            "One shared core holds up a whole job. The lead of `proportional` here comes of its \
             ties, which give young jobs a core to themselves: see the table.",
        );

    let columns = [
        "Policy",
        "Sequential",
        "Moves a job",
        "Demands of 0.25, 0.5 and 1",
        "Two neighbours",
        "Barrier",
    ];
    let mut table = Table::new("assign-route-policies", columns);
    for label in EVERY_POLICY {
        table.push([
            label.into(),
            sequential.mean(label, SLOWDOWN)?.into(),
            sequential.mean(label, "moves_per_job")?.into(),
            unequal.mean(label, SLOWDOWN)?.into(),
            peers.mean(label, SLOWDOWN)?.into(),
            barrier.mean(label, SLOWDOWN)?.into(),
        ]);
    }
    gallery.table("Every policy's mean slowdown", table);
    Ok(())
}
