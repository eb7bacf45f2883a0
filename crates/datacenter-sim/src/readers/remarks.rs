//! What a reader has to tell its user.

use std::collections::BTreeSet;

use cloud_types::Span;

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
    /// VMs whose samples show no regular step, and that therefore leave at their last.
    pub irregular_vms: u64,
    /// How long each last sample holds, if no VM shows that step twice and it is not the interval.
    pub assumed_step: Option<Span>,
}

impl Remarks {
    /// Adds the remarks on more files. The others are made only once all have been read.
    pub(super) fn add_those_of_reading(&mut self, more: Self) {
        self.blank_samples += more.blank_samples;
        self.repeated_samples += more.repeated_samples;
        self.clipped_samples += more.clipped_samples;
        self.unused_vms += more.unused_vms;
        self.unread_columns.extend(more.unread_columns);
    }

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
            (
                self.irregular_vms,
                "VMs with no regular step, which leave at their last sample",
            ),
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
        if let Some(step) = self.assumed_step {
            sentences.push(format!(
                "Samples are taken to come every {step}, so each VM's last holds that long."
            ));
        }
        sentences
    }
}
