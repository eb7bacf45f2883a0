//! A whole table of requests.

use std::io::BufRead;
use std::sync::Arc;

use cloud_tables::{Error, Options, Row, Table};
use cloud_types::{Bytes, Time};
use node_pool::Node;
use rustc_hash::FxHashSet;

use super::cells;
use super::events::Events;
use super::layouts::{self, ALIBABA, AZURE, AZURE_BINNED, HUAWEI_EVENTS, HUAWEI_LIFETIMES, PLAIN};
use super::packed::Entry;
use super::request_rows::RequestRows;
use super::spool::Spool;
use super::trace::Trace;
use crate::mix::Mix;
use crate::request::{Request, Size};

const MOST_REQUESTS: u64 = 1_000_000_000;
/// The most copies of one row.
const MOST_COPIES: u64 = 1_000_000;
/// Copies are looked for among this many pods.
const MOST_PODS: usize = 100_000;

/// Reads Alibaba's pods, Huawei's VMs in either layout, Azure's VM table or its binned copy, or a
/// plain table. The rows may be in any order.
///
/// # Errors
///
/// If it is none of those, has no request, or has a cell that cannot be right.
pub fn requests(input: impl BufRead, options: &Options) -> Result<Trace, Error> {
    let mut rows = cloud_tables::open(input, layouts::REQUESTS, options)?;
    let mut reader = RequestRows::new(rows.table(), options)?;
    let mut gathered = Gathered::new(rows.table());
    let [event, count, censored] = ["event", "count", "censored"].map(|f| rows.table().field(f));
    let (mut events, mut order, mut cut_short) = (Events::default(), 0, 0);
    while let Some(row) = rows.next_row()? {
        gathered.line = row.line();
        let entry = reader.read(&row, order)?;
        if let Some(column) = row.given(censored) {
            cut_short += u64::from(cells::yes_or_no(&row, column)?);
        }
        match (event, row.given(count)) {
            (Some(event), _) => {
                (events.take(&row, event, entry)?).map_or(Ok(()), |vm| gathered.add(vm))?
            }
            (None, Some(count)) => order += gathered.add_copies(&row, count, &entry)? - 1,
            (None, None) => gathered.add(entry)?,
        }
        order += 1;
    }
    let strays = events.strays();
    events.into_staying().try_for_each(|vm| gathered.add(vm))?;

    let staying = gathered.staying * u64::from(gathered.staying < gathered.count);
    let counted = [
        (staying, "Requests with no end, which stay"),
        (
            strays,
            "Deletions of VMs that were never created, which are left out",
        ),
        (
            cut_short,
            "VMs still running when the trace was cut, which end then here",
        ),
        (
            reader.never_started,
            "Requests that never started, which here run from their arrival to their end",
        ),
        (
            reader.in_open_buckets,
            "VMs of over 24 cores or 64 GB, which are taken as 30 or 70",
        ),
    ];
    let mut notes: Vec<String> = (counted.iter().filter(|(count, _)| *count > 0))
        .map(|(count, what)| format!("{what}: {count}."))
        .collect();
    if gathered.layout == PLAIN {
        notes.extend(cells::unread(rows.table(), "requests"));
    }
    let mut trace = gathered.into_trace(rows.table())?;
    (trace.clock, trace.notes) = (reader.clock(), notes);
    Ok(trace)
}

/// The requests so far.
struct Gathered {
    layout: &'static str,
    line: u64,
    spool: Spool,
    count: u64,
    staying: u64,
    arrivals: Option<(Time, Time)>,
    mix: Mix,
    pods: FxHashSet<(String, Size)>,
}

impl Gathered {
    fn new(table: &Table) -> Self {
        Self {
            layout: table.layout().name(),
            line: table.header_line(),
            spool: Spool::default(),
            count: 0,
            staying: 0,
            arrivals: None,
            mix: Mix::default(),
            pods: FxHashSet::default(),
        }
    }

    fn add(&mut self, entry: Entry) -> Result<(), Error> {
        let (request, arrival) = (&entry.request, entry.request.arrival);
        if self.count == MOST_REQUESTS {
            let cause = "there are over 1,000,000,000 requests, the limit";
            return Err(Error::new(self.line, cause));
        }
        self.count += 1;
        self.staying += u64::from(request.lifetime.is_none());
        let (first, last) = self.arrivals.unwrap_or((arrival, arrival));
        self.arrivals = Some((first.min(arrival), last.max(arrival)));
        if self.layout != ALIBABA || self.is_original(request) {
            self.mix.add(&request.size, 1);
        }
        (self.spool.push(entry)).map_err(|error| unkept(self.line, &error))
    }

    /// Adds as many of the request as `column` says, and gives that number.
    fn add_copies(
        &mut self,
        row: &Row,
        column: cloud_tables::Column,
        entry: &Entry,
    ) -> Result<u64, Error> {
        let copies = row.integer(column)?;
        if !(1..=MOST_COPIES).contains(&copies) {
            return Err(row.error(column, "must be from 1 to 1,000,000"));
        }
        let is_named = row.filled(row.table().field("name")).is_some();
        for copy in 0..copies {
            let mut next = entry.clone();
            next.order += copy;
            match is_named {
                true if copies == 1 => {}
                true => {
                    next.request.name = Some(format!("{}-{copy}", entry.request.label()).into())
                }
                false => next.request.id += copy,
            }
            self.add(next)?;
        }
        Ok(copies)
    }

    /// Whether no pod of its size has had its name. In Alibaba's own names, what follows the number
    /// only marks a copy.
    fn is_original(&mut self, pod: &Request) -> bool {
        let mut name = pod.label();
        if let Some(rest) = name.strip_prefix("openb-pod-") {
            let mark = rest.trim_start_matches(|c: char| c.is_ascii_digit());
            name.truncate(name.len() - mark.len() * usize::from(mark != rest));
        }
        let pod = (name, pod.size.clone());
        match self.pods.len() < MOST_PODS {
            true => self.pods.insert(pod),
            false => !self.pods.contains(&pod),
        }
    }

    fn into_trace(self, table: &Table) -> Result<Trace, Error> {
        let empty = || Error::new(table.header_line(), "the table has no request");
        let (first, last) = self.arrivals.ok_or_else(empty)?;
        let (suggested_node, split_above) = match self.layout {
            HUAWEI_EVENTS | HUAWEI_LIFETIMES => (
                Some(Node::new(80_000, 180 << 10).with_numa_nodes(2)),
                (table.field("numa_nodes").is_none()).then_some(Bytes::from_gib(10)),
            ),
            AZURE | AZURE_BINNED => (Some(Node::new(64_000, 512 << 10)), None),
            _ => (None, None),
        };
        Ok(Trace {
            spool: (self.spool.close()).map_err(|error| unkept(self.line, &error))?,
            count: self.count,
            arrivals: first..=last,
            clock: None,
            layout: self.layout,
            mix: Arc::new(self.mix),
            suggested_node,
            split_above,
            notes: Vec::new(),
        })
    }
}

fn unkept(line: u64, error: &std::io::Error) -> Error {
    let fix = "set TMPDIR to a folder with more room";
    let cause = format!("the requests could not be kept in a temporary file ({error}); {fix}");
    Error::new(line, cause)
}
