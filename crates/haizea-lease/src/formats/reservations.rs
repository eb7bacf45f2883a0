//! Advance reservations as the rows of a table.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::ops::RangeInclusive;

use cloud_tables::{Clock, Column, Error, Field, Layout, Options, Row, Table};
use cloud_types::{Bytes, Span, Time};
use itertools::Itertools;

use super::megabytes;
use crate::{Capacity, Lease, LeaseId, Request, Site, Start};

pub(super) const START: &[&str] = &["start", "start time", "start date", "start_s", "begin"];
pub(super) const END: &[&str] = &["end", "end time", "end date", "end_s", "finish", "stop"];
pub(super) const DURATION: &[&str] = &["duration_s", "length"];
pub(super) const TYPE: &[&str] = &["node type", "host type", "resource type"];
pub(super) const COUNT: &[&str] = &["count", "nodes", "node count", "numnodes", "hosts", "vms"];

const LAYOUTS: &[Layout] = &[Layout::new(
    "a table of reservations",
    &[
        Field::required("start", START),
        Field::optional("end", END),
        Field::optional("duration", DURATION),
        Field::defaulted(
            "submit",
            &[
                "arrival",
                "arrival time",
                "arrival_s",
                "submit time",
                "created at",
            ],
            &["arriv", "submi", "creat", "request", "book"],
        ),
        Field::defaulted(
            "type",
            TYPE,
            &["type", "flavo", "class", "hardware", "model", "pool"],
        ),
        Field::defaulted(
            "count",
            COUNT,
            &[
                "count", "node", "host", "proc", "num", "size", "quantity", "qty",
            ],
        ),
        Field::defaulted("cores", &["cores", "cpus", "vcpus"], &["core", "cpu"]),
        Field::defaulted("memory", &["memory", "ram", "mem"], &["mem", "ram"]),
        Field::optional("id", &["id", "lease id", "reservation id", "name"]),
        Field::optional("user", &["user", "user id"]),
    ],
)];

/// A table of advance reservations, in any container that `cloud-tables` reads.
///
/// | Field | Meaning |
/// |---|---|
/// | `start` | When it is to begin. |
/// | `end` or `duration` | When it is to end, or how long it lasts. |
/// | `submit`, or `arrival` | When it is asked for; by default, at its start. |
/// | `type` | The [node type](Site::node_types) that it needs; by default, any host. |
/// | `count` | How many nodes or VMs; by default 1. |
/// | `cores`, `memory` | The size of each VM. With neither, it takes whole nodes. |
/// | `id`, `user` | Any text. |
///
/// ```
/// use haizea_lease::cloud_types::Time;
/// use haizea_lease::formats::{Reservations, example_site};
///
/// let text = "arrival,start,end,type,count\n2024-05-13 08:00,2024-05-13 09:00,2024-05-13 12:00,large,2";
/// let table = Reservations::read(text.as_bytes(), &Default::default())?;
/// let site = example_site().with_node_type("large", [2]);
/// let requests = table.within(*table.arrivals().start(), None).requests(&site)?;
/// assert_eq!((requests[0].arrival, requests[0].lease.vm_hours()), (Time::ZERO, 6.0));
/// # Ok::<(), cloud_tables::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Reservations {
    /// By arrival, with ties in the table's order.
    rows: Vec<Reservation>,
    is_dated: bool,
    unread_columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
struct Reservation {
    line: u64,
    name: String,
    node_type: Option<String>,
    request: Request,
}

impl Reservations {
    /// Reads the table. Its times stay on its own clock, where dates count from 1970.
    ///
    /// # Errors
    /// If a column is missing, a cell cannot be read, or there are no rows.
    pub fn read(input: impl BufRead, options: &Options) -> Result<Self, Error> {
        let mut table = cloud_tables::open(input, LAYOUTS, options)?;
        let mut reader = Reader::new(table.table())?;
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            rows.push(reader.reservation(&row, rows.len() as u64 + 1)?);
        }
        let table = table.table();
        let empty = || Error::new(table.header_line(), "the table has no reservations");
        rows.sort_by_key(|(row, _)| row.request.arrival);
        let mut users = BTreeMap::new();
        let with_user = |(mut row, user): (Reservation, Option<String>)| {
            let next = users.len() as u64;
            row.request.lease.user = user.map(|user| *users.entry(user).or_insert(next));
            row
        };
        Ok(Self {
            rows: rows.into_iter().map(with_user).collect(),
            is_dated: reader.is_dated.ok_or_else(empty)?,
            unread_columns: table.unread_columns().into_iter().map_into().collect(),
        })
    }

    /// Whether its times are dates.
    pub fn is_dated(&self) -> bool {
        self.is_dated
    }

    /// The first and the last arrival.
    pub fn arrivals(&self) -> RangeInclusive<Time> {
        let arrival = |row: Option<&Reservation>| row.map_or(Time::ZERO, |row| row.request.arrival);
        arrival(self.rows.first())..=arrival(self.rows.last())
    }

    /// Those that arrive from `from` on and before `to`, on a clock whose zero is `from`.
    #[must_use]
    pub fn within(&self, from: Time, to: Option<Time>) -> Self {
        let cut = |row: &Reservation| {
            let request = row.request.clone().within(from, to)?;
            Some(Reservation {
                request,
                ..row.clone()
            })
        };
        Self {
            rows: self.rows.iter().filter_map(cut).collect(),
            is_dated: false,
            unread_columns: self.unread_columns.clone(),
        }
    }

    /// The requests, each held to its node type in `site`, and numbered from 1 as they arrive.
    ///
    /// # Errors
    /// If one asks for a type that the site lacks.
    pub fn requests(&self, site: &Site) -> Result<Vec<Request>, Error> {
        let mut requests = self.untyped().collect_vec();
        for (request, id) in requests.iter_mut().zip(1..) {
            request.lease.id = LeaseId(id);
        }
        self.hold_to_types(site, requests.iter_mut())?;
        Ok(requests)
    }

    /// The `id` of each request as written, or else its row's number.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().map(|row| row.name.as_str())
    }

    /// What the user should know of how the table was read.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let is_late = |row: &&Reservation| row.request.lease.not_before() < row.request.arrival;
        let mut late = self.rows.iter().filter(is_late);
        if let Some(first) = late.next() {
            notes.push(format!(
                "Reservations that arrive after their start are rejected: {} in all, as at line {}.",
                1 + late.count(),
                first.line
            ));
        }
        if !self.unread_columns.is_empty() {
            let names = self.unread_columns.join(", ");
            notes.push(format!("These columns were not read: {names:.300}."));
        }
        notes
    }

    pub(super) fn untyped(&self) -> impl Iterator<Item = Request> {
        self.rows.iter().map(|row| row.request.clone())
    }

    /// Gives its node type to each of `requests`, which are those of the rows, in order.
    pub(super) fn hold_to_types<'a>(
        &self,
        site: &Site,
        requests: impl Iterator<Item = &'a mut Request>,
    ) -> Result<(), Error> {
        let mut positions = BTreeMap::new();
        for (row, request) in self.rows.iter().zip(requests) {
            let Some(name) = &row.node_type else { continue };
            let position = *positions.entry(name).or_insert_with(|| find(site, name));
            request.lease.node_type = Some(position.ok_or_else(|| unknown(site, name, row.line))?);
        }
        Ok(())
    }
}

/// The node type of this name, or else the only one that differs from it in letter case.
fn find(site: &Site, name: &str) -> Option<usize> {
    let names = || site.node_types().iter().map(|known| &known.name);
    let alike = names().positions(|known| known.to_lowercase() == name.to_lowercase());
    names()
        .position(|known| known == name)
        .or(alike.exactly_one().ok())
}

fn unknown(site: &Site, name: &str, line: u64) -> Error {
    let known = site.node_types().iter().map(|known| &known.name);
    let fix = match known.format("`, `").to_string() {
        none if none.is_empty() => {
            "the hosts have no types; name them in a fleet, or take any host with `--column type=`"
                .to_owned()
        }
        known => format!("the types are `{known:.600}`"),
    };
    Error::new(line, format!("no host is of the type `{name:.60}`; {fix}"))
}

struct Reader {
    start: Column,
    /// Whether the times so far are dates.
    is_dated: Option<bool>,
    has_unread_dates: bool,
}

impl Reader {
    fn new(table: &Table) -> Result<Self, Error> {
        let length = table.field("end").or(table.field("duration"));
        let (start, _) = table.field("start").zip(length).ok_or_else(|| {
            let fix = "`--column end=HEADING` or `--column duration=HEADING`";
            let cause =
                format!("a reservation needs an `end` or a `duration`; name one with {fix}");
            Error::new(table.header_line(), cause)
        })?;
        let is_date = |heading: &&str| {
            heading
                .to_lowercase()
                .trim_end_matches('s')
                .ends_with("date")
        };
        Ok(Self {
            start,
            is_dated: None,
            has_unread_dates: table.unread_columns().iter().any(is_date),
        })
    }

    /// The reservation in the row of this `number`, and its user.
    fn reservation(
        &mut self,
        row: &Row,
        number: u64,
    ) -> Result<(Reservation, Option<String>), Error> {
        let field = |name| row.table().field(name);
        let text = |column: Option<Column>| {
            column
                .map(|column| row.text(column).map(str::to_owned))
                .transpose()
        };
        let start = self.time(row, self.start)?;
        let arrival = field("submit").map_or(Ok(start), |column| self.time(row, column))?;
        let count = field("count").map_or(Ok(1), |column| row.integer(column))?;
        let size = size(row)?;
        let name = text(row.filled(field("id")))?.unwrap_or_else(|| number.to_string());
        let id = LeaseId(name.parse().unwrap_or(number));
        let vm = size.unwrap_or(Capacity::new(1, 0));
        let lease = Lease::new(id, count, vm, self.duration(row, start)?)
            .with_exclusive(size.is_none())
            .with_preemptible(false);
        if let Err(crate::Error::Lease { cause, .. }) = lease.validate() {
            return Err(Error::new(row.line(), cause.to_string()));
        }
        let reservation = Reservation {
            line: row.line(),
            name,
            node_type: text(field("type"))?,
            request: Request {
                arrival,
                lease: lease.with_start(Start::At(start)),
            },
        };
        Ok((reservation, text(row.given(field("user")))?))
    }

    fn duration(&mut self, row: &Row, start: Time) -> Result<Span, Error> {
        let given = |name| row.given(row.table().field(name));
        let stated = given("duration")
            .map(|column| row.span(column))
            .transpose()?;
        let Some(end) = given("end") else {
            if let Some(column) = given("duration")
                && self.is_dated == Some(true)
                && stated < Some(Span::from_mins(30))
                && row.table().unit(column).is_none()
                && row.number(column).is_ok()
            {
                let heading = row.table().name(column);
                let fix = format!("give its unit, as in `--column 'duration={heading} (h)'`");
                return Err(row.error(column, format!("may not be seconds; {fix}")));
            }
            let cause = "this reservation has neither an end nor a duration";
            return stated.ok_or_else(|| Error::new(row.line(), cause));
        };
        match self.time(row, end)? - start {
            length if length <= Span::ZERO => Err(row.error(end, "is not after the start")),
            length if stated.is_some_and(|stated| stated != length) => {
                let fix = "leave one out with `--column end=` or `--column duration=`";
                let problem =
                    format!("is {length} after the start, which is not the duration; {fix}");
                Err(row.error(end, problem))
            }
            length => Ok(length),
        }
    }

    fn time(&mut self, row: &Row, column: Column) -> Result<Time, Error> {
        let instant = row.instant(column)?;
        let is_date = instant.clock == Clock::Date;
        let problem = match *self.is_dated.get_or_insert(is_date) {
            true if !is_date => "is not a date, but other times are",
            false if is_date => "is a date, but other times are not",
            false if self.has_unread_dates => {
                "is not a date, and a column of dates is not read; put each date and its time in one cell"
            }
            false if instant.time < Time::ZERO => "is negative",
            _ if instant.later.is_some() => {
                "came twice, as the clocks went back; add its offset from UTC"
            }
            _ => return Ok(instant.time),
        };
        Err(row.error(column, problem))
    }
}

/// What each VM needs, unless the row asks for whole nodes.
fn size(row: &Row) -> Result<Option<Capacity>, Error> {
    let given = |name| row.given(row.table().field(name));
    let cpu = |column| match row.number(column)? {
        cores if cores > 0.0 => Ok((cores * 100.0).round().max(1.0) as u64),
        _ => Err(row.error(column, "must be above 0")),
    };
    let memory = |column| match row.table().unit(column) {
        None if row.number(column).is_ok() => {
            let heading = row.table().name(column);
            Err(row.error(
                column,
                format!("has no unit; add `--column 'memory={heading} (GiB)'`"),
            ))
        }
        _ => row.quantity::<Bytes>(column, "").map(megabytes),
    };
    let cpu = given("cores").map(cpu).transpose()?;
    let memory = given("memory").map(memory).transpose()?;
    Ok((cpu.or(memory)).map(|_| Capacity::new(cpu.unwrap_or(100), memory.unwrap_or(0))))
}
