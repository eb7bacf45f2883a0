//! Reading, unzipping and decoding on one thread while another parses.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, PoisonError};

use sim_core::Threads;

const BLOCK_BYTES: usize = 1 << 16;
const BLOCKS_AHEAD: usize = 32;

/// Gives `parse` the bytes of `source`, which a spare thread reads ahead if there is one. Either way
/// it meets an error just where a plain reader would.
pub(super) fn read_ahead<R>(
    source: &mut (dyn Read + Send),
    threads: &Threads,
    parse: impl FnOnce(&mut dyn BufRead) -> R,
) -> R {
    let (sender, blocks) = mpsc::sync_channel(BLOCKS_AHEAD);
    let shared = Mutex::new(Some((source, sender)));
    let take = || {
        let taken = shared.lock().unwrap_or_else(PoisonError::into_inner).take();
        taken.expect("only one thread reads")
    };
    let read = || {
        let (source, sender) = take();
        loop {
            let mut block = vec![0; BLOCK_BYTES];
            let read = source.read(&mut block).map(|length| block.truncate(length));
            let is_last = read.is_err() || block.is_empty();
            if sender.send(read.map(|()| block)).is_err() || is_last {
                return;
            }
        }
    };
    threads.with_help(read, |has_help| match has_help {
        true => parse(&mut Blocks {
            blocks,
            block: Vec::new(),
            used: 0,
            failure: None,
        }),
        false => parse(&mut BufReader::with_capacity(BLOCK_BYTES, take().0)),
    })
}

struct Blocks {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Vec<u8>,
    used: usize,
    /// An error must not turn into the end of the file for a parser that reads on.
    failure: Option<String>,
}

impl BufRead for Blocks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.used == self.block.len() {
            match self.blocks.recv().unwrap_or(Ok(Vec::new())) {
                Ok(block) => (self.block, self.used) = (block, 0),
                Err(error) => self.failure = Some(error.to_string()),
            }
        }
        match &self.failure {
            Some(cause) => Err(io::Error::other(cause.as_str())),
            None => Ok(&self.block[self.used..]),
        }
    }

    fn consume(&mut self, amount: usize) {
        self.used += amount;
    }
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
