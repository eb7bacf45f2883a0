//! What a table was taken to be.

use crate::Layout;

/// A table's layout and columns, as they were read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// What held the table, such as `CSV` or `Parquet`.
    pub container: String,
    /// Its layout, unless it was opened with none.
    pub layout: Option<&'static Layout>,
    /// Every column from the left, except those that the options leave out.
    pub columns: Vec<ColumnUse>,
    /// The fields named in the [`Options`](crate::Options) that this table took: each was given
    /// its column, or was left out.
    pub overridden: Vec<String>,
}

/// One column of a [`Description`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnUse {
    /// Its heading, as written.
    pub heading: String,
    /// The field that it holds, if any.
    pub field: Option<String>,
    /// The unit of its plain numbers, where the heading, the options or the layout give one.
    pub unit: Option<String>,
}
