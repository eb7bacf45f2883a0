//! Tables in JSON, which is held whole, and in JSON Lines, which is not.

mod objects;
mod prometheus;
mod shapes;
mod values;

use std::io::{BufRead, Cursor, Read};

use objects::Keys;
use shapes::{Finder, Shape};
use values::Document;

use super::contents::{Contents, Held, SHEET, header_of, whole};
use super::text::lines::{Lines, MAX_ROW, not_utf8};
use crate::batch::{Batch, Source};
use crate::header::{Header, SEARCHED, Wanted};
use crate::{Error, Options};

/// The keys of JSON Lines are those of the rows that fit in this much memory.
const FIRST_ROWS: usize = 16 << 20;

pub(super) fn open<'a>(
    mut input: Box<dyn BufRead + 'a>,
    wanted: Wanted,
    options: &Options,
) -> Result<Contents<'a>, Error> {
    let mut first_line = Vec::new();
    let read = (&mut input)
        .take(MAX_ROW as u64)
        .read_until(b'\n', &mut first_line);
    let follows = read.and_then(|_| Ok(input.fill_buf()?.trim_ascii_start().first().copied()));
    let follows = follows.map_err(|error| Error::new(1, error.to_string()))?;
    let is_object = |line: &str| {
        Document::new(line, 1)
            .values()
            .is_ok_and(|values| values.iter().any(|v| values::is_object(v)))
    };
    let is_lines = follows == Some(b'{') && text_of(&first_line).is_ok_and(is_object);
    let input = Cursor::new(first_line).chain(input);
    match is_lines {
        true => open_lines(Lines::new(Box::new(input)), wanted, options),
        false => open_document(text_of(&whole(input)?)?, wanted, options),
    }
}

fn text_of(bytes: &[u8]) -> Result<&str, Error> {
    let text = str::from_utf8(bytes).map_err(|error| {
        not_utf8(1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() as u64)
    })?;
    Ok(text.trim_start_matches('\u{feff}'))
}

fn open_document<'a>(text: &str, wanted: Wanted, options: &Options) -> Result<Contents<'a>, Error> {
    let document = Document::new(text, 1);
    let sheet = options.heading_of(SHEET);
    let mut finder = Finder {
        document: &document,
        sheet: sheet.map(|(_, key)| key),
        has_used_sheet: false,
    };
    let shape = match document.values()?[..] {
        [only] => finder.find(only)?,
        ref rows => finder.rows(rows, &[])?,
    };
    let held = |rows, next| Held {
        rows,
        next,
        margin: 0,
    };
    let mut contents = match shape {
        Shape::Headed(headings, rows) => contents(
            "JSON",
            header_of(&headings, 1, wanted, options)?,
            held(rows, 0),
        ),
        Shape::Grid(rows) => {
            let (_, header) = wanted
                .find(&[&rows], SEARCHED, options)
                .map_err(|miss| miss.error)?;
            let body = held(rows, header.rows_above);
            Contents {
                is_ragged: false,
                ..contents("JSON", header, body)
            }
        }
        Shape::Prometheus(result) => {
            let (headings, samples) = prometheus::read(&document, result)?;
            contents(
                "a Prometheus reply",
                header_of(&headings, 1, wanted, options)?,
                samples,
            )
        }
    };
    let used = sheet.filter(|_| finder.has_used_sheet);
    (contents.header.binding.overridden).extend(used.map(|(field, _)| field.to_owned()));
    Ok(contents)
}

fn open_lines<'a>(
    lines: Lines<'a>,
    wanted: Wanted,
    options: &Options,
) -> Result<Contents<'a>, Error> {
    let first = Held {
        rows: Batch::default(),
        next: 0,
        margin: 0,
    };
    let mut body = JsonLines {
        first,
        lines,
        keys: Keys::default(),
    };
    let mut rows = Batch::default();
    while rows.bytes() < FIRST_ROWS && body.read(&mut rows)? {}
    (body.first.rows, body.keys.are_fixed) = (rows, true);
    let header = header_of(&body.keys.headings, 1, wanted, options)?;
    Ok(contents("JSON Lines", header, body))
}

fn contents<'a>(name: &str, header: Header, body: impl Source + 'a) -> Contents<'a> {
    Contents {
        name: name.to_owned(),
        header,
        body: Box::new(body),
        suggests_points: true,
        is_ragged: true,
    }
}

struct JsonLines<'a> {
    /// The rows that were read to learn the keys.
    first: Held,
    lines: Lines<'a>,
    keys: Keys,
}

impl Source for JsonLines<'_> {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        if self.first.read(batch)? {
            return Ok(true);
        }
        if !self.lines.advance()? {
            return Ok(false);
        }
        let number = self.lines.number;
        let line = str::from_utf8(&self.lines.line).map_err(|_| not_utf8(number))?;
        let document = Document::new(line, number);
        for object in document.values()? {
            self.keys.push(&document, object, &[], batch)?;
        }
        Ok(true)
    }
}
