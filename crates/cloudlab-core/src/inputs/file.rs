//! Opening, unzipping and decoding a file: the one place where that happens.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use xxhash_rust::xxh3::Xxh3Default;

use crate::Error;

/// The most text that one file may hold, once unzipped.
const MAX_BYTES: u64 = 1 << 30;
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
    let failed = |error: io::Error| Error::input(path, error);
    let file = File::open(path).map_err(failed)?;
    let metadata = file.metadata().map_err(failed)?;
    if metadata.is_dir() {
        return Err(Error::input(path, "this is a folder, not a file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(failed(too_large()));
    }
    // A folder of traces has thousands of tiny files, which should not each clear a large buffer.
    let buffer = metadata.len().clamp(1 << 10, 1 << 16) as usize;
    let stored = Cell::new(0);
    let mut raw = BufReader::with_capacity(buffer, Digesting::new(file, &stored));
    let zipped = raw.fill_buf().map_err(failed)?.starts_with(&GZIP_SIGNATURE);

    let bytes: Box<dyn Read> = match zipped {
        true => Box::new(Unzipping(MultiGzDecoder::new(&mut raw))),
        false => Box::new(&mut raw),
    };
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let mut text = BufReader::with_capacity(buffer, Limited::new(text, &stored));
    let value = parse(&mut text).map_err(|error| Error::input(path, error))?;
    io::copy(&mut text, &mut io::sink()).map_err(failed)?;
    drop(text);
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
    let mut file = Digesting::new(File::open(path).map_err(failed)?, &count);
    io::copy(&mut (&mut file).take(MAX_BYTES + 1), &mut io::sink()).map_err(failed)?;
    Ok(file.hasher.digest128())
}

fn too_large() -> io::Error {
    io::Error::other("the file holds over 1 GiB of text, which is the limit")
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

struct Unzipping<R>(MultiGzDecoder<R>);

impl<R: BufRead> Read for Unzipping<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            io::Error::other(format!("the gzip data is damaged or truncated ({error})"))
        })
    }
}

/// Stops at the limits, and at what cannot be text.
struct Limited<'a, R> {
    text: R,
    given: u64,
    stored: &'a Cell<u64>,
}

impl<'a, R> Limited<'a, R> {
    fn new(text: R, stored: &'a Cell<u64>) -> Self {
        Self {
            text,
            given: 0,
            stored,
        }
    }
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        self.given += length as u64;
        if self.given > MAX_BYTES {
            return Err(too_large());
        }
        if self.given > SMALL_BYTES.max(MAX_EXPANSION * self.stored.get()) {
            return Err(io::Error::other(format!(
                "the file unzips to over {MAX_EXPANSION} times its size, which is the limit"
            )));
        }
        if memchr::memchr(0, &buffer[..length]).is_some() {
            return Err(io::Error::other(
                "this is not a text file; save it as UTF-8 text (from a spreadsheet, as CSV)",
            ));
        }
        Ok(length)
    }
}
