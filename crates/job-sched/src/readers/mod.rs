//! Readers of job logs.

mod cells;
mod class_field;
mod columns;
mod drop_reason;
mod error;
mod fields;
mod labels;
mod layouts;
mod lines;
mod log;
mod opening;
mod partial_runs;
mod sacct;
mod sacct_fields;
mod sacct_json;
mod swf;
mod table;
mod terms;
mod times;

use std::io::{BufRead, Read};

use cloud_tables::{Container, Options};
use cloud_types::Span;

pub use class_field::ClassField;
pub use drop_reason::DropReason;
pub use error::ReadError;
use labels::Labels;
use layouts::{LAYOUTS, SLURM_LAYOUTS};
pub use log::Log;
pub use opening::Opening;
pub use sacct_fields::SacctField;

/// The longest time that a log may state: 10,000 years.
const MAX_SECONDS: f64 = 10_000.0 * 365.25 * 86_400.0;
/// How much of a log is looked at to tell its format.
const SAMPLE_BYTES: u64 = 1 << 16;

/// A kind of job log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// The Standard Workload Format. The width is the requested processors, or else those
    /// allocated. Partial runs are joined, and times keep the log's clock.
    Swf,
    /// The output of Slurm's `sacct`: JSON, or parsable or aligned with its header; or XDMoD's log,
    /// which has none. It needs the columns `JobID`, `Submit`, `Elapsed` and `NCPUS`, or their raw
    /// forms. Times are Unix times.
    Sacct,
    /// A table with `id` and `burst` (or `runtime`), and optionally `arrival`, `priority`,
    /// `procs`, `estimate`, `wait`, `start`, `user`, `queue`, `partition` and `qos`; or one with
    /// the headings of Batsim or the Grid Workloads Format. A bad row is an error.
    List,
}

/// Reads a job log in any [`Format`].
///
/// ```
/// use job_sched::{ClassField, DropReason, LogReader};
///
/// let swf = "\
/// ; MaxProcs: 8
/// ; Queue: 1 normal
/// ; Queue: 2 express
/// 1  0 5 100  4 -1 -1  4 600 -1 1 1 1 1 1 -1 -1 -1
/// 2 10 0  20  1 -1 -1  1  60 -1 1 1 1 1 2 -1 -1 -1
/// 3 20 0  50 16 -1 -1 16  60 -1 1 1 1 1 1 -1 -1 -1
/// ";
/// let reader = LogReader::default().with_classes(ClassField::Queue, ["express", "normal"]);
/// let log = reader.read(swf.as_bytes())?;
/// assert_eq!(log.processors(), Some(8));
/// assert_eq!(log.jobs().iter().map(|job| job.priority).collect::<Vec<_>>(), [2, 1]);
/// assert_eq!(log.dropped()[&DropReason::TooWide], 1);
/// # Ok::<(), job_sched::ReadError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LogReader {
    format: Option<Format>,
    processors: Option<u32>,
    field: ClassField,
    classes: Vec<String>,
    options: Options,
    keeps_fields: bool,
}

impl LogReader {
    /// Sets the format, which is otherwise told from the first lines.
    pub fn with_format(self, format: Format) -> Self {
        Self {
            format: Some(format),
            ..self
        }
    }

    /// Sets the machine size, in place of any that the log states. Wider jobs are dropped.
    pub fn with_processors(self, processors: u32) -> Self {
        Self {
            processors: Some(processors),
            ..self
        }
    }

    /// Takes priorities from `field`: 1 for the first of `classes`, 2 for the next and so on,
    /// with one last class for every other job. A class is a value of the field, or the name that
    /// an SWF header gives to one. If none are listed the values must be numbers, and the lowest
    /// comes first.
    pub fn with_classes(
        self,
        field: ClassField,
        classes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            field,
            classes: classes.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Sets which columns of a table hold which fields, and the zone of its local times.
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Keeps every [`SacctField`] of a table, for a model of Slurm itself. Each component of a
    /// heterogeneous job is then a job, and so is any that has run for a time, even if it has not
    /// ended or its start is not given.
    pub fn with_sacct_fields(self) -> Self {
        Self {
            keeps_fields: true,
            ..self
        }
    }

    /// Reads a whole log.
    ///
    /// # Errors
    ///
    /// If a record is malformed, no job is usable, or the classes do not suit the log.
    pub fn read(&self, mut input: impl BufRead) -> Result<Log, ReadError> {
        self.read_from(&mut input)
    }

    /// Not generic, so that the readers are compiled once, as part of this crate.
    fn read_from(&self, input: &mut dyn BufRead) -> Result<Log, ReadError> {
        let mut sample = Vec::new();
        input.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let format = self.format.or(is_swf(&sample).then_some(Format::Swf));
        let has_only_returns = sample.contains(&b'\r') && !sample.contains(&b'\n');
        let terminator = if has_only_returns { b'\r' } else { b'\n' };
        let input = sample.as_slice().chain(input);

        let is_default = self.field == ClassField::Priority && self.classes.is_empty();
        let field = (!is_default).then_some(self.field);
        let mut labels = Labels::default();
        let layouts = match format {
            Some(Format::Sacct) => &LAYOUTS[..SLURM_LAYOUTS],
            Some(Format::List) => &LAYOUTS[SLURM_LAYOUTS..],
            _ => LAYOUTS,
        };
        let mut log = match format {
            Some(Format::Swf) => swf::read(input, terminator, field, &mut labels)?,
            None | Some(Format::Sacct) if sacct_json::is_one(&sample) => {
                let rows = sacct_json::to_table(input)?;
                let log = table::read(rows.as_bytes(), layouts, self, field, &mut labels);
                log.map_err(sacct_json::blame_job)?
            }
            _ => table::read(input, layouts, self, field, &mut labels)?,
        };
        log.processors = self.processors.or(log.processors);
        log.tidy()?;
        if let Some(field) = field {
            labels.assign(field, &self.classes, &mut log)?;
        }
        Ok(log)
    }
}

/// Whether the first line that is no comment starts with two numbers, or there is none.
fn is_swf(sample: &[u8]) -> bool {
    let text = String::from_utf8_lossy(sample);
    let mut lines = text.split(['\r', '\n']).map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(';'));
    let starts_with_numbers = |line: &str| {
        let words = line.split_whitespace().take(2);
        words.filter(|word| word.parse::<f64>().is_ok()).count() == 2
    };
    Container::of(sample) == Container::Text && first.is_none_or(starts_with_numbers)
}

/// Seconds as a span, if not too many. Whole seconds stay exact, however large.
fn exact_span(seconds: f64) -> Option<Span> {
    let whole = Span::from_secs(seconds as i64);
    (seconds < MAX_SECONDS).then(|| whole + Span::from_secs_f64(seconds.fract()))
}
