//! JSON values, parsed one level at a time so that each keeps its text and its line.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::Error;
use crate::batch::{Batch, Kind};

pub(super) type Value<'a> = &'a RawValue;
pub(super) type Members<'a> = Vec<(Cow<'a, str>, Value<'a>)>;

/// The text that some values are in.
pub(super) struct Document<'a> {
    text: &'a str,
    /// An offset, and its line. Values are mostly asked about in order.
    latest: Cell<(usize, u64)>,
}

impl<'a> Document<'a> {
    pub(super) fn new(text: &'a str, first_line: u64) -> Self {
        let latest = Cell::new((0, first_line));
        Self { text, latest }
    }

    /// The values at the top, of which there is usually one.
    pub(super) fn values(&self) -> Result<Vec<Value<'a>>, Error> {
        let values = serde_json::Deserializer::from_str(self.text).into_iter();
        values.collect::<Result<_, _>>().map_err(|error| {
            let cause = error.to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            let line = self.latest.get().1 + (error.line() as u64).saturating_sub(1);
            Error::new(
                line,
                format!(
                    "the JSON is damaged or truncated at column {}: {cause}",
                    error.column()
                ),
            )
        })
    }

    pub(super) fn line(&self, value: Value) -> u64 {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        let (known, line) = self.latest.get();
        let breaks =
            |from, to| memchr::memchr_iter(b'\n', &self.text.as_bytes()[from..to]).count() as u64;
        let line = if offset < known {
            line - breaks(offset, known)
        } else {
            line + breaks(known, offset)
        };
        self.latest.set((offset, line));
        line
    }

    pub(super) fn error(&self, value: Value, cause: impl Into<String>) -> Error {
        Error::new(self.line(value), cause)
    }
}

pub(super) fn is_object(value: Value) -> bool {
    value.get().starts_with('{')
}

pub(super) fn is_array(value: Value) -> bool {
    value.get().starts_with('[')
}

pub(super) fn items(value: Value<'_>) -> Option<Vec<Value<'_>>> {
    is_array(value).then(|| serde_json::from_str(value.get()).ok())?
}

pub(super) fn members(value: Value<'_>) -> Option<Members<'_>> {
    let mut parser = serde_json::Deserializer::from_str(value.get());
    is_object(value).then(|| parser.deserialize_map(InOrder).ok())?
}

pub(super) fn member<'a>(members: &Members<'a>, key: &str) -> Option<Value<'a>> {
    members
        .iter()
        .find(|member| member.0 == key)
        .map(|member| member.1)
}

/// A string without its quotes, nothing for `null`, and anything else as it is written.
pub(super) fn text(value: Value<'_>) -> Cow<'_, str> {
    let string = value
        .get()
        .starts_with('"')
        .then(|| serde_json::from_str::<Text>(value.get()));
    match string {
        Some(Ok(text)) => text.0,
        _ if value.get() == "null" => Cow::Borrowed(""),
        _ => Cow::Borrowed(value.get()),
    }
}

pub(super) fn push(batch: &mut Batch, value: Value) {
    let is_string = value.get().starts_with('"');
    batch.push(
        &text(value),
        if is_string { Kind::Text } else { Kind::Typed },
    );
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// Keeps an object's members in order, repeats included.
struct InOrder;

impl<'a> Visitor<'a> for InOrder {
    type Value = Members<'a>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Members<'a>, M::Error> {
        let mut members = Vec::new();
        while let Some((Text(key), value)) = map.next_entry()? {
            members.push((key, value));
        }
        Ok(members)
    }
}
