use std::borrow::Cow;
use std::slice::ChunksExact;

use crate::Error;

/// Finite values with one row for each alternative and one column for each criterion.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix<'a> {
    values: Cow<'a, [f64]>,
    summaries: Vec<Summary>,
}

impl<'a> Matrix<'a> {
    /// Takes a `Vec`, or borrows a slice, that holds one row after another.
    ///
    /// ```
    /// let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    /// let matrix = topsis::Matrix::new(3, &values[..])?;
    /// assert_eq!((matrix.alternatives(), matrix.criteria()), (2, 3));
    /// # Ok::<(), topsis::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are no values, the last row is incomplete, or a value is not finite.
    pub fn new(columns: usize, values: impl Into<Cow<'a, [f64]>>) -> Result<Self, Error> {
        let values = values.into();
        if columns == 0 || values.is_empty() {
            return Err(Error::Empty);
        }
        if values.len() % columns != 0 {
            return Err(Error::RaggedRow {
                row: values.len() / columns,
                found: values.len() % columns,
                expected: columns,
            });
        }
        let summaries = summarise(columns, &values);
        // A NaN or an infinity always shows in the squares, so most matrices need no search.
        if summaries.iter().any(|column| !column.squares.is_finite())
            && let Some(index) = values.iter().position(|value| !value.is_finite())
        {
            return Err(Error::NotFinite {
                row: index / columns,
                column: index % columns,
                value: values[index],
            });
        }
        Ok(Self { values, summaries })
    }

    /// Copies rows of equal length.
    ///
    /// # Errors
    ///
    /// If there are no values, the rows differ in length, or a value is not finite.
    pub fn from_rows(rows: impl IntoIterator<Item = impl AsRef<[f64]>>) -> Result<Self, Error> {
        let mut values = Vec::new();
        let mut columns = None;
        for (row, cells) in rows.into_iter().enumerate() {
            let found = cells.as_ref().len();
            let expected = *columns.get_or_insert(found);
            if found != expected {
                return Err(Error::RaggedRow {
                    row,
                    found,
                    expected,
                });
            }
            values.extend_from_slice(cells.as_ref());
        }
        Self::new(columns.unwrap_or(0), values)
    }

    /// The number of rows.
    pub fn alternatives(&self) -> usize {
        self.values.len() / self.criteria()
    }

    /// The number of columns.
    #[inline]
    pub fn criteria(&self) -> usize {
        self.summaries.len()
    }

    /// Each alternative's values, in order.
    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.criteria())
    }

    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.criteria()..][..self.criteria()]
    }

    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.rows().map(move |row| row[column])
    }

    pub(crate) fn summary(&self, column: usize) -> Summary {
        self.summaries[column]
    }

    /// Fails on the first value in `column` that `accept` refuses. It must be a lower limit.
    pub(crate) fn require(
        &self,
        column: usize,
        accept: impl Fn(f64) -> bool,
        requirement: &'static str,
    ) -> Result<(), Error> {
        if accept(self.summary(column).min) {
            return Ok(());
        }
        match self
            .column(column)
            .enumerate()
            .find(|&(_, value)| !accept(value))
        {
            Some((row, value)) => Err(Error::NoShare {
                row,
                column,
                value,
                requirement,
            }),
            None => Ok(()),
        }
    }
}

/// What one pass over a column learns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Summary {
    pub min: f64,
    pub max: f64,
    /// The sum of squares, which overflows or vanishes for extreme values.
    pub squares: f64,
}

impl Summary {
    pub(crate) fn is_constant(self) -> bool {
        self.min == self.max
    }

    pub(crate) fn magnitude(self) -> f64 {
        self.max.max(-self.min)
    }

    /// A factor that keeps sums, differences and squares of the column's values within range.
    /// It is 1 for ordinary columns and always a power of two, so it adds no rounding.
    pub(crate) fn unit(self) -> f64 {
        if (1e-100..1e100).contains(&self.magnitude()) {
            1.0
        } else {
            libm::scalbn(1.0, -libm::ilogb(self.magnitude()).clamp(-1000, 1000))
        }
    }
}

/// Keeps each statistic in an array of its own and takes many rows at a time, so that the inner
/// loop is long and simple enough for vector instructions.
fn summarise(columns: usize, values: &[f64]) -> Vec<Summary> {
    let lanes = columns * (values.len() / columns / 64).clamp(1, 16);
    let mut memory = vec![0.0; 3 * lanes];
    let (mins, rest) = memory.split_at_mut(lanes);
    let (maxes, squares) = rest.split_at_mut(lanes);
    mins.copy_from_slice(&values[..lanes]);
    maxes.copy_from_slice(&values[..lanes]);
    for block in values.chunks(lanes) {
        let totals = mins.iter_mut().zip(&mut *maxes).zip(&mut *squares);
        for (((min, max), squares), &value) in totals.zip(block) {
            // Plain comparisons are one instruction each; `f64::min` also looks for NaN.
            *min = if *min < value { *min } else { value };
            *max = if *max > value { *max } else { value };
            *squares += value * value;
        }
    }
    let merge = |column: usize| {
        let lanes = || (column..lanes).step_by(columns);
        Summary {
            min: lanes().map(|lane| mins[lane]).fold(f64::INFINITY, f64::min),
            max: lanes()
                .map(|lane| maxes[lane])
                .fold(f64::NEG_INFINITY, f64::max),
            squares: lanes().map(|lane| squares[lane]).sum(),
        }
    };
    (0..columns).map(merge).collect()
}
