//! ASSIGN-ROUTE's slowdown and reconfiguration plots, and synchronised jobs.

use anyhow::Result;
use cloudlab::sim_core::RunningStats;
use cloudlab::{Axis, Chart, Mark, Point, Series, Table};

use super::{ONE_UNIT, ONE_UNIT_UNAWARE, bound, over_ten_seeds, paper, stability};
use crate::claims::{Claim, show};
use crate::figures::{Gallery, Paper};
use crate::runs::Replicates;

const LOADS: [f64; 5] = [0.3, 0.5, 0.7, 0.9, 1.1];
const USUAL_LOAD: f64 = 0.9;
const CONFIGURED: [&str; 4] = ["reconfigure", ONE_UNIT, "proportional", "oracle"];
const RANDOM_TIES: &str = "proportional:youngest_first=false";
const EVERY_POLICY: [&str; 10] = [
    "random",
    "round-robin",
    "least-loaded",
    ONE_UNIT_UNAWARE,
    "unaware",
    ONE_UNIT,
    "reconfigure",
    RANDOM_TIES,
    "proportional",
    "oracle",
];

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::AssignRoute,
        "ASSIGN-ROUTE with reconfiguration",
        "Khorandi, Ghiasvand and Sharifi run 5,000 jobs on 50 cores with 2 VMs each. The text of \
         their slides keeps no values from the plots, so only directions can be judged. Here a job is \
         two units of load, which departs from the paper's limit of one; job_load=1 keeps to it. \
         Means are over ten seeds, with 95 % intervals.",
    );
    let usual = over_ten_seeds(&paper(&EVERY_POLICY, USUAL_LOAD)?)?;
    against_load(gallery)?;
    synchronised(gallery, &usual)?;
    gallery.claim(slowdown_claim(&usual, ONE_UNIT, "one unit")?);
    gallery.claim(slowdown_claim(&usual, "reconfigure", "two units")?.calibrated());
    gallery.claim(stability::claim()?);
    bound::draw(gallery)
}

/// ASSIGN-ROUTE alone, with the same unit of load as the policy `label`.
fn baseline(label: &str) -> &'static str {
    if label == ONE_UNIT {
        ONE_UNIT_UNAWARE
    } else {
        "unaware"
    }
}

/// A policy's mean slowdown over that of its baseline on the same jobs.
fn relative(runs: &Replicates, label: &str) -> Result<RunningStats> {
    runs.paired([label, baseline(label)], "mean_slowdown", |value, base| {
        value / base
    })
}

fn against_load(gallery: &mut Gallery) -> Result<()> {
    let policies = [&CONFIGURED[..], &["unaware", ONE_UNIT_UNAWARE]].concat();
    let runs: Vec<Replicates> = LOADS
        .iter()
        .map(|&load| over_ten_seeds(&paper(&policies, load)?))
        .collect::<Result<_>>()?;
    let mut draw = |name, title, y, lines, caption| {
        let x = Axis::new("Offered load", "share of the cores");
        let chart = Chart::new(format!("assign-route-{name}"), title, x, y, lines);
        gallery.chart(chart.with_caption(caption));
    };
    draw(
        "slowdown",
        "Relative slowdown",
        Axis::new("Mean slowdown over that of unaware", "").including(1.0),
        lines(&runs, &CONFIGURED, relative)?,
        "Below 1, a policy beats ASSIGN-ROUTE alone. With one unit of load a job, two jobs on a \
         core are stable beside an idle core, so the paper's configurator seldom acts.",
    );
    draw(
        "reconfigurations",
        "Reconfigurations",
        Axis::new("Cuts of a core's capacity in a run", "").including(0.0),
        lines(&runs, &CONFIGURED[..3], |runs, label| {
            runs.stats(label, "reconfigurations")
        })?,
        "The paper's configurator acts after a job has landed badly, often several times for one \
         job. Proportional lowers a sibling's capacity whenever a VM becomes busy, which moves \
         nothing.",
    );
    draw(
        "moves",
        "What the balance costs in moves",
        Axis::new("Moves a job", "").including(0.0),
        lines(&runs, &CONFIGURED, |runs, label| {
            runs.stats(label, "moves_per_job")
        })?,
        "Under the paper's method a job hops between idle VMs until it finds one on an idle core.",
    );
    Ok(())
}

/// A line for each policy, of a quantity that cannot be negative, over the `runs` at each load.
fn lines(
    runs: &[Replicates],
    labels: &[&str],
    quantity: fn(&Replicates, &str) -> Result<RunningStats>,
) -> Result<Vec<Series>> {
    let line = |&label: &&str| {
        let mut points = Vec::new();
        for (&load, runs) in LOADS.iter().zip(runs) {
            points.extend(Point::mean_of(load, &quantity(runs, label)?));
        }
        for (low, _) in points
            .iter_mut()
            .filter_map(|point| point.interval.as_mut())
        {
            *low = low.max(0.0);
        }
        Ok(Series::new(label, Mark::LineAndDots, points))
    };
    labels.iter().map(line).collect()
}

fn synchronised(gallery: &mut Gallery, sequential: &Replicates) -> Result<()> {
    let run = |waiting: &str| {
        over_ten_seeds(&paper(&EVERY_POLICY, USUAL_LOAD)?.with("synchronisation", waiting)?)
    };
    let (barrier, peers) = (run("barrier")?, run("peers")?);
    let columns = [
        "policy",
        "slowdown",
        "moves_per_job",
        "slowdown_with_barrier",
        "slowdown_with_peers",
    ];
    let mut table = Table::new("assign-route-policies", columns);
    for label in EVERY_POLICY {
        table.push([
            label.into(),
            sequential.mean(label, "mean_slowdown")?.into(),
            sequential.mean(label, "moves_per_job")?.into(),
            barrier.mean(label, "mean_slowdown")?.into(),
            peers.mean(label, "mean_slowdown")?.into(),
        ]);
    }
    gallery.table("Every policy at a load of 0.9", table);

    let labels = EVERY_POLICY
        .into_iter()
        .filter(|label| !label.contains(':'));
    let mut bars = Vec::new();
    for (name, runs) in [
        ("Sequential", sequential),
        ("Two neighbours", &peers),
        ("Barrier", &barrier),
    ] {
        let mut points = Vec::new();
        for (position, label) in labels.clone().enumerate() {
            points.extend(Point::mean_of(
                position as f64,
                &runs.stats(label, "mean_slowdown")?,
            ));
        }
        bars.push(Series::new(name, Mark::Bars, points));
    }
    let (x, y) = (
        Axis::categories("Policy", labels),
        Axis::new("Mean slowdown", ""),
    );
    gallery.chart(Chart::new("assign-route-synchronised", "Synchronised jobs", x, y, bars).with_caption(
        "The paper's future work, at a load of 0.9: jobs of four processes that wait for each other \
         after each of ten rounds, so that one slow core holds up a whole job.",
    ));
    Ok(())
}

fn slowdown_claim(runs: &Replicates, label: &str, units: &str) -> Result<Claim> {
    let ratios = relative(runs, label)?;
    let highest = ratios
        .mean()
        .zip(ratios.margin_95())
        .map(|(mean, margin)| mean + margin);
    let [with, without] = [label, baseline(label)].map(|label| runs.mean(label, "mean_slowdown"));
    let (with, without) = (with?, without?);
    let claim = Claim::statement(
        format!("Reconfiguration lowers slowdown, with {units} of load a job"),
        "lower",
        format!("{} against {}", show(with), show(without)),
        "at a load of 0.9 it is at least 10 % lower",
        with <= 0.9 * without,
    );
    Ok(claim.or_same_trend(
        "it is lower by more than its 95 % interval",
        highest.is_some_and(|ratio| ratio < 1.0),
    ))
}
