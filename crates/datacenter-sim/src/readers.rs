//! Reading traces: PlanetLab files, Bitbrains files and a plain table of monitoring data.
//!
//! ```
//! use datacenter_sim::cloud_types::Span;
//! use datacenter_sim::readers::TraceReader;
//!
//! let table = "time,vm,cpu\n0,web,20\n150,web,40\n300,web,50\n450,web,50\n";
//! let mut reader = TraceReader::new(Span::from_mins(5));
//! reader.read("export.csv", table.as_bytes())?;
//! let traces = reader.finish()?.traces;
//!
//! assert_eq!(traces[0].name, "web");
//! assert_eq!(traces[0].load.percent(), [30.0, 50.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bitbrains;
mod monitoring;
mod planetlab;
mod recording;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::BufRead;

pub use cloud_tables::Error as ReadError;
use cloud_types::Span;

use self::recording::Recording;
use crate::Error;
use crate::workload::Trace;

/// A kind of trace file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One file a VM, with one CPU percentage a line. All files are equally long.
    PlanetLab,
    /// One file a VM, as in the Grid Workloads Archive's GWA-T-12.
    Bitbrains,
    /// A table with the columns `time`, `vm` and `cpu`, and optionally `memory`, `cores` and
    /// `core speed`. Rows may come in any order, and one VM's may be spread over several files.
    Monitoring,
}

impl Format {
    fn of(text: &[u8]) -> Self {
        if planetlab::is_list_of_numbers(text) {
            Self::PlanetLab
        } else if bitbrains::has_header(text) {
            Self::Bitbrains
        } else {
            Self::Monitoring
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PlanetLab => "a PlanetLab trace",
            Self::Bitbrains => "a Bitbrains trace",
            Self::Monitoring => "a table of monitoring data",
        })
    }
}

/// Gathers the traces in any number of files of one [`Format`], which it tells from their text.
#[derive(Debug)]
pub struct TraceReader {
    interval: Span,
    format: Option<Format>,
    /// Traces with no times of their own, in the order read.
    plain: Vec<Trace>,
    /// Traces with times, by name.
    timed: BTreeMap<String, Recording>,
    remarks: Remarks,
}

/// What a [`TraceReader`] found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Traces {
    /// The traces: PlanetLab's in the order read, others by name.
    pub traces: Vec<Trace>,
    /// The format of the files, if any was read.
    pub format: Option<Format>,
    /// What was left out or changed.
    pub remarks: Remarks,
}

/// What a reader left out or changed, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "warnings", alias = "diagnostics")]
pub struct Remarks {
    /// Rows skipped because they have no CPU value.
    pub blank_samples: u64,
    /// Rows skipped because they repeat the VM and time of an earlier one.
    pub repeated_samples: u64,
    /// Samples over 100 %, taken as 100 %.
    pub clipped_samples: u64,
    /// Gaps of over one and a half times a VM's usual step, through which its last sample holds.
    pub gaps: u64,
    /// Bitbrains files skipped because the VM never has any CPU.
    pub unused_vms: u64,
    /// Columns of monitoring data that were not read.
    pub unread_columns: BTreeSet<String>,
    /// The first two names of VMs that differ only in case, or in marks at their ends.
    pub similar_names: Option<(String, String)>,
}

impl Remarks {
    /// One sentence for each kind of thing that happened.
    pub fn sentences(&self) -> Vec<String> {
        let counted = [
            (self.blank_samples, "Rows skipped for having no CPU value"),
            (
                self.repeated_samples,
                "Rows skipped for repeating a VM and time",
            ),
            (self.clipped_samples, "Samples over 100 %, taken as 100 %"),
            (
                self.gaps,
                "Gaps in a VM's samples, filled with the one before",
            ),
            (self.unused_vms, "VMs skipped for never having any CPU"),
        ];
        let mut sentences: Vec<String> = (counted.into_iter())
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{what}: {count}."))
            .collect();
        if !self.unread_columns.is_empty() {
            let names: Vec<&str> = self.unread_columns.iter().map(String::as_str).collect();
            sentences.push(format!("Columns not read: {}.", names.join(", ")));
        }
        if let Some((first, second)) = &self.similar_names {
            sentences.push(format!(
                "`{first:.60}` and `{second:.60}` are taken to be two VMs."
            ));
        }
        sentences
    }
}

impl TraceReader {
    /// A reader that gives one sample every `interval`.
    ///
    /// Samples with times are averaged over each interval, counted from the earliest of them; a VM
    /// arrives with its first and leaves after its last. PlanetLab's are taken to be that far apart.
    pub fn new(interval: Span) -> Self {
        Self {
            interval,
            format: None,
            plain: Vec::new(),
            timed: BTreeMap::new(),
            remarks: Remarks::default(),
        }
    }

    /// Reads one file. `name` names its VM, in the formats that have one a file.
    ///
    /// # Errors
    ///
    /// If the file has a bad row, has no sample, or does not agree with the earlier files.
    pub fn read(&mut self, name: &str, mut input: impl BufRead) -> Result<(), ReadError> {
        let mut text = Vec::new();
        if let Err(error) = input.read_to_end(&mut text) {
            let line = text.split(|&byte| byte == b'\n').count();
            return Err(ReadError::new(line as u64, error.to_string()));
        }
        if text.trim_ascii().is_empty() {
            return Err(ReadError::new(1, "the file is empty"));
        }
        let format = Format::of(&text);
        let earlier = *self.format.get_or_insert(format);
        if earlier != format {
            let cause = format!("the file before is {earlier}, and this one is not");
            return Err(ReadError::new(1, cause));
        }
        match format {
            Format::PlanetLab => {
                let load = planetlab::read(&text, self.plain.first())?;
                self.plain.push(Trace::new(name, load));
            }
            Format::Bitbrains => match bitbrains::read(name, &text, &mut self.remarks)? {
                Some(_) if self.timed.contains_key(name) => {
                    return Err(ReadError::new(1, "an earlier file has the same name"));
                }
                Some(recording) => drop(self.timed.insert(name.to_owned(), recording)),
                None => self.remarks.unused_vms += 1,
            },
            Format::Monitoring => {
                monitoring::read(name, &text, &mut self.timed, &mut self.remarks)?
            }
        }
        Ok(())
    }

    /// Everything read.
    ///
    /// # Errors
    ///
    /// If the interval is not above 0, or there would be over a million intervals or 250 million
    /// samples.
    pub fn finish(mut self) -> Result<Traces, Error> {
        self.remarks.similar_names = monitoring::similar_names(self.timed.keys());
        let mut traces = self.plain;
        traces.extend(recording::resample(
            self.timed,
            self.interval,
            &mut self.remarks,
        )?);
        Ok(Traces {
            traces,
            format: self.format,
            remarks: self.remarks,
        })
    }
}
