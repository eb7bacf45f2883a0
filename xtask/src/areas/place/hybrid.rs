//! What crossover and the relaxations each add to the hybrid.

use anyhow::Result;
use cloudlab::sim_core::RunningStats;
use cloudlab::vm_placement_ga::{Sample, Solution, Solver};
use cloudlab::{Axis, Chart, Mark, Point, Series, Table, Value};
use itertools::Itertools;

use crate::estimate::Estimate;
use crate::figures::{Gallery, Paper};
use crate::runs::in_parallel;

pub(super) const SEEDS: u64 = 6;
pub(super) const STEPS: u64 = 100_000;

/// A kind of problem: its name, how it is generated, and its number of VMs.
pub(super) type Kind = (&'static str, Sample, usize);

pub(super) const KINDS: [Kind; 5] = [
    ("paper", Sample::Paper, 300),
    ("catalogue", Sample::Catalogue, 200),
    ("irregular", Sample::Irregular, 200),
    ("large", Sample::Large, 200),
    ("triplets", Sample::Triplets, 150),
];

/// Each variant of the search: its name, and whether it has relaxations and crossover.
const VARIANTS: [(&str, bool, bool); 4] = [
    ("Local search and mutation", false, false),
    ("With crossover", false, true),
    ("With relaxations", true, false),
    ("With both (default)", true, true),
];

/// One problem, solved by each variant.
struct Trial(Vec<Solution>);

impl Trial {
    fn run(sample: Sample, vms: usize, seed: u64) -> Result<Self> {
        let problem = sample.generate(vms, seed)?;
        let solver = Solver::default().with_seed(seed).with_steps(STEPS);
        let solve = |&(_, relaxations, crossover): &(&str, bool, bool)| {
            let solver = solver.clone().with_relaxations(relaxations);
            Ok(solver.with_crossover(crossover).solve(&problem)?)
        };
        VARIANTS.iter().map(solve).collect::<Result<_>>().map(Self)
    }

    /// By how many per cent a variant was above the best bound after so many steps.
    fn gap(&self, variant: usize, steps: u64) -> f64 {
        let bounds = self.0.iter().map(|solution| solution.lower_bound);
        let history = &self.0[variant].history;
        let reached = history.partition_point(|at| at.steps <= steps).max(1);
        100.0 * (history[reached - 1].cost / bounds.fold(0.0, f64::max) - 1.0)
    }

    fn final_gap(&self, variant: usize) -> f64 {
        self.gap(variant, u64::MAX)
    }
}

pub(super) fn draw(gallery: &mut Gallery) -> Result<()> {
    gallery.introduce(
        Paper::Ours,
        "Placement: what each part of the hybrid adds",
        &format!(
            "The default solver of `place`, which FR also uses, joins a grouping genetic algorithm \
             to a greedy start, local search and linear relaxations. Each kind of problem is generated \
             {SEEDS} times, and each variant gets {STEPS} steps on each. All variants have the \
             same local search. Triplets count hosts; the other kinds minimise power."
        ),
    );
    let cases = KINDS.iter().cartesian_product(1..=SEEDS).collect_vec();
    let trials = in_parallel(&cases, |&(kind, seed)| Trial::run(kind.1, kind.2, seed))?;
    let kinds = trials.chunks(SEEDS as usize).collect_vec();
    let mean = |variant, steps| {
        anyhow::Ok(Estimate::of(trials.iter().map(|trial| trial.gap(variant, steps)))?.mean)
    };
    let saved = |without: usize| {
        Estimate::of(
            trials
                .iter()
                .map(|t| t.final_gap(without) - t.final_gap(without + 1)),
        )
    };
    gallery
        .chart(gaps(&kinds))
        .we_get(format!(
            "Over all the problems the best greedy method is {:.1} % above the bound, local search \
             with mutation {:.1} %, and the whole hybrid {:.1} %.",
            mean(0, 0)?,
            mean(0, u64::MAX)?,
            mean(3, u64::MAX)?,
        ))
        .because(
            "The relaxations choose which hosts to switch on and how to fill them, and local \
             search makes the VMs fit.",
        );
    gallery
        .chart(crossover(&kinds))
        .we_get(format!(
            "Over all the problems it saves {:.2} points without the relaxations, and {:.2} with them.",
            saved(0)?,
            saved(2)?
        ))
        .because("Every child goes through local search, which does as well from a mutated parent.");
    gallery
        .chart(convergence(&trials))
        .we_get(format!(
            "After an eighth of the steps the gap is {:.1} % with the relaxations and {:.1} % without.",
            mean(3, STEPS / 8)?,
            mean(1, STEPS / 8)?
        ))
        .because("The relaxations use up early steps. They then lead, as each proposes a whole set of hosts at once.");
    gallery.table("Mean per cent above the lower bound", table(&kinds));
    Ok(())
}

fn by_kind(label: &str, kinds: &[&[Trial]], measure: impl Fn(&Trial) -> f64) -> Series {
    let bar = |(position, trials): (usize, &&[Trial])| {
        Point::mean_of(position as f64, &trials.iter().map(&measure).collect())
    };
    Series::new(label, Mark::Bars, kinds.iter().enumerate().filter_map(bar))
}

pub(super) fn gap_axis() -> Axis {
    Axis::new("Above the lower bound", "%").including(0.0)
}

pub(super) fn kind_axis(kinds: &[Kind]) -> Axis {
    let names = kinds
        .iter()
        .map(|(name, _, vms)| format!("{name}, {vms} VMs"));
    Axis::categories("Kind of problem", names)
}

fn gaps(kinds: &[&[Trial]]) -> Chart {
    let series = (VARIANTS.iter().enumerate())
        .map(|(variant, (name, ..))| by_kind(name, kinds, |trial| trial.final_gap(variant)));
    Chart::new(
        "placement-ablation",
        "The hybrid with and without crossover and relaxations",
        kind_axis(&KINDS),
        gap_axis(),
        series.collect_vec(),
    )
    .with_caption("Where there is no bar, every run met the bound.")
}

fn crossover(kinds: &[&[Trial]]) -> Chart {
    let saving = |(label, without): (&str, usize)| {
        by_kind(label, kinds, |trial| {
            trial.final_gap(without) - trial.final_gap(without + 1)
        })
    };
    let pairs = [("Without relaxations", 0), ("With relaxations", 2)];
    Chart::new(
        "placement-crossover",
        "What crossover saves in the hybrid",
        kind_axis(&KINDS),
        Axis::new("Cost saved", "% of the bound").including(0.0),
        pairs.map(saving).to_vec(),
    )
    .with_caption("Paired by problem. Where a whisker crosses zero, no effect is shown.")
}

fn convergence(trials: &[Trial]) -> Chart {
    let line = |(variant, (name, ..)): (usize, &(&str, bool, bool))| {
        let point = |halvings: u32| {
            let steps = STEPS >> halvings;
            let gaps: RunningStats = trials.iter().map(|t| t.gap(variant, steps)).collect();
            Some((steps as f64, gaps.mean()?))
        };
        Series::new(*name, Mark::LineAndDots, (0..8).rev().filter_map(point))
    };
    Chart::new(
        "placement-convergence",
        "Convergence of the hybrid, averaged over all the problems",
        Axis::new("Steps", "").logarithmic(),
        gap_axis(),
        VARIANTS.iter().enumerate().map(line).collect_vec(),
    )
}

fn table(kinds: &[&[Trial]]) -> Table {
    let row = |((name, ..), trials): (&Kind, &&[Trial])| {
        let mean = |variant, steps| {
            let gaps: RunningStats = trials.iter().map(|t| t.gap(variant, steps)).collect();
            Value::from(gaps.mean())
        };
        let finals = (0..VARIANTS.len()).map(|variant| mean(variant, u64::MAX));
        [Value::from(*name), mean(0, 0)]
            .into_iter()
            .chain(finals)
            .collect_vec()
    };
    let columns = ["Kind", "Best greedy"]
        .into_iter()
        .chain(VARIANTS.map(|variant| variant.0));
    Table::new("placement-gaps", columns).with_rows(KINDS.iter().zip(kinds).map(row))
}
