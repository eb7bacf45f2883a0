//! One figure or cell.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The value of a metric, or a cell of a table. It is never NaN or infinite.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A count, or another exact number.
    Integer(i64),
    /// A measured number.
    Number(f64),
    /// Text.
    Text(String),
    /// No value, and why. The reason is empty for a cell that is simply blank.
    Undefined(String),
}

impl Value {
    /// A blank cell.
    pub const BLANK: Self = Self::Undefined(String::new());

    /// The value if there is one, or else why there is none.
    pub fn or_undefined(value: Option<impl Into<Self>>, why: &str) -> Self {
        value.map_or_else(|| Self::Undefined(why.to_owned()), Into::into)
    }

    /// The value, if it is a number of either sort.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    /// The value as a cell of a CSV file. Numbers read back exactly, and text that a spreadsheet
    /// would run as a formula gets an apostrophe in front.
    pub fn to_csv_cell(&self) -> String {
        match self {
            Self::Text(text) if text.parse::<f64>().is_ok() => text.clone(),
            Self::Text(text)
                if text.trim_start().starts_with(['=', '+', '-', '@'])
                    || text.starts_with(['\t', '\r']) =>
            {
                format!("'{text}")
            }
            value => value.to_string(),
        }
    }
}

/// Numbers are written in full, and an undefined value as nothing.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Undefined(_) => Ok(()),
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        match number.is_finite() {
            // Adding zero turns the -0 of an empty sum into 0.
            true => Self::Number(number + 0.0),
            false => Self::Undefined("the result is not a finite number".to_owned()),
        }
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Value {
            fn from(integer: $integer) -> Self {
                i64::try_from(i128::from(integer)).map_or(Self::Number(integer as f64), Self::Integer)
            }
        }
    )*};
}

from_integers!(i32, i64, i128, u32, u64);

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        (count as u64).into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::BLANK, Into::into)
    }
}

/// An undefined value is stored as null, without its reason.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Integer(integer) => integer.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::Undefined(_) => serializer.serialize_none(),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a number, text or null")]
        enum Stored {
            Integer(i64),
            Number(f64),
            Text(String),
        }
        Ok(match Option::deserialize(deserializer)? {
            Some(Stored::Integer(integer)) => integer.into(),
            Some(Stored::Number(number)) => number.into(),
            Some(Stored::Text(text)) => text.into(),
            None => Self::BLANK,
        })
    }
}
