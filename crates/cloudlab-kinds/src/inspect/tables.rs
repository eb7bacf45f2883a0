//! The file's columns as a table.

use cloudlab_core::{Table, Value};

use crate::parts::column_totals::{ColumnTotals, TableTotals};

pub(super) fn columns(table: &TableTotals) -> Table {
    let row = |totals: &ColumnTotals| {
        let cells = [
            totals.column.heading.as_str().into(),
            totals.column.field.as_deref().into(),
            totals.column.unit.as_deref().into(),
            (table.rows - totals.filled).into(),
            totals.distinct().into(),
        ];
        let numbers = totals
            .statistics()
            .map_or([Value::BLANK; 4], |all| all.map(exact));
        [&cells[..], &numbers].concat()
    };
    let headings = [
        "column", "field", "unit", "empty", "distinct", "sum", "mean", "min", "max",
    ];
    Table::new("columns", headings)
        .with_rows(table.columns.iter().map(row))
        .headline()
}

/// A whole number is shown with all its digits, and no point.
fn exact(number: f64) -> Value {
    match number.fract() == 0.0 && number.abs() < 1e15 {
        true => (number as i64).into(),
        false => number.into(),
    }
}
