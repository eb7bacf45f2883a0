//! Opening, unzipping and decoding a file: the one place where that happens.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cloud_tables::Container;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;
use sim_core::Threads;
use xxhash_rust::xxh3::Xxh3Default;

use super::ahead::read_ahead;
use crate::{CancelToken, Error, Listener, Notice};

/// The longest text that may be held whole, once unzipped.
const MAX_HELD_BYTES: u64 = 1 << 30;
/// The longest table, which is read a few rows at a time.
const MAX_STREAMED_BYTES: u64 = 64 << 30;
/// Real logs unzip to some tens of times their size.
const MAX_EXPANSION: u64 = 200;
/// Smaller files may expand as much as they like.
const SMALL_BYTES: u64 = 16 << 20;
/// Smaller files are read too soon to be worth a thread, or a word on progress.
const LONG_BYTES: u64 = 1 << 20;
const GZIP_SIGNATURE: [u8; 2] = [0x1f, 0x8b];

/// [`Reader::read`] with nobody watching, for a file of our own.
pub(crate) fn read<T, E: Display>(
    path: &Path,
    parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
) -> Result<(T, u128), Error> {
    let reader = Reader {
        threads: &Threads::default(),
        cancel: &CancelToken::new(),
        listener: Listener::default(),
    };
    reader.read(path, parse)
}

/// What reading is done with.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) threads: &'a Threads,
    pub(crate) cancel: &'a CancelToken,
    pub(crate) listener: Listener<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Text,
    Table,
}

impl Reader<'_> {
    /// Gives the text of the file at `path` to `parse`, and returns the result with the file's digest.
    pub(crate) fn read<T, E: Display>(
        self,
        path: &Path,
        parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
    ) -> Result<(T, u128), Error> {
        self.read_as(Content::Text, path, parse)
    }

    /// As [`read`](Self::read), but a workbook or Parquet file is given as it is, and a text may be
    /// far longer.
    pub(crate) fn read_table<T, E: Display>(
        self,
        path: &Path,
        parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
    ) -> Result<(T, u128), Error> {
        self.read_as(Content::Table, path, parse)
    }

    fn read_as<T, E: Display>(
        self,
        content: Content,
        path: &Path,
        parse: impl FnOnce(&mut dyn BufRead) -> Result<T, E>,
    ) -> Result<(T, u128), Error> {
        let (mut parse, mut value) = (Some(parse), None);
        let digest = self.open(content, path, &mut |input| {
            let parse = parse.take().expect("a file is parsed once");
            value = Some(parse(input).map_err(|error| Error::input(path, error))?);
            Ok(())
        })?;
        Ok((value.expect("it was parsed"), digest))
    }

    /// Apart from the types of [`read_as`](Self::read_as), so that it is compiled once.
    fn open(
        self,
        content: Content,
        path: &Path,
        parse: &mut dyn FnMut(&mut dyn BufRead) -> Result<(), Error>,
    ) -> Result<u128, Error> {
        let failed = |error: io::Error| Error::input(path, error);
        let file = File::open(path).map_err(failed)?;
        let metadata = file.metadata().map_err(failed)?;
        if metadata.is_dir() {
            return Err(Error::input(path, "this is a folder, not a file"));
        }
        let (length, limit) = match content {
            Content::Text => (metadata.len(), MAX_HELD_BYTES),
            Content::Table => (metadata.len(), MAX_STREAMED_BYTES),
        };
        if length > limit {
            return Err(failed(too_large(limit)));
        }
        // A folder of traces has thousands of tiny files, which should not each clear a large buffer.
        let buffer = length.clamp(1 << 10, 1 << 16) as usize;
        let stored = AtomicU64::new(0);
        let on_read = |count: u64| {
            let read = stored.fetch_add(count, Relaxed) + count;
            if length >= LONG_BYTES {
                let share = (read as f64 / length as f64).min(1.0);
                (self.listener.0)(Notice::Reading { path, share });
            }
            match self.cancel.is_cancelled() {
                true => Err(io::Error::other(Error::Cancelled)),
                false => Ok(()),
            }
        };
        let mut raw = BufReader::with_capacity(buffer, Digesting::new(file, &on_read));
        let mut limited = Limited {
            bytes: decode(content, &mut raw, buffer).map_err(failed)?,
            given: 0,
            limit,
            stored: &stored,
        };
        let mut use_all = |input: &mut dyn BufRead| {
            parse(&mut Input(&mut *input))?;
            io::copy(input, &mut io::sink()).map(drop).map_err(failed)
        };
        match length >= LONG_BYTES {
            true => read_ahead(&mut limited, self.threads, &mut use_all)?,
            false => use_all(&mut BufReader::with_capacity(buffer, &mut limited))?,
        }
        drop(limited);
        Ok(raw.get_ref().hasher.digest128())
    }
}

/// The bytes of a file, unzipped and, if they are text, as UTF-8.
fn decode<'a>(
    content: Content,
    raw: &'a mut BufReader<Digesting>,
    buffer: usize,
) -> io::Result<Box<dyn Read + Send + 'a>> {
    let mut bytes: Box<dyn BufRead + Send> = match raw.fill_buf()?.starts_with(&GZIP_SIGNATURE) {
        true => {
            let unzipping = Unzipping(Some(GzDecoder::new(raw)));
            Box::new(BufReader::with_capacity(buffer, unzipping))
        }
        false => Box::new(raw),
    };
    let binary = match Container::of(bytes.fill_buf()?) {
        Container::Xlsx => Some("a workbook or another zip archive"),
        Container::Parquet => Some("a Parquet file"),
        _ => None,
    };
    match binary {
        Some(what) if content == Content::Text => Err(io::Error::other(format!(
            "this is {what}, but only a text file can be read here"
        ))),
        Some(_) => Ok(bytes),
        None => {
            let mut decoding = DecodeReaderBytesBuilder::new();
            let text = decoding.utf8_passthru(true).strip_bom(true).build(bytes);
            Ok(Box::new(OnlyText(text)))
        }
    }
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

/// The digest that [`Reader::read`] gives, for any file, without parsing it.
pub(crate) fn digest(path: &Path) -> Result<u128, Error> {
    let failed = |error: io::Error| Error::input(path, error);
    let file = File::open(path).map_err(failed)?;
    // A device has no length, and may have no end.
    let length = file.metadata().map_err(failed)?.len();
    let limit = length.clamp(MAX_HELD_BYTES, MAX_STREAMED_BYTES);
    let mut file = Digesting::new(file, &|_| Ok(()));
    io::copy(&mut (&mut file).take(limit + 1), &mut io::sink()).map_err(failed)?;
    Ok(file.hasher.digest128())
}

fn too_large(limit: u64) -> io::Error {
    let gib = limit >> 30;
    io::Error::other(format!(
        "the file holds over {gib} GiB of text, which is the limit"
    ))
}

/// Told how many bytes have just been read. It may stop the reading.
type OnRead<'a> = &'a (dyn Fn(u64) -> io::Result<()> + Sync);

struct Digesting<'a> {
    file: File,
    hasher: Xxh3Default,
    on_read: OnRead<'a>,
    /// Each layer above asks again at the end, and a folder has thousands of ends.
    has_ended: bool,
}

impl<'a> Digesting<'a> {
    fn new(file: File, on_read: OnRead<'a>) -> Self {
        let hasher = Xxh3Default::new();
        Self {
            file,
            hasher,
            on_read,
            has_ended: false,
        }
    }
}

impl Read for Digesting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let length = self.file.read(buffer)?;
        self.has_ended = length == 0 && !buffer.is_empty();
        self.hasher.update(&buffer[..length]);
        (self.on_read)(length as u64)?;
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
    stored: &'a AtomicU64,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        self.given += length as u64;
        if self.given > self.limit {
            return Err(too_large(self.limit));
        }
        if self.given > SMALL_BYTES.max(MAX_EXPANSION * self.stored.load(Relaxed)) {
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
