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

type Column = [f64; History::LENGTH];

fn most_correlated(vms: &[Resident]) -> Option<usize> {
    let rows = vms.iter().map(|vm| vm.history.len()).min()?;
    if vms.len() == 1 || vms.len() > rows {
        return None;
    }
    let (mut best, mut best_score) = (0, f64::from_bits(1));
    for (position, vm) in vms.iter().enumerate() {
        let others = vms[..position].iter().chain(&vms[position + 1..]);
        let mut columns = vec![[1.0; History::LENGTH]];
        columns.extend(others.map(|other| other.history.values));
        let score = r_squared(&columns, &vm.history[..rows])?;
        if score > best_score {
            (best, best_score) = (position, score);
        }
    }
    Some(best)
}

/// The share of the variance of `response` that `columns` explain. `None` if they are singular.
fn r_squared(columns: &[Column], response: &[f64]) -> Option<f64> {
    let coefficients = least_squares(columns, response)?;
    let (mut residual, mut total, mut mean) = (0.0, 0.0, 0.0);
    for (row, value) in response.iter().enumerate() {
        let terms = columns.iter().zip(&coefficients);
        let fitted = terms.fold(0.0, |sum, (column, factor)| sum + column[row] * factor);
        residual += (value - fitted) * (value - fitted);

        let deviation = value - mean;
        let step = deviation / (row + 1) as f64;
        mean += step;
        total += row as f64 * deviation * step;
    }
    Some(1.0 - residual / total)
}

/// The coefficient of each column, in the leading places.
fn least_squares(columns: &[Column], response: &[f64]) -> Option<Column> {
    let rows = response.len();
    let mut columns = columns.to_vec();
    let mut diagonal = [0.0; History::LENGTH];
    let mut solution = [0.0; History::LENGTH];
    solution[..rows].copy_from_slice(response);

    for k in 0..columns.len() {
        let (done, later) = columns.split_at_mut(k + 1);
        let mirror = &mut done[k][k..rows];
        let length = dot(mirror, mirror).sqrt();
        if length == 0.0 {
            return None;
        }
        diagonal[k] = if mirror[0] > 0.0 { -length } else { length };
        mirror[0] -= diagonal[k];
        for column in later.iter_mut().chain([&mut solution]) {
            let column = &mut column[k..rows];
            let factor = dot(column, mirror) / (diagonal[k] * mirror[0]);
            for (value, along) in column.iter_mut().zip(&*mirror) {
                *value += factor * along;
            }
        }
    }
    for (k, column) in columns.iter().enumerate().rev() {
        solution[k] /= diagonal[k];
        for row in 0..k {
            solution[row] -= solution[k] * column[row];
        }
    }
    Some(solution)
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).fold(0.0, |sum, (a, b)| sum + a * b)
}
