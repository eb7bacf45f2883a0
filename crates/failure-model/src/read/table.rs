//! Logs with a row for each outage: plain ones, Los Alamos's and Slurm's.

use std::collections::{BTreeMap, BTreeSet};

use cloud_tables::{Clock, Column, Error, Instant, Options, Row, Table, TimeZone};
use cloud_types::Time;

use super::file::LogFile;
use super::layouts::{LOS_ALAMOS, SACCTMGR};
use super::systems::Systems;
use super::{retirement, slurm};
use crate::MAX_OUTAGES;

/// The name of the node in a log that has no column of them.
const ONLY_NODE: &str = "node";

pub(super) struct Reader<'a> {
    layout: &'static str,
    zone: &'a TimeZone,
    node: Option<Column>,
    down: Column,
    end: End,
    state: Option<Column>,
    size: Option<Column>,
    retirement: Option<Column>,
    systems: Systems<'a>,
    /// In a log with no nodes, the columns that could still be them, and the values of each.
    suspects: Vec<(Column, String, BTreeSet<String>)>,

    records: Vec<(String, Time, Time)>,
    is_dated: bool,
    assumed_seconds: bool,
    without_node: usize,
    other_states: BTreeMap<String, usize>,
    /// The largest size that a row gives its system, and that row's line.
    fleet: Option<(usize, u64)>,
    retired: BTreeMap<String, Time>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(table: &Table, system: Option<&'a str>, options: &'a Options) -> Self {
        let node = table.field("node");
        let is_named = |name| options.columns().any(|(field, _)| field == name);
        let unread = table.unread_columns();
        let suspects = (table.columns())
            .filter(|&column| {
                node.is_none() && !is_named("node") && unread.contains(&table.name(column))
            })
            .map(|column| (column, table.name(column).to_owned(), BTreeSet::new()));
        let end = match (table.field("up"), table.field("duration")) {
            (Some(up), Some(_)) if !is_named("duration") => End::At(up),
            (_, Some(length)) => End::After(length),
            (up, None) => End::At(up.expect("the layouts require one of them")),
        };
        Self {
            layout: table.layout().name(),
            zone: options.time_zone(),
            node,
            down: table.field("down").expect("the layouts require it"),
            end,
            state: table.field("state"),
            size: table.field("count"),
            retirement: table.field("retired"),
            systems: Systems::new(table.field("system"), system),
            suspects: suspects.collect(),
            records: Vec::new(),
            is_dated: false,
            assumed_seconds: false,
            without_node: 0,
            other_states: BTreeMap::new(),
            fleet: None,
            retired: BTreeMap::new(),
        }
    }

    pub(super) fn add(&mut self, row: &Row) -> Result<(), Error> {
        if !self.systems.keep(row)? || self.leave_out(row)? {
            return Ok(());
        }
        if let Some(size) = row.given(self.size) {
            self.fleet = self.fleet.max(Some((row.integer(size)?, row.line())));
        }
        let from = row.instant(self.down)?;
        let to = self.end.of(row, &from)?;
        self.is_dated = from.clock == Clock::Date;
        self.assumed_seconds |= !self.is_dated && lacks_unit(row, self.down);
        self.assumed_seconds |= matches!(self.end, End::After(length) if lacks_unit(row, length));
        for (column, _, values) in &mut self.suspects {
            values.insert(row.text(*column).unwrap_or_default().to_owned());
        }
        let retired = match row.given(self.retirement) {
            Some(column) => retirement::read(row, column, self.is_dated, self.zone)?,
            None => None,
        };
        for node in self.nodes(row)? {
            if let Some(retired) = retired {
                let latest = self.retired.entry(node.clone()).or_insert(retired);
                *latest = retired.max(*latest);
            }
            self.records.push((node, from.time, to));
        }
        if self.records.len() > MAX_OUTAGES {
            let cause = format!("the log holds over {MAX_OUTAGES} outages, which is the limit");
            return Err(Error::new(row.line(), cause));
        }
        Ok(())
    }

    /// Whether the row is something other than a node's outage. If so, it is counted.
    fn leave_out(&mut self, row: &Row) -> Result<bool, Error> {
        if [LOS_ALAMOS, SACCTMGR].contains(&self.layout) && row.filled(self.node).is_none() {
            self.without_node += 1;
            return Ok(true);
        }
        let Some(column) = row.given(self.state) else {
            return Ok(false);
        };
        let state = row.text(column)?;
        let unknown = "is not a state of Slurm's; to count every event, give `--column state=`";
        if slurm::is_outage(state).ok_or_else(|| row.error(column, unknown))? {
            return Ok(false);
        }
        *self.other_states.entry(state.to_owned()).or_default() += 1;
        Ok(true)
    }

    fn nodes(&self, row: &Row) -> Result<Vec<String>, Error> {
        let Some(column) = self.node else {
            return Ok(vec![ONLY_NODE.to_owned()]);
        };
        let text = row.text(column)?;
        if self.layout != SACCTMGR {
            let listed = text
                .contains('[')
                .then(|| cloud_tables::expand_hosts(text))
                .flatten();
            return Ok(listed.unwrap_or_else(|| vec![text.to_owned()]));
        }
        if text.ends_with('+') {
            return Err(row.error(column, "was cut short; run sacctmgr with --parsable2"));
        }
        cloud_tables::expand_hosts(text)
            .ok_or_else(|| row.error(column, "is not a host list like n[01-04], or is too long"))
    }

    pub(super) fn finish(self, header: u64) -> Result<LogFile, Error> {
        let at_header = |cause: String| Error::new(header, cause);
        self.systems.check().map_err(at_header)?;
        if self.records.is_empty() {
            let states: Vec<_> = self.other_states.keys().map(String::as_str).collect();
            return Err(at_header(match (self.without_node, &states[..]) {
                (0, []) => "the log holds no outages".to_owned(),
                (rows, []) => format!("none of the {rows} records names a node"),
                _ => format!("the log holds no outages, only {:.200}", states.join(", ")),
            }));
        }
        if let Some(heading) = self.could_be_the_node() {
            return Err(at_header(format!(
                "no column is headed `node`, but `{heading:.60}` could be it; give `--column \
                 \"node={heading:.60}\"`, or `--column node=` if every outage is of one node"
            )));
        }
        let mut file = LogFile::of(self.records, self.is_dated)
            .map_err(|error| at_header(error.to_string()))?;
        let origin = file.origin.unwrap_or_default() - Time::ZERO;
        for (node, retired) in self.retired {
            file.log = file.log.with_retirement(&node, retired - origin);
        }
        if let Some((size, line)) = self.fleet {
            // A system's stated size can leave out its front-end nodes.
            let size = size.max(file.log.nodes().len());
            file.log = (file.log.with_fleet(size)).map_err(|e| Error::new(line, e.to_string()))?;
        }
        Ok(LogFile {
            other_systems: self.systems.rows_left_out,
            without_node: self.without_node,
            assumed_seconds: self.assumed_seconds,
            other_states: self.other_states,
            assumed_one_node: self.node.is_none(),
            ..file
        })
    }

    /// An unread column that sorts the rows into groups, or that tells overlapping outages apart.
    /// One whose values are all the same, or all differ as those of a ticket do, is harmless.
    fn could_be_the_node(&self) -> Option<String> {
        let varied = self.suspects.iter().filter(|(.., values)| values.len() > 1);
        let (_, heading, values) = varied.min_by_key(|(.., values)| values.len())?;
        let times: BTreeSet<_> = self
            .records
            .iter()
            .map(|&(_, down, up)| (down, up))
            .collect();
        let overlap = times
            .iter()
            .zip(times.iter().skip(1))
            .any(|(a, b)| b.0 < a.1);
        (overlap || values.len() != times.len()).then(|| heading.clone())
    }
}

/// The column that says when an outage ends.
#[derive(Clone, Copy)]
enum End {
    At(Column),
    After(Column),
}

impl End {
    /// When the outage in `row`, which began at `from`, ends.
    fn of(self, row: &Row, from: &Instant) -> Result<Time, Error> {
        let (Self::At(column) | Self::After(column)) = self;
        if row.given(column).is_none() || row.text(column)?.eq_ignore_ascii_case("unknown") {
            return Ok(Time::MAX);
        }
        if let Self::After(length) = self {
            return Ok(from.time + row.span(length)?);
        }
        let to = row.instant(column)?;
        if (to.clock == Clock::Date) != (from.clock == Clock::Date) {
            let problem = "and the time that the node went down must both be dates, or neither";
            return Err(row.error(column, problem));
        }
        let mut readings = std::iter::once(to.time).chain(to.later);
        (readings.find(|&to| to >= from.time))
            .ok_or_else(|| row.error(column, "is before the node went down"))
    }
}

fn lacks_unit(row: &Row, column: Column) -> bool {
    !row.table().has_unit(column) && row.number(column).is_ok()
}
