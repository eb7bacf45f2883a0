//! Prices and carbon intensities in tables, and where they lie on a run's clock.

mod calendar;
mod layouts;
mod series;
mod table;
mod uniform;
mod unit;

use std::io::BufRead;

use cloud_tables::Options;

pub use self::calendar::{Calendar, CalendarError};
pub use self::series::{Point, Series};
pub use self::unit::Measure;
use crate::Tariff;

/// Why a tariff could not be read, with the line at fault.
pub type ReadError = cloud_tables::Error;

/// Reads the prices or the carbon intensities in a table, whose rows may come in any order.
///
/// | field | headings in a plain table | |
/// |---|---|---|
/// | `time` | `time`, `timestamp`, `datetime`, `date`, `from` | a date, a time of day, or a time from zero |
/// | `price` | `price`, `value` | for each kWh, unless a unit is given |
/// | `carbon` | `carbon`, `carbon intensity`, `intensity`, `value` | in g/kWh, unless a unit is given |
/// | `unit` | `unit` | optional, as is a unit in the heading: `price (EUR/MWh)`, `price_eur_mwh` |
/// | `end` | `end`, `to` | optional: when the value stops holding |
/// | `zone` | `zone`, `area`, `region`, `country` | optional, and the same in every row |
///
/// The exports of Electricity Maps (life-cycle intensity), ENTSO-E (day-ahead price), the British
/// grid (actual intensity) and OpenDC are known by their headings.
///
/// ```
/// use power_model::cloud_tables::Options;
/// use power_model::cloud_types::{Span, Time};
/// use power_model::{Calendar, Measure, read_series};
///
/// let options = Options::default();
/// let text = "time,price (EUR/MWh),carbon\n2024-05-01 00:00,80,300\n2024-05-01 01:00,120,350\n";
/// let prices = read_series(text.as_bytes(), Measure::Price, &options)?;
///
/// let run = Calendar::default().with_origin(options.time_zone().parse("2024-05-01 01:00"));
/// assert_eq!(prices.to_tariff(&run, Span::from_hours(1))?.at(Time::ZERO), 0.12);
/// assert!(prices.check_covers(&run, Time::ZERO..Time::from_hours(2)).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If a column is missing, a cell is malformed, the unit is not understood, an intensity is
/// negative, one time has two values, there are several zones, no row has a value, or plain times
/// could be hours, years or readings of a clock.
pub fn read_series(
    input: impl BufRead,
    measure: Measure,
    options: &Options,
) -> Result<Series, ReadError> {
    let (series, doubt) = table::read(&bytes_of(input)?, measure, options)?;
    doubt.map_or(Ok(series), Err)
}

/// Reads a table of prices or else of carbon, as [`read_series`] does, but lays it on no calendar:
/// the first of its dates is time zero, times of day do not repeat, and plain times are always
/// seconds.
///
/// ```
/// use cloud_types::Time;
///
/// let text = "time,price (EUR/MWh)\n2024-05-01 00:00,80\n2024-05-01 01:00,120\n";
/// let tariff = power_model::read_tariff(text.as_bytes())?;
/// assert_eq!(tariff.at(Time::from_mins(90)), 0.12);
/// # Ok::<(), power_model::ReadError>(())
/// ```
///
/// # Errors
///
/// As for [`read_series`].
pub fn read_tariff(input: impl BufRead) -> Result<Tariff, ReadError> {
    let bytes = bytes_of(input)?;
    let read = |measure| table::read(&bytes, measure, &Options::default());
    // The reading that got further has the more useful complaint.
    let further = |a: ReadError, b: ReadError| if b.line() > a.line() { b } else { a };
    let (series, _) = read(Measure::Price)
        .or_else(|price| read(Measure::Carbon).map_err(|carbon| further(price, carbon)))?;
    (series.shifted(series.own_zero())).map_err(|error| ReadError::new(1, error.to_string()))
}

fn bytes_of(mut input: impl BufRead) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    match input.read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(error) => Err(ReadError::new(1, error.to_string())),
    }
}
