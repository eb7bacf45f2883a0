//! A workbook's cells, as text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use calamine::{DataRef, Style, Xlsx, XlsxError};

use crate::batch::{Batch, Kind};
use crate::containers::typed::{Clocked, DAY, Dated};
use crate::headings::is_unit;

/// The cells of a sheet that hold nothing, but are not meant to be empty. Rows count from 0.
#[derive(Default)]
pub(super) struct Hollows {
    /// The row and column of each formula that was saved without its value.
    formulas: BTreeSet<(u32, u32)>,
    /// The last row of the merged cells that start at each column and row.
    merged: BTreeMap<(u32, u32), u32>,
}

impl Hollows {
    pub(super) fn of(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Self, XlsxError> {
        let ranges = book.merge_cells_by_sheet_name(sheet)?.into_iter();
        let merged = ranges
            .filter(|range| range.end.0 > range.start.0)
            .map(|range| ((range.start.1, range.start.0), range.end.0))
            .collect();
        let mut formulas = BTreeSet::new();
        let mut cells = book.worksheet_cells_reader(sheet)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                formulas.insert(cell.pos);
            }
        }
        Ok(Self { formulas, merged })
    }

    pub(super) fn is_formula(&self, position: (u32, u32)) -> bool {
        self.formulas.contains(&position)
    }

    pub(super) fn has_merged(&self) -> bool {
        !self.merged.is_empty()
    }

    /// Adds a cell that holds nothing.
    pub(super) fn push(&self, rows: &mut Batch, (row, column): (u32, u32)) {
        let above = self.merged.range((column, 0)..(column, row)).next_back();
        if self.is_formula((row, column)) {
            rows.push("=", Kind::Uncalculated);
        } else if above.is_some_and(|(_, &last)| row <= last) {
            rows.push("^", Kind::Merged);
        } else {
            rows.push("", Kind::Text);
        }
    }
}

/// `epoch` is the workbook's day zero, in days since 1970.
pub(super) fn push(rows: &mut Batch, value: &DataRef, style: Option<&Style>, epoch: i64) {
    match value {
        DataRef::Int(number) => push(rows, &DataRef::Float(*number as f64), style, epoch),
        DataRef::Float(share) if style.is_some_and(is_percent) => {
            // Moving the point, unlike multiplying, leaves 0.07 as 7.
            let percent = format!("{share}e2").parse().unwrap_or(f64::NAN);
            rows.push_typed(format_args!("{percent}%"));
        }
        DataRef::Float(number) => match style.and_then(shown_unit) {
            Some(unit) => rows.push_typed(format_args!("{number} {unit}")),
            None => rows.push_typed(number),
        },
        DataRef::DateTime(date) => {
            let micros = ((date.as_f64() * 86_400e3).round() as i64).saturating_mul(1000);
            // Nobody means a date in a workbook's first year.
            match date.is_duration() || date.as_f64() < 366.0 {
                true => rows.push_typed(Clocked(micros)),
                false => rows.push_typed(Dated(micros.saturating_add(epoch * DAY))),
            }
        }
        DataRef::SharedString(text) => rows.push(text, Kind::Text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            rows.push(text, Kind::Text);
        }
        DataRef::Bool(truth) => rows.push_typed(truth),
        DataRef::Error(error) => rows.push_typed(error),
        DataRef::Empty => rows.push("", Kind::Text),
    }
}

/// Whether a number is shown as a hundred times itself. A quoted or escaped sign is only text.
fn is_percent(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        let mut unquoted = format.format_code.split('"').step_by(2);
        matches!(format.format_id, Some(9 | 10))
            || unquoted
                .any(|code| code.contains('%') && !code.contains("\\%") && !code.contains("_%"))
    })
}

/// The unit that a format such as `0" min"` shows after a number, if that could change its meaning.
fn shown_unit(style: &Style) -> Option<String> {
    let code = style
        .number_format
        .as_ref()?
        .format_code
        .split(';')
        .next()?;
    let (digits, rest) = code.split_at(code.find(['"', '\\'])?);
    let unit = rest.replace(['"', '\\'], "").trim().to_owned();
    let scales = is_unit(&unit) || unit.contains("Wh") || ["ct", "p", "¢"].contains(&&*unit);
    // A last comma shows the number in thousands, so the unit is not that of the number stored.
    (scales && !digits.trim_end().ends_with(',')).then_some(unit)
}
