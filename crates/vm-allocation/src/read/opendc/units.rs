//! Quantities as a topology writes them, a number or text with a unit, and the units of columns.

use std::marker::PhantomData;

use cloud_tables::Table;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Refuses a heading that gives one of `fields` another unit than OpenDC's own.
pub(super) fn require_unit(
    table: &Table,
    fields: &[&str],
    own: &str,
) -> Result<(), cloud_tables::Error> {
    for &name in fields {
        let given = table.field(name).and_then(|column| table.unit(column));
        if let Some(unit) = given.filter(|unit| !unit.eq_ignore_ascii_case(own)) {
            let cause =
                format!("`{name}` is in {unit:.20} here, but must be in {own}, as in OpenDC");
            return Err(cloud_tables::Error::new(table.header_line(), cause));
        }
    }
    Ok(())
}

/// An amount of 0 or more, in the unit that `U` takes a plain number in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quantity<U>(pub(super) f64, PhantomData<U>);

pub(super) trait Unit {
    const EXAMPLE: &str;

    /// How many of this unit the one of that name is.
    fn factor(name: &str) -> Option<f64>;
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Megahertz;
#[derive(Clone, Copy, Debug)]
pub(super) struct Mebibytes;
#[derive(Clone, Copy, Debug)]
pub(super) struct Watt;

impl Unit for Megahertz {
    const EXAMPLE: &str = "2100 or \"2.1 GHz\"";

    fn factor(name: &str) -> Option<f64> {
        Some(prefix(without(name, &["hertz", "hz"])?)? / 1e6)
    }
}

impl Unit for Mebibytes {
    const EXAMPLE: &str = "1024 or \"1 GiB\"";

    fn factor(name: &str) -> Option<f64> {
        // A small b would be bits.
        let start = without(name, &["bytes", "byte"]).or(name.strip_suffix('B'))?;
        Some(prefix(start)? / f64::from(1 << 20))
    }
}

impl Unit for Watt {
    const EXAMPLE: &str = "400 or \"400 Watts\"";

    fn factor(name: &str) -> Option<f64> {
        prefix(without(name, &["watts", "watt", "w"])?)
    }
}

/// What comes before one of the `endings`, in any case.
fn without<'a>(name: &'a str, endings: &[&str]) -> Option<&'a str> {
    endings.iter().find_map(|ending| {
        let (start, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending).then_some(start)
    })
}

fn prefix(name: &str) -> Option<f64> {
    Some(match name.trim().to_ascii_lowercase().as_str() {
        "" => 1.0,
        "k" | "kilo" => 1e3,
        "m" | "mega" => 1e6,
        "g" | "giga" => 1e9,
        "t" | "tera" => 1e12,
        "ki" | "kibi" => 1024.0,
        "mi" | "mebi" => 1024_f64.powi(2),
        "gi" | "gibi" => 1024_f64.powi(3),
        "ti" | "tebi" => 1024_f64.powi(4),
        _ => return None,
    })
}

impl<'de, U: Unit> Deserialize<'de> for Quantity<U> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let with_unit = |text: &str| {
            let text = text.trim();
            let number = text.trim_end_matches(|c: char| c.is_alphabetic() || c == ' ');
            let factor = match text[number.len()..].trim() {
                "" => 1.0,
                unit => U::factor(unit)?,
            };
            Some(number.parse::<f64>().ok()? * factor)
        };
        let amount = value.as_f64().or_else(|| with_unit(value.as_str()?));
        match amount.filter(|amount| amount.is_finite() && *amount >= 0.0) {
            Some(amount) => Ok(Self(amount, PhantomData)),
            None => Err(D::Error::custom(format!(
                "{:.60} is not an amount such as {}",
                value.to_string(),
                U::EXAMPLE
            ))),
        }
    }
}
