//! Excel workbooks.

mod cells;

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::ops::Range;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use self::cells::{Hollows, push};
use super::contents::{
    Contents, Held, MAX_COLUMNS, MAX_HELD, SHEET, header_of, several_tables, too_large, whole,
};
use super::typed::{self, SMALL};
use crate::batch::Batch;
use crate::header::{Header, Miss, SEARCHED, Wanted};
use crate::headings::{listed, same_letters};
use crate::{Error, Options};

/// Real workbooks unzip to some tens of times their size.
const MAX_EXPANSION: u64 = 200;
/// Each style takes far more memory than text.
const MAX_STYLES: u64 = 8 << 20;

pub(super) fn open<'a>(
    input: impl Read,
    wanted: Wanted,
    options: &Options,
) -> Result<Contents<'a>, Error> {
    let bytes = whole(input)?;
    typed::decoding("workbook", 1, || {
        let room = (8 * unzipped_size(&bytes)?).clamp(SMALL, MAX_HELD as u64) as usize;
        let mut book = Book {
            xlsx: Xlsx::new(Cursor::new(&bytes[..])).map_err(damaged)?,
            room,
        };
        let (sheet, mut header) = book.choose(wanted, options)?;
        let hollows = Hollows::of(&mut book.xlsx, &sheet).map_err(damaged)?;
        let rows = book.rows(&sheet, usize::MAX, &hollows)?;
        if header.rows_above > 0 {
            let above = rows.records().take_while(|row| row.line <= header.line);
            header.rows_above = above.count();
        }

        let table = rows.records().skip(header.rows_above.saturating_sub(1));
        let margins = table.map(|row| row.cells().take_while(|cell| cell.is_empty()).count());
        let margin = margins.min().filter(|_| header.rows_above > 0).unwrap_or(0);
        let next = header.rows_above;
        let mut header = match margin {
            0 => header,
            _ => Header {
                title: header.title,
                ..header_of(&header.headings[margin..], header.line, wanted, options)?
            },
        };
        if let Some((key, _)) = options
            .heading_of(SHEET)
            .filter(|(_, name)| same_letters(name, &sheet))
        {
            header.binding.overridden.push(key.to_owned());
        }
        Ok(Contents {
            name: format!("xlsx, sheet {sheet}"),
            header,
            body: Box::new(Held { rows, next, margin }),
            suggests_points: false,
            is_ragged: true,
        })
    })
}

pub(super) fn sheet_names(bytes: &[u8]) -> Result<Vec<String>, Error> {
    typed::decoding("workbook", 1, || {
        unzipped_size(bytes)?;
        let book = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        Ok(book.sheet_names())
    })
}

/// Unzips every part once, which checks its size and its checksum before anything is built from it.
fn unzipped_size(bytes: &[u8]) -> Result<u64, Error> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let limit = SMALL
        .max(MAX_EXPANSION * bytes.len() as u64)
        .min(MAX_HELD as u64);
    let directory = bytes
        .get(archive.central_directory_start() as usize..)
        .unwrap_or_default();
    if memchr::memmem::find_iter(directory, b"PK\x01\x02").count() != archive.len() {
        return Err(damaged("its list of parts is incomplete"));
    }
    let (mut total, mut is_workbook) = (0_u64, false);
    for index in 0..archive.len() {
        let mut part = archive.by_index(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        is_workbook |= name.contains("workbook") && name.ends_with(".xml");
        // No checksum covers the names, and a part that is lost, such as the styles, changes cells.
        let own_name = bytes.get((part.header_start() as usize).saturating_add(30)..);
        if !own_name.is_some_and(|own| own.starts_with(part.name_raw())) {
            return Err(damaged("a part has two names"));
        }
        let size = part.size();
        total = total.saturating_add(size);
        if total > limit || (name.ends_with("styles.xml") && size > MAX_STYLES) {
            let limits =
                format!("{MAX_EXPANSION} times its size, 512 MiB in all, and 8 MiB of styles");
            return Err(Error::new(
                1,
                format!("the workbook unzips to more than the limits: {limits}"),
            ));
        }
        if io::copy(&mut (&mut part).take(size + 1), &mut io::sink()).map_err(damaged)? != size {
            return Err(damaged("a part is not of its stated size"));
        }
    }
    match is_workbook {
        true => Ok(total),
        false => Err(Error::new(
            1,
            "this zip archive is not an xlsx workbook; unzip it, or save it as xlsx or CSV",
        )),
    }
}

struct Book<'a> {
    xlsx: Xlsx<Cursor<&'a [u8]>>,
    /// The memory left for cells.
    room: usize,
}

impl Book<'_> {
    /// The sheet that was asked for, or else the only visible one that has the header.
    fn choose(&mut self, wanted: Wanted, options: &Options) -> Result<(String, Header), Error> {
        let mut sheets = self.xlsx.sheets_metadata().to_vec();
        sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        let asked = [
            options.heading_of(SHEET).map(|(_, name)| name),
            options.sheet.as_deref(),
        ];
        let named = asked.into_iter().flatten().find_map(|name| {
            let exact = sheets.iter().find(|sheet| sheet.name == name);
            exact.or_else(|| sheets.iter().find(|sheet| same_letters(&sheet.name, name)))
        });
        let visible = sheets
            .iter()
            .filter(|sheet| sheet.visible == SheetVisible::Visible);
        let tried: Vec<_> = named.map_or_else(|| visible.collect(), |sheet| vec![sheet]);

        let (mut fitting, mut nearest) = (Vec::new(), None::<(&str, Miss)>);
        for sheet in tried {
            let rows = self.rows(&sheet.name, SEARCHED, &Hollows::default())?;
            match wanted.find(&[&rows], SEARCHED, options) {
                Ok((_, header)) => fitting.push((sheet.name.as_str(), header)),
                Err(_) if rows.len() == 0 => {}
                Err(miss)
                    if nearest
                        .as_ref()
                        .is_none_or(|best| miss.found > best.1.found) =>
                {
                    nearest = Some((&sheet.name, miss));
                }
                Err(_) => {}
            }
        }
        if fitting.len() > 1 {
            return Err(several_tables(
                &fitting.iter().map(|fit| fit.0).collect::<Vec<_>>(),
            ));
        }
        match (fitting.pop(), nearest) {
            (Some((name, header)), _) => Ok((name.to_owned(), header)),
            (None, Some((_, miss))) if sheets.len() == 1 => Err(miss.error),
            (None, Some((name, Miss { error, .. }))) => {
                let all = listed(sheets.iter().map(|sheet| sheet.name.as_str()));
                let cause = format!("in sheet `{name}`, {}. The sheets are {all}", error.cause());
                Err(Error::new(error.line(), cause))
            }
            (None, None) => Err(Error::new(1, "the file holds no table")),
        }
    }

    /// A sheet's first rows. Cells are taken one by one, so empty space costs next to nothing.
    fn rows(&mut self, sheet: &str, most: usize, hollows: &Hollows) -> Result<Batch, Error> {
        let epoch = if self.xlsx.has_1904_epoch() {
            -24_107
        } else {
            -25_569
        };
        let mut cells = self.xlsx.worksheet_cells_reader(sheet).map_err(damaged)?;
        let (mut rows, mut line, mut filled) = (Batch::default(), 1, 0);
        let mut widest = 0;
        let pad = |rows: &mut Batch, line: u64, columns: Range<usize>| {
            columns.for_each(|column| hollows.push(rows, ((line - 1) as u32, column as u32)));
        };
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            let (row, column) = cell.get_position();
            let (row, column) = (u64::from(row) + 1, column as usize);
            let is_empty = *cell.get_value() == DataRef::Empty;
            if is_empty && !hollows.is_formula(cell.get_position()) {
                continue;
            }
            if row > line {
                pad(&mut rows, line, filled..widest);
                rows.end_row(line);
                (line, filled) = (row, 0);
                if rows.len() >= most {
                    break;
                }
            }
            if row < line || !(filled..MAX_COLUMNS).contains(&column) {
                return Err(typed::damaged("workbook", row, "a cell is out of place"));
            }
            pad(&mut rows, row, filled..column + usize::from(is_empty));
            if !is_empty {
                push(
                    &mut rows,
                    cell.get_value(),
                    cells.styles().get(style),
                    epoch,
                );
            }
            filled = column + 1;
            if hollows.has_merged() {
                widest = widest.max(filled);
            }
            match rows.bytes() {
                bytes if bytes > MAX_HELD => return Err(too_large(line)),
                bytes if bytes > self.room => {
                    let cause =
                        "the sheet is far larger than its file; delete the cells outside the table";
                    return Err(Error::new(line, cause));
                }
                _ => {}
            }
        }
        pad(&mut rows, line, filled..widest);
        rows.end_row(line);
        self.room -= rows.bytes().min(self.room);
        Ok(rows)
    }
}

fn damaged(cause: impl Display) -> Error {
    typed::damaged("workbook", 1, cause)
}
