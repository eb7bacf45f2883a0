//! Telling what a file holds, by trying every reader on its start.

use std::cmp::Reverse;
use std::io::{self, BufRead, Read};

use capacity_plan::read::Inventory;
use cloud_tables::{Container, Description, Options};
use cloud_types::Span;
use datacenter_sim::readers::TraceReader;
use haizea_lease::formats::{Reservations, TraceFormat, WorkloadReader};
use job_sched::LogReader;
use power_model::{Measure, read_series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_placement_ga::read::{List, Listing};

use super::allocation::totals::is_distinctive;

/// How much of a text is tried.
const SAMPLE_BYTES: u64 = 1 << 20;
/// How much of anything else, which cannot be read in part.
const WHOLE_BYTES: u64 = 1 << 30;

/// What a file holds. Where two readers do equally well, the earlier is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Content {
    /// A job log.
    Jobs,
    /// Prices of electricity.
    Prices,
    /// Carbon intensities.
    Carbon,
    /// A failure log.
    Outages,
    /// A table of reservations.
    Reservations,
    /// Haizea's XML.
    Leases,
    /// The CPU load of VMs.
    Traces,
    /// A list of VMs.
    Vms,
    /// A list of hosts.
    Hosts,
    /// Hosts and VMs together: an export of RVTools, Proxmox or Kubernetes.
    Inventory,
    /// A list of hosts with NUMA nodes or models of GPU, for `allocate`.
    Nodes,
    /// Requests for VMs or pods.
    Requests,
    /// Any table.
    Table,
}

/// How far one reader got.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub(crate) content: Content,
    /// The table, if the reader took its header.
    pub(crate) table: Option<Description>,
    pub(crate) refusal: Option<String>,
}

impl Content {
    const READ: [Self; 11] = [
        Self::Jobs,
        Self::Prices,
        Self::Carbon,
        Self::Outages,
        Self::Reservations,
        Self::Leases,
        Self::Traces,
        Self::Vms,
        Self::Hosts,
        Self::Nodes,
        Self::Requests,
    ];

    /// Its name, as it is typed.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// What the readers make of `input`, the likeliest first: all of them, or the `only` one.
    pub(crate) fn attempts(
        only: Option<Self>,
        input: &mut dyn BufRead,
        options: &Options,
    ) -> io::Result<Vec<Attempt>> {
        let mut sample = Vec::new();
        input.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        match Container::of(&sample) {
            Container::Text if !sample.trim_ascii_start().starts_with(b"<") => {
                input.take(SAMPLE_BYTES).read_until(b'\n', &mut sample)?
            }
            _ => input.take(WHOLE_BYTES).read_to_end(&mut sample)?,
        };
        let names_sheet = options.columns().any(|(field, _)| field == "sheet");
        let is_export = || !names_sheet && Inventory::source_of(&sample).is_some();
        let only = only.or_else(|| is_export().then_some(Self::Inventory));
        let attempt = |&content: &Self| {
            let options = options.clone().describing();
            let refusal = content.refusal(&sample, &options);
            Attempt {
                content,
                table: options.descriptions().pop(),
                refusal,
            }
        };
        let contents = only.as_ref().map_or(&Self::READ[..], std::slice::from_ref);
        let mut attempts: Vec<Attempt> = contents.iter().map(attempt).collect();
        // Almost any table with a column of cores could be requests, or hosts for them.
        attempts.retain(|attempt| {
            only.is_some()
                || !matches!(attempt.content, Self::Requests | Self::Nodes)
                || attempt.table.as_ref().is_some_and(is_distinctive)
        });
        // Any series has a time and a value, but what Prometheus holds is likeliest to be load.
        let is_load = |attempt: &Attempt| {
            let is_reply = |table: &Description| table.container.contains("Prometheus");
            attempt.content == Self::Traces && attempt.table.as_ref().is_some_and(is_reply)
        };
        // A tariff's reader takes any header with a time, to look for a unit in the other names.
        let is_guess = |attempt: &Attempt| {
            matches!(attempt.content, Self::Prices | Self::Carbon) && attempt.fit() == (1, false)
        };
        attempts.sort_by_key(|a| (Reverse((is_load(a), a.fit())), is_guess(a)));
        Ok(attempts)
    }

    fn refusal(self, bytes: &[u8], options: &Options) -> Option<String> {
        fn said<T>(result: Result<T, impl ToString>) -> Option<String> {
            result.err().map(|error| error.to_string())
        }
        let listing = |list| Listing::of_table(bytes, Some(list), &[], options, |_| Ok(()));
        match self {
            Self::Jobs => said(
                LogReader::default()
                    .with_options(options.clone())
                    .read(bytes),
            ),
            Self::Prices => said(read_series(bytes, Measure::Price, options)),
            Self::Carbon => said(read_series(bytes, Measure::Carbon, options)),
            Self::Outages => said(failure_model::read_log_with(bytes, None, options)),
            Self::Reservations => said(Reservations::read(bytes, options)),
            Self::Leases => match TraceFormat::of(bytes, &Options::default()) {
                Ok(TraceFormat::Lwf) => {
                    said(WorkloadReader::default().read_trace(&String::from_utf8_lossy(bytes)))
                }
                _ => Some("this is not XML".to_owned()),
            },
            Self::Traces => {
                said(TraceReader::new(Span::from_mins(5)).read_with("", bytes, options))
            }
            Self::Vms => said(listing(List::Vms)),
            Self::Hosts => said(listing(List::Hosts)),
            // It may be several tables, and is only read whole.
            Self::Inventory => None,
            Self::Requests => said(vm_allocation::read::requests(bytes, options)),
            Self::Nodes => said(vm_allocation::read::hosts(bytes, options)),
            Self::Table => said(cloud_tables::open_any(bytes, options)),
        }
    }
}

impl Attempt {
    /// The fields that found a column, and whether the rows were taken. A format with no header
    /// fits better than any, if it can be read.
    pub(crate) fn fit(&self) -> (usize, bool) {
        let fields =
            |table: &Description| table.columns.iter().filter(|c| c.field.is_some()).count();
        let without_table = if self.refusal.is_none() {
            usize::MAX
        } else {
            0
        };
        (
            self.table.as_ref().map_or(without_table, fields),
            self.refusal.is_none(),
        )
    }
}
