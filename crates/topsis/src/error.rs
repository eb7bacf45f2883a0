/// Why alternatives could not be ranked. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The matrix has no rows or no columns.
    #[error("there must be at least one alternative and one criterion")]
    Empty,
    /// A row is longer or shorter than the others.
    #[error("row {row} has {found} values, but there are {expected} columns")]
    RaggedRow {
        /// The row at fault.
        row: usize,
        /// Its length.
        found: usize,
        /// The number of columns.
        expected: usize,
    },
    /// A value is NaN or infinite.
    #[error("the value in row {row}, column {column} is {value}, which is not a finite number")]
    NotFinite {
        /// The value's row.
        row: usize,
        /// The value's column.
        column: usize,
        /// The value.
        value: f64,
    },
    /// A method that works with shares of a column's total met a value that has no such share.
    #[error("the value in row {row}, column {column} is {value}, but {requirement}")]
    NoShare {
        /// The value's row.
        row: usize,
        /// The value's column.
        column: usize,
        /// The value.
        value: f64,
        /// What the method needs, in words.
        requirement: &'static str,
    },
    /// There is not one criterion for each column.
    #[error("{criteria} criteria were given for {columns} columns")]
    CriteriaCount {
        /// The number of criteria.
        criteria: usize,
        /// The number of columns.
        columns: usize,
    },
    /// There is not one weight for each criterion.
    #[error("{weights} weights were given for {criteria} criteria")]
    WeightCount {
        /// The number of weights.
        weights: usize,
        /// The number of criteria.
        criteria: usize,
    },
    /// A weight is negative, NaN or infinite.
    #[error(
        "the weight of column {column} is {weight}, but weights must be finite and not negative"
    )]
    BadWeight {
        /// The weight's column.
        column: usize,
        /// The weight.
        weight: f64,
    },
    /// Every weight is zero.
    #[error("every weight is zero, so nothing tells the alternatives apart")]
    ZeroWeights,
}
