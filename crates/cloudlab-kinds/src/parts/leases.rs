//! The leases of a file, laid on the scenario's calendar.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;

use cloud_types::Time;
use cloudlab_core::{Context, Error};
use haizea_lease::formats::{
    Inputs, JobLog, LoadError, LoadProblem, Loader, Reservations, TraceFormat,
};
use haizea_lease::{LeaseId, Request, Site};
use job_sched::{Format, Log, LogReader};

use super::checks::check_window;
use super::job_log;

pub(crate) struct Workload {
    pub(crate) site: Site,
    pub(crate) requests: Vec<Request>,
    /// What the file calls the leases, where that is not their number.
    pub(crate) names: BTreeMap<LeaseId, String>,
    /// The share of a log's work after the warm-up that is too wide for its own machine, and so
    /// makes no leases.
    pub(crate) too_wide: f64,
    pub(crate) notes: Vec<String>,
}

/// What the loader's trace holds, if it has one.
pub(crate) fn format(loader: &Loader, context: &Context) -> Result<Option<TraceFormat>, Error> {
    let of = |path| context.read_table(path, "", |input, options| TraceFormat::of(input, options));
    Ok(loader.trace().map(of).transpose()?.map(|format| *format))
}

pub(crate) fn load(
    mut loader: Loader,
    format: Option<TraceFormat>,
    context: &Context,
) -> Result<Workload, Error> {
    let (mut names, mut notes, mut too_wide) = (Vec::new(), Vec::new(), 0.0);
    if let (Some(path), Some(TraceFormat::Reservations)) = (loader.trace(), format) {
        let table = reservations(path, context)?;
        names = table.names().map(str::to_owned).collect();
        loader = loader.with_reservations(table);
    }
    let loader = format.into_iter().fold(loader, Loader::with_format);
    let read_text = |path: &Path| {
        let text = context.read_text(path, "", |text| Ok::<_, Infallible>(text.to_owned()));
        Ok(String::clone(&*text?))
    };
    let read_log = |path: &Path, on_another_site| {
        let reader = match on_another_site {
            true => LogReader::default().with_processors(u32::MAX),
            false => LogReader::default(),
        };
        let log = job_log::read(context, path, &reader)?;
        notes.extend(job_log::notes(&log));
        if format == Some(TraceFormat::JobsWithStarts) && log.format() == Format::List {
            return Err(Error::input(path, LIST_WITH_STARTS));
        }
        names = job_names(&log);
        too_wide = log.unserved(log.origin() + context.warm_up()..);
        let (processors, origin) = (log.processors(), log.origin());
        Ok(JobLog::new(log, processors).with_origin(origin))
    };
    let Inputs {
        site,
        requests: mut own,
        injected,
        notes: more,
        ..
    } = loader.load(read_text, read_log).map_err(explain)?;
    notes.extend(more);

    let is_injected = |request: &mut Request| injected.contains(&request.lease.id);
    let injected = own.extract_if(.., is_injected).collect();
    let names = own.iter().map(|request| request.lease.id).zip(names);
    let names = names
        .filter(|(id, name)| name.parse() != Ok(id.0))
        .collect();
    if let (Some(path), Some(TraceFormat::Lwf)) = (loader.trace(), format) {
        own = cut(own, path, context)?;
    }
    if let Some(path) = loader.injections() {
        own.extend(cut(injected, path, context)?);
    }
    Ok(Workload {
        site,
        requests: own,
        names,
        too_wide,
        notes,
    })
}

const LIST_WITH_STARTS: &str = "this job list has a `start`, but jobs queue until there is room; \
    to reserve those times, name the run time with `--column duration=HEADING`; \
    to queue the jobs, leave it out with `--column start=`";

/// Those of `requests` that arrive in the window. They have no dates, and are those of `name`.
pub(crate) fn cut(
    requests: Vec<Request>,
    name: &Path,
    context: &Context,
) -> Result<Vec<Request>, Error> {
    let last = requests.iter().map(|request| request.arrival).max();
    let window = context.window(name, Time::ZERO..=last.unwrap_or_default(), None)?;
    let within = |request: Request| request.within(window.from, window.to);
    let requests: Vec<Request> = requests.into_iter().filter_map(within).collect();
    check_window(window, requests.len(), "lease")?;
    Ok(requests)
}

fn reservations(path: &Path, context: &Context) -> Result<Reservations, Error> {
    let table = context.read_table(path, "", |input, options| {
        Reservations::read(input, options)
    })?;
    let window = context.window(
        path,
        table.arrivals(),
        table.is_dated().then_some(Time::ZERO),
    )?;
    let table = table.within(window.from, window.to);
    check_window(window, table.names().count(), "lease")?;
    Ok(table)
}

fn job_names(log: &Log) -> Vec<String> {
    let jobs = log.jobs().iter().enumerate();
    jobs.map(|(position, job)| {
        log.name(position)
            .map_or_else(|| job.id.0.to_string(), str::to_owned)
    })
    .collect()
}

fn explain(LoadError { path, problem, .. }: LoadError<Error>) -> Error {
    match problem {
        LoadProblem::Open(error) => error,
        LoadProblem::NoSite => {
            let remedy = "give `--hosts N`, `--fleet FILE`, `--site FILE` or a configuration with `resources`";
            Error::input(path, format!("{problem}; {remedy}"))
        }
        _ => Error::input(path, problem),
    }
}
