//! Choosing one system from a log of several.

use std::collections::BTreeSet;

use cloud_tables::{Column, Error, Row};

pub(super) struct Systems<'a> {
    column: Option<Column>,
    wanted: Option<&'a str>,
    /// Sorted by length first, so that numbers come in their order.
    seen: BTreeSet<(usize, String)>,
    pub(super) rows_left_out: usize,
}

impl<'a> Systems<'a> {
    pub(super) fn new(column: Option<Column>, wanted: Option<&'a str>) -> Self {
        Self {
            column,
            wanted,
            seen: BTreeSet::new(),
            rows_left_out: 0,
        }
    }

    /// Whether `row` is of the system that is wanted.
    pub(super) fn keep(&mut self, row: &Row) -> Result<bool, Error> {
        let Some(column) = self.column else {
            return Ok(true);
        };
        let name = row.text(column)?;
        self.seen.insert((name.len(), name.to_owned()));
        let is_wanted = (self.wanted).is_none_or(|wanted| wanted.eq_ignore_ascii_case(name));
        self.rows_left_out += usize::from(!is_wanted);
        Ok(is_wanted)
    }

    /// Checks that the rows kept were of exactly one system.
    pub(super) fn check(&self) -> Result<(), String> {
        let names: Vec<&str> = self.seen.iter().map(|(_, name)| name.as_str()).collect();
        let listed = format!("{:.300}", names.join(", "));
        match self.wanted {
            None if names.len() > 1 => Err(format!(
                "the log covers several systems; choose one of {listed}"
            )),
            Some(wanted) if names.is_empty() => Err(format!(
                "this log has no systems, so system {wanted} cannot be chosen"
            )),
            Some(wanted) if !names.iter().any(|name| name.eq_ignore_ascii_case(wanted)) => {
                Err(format!("the log has no system {wanted}; it has {listed}"))
            }
            _ => Ok(()),
        }
    }
}
