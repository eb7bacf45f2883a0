//! The simplex method against `microlp`, which solves each programme afresh.

use microlp::{ComparisonOp, OptimizationDirection, Problem};
use rand::{RngExt, SeedableRng};

use super::Simplex;
use crate::Random;
use crate::budget::Budget;

/// Covers the perturbation of costs and right-hand sides, and the values that `solution` omits.
const TOLERANCE: f64 = 2e-3;

/// A cost, and a coefficient for each row.
type Column = (f64, Vec<f64>);

/// A programme, kept both as plain numbers and in the solver under test.
struct Twin {
    rhs: Vec<f64>,
    columns: Vec<Column>,
    /// The rows from this one on are limits, such as the hosts of a kind, and so are negated.
    first_limit: usize,
    /// Numbers are 0, 1 or 2, so that bases are degenerate and ratios tie.
    is_degenerate: bool,
    simplex: Simplex,
    random: Random,
}

impl Twin {
    fn new(seed: u64) -> Self {
        let mut random = Random::seed_from_u64(seed);
        let first_limit = random.random_range(1..=12);
        let rows = first_limit + random.random_range(0..=3);
        let mut twin = Self {
            rhs: Vec::new(),
            columns: Vec::new(),
            first_limit,
            is_degenerate: seed.is_multiple_of(2),
            simplex: Simplex::new(&[]),
            random,
        };
        twin.rhs = (0..rows).map(|row| twin.draw_rhs(row)).collect();
        twin.simplex = Simplex::new(&twin.rhs);
        twin
    }

    fn draw(&mut self) -> f64 {
        match self.is_degenerate {
            true => f64::from(self.random.random_range(0..=2)),
            false => self.random.random_range(0.2..5.0),
        }
    }

    fn draw_rhs(&mut self, row: usize) -> f64 {
        self.draw() * if row < self.first_limit { 1.0 } else { -4.0 }
    }

    fn add_column(&mut self) {
        let repeats = self.is_degenerate && self.random.random_bool(0.2);
        let (cost, column) = match self.columns.last() {
            Some(last) if repeats => last.clone(),
            _ => {
                let (cost, rows) = (self.draw(), 0..self.rhs.len());
                let coefficient = |row| match self.random.random_bool(0.5) {
                    false => 0.0,
                    true if row < self.first_limit => self.draw(),
                    true => -1.0,
                };
                (cost, rows.map(coefficient).collect())
            }
        };
        let entries = column.iter().copied().enumerate();
        let entries: Vec<_> = entries.filter(|&(_, a)| a != 0.0).collect();
        self.simplex.add_column(cost, &entries);
        self.columns.push((cost, column));
    }

    fn change_rhs(&mut self) {
        let row = self.random.random_range(0..self.rhs.len());
        self.rhs[row] = self.draw_rhs(row);
        self.simplex.set_rhs(row, self.rhs[row]);
    }

    /// The least cost, or `None` if the programme is infeasible.
    fn optimum(&self) -> Option<f64> {
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let add = |(cost, _): &Column| problem.add_var(*cost, (0.0, f64::INFINITY));
        let variables: Vec<_> = self.columns.iter().map(add).collect();
        for (row, &rhs) in self.rhs.iter().enumerate() {
            let coefficients = self.columns.iter().map(|(_, column)| column[row]);
            let terms: Vec<_> = variables.iter().copied().zip(coefficients).collect();
            problem.add_constraint(terms, ComparisonOp::Ge, rhs);
        }
        match problem.solve() {
            Ok(outcome) => Some(outcome.solution().expect("no limit is set").objective()),
            Err(microlp::Error::Infeasible) => None,
            Err(error) => panic!("microlp failed: {error}"),
        }
    }

    /// Both the values and the prices must be feasible, and worth `optimum`.
    fn assert_optimal(&self, optimum: f64, seed: u64) {
        let (rows, slack) = (self.rhs.len(), TOLERANCE * (1.0 + optimum));
        let (mut cost, mut covered) = (0.0, vec![0.0; rows]);
        for (number, value) in self.simplex.solution() {
            let (unit_cost, column) = &self.columns[number - rows];
            cost += unit_cost * value;
            (0..rows).for_each(|row| covered[row] += column[row] * value);
        }
        assert!(
            (cost - optimum).abs() < slack,
            "seed {seed}: {cost}, not {optimum}"
        );
        let is_met = |row: usize| covered[row] > self.rhs[row] - TOLERANCE;
        assert!((0..rows).all(is_met), "seed {seed}");

        let bound = self.simplex.objective();
        assert!(
            (bound - optimum).abs() < slack / 100.0,
            "seed {seed}: {bound}, not {optimum}"
        );
        for (cost, column) in &self.columns {
            let worth = (0..rows).map(|row| column[row] * self.simplex.price(row));
            assert!(worth.sum::<f64>() < cost + 1e-6, "seed {seed}");
        }
    }
}

#[test]
fn agrees_with_microlp_as_columns_and_right_hand_sides_change() {
    let (mut feasible, mut infeasible) = (0, 0);
    for seed in 0..600 {
        let mut twin = Twin::new(seed);
        for round in 0..8 {
            for _ in 0..twin.random.random_range(usize::from(round == 0)..6) {
                twin.add_column();
            }
            for _ in 0..twin.random.random_range(0..3) {
                twin.change_rhs();
            }
            let is_solved = twin.simplex.solve(&mut Budget::new(u64::MAX, None));
            let optimum = twin.optimum();
            assert_eq!(is_solved, optimum.is_some(), "seed {seed}, round {round}");
            match optimum {
                Some(optimum) => {
                    twin.assert_optimal(optimum, seed);
                    feasible += 1;
                }
                None => infeasible += 1,
            }
        }
    }
    assert!(
        feasible > 2000 && infeasible > 500,
        "{feasible}, {infeasible}"
    );
}
