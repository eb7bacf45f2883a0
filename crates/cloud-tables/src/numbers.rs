//! Numbers with a decimal point or a decimal comma.

/// What a cell means under each convention: a decimal point, then a decimal comma.
pub(crate) fn readings(cell: &str) -> [Option<f64>; 2] {
    [read(cell, '.', ','), read(cell, ',', '.')]
}

pub(crate) fn is_number(cell: &str) -> bool {
    readings(cell) != [None, None]
}

fn read(cell: &str, decimal: char, thousands: char) -> Option<f64> {
    let (sign, digits) = match cell.strip_prefix(['-', '−']) {
        Some(digits) => (-1.0, digits),
        None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == decimal) {
        return None;
    }
    let marks = [thousands, ' ', '\u{a0}', '\u{202f}', '\''];
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    if fraction.contains(marks) || (whole.contains(marks) && !is_grouped(whole.split(marks))) {
        return None;
    }
    let plain = digits.replace(marks, "").replace(decimal, ".");
    let value: f64 = plain.parse().ok()?;
    value.is_finite().then_some(sign * value)
}

fn is_grouped<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let leads = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    let follows = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
    groups.next().is_some_and(leads) && groups.all(follows)
}
