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
        Value::Number(number) => {
            let for_nines = decimals_past_nines(*number).map(|d| d + 1 + magnitude(*number));
            rounded(*number, SIGNIFICANT.max(for_nines.unwrap_or(0)))
        }
        Value::Undefined(why) if !why.is_empty() => "n/a".to_owned(),
        other => other.to_string(),
    }
}

/// Values that are read together, such as a column, with the same number of decimals.
///
/// The largest gets up to five significant digits and the smallest up to three. Where that would
/// take too many decimals, each is rounded alone.
pub(crate) fn readable_together(values: &[Value]) -> Vec<String> {
    const LEAST_SIGNIFICANT: i32 = 3;
    const MOST_DECIMALS: i32 = 6;
    const MOST_DIGITS: i32 = 9;
    let numbers = || values.iter().filter_map(Value::as_f64);
    let magnitudes = numbers().filter(|&n| n != 0.0).map(magnitude);
    let (least, most) = magnitudes.minmax().into_option().unwrap_or_default();
    let usual = (SIGNIFICANT - 1 - most).max(LEAST_SIGNIFICANT - 1 - least);
    let decimals = numbers()
        .filter_map(decimals_past_nines)
        .fold(usual, i32::max);
    if decimals > MOST_DECIMALS || most + decimals.max(0) >= MOST_DIGITS {
        return values.iter().map(readable).collect();
    }
    let used = |number: f64| {
        let text = format!("{number:.*}", decimals.max(0) as usize);
        let fraction = text.split_once('.').map_or("", |(_, fraction)| fraction);
        fraction.trim_end_matches('0').len()
    };
    let decimals = numbers().map(used).max().unwrap_or(0);
    let show = |value: &Value| match value {
        Value::Number(number) if *number != 0.0 => grouped(&format!("{number:.decimals$}")),
        other => readable(other),
    };
    values.iter().map(show).collect()
}

/// An availability just under 1, or under 100 %, is all nines until two digits of what it lacks.
fn decimals_past_nines(number: f64) -> Option<i32> {
    let mut wholes = [1.0, 100.0].into_iter();
    let whole = wholes.find(|whole| (1e-10..1e-4).contains(&(1.0 - number / whole)))?;
    Some(1 - magnitude(whole - number))
}

fn magnitude(number: f64) -> i32 {
    libm::log10(number.abs()).floor() as i32
}

/// `number` to so many significant digits, but never rounded before the decimal point.
pub(crate) fn rounded(number: f64, digits: i32) -> String {
    if number == 0.0 {
        return "0".to_owned();
    }
    let magnitude = magnitude(number);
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

#[test]
fn values_read_together_share_their_decimals() {
    let shown = |numbers: &[f64]| {
        readable_together(&numbers.iter().map(|&n| n.into()).collect_vec()).join(" ")
    };
    assert_eq!(shown(&[907.2, 80.4421, 0.0]), "907.20 80.44 0");
    assert_eq!(shown(&[21.7, 13.0]), "21.7 13.0");
    assert_eq!(shown(&[1500.0, 0.12345]), "1,500.000 0.123");
    assert_eq!(shown(&[99.999_642, 99.98]), "99.99964 99.98000");
    assert_eq!(shown(&[0.999_999_964_2]), "0.999999964");
    assert_eq!(shown(&[2.0, 3e-9]), "2 3e-9");
}
