//! Logs with a row for each start and end of a fault, as InfiniteHBD's is.

use std::collections::BTreeMap;

use cloud_tables::{Clock, Column, Error, Row, Table};
use cloud_types::Time;

use super::file::LogFile;

/// About 2,700 years. A larger time is in another unit.
const MAX_DAYS: f64 = 1e6;

pub(super) struct Reader {
    node: Column,
    time: Column,
    kind: Column,
    is_dated: bool,
    events: Vec<Event>,
}

/// Starts sort before the ends of their instant.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    time: Time,
    is_end: bool,
    line: u64,
    node: String,
}

impl Reader {
    pub(super) fn new(table: &Table) -> Self {
        let field = |name| table.field(name).expect("the layout requires it");
        Self {
            node: field("node"),
            time: field("time"),
            kind: field("event"),
            is_dated: false,
            events: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, row: &Row) -> Result<(), Error> {
        let is_end = match row.text(self.kind)?.to_lowercase().as_str() {
            "fault_start" => false,
            "fault_end" => true,
            _ => return Err(row.error(self.kind, "is not `fault_start` or `fault_end`")),
        };
        let (time, is_dated) = self.time_of(row)?;
        if is_dated != self.is_dated && !self.events.is_empty() {
            return Err(row.error(self.time, "mixes dates with days; write all times alike"));
        }
        self.is_dated = is_dated;
        self.events.push(Event {
            time,
            is_end,
            line: row.line(),
            node: row.text(self.node)?.to_owned(),
        });
        Ok(())
    }

    /// The time, and whether it is a date.
    fn time_of(&self, row: &Row) -> Result<(Time, bool), Error> {
        let is_in_days = !row.table().has_unit(self.time);
        match row.number(self.time) {
            Ok(days) if is_in_days && (0.0..=MAX_DAYS).contains(&days) => {
                Ok((Time::from_hours_f64(days * 24.0), false))
            }
            Ok(_) if is_in_days => Err(row.error(
                self.time,
                format!("must be 0 to {MAX_DAYS} days; for another unit, end the heading with it"),
            )),
            _ => (row.instant(self.time)).map(|at| (at.time, at.clock == Clock::Date)),
        }
    }

    pub(super) fn finish(mut self, header: u64) -> Result<LogFile, Error> {
        self.events.sort_unstable();
        // Which start an end is paired with does not matter, since overlapping faults are merged.
        let mut open = BTreeMap::<&str, Vec<Time>>::new();
        let mut records = Vec::new();
        for event in &self.events {
            let node = event.node.as_str();
            let starts = open.entry(node).or_default();
            if !event.is_end {
                starts.push(event.time);
            } else if let Some(start) = starts.pop() {
                records.push((node.to_owned(), start, event.time));
            } else {
                let cause = format!("a fault ends on node {node:.60}, where none has started");
                return Err(Error::new(event.line, cause));
            }
        }
        for (node, starts) in open {
            records.extend(
                starts
                    .into_iter()
                    .map(|start| (node.to_owned(), start, Time::MAX)),
            );
        }
        if records.is_empty() {
            return Err(Error::new(header, "the log holds no outages"));
        }
        LogFile::of(records, self.is_dated).map_err(|error| Error::new(header, error.to_string()))
    }
}
