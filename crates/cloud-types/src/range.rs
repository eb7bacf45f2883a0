//! The complaint about a value that is outside its range.

use std::fmt::Display;

use crate::quantity::is_unwieldy;

/// A value that is outside its range. A crate's own error converts from it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} is {value}, but must be {range}")]
#[non_exhaustive]
pub struct OutOfRange {
    /// What the value is: the name of a field, or a few words.
    pub name: &'static str,
    /// The value, with its unit.
    pub value: String,
    /// The values allowed, such as `at least 1`.
    pub range: &'static str,
}

/// Checks that a value is in its range. Write the condition so that NaN makes it false.
///
/// # Errors
///
/// Unless `holds`.
///
/// ```
/// let load = 1.5;
/// let refusal = cloud_types::require(load <= 1.0, "load", load, "at most 1").unwrap_err();
/// assert_eq!(refusal.to_string(), "load is 1.5, but must be at most 1");
/// ```
#[inline]
pub fn require(
    holds: bool,
    name: &'static str,
    value: impl Display,
    range: &'static str,
) -> Result<(), OutOfRange> {
    if holds {
        return Ok(());
    }
    let value = brief(value.to_string());
    Err(OutOfRange { name, value, range })
}

#[cold]
fn brief(value: String) -> String {
    let word = |word: &str| match word.parse() {
        Ok(number) if is_unwieldy(number) => format!("{number:e}"),
        _ => word.to_owned(),
    };
    value.split(' ').map(word).collect::<Vec<_>>().join(" ")
}
