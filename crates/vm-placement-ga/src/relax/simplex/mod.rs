//! The revised simplex method, for column generation: columns and right-hand sides may change
//! between solves, and each solve goes on from the last basis.

use crate::budget::Budget;

const TOLERANCE: f64 = 1e-9;
const SMALLEST_PIVOT: f64 = 1e-7;
/// Entries of the inverse under this are rounding errors around zero.
const NEGLIGIBLE: f64 = 1e-12;

/// Minimises `cost · x` subject to `A x >= rhs` and `x >= 0`, with costs that are not negative.
///
/// The first columns are the rows' surplus variables, so their reduced costs are the rows' prices.
#[derive(Debug, Clone)]
pub(super) struct Simplex {
    rows: usize,
    rhs: Vec<f64>,
    /// The entries `(row, coefficient)` of every column, end to end.
    entries: Vec<(usize, f64)>,
    columns: Vec<Column>,
    /// The column that is basic in each position, and its value.
    basis: Vec<usize>,
    values: Vec<f64>,
    /// The inverse of the basis, column by column.
    inverse: Vec<f64>,
}

#[derive(Debug, Clone)]
struct Column {
    entries: std::ops::Range<usize>,
    reduced_cost: f64,
    /// The Devex estimate of the squared length of its edge.
    weight: f64,
    is_basic: bool,
}

/// A row of the inverse, and the same row of the tableau.
struct PivotRow {
    position: usize,
    inverse: Vec<f64>,
    tableau: Vec<f64>,
}

impl Simplex {
    pub(super) fn new(rhs: &[f64]) -> Self {
        let rows = rhs.len();
        let mut inverse = vec![0.0; rows * rows];
        inverse
            .iter_mut()
            .step_by(rows + 1)
            .for_each(|diagonal| *diagonal = -1.0);
        let surplus = |row| Column {
            entries: row..row + 1,
            reduced_cost: 0.0,
            weight: 1.0,
            is_basic: true,
        };
        Self {
            rows,
            rhs: rhs.to_vec(),
            entries: (0..rows).map(|row| (row, -1.0)).collect(),
            columns: (0..rows).map(surplus).collect(),
            basis: (0..rows).collect(),
            // Slightly loosened rows make steps of length zero, and so cycling, unlikely.
            values: (0..rows).map(|row| 1e-6 * jitter(row) - rhs[row]).collect(),
            inverse,
        }
    }

    /// Adds a column and returns its number.
    pub(super) fn add_column(&mut self, cost: f64, entries: &[(usize, f64)]) -> usize {
        let worth: f64 = entries
            .iter()
            .map(|&(row, a)| a * self.columns[row].reduced_cost)
            .sum();
        let start = self.entries.len();
        self.entries.extend_from_slice(entries);
        self.columns.push(Column {
            entries: start..self.entries.len(),
            // Slightly unequal costs do the same for the dual method.
            reduced_cost: cost + 1e-7 * jitter(start) - worth,
            weight: 1.0,
            is_basic: false,
        });
        self.columns.len() - 1
    }

    pub(super) fn set_rhs(&mut self, row: usize, rhs: f64) {
        let change = rhs - std::mem::replace(&mut self.rhs[row], rhs);
        let inverse = &self.inverse[row * self.rows..][..self.rows];
        self.values
            .iter_mut()
            .zip(inverse)
            .for_each(|(value, a)| *value += change * a);
    }

    pub(super) fn rhs(&self, row: usize) -> f64 {
        self.rhs[row]
    }

    pub(super) fn price(&self, row: usize) -> f64 {
        self.columns[row].reduced_cost.max(0.0)
    }

    pub(super) fn objective(&self) -> f64 {
        (0..self.rows)
            .map(|row| self.price(row) * self.rhs[row])
            .sum()
    }

    pub(super) fn entries(&self, column: usize) -> &[(usize, f64)] {
        &self.entries[self.columns[column].entries.clone()]
    }

    /// The added columns that are in use, and their values.
    pub(super) fn solution(&self) -> impl Iterator<Item = (usize, f64)> {
        let basic = self.basis.iter().copied().zip(self.values.iter().copied());
        basic.filter(|&(column, value)| column >= self.rows && value > 1e-4)
    }

    /// The work that a copy takes, in ticks.
    pub(super) fn size(&self) -> usize {
        self.inverse.len() + 2 * self.entries.len() + 5 * self.columns.len()
    }

    /// Forgets the least promising columns once there are more than `limit`, except for the first
    /// `kept` that were added. The others get new numbers.
    pub(super) fn prune(&mut self, kept: usize, limit: usize) {
        let kept = self.rows + kept;
        if self.columns.len() <= kept + limit {
            return;
        }
        let mut costs: Vec<f64> = self.columns[kept..]
            .iter()
            .map(|c| c.reduced_cost)
            .collect();
        let cutoff = *costs
            .select_nth_unstable_by(limit * 2 / 3, f64::total_cmp)
            .1;
        let (columns, entries) = (
            std::mem::take(&mut self.columns),
            std::mem::take(&mut self.entries),
        );
        let mut renumbered = Vec::with_capacity(columns.len());
        for (index, column) in columns.into_iter().enumerate() {
            renumbered.push(self.columns.len());
            if index < kept || column.is_basic || column.reduced_cost <= cutoff {
                let start = self.entries.len();
                self.entries
                    .extend_from_slice(&entries[column.entries.clone()]);
                self.columns.push(Column {
                    entries: start..self.entries.len(),
                    ..column
                });
            }
        }
        self.basis
            .iter_mut()
            .for_each(|column| *column = renumbered[*column]);
    }

    /// Returns whether it reached an optimum. It does not if there is none, if it stalls or if
    /// the budget runs out.
    pub(super) fn solve(&mut self, budget: &mut Budget) -> bool {
        self.solve_until(u64::MAX, budget)
    }

    /// As [`solve`](Self::solve), but it also stops at step `end`, and can go on from there.
    pub(super) fn solve_until(&mut self, end: u64, budget: &mut Budget) -> bool {
        let mut pivots_left = 1000 + 40 * self.rows;
        let mut may_pivot = |budget: &mut Budget| {
            pivots_left -= 1;
            pivots_left > 0 && !budget.is_past(end)
        };
        let mut lengths = Vec::new();
        while let Some(position) = self.steepest_position(&mut lengths, budget) {
            let row = self.pivot_row(position);
            let Some(column) = self.dual_ratio_test(&row).filter(|_| may_pivot(budget)) else {
                return false;
            };
            let direction = self.direction(column);
            self.update_lengths(&mut lengths, &row, &direction, budget);
            self.pivot(&row, column, &direction, budget);
        }
        self.columns
            .iter_mut()
            .for_each(|column| column.weight = 1.0);
        while let Some(column) = self.steepest_column() {
            let direction = self.direction(column);
            let Some(position) = self
                .primal_ratio_test(&direction)
                .filter(|_| may_pivot(budget))
            else {
                return false;
            };
            self.pivot(&self.pivot_row(position), column, &direction, budget);
        }
        true
    }

    /// The negative value that is largest against the length of its row of the inverse (dual
    /// steepest edge). `lengths` holds their squares, and is filled when first needed.
    fn steepest_position(&self, lengths: &mut Vec<f64>, budget: &mut Budget) -> Option<usize> {
        let mut negative = (0..self.rows)
            .filter(|&position| self.values[position] < -1e-7)
            .peekable();
        if negative.peek().is_some() && lengths.is_empty() {
            lengths.resize(self.rows, 0.0);
            for vector in self.inverse.chunks_exact(self.rows) {
                lengths
                    .iter_mut()
                    .zip(vector)
                    .for_each(|(sum, a)| *sum += a * a);
            }
            budget.spend(self.inverse.len() / 4);
        }
        let steepness =
            |position: usize| self.values[position] * self.values[position] / lengths[position];
        negative.max_by(|&a, &b| steepness(a).total_cmp(&steepness(b)))
    }

    /// Forrest and Goldfarb's update, made before the pivot.
    fn update_lengths(
        &self,
        lengths: &mut [f64],
        row: &PivotRow,
        direction: &[f64],
        budget: &mut Budget,
    ) {
        let mut products = vec![0.0; self.rows];
        for (vector, a) in self.inverse.chunks_exact(self.rows).zip(&row.inverse) {
            if a.abs() > NEGLIGIBLE {
                products
                    .iter_mut()
                    .zip(vector)
                    .for_each(|(sum, b)| *sum += a * b);
                budget.spend(self.rows / 4);
            }
        }
        let (pivot, own) = (direction[row.position], products[row.position]);
        for ((length, rate), product) in lengths.iter_mut().zip(direction).zip(products) {
            let ratio = rate / pivot;
            *length = (*length - 2.0 * ratio * product + ratio * ratio * own).max(1e-6);
        }
        lengths[row.position] = own / (pivot * pivot);
    }

    fn steepest_column(&self) -> Option<usize> {
        let (mut best, mut steepest) = (None, 0.0);
        for (index, column) in self.columns.iter().enumerate() {
            let cost = column.reduced_cost;
            if cost < -TOLERANCE && cost * cost > steepest * column.weight {
                (best, steepest) = (Some(index), cost * cost / column.weight);
            }
        }
        best
    }

    fn primal_ratio_test(&self, direction: &[f64]) -> Option<usize> {
        least_ratio(self.values.iter().copied().zip(direction.iter().copied()))
    }

    fn dual_ratio_test(&self, row: &PivotRow) -> Option<usize> {
        least_ratio(
            self.columns
                .iter()
                .zip(&row.tableau)
                .map(|(column, a)| (column.reduced_cost, -a)),
        )
    }

    /// How the basic values fall as a column enters.
    fn direction(&self, column: usize) -> Vec<f64> {
        let mut direction = vec![0.0; self.rows];
        for &(row, a) in self.entries(column) {
            let inverse = &self.inverse[row * self.rows..][..self.rows];
            direction
                .iter_mut()
                .zip(inverse)
                .for_each(|(sum, b)| *sum += a * b);
        }
        direction
    }

    fn pivot_row(&self, position: usize) -> PivotRow {
        let inverse: Vec<f64> = self.inverse[position..]
            .iter()
            .step_by(self.rows)
            .copied()
            .collect();
        let product = |column: &Column| -> f64 {
            if column.is_basic {
                return 0.0;
            }
            self.entries[column.entries.clone()]
                .iter()
                .map(|&(row, a)| a * inverse[row])
                .sum()
        };
        let tableau = self.columns.iter().map(product).collect();
        PivotRow {
            position,
            inverse,
            tableau,
        }
    }

    fn pivot(&mut self, row: &PivotRow, entering: usize, direction: &[f64], budget: &mut Budget) {
        let (position, pivot) = (row.position, direction[row.position]);
        let dual_step = self.columns[entering].reduced_cost / pivot;
        let weight = (self.columns[entering].weight / (pivot * pivot)).min(1e12);
        for (column, &a) in self.columns.iter_mut().zip(&row.tableau) {
            column.reduced_cost -= dual_step * a;
            column.weight = column.weight.max(a * a * weight);
        }
        let leaving = &mut self.columns[std::mem::replace(&mut self.basis[position], entering)];
        (leaving.is_basic, leaving.reduced_cost, leaving.weight) =
            (false, -dual_step, weight.max(1.0));
        (
            self.columns[entering].is_basic,
            self.columns[entering].reduced_cost,
        ) = (true, 0.0);

        let eliminate = |vector: &mut [f64]| {
            let step = vector[position] / pivot;
            vector
                .iter_mut()
                .zip(direction)
                .for_each(|(value, a)| *value -= step * a);
            vector[position] = step;
        };
        eliminate(&mut self.values);
        let mut changed = 0;
        for (vector, a) in self.inverse.chunks_exact_mut(self.rows).zip(&row.inverse) {
            if a.abs() > NEGLIGIBLE {
                eliminate(vector);
                changed += 1;
            }
        }
        budget.spend(
            200 + self.rows * (8 + changed / 4) + self.entries.len() + 4 * self.columns.len(),
        );
    }
}

/// The position of the least `slack / rate`. Among near ties it takes the largest rate, which
/// keeps the inverse accurate (Harris's test).
fn least_ratio(pairs: impl Iterator<Item = (f64, f64)>) -> Option<usize> {
    let mut limit = f64::INFINITY;
    let mut near = Vec::new();
    for (index, (slack, rate)) in pairs.enumerate() {
        if (rate > SMALLEST_PIVOT) & (slack <= limit * rate) {
            limit = limit.min((slack.max(0.0) + TOLERANCE) / rate);
            near.push((index, slack, rate));
        }
    }
    near.retain(|&(_, slack, rate)| slack <= limit * rate);
    near.into_iter()
        .max_by(|a, b| a.2.total_cmp(&b.2))
        .map(|(index, ..)| index)
}

/// A number between 0.1 and 1.1 that looks unrelated to its neighbours'.
fn jitter(index: usize) -> f64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    0.1 + (mixed >> 40) as f64 / f64::from(1 << 24)
}

#[cfg(test)]
mod oracle;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_new_columns_and_right_hand_sides() {
        let budget = &mut Budget::new(1000, None);
        let mut lp = Simplex::new(&[1.0, 1.0, 1.0]);
        lp.add_column(1.0, &[(0, 1.0), (1, 1.0)]);
        assert!(!lp.clone().solve(budget), "nothing covers the last row");

        // Three pairs cover a triangle with half of each.
        lp.add_column(1.0, &[(1, 1.0), (2, 1.0)]);
        lp.add_column(1.0, &[(0, 1.0), (2, 1.0)]);
        assert!(lp.solve(budget));
        assert!((lp.objective() - 1.5).abs() < 1e-5);
        assert!((0..3).all(|row| (lp.price(row) - 0.5).abs() < 1e-5));

        let triple = lp.add_column(1.2, &[(0, 1.0), (1, 1.0), (2, 1.0)]);
        assert!(lp.solve(budget));
        assert_eq!(
            lp.solution().map(|(column, _)| column).collect::<Vec<_>>(),
            [triple]
        );

        lp.set_rhs(2, 0.0);
        assert!(lp.solve(budget));
        assert!((lp.objective() - 1.0).abs() < 1e-5);
    }
}
