//! What a user says of their tables.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use crate::headings::same_letters;
use crate::{Description, TimeZone};

/// Which columns hold which fields, and what local times mean.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) columns: BTreeMap<String, String>,
    zone: TimeZone,
    pub(crate) sheet: Option<String>,
    /// Shared by clones, and no part of what the options are.
    opened: Option<Arc<Mutex<Vec<Description>>>>,
}

impl Options {
    /// Takes `field` from the column headed `heading`, which may be followed by a unit in
    /// brackets. An empty heading leaves the field out.
    pub fn with_column(mut self, field: &str, heading: &str) -> Self {
        let (field, heading) = (field.trim().to_owned(), heading.trim().to_owned());
        self.columns.insert(field, heading);
        self
    }

    /// Sets the zone of times that have no offset. The default is UTC.
    pub fn with_time_zone(self, zone: TimeZone) -> Self {
        Self { zone, ..self }
    }

    /// Prefers a workbook's sheet of this name, unless the field `sheet` names another.
    pub fn with_sheet(self, name: &str) -> Self {
        let sheet = Some(name.to_owned());
        Self { sheet, ..self }
    }

    /// Keeps a [`Description`] of each table that is opened with these options or their clones.
    pub fn describing(self) -> Self {
        let opened = Some(Arc::default());
        Self { opened, ..self }
    }

    /// The fields that have been given a column or left out, each with its heading.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.columns.iter()).map(|(field, heading)| (field.as_str(), heading.as_str()))
    }

    /// The zone of times that have no offset.
    pub fn time_zone(&self) -> &TimeZone {
        &self.zone
    }

    /// The distinct tables opened since [`describing`](Self::describing).
    pub fn descriptions(&self) -> Vec<Description> {
        let read = |opened: &Arc<Mutex<Vec<_>>>| {
            opened
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .clone()
        };
        self.opened.as_ref().map(read).unwrap_or_default()
    }

    /// Takes note of a table that was opened.
    pub fn record(&self, description: Description) {
        let Some(opened) = &self.opened else { return };
        let mut opened = opened.lock().unwrap_or_else(PoisonError::into_inner);
        if opened.last() != Some(&description) {
            opened.push(description);
        }
    }

    /// The heading given for `field`, with the field as the user spelt it.
    pub(crate) fn heading_of(&self, field: &str) -> Option<(&str, &str)> {
        self.columns().find(|(key, _)| same_letters(key, field))
    }
}

impl PartialEq for Options {
    fn eq(&self, other: &Self) -> bool {
        (&self.columns, &self.zone, &self.sheet) == (&other.columns, &other.zone, &other.sheet)
    }
}

impl Eq for Options {}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("columns", &self.columns)
            .field("zone", &self.zone.name())
            .field("sheet", &self.sheet)
            .finish_non_exhaustive()
    }
}
