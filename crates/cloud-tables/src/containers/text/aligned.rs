//! Cells that are lined up for the eye.

use super::lines::{Lines, not_utf8};
use crate::Error;
use crate::batch::{Batch, Kind, Source};

/// What shows where the columns are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Alignment {
    /// Bars, and a rule under the header: Markdown, psql and MySQL.
    Boxed,
    /// A run of dashes under each heading, as `sacct` prints. These are where each starts and ends.
    Ruled(Vec<(usize, usize)>),
    /// Two or more spaces, as `kubectl` prints. If the header is known, this is where cells start.
    Gaps(Vec<usize>),
    /// Any number of spaces.
    Words,
}

impl Alignment {
    /// The alignment that a line shows, if it is a rule.
    pub(super) fn of_rule(line: &str) -> Option<Self> {
        if !is_rule(line) {
            return None;
        }
        if line.contains(['|', '+']) {
            return Some(Self::Boxed);
        }
        let runs = pieces(line, " ").map(|(start, run)| (start, start + run.len()));
        let runs: Vec<_> = runs.collect();
        (runs.len() > 1).then_some(Self::Ruled(runs))
    }

    pub(super) fn under(header: &str) -> Self {
        let starts = pieces(header, "  ").map(|(start, _)| header[..start].chars().count());
        Self::Gaps(starts.collect())
    }
}

pub(super) struct Aligned<'a> {
    lines: Lines<'a>,
    alignment: Alignment,
    /// The column of Slurm's states, which their first letters tell apart.
    pub(super) state: Option<usize>,
    /// Columns that may be cut short without harm.
    pub(super) free_text: Vec<usize>,
    /// Where each cell of the latest line starts.
    cuts: Vec<usize>,
}

impl<'a> Aligned<'a> {
    pub(super) fn new(lines: Lines<'a>, alignment: Alignment) -> Self {
        Self {
            lines,
            alignment,
            state: None,
            free_text: Vec::new(),
            cuts: Vec::new(),
        }
    }
}

impl Source for Aligned<'_> {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        if !self.lines.advance()? {
            return Ok(false);
        }
        let number = self.lines.number;
        let line = str::from_utf8(&self.lines.line).map_err(|_| not_utf8(number))?;
        if is_rule(line) || is_row_count(line) {
            return Ok(true);
        }
        let mut push_all = |cells: &mut dyn Iterator<Item = &str>| {
            cells.for_each(|cell| batch.push(cell, Kind::Text));
        };
        let cuts = &mut self.cuts;
        match &self.alignment {
            Alignment::Boxed => split_boxed(line, batch),
            Alignment::Ruled(runs) if cut(line, runs.iter().map(|run| run.0), cuts) => {
                for (column, (cell, (start, end))) in between(line, cuts).zip(runs).enumerate() {
                    let cell = cell.trim();
                    let kept = cell.strip_suffix('+').filter(|_| cell.len() >= end - start);
                    match kept {
                        Some(kept) if self.state == Some(column) => batch.push(kept, Kind::Text),
                        Some(kept) if !is_job_step(kept) && !self.free_text.contains(&column) => {
                            batch.push(cell, Kind::Cut);
                        }
                        _ => batch.push(cell, Kind::Text),
                    }
                }
            }
            // Only an empty cell needs the header's positions, which hold if text is set left.
            Alignment::Gaps(starts)
                if pieces(line, "  ").count() < starts.len()
                    && cut(line, starts.iter().copied(), cuts)
                    && between(line, cuts).all(is_set_left) =>
            {
                push_all(&mut between(line, cuts));
            }
            Alignment::Ruled(_) | Alignment::Gaps(_) => {
                push_all(&mut pieces(line, "  ").map(|(_, cell)| cell));
            }
            Alignment::Words => push_all(&mut line.split_whitespace()),
        }
        batch.end_row(number);
        Ok(true)
    }
}

fn split_boxed(line: &str, batch: &mut Batch) {
    let line = line.strip_prefix('|').unwrap_or(line);
    let mut start = 0;
    for (at, _) in line.match_indices('|').chain([(line.len(), "")]) {
        if at == line.len() || !line[..at].ends_with('\\') {
            match &line[start..at] {
                cell if cell.contains('|') => batch.push(&cell.replace("\\|", "|"), Kind::Text),
                cell => batch.push(cell, Kind::Text),
            }
            start = at + 1;
        }
    }
}

/// Finds where the cells start, unless that would cut a word. Some programs pad by counting bytes,
/// and others characters.
fn cut(line: &str, starts: impl Iterator<Item = usize> + Clone, cuts: &mut Vec<usize>) -> bool {
    let in_characters = |at| {
        line.char_indices()
            .nth(at)
            .map_or(line.len(), |found| found.0)
    };
    let measures: [&dyn Fn(usize) -> usize; 2] = [&in_characters, &|at| at.min(line.len())];
    measures[usize::from(line.is_ascii())..]
        .iter()
        .any(|measure| {
            cuts.clear();
            cuts.push(0);
            cuts.extend(starts.clone().skip(1).map(measure));
            let follows_space = |&at: &usize| at == line.len() || line.as_bytes()[at - 1] == b' ';
            cuts[1..].iter().all(follows_space)
        })
}

fn between<'a>(line: &'a str, cuts: &'a [usize]) -> impl Iterator<Item = &'a str> {
    let ends = cuts[1..].iter().copied().chain([line.len()]);
    cuts.iter().zip(ends).map(|(&start, end)| &line[start..end])
}

fn is_set_left(cell: &str) -> bool {
    !cell.trim_end().starts_with(' ') && !cell.trim_end().contains("  ")
}

/// What lies between gaps, each with where it starts.
fn pieces<'a>(line: &'a str, gap: &'static str) -> impl Iterator<Item = (usize, &'a str)> {
    let mut rest = line.trim_end();
    let length = rest.len();
    std::iter::from_fn(move || {
        let from_here = Some(rest.trim_start()).filter(|text| !text.is_empty())?;
        let (piece, after) = from_here.split_once(gap).unwrap_or((from_here, ""));
        rest = after;
        Some((length - from_here.len(), piece))
    })
}

fn is_rule(line: &str) -> bool {
    line.bytes().all(|byte| b"-=+|: ".contains(&byte))
        && (line.contains("--") || line.contains("|-") || line.contains(":-"))
}

/// psql ends with `(3 rows)`, and MySQL with `3 rows in set`.
fn is_row_count(line: &str) -> bool {
    let words = line
        .trim_start_matches('(')
        .trim_start_matches(|c: char| c.is_ascii_digit());
    [" row)", " rows)", " row in set", " rows in set"]
        .iter()
        .any(|end| words.starts_with(end))
}

/// `1234.exte+` has lost only some of its step's name.
fn is_job_step(kept: &str) -> bool {
    kept.starts_with(|c: char| c.is_ascii_digit())
        && kept
            .split_once('.')
            .is_some_and(|(_, step)| step.bytes().all(|b| b.is_ascii_alphabetic()))
}
