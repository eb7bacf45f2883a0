//! Numbers rounded for people. JSON and CSV have them in full.

use cloudlab::Value;
use itertools::Itertools;

const SIGNIFICANT: i32 = 5;

/// A value as a person wants to read it: five significant digits, and thousands marked.
///
/// ```
/// use cloudlab_report::readable;
///
/// assert_eq!(readable(&163.477217.into()), "163.48");
/// assert_eq!(readable(&27859.into()), "27,859");
/// assert_eq!(readable(&0.0000464386.into()), "4.644e-5");
/// ```
pub fn readable(value: &Value) -> String {
    match value {
        Value::Integer(integer) => grouped(&integer.to_string()),
        Value::Number(number) => rounded(*number, SIGNIFICANT),
        Value::Undefined(why) if !why.is_empty() => "n/a".to_owned(),
        other => other.to_string(),
    }
}

/// `number` to so many significant digits, but never rounded before the decimal point.
pub(crate) fn rounded(number: f64, digits: i32) -> String {
    if number == 0.0 {
        return "0".to_owned();
    }
    let magnitude = libm::log10(number.abs()).floor() as i32;
    if !(-4..12).contains(&magnitude) {
        let text = format!("{number:.3e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        return format!("{}e{exponent}", without_trailing_zeros(mantissa));
    }
    let decimals = (digits - 1 - magnitude).max(0) as usize;
    grouped(without_trailing_zeros(&format!("{number:.decimals$}")))
}

fn without_trailing_zeros(number: &str) -> &str {
    match number.contains('.') {
        true => number.trim_end_matches('0').trim_end_matches('.'),
        false => number,
    }
}

fn grouped(number: &str) -> String {
    let (sign, unsigned) = number.split_at(usize::from(number.starts_with('-')));
    let (whole, fraction) = unsigned.split_at(unsigned.find('.').unwrap_or(unsigned.len()));
    let groups = whole.as_bytes().rchunks(3).rev();
    let whole = groups.map(String::from_utf8_lossy).join(",");
    format!("{sign}{whole}{fraction}")
}
