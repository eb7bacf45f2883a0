//! The fields of `sacct` that a machine of pooled processors has no use for.

use cloud_tables::{Column, Error, Row, Table};
use cloud_types::Time;
use rustc_hash::FxHashMap;

/// A column of `sacct`, under its own name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SacctField {
    /// `NodeList`.
    NodeList,
    /// `Cluster`.
    Cluster,
    /// `Account`.
    Account,
    /// `Partition`.
    Partition,
    /// `QOS`.
    Qos,
    /// `Reservation`.
    Reservation,
    /// `NNodes` or `AllocNodes`.
    Nodes,
    /// `ReqNodes`.
    ReqNodes,
    /// `ReqCPUS`.
    ReqCpus,
    /// `ReqMem`.
    ReqMem,
    /// `ReqTRES`.
    ReqTres,
    /// `AllocTRES`.
    AllocTres,
    /// `Timelimit` or `TimelimitRaw`.
    Timelimit,
    /// `Constraints`.
    Constraints,
    /// `Priority`.
    Priority,
    /// `State`.
    State,
    /// `Flags`.
    Flags,
    /// `JobName`.
    JobName,
    /// `SubmitLine`.
    SubmitLine,
    /// The most tasks of an array that may run at once, which only `sacct --json` gives.
    ArrayTaskThrottle,
}

const HEADINGS: [(SacctField, &[&str]); 20] = [
    (SacctField::NodeList, &["NodeList"]),
    (SacctField::Cluster, &["Cluster"]),
    (SacctField::Account, &["Account"]),
    (SacctField::Partition, &["Partition"]),
    (SacctField::Qos, &["QOS"]),
    (SacctField::Reservation, &["Reservation"]),
    (SacctField::Nodes, &["NNodes", "AllocNodes"]),
    (SacctField::ReqNodes, &["ReqNodes"]),
    (SacctField::ReqCpus, &["ReqCPUS"]),
    (SacctField::ReqMem, &["ReqMem"]),
    (SacctField::ReqTres, &["ReqTRES"]),
    (SacctField::AllocTres, &["AllocTRES"]),
    (SacctField::Timelimit, &["Timelimit", "TimelimitRaw"]),
    (SacctField::Constraints, &["Constraints"]),
    (SacctField::Priority, &["Priority"]),
    (SacctField::State, &["State"]),
    (SacctField::Flags, &["Flags"]),
    (SacctField::JobName, &["JobName"]),
    (SacctField::SubmitLine, &["SubmitLine"]),
    (SacctField::ArrayTaskThrottle, &["ArrayTaskThrottle"]),
];

impl SacctField {
    /// Whether a cell that cannot be read, as when it was cut short, changes no schedule.
    fn is_dispensable(self) -> bool {
        use SacctField::{Flags, NodeList, Priority, Timelimit};
        matches!(self, NodeList | Priority | Flags | Timelimit)
    }
}

/// The values that were kept. Most repeat, so each is held once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Fields {
    /// For each field that the table has, each job's index in `texts`.
    columns: Vec<(SacctField, Vec<u32>)>,
    texts: Vec<Box<str>>,
    /// By job: its submit time, and its line.
    pub(super) submissions: Vec<(Time, u64)>,
}

impl Fields {
    pub(super) fn get(&self, position: usize, field: SacctField) -> Option<&str> {
        let (_, indices) = self.columns.iter().find(|column| column.0 == field)?;
        Some(&*self.texts[*indices.get(position)? as usize]).filter(|text| !text.is_empty())
    }

    /// Keeps the jobs at these positions, in this order.
    pub(super) fn select(&mut self, positions: &[usize]) {
        for (_, indices) in &mut self.columns {
            *indices = positions.iter().map(|&at| indices[at]).collect();
        }
        let kept = positions.iter().filter_map(|&at| self.submissions.get(at));
        self.submissions = kept.copied().collect();
    }
}

pub(super) struct Collector {
    keeps_all: bool,
    sources: Vec<Column>,
    indices: FxHashMap<Box<str>, u32>,
    fields: Fields,
}

impl Collector {
    /// Collects every field that `table` has, or only its node lists.
    pub(super) fn new(table: &Table, keeps_all: bool) -> Self {
        let (mut sources, mut fields) = (Vec::new(), Fields::default());
        for (field, headings) in &HEADINGS[..if keeps_all { HEADINGS.len() } else { 1 }] {
            let is_it = |&column: &Column| {
                (headings.iter()).any(|heading| heading.eq_ignore_ascii_case(table.name(column)))
            };
            let named = match field {
                SacctField::Partition => table.field("partition"),
                SacctField::Qos => table.field("qos"),
                _ => None,
            };
            if let Some(column) = named.or(table.columns().find(is_it)) {
                sources.push(column);
                fields.columns.push((*field, Vec::new()));
            }
        }
        Self {
            keeps_all,
            sources,
            indices: FxHashMap::default(),
            fields,
        }
    }

    pub(super) fn add(&mut self, row: &Row, submit: Time) -> Result<(), Error> {
        for (&column, (field, indices)) in self.sources.iter().zip(&mut self.fields.columns) {
            let text = match row.filled(column).map(|column| row.text(column)) {
                Some(Ok(text)) => text,
                Some(Err(error)) if !field.is_dispensable() => return Err(error),
                _ => "",
            };
            let next = self.indices.len() as u32;
            indices.push(match self.indices.get(text) {
                Some(&index) => index,
                None => *self.indices.entry(text.into()).or_insert(next),
            });
        }
        if self.keeps_all {
            self.fields.submissions.push((submit, row.line()));
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Fields {
        self.fields.texts = vec![Box::default(); self.indices.len()];
        for (text, index) in self.indices {
            self.fields.texts[index as usize] = text;
        }
        self.fields
    }
}
