//! Finding the header row, and with it the separator.

use std::cmp::Reverse;

use crate::Error;
use crate::numbers;
use crate::records::{Record, records};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is looked for in this many rows.
const SEARCHED: usize = 100;

/// The separator and header of a table that has one column from each group of names.
pub(crate) fn find_named(text: &str, required: &[&[&str]]) -> Result<(u8, Record), Error> {
    let has = |record: &Record, names: &[&str]| record.cells().any(|cell| is_named(cell, names));
    let groups_in = |record: &Record| required.iter().filter(|names| has(record, names)).count();
    let (separator, best) = SEPARATORS
        .into_iter()
        .flat_map(|separator| top(text, separator).map(move |record| (separator, record)))
        .min_by_key(|(_, row)| (Reverse(groups_in(row)), row.line, Reverse(row.width())))
        .ok_or_else(empty)?;
    match required.iter().find(|names| !has(&best, names)) {
        None => Ok((separator, best)),
        Some(names) => Err(missing(&best, names)),
    }
}

/// The separator and header of a table whose columns may have any names.
///
/// Titles are narrower than the table, so the header is the first row of the usual width.
pub(crate) fn find_any(text: &str) -> Result<(u8, Record), Error> {
    let candidate = |separator| {
        let rows: Vec<Record> = top(text, separator).collect();
        let count = |width| rows.iter().filter(|row| row.width() == width).count();
        let widths = rows.iter().map(Record::width).filter(|&width| width > 1);
        let (agreeing, usual) = widths.map(|width| (count(width), width)).max()?;
        let header = rows.into_iter().find(|row| row.width() >= usual)?;
        Some(((agreeing, usual), separator, header))
    };
    // Decimal commas can split a table consistently too, so the comma loses ties.
    let best = SEPARATORS
        .into_iter()
        .filter_map(candidate)
        .max_by_key(|((agreeing, _), ..)| *agreeing);
    let Some((_, separator, header)) = best else {
        let first = top(text, b',').next().ok_or_else(empty)?;
        let cause = "no row has two cells separated by a comma, semicolon, tab or bar";
        return Err(Error::new(first.line, cause));
    };
    let mut names = header.cells().take(header.width()).skip(1);
    if names.all(numbers::is_number) {
        let cause = "this row should name the columns, but holds only numbers";
        return Err(Error::new(header.line, cause));
    }
    drop(names);
    Ok((separator, header))
}

fn top(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    records(text, separator).take(SEARCHED + 1).flatten()
}

fn empty() -> Error {
    Error::new(1, "the file holds no table")
}

pub(crate) fn missing(header: &Record, names: &[&str]) -> Error {
    let found: Vec<&str> = header.cells().take(header.width().min(20)).collect();
    let cause = format!(
        "the header needs a column named `{}`, but has `{:.200}`",
        names.join("` or `"),
        found.join("`, `"),
    );
    Error::new(header.line, cause)
}

/// Whether `heading` is one of `names`, with or without its unit.
pub(crate) fn is_named(heading: &str, names: &[&str]) -> bool {
    let (stem, _) = split_unit(heading);
    names
        .iter()
        .any(|name| letters(name).eq(letters(heading)) || letters(name).eq(letters(stem)))
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
}

/// `Memory (GiB)` gives `Memory` and `GiB`.
pub(crate) fn split_unit(heading: &str) -> (&str, Option<&str>) {
    let bracketed = heading.strip_suffix([')', ']']);
    match bracketed.and_then(|rest| rest.rsplit_once(['(', '['])) {
        Some((stem, unit)) => (stem.trim_end(), Some(unit.trim())),
        None => (heading, None),
    }
}
