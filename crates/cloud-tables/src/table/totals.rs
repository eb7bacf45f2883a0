//! Rows that sum up the others.

use crate::batch::Record;
use crate::headings::is_named;

/// These could also name a job or a machine, so they count only in the last row.
const SUMMARIES: &[&str] = &["sum", "average", "mean"];
const TOTALS: &[&str] = &["total", "totals", "grand total", "subtotal"];

/// The first cell that holds something, if it could be a word.
#[inline]
fn label(record: Record<'_>) -> Option<&str> {
    let label = record.cells().find(|cell| !cell.is_empty())?;
    (!label.as_bytes()[0].is_ascii_digit()).then_some(label)
}

/// The row's label, if that marks totals in a last row.
pub(super) fn at_end(record: Record<'_>) -> Option<&str> {
    let is_summary = |label: &&str| is_named(label, TOTALS) || is_named(label, SUMMARIES);
    label(record)
        .filter(is_summary)
        .or_else(|| anywhere(record))
}

/// The row's label, if that marks totals in any row. Spreadsheets end a group with `North Total`.
#[inline]
pub(super) fn anywhere(record: Record<'_>) -> Option<&str> {
    let label = label(record)?;
    let word = label.trim_end_matches([':', ' ']).rsplit(' ').next()?;
    TOTALS
        .iter()
        .any(|total| total.eq_ignore_ascii_case(word))
        .then_some(label)
}
