//! Files of prices and carbon, laid on the run's calendar.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cloud_tables::Clock;
use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error};
use power_model::{Calendar, CalendarError, Measure, Series, Tariff, read_series};

/// The files behind a meter.
pub(crate) struct TariffFiles {
    pub(super) files: Vec<TariffFile>,
    /// The end of the warm-up, before which nothing is charged.
    pub(super) from: Time,
}

impl TariffFiles {
    /// Checks that each has values for a run that ends at `end`.
    pub(crate) fn check_cover(&self, end: Time) -> Result<(), Error> {
        self.files.iter().try_for_each(|file| {
            let covers = file.series.check_covers(&file.calendar, self.from..end);
            covers.map_err(|error| file.blame(&error))
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Checks that each has a value when the run starts.
    pub(crate) fn check_start(&self) -> Result<(), Error> {
        self.check_cover(self.from + Span::from_secs(1))
    }
}

pub(super) struct TariffFile {
    path: PathBuf,
    series: Arc<Series>,
    calendar: Calendar,
}

impl TariffFile {
    pub(super) fn read(
        context: &Context,
        path: &Path,
        measure: Measure,
        repeat: Option<Span>,
    ) -> Result<Self, Error> {
        let series = context.read_table(path, measure.field(), |input, options| {
            read_series(input, measure, options)
        })?;
        // A tariff follows the run's dates, but gives none to a run that has none.
        let origin = context.origin();
        let is_dated = origin.is_some() && series.clock() != Clock::Elapsed;
        let window = context.window(
            path,
            Time::ZERO..=Time::ZERO,
            is_dated.then_some(Time::ZERO),
        )?;
        let skipped = if is_dated {
            Span::ZERO
        } else if series.clock() == Clock::TimeOfDay {
            window.from - Time::ZERO + context.time_of_day()
        } else {
            window.from - Time::ZERO
        };
        let calendar = Calendar::default()
            .with_origin(origin)
            .with_time_zone(context.time_zone().clone())
            .with_skipped(skipped)
            .with_repeat(repeat);
        Ok(Self {
            path: path.to_owned(),
            series,
            calendar,
        })
    }

    pub(super) fn to_tariff(&self, longest: Span) -> Result<Tariff, Error> {
        let tariff = self.series.to_tariff(&self.calendar, longest);
        tariff.map_err(|error| self.blame(&error))
    }

    fn blame(&self, error: &CalendarError) -> Error {
        let fix = match error {
            CalendarError::Outside { .. } => {
                "; give a file of those dates, choose others with --from and --to, or repeat this \
                 one with `energy.repeat`"
            }
            CalendarError::Gap { .. } => "; fill it in, or avoid it with --from and --to",
            CalendarError::Tariff(power_model::Error::TariffPeriod { .. }) => {
                return Error::setting("energy.repeat", error);
            }
            _ => "",
        };
        Error::input(&self.path, format!("{error}{fix}"))
    }
}
