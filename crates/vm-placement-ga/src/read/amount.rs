//! Amounts of a resource as people write them, and how they become whole numbers.

use std::fmt;

use cloud_types::{Bandwidth, Bytes, Mips};
use serde::de::{self, Deserialize, Deserializer, Visitor};

/// Amounts are kept to this many decimal places of their unit.
const MAX_DECIMALS: i32 = 6;
/// Past this, a float no longer holds every whole number.
const MAX_AMOUNT: f64 = (1_u64 << 53) as f64;
/// Units that only say that the number is a count.
const COUNTS: [&str; 9] = [
    "", "core", "cores", "cpu", "cpus", "vcpu", "vcpus", "thread", "threads",
];

/// A number and its unit. Sizes are in `B`, speeds in `MIPS` and rates in `bit/s`. Any other unit
/// is kept as written, and a plain number has none.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Amount {
    pub value: f64,
    pub unit: String,
    /// Whether it was written with a suffix that only Kubernetes uses.
    pub is_kubernetes: bool,
}

impl Amount {
    pub(super) fn new(value: f64, unit: &str) -> Result<Self, String> {
        if !(0.0..=MAX_AMOUNT).contains(&value) {
            return Err("must be from 0 to 2^53".to_owned());
        }
        let (value, unit) = (value.abs(), unit.trim());
        let (text, written) = (format!("{value} {unit}"), unit);
        let (value, unit) = if COUNTS.iter().any(|count| count.eq_ignore_ascii_case(unit)) {
            (value, "")
        } else if let Ok(Bytes(bytes)) = text.parse() {
            (bytes as f64, "B")
        } else if let Ok(Mips(mips)) = text.parse() {
            (mips, "MIPS")
        } else if let Ok(Bandwidth(rate)) = text.parse() {
            (rate, "bit/s")
        } else {
            (value, unit)
        };
        if value > MAX_AMOUNT {
            return Err(format!("is over 2^53 {unit}"));
        }
        Ok(Self {
            value,
            unit: unit.to_owned(),
            is_kubernetes: false,
        }
        .written_in(written))
    }

    /// Takes note of the unit that the file has.
    pub(super) fn written_in(self, unit: &str) -> Self {
        let is_kubernetes = ["m", "Ki", "Mi", "Gi", "Ti"].contains(&unit);
        Self {
            is_kubernetes,
            ..self
        }
    }

    /// Turns thousandths of a core into cores.
    pub(super) fn settle_as_cpu(&mut self) {
        if self.unit == "m" {
            (self.value, self.unit) = (self.value / 1000.0, String::new());
        }
    }

    /// Reads a size as Kubernetes does: `k`, `M`, `G` and `T` count in thousands, and a plain number
    /// is bytes. One under a MiB is more likely a slip, and is left to be refused.
    pub(super) fn settle_as_kubernetes_size(&mut self) {
        let bytes = match self.unit.as_str() {
            "" if self.value >= f64::from(1 << 20) => 1.0,
            "k" => 1e3,
            "M" => 1e6,
            "G" => 1e9,
            "T" => 1e12,
            _ => return,
        };
        if let Ok(size) = Self::new((self.value * bytes).round(), "B") {
            *self = size;
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        self.value == 0.0
    }

    /// The unit, for a message.
    pub(super) fn measure(&self) -> String {
        match self.unit.as_str() {
            "" => "a plain number".to_owned(),
            "B" => "a size with a unit".to_owned(),
            unit => format!("in {unit:.40}"),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AmountVisitor)
    }
}

struct AmountVisitor;

impl Visitor<'_> for AmountVisitor {
    type Value = Amount;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, or a quantity such as \"4 GiB\"")
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Amount, E> {
        Amount::new(value, "").map_err(|problem| E::custom(format!("{value} {problem}")))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Amount, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Amount, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        let (number, unit) =
            split_unit(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))?;
        let value = number
            .parse()
            .map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))?;
        Amount::new(value, unit).map_err(|problem| E::custom(format!("{text:.40} {problem}")))
    }
}

/// Splits `4 GiB` into its number and its unit, which may be empty but has no digits.
pub(super) fn split_unit(text: &str) -> Option<(&str, &str)> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    (!unit.contains(|c: char| c.is_ascii_digit())).then(|| (number.trim(), unit))
}

/// How the amounts of one resource map to the whole numbers that the solver takes.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Scale {
    factor: f64,
    unit: String,
}

impl Scale {
    pub(super) const PLAIN: Self = Self {
        factor: 1.0,
        unit: String::new(),
    };

    /// The least power of ten that makes every amount whole, as far as there is room.
    pub(super) fn of<'a>(amounts: impl Iterator<Item = &'a Amount> + Clone) -> Self {
        let largest = amounts
            .clone()
            .map(|amount| amount.value)
            .fold(0.0, f64::max);
        let mut factor = 1.0;
        for _ in 0..MAX_DECIMALS {
            if largest * factor > 1e12
                || amounts
                    .clone()
                    .all(|amount| whole(amount.value * factor).is_some())
            {
                break;
            }
            factor *= 10.0;
        }
        Self {
            factor,
            unit: amounts
                .map(|amount| amount.unit.clone())
                .next()
                .unwrap_or_default(),
        }
    }

    /// What a host has, rounded down so that a placement is never optimistic.
    pub(super) fn supply(&self, amount: &Amount) -> u64 {
        let scaled = amount.value * self.factor;
        whole(scaled).unwrap_or(scaled.floor()) as u64
    }

    /// What a VM needs, rounded up.
    pub(super) fn demand(&self, amount: &Amount) -> u64 {
        let scaled = amount.value * self.factor;
        whole(scaled).unwrap_or(scaled.ceil()) as u64
    }

    pub(super) fn show(&self, scaled: u128) -> String {
        let value = scaled as f64 / self.factor;
        match self.unit.as_str() {
            "B" if scaled >= 1 << 30 => format!("{:.3} GiB", value / f64::from(1 << 30)),
            "B" => Bytes(value as u64).to_string(),
            unit => format!("{value} {unit}").trim_end().to_owned(),
        }
    }
}

/// The whole number that `value` is, but for the error of writing decimals in binary.
fn whole(value: f64) -> Option<f64> {
    ((value - value.round()).abs() <= 1e-15 * value).then(|| value.round())
}
