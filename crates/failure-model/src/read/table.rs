//! Logs with a row for each outage: plain ones, and Los Alamos's.

use std::collections::BTreeSet;

use cloud_tables::{Column, Row, Table};
use cloud_types::Time;

use super::{LogFile, ReadError};
use crate::FailureLog;

const NODE: &[&str] = &["node", "host", "hostname", "server", "node id", "nodenumz"];
const DOWN: &[&str] = &["down", "down_s", "start", "failed", "prob started"];
const UP: &[&str] = &["up", "up_s", "end", "repaired", "prob fixed"];
const LENGTH: &[&str] = &["duration", "duration_s"];
/// A log whose first failure is later than this counts from 1970, not from its own start.
const CALENDAR_FROM: Time = Time::from_days(3650);

pub(super) fn read(text: &str, wanted: Option<&str>) -> Result<LogFile, ReadError> {
    let table = Table::read(text.as_bytes(), &[NODE, DOWN, &[UP, LENGTH].concat()])?;
    let at_header = |cause: String| ReadError::new(table.header_line(), cause);
    let (node, down) = (table.require(NODE)?, table.require(DOWN)?);
    let end = match table.column(UP)? {
        Some(up) => End::At(up),
        None => End::After(table.require(LENGTH)?),
    };
    let system = table.column(&["system"])?;
    let is_los_alamos = table.column(&["nodenumz"])?.is_some();
    let size = table.column(&["nodes"])?.filter(|_| is_los_alamos);

    let (mut records, mut systems) = (Vec::new(), BTreeSet::new());
    let (mut other_systems, mut without_node, mut fleet) = (0, 0, None);
    let mut assumed_seconds = false;
    for row in table.rows() {
        let row = row?;
        if let Some(system) = system {
            let name = row.text(system)?;
            systems.insert((name.len(), name.to_owned()));
            if wanted.is_some_and(|wanted| !wanted.eq_ignore_ascii_case(name)) {
                other_systems += 1;
                continue;
            }
        }
        if is_los_alamos && row.filled(node).is_none() {
            without_node += 1;
            continue;
        }
        if let Some(size) = row.filled(size) {
            fleet = fleet.max(Some((row.integer::<usize>(size)?, row.line())));
        }
        let from = row.time(down)?;
        let to = end.of(&row, from)?;
        assumed_seconds |= from < CALENDAR_FROM && lacks_unit(&table, &row, down);
        assumed_seconds |= matches!(end, End::After(length) if lacks_unit(&table, &row, length));
        records.push((row.text(node)?.to_owned(), from, to));
    }
    check_system(&systems, wanted).map_err(at_header)?;
    if records.is_empty() {
        return Err(at_header(match without_node {
            0 => "the log holds no outages".to_owned(),
            _ => format!("none of the {without_node} records names a node"),
        }));
    }

    let mut log = FailureLog::new(records).map_err(|error| at_header(error.to_string()))?;
    if log.outages()[0].down >= CALENDAR_FROM {
        log = log.starting_at_first_failure();
    }
    if let Some((size, line)) = fleet {
        // A system's stated size can leave out its front-end nodes.
        let size = size.max(log.nodes().len());
        log = (log.with_fleet(size)).map_err(|error| ReadError::new(line, error))?;
    }
    Ok(LogFile {
        log,
        other_systems,
        without_node,
        assumed_seconds,
    })
}

/// The column that says when an outage ends.
#[derive(Clone, Copy)]
enum End {
    At(Column),
    After(Column),
}

impl End {
    /// When the outage in `row`, which began at `from`, ends.
    fn of(self, row: &Row, from: Time) -> Result<Time, cloud_tables::Error> {
        match self {
            Self::At(column) | Self::After(column) if row.filled(column).is_none() => Ok(Time::MAX),
            Self::After(length) => Ok(from + row.span(length)?),
            Self::At(up) => match row.time(up)? {
                to if to < from => Err(row.error(up, "is before the node went down")),
                to => Ok(to),
            },
        }
    }
}

fn lacks_unit(table: &Table, row: &Row, column: Column) -> bool {
    !table.has_unit(column) && row.number(column).is_ok()
}

/// `systems` are sorted by length first, so that numbers come in their order.
fn check_system(systems: &BTreeSet<(usize, String)>, wanted: Option<&str>) -> Result<(), String> {
    let names: Vec<&str> = systems.iter().map(|(_, name)| name.as_str()).collect();
    let listed = format!("{:.300}", names.join(", "));
    match wanted {
        None if names.len() > 1 => Err(format!(
            "the log covers several systems; choose one of {listed}"
        )),
        Some(wanted) if names.is_empty() => Err(format!(
            "this log has no systems, so system {wanted} cannot be chosen"
        )),
        Some(wanted) if !names.iter().any(|name| name.eq_ignore_ascii_case(wanted)) => {
            Err(format!("the log has no system {wanted}; it has {listed}"))
        }
        _ => Ok(()),
    }
}
