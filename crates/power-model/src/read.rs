use std::io::BufRead;

use cloud_tables::Table;
use cloud_types::Time;

use crate::Tariff;

const TIME: &[&str] = &["time", "time_s", "timestamp", "datetime", "date", "from"];
const VALUE: &[&str] = &["value", "price", "carbon", "intensity", "carbon intensity"];

/// Why a tariff could not be read, with the line at fault.
pub type ReadError = cloud_tables::Error;

/// Reads a table with the columns `time` and `value` (or `price`, or `carbon`).
///
/// Values are for each kilowatt-hour, and carbon is in grams, unless the heading gives a unit that
/// ends in `MWh` or starts with `kg`. Times may be
/// dates. They must rise, and the first is taken as time zero.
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
/// If a column is missing, a cell is malformed, the times do not rise, or there are no rows.
pub fn read_tariff(input: impl BufRead) -> Result<Tariff, ReadError> {
    let table = Table::read(input, &[TIME, VALUE])?;
    let (time, value) = (table.require(TIME)?, table.require(VALUE)?);
    let unit = table.unit(value).unwrap_or_default().to_lowercase();
    // Grams for a kilowatt-hour are kilograms for a megawatt-hour.
    let (times, over) = match (unit.starts_with("kg"), unit.ends_with("mwh")) {
        (true, false) => (1000.0, 1.0),
        (false, true) => (1.0, 1000.0),
        _ => (1.0, 1.0),
    };
    let mut points: Vec<(Time, f64)> = Vec::new();
    for row in table.rows() {
        let row = row?;
        let from = row.time(time)?;
        if points.last().is_some_and(|&(previous, _)| from <= previous) {
            return Err(row.error(time, "is not after the time in the row before"));
        }
        points.push((from, row.number(value)? * times / over));
    }
    let start = points.first().map_or(Time::ZERO, |&(first, _)| first);
    let from_zero = |(from, value)| (Time::ZERO + (from - start), value);
    Tariff::series(points.into_iter().map(from_zero))
        .map_err(|error| ReadError::new(table.header_line(), error.to_string()))
}
