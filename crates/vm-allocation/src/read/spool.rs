//! Sorting any number of requests by arrival in little memory.
//!
//! They are packed in sorted runs, which go to a temporary file once they are many. Reading merges
//! the runs, and opens each only when its first request is due.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use cloud_types::Time;

use super::packed::Entry;

/// The requests in a run, and in each of its blocks.
const RUN: usize = 1 << 15;
const BLOCK: usize = 1 << 8;
/// The bytes that are kept in memory.
const HELD: usize = 4 << 20;

type Key = (Time, u64);

/// Packed requests: those in memory, and then those in the file.
#[derive(Debug, Default)]
pub(super) struct Spool {
    held: Vec<u8>,
    /// It has no name, so it goes when it is closed.
    file: Option<Mutex<File>>,
    length: u64,
    runs: Vec<Run>,
    unsorted: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Run {
    first: Key,
    blocks: VecDeque<Range<u64>>,
}

impl Spool {
    pub(super) fn push(&mut self, entry: Entry) -> io::Result<()> {
        self.unsorted.push(entry);
        match self.unsorted.len() {
            RUN => self.end_run(),
            _ => Ok(()),
        }
    }

    pub(super) fn close(mut self) -> io::Result<Arc<Self>> {
        self.end_run()?;
        self.unsorted = Vec::new();
        self.runs.sort_by_key(|run| Reverse(run.first));
        Ok(Arc::new(self))
    }

    fn end_run(&mut self) -> io::Result<()> {
        self.unsorted.sort_unstable_by_key(Entry::key);
        let Some(first) = self.unsorted.first().map(Entry::key) else {
            return Ok(());
        };
        let (mut bytes, mut blocks) = (Vec::new(), VecDeque::new());
        for block in self.unsorted.chunks(BLOCK) {
            let start = self.length + bytes.len() as u64;
            block.iter().for_each(|entry| entry.pack(&mut bytes));
            blocks.push_back(start..self.length + bytes.len() as u64);
        }
        if self.file.is_none() && self.held.len() + bytes.len() > HELD {
            // Where there can be no temporary file, memory will do.
            self.file = tempfile::tempfile().ok().map(Mutex::new);
        }
        match &mut self.file {
            Some(file) => {
                (file.get_mut().unwrap_or_else(PoisonError::into_inner)).write_all(&bytes)?
            }
            None => self.held.extend(&bytes),
        }
        self.length += bytes.len() as u64;
        self.unsorted.clear();
        self.runs.push(Run { first, blocks });
        Ok(())
    }

    fn read(&self, block: Range<u64>) -> io::Result<VecDeque<Entry>> {
        let mut bytes = vec![0; (block.end - block.start) as usize];
        match (&self.file, block.start.checked_sub(self.held.len() as u64)) {
            (Some(file), Some(offset)) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
            }
            _ => bytes.copy_from_slice(&self.held[block.start as usize..block.end as usize]),
        }
        let (mut rest, mut entries) = (&bytes[..], VecDeque::with_capacity(BLOCK));
        while !rest.is_empty() {
            entries.push_back(Entry::unpack(&mut rest).ok_or(io::ErrorKind::InvalidData)?);
        }
        Ok(entries)
    }
}

/// A spool's requests, in order of arrival.
#[derive(Debug)]
pub(super) struct Merge {
    spool: Arc<Spool>,
    /// The runs before this one are still to be opened, from the last.
    unopened: usize,
    /// The run that is being read, which is first until its requests reach the key `until`.
    current: Cursor,
    until: Option<Key>,
    /// The others, by the key of the request that is next in each.
    open: BTreeMap<Key, Cursor>,
}

#[derive(Debug, Default)]
struct Cursor {
    entries: VecDeque<Entry>,
    blocks: VecDeque<Range<u64>>,
}

impl Merge {
    pub(super) fn new(spool: &Arc<Spool>) -> Self {
        Self {
            spool: Arc::clone(spool),
            unopened: spool.runs.len(),
            current: Cursor::default(),
            until: None,
            open: BTreeMap::new(),
        }
    }

    #[inline]
    pub(super) fn next(&mut self) -> io::Result<Option<Entry>> {
        let is_first = |next: &Entry| self.until.is_none_or(|until| next.key() < until);
        if !self.current.entries.front().is_some_and(is_first) {
            self.change_runs()?;
        }
        Ok(self.current.entries.pop_front())
    }

    fn change_runs(&mut self) -> io::Result<()> {
        let left = std::mem::take(&mut self.current);
        self.keep_open(left)?;
        if let Some(run) = self.spool.runs[..self.unopened].last()
            && self.first_open().is_none_or(|first| run.first < first)
        {
            let (entries, blocks) = (VecDeque::new(), run.blocks.clone());
            self.unopened -= 1;
            self.keep_open(Cursor { entries, blocks })?;
        }
        self.current = self.open.pop_first().map(|it| it.1).unwrap_or_default();
        let unopened = self.spool.runs[..self.unopened].last().map(|run| run.first);
        self.until = self.first_open().into_iter().chain(unopened).min();
        Ok(())
    }

    fn first_open(&self) -> Option<Key> {
        self.open.first_key_value().map(|(key, _)| *key)
    }

    fn keep_open(&mut self, mut cursor: Cursor) -> io::Result<()> {
        if cursor.entries.is_empty()
            && let Some(block) = cursor.blocks.pop_front()
        {
            cursor.entries = self.spool.read(block)?;
        }
        if let Some(next) = cursor.entries.front() {
            self.open.insert(next.key(), cursor);
        }
        Ok(())
    }
}
