//! What holds for every matrix.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use topsis::{Criterion, Matrix, Normalization, Ranking, Topsis, Weights};

#[derive(Debug, Clone)]
struct Problem {
    rows: Vec<Vec<f64>>,
    criteria: Vec<Criterion>,
    weights: Weights,
    normalization: Normalization,
}

impl Problem {
    fn topsis(&self) -> Topsis {
        Topsis::new(self.criteria.clone())
            .with_weights(self.weights.clone())
            .with_normalization(self.normalization)
    }

    fn rank(&self) -> Ranking {
        self.topsis()
            .rank(&Matrix::from_rows(&self.rows).unwrap())
            .unwrap()
    }

    /// The textbook method, which builds the weighted, normalised matrix.
    fn naive_closeness(&self, weights: &[f64]) -> Vec<f64> {
        let mut distances = vec![(0.0, 0.0); self.rows.len()];
        let least = |values: &[f64]| values.iter().copied().fold(f64::INFINITY, f64::min);
        let most = |values: &[f64]| values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for (column, weight) in weights.iter().enumerate() {
            let x: Vec<f64> = self.rows.iter().map(|row| row[column]).collect();
            if least(&x) == most(&x) {
                continue;
            }
            let cost = self.criteria[column] == Criterion::Cost;
            let normalise = |&value: &f64| {
                let share = match self.normalization {
                    Normalization::Vector => value / x.iter().map(|x| x * x).sum::<f64>().sqrt(),
                    Normalization::MinMax => (value - least(&x)) / (most(&x) - least(&x)),
                    Normalization::Max => value / most(&x),
                    _ if cost => 1.0 - 1.0 / value / x.iter().map(|x| 1.0 / x).sum::<f64>(),
                    _ => value / x.iter().sum::<f64>(),
                };
                weight * if cost { 1.0 - share } else { share }
            };
            let v: Vec<f64> = x.iter().map(normalise).collect();
            for ((ideal, anti_ideal), value) in distances.iter_mut().zip(&v) {
                *ideal += (most(&v) - value).powi(2);
                *anti_ideal += (value - least(&v)).powi(2);
            }
        }
        let closeness = |(ideal, anti): (f64, f64)| anti.sqrt() / (ideal.sqrt() + anti.sqrt());
        distances
            .into_iter()
            .map(|d| if d == (0.0, 0.0) { 0.5 } else { closeness(d) })
            .collect()
    }
}

fn problems(value: BoxedStrategy<f64>) -> impl Strategy<Value = Problem> {
    use Normalization::{Max, MinMax, Sum, Vector};
    (1..6usize).prop_flat_map(move |columns| {
        let weights = prop_oneof![
            3 => vec(0.01..10.0, columns).prop_map(Weights::Given),
            2 => select(vec![Weights::Equal, Weights::Entropy, Weights::Critic]),
        ];
        let rows = vec(vec(value.clone(), columns), 1..10);
        let criteria = vec(select(vec![Criterion::Benefit, Criterion::Cost]), columns);
        (
            rows,
            criteria,
            weights,
            select(vec![Vector, MinMax, Max, Sum]),
        )
            .prop_map(|(rows, criteria, weights, normalization)| Problem {
                rows,
                criteria,
                weights,
                normalization,
            })
    })
}

/// Small whole numbers make ties, constant columns and dominance common.
fn ordinary() -> impl Strategy<Value = Problem> {
    prop_oneof![
        problems((1..4).prop_map(f64::from).boxed()),
        problems((0.5..100.0).boxed())
    ]
}

fn extreme() -> impl Strategy<Value = Problem> {
    problems(
        (prop::num::f64::POSITIVE | prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL).boxed(),
    )
}

fn agree(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-9)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn agrees_with_the_textbook(problem in ordinary()) {
        let ranking = problem.rank();
        prop_assert!(agree(ranking.closeness(), &problem.naive_closeness(ranking.weights())));
    }

    #[test]
    fn agrees_with_the_textbook_on_matrices_long_enough_for_blocks(
        mut problem in ordinary(), extra in 120..200usize,
    ) {
        let columns = problem.criteria.len();
        let cell = |row: usize, column: usize| 1.0 + ((row * row + 7 * column) % 211) as f64;
        let rows = (0..extra).map(|row| (0..columns).map(|column| cell(row, column)).collect());
        problem.rows.splice(0..0, rows);
        let ranking = problem.rank();
        prop_assert!(agree(ranking.closeness(), &problem.naive_closeness(ranking.weights())));
    }

    #[test]
    fn closeness_lies_between_zero_and_one(problem in prop_oneof![ordinary(), extreme()]) {
        let ranking = problem.rank();
        prop_assert!(ranking.closeness().iter().all(|c| (0.0..=1.0).contains(c)));
        prop_assert!((ranking.weights().iter().sum::<f64>() - 1.0).abs() < 1e-12);
        prop_assert_eq!(ranking.best(), ranking.order()[0]);
    }

    #[test]
    fn the_dominated_never_outrank_their_dominator(problem in prop_oneof![ordinary(), extreme()]) {
        let ranking = problem.rank();
        let ranks = ranking.ranks();
        for (a, better) in problem.rows.iter().enumerate() {
            for (b, worse) in problem.rows.iter().enumerate() {
                let dominates = problem.criteria.iter().enumerate().all(|(column, way)| match way {
                    Criterion::Benefit => better[column] >= worse[column],
                    Criterion::Cost => better[column] <= worse[column],
                });
                if dominates {
                    prop_assert!(ranking.closeness()[a] >= ranking.closeness()[b]);
                    prop_assert!(ranks[a] <= ranks[b]);
                }
            }
        }
    }

    #[test]
    fn row_order_does_not_matter(problem in ordinary(), keys in vec(any::<u32>(), 10)) {
        let mut order: Vec<usize> = (0..problem.rows.len()).collect();
        order.sort_by_key(|&row| keys[row]);
        let rows = order.iter().map(|&row| problem.rows[row].clone()).collect();
        let (before, after) = (problem.rank(), Problem { rows, ..problem }.rank());
        for (new, &old) in order.iter().enumerate() {
            prop_assert!((before.closeness()[old] - after.closeness()[new]).abs() < 1e-9);
            prop_assert_eq!(before.ranks()[old], after.ranks()[new]);
        }
    }

    #[test]
    fn column_units_do_not_matter(problem in ordinary(), powers in vec(-300..300i32, 5)) {
        let mut rescaled = problem.clone();
        for row in &mut rescaled.rows {
            row.iter_mut().zip(&powers).for_each(|(value, &power)| *value *= 10f64.powi(power));
        }
        prop_assert!(agree(problem.rank().closeness(), rescaled.rank().closeness()));
        prop_assert_eq!(problem.rank().ranks(), rescaled.rank().ranks());
    }

    #[test]
    fn the_winner_holds_up_to_each_limit_and_no_further(problem in ordinary()) {
        let ranking = problem.rank();
        let limits = problem.topsis().sensitivity(&Matrix::from_rows(&problem.rows).unwrap());
        for (column, limit) in limits.unwrap().into_iter().enumerate() {
            if limit.weight == 1.0 {
                prop_assert_eq!((limit.below, limit.above), (None, None));
                continue;
            }
            let rank_at = |weight: f64| {
                let others = (1.0 - weight) / (1.0 - limit.weight);
                let mut weights: Vec<f64> = ranking.weights().iter().map(|w| w * others).collect();
                weights[column] = weight;
                Problem { weights: weights.into(), ..problem.clone() }.rank()
            };
            let from = limit.below.map_or(0.0, |change| change.weight);
            let to = limit.above.map_or(1.0, |change| change.weight);
            for step in 1..20 {
                let moved = rank_at(from + (to - from) * f64::from(step) / 20.0);
                prop_assert_eq!(moved.ranks()[ranking.best()], 1);
            }
            for (change, nudge) in [(limit.below, -1e-5), (limit.above, 1e-5)] {
                if let Some(change) = change {
                    let moved = rank_at((change.weight + nudge).clamp(0.0, 1.0));
                    prop_assert!(moved.closeness()[change.winner] > moved.closeness()[ranking.best()]);
                }
            }
        }
    }
}
