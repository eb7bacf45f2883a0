//! Sorting a history by Batcher's bitonic network, which has no branch to mispredict and takes two
//! values in each instruction.

use crate::History;

const ROWS: usize = 16;

/// Two columns, each sorted downwards in the end. The first has the lesser half.
type Rows = [[f64; 2]; ROWS];

/// The first 30 `loads`, least first. They are never negative, but rounding may leave a sign.
pub(super) fn sorted(loads: &[f64]) -> History {
    let len = loads.len().min(History::LENGTH);
    let mut rows = [[f64::INFINITY; 2]; ROWS];
    for (cell, load) in rows.as_flattened_mut().iter_mut().zip(&loads[..len]) {
        *cell = load.abs();
    }
    // Sorted runs of 1, 2, 4 and 8 are merged in pairs: each against the other reversed, then by halves.
    exchange::<1>(&mut rows);
    exchange::<3>(&mut rows);
    exchange::<1>(&mut rows);
    exchange::<7>(&mut rows);
    exchange::<2>(&mut rows);
    exchange::<1>(&mut rows);
    exchange::<15>(&mut rows);
    halve_eights(&mut rows);
    // Then the two columns, in the same way.
    for row in 0..ROWS {
        (rows[row][0], rows[ROWS - 1 - row][1]) = ordered(rows[row][0], rows[ROWS - 1 - row][1]);
    }
    exchange::<8>(&mut rows);
    halve_eights(&mut rows);
    let values = std::array::from_fn(|rank| rows[rank % ROWS][rank / ROWS]);
    History { len, values }
}

#[inline(always)]
fn halve_eights(rows: &mut Rows) {
    exchange::<4>(rows);
    exchange::<2>(rows);
    exchange::<1>(rows);
}

/// In each column, puts in order each two rows whose numbers differ in just the bits of `MASK`.
#[inline(always)]
fn exchange<const MASK: usize>(rows: &mut Rows) {
    let half = 1 << MASK.ilog2();
    for pair in 0..ROWS / 2 {
        let upper = pair / half * 2 * half + pair % half;
        let ([a, b], [c, d]) = (rows[upper], rows[upper ^ MASK]);
        let ((a, c), (b, d)) = (ordered(a, c), ordered(b, d));
        (rows[upper], rows[upper ^ MASK]) = ([a, b], [c, d]);
    }
}

#[inline(always)]
fn ordered(a: f64, b: f64) -> (f64, f64) {
    (if a < b { a } else { b }, if a > b { a } else { b })
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    #[test]
    fn agrees_with_the_standard_sort() {
        let mut stream = Streams::new(1).stream("sorting", 0);
        for case in 0..3000 {
            let levels = [2, 7, 1000][case % 3];
            let mut loads = Vec::from_iter((0..case % 31).map(|_| stream.below(levels) as f64));
            let found = sorted(&loads);
            loads.sort_by(f64::total_cmp);
            assert_eq!(*found, loads);
        }
    }
}
