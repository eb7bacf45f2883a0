//! The tasks of a workload.

use std::io::BufRead;
use std::ops::Range;
use std::sync::Arc;

use cloud_tables::{Column, Error, Field, Layout, Options, Row, TimeZone};
use cloud_types::{Mips, Span, Time};
use rustc_hash::FxHashSet;

use super::fragments::Fragments;
use super::units::require_unit;
use crate::request::{Request, Size};
use crate::usage::Usage;

/// An earlier time is counted from the start of the workload, and not from 1970.
const FIRST_DATE: Time = Time::from_days(3650);
/// Where Unix seconds fall if they are taken for milliseconds: 2001 to 2096 become these days.
const UNIX_SECONDS: Range<Time> = Time::from_secs(1_000_000)..Time::from_secs(4_000_000);
const MAX_LIFETIME: Span = Span::from_days(36_500);

const LAYOUTS: &[Layout] = &[Layout::new(
    "OpenDC's tasks",
    &[
        Field::required("id", &[]),
        Field::required("submission_time", &[]),
        Field::required("duration", &[]).with_unit("ms"),
        Field::required("cpu_count", &["cpu_count", "maxCores"]),
        Field::required("cpu_capacity", &[]),
        Field::required("mem_capacity", &["mem_capacity", "requiredMemory"]),
        Field::optional("gpu_count", &["gpu_count", "gpuMaxCores"]),
        Field::optional("gpu_capacity", &[]),
        Field::optional("deferrable", &[]),
        Field::optional("nature", &[]),
        Field::optional("deadline", &[]),
        Field::optional("parents", &[]),
    ],
)];

/// The tasks of a workload, in the order of their file.
#[derive(Debug)]
pub struct Tasks(Vec<Task>);

#[derive(Debug)]
struct Task {
    line: u64,
    /// It is named by the task's id.
    request: Request,
    core_speed: Mips,
    gpu_speed: Mips,
}

/// Tasks with their fragments.
#[derive(Debug)]
#[non_exhaustive]
pub struct Workload {
    /// At least one, in order of arrival, and in the file's on ties.
    pub requests: Vec<Request>,
    /// Whether their times are dates, counted from 1970 in UTC.
    pub is_dated: bool,
    /// What a user should know about how they were read.
    pub notes: Vec<String>,
}

/// Reads `tasks.parquet`, or the same table in another container. Only a deferrable task keeps its
/// deadline. Dates are in UTC.
///
/// # Errors
///
/// If a column is missing, a value is out of range, an id is repeated, or tasks depend on others.
pub fn tasks(input: impl BufRead, options: &Options) -> Result<Tasks, Error> {
    let options = options.clone().with_time_zone(TimeZone::default());
    let mut rows = cloud_tables::open(input, LAYOUTS, &options)?;
    let is_link = |name: &String| matches!(name.as_str(), "parents" | "children");
    if rows.list_columns().iter().any(is_link) {
        return Err(Error::new(1, WORKFLOW));
    }
    require_unit(rows.table(), &["cpu_capacity", "gpu_capacity"], "MHz")?;
    require_unit(rows.table(), &["mem_capacity"], "kB")?;
    let (mut tasks, mut ids) = (Vec::new(), FxHashSet::default());
    while let Some(row) = rows.next_row()? {
        let task = read_task(&row, tasks.len() as u64)?;
        if !ids.insert(task.request.name.clone()) {
            return Err(row.error(field(&row, "id"), "is the id of an earlier task"));
        }
        tasks.push(task);
    }
    let table = rows.table();
    let Some(first) = tasks.first() else {
        return Err(Error::new(table.header_line(), "there is no task"));
    };
    let has_unit = (table.field("submission_time")).is_some_and(|column| table.has_unit(column));
    let may_be_seconds = |task: &Task| UNIX_SECONDS.contains(&task.request.arrival);
    match !has_unit && tasks.iter().all(may_be_seconds) {
        true => Err(Error::new(first.line, SECONDS)),
        false => Ok(Tasks(tasks)),
    }
}

const SECONDS: &str = "OpenDC's times are milliseconds, but these look like Unix seconds; end the \
                       heading `submission_time` with `(s)` or `(ms)`";

const WORKFLOW: &str = "tasks depend on others, and workflows are not simulated; drop the columns \
                        `parents` and `children` to run each task when it is submitted";

fn field(row: &Row, name: &str) -> Column {
    row.table().field(name).expect("the layout requires it")
}

fn read_task(row: &Row, position: u64) -> Result<Task, Error> {
    let given = |name| row.given(row.table().field(name));
    let amount = |column: Column| match row.number(column)? {
        value if (0.0..=1e15).contains(&value) => Ok(value),
        _ => Err(row.error(column, "is not from 0 to 1e15")),
    };
    if given("parents").is_some_and(|column| row.text(column) != Ok("[]")) {
        return Err(Error::new(row.line(), WORKFLOW));
    }
    let cores: u32 = row.integer(field(row, "cpu_count"))?;
    let capacity = amount(field(row, "cpu_capacity"))?;
    let gpus = given("gpu_count").map_or(Ok(0), |column| row.integer(column))?;
    // OpenDC takes a thousand of the file's kilobytes for one of a host's MiB.
    let memory_mib = (amount(field(row, "mem_capacity"))? / 1000.0).round() as u64;
    let size = Size::new(1000 * u64::from(cores), memory_mib).with_gpus(gpus);

    let mut request = Request::new(position, size)
        .with_arrival(time(row, field(row, "submission_time"))?)
        .with_lifetime(row.span(field(row, "duration"))?);
    request.name = Some(row.text(field(row, "id"))?.into());
    let is_deferrable = match (given("deferrable"), given("nature")) {
        (Some(column), _) => crate::read::cells::yes_or_no(row, column)?,
        (None, Some(column)) => row.text(column)? == "deferrable",
        (None, None) => false,
    };
    let deadline = given("deadline").filter(|_| is_deferrable);
    let deadline = deadline.map(|column| time(row, column)).transpose()?;
    request.deadline = deadline.filter(|&deadline| deadline >= Time::ZERO);
    Ok(Task {
        line: row.line(),
        request,
        core_speed: Mips((capacity / f64::from(cores.max(1))).max(f64::MIN_POSITIVE)),
        gpu_speed: Mips(given("gpu_capacity").map_or(Ok(0.0), amount)?),
    })
}

/// A date, or a number in the unit of its heading, or else of the submission time's, or milliseconds.
fn time(row: &Row, column: Column) -> Result<Time, Error> {
    let table = row.table();
    let unit_of = |column| (table.unit(column)).or(table.has_unit(column).then_some("s"));
    let unit = unit_of(column).or(unit_of(field(row, "submission_time")));
    if let (Some(unit), Ok(0.0..)) = (unit, row.number(column)) {
        return Ok(Time::ZERO + row.quantity::<Span>(column, unit)?);
    }
    match row.number(column) {
        Ok(millis) if millis.abs() <= 1e14 => Ok(Time::from_micros((millis * 1e3).round() as i64)),
        Ok(_) => Err(row.error(column, "is too large for a time in milliseconds")),
        Err(_) => row.time(column),
    }
}

impl Tasks {
    /// The tasks as their own file describes them, with no use over time.
    pub fn requests(&self) -> impl ExactSizeIterator<Item = &Request> {
        self.0.iter().map(|task| &task.request)
    }

    /// Gives each task its use. As in OpenDC, it runs for as long as its fragments last, and one
    /// that has none is left out.
    ///
    /// # Errors
    ///
    /// If no task has fragments, or those of one last over 100 years.
    pub fn with_fragments(&self, fragments: &Fragments) -> Result<Workload, Error> {
        let (mut requests, mut other_length) = (Vec::new(), 0);
        for task in &self.0 {
            let mut request = task.request.clone();
            let id = request.name.as_deref().unwrap_or_default();
            let Some(steps) = fragments.by_task.get(id) else {
                continue;
            };
            let length = steps[steps.len() - 1].end;
            if length > MAX_LIFETIME {
                let cause = format!("the fragments of task {id} last over 100 years, the limit");
                return Err(Error::new(task.line, cause));
            }
            other_length += usize::from(request.lifetime.replace(length) != Some(length));
            let usage = Usage::in_megahertz(Arc::clone(steps), task.core_speed, task.gpu_speed);
            request.usage = Some(Arc::new(usage));
            requests.push(request);
        }
        requests.sort_by_key(|request| request.arrival);
        let Some(first) = requests.first() else {
            let cause = "no task has fragments; are the two files of one workload?";
            return Err(Error::new(self.0[0].line, cause));
        };
        let (all, kept) = (self.0.len(), requests.len());
        let idle_gpus = !fragments.has_gpus && requests.iter().any(|it| it.size.gpus > 0);
        let notes = [
            (kept < all).then(|| {
                format!("{} of {all} tasks have no fragments, and are left out as in OpenDC.", all - kept)
            }),
            (other_length > 0).then(|| {
                format!("{other_length} of {all} tasks run for as long as their fragments last, as in OpenDC, which is not their `duration`.")
            }),
            idle_gpus.then(|| "The fragments have no `gpu_usage`, so GPUs draw their idle power.".to_owned()),
        ];
        Ok(Workload {
            is_dated: first.arrival >= FIRST_DATE,
            notes: notes.into_iter().flatten().collect(),
            requests,
        })
    }
}
