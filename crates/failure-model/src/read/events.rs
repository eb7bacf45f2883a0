//! The InfiniteHBD format: a JSON array of faults that start and end.

use std::collections::BTreeMap;

use cloud_types::Time;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::ReadError;
use crate::FailureLog;

/// About 2,700 years. A larger time is in another unit.
const MAX_DAYS: f64 = 1e6;

#[derive(Deserialize)]
struct Event {
    node_id: String,
    event_time: f64,
    event_type: Kind,
}

#[derive(Deserialize, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
enum Kind {
    FaultStart,
    FaultEnd,
}

/// A table's title may begin with a bracket too, but not with a bracket and a brace.
pub(super) fn looks_like_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|mark| !mark.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('['), Some('{' | ']')) | (Some('{'), Some('"'))
    )
}

pub(super) fn read(text: &str) -> Result<FailureLog, ReadError> {
    let items: Vec<&RawValue> = serde_json::from_str(text).map_err(|error| at(1, &error))?;
    let line_of = |item: &RawValue| {
        let offset = item.get().as_ptr().addr() - text.as_ptr().addr();
        1 + text[..offset].matches('\n').count() as u64
    };
    let mut events = Vec::with_capacity(items.len());
    for item in items {
        let event: Event =
            serde_json::from_str(item.get()).map_err(|error| at(line_of(item), &error))?;
        let days = event.event_time;
        if !(0.0..=MAX_DAYS).contains(&days) {
            let cause = format!("event_time is {days}, but must be 0 to {MAX_DAYS} days");
            return Err(ReadError::new(line_of(item), cause));
        }
        events.push((Time::from_hours_f64(days * 24.0), event, item));
    }
    events.sort_by_key(|(time, event, _)| (*time, event.event_type));

    // Which start an end is paired with does not matter, since overlapping faults are merged.
    let mut open = BTreeMap::<&str, Vec<Time>>::new();
    let mut records = Vec::new();
    for (time, event, item) in &events {
        let node = event.node_id.as_str();
        let starts = open.entry(node).or_default();
        if event.event_type == Kind::FaultStart {
            starts.push(*time);
        } else if let Some(start) = starts.pop() {
            records.push((node, start, *time));
        } else {
            let cause = format!("a fault ends on node {node:.60}, where none has started");
            return Err(ReadError::new(line_of(item), cause));
        }
    }
    for (node, starts) in open {
        records.extend(starts.into_iter().map(|start| (node, start, Time::MAX)));
    }
    if records.is_empty() {
        return Err(ReadError::new(1, "the log holds no outages"));
    }
    FailureLog::new(records).map_err(|error| ReadError::new(1, error))
}

/// A JSON error in text that begins on `first_line`.
fn at(first_line: u64, error: &serde_json::Error) -> ReadError {
    let message = error.to_string();
    let cause = message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause);
    ReadError::new(first_line + error.line().saturating_sub(1) as u64, cause)
}
