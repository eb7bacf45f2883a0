//! Multiple correlation by Householder QR.
//!
//! VMs often tie in exact arithmetic, and rounding then decides. Every sum here is taken in the
//! order that CloudSim's library uses, so that it decides the same way.

use super::{MinimumMigrationTime, Resident, Selector};
use crate::History;

/// MC: the VM whose history is best explained by those of the others, since VMs that peak
/// together are what overloads a host.
///
/// Where that is undefined (one VM, more VMs than samples, or histories that are exactly
/// dependent) it acts as [`MinimumMigrationTime`].
#[derive(Clone, Copy, Debug, Default)]
pub struct MaximumCorrelation;

impl Selector for MaximumCorrelation {
    fn select(&mut self, vms: &[Resident]) -> usize {
        most_correlated(vms).unwrap_or_else(|| MinimumMigrationTime.select(vms))
    }
}

/// A row has a 1 for the intercept, and then a sample of each VM.
const COLUMNS: usize = History::LENGTH + 1;

fn most_correlated(vms: &[Resident]) -> Option<usize> {
    let samples = vms.iter().map(|vm| vm.history.len()).min()?;
    let last = vms.len();
    if last == 1 || last > samples {
        return None;
    }
    let mut shared = vec![[1.0; COLUMNS]; samples];
    for (position, vm) in vms.iter().enumerate() {
        for (row, sample) in shared.iter_mut().zip(vm.history.iter()) {
            row[position + 1] = *sample;
        }
    }
    let (mut best, mut best_score) = (0, f64::from_bits(1));
    for position in 0..last {
        // The columns before this VM's are also the first of every later regression.
        reflect(&mut shared, position, last)?;
        let mut rows = shared.clone();
        for row in &mut rows {
            row[position + 1..=last].rotate_left(1);
        }
        for column in position + 1..last {
            reflect(&mut rows, column, last)?;
        }
        let score = r_squared(vms, position, samples, &solve(&rows, last));
        if score > best_score {
            (best, best_score) = (position, score);
        }
    }
    Some(best)
}

/// One step of the decomposition: reflects the columns up to `last`, so that `column` has nothing
/// below the diagonal. What is left there is not read again. `None` if the matrix is singular.
fn reflect(rows: &mut [[f64; COLUMNS]], column: usize, last: usize) -> Option<()> {
    let (rows, later) = (&mut rows[column..], column + 1..last + 1);
    let length = (rows
        .iter()
        .fold(0.0, |sum, row| sum + row[column] * row[column]))
    .sqrt();
    if length == 0.0 {
        return None;
    }
    let diagonal = if rows[0][column] > 0.0 {
        -length
    } else {
        length
    };
    rows[0][column] -= diagonal;

    let mut factors = [0.0; COLUMNS];
    let factors = &mut factors[later.clone()];
    for row in rows.iter() {
        for (sum, value) in factors.iter_mut().zip(&row[later.clone()]) {
            *sum += value * row[column];
        }
    }
    let divisor = diagonal * rows[0][column];
    factors.iter_mut().for_each(|factor| *factor /= divisor);
    for row in rows.iter_mut() {
        let along = row[column];
        for (value, factor) in row[later.clone()].iter_mut().zip(&*factors) {
            *value += factor * along;
        }
    }
    rows[0][column] = diagonal;
    Some(())
}

/// The coefficients of a triangular system whose right side is the column `last`.
fn solve(rows: &[[f64; COLUMNS]], last: usize) -> Vec<f64> {
    let mut solution: Vec<f64> = rows[..last].iter().map(|row| row[last]).collect();
    for column in (0..last).rev() {
        let known = solution[column] / rows[column][column];
        solution[column] = known;
        for (value, row) in solution[..column].iter_mut().zip(rows) {
            *value -= known * row[column];
        }
    }
    solution
}

/// The share of the variance of one VM's history that the others explain, with these coefficients
/// for the intercept and for each of them.
fn r_squared(vms: &[Resident], position: usize, samples: usize, coefficients: &[f64]) -> f64 {
    let mut fitted = [coefficients[0]; History::LENGTH];
    let others = vms[..position].iter().chain(&vms[position + 1..]);
    for (other, factor) in others.zip(&coefficients[1..]) {
        for (sum, sample) in fitted.iter_mut().zip(&other.history.values) {
            *sum += sample * factor;
        }
    }
    let (mut residual, mut total, mut mean) = (0.0, 0.0, 0.0);
    for (row, (value, fitted)) in vms[position].history[..samples]
        .iter()
        .zip(fitted)
        .enumerate()
    {
        residual += (value - fitted) * (value - fitted);

        let deviation = value - mean;
        let step = deviation / (row + 1) as f64;
        mean += step;
        total += row as f64 * deviation * step;
    }
    1.0 - residual / total
}
