//! What each reader makes of a whole file, in figures.

use std::ops::RangeInclusive;
use std::path::Path;

use capacity_plan::read::{List, Source};
use cloud_tables::Clock;
use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Metric, Table};
use datacenter_sim::workload::Trace;
use haizea_lease::formats::{Reservations, WorkloadReader};
use itertools::Itertools;
use job_sched::LogReader;
use power_model::{Measure, read_series};

use super::allocation::totals::{self, Totals};
use super::content::Content;
use super::inventory::{Summary, read_path};
use super::outages::{NamedLog, SystemName};
use super::{job_log, traces};

#[derive(Default)]
pub(crate) struct Reading {
    /// The name of the format, where it is no table.
    pub(crate) format: Option<String>,
    /// The first and last times that are read, as dates if `is_dated`.
    pub(crate) span: Option<RangeInclusive<Time>>,
    pub(crate) is_dated: bool,
    pub(crate) metrics: Vec<Metric>,
    pub(crate) tables: Vec<Table>,
    pub(crate) notes: Vec<String>,
    /// Why a command would refuse it, though it can be read.
    pub(crate) refusal: Option<Error>,
}

impl Reading {
    /// Reads `path` as the commands that take such `content` do.
    pub(crate) fn of(
        context: &Context,
        path: &Path,
        content: Content,
        system: Option<&SystemName>,
    ) -> Result<Self, Error> {
        match content {
            Content::Jobs => jobs(context, path),
            Content::Prices => series(context, path, Measure::Price),
            Content::Carbon => series(context, path, Measure::Carbon),
            Content::Outages => outages(context, path, system),
            Content::Reservations => reservations(context, path),
            Content::Leases => leases(context, path),
            Content::Traces => loads(context, path),
            Content::Vms => inventory(context, path, Some(List::Vms)),
            Content::Hosts => inventory(context, path, Some(List::Hosts)),
            Content::Inventory => inventory(context, path, None),
            Content::Requests => totals::of_requests(context, path).map(Self::from),
            Content::Nodes => totals::of_hosts(context, path).map(Self::from),
            Content::Table => Ok(Self::default()),
        }
    }

    /// Covers `times`, on a clock whose zero is the date `zero`.
    fn over(times: impl IntoIterator<Item = Time>, zero: Option<Time>) -> Self {
        let epoch = zero.unwrap_or_default() - Time::ZERO;
        let ends = times.into_iter().minmax().into_option();
        Self {
            span: ends.map(|(first, last)| first + epoch..=last + epoch),
            is_dated: zero.is_some(),
            ..Self::default()
        }
    }
}

impl From<Totals> for Reading {
    fn from(totals: Totals) -> Self {
        Self {
            span: totals.span,
            is_dated: totals.is_dated,
            metrics: totals.metrics,
            notes: totals.notes,
            ..Self::default()
        }
    }
}

fn jobs(context: &Context, path: &Path) -> Result<Reading, Error> {
    let (log, _) = job_log::read_period(context, path, &LogReader::default(), true)?;
    let (jobs, positions) = (log.jobs(), 0..log.jobs().len());
    let users = positions
        .clone()
        .filter_map(|job| log.user(job))
        .unique()
        .count();
    let waits = positions
        .filter_map(|job| log.real_wait(job))
        .map(Span::as_secs_f64)
        .collect_vec();
    let work = jobs
        .iter()
        .map(|job| f64::from(job.width) * job.run.as_hours_f64());
    let mut metrics = vec![
        Metric::new("jobs", "Jobs that can be run", jobs.len()),
        Metric::new(
            "widest_job",
            "Widest job",
            jobs.iter().map(|job| job.width).max(),
        ),
        Metric::new("work_h", "Their work", work.sum::<f64>()).with_unit("processor-h"),
    ];
    metrics.extend((users > 0).then(|| Metric::new("users", "Their users", users)));
    metrics.extend(
        log.processors()
            .map(|procs| Metric::new("procs", "Processors of the machine", procs)),
    );
    metrics.extend((!waits.is_empty()).then(|| {
        let mean = waits.iter().sum::<f64>() / waits.len() as f64;
        Metric::new("real_mean_wait_s", "Their real mean wait", mean).with_unit("s")
    }));
    metrics.extend(job_log::dropped(log.dropped()));
    Ok(Reading {
        format: Some(log.layout().to_owned()),
        metrics,
        notes: job_log::notes(&log),
        ..Reading::over(jobs.iter().map(|job| job.submit), log.zero_date())
    })
}

fn series(context: &Context, path: &Path, measure: Measure) -> Result<Reading, Error> {
    let series = context.read_table(path, measure.field(), |input, options| {
        read_series(input, measure, options)
    })?;
    let (points, zero) = (
        series.points(),
        (series.clock() == Clock::Date).then_some(Time::ZERO),
    );
    let window = context.window(path, points[0].time..=points[points.len() - 1].time, zero)?;
    let points = points
        .iter()
        .filter(|point| window.contains(point.time))
        .collect_vec();
    let mean = points.iter().map(|point| point.value).sum::<f64>() / points.len() as f64;
    let negative = points.iter().filter(|point| point.value < 0.0).count();
    let mut metrics = vec![
        Metric::new("values", "Rows with a value", points.len()),
        Metric::new("negative_values", "Negative values", negative),
        Metric::new("mean", "Mean of the values", mean).with_unit(series.unit()),
    ];
    if !window.cuts() {
        metrics.extend([
            Metric::new(
                "rows_without_value",
                "Rows with no value",
                series.rows_without_value(),
            ),
            Metric::new("repeated_times", "Repeated times", series.repeated_times()),
        ]);
    }
    let daily = (series.clock() == Clock::TimeOfDay)
        .then(|| "These are times of day, so it repeats daily.".to_owned());
    Ok(Reading {
        metrics,
        notes: Vec::from_iter(daily),
        ..Reading::over(points.iter().map(|point| point.time), zero)
    })
}

fn outages(context: &Context, path: &Path, system: Option<&SystemName>) -> Result<Reading, Error> {
    let Some(mut named) = NamedLog::read(context, Some(path), system)? else {
        return Ok(Reading::default());
    };
    let window = named.window(context, Span::ZERO)?;
    named.cut(window.from, window.to);
    let log = named.log();
    Ok(Reading {
        format: Some("a list of events".to_owned()),
        metrics: vec![
            Metric::new(
                "outages",
                "Outages, with overlaps merged",
                log.outages().len(),
            ),
            Metric::new("nodes", "Nodes that failed", log.nodes().len()),
        ],
        notes: named.notes(true),
        ..Reading::over([Time::ZERO, log.end()], context.origin())
    })
}

fn reservations(context: &Context, path: &Path) -> Result<Reading, Error> {
    let table = context.read_table(path, "", |input, options| {
        Reservations::read(input, options)
    })?;
    let zero = table.is_dated().then_some(Time::ZERO);
    let window = context.window(path, table.arrivals(), zero)?;
    let count = table.within(window.from, window.to).names().count();
    let (first, last) = table.arrivals().into_inner();
    Ok(Reading {
        metrics: vec![Metric::new("leases", "Leases", count)],
        notes: table.notes(),
        ..Reading::over(
            [first.max(window.from), last.min(window.to.unwrap_or(last))],
            zero,
        )
    })
}

fn leases(context: &Context, path: &Path) -> Result<Reading, Error> {
    let file = context.read_text(path, "leases alone", |text| {
        let mut reader = WorkloadReader::default();
        reader.read_trace(text)?;
        reader.finish()
    })?;
    let arrivals = || file.requests.iter().map(|request| request.arrival);
    let window = context.window(
        path,
        Time::ZERO..=arrivals().max().unwrap_or_default(),
        None,
    )?;
    let arrivals = arrivals()
        .filter(|&time| window.contains(time))
        .collect_vec();
    let mut metrics = vec![Metric::new("leases", "Leases", arrivals.len())];
    metrics.extend(
        file.site
            .iter()
            .map(|site| Metric::new("hosts", "Hosts", site.host_count())),
    );
    Ok(Reading {
        format: Some("Haizea's LWF".to_owned()),
        metrics,
        notes: file.notes.clone(),
        ..Reading::over(arrivals, None)
    })
}

fn loads(context: &Context, path: &Path) -> Result<Reading, Error> {
    let read = traces::read(context, path, Span::from_mins(5))?;
    let samples = || {
        read.traces
            .iter()
            .flat_map(|trace: &Trace| trace.load.percent())
    };
    let mean = samples().map(|&percent| f64::from(percent)).sum::<f64>() / samples().count() as f64;
    Ok(Reading {
        format: read.format.map(|format| format.to_string()),
        metrics: vec![
            Metric::new("vms", "VMs", read.traces.len()),
            Metric::new("samples", "Samples, at 5 min", samples().count()),
            Metric::new("mean_cpu", "Mean CPU use", mean / 100.0).fraction(),
        ],
        notes: read.remarks.sentences(),
        ..Reading::over([Time::ZERO, read.end], read.origin)
    })
}

/// A plain list's totals are those of its columns.
fn inventory(context: &Context, path: &Path, list: Option<List>) -> Result<Reading, Error> {
    let listed = read_path(context, path, list, &[])?;
    if list.is_some() && listed.source() == Source::Lists {
        return Ok(Reading::default());
    }
    let summary = Summary::of(context, path, &listed)?;
    Ok(Reading {
        format: Some(listed.source().to_string()),
        metrics: summary.metrics,
        tables: vec![summary.table],
        notes: summary.notes,
        refusal: summary.refusal,
        ..Reading::default()
    })
}
