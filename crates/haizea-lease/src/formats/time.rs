//! Lengths of time as Haizea's files spell them.

use cloud_types::Span;

use crate::limits::MAX_SPAN;

/// Reads `H:M`, `H:M:S`, `D:H:M:S`, amounts with units, or both, as in `1d 02:00:00`.
///
/// Haizea takes anything else for zero, a bare number included.
pub(super) fn parse(text: &str) -> Option<Span> {
    let span = whole_clock(text).or_else(|| any_spelling(text));
    span.filter(|&span| span <= MAX_SPAN)
}

/// The usual spellings, `H:M:S` and `D:H:M:S` in whole numbers, without floating point.
fn whole_clock(text: &str) -> Option<Span> {
    // The last four fields, of which the last is the one being read.
    let (mut fields, mut colons, mut digits) = ([0; 4], 0, 0);
    for byte in text.bytes() {
        match byte {
            b'0'..=b'9' if digits < 9 => {
                (fields[3], digits) = (10 * fields[3] + i64::from(byte - b'0'), digits + 1);
            }
            b':' if digits > 0 => {
                (fields, colons, digits) = ([fields[1], fields[2], fields[3], 0], colons + 1, 0);
            }
            _ => return None,
        }
    }
    let [days, hours, minutes, seconds] = fields;
    let span = Span::from_secs(86_400 * days + 3600 * hours + 60 * minutes + seconds);
    (digits > 0 && matches!(colons, 2 | 3)).then_some(span)
}

fn any_spelling(text: &str) -> Option<Span> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    let mut seconds = None;
    while !rest.is_empty() {
        let is_figure = |c: char| c.is_ascii_digit() || c == '.' || c == ':';
        let (figures, after) = rest.split_at(rest.find(|c| !is_figure(c)).unwrap_or(rest.len()));
        let after = after.trim_start();
        let (unit, after) = after.split_at(
            after
                .find(|c: char| !c.is_alphabetic())
                .unwrap_or(after.len()),
        );
        let part = match unit {
            "" if after.is_empty() => clock(figures)?,
            _ => figures.parse::<f64>().ok()? * unit_seconds(unit)?,
        };
        seconds = Some(seconds.unwrap_or(0.0) + part);
        rest = after.trim_start_matches([' ', ',']);
    }
    seconds.map(Span::from_secs_f64)
}

fn clock(text: &str) -> Option<f64> {
    let units: &[f64] = match text.matches(':').count() {
        1 => &[3600.0, 60.0],
        2 => &[3600.0, 60.0, 1.0],
        3 => &[86_400.0, 3600.0, 60.0, 1.0],
        _ => return None,
    };
    // Only seconds have a fraction: in `1.02:00:00` the point is another notation's mark for days.
    let field = |(field, &unit): (&str, &f64)| {
        field
            .parse::<f64>()
            .ok()
            .filter(|_| unit == 1.0 || !field.contains('.'))
            .map(|number| number * unit)
    };
    text.split(':').zip(units).map(field).sum()
}

fn unit_seconds(unit: &str) -> Option<f64> {
    match unit.to_ascii_lowercase().as_str() {
        "d" | "day" | "days" => Some(86_400.0),
        "h" | "hour" | "hours" => Some(3600.0),
        "m" | "min" | "minute" | "minutes" => Some(60.0),
        "s" | "sec" | "second" | "seconds" => Some(1.0),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_spelling_that_haizea_does() {
        let spellings = [
            ("01:02:03", 3723.0),
            ("00:00:01.50", 1.5),
            ("2:01:00:00.00", 176_400.0),
            ("36:00:00", 129_600.0),
            ("00:90:00", 5400.0),
            ("0:0:5", 5.0),
            ("+10:30", 37_800.0),
            ("1d 02:00:00", 93_600.0),
            ("2 days", 172_800.0),
            ("1 day, 0:00:01", 86_401.0),
            ("1h", 3600.0),
            ("1h 30m", 5400.0),
        ];
        for (text, seconds) in spellings {
            assert_eq!(parse(text), Some(Span::from_secs_f64(seconds)), "{text}");
        }
    }

    #[test]
    fn refuses_what_haizea_would_take_for_zero_or_cut_short() {
        let texts = [
            "",
            "3600",
            "soon",
            "-01:00:00",
            "1::2",
            "1:2:3:",
            "999999:00:00",
            "1:2:3:4:5",
            "1.02:00:00",
            "1:00 pm",
        ];
        for text in texts
            .into_iter()
            .chain(["2006-11-25 13:00:00", "1e9:00", "99999999 days"])
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
