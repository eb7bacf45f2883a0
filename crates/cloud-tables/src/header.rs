//! Finding the header among a table's first rows, of which there may be several readings.

use std::cmp::Reverse;

use crate::batch::{Batch, Record};
use crate::binding::Binding;
use crate::headings::{is_named, listed};
use crate::{Error, Layout, Options, numbers};

/// The header is looked for in this many rows.
pub(crate) const SEARCHED: usize = 101;
static ANY: Layout = Layout::new("a table", &[]);

/// What marks a row as the header.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// One column from each group of names.
    Named(&'a [&'a [&'a str]]),
    /// Two or more columns with any names.
    Any,
    Layouts(&'static [Layout]),
}

#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) line: u64,
    /// The number of rows above the first of the body.
    pub(crate) rows_above: usize,
    /// The cells above it, joined by spaces.
    pub(crate) title: String,
    /// With any empty cells at the end.
    pub(crate) headings: Vec<String>,
    pub(crate) binding: Binding,
}

/// Why no row is the header.
pub(crate) struct Miss {
    /// How many of the wanted columns the likeliest row has.
    pub(crate) found: usize,
    pub(crate) error: Error,
}

/// The header, and which reading it is in.
pub(crate) type Search = Result<(usize, Header), Miss>;

/// A row of one reading.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    reading: usize,
    index: usize,
    record: Record<'a>,
}

impl Wanted<'_> {
    /// Looks in the first `rows` rows of each reading.
    pub(crate) fn find(self, readings: &[&Batch], rows: usize, options: &Options) -> Search {
        let mut candidates = Vec::new();
        for (reading, batch) in readings.iter().enumerate() {
            let records = batch.records().take(rows).enumerate();
            candidates.extend(records.map(|(index, record)| Candidate {
                reading,
                index,
                record,
            }));
        }
        match self {
            _ if candidates.is_empty() => Err(miss(0, 1, "the file holds no table")),
            Self::Named(required) => named(&candidates, required, options),
            Self::Any => any(&candidates, options),
            Self::Layouts(layouts) => laid_out(&candidates, layouts, options),
        }
    }
}

impl Candidate<'_> {
    fn bind(self, layout: &'static Layout, options: &Options) -> Binding {
        Binding::new(layout, &self.record.cells().collect::<Vec<_>>(), options)
    }

    fn header(self, binding: Binding) -> (usize, Header) {
        let above = self.record.above().flat_map(Record::cells);
        let header = Header {
            title: Vec::from_iter(above.filter(|cell| !cell.is_empty())).join(" "),
            line: self.record.line,
            rows_above: self.index + 1,
            headings: self.record.cells().map(str::to_owned).collect(),
            binding,
        };
        (self.reading, header)
    }
}

fn named(candidates: &[Candidate], required: &[&[&str]], options: &Options) -> Search {
    let has = |row: Record, names: &[&str]| row.cells().any(|cell| is_named(cell, names));
    let groups_in = |row: Record| required.iter().filter(|names| has(row, names)).count();
    let rank = |row: Record| (Reverse(groups_in(row)), row.line, Reverse(row.width()));
    let best = candidates.iter().min_by_key(|row| rank(row.record));
    let best = best.expect("there is a candidate");
    let absent = required
        .iter()
        .copied()
        .filter(|names| !has(best.record, names));
    match &absent.collect::<Vec<_>>()[..] {
        [] => Ok(best.header(best.bind(&ANY, options))),
        absent => {
            let cause = missing(best.record.cells(), absent);
            Err(miss(required.len() - absent.len(), best.record.line, cause))
        }
    }
}

pub(crate) fn missing<'a>(headings: impl Iterator<Item = &'a str>, absent: &[&[&str]]) -> String {
    let groups: Vec<String> = absent.iter().map(|names| names.join("` or `")).collect();
    let (groups, found) = (groups.join("`, and one named `"), listed(headings));
    format!("the header needs a column named `{groups}`, but has {found}")
}

/// Titles are narrower than the table, so the header is the first row of the usual width.
fn any(candidates: &[Candidate], options: &Options) -> Search {
    let header_of = |rows: &[Candidate<'_>]| {
        let widths: Vec<usize> = rows.iter().map(|row| row.record.width()).collect();
        let count = |width| widths.iter().filter(|&&other| other == width).count();
        let tabular = widths.iter().filter(|&&width| width > 1);
        let (agreeing, usual) = tabular.map(|&width| (count(width), width)).max()?;
        let index = widths.iter().position(|&width| width >= usual)?;
        Some((agreeing, rows[0].reading, index))
    };
    // Decimal commas can split a table consistently too, so the comma, which is first, loses ties.
    let readings = candidates.chunk_by(|a, b| a.reading == b.reading);
    let best = readings
        .filter_map(header_of)
        .max()
        .and_then(|(_, reading, index)| {
            (candidates.iter()).find(|row| (row.reading, row.index) == (reading, index))
        });
    let Some(best) = best else {
        let cause = "no row has two cells separated by a comma, semicolon, tab or bar";
        return Err(miss(0, candidates[0].record.line, cause));
    };
    let record = best.record;
    if record
        .cells()
        .take(record.width())
        .skip(1)
        .all(numbers::is_number)
    {
        let cause = "this row should name the columns, but holds only numbers";
        return Err(miss(usize::MAX, record.line, cause));
    }
    Ok(best.header(best.bind(&ANY, options)))
}

fn laid_out(candidates: &[Candidate], layouts: &'static [Layout], options: &Options) -> Search {
    // Most rows are data, and trying every heading on each of them is slow.
    let is_wordy = |cell: &str| cell.contains(char::is_alphabetic);
    let could_be_header = |row: &&Candidate| row.index == 0 || row.record.cells().any(is_wordy);
    let mut nearest = None;
    for (order, layout) in layouts.iter().enumerate() {
        if !layout.header.is_empty() {
            match headerless(candidates, layout, options) {
                Some(found) => return Ok(found),
                None => continue,
            }
        }
        let has = |row: Record, mark: &str| row.cells().any(|cell| is_named(cell, &[mark]));
        let rows = candidates.iter().filter(could_be_header);
        let marked = rows.filter(|row| layout.marks.iter().all(|mark| has(row.record, mark)));
        let rank = |row: &Candidate, binding: &Binding| {
            let (line, width) = (Reverse(row.record.line), row.record.width());
            match binding.found() + layout.marks.len() {
                0 => (binding.fits(), 0, order, width, line, 0),
                found => (binding.fits(), found, order, 0, line, width),
            }
        };
        let bound = marked.rev().map(|row| (row, row.bind(layout, options)));
        let Some((row, binding)) = bound.max_by_key(|(row, binding)| rank(row, binding)) else {
            continue;
        };
        if binding.fits() {
            return Ok(row.header(binding));
        }
        let rank = rank(row, &binding);
        if nearest.as_ref().is_none_or(|(best, _, _)| rank > *best) {
            nearest = Some((rank, row, binding));
        }
    }
    let Some((rank, row, binding)) = nearest else {
        let names = layouts.iter().map(Layout::name).collect::<Vec<_>>();
        let cause = format!("this is not the header of {}", names.join(" or "));
        return Err(miss(0, candidates[0].record.line, cause));
    };
    let cause = binding.complaint(&row.record.cells().collect::<Vec<_>>(), options);
    Err(miss(rank.1, row.record.line, cause.unwrap_or_default()))
}

fn headerless(
    candidates: &[Candidate],
    layout: &'static Layout,
    options: &Options,
) -> Option<(usize, Header)> {
    let width = layout.header.len();
    let rows = candidates
        .chunk_by(|a, b| a.reading == b.reading)
        .find(|rows| {
            let is_as_wide =
                |row: &&Candidate| (row.record.width()..=row.record.len()).contains(&width);
            rows[0].record.len() >= width
                && rows[0].record.cells().any(numbers::is_number)
                && 2 * rows.iter().filter(is_as_wide).count() >= rows.len()
        })?;
    let header = Header {
        line: rows[0].record.line,
        rows_above: 0,
        title: String::new(),
        headings: layout.header.iter().map(|&name| name.to_owned()).collect(),
        binding: Binding::new(layout, layout.header, options),
    };
    Some((rows[0].reading, header))
}

fn miss(found: usize, line: u64, cause: impl Into<String>) -> Miss {
    let error = Error::new(line, cause);
    Miss { found, error }
}
