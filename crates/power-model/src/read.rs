use std::io::BufRead;

use cloud_tables::Table;
use cloud_types::Time;

use crate::Tariff;

const TIME: &[&str] = &["time", "time_s", "timestamp", "datetime", "date", "from"];
const VALUE: &[&str] = &["value", "price", "carbon", "intensity", "carbon intensity"];
/// A series that starts later than this counts from 1970.
const CALENDAR_FROM: Time = Time::from_days(3650);

/// Why a tariff could not be read, with the line at fault.
pub type ReadError = cloud_tables::Error;

/// Reads a table with the columns `time` and `value` (or `price`, or `carbon`).
///
/// Values are for each kilowatt-hour, and carbon is in grams, unless the heading gives a unit such
/// as `EUR/MWh`, `kg/kWh`, `tCO2/MWh` or `lb/MWh`. Times must rise. They are lengths of time from
/// zero, times of day such as `06:00:00`, or dates, of which the first is taken as time zero.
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
/// If a column is missing, a cell is malformed, the unit is not for an amount of energy, the times
/// do not rise, or there are no rows.
pub fn read_tariff(input: impl BufRead) -> Result<Tariff, ReadError> {
    let table = Table::read(input, &[TIME, VALUE])?;
    let (time, value) = (table.require(TIME)?, table.require(VALUE)?);
    let at_header = |cause: String| ReadError::new(table.header_line(), cause);
    let (times, over) = conversion(table.unit(value).unwrap_or_default()).map_err(at_header)?;
    let mut points: Vec<(Time, f64)> = Vec::new();
    for row in table.rows() {
        let row = row?;
        let from = row.time(time)?;
        if points.last().is_some_and(|&(previous, _)| from <= previous) {
            return Err(row.error(time, "is not after the time in the row before"));
        }
        points.push((from, row.number(value)? * times / over));
    }
    let first = points.first().map(|&(first, _)| first);
    let start = first.filter(|&first| first >= CALENDAR_FROM);
    let from_zero = |(from, value)| (Time::ZERO + (from - start.unwrap_or_default()), value);
    Tariff::series(points.into_iter().map(from_zero)).map_err(|error| at_header(error.to_string()))
}

/// The grams in a `unit` of carbon, or 1 for money, and the kilowatt-hours that it is for.
fn conversion(unit: &str) -> Result<(f64, f64), String> {
    let plain = unit.to_lowercase().replace(" per ", "/");
    let (amount, energy) = plain.split_once('/').unwrap_or((&plain, "kwh"));
    let kilowatt_hours = match energy.trim() {
        "wh" => 1e-3,
        "kwh" => 1.0,
        "mwh" => 1e3,
        "gwh" => 1e6,
        _ => {
            return Err(format!(
                "the unit {unit:?} must be for a Wh, kWh, MWh or GWh"
            ));
        }
    };
    let grams = match amount.split("co").next().unwrap_or_default().trim() {
        "lb" | "lbs" => 453.592_37,
        "kg" => 1e3,
        "t" | "tonne" | "tonnes" => 1e6,
        "ton" | "tons" => return Err(format!("in {unit:?} a ton is ambiguous; use t, kg or lb")),
        _ => 1.0,
    };
    Ok((grams, kilowatt_hours))
}
