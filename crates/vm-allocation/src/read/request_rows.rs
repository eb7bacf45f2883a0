//! One row of a table of requests.

use cloud_tables::{Clock, Column, Error, Options, Row, Table};
use cloud_types::{Span, Time};
use node_pool::WHOLE_GPU;

use super::cells::{self, Cores, Memory};
use super::layouts::AZURE;
use super::packed::Entry;
use crate::request::{Request, Size};

/// The columns of a table of requests, and what its rows have shown so far.
#[derive(Debug)]
pub(super) struct RequestRows {
    name: Option<Column>,
    cores: Cores,
    memory: Option<Memory>,
    numa_nodes: Option<Column>,
    gpus: Option<Column>,
    gpu_milli: Option<Column>,
    gpu_model: Option<Column>,
    arrival: Option<Column>,
    lifetime: Option<Column>,
    start: Option<Column>,
    end: Option<Column>,
    deadline: Option<Column>,
    slack: Option<Column>,
    interruptible: Option<Column>,
    cpu_use: Option<Column>,
    has_open_buckets: bool,
    /// The first row's line, and the clock of its arrival if it has one.
    first: Option<(u64, Option<Clock>)>,
    /// Requests in one of Azure's open-ended buckets.
    pub(super) in_open_buckets: u64,
    /// Requests that have an end but no start.
    pub(super) never_started: u64,
}

impl RequestRows {
    pub(super) fn new(table: &Table, options: &Options) -> Result<Self, Error> {
        let field = |name| table.field(name);
        let refusal = |cause: &str| Error::new(table.header_line(), cause);
        let is_left_out = options.columns().any(|(_, heading)| heading.is_empty());
        // With no other time, a request arrives when it starts.
        let arrival = field("arrival").or(field("start").filter(|_| !is_left_out));
        if arrival.is_none() && field("end").is_some() && !is_left_out {
            let fix = "name them with `--column arrival=HEADING`, or add `--column end=`";
            return Err(refusal(&format!("there are ends but no arrivals; {fix}")));
        }
        Ok(Self {
            name: field("name"),
            cores: Cores::of(table)?.ok_or_else(|| refusal("there is no column of cores"))?,
            memory: Memory::of(table),
            numa_nodes: field("numa_nodes"),
            gpus: field("gpus"),
            gpu_milli: field("gpu_milli"),
            gpu_model: field("gpu_model"),
            arrival,
            lifetime: field("lifetime"),
            start: field("start"),
            end: field("end").filter(|_| arrival.is_some()),
            deadline: field("deadline"),
            slack: field("slack"),
            interruptible: field("interruptible"),
            cpu_use: field("cpu_use"),
            has_open_buckets: table.layout().name() == AZURE,
            first: None,
            in_open_buckets: 0,
            never_started: 0,
        })
    }

    pub(super) fn clock(&self) -> Option<Clock> {
        self.first?.1
    }

    /// The request in the row, which is the `order`th of its file.
    pub(super) fn read(&mut self, row: &Row, order: u64) -> Result<Entry, Error> {
        let mut request = Request::new(order, self.size(row)?);
        if let Some(column) = row.filled(self.name) {
            let name = row.text(column)?;
            match name.parse() {
                Ok(id) if name == "0" || !name.starts_with(['0', '+']) => request.id = id,
                _ => request.name = Some(name.into()),
            }
        }
        request.arrival = self.arrival(row)?;
        request.lifetime = self.lifetime(row, request.arrival)?;
        request.deadline = self.deadline(row, &request)?;
        if let Some(column) = row.given(self.interruptible) {
            request.interruptible = cells::yes_or_no(row, column)?;
        }
        let cpu_use = row.given(self.cpu_use).map(|column| share(row, column));
        Ok(Entry {
            order,
            request,
            cpu_use: cpu_use.transpose()?,
        })
    }

    fn size(&mut self, row: &Row) -> Result<Size, Error> {
        // Azure's own analysis of its 2019 table takes these buckets as 30 cores and 70 GB.
        let is_open = |column, bucket| self.has_open_buckets && row.text(column) == Ok(bucket);
        let many_cores = is_open(self.cores.column, ">24");
        let much_memory = (self.memory).is_some_and(|memory| is_open(memory.column, ">64"));
        self.in_open_buckets += u64::from(many_cores || much_memory);
        let cpu_milli = match many_cores {
            true => 30_000,
            false => self.cores.read(row)?,
        };
        let memory_mib = match self.memory {
            Some(_) if much_memory => 70 << 10,
            Some(memory) => memory.read(row)?,
            None => 0,
        };
        let mut size = self.with_gpus(row, Size::new(cpu_milli, memory_mib))?;
        if let Some(column) = row.given(self.numa_nodes) {
            size.numa_nodes = cells::up_to_64(row, column, 1)?;
        }
        Ok(size)
    }

    fn with_gpus(&self, row: &Row, mut size: Size) -> Result<Size, Error> {
        if let Some(column) = row.given(self.gpus) {
            size = match row.number(column)? {
                part if part > 0.0 && part < 1.0 => {
                    size.with_gpu_share(((part * 1e3 + 1e-6) as u16).max(1))
                }
                gpus if gpus > 1.0 && gpus.fract() > 0.0 => {
                    return Err(row.error(column, "must be a whole number, or a part of one GPU"));
                }
                _ => size.with_gpus(cells::up_to_64(row, column, 0)?),
            };
        }
        if let Some(column) = row.given(self.gpu_milli) {
            match (row.integer(column)?, size.gpus) {
                (0, 0) => {}
                (milli @ 1..=WHOLE_GPU, 0) if row.given(self.gpus).is_none() => {
                    size = size.with_gpu_share(milli);
                }
                (milli @ 1..=WHOLE_GPU, 1..) if !size.shares_gpus() => size.gpu_milli = milli,
                (0..=WHOLE_GPU, _) => {
                    return Err(row.error(column, "disagrees with the number of GPUs"));
                }
                _ => return Err(row.error(column, "is over 1000, which is all of a GPU")),
            }
        }
        if let Some(column) = row.given(self.gpu_model).filter(|_| size.gpus > 0) {
            let models = row.text(column)?.split(['|', ';', ',']).map(str::trim);
            size = size.with_models(models.filter(|model| !model.is_empty()));
        }
        Ok(size)
    }

    fn arrival(&mut self, row: &Row) -> Result<Time, Error> {
        let given = row.given(self.arrival);
        let (line, clock) = match self.first {
            Some(first) => first,
            None => {
                let instant = given.map(|column| row.instant(column)).transpose()?;
                *(self.first).insert((row.line(), instant.map(|instant| instant.clock)))
            }
        };
        match (given, clock) {
            (Some(column), Some(_)) => time(row, column, clock),
            (None, None) => Ok(Time::ZERO),
            (given, _) => {
                let [this, that] = [given.is_some(), given.is_none()].map(|has| match has {
                    true => "an arrival",
                    false => "no arrival",
                });
                let fix = "give every request one, or add `--column arrival=`";
                let cause = format!("this row has {this}, but line {line} has {that}; {fix}");
                Err(Error::new(row.line(), cause))
            }
        }
    }

    fn lifetime(&mut self, row: &Row, arrival: Time) -> Result<Option<Span>, Error> {
        if let Some(column) = row.given(self.lifetime) {
            return cells::span(row, column).map(Some);
        }
        let Some(end) = row.given(self.end) else {
            return Ok(None);
        };
        let start = row.given(self.start);
        self.never_started += u64::from(self.start.is_some() && start.is_none());
        let start = start.map_or(Ok(arrival), |column| self.later(row, column, arrival))?;
        match self.later(row, end, arrival)? - start {
            lifetime if lifetime < Span::ZERO => Err(row.error(end, "is before the start")),
            lifetime => Ok(Some(lifetime)),
        }
    }

    fn deadline(&self, row: &Row, request: &Request) -> Result<Option<Time>, Error> {
        let (deadline, slack) = (row.given(self.deadline), row.given(self.slack));
        let Some(column) = deadline.or(slack) else {
            return Ok(None);
        };
        match (request.lifetime, deadline, slack) {
            (None, ..) => Err(row.error(column, "is for a request that never ends")),
            (_, Some(_), Some(_)) => Err(row.error(column, "has a slack too; give only one")),
            (_, Some(_), None) => self.later(row, column, request.arrival).map(Some),
            (Some(life), None, _) => Ok(Some(request.arrival + life + cells::span(row, column)?)),
        }
    }

    /// A time on the clock of the arrivals, which cannot come before the row's own.
    fn later(&self, row: &Row, column: Column, arrival: Time) -> Result<Time, Error> {
        match time(row, column, self.clock())? {
            time if time >= arrival => Ok(time),
            _ if Some(column) == self.deadline => {
                let fix = "give the time by which it must end, or its `slack`";
                Err(row.error(column, format!("is before the arrival; {fix}")))
            }
            _ => Err(row.error(column, "is before the arrival")),
        }
    }
}

/// A time, which must be a date if those of `clock` are, and otherwise not.
fn time(row: &Row, column: Column, clock: Option<Clock>) -> Result<Time, Error> {
    let (time, is_dated) = (row.time(column)?, clock == Some(Clock::Date));
    if (time >= Time::from_days(3_650)) == is_dated
        || (row.instant(column)?.clock == Clock::Date) == is_dated
    {
        return Ok(time);
    }
    Err(match is_dated {
        true => row.error(column, "is not a date, but the first arrival is"),
        false => row.error(
            column,
            "is a date or a Unix time, but the first arrival is not",
        ),
    })
}

/// A share from 0 to 1, or a percentage where the cell or its heading says so.
fn share(row: &Row, column: Column) -> Result<f64, Error> {
    let (table, number) = (row.table(), row.percentage(column)?);
    let heading = table.name(column).to_lowercase();
    let is_percentage = row.text(column)?.ends_with('%')
        || table.unit(column) == Some("%")
        || ["%", "percent", "pct"]
            .iter()
            .any(|end| heading.contains(end));
    match if is_percentage { number / 1e2 } else { number } {
        share @ 0.0..=1.0 => Ok(share),
        _ => Err(row.error(column, "must be from 0 to 1, or from 0% to 100%")),
    }
}
