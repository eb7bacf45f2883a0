//! The paper's genetic algorithm, plain, and what crossover is worth in it.

use anyhow::{Context, Result};
use cloudlab::vm_placement_ga::{Greedy, Solution, Solver};
use cloudlab::{Axis, Chart, Mark, Series};
use itertools::Itertools;

use super::hybrid::{self, KINDS, Kind, SEEDS};
use crate::claims::Claim;
use crate::estimate::Estimate;
use crate::figures::{Gallery, Paper};
use crate::runs::in_parallel;

const STEPS: u64 = 200_000;
/// The kinds that minimise power, as the paper does. Its own is the first.
const POWER_KINDS: usize = 4;
/// The per cent above the bound that still counts as optimal.
const NEAR_OPTIMAL: f64 = 1.0;

/// One problem, solved in each way.
struct Trial {
    crossed: Solution,
    mutated: Solution,
    greedy: f64,
    hybrid: Solution,
}

impl Trial {
    fn run(&(_, sample, vms): &Kind, seed: u64) -> Result<Self> {
        let problem = sample.generate(vms, seed)?;
        let solver = Solver::default().with_seed(seed).with_steps(STEPS);
        let greedy = Greedy::ALL.iter().filter_map(|g| g.place(&problem).ok());
        let greedy = greedy.map(|placement| placement.cost).reduce(f64::min);
        Ok(Self {
            crossed: solver.solve_plain(&problem, |_| {})?,
            mutated: (solver.clone().with_crossover(false)).solve_plain(&problem, |_| {})?,
            greedy: greedy.context("no greedy method placed every VM")?,
            hybrid: solver.with_steps(hybrid::STEPS).solve(&problem)?,
        })
    }

    /// By how many per cent `cost` is above the best bound.
    fn gap(&self, cost: f64) -> f64 {
        100.0 * (cost / self.hybrid.lower_bound - 1.0)
    }

    /// The gap after so many steps, if there was a placement by then.
    fn gap_at(&self, solution: &Solution, steps: u64) -> Option<f64> {
        let reached = solution.history.iter().take_while(|at| at.steps <= steps);
        Some(self.gap(reached.last()?.cost))
    }
}

type Measure = fn(&Trial) -> f64;

const CROSSED: Measure = |trial| trial.gap(trial.crossed.placement.cost);
const MUTATED: Measure = |trial| trial.gap(trial.mutated.placement.cost);
const GREEDY: Measure = |trial| trial.gap(trial.greedy);

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::ReliableSupply,
        "The genetic algorithm",
        &format!(
            "The paper names an encoding, a first population and crossover, and gives no more. \
             `plain-genetic` fills that in from the textbook: a gene for each VM, a random start, \
             tournaments, one-point crossover and mutation. Each kind of problem is generated \
             {SEEDS} times and gets {STEPS} steps. The first kind has the paper's hosts and VMs."
        ),
    );
    let cases = KINDS[..POWER_KINDS].iter().cartesian_product(1..=SEEDS);
    let trials = in_parallel(&cases.collect_vec(), |&(kind, seed)| Trial::run(kind, seed))?;
    let by_kind = |measure: Measure| -> Result<Vec<Estimate>> {
        let kinds = trials.chunks(SEEDS as usize);
        kinds
            .map(|kind| Estimate::of(kind.iter().map(measure)))
            .collect()
    };
    let (crossed, mutated, greedy) = (by_kind(CROSSED)?, by_kind(MUTATED)?, by_kind(GREEDY)?);
    let saved = by_kind(|trial| MUTATED(trial) - CROSSED(trial))?;
    let behind = by_kind(|trial| CROSSED(trial) - GREEDY(trial))?;

    let series = vec![
        bars("plain, with crossover", &crossed),
        bars("plain, mutation alone", &mutated),
        bars("best greedy method", &greedy),
    ];
    let (x, y) = (hybrid::kind_axis(&KINDS[..POWER_KINDS]), hybrid::gap_axis());
    let title = "What crossover is worth in the plain genetic algorithm";
    let effects = KINDS
        .iter()
        .zip(&saved)
        .map(|((name, ..), saved)| format!("{saved} on {name}"));
    gallery
        .chart(Chart::new("placement-plain", title, x, y, series))
        .paper_says(
            "A genetic algorithm with crossover finds the optimal placement. No result is given.",
        )
        .we_get(format!(
            "Paired by problem, crossover saves these points of the bound: {}. The plain algorithm \
             beats the best greedy method beyond noise on {} of the {POWER_KINDS} kinds, and loses \
             on {}.",
            effects.format(", "),
            behind.iter().filter(|gap| gap.is_below(0.0)).count(),
            behind.iter().filter(|gap| gap.is_above(0.0)).count(),
        ))
        .because(
            "Power falls only when a host is emptied, and a gene for each VM does not keep a \
             host's guests together. Two parents seldom use the same hosts alike, so their child \
             switches on those of both.",
        );
    convergence(gallery, &trials[..SEEDS as usize])?;
    gallery.claim(judge(crossed[0], behind[0]));
    hybrid::draw(gallery)
}

fn bars(label: &str, values: &[Estimate]) -> Series {
    let points = (0..).map(f64::from).zip(values);
    Series::new(label, Mark::Bars, points.map(|(x, value)| value.at(x)))
}

fn convergence(gallery: &mut Gallery, trials: &[Trial]) -> Result<()> {
    let line = |label, solution: fn(&Trial) -> &Solution| {
        let point = |halvings: u32| {
            let steps = STEPS >> halvings;
            let gaps = trials
                .iter()
                .map(|trial| trial.gap_at(solution(trial), steps));
            let gaps = Estimate::of(gaps.collect::<Option<Vec<_>>>()?);
            Some(gaps.ok()?.at(steps as f64))
        };
        Series::new(label, Mark::LineAndDots, (0..10).rev().filter_map(point))
    };
    let crossed = line("plain, with crossover", |trial| &trial.crossed);
    let [first, .., halfway, last] = crossed.points[..] else {
        anyhow::bail!("the plain algorithm found its placements too late to be drawn");
    };
    let greedy = Estimate::of(trials.iter().map(GREEDY))?.mean;
    let level = [(first.x, greedy), (last.x, greedy)];
    let series = vec![
        crossed,
        line("plain, mutation alone", |trial| &trial.mutated),
        Series::new("best greedy method", Mark::Reference, level),
    ];
    let (x, y) = (Axis::new("Steps", "").logarithmic(), hybrid::gap_axis());
    let title = "Convergence on the paper's hosts and VMs";
    gallery
        .chart(Chart::new(
            "placement-plain-convergence",
            title,
            x,
            y,
            series,
        ))
        .paper_says("Nothing of how long the search takes.")
        .we_get(format!(
            "With crossover the gap falls from {:.1} % to {:.1} % halfway, and ends at {:.1} %. \
             The best greedy method, which takes no steps, is at {greedy:.1} %.",
            first.y, halfway.y, last.y
        ))
        .because(
            "A host with one VM is emptied by one lucky gene. After those, a gain needs several \
             genes to change together, and the fitness gives no hint of which.",
        );
    Ok(())
}

/// Takes the per cent above the bound, and the points above the best greedy method.
fn judge(gap: Estimate, behind_greedy: Estimate) -> Claim {
    Claim::statement(
        "The genetic algorithm finds the optimal placement",
        "optimal",
        format!("{gap} % above the lower bound"),
        format!("on the paper's hosts and VMs, {STEPS} steps bring it within {NEAR_OPTIMAL} % of the lower bound"),
        gap.mean <= NEAR_OPTIMAL,
    )
    .or_same_trend(
        "it beats the best greedy method, beyond the paired interval",
        behind_greedy.is_below(0.0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::claims::assert_each_can_pass_and_fail;

    /// The bound is no straw man: a solver exists that passes the rule.
    #[test]
    fn the_rule_can_pass_and_fail() -> Result<()> {
        let (_, sample, vms) = KINDS[0];
        let (problem, solver) = (
            sample.generate(vms, 1)?,
            Solver::default().with_steps(STEPS),
        );
        let hybrid = solver.solve(&problem)?;
        let random = solver.with_steps(0).solve_plain(&problem, |_| {})?;
        assert_each_can_pass_and_fail(&[&hybrid, &random].map(|solution| {
            let gap = 100.0 * (solution.placement.cost / hybrid.lower_bound - 1.0);
            vec![judge(Estimate::near(gap), Estimate::near(0.0))]
        }));
        Ok(())
    }
}
