//! How complete the file's columns are.

use cloudlab_core::{Axis, Chart, Mark, Series};

use crate::parts::column_totals::TableTotals;

/// More bars than this leave no room for their names.
const CHARTED: usize = 12;

pub(super) fn filled(table: &TableTotals) -> Chart {
    let mut columns: Vec<_> = table.columns.iter().collect();
    columns.sort_by_key(|totals| totals.column.field.is_none());
    columns.truncate(CHARTED);
    let shares = columns
        .iter()
        .map(|totals| 100.0 * totals.filled as f64 / table.rows.max(1) as f64);
    Chart::new(
        "filled",
        "Rows that have a value",
        Axis::categories(
            "Column",
            columns.iter().map(|totals| &totals.column.heading),
        ),
        Axis::new("Rows", "%").including(100.0),
        vec![Series::new(
            "Rows",
            Mark::Bars,
            (0..).map(f64::from).zip(shares),
        )],
    )
    .with_caption("The columns that are read come first.")
}
