//! Cooling, money and carbon, as scenarios describe them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cloud_tables::Clock;
use cloud_types::{Span, Time};
use cloudlab_core::{Context, Error, Metric};
use datacenter_sim::Results;
use power_model::{Calendar, CalendarError, Measure, Meter, Series, Tariff, read_series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks::out_of_range;

/// The keys of the table that are paths.
pub(crate) const PATHS: &[&str] = &["energy.price_file", "energy.carbon_file"];

/// What the hosts' energy comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Accounting {
    /// Power usage effectiveness: the facility's energy over the hosts'.
    pub(crate) pue: f64,
    /// The price of a kilowatt-hour, in any currency.
    pub(crate) price: Option<f64>,
    /// In its place, a table with the columns `time` and `price`, or ENTSO-E's export.
    pub(crate) price_file: Option<PathBuf>,
    /// The grams of CO₂ in a kilowatt-hour.
    pub(crate) carbon: Option<f64>,
    /// In their place, a table with the columns `time` and `carbon`, or an export of Electricity
    /// Maps, the British grid or OpenDC.
    pub(crate) carbon_file: Option<PathBuf>,
    /// Repeats the files with this period, such as a day. By default only times of day repeat.
    pub(crate) repeat: Option<Span>,
}

impl Default for Accounting {
    fn default() -> Self {
        Self {
            pue: 1.0,
            price: None,
            price_file: None,
            carbon: None,
            carbon_file: None,
            repeat: None,
        }
    }
}

impl Accounting {
    /// The meter for a run of `length`, which the files must cover. A file overrides a constant.
    ///
    /// Call it once the run's other inputs are on the calendar.
    pub(crate) fn to_meter(&self, context: &Context, length: Span) -> Result<Meter, Error> {
        let (meter, files) = self.to_unchecked_meter(context, length)?;
        files.check_cover(Time::ZERO + length)?;
        Ok(meter)
    }

    /// The meter for a run of at most `longest`, and its files, to check when the run has ended.
    pub(crate) fn to_unchecked_meter(
        &self,
        context: &Context,
        longest: Span,
    ) -> Result<(Meter, TariffFiles), Error> {
        if let Some(grams) = self.carbon.filter(|&grams| grams < 0.0) {
            return Err(out_of_range(
                "energy.carbon",
                format!("{grams:?}"),
                "0 or more",
            ));
        }
        let mut files = Vec::new();
        let mut tariff = |measure: Measure, constant: Option<f64>, path: &Option<PathBuf>| {
            let Some(path) = path else {
                let blame = |error| Error::setting(format!("energy.{}", measure.field()), error);
                return constant.map(Tariff::constant).transpose().map_err(blame);
            };
            let file = TariffFile::read(context, path, measure, self.repeat)?;
            let tariff = file.series.to_tariff(&file.calendar, longest);
            let tariff = tariff.map_err(|error| file.blame(&error))?;
            files.push(file);
            Ok(Some(tariff))
        };
        let meter = Meter::default().with_pue(self.pue);
        let mut meter = meter.map_err(|error| Error::setting("energy.pue", error))?;
        if let Some(price) = tariff(Measure::Price, self.price, &self.price_file)? {
            meter = meter.with_price(price);
        }
        if let Some(carbon) = tariff(Measure::Carbon, self.carbon, &self.carbon_file)? {
            meter = meter.with_carbon(carbon);
        }
        let from = Time::ZERO + context.warm_up();
        Ok((meter, TariffFiles { files, from }))
    }
}

/// The files behind a meter.
pub(crate) struct TariffFiles {
    files: Vec<TariffFile>,
    /// The end of the warm-up, before which nothing is charged.
    from: Time,
}

impl TariffFiles {
    /// Checks that each has values for a run that ends at `end`.
    pub(crate) fn check_cover(&self, end: Time) -> Result<(), Error> {
        self.files.iter().try_for_each(|file| {
            let covers = file.series.check_covers(&file.calendar, self.from..end);
            covers.map_err(|error| file.blame(&error))
        })
    }

    /// Checks that each has a value when the run starts.
    pub(crate) fn check_start(&self) -> Result<(), Error> {
        self.check_cover(self.from + Span::from_secs(1))
    }
}

struct TariffFile {
    path: PathBuf,
    series: Arc<Series>,
    calendar: Calendar,
}

impl TariffFile {
    fn read(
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

/// `energy_kwh`, and then what the `[energy]` table asks for.
pub(crate) fn metrics(results: &Results) -> Vec<Metric> {
    let bill = results.bill;
    let facility = (bill.facility_energy != bill.it_energy).then(|| bill.facility_energy.as_kwh());
    [
        ("energy_kwh", "Energy", "kWh", Some(results.energy.as_kwh())),
        ("facility_energy_kwh", "Energy with PUE", "kWh", facility),
        ("cost", "Cost of energy", "", bill.cost),
        ("carbon_kg", "Carbon", "kg", bill.carbon_kg),
    ]
    .into_iter()
    .filter_map(|(key, title, unit, value)| Some(Metric::new(key, title, value?).with_unit(unit)))
    .map(Metric::lower_is_better)
    .collect()
}
