//! Numbers with a decimal point or a decimal comma.

use std::fmt::{self, Write};

/// What a cell means under each convention: a decimal point, then a decimal comma.
pub(crate) fn readings(cell: &str) -> [Option<f64>; 2] {
    [read(cell, '.', ','), read(cell, ',', '.')]
}

/// A number of digits and at most one point, which is what nearly every cell holds.
#[inline]
pub(crate) fn plain(cell: &str) -> Option<Plain> {
    const POWERS: [f64; 16] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
    ];
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    let (mut whole, mut point) = (0_u64, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => whole = whole.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')),
            b'.' if point.is_none() && at > 0 => point = Some(at),
            _ => return None,
        }
    }
    let decimals = point.map_or(0, |at| digits.len() - at - 1);
    let sign = if digits.len() < cell.len() { -1.0 } else { 1.0 };
    let value = match digits.len() {
        0 => return None,
        // Both numbers are exact, so their quotient is rounded correctly.
        1..=15 => sign * whole as f64 / POWERS[decimals],
        _ => cell.parse().ok().filter(|value: &f64| value.is_finite())?,
    };
    Some(Plain {
        value,
        has_point: point.is_some(),
        could_be_thousands: decimals == 3 && point <= Some(3) && digits[0] != b'0',
    })
}

pub(crate) struct Plain {
    pub(crate) value: f64,
    pub(crate) has_point: bool,
    pub(crate) could_be_thousands: bool,
}

/// Which conventions a cell could follow. A network address shows nothing.
pub(crate) fn conventions(cell: &str) -> [bool; 2] {
    if let Some(plain) = plain(cell) {
        return [true, !plain.has_point || plain.could_be_thousands];
    }
    match cell.parse::<std::net::Ipv4Addr>() {
        Ok(_) => [false; 2],
        Err(_) => readings(cell).map(|reading| reading.is_some()),
    }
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
    let mut plain = Scratch::default();
    for c in digits.chars().filter(|c| !marks.contains(c)) {
        plain.write_char(if c == decimal { '.' } else { c }).ok()?;
    }
    let value: f64 = plain.as_str().parse().ok()?;
    value.is_finite().then_some(sign * value)
}

fn is_grouped<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let leads = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
    let follows = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
    groups.next().is_some_and(leads) && groups.all(follows)
}

/// Room for a number and its unit, so that reading a cell allocates nothing.
pub(crate) struct Scratch {
    bytes: [u8; 400],
    len: usize,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            bytes: [0; 400],
            len: 0,
        }
    }
}

impl Scratch {
    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len]).unwrap_or_default()
    }
}

impl Write for Scratch {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.bytes.get_mut(self.len..self.len + text.len());
        room.ok_or(fmt::Error)?.copy_from_slice(text.as_bytes());
        self.len += text.len();
        Ok(())
    }
}
