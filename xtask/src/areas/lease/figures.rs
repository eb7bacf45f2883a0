//! The economy-lease paper: its listings, and what alternatives are worth.

use anyhow::{Context, Result};
use cloudlab::{Axis, Chart, Mark, Scenario, Series, Table};
use itertools::Itertools;

use super::{prices, search};
use crate::claims::{Claim, show};
use crate::estimate::Estimate;
use crate::figures::{Gallery, Paper};
use crate::runs::{Replicates, metric, runner};

const LISTINGS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../crates/haizea-lease/examples/paper.lwf"
);
const BUDGET: f64 = 200.0;
const LOADS: [f64; 6] = [0.2, 0.4, 0.6, 0.8, 1.0, 1.2];
const SEEDS: u64 = 10;
const LEASES: u32 = 400;

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::EconomyLeases,
        "Budgets and second choices",
        &format!(
            "The paper prints two listings and no measurement, so its statements are tested on \
             random workloads: {LEASES} economy leases, half reservations and half immediate, on \
             16 hosts of three classes. The second choice is the next cheaper class, for half as \
             long again. Means are over {SEEDS} seeds."
        ),
    );
    alternatives(gallery)?;
    listings(gallery)?;
    search::draw(gallery)?;
    prices::draw(gallery)
}

fn listings(gallery: &mut Gallery) -> Result<()> {
    let outcome = runner().run(&Scenario::new("lease")?.with("workload", LISTINGS)?)?;
    let decisions = outcome.run("lease").and_then(|run| run.table("decisions"));
    let rows = &decisions.context("no table of decisions")?.rows;
    let columns = [
        "Lease",
        "Type",
        "State",
        "Arrival (s)",
        "Wait (s)",
        "Choice",
        "Class",
        "Price",
        "Reason",
    ];
    let table = Table::new("lease-listings", columns).with_rows(rows.iter().cloned());
    gallery.table("The paper's lease on the paper's site", table);
    let figure = |key| metric(&outcome, "lease", key);
    let is_served = figure("done")? == 1.0 && figure("later_choices")? == 0.0;
    gallery.claim(judge_sample(is_served, figure("revenue")?));
    Ok(())
}

fn judge_sample(is_served: bool, price: f64) -> Claim {
    Claim::statement(
        "The sample lease is served on the sample site within its budget",
        format!("a budget of {BUDGET}"),
        format!("a price of {}", show(price)),
        "it is done, on its first choice, within the budget",
        is_served && price <= BUDGET,
    )
    .calibrated_by("the formula for the price")
}

/// For each load, the runs of economy leases that start at a set time or not at all.
fn sweep(alternatives: bool) -> Result<Vec<Replicates>> {
    let scenario = Scenario::new("lease")?
        .with("synthetic.leases", LEASES)?
        .with("synthetic.economy", 1)?
        .with("synthetic.reservations", 0.5)?
        .with("synthetic.immediate", 0.5)?
        .with("synthetic.deadlines", 0)?
        .with("economy.alternatives", alternatives)?;
    let at = |load| {
        let scenario = scenario.clone().with("synthetic.load", load)?;
        Replicates::run(&runner(), &scenario, SEEDS)
    };
    LOADS.into_iter().map(at).collect()
}

fn alternatives(gallery: &mut Gallery) -> Result<()> {
    let sweeps = [sweep(true)?, sweep(false)?];
    let (chart, accepted) = compare(&sweeps, "acceptance", Axis::new("Acceptance", "%"), 100.0)?;
    gallery
        .chart(chart)
        .paper_says("With no second choice, a provider loses the customer whom it cannot serve.")
        .we_get(format!(
            "A second choice raises acceptance by {} %.",
            range(&accepted)
        ))
        .because("It serves those whose first class is full, or costs more than their budget.");
    let (chart, earned) = compare(&sweeps, "revenue", Axis::new("Revenue", "cost units"), 1.0)?;
    gallery
        .chart(chart)
        .paper_says("Customer and provider both suffer a considerable loss without it.")
        .we_get(format!("A second choice raises revenue by {} %.", range(&earned)))
        .because("The customers who are kept take a cheaper class, so revenue gains less than acceptance.");
    gallery.claim(judge_alternatives(&accepted, &earned));
    Ok(())
}

/// A chart of one metric against load, and at each load the per cent that a second choice adds.
fn compare(
    sweeps: &[Vec<Replicates>; 2],
    key: &str,
    y: Axis,
    factor: f64,
) -> Result<(Chart, Vec<Estimate>)> {
    let values = |runs: &Replicates| -> Result<Vec<f64>> {
        let value = |outcome| Ok(factor * metric(outcome, "lease", key)?);
        runs.0.iter().map(value).collect()
    };
    let (mut upper, mut lower, mut gains) = (Vec::new(), Vec::new(), Vec::new());
    for ((load, with), without) in LOADS.into_iter().zip(&sweeps[0]).zip(&sweeps[1]) {
        let (with, without) = (values(with)?, values(without)?);
        let pairs = with.iter().zip(&without);
        gains.push(Estimate::of(
            pairs.map(|(with, without)| 100.0 * (with / without - 1.0)),
        )?);
        upper.push(Estimate::of(with)?.at(load));
        lower.push(Estimate::of(without)?.at(load));
    }
    let series = vec![
        Series::new("two choices", Mark::LineAndDots, upper),
        Series::new("first choice only", Mark::LineAndDots, lower),
    ];
    let title = format!("{} with and without alternatives", y.title);
    let x = Axis::new("Offered load", "share of the CPU");
    Ok((
        Chart::new(format!("lease-{key}"), title, x, y.including(0.0), series),
        gains,
    ))
}

fn range(gains: &[Estimate]) -> String {
    let ends = gains.iter().map(|gain| gain.mean).minmax().into_option();
    let (least, most) = ends.unwrap_or_default();
    format!("{least:.1} to {most:.1}")
}

fn judge_alternatives(accepted: &[Estimate], earned: &[Estimate]) -> Claim {
    Claim::statement(
        "A second choice keeps customers and revenue",
        "stated, not measured",
        format!(
            "{} % more leases; {} % more revenue",
            range(accepted),
            range(earned)
        ),
        "at every load both gains are above zero, beyond their paired intervals",
        accepted.iter().chain(earned).all(|gain| gain.is_above(0.0)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    #[test]
    fn each_rule_can_pass_and_fail() {
        assert_each_can_pass_and_fail(&[(BUDGET, 5.0), (2.0 * BUDGET, 0.0)].map(
            |(price, gain)| {
                let gains = [5.0, gain].map(Estimate::near);
                vec![
                    judge_sample(true, price),
                    judge_alternatives(&gains[..1], &gains),
                ]
            },
        ));
    }
}
