//! Results for a terminal.

use cloudlab::{Outcome, Table};
use comfy_table::{CellAlignment, LineStyle, TableStyle};
use itertools::Itertools;

use crate::grid::{Cell, Grid, headline_tables};

const MOST_ROWS: usize = 60;
/// More runs than this side by side would wrap on most terminals.
const RUNS_ACROSS: usize = 7;

/// The outcome's summary, its runs side by side, its headline tables and its notes.
pub fn outcome_text(outcome: &Outcome) -> String {
    let mut parts = vec![printable(&summary(outcome))];
    let comparisons = outcome.runs.chunks(RUNS_ACROSS).map(Grid::comparing);
    parts.extend(comparisons.filter(|grid| !grid.rows.is_empty()).map(render));
    for (title, table) in headline_tables(&outcome.runs) {
        parts.push(format!("{}\n{}", printable(&title), table_text(&table)));
    }
    for snippet in &outcome.snippets {
        let text = snippet.text.lines().map(printable).join("\n");
        parts.push(format!("{}\n\n{text}", printable(&snippet.title)));
    }
    let notes = outcome.notes.iter();
    parts.push(
        notes
            .map(|note| format!("Note: {}", printable(note)))
            .join("\n"),
    );
    parts.iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
}

/// What was simulated, and from what date.
pub(crate) fn summary(outcome: &Outcome) -> String {
    match &outcome.provenance.origin {
        Some(date) => format!("{}, starting {date}", outcome.summary),
        None => outcome.summary.clone(),
    }
}

/// The first rows of a table in aligned columns, with no final line break.
pub fn table_text(table: &Table) -> String {
    render(Grid::of_table(table, MOST_ROWS))
}

fn render(grid: Grid) -> String {
    let aligned = |cell: &Cell| {
        let side = if cell.numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        };
        comfy_table::Cell::new(printable(&cell.text)).set_alignment(side)
    };
    let mut table = comfy_table::Table::new();
    table
        .load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')))
        .set_header(grid.header.iter().map(aligned))
        .add_rows(grid.rows.iter().map(|row| row.iter().map(aligned)));
    let footnotes = grid.footnotes.iter().map(|note| printable(note));
    std::iter::once(table.trim_fmt())
        .chain(footnotes)
        .join("\n")
}

/// A name from a user's file must not steer the terminal, or break the XML of a chart.
pub(crate) fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}
