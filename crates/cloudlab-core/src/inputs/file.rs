//! Opening, unzipping and decoding a file: the one place where that happens.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use cloud_tables::Container;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;
use xxhash_rust::xxh3::Xxh3Default;

use crate::Error;

/// The longest text that may be held whole, once unzipped.
const MAX_HELD_BYTES: u64 = 1 << 30;
/// The longest table, which is read a few rows at a time.
const MAX_STREAMED_BYTES: u64 = 64 << 30;
/// Real logs unzip to some tens of times their size.
const MAX_EXPANSION: u64 = 200;
/// Smaller files may expand as much as they like.
const SMALL_BYTES: u64 = 16 << 20;
const MAX_FILES: usize = 1_000_000;
const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];

/// Gives the text of the file at `path` to `parse`, and returns the result with the file's digest.
pub(crate) fn read<T, E: Display>(
    path: &Path,
    parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
) -> Result<(T, u128), Error> {
    read_as(Content::Text, path, parse)
}

/// As [`read`], but a workbook or Parquet file is given as it is, and a text may be far longer.
pub(crate) fn read_table<T, E: Display>(
    path: &Path,
    parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
) -> Result<(T, u128), Error> {
    read_as(Content::Table, path, parse)
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Text,
    Table,
}

fn read_as<T, E: Display>(
    content: Content,
    path: &Path,
    parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
) -> Result<(T, u128), Error> {
    let failed = |error: io::Error| Error::input(path, error);
    let file = File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    if metadata.is_dir() {
        return Err(Error::input(path, "this is a folder, not a file"));
    }
    let limit = match content {
        Content::Text => MAX_HELD_BYTES,
        Content::Table => MAX_STREAMED_BYTES,
    };
    if metadata.len() > limit {
        return Err(failed(too_large(limit)));
    }
    // A folder of traces has thousands of tiny files, which should not each clear a large buffer.
    let buffer = metadata.len().clamp(1 << 10, 1 << 16) as usize;
    let stored = Cell::new(0);
    let mut raw = BufReader::with_capacity(buffer, Digesting::new(file, &stored));
    let zipped = raw.fill_buf().map_err(failed)?.starts_with(&GZIP_SIGNATURE);

    let mut bytes: Box<dyn BufRead> = match zipped {
        true => {
            let unzipping = Unzipping(Some(GzDecoder::new(&mut raw)));
            Box::new(BufReader::with_capacity(buffer, unzipping))
        }
        false => Box::new(&mut raw),
    };
    let binary = match Container::of(bytes.fill_buf().map_err(failed)?) {
        Container::Xlsx => Some("a workbook or another zip archive"),
        Container::Parquet => Some("a Parquet file"),
        _ => None,
    };
    let decoded: Box<dyn Read> = match binary {
        Some(what) if content == Content::Text => {
            let cause = format!("this is {what}, but only a text file can be read here");
            return Err(Error::input(path, cause));
        }
        Some(_) => bytes,
        None => {
            let mut decoding = DecodeReaderBytesBuilder::new();
            Box::new(OnlyText(
                decoding.utf8_passthru(true).strip_bom(true).build(bytes),
            ))
        }
    };
    let limited = Limited {
        bytes: decoded,
        given: 0,
        limit,
        stored: &stored,
    };
    let mut input = Input(BufReader::with_capacity(buffer, limited));
    let value = parse(&mut input).map_err(|error| Error::input(path, error))?;
    io::copy(&mut input, &mut io::sink()).map_err(failed)?;
    drop(input);
    Ok((value, raw.get_ref().hasher.digest128()))
}

/// The whole of a text, for formats that are not read line by line.
pub(crate) fn text_of(input: &mut dyn BufRead) -> Result<String, String> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(|e| e.to_string())?;
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        format!("line {line}: the text is not UTF-8; save the file in that encoding")
    })
}

/// The files of a folder in the byte order of their names, without hidden files and subfolders.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    const SYSTEM_FILES: [&str; 2] = ["Thumbs.db", "desktop.ini"];
    let failed = |error: io::Error| Error::input(folder, error);
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let (name, kind) = (entry.file_name(), entry.file_type().map_err(failed)?);
        let hidden = name.as_encoded_bytes().starts_with(b".")
            || SYSTEM_FILES.iter().any(|system| name == *system);
        if !hidden && (kind.is_file() || (kind.is_symlink() && !entry.path().is_dir())) {
            names.push(name);
        }
        if names.len() > MAX_FILES {
            let cause = format!("the folder has over {MAX_FILES} files, which is the limit");
            return Err(Error::input(folder, cause));
        }
    }
    names.sort();
    Ok(names.into_iter().map(|name| folder.join(name)).collect())
}

/// The digest that [`read`] gives, for any file, without parsing it.
pub(crate) fn digest(path: &Path) -> Result<u128, Error> {
    let failed = |error: io::Error| Error::input(path, error);
    let count = Cell::new(0);
    let file = File::open(path).map_err(failed)?;
    // A device has no length, and may have no end.
    let length = file.metadata().map_err(failed)?.len();
    let limit = length.clamp(MAX_HELD_BYTES, MAX_STREAMED_BYTES);
    let mut file = Digesting::new(file, &count);
    io::copy(&mut (&mut file).take(limit + 1), &mut io::sink()).map_err(failed)?;
    Ok(file.hasher.digest128())
}

fn too_large(limit: u64) -> io::Error {
    let gib = limit >> 30;
    io::Error::other(format!(
        "the file holds over {gib} GiB of text, which is the limit"
    ))
}

struct Digesting<'a> {
    file: File,
    hasher: Xxh3Default,
    count: &'a Cell<u64>,
}

impl<'a> Digesting<'a> {
    fn new(file: File, count: &'a Cell<u64>) -> Self {
        let hasher = Xxh3Default::new();
        Self {
            file,
            hasher,
            count,
        }
    }
}

impl Read for Digesting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        self.count.set(self.count.get() + length as u64);
        Ok(length)
    }
}

/// The members of a gzip file, one after another. Tapes and archivers pad them with zeros.
struct Unzipping<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Unzipping<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer).map_err(|error| {
                io::Error::other(format!("the gzip data is damaged or truncated ({error})"))
            })?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let has_more = skip_zeros(member.get_mut())?;
            let ended = self.0.take().filter(|_| has_more);
            self.0 = ended.map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Tells whether anything follows them.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = input.fill_buf()?;
        match buffer.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!buffer.is_empty()),
            zeros => input.consume(zeros),
        }
    }
}

/// Stops at what cannot be text.
struct OnlyText<R>(R);

impl<R: Read> Read for OnlyText<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if memchr::memchr(0, &buffer[..length]).is_some() {
            return Err(io::Error::other(
                "this is not a text file; save it as UTF-8 text (from a spreadsheet, as CSV)",
            ));
        }
        Ok(length)
    }
}

/// Stops at the limits.
struct Limited<'a, R> {
    bytes: R,
    given: u64,
    limit: u64,
    stored: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.given += length as u64;
        if self.given > self.limit {
            return Err(too_large(self.limit));
        }
        if self.given > SMALL_BYTES.max(MAX_EXPANSION * self.stored.get()) {
            return Err(io::Error::other(format!(
                "the file unzips to over {MAX_EXPANSION} times its size, which is the limit"
            )));
        }
        Ok(length)
    }
}

/// What a parser is given. One that asks for all of it at once has the lower limit.
struct Input<R>(R);

impl<R: Read> Read for Input<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }

    fn read_to_end(&mut self, bytes: &mut Vec<u8>) -> io::Result<usize> {
        held((&mut self.0).take(MAX_HELD_BYTES + 1).read_to_end(bytes)?)
    }

    fn read_to_string(&mut self, text: &mut String) -> io::Result<usize> {
        held(
            (&mut self.0)
                .take(MAX_HELD_BYTES + 1)
                .read_to_string(text)?,
        )
    }
}

impl<R: BufRead> BufRead for Input<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.0.consume(amount);
    }
}

fn held(length: usize) -> io::Result<usize> {
    match length as u64 > MAX_HELD_BYTES {
        true => Err(too_large(MAX_HELD_BYTES)),
        false => Ok(length),
    }
}
