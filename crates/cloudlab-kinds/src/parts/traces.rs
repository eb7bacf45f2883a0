//! The traces that a scenario names or generates, laid on its calendar.

use std::io::BufRead;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Gather};
use datacenter_sim::readers::{Options, ReadError, TraceReader, Traces};
use datacenter_sim::workload::Trace;

const EMPTY_WINDOW: &str = "no VM is there between `from` and `to`";

/// The traces in a file or a folder, cut to the scenario's window.
pub(crate) fn read(context: &Context, path: &Path, interval: Span) -> Result<Traces, Error> {
    let reader = load(context, path, interval)?;
    let cause = "there is no trace here, and subfolders are not read";
    let span = reader.span().ok_or_else(|| Error::input(path, cause))?;
    // With no dates, a trace starts at its first sample.
    let lead = match reader.is_dated() {
        true => Span::ZERO,
        false => *span.start() - Time::ZERO,
    };
    if reader.has_times_of_day() {
        context.set_time_of_day(lead);
    }
    let records = *span.start() - lead..=*span.end() - lead;
    let window = context.window(path, records, reader.is_dated().then_some(Time::ZERO))?;
    let window = window.from + lead..window.to.map_or(Time::MAX, |to| to + lead);
    match reader.traces(window) {
        Ok(read) if read.traces.is_empty() => Err(Error::input(path, EMPTY_WINDOW)),
        result => result.map_err(|error| Error::input(path, error)),
    }
}

/// Generated `traces`, cut to the scenario's window.
pub(crate) fn cut(
    context: &Context,
    traces: Vec<Trace>,
    interval: Span,
) -> Result<Vec<Trace>, Error> {
    let end = traces
        .iter()
        .map(|trace| trace.lifetime(interval).end)
        .max();
    let window = context.window(
        "the generated workload",
        Time::ZERO..=end.unwrap_or_default(),
        None,
    )?;
    if !window.cuts() {
        return Ok(traces);
    }
    let window: Range<Time> = window.from..window.to.unwrap_or(Time::MAX);
    let parts = traces
        .iter()
        .filter_map(|trace| trace.cut(window.clone(), interval).transpose());
    match parts.collect::<Result<Vec<_>, _>>() {
        Ok(parts) if parts.is_empty() => Err(Error::setting("from", EMPTY_WINDOW)),
        result => result.map_err(|error| Error::setting("generate", error)),
    }
}

fn load(context: &Context, path: &Path, interval: Span) -> Result<Arc<TraceReader>, Error> {
    let (from, to) = (context.origin(), context.end_date());
    let (key, files) = (
        format!("{interval} {from:?} {to:?}"),
        TraceFiles { interval, from, to },
    );
    if path.is_dir() {
        return context.gather_folder(path, &key, &files);
    }
    context.read_table(path, &key, |input, options| {
        let mut reader = files.empty();
        files
            .read(&mut reader, path, input, options)
            .map(|()| reader)
    })
}

struct TraceFiles {
    interval: Span,
    from: Option<Time>,
    to: Option<Time>,
}

impl Gather for TraceFiles {
    type Value = TraceReader;
    type Error = ReadError;

    fn empty(&self) -> TraceReader {
        TraceReader::new(self.interval).with_dates(self.from, self.to)
    }

    fn read(
        &self,
        reader: &mut TraceReader,
        file: &Path,
        input: &mut dyn BufRead,
        options: &Options,
    ) -> Result<(), ReadError> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        reader.read_with(&name, input, options)
    }

    fn append(&self, reader: &mut TraceReader, next: TraceReader) -> bool {
        reader.append(next)
    }
}
