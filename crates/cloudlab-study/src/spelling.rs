//! Values as messages and labels quote them.

use toml::Value;

/// With more characters than this, a number gets an exponent.
const LONGEST_NUMBER: usize = 24;

pub(crate) fn brief(number: f64) -> String {
    match number.to_string() {
        long if long.len() > LONGEST_NUMBER => format!("{number:e}"),
        plain => plain,
    }
}

/// A value of a study.
pub(crate) fn spelt(value: &Value) -> String {
    match value {
        Value::Float(number) if value.to_string().len() > LONGEST_NUMBER => brief(*number),
        Value::Array(_) => "a list".to_owned(),
        Value::Table(_) => "a table".to_owned(),
        other => other.to_string(),
    }
}

/// A key with its value, as `procs=8`.
pub(crate) fn assignment(key: &str, value: &cloudlab::Value) -> String {
    match value {
        cloudlab::Value::Number(number) => format!("{key}={}", brief(*number)),
        other => format!("{key}={other}"),
    }
}

pub(crate) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
