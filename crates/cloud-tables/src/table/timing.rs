//! What a column's heading and first rows say of its times.

use std::cell::{Cell, OnceCell, RefCell};

use cloud_types::Span;
use jiff::tz::{Offset, TimeZone};

use super::folds::Folds;
use crate::dates;
use crate::headings::letters;

/// What an [`Instant`](crate::Instant) is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The start of 1970 in UTC.
    Date,
    /// Midnight of no day in particular.
    TimeOfDay,
    /// The table's own zero.
    Elapsed,
}

/// Each answer is worked out when a cell first raises the question.
#[derive(Debug, Default)]
pub(super) struct Timing {
    pub(super) note: OnceCell<Note>,
    pub(super) holds_day_numbers: OnceCell<bool>,
    pub(super) holds_compact_dates: OnceCell<bool>,
    pub(super) holds_dates: OnceCell<bool>,
    pub(super) holds_elapsed: OnceCell<bool>,
    /// The column that holds the other half of a date and time.
    pub(super) partner: OnceCell<Option<usize>>,
    /// The line at which times of day go on past midnight.
    pub(super) past_midnight: OnceCell<Option<u64>>,
    pub(super) restarts_daily: OnceCell<bool>,
    /// The clock of the first cell read, and its line.
    pub(super) first: Cell<Option<(Clock, u64)>>,
    pub(super) folds: RefCell<Folds>,
}

/// What a heading adds to the name of a column of times.
#[derive(Debug)]
pub(super) enum Note {
    Nothing,
    /// The length of one, in microseconds.
    Unit(f64),
    Zone(TimeZone),
    /// An abbreviation such as `PST`, which does not say whether the clocks change.
    UnclearZone,
    /// Which reading of a date holds, from a pattern such as `dd/mm/yyyy`.
    Order(usize),
    Unknown,
}

impl Note {
    pub(super) fn of(heading: &str, unit: Option<&str>) -> Self {
        let mut words = heading.split(|c: char| !c.is_alphanumeric() && !"+-:".contains(c));
        let is_utc = words.any(|word| ["utc", "gmt"].contains(&&*word.to_lowercase()))
            || heading.ends_with("UTC")
            || heading.ends_with("Utc");
        match unit.map(Self::in_brackets) {
            None | Some(Self::Nothing | Self::Unknown) if is_utc => Self::Zone(TimeZone::UTC),
            None if heading.ends_with("_s") => Self::Unit(1e6),
            note => note.unwrap_or(Self::Nothing),
        }
    }

    pub(super) fn in_brackets(text: &str) -> Self {
        if let Ok(one) = format!("1 {text}").parse::<Span>() {
            return Self::Unit(one.as_micros() as f64);
        }
        // A pair of abbreviations is for winter and summer.
        let place = match text.to_uppercase().as_str() {
            "WET" | "WET/WEST" => "Europe/Lisbon",
            "CET" | "CET/CEST" => "Europe/Brussels",
            "EET" | "EET/EEST" => "Europe/Athens",
            "GMT/BST" => "Europe/London",
            _ => text,
        };
        let fixed =
            dates::offset(place).and_then(|at| Offset::from_seconds(at.as_secs() as i32).ok());
        if let Some(offset) = fixed {
            return Self::Zone(TimeZone::fixed(offset));
        }
        if let Some(zone) = TimeZone::get(place).ok().filter(|_| place.contains('/')) {
            return Self::Zone(zone);
        }
        let is_abbreviation = |word: &str| {
            (2..=5).contains(&word.len())
                && word.ends_with('T')
                && word.bytes().all(|b| b.is_ascii_uppercase())
        };
        let mut pattern: Vec<char> = letters(text).chars().collect();
        pattern.dedup();
        match (&*letters(text), &pattern[..]) {
            ("ns", _) => Self::Unit(1e-3),
            ("local" | "localtime" | "unix" | "epoch", _) => Self::Nothing,
            (_, ['d', 'm', 'y', ..]) => Self::Order(0),
            (_, ['m', 'd', 'y', ..]) => Self::Order(1),
            _ if text.split('/').all(is_abbreviation) => Self::UnclearZone,
            _ => Self::Unknown,
        }
    }
}
