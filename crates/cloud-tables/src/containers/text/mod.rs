//! Tables of text, in whichever dialect shows the header.

mod aligned;
mod delimited;
mod free_text;
pub(super) mod lines;

use std::io::{BufRead, Cursor, Read};

use aligned::{Aligned, Alignment};
use delimited::Delimited;
use free_text::FreeText;
use lines::{Lines, MAX_ROW};

use super::contents::Contents;
use crate::batch::{Batch, Source};
use crate::header::{Header, Miss, SEARCHED, Wanted};
use crate::headings::is_named;
use crate::{Error, Options};

#[derive(Clone, Debug)]
enum Dialect {
    Delimited(u8),
    Aligned(Alignment),
}

pub(super) fn open<'a>(
    mut input: Box<dyn BufRead + 'a>,
    wanted: Wanted,
    options: &Options,
) -> Result<Contents<'a>, Error> {
    let top = read_top(&mut input)?;
    let text = String::from_utf8_lossy(&top)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let (dialect, header) = find_header(&text, wanted, options)?;
    let header_text = text
        .split('\n')
        .nth(header.line as usize - 1)
        .unwrap_or_default();
    let header_text = header_text.trim_start_matches('\u{feff}');

    let mut lines = Lines::new(Box::new(Cursor::new(top).chain(input)));
    let has_header = header.rows_above > 0;
    let breaks = header
        .headings
        .iter()
        .map(|heading| heading.matches('\n').count());
    let above = header.line + breaks.sum::<usize>() as u64 - u64::from(!has_header);
    while lines.number < above && lines.advance()? {}

    let layout = header.binding.layout;
    let columns_named = |names: &[&str]| -> Vec<usize> {
        let columns = 0..header.headings.len();
        columns
            .filter(|&column| is_named(&header.headings[column], names))
            .collect()
    };
    let free = columns_named(layout.free_text);
    let (name, body): (_, Box<dyn Source>) = match dialect.clone() {
        Dialect::Delimited(separator) => {
            let mut body = Delimited::new(lines, separator);
            // If the header has quotation marks, a spreadsheet has saved the file.
            let is_raw = separator == b'|' && !(has_header && header_text.contains('"'));
            body.has_quotes = !(is_raw && layout.is_unquoted);
            body.is_lossy = layout.is_unquoted;
            if is_raw && !free.is_empty() {
                let read = header.binding.fields.iter().flatten().copied().collect();
                body.free_text = Some(FreeText::new(header.headings.len(), free, read));
            }
            (name_of(separator), Box::new(body))
        }
        Dialect::Aligned(alignment) => {
            let mut body = match alignment {
                Alignment::Gaps(_) => Aligned::new(lines, Alignment::under(header_text)),
                _ => Aligned::new(lines, alignment),
            };
            body.state = columns_named(&["state"]).first().copied();
            body.free_text = free;
            ("aligned text", Box::new(body))
        }
    };
    Ok(Contents {
        name: name.to_owned(),
        header,
        body,
        suggests_points: matches!(dialect, Dialect::Delimited(b',') | Dialect::Aligned(_)),
        is_ragged: false,
    })
}

fn name_of(separator: u8) -> &'static str {
    match separator {
        b',' => "CSV",
        b';' => "CSV with semicolons",
        b'\t' => "text with tabs",
        _ => "text with bars",
    }
}

/// Enough whole lines to hold the header.
fn read_top(input: &mut dyn BufRead) -> Result<Vec<u8>, Error> {
    let (mut top, mut breaks) = (Vec::new(), 0);
    while breaks < 2 * SEARCHED && top.len() <= MAX_ROW {
        let start = top.len();
        let read = input.take(1 << 13).read_to_end(&mut top);
        let is_break = |byte: u8| matches!(byte, b'\n' | b'\r');
        let pairs = top[start.saturating_sub(1)..].windows(2);
        breaks += pairs
            .filter(|pair| !is_break(pair[0]) && is_break(pair[1]))
            .count();
        let line = || 1 + memchr::memchr_iter(b'\n', &top).count() as u64;
        if read.map_err(|error| Error::new(line(), error.to_string()))? == 0 {
            break;
        }
    }
    if top.starts_with(&[0xd0, 0xcf, 0x11, 0xe0]) {
        return Err(Error::new(
            1,
            "this is an old or encrypted workbook; save it as xlsx or CSV",
        ));
    }
    Ok(top)
}

/// Tries the dialects in groups, from those with the clearest signs to those with the least.
fn find_header(top: &str, wanted: Wanted, options: &Options) -> Result<(Dialect, Header), Error> {
    let ruled = top.lines().take(SEARCHED).find_map(Alignment::of_rule);
    let groups = [
        ruled.map(Dialect::Aligned).into_iter().collect(),
        b",;\t|".map(Dialect::Delimited).to_vec(),
        vec![Dialect::Aligned(Alignment::Gaps(Vec::new()))],
        vec![Dialect::Aligned(Alignment::Words)],
    ];
    let mut nearest: Option<Miss> = None;
    for group in groups.iter().filter(|group| !group.is_empty()) {
        let readings: Vec<Batch> = group
            .iter()
            .map(|dialect| first_rows(top, dialect))
            .collect();
        match wanted.find(&readings.iter().collect::<Vec<_>>(), SEARCHED, options) {
            Ok((reading, header)) => {
                if is_credible(&group[reading], &header, &readings[reading]) {
                    return Ok((group[reading].clone(), header));
                }
            }
            Err(miss) if nearest.as_ref().is_none_or(|best| miss.found > best.found) => {
                nearest = Some(miss);
            }
            Err(_) => {}
        }
    }
    Err(nearest
        .expect("a delimited header is always credible")
        .error)
}

/// Any prose splits into words, so spaces count only if the rows below agree with the header.
fn is_credible(dialect: &Dialect, header: &Header, rows: &Batch) -> bool {
    let width = header.headings.len();
    let mut body = rows.records().skip(header.rows_above);
    let agreeing = body.clone().filter(|row| row.len() == width).count();
    let most_agree = 2 * agreeing > body.clone().count();
    match dialect {
        Dialect::Aligned(Alignment::Words) => width > 1 && most_agree,
        // An empty cell leaves a row short.
        Dialect::Aligned(Alignment::Gaps(_)) => {
            width > 1 && (most_agree || body.all(|row| row.len() <= width))
        }
        Dialect::Aligned(_) => width > 1,
        Dialect::Delimited(_) => true,
    }
}

fn first_rows(top: &str, dialect: &Dialect) -> Batch {
    let lines = Lines::new(Box::new(top.as_bytes()));
    let mut source: Box<dyn Source> = match dialect {
        Dialect::Delimited(separator) => {
            let mut source = Delimited::new(lines, *separator);
            // Unless cells are quoted, a stray mark in a job's name must not hide the rows below.
            source.has_quotes = *separator != b'|' || top.contains("\"|") || top.contains("\"\n");
            Box::new(source)
        }
        Dialect::Aligned(alignment) => Box::new(Aligned::new(lines, alignment.clone())),
    };
    let mut rows = Batch::default();
    while rows.len() < SEARCHED && source.read(&mut rows) == Ok(true) {}
    rows
}
