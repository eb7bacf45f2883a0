//! The units of durations. Parquet has no such type, so writers store plain integers, and note
//! their unit in Arrow's schema. That is a FlatBuffer, laid out by Arrow's `Schema.fbs`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::containers::contents::MAX_COLUMNS;

const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_NAME: usize = 0;
const FIELD_TYPE_TAG: usize = 2;
const FIELD_TYPE: usize = 3;
const FIELD_CHILDREN: usize = 5;
const DURATION_TAG: u8 = 18;
const DURATION_UNIT: usize = 0;
/// The nanoseconds in each unit.
const UNITS: [i64; 4] = [1_000_000_000, 1_000_000, 1000, 1];
const DEFAULT_UNIT: u8 = 1;

/// Positions are counted from the start of its bytes.
pub(super) struct Schema(Vec<u8>);

impl Schema {
    /// From the value of the key `ARROW:schema`.
    pub(super) fn decode(text: &str) -> Option<Self> {
        let bytes = STANDARD.decode(text).ok()?;
        // The message follows its length, which may follow a mark.
        let start = if bytes.starts_with(&[0xff; 4]) { 8 } else { 4 };
        Some(Self(bytes.get(start..)?.to_vec()))
    }

    /// The nanoseconds in the unit of the column at `path`, if it holds durations.
    pub(super) fn unit(&self, path: &[String]) -> Option<i64> {
        let mut table = self.child(self.follow(0)?, MESSAGE_HEADER)?;
        for (depth, name) in path.iter().enumerate() {
            let slot = [SCHEMA_FIELDS, FIELD_CHILDREN][depth.min(1)];
            let list = self.child(table, slot)?;
            let entries = 1..=self.number::<4>(list)?.min(MAX_COLUMNS);
            let mut fields = entries.filter_map(|entry| self.follow(list + 4 * entry));
            table = fields.find(|&field| self.name(field) == Some(name.as_bytes()))?;
        }
        self.byte(table, FIELD_TYPE_TAG)
            .filter(|&tag| tag == DURATION_TAG)?;
        let unit = self.byte(self.child(table, FIELD_TYPE)?, DURATION_UNIT);
        UNITS
            .get(usize::from(unit.unwrap_or(DEFAULT_UNIT)))
            .copied()
    }

    fn name(&self, field: usize) -> Option<&[u8]> {
        let text = self.child(field, FIELD_NAME)?;
        self.0.get(text + 4..)?.get(..self.number::<4>(text)?)
    }

    fn byte(&self, table: usize, slot: usize) -> Option<u8> {
        self.0.get(self.place(table, slot)?).copied()
    }

    fn child(&self, table: usize, slot: usize) -> Option<usize> {
        self.follow(self.place(table, slot)?)
    }

    /// Where a table keeps a slot's value, unless that has its default.
    fn place(&self, table: usize, slot: usize) -> Option<usize> {
        let back = self.number::<4>(table)? as i32;
        let offsets = table.checked_add_signed((back as isize).checked_neg()?)?;
        let entry = 4 + 2 * slot;
        let is_listed = entry < self.number::<2>(offsets)?;
        let offset = self.number::<2>(offsets + entry)?;
        (is_listed && offset > 0).then_some(table + offset)
    }

    fn follow(&self, at: usize) -> Option<usize> {
        at.checked_add(self.number::<4>(at)?)
    }

    fn number<const BYTES: usize>(&self, at: usize) -> Option<usize> {
        let bytes = self.0.get(at..)?.first_chunk::<BYTES>()?.iter().rev();
        Some(bytes.fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
    }
}
