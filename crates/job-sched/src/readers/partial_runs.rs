//! SWF jobs that ran in several parts, with a record for each.

use std::collections::{BTreeMap, BTreeSet};

use cloud_types::{JobId, Span, Time};

use super::log::Record;
use super::{DropReason, Log, ReadError};

/// Joins each job's parts in the place of the first, as they are read.
#[derive(Default)]
pub(super) struct PartialRuns {
    /// Whether the header says that a job in parts has a summary record too.
    pub(super) has_summaries: bool,
    /// The positions of the jobs whose last part is still to come.
    open: BTreeMap<JobId, usize>,
    /// The positions of all the jobs that were joined.
    joined: BTreeSet<usize>,
}

impl PartialRuns {
    /// Whether a record with this number must be a further part, whatever its status.
    #[inline]
    pub(super) fn expects(&self, id: JobId) -> bool {
        !self.open.is_empty() && !self.has_summaries && self.open.contains_key(&id)
    }

    /// Unknown values in `part` are negative, or zero for its width.
    #[cold]
    pub(super) fn add(
        &mut self,
        log: &mut Log,
        line: u64,
        mut part: Record,
        is_last: bool,
    ) -> Result<(), ReadError> {
        let id = part.job.id;
        part.job.run = part.job.run.max(Span::ZERO);
        let position = self.open.remove(&id).unwrap_or(log.jobs().len());
        if self.joined.insert(position) {
            log.keep(line, part)?;
        } else {
            let mut whole = log.record(position);
            whole.job.run += part.job.run;
            whole.job.width = whole.job.width.max(part.job.width);
            if !whole.has_estimate {
                whole.job.estimate = whole.job.run;
            }
            whole.wait = whole.wait.map(|wait| wait + part.wait.unwrap_or_default());
            log.replace(position, whole);
            log.skip(DropReason::JobPart);
        }
        if !is_last {
            self.open.insert(id, position);
        }
        Ok(())
    }

    /// Drops the joined jobs that have a summary record, or are of no use.
    pub(super) fn finish(self, log: &mut Log) {
        if self.joined.is_empty() {
            return;
        }
        let jobs = log.jobs().iter().enumerate();
        let whole = jobs.filter(|(position, _)| !self.joined.contains(position));
        let summaries: BTreeSet<JobId> = whole.map(|(_, job)| job.id).collect();
        log.drop_where(|position, job| {
            if !self.joined.contains(&position) {
                None
            } else if summaries.contains(&job.id) {
                Some(DropReason::JobPart)
            } else if job.submit < Time::ZERO {
                Some(DropReason::NoSubmitTime)
            } else if job.run <= Span::ZERO {
                Some(DropReason::NoRunTime)
            } else {
                (job.width == 0).then_some(DropReason::NoProcessors)
            }
        });
    }
}
