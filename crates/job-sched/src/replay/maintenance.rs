//! Keeping jobs out of the queue while they would run into a stop of the whole machine.

use std::collections::BTreeSet;
use std::ops::Range;

use cloud_types::{Span, Time};
use rustc_hash::FxHashMap;

use crate::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    /// The job leaves the queue.
    Hold,
    /// It may join again.
    Release,
}

/// When it happens, what, and to which job. Jobs are released in their order of arrival.
type Planned = (Time, Change, Time, usize);

#[derive(Debug)]
pub(super) struct Maintenance {
    /// In order, and apart.
    windows: Vec<Range<Time>>,
    notice: Span,
    planned: BTreeSet<Planned>,
    /// The hold that awaits each job in the queue.
    holds: FxHashMap<usize, Planned>,
}

impl Maintenance {
    pub(super) fn new(windows: &[Range<Time>], notice: Span) -> Self {
        let mut sorted = Vec::from_iter(windows.iter().filter(|window| !window.is_empty()));
        sorted.sort_by_key(|window| window.start);
        let mut windows: Vec<Range<Time>> = Vec::new();
        for window in sorted {
            match windows.last_mut() {
                Some(last) if last.end >= window.start => last.end = last.end.max(window.end),
                _ => windows.push(window.clone()),
            }
        }
        Self {
            windows,
            notice: notice.max(Span::ZERO),
            planned: BTreeSet::new(),
            holds: FxHashMap::default(),
        }
    }

    pub(super) fn windows(&self) -> &[Range<Time>] {
        &self.windows
    }

    pub(super) fn next_time(&self) -> Option<Time> {
        self.planned.first().map(|planned| planned.0)
    }

    /// Whether the job may be in the queue now. Either way, plans the time when that changes.
    pub(super) fn admit(&mut self, position: usize, job: &Request, now: Time) -> bool {
        let next = self.windows.partition_point(|window| window.end <= now);
        let Some(window) = self.windows.get(next) else {
            return true;
        };
        let barred_from = window.start - job.estimate.min(self.notice);
        let planned = match now < barred_from {
            true => (barred_from, Change::Hold, job.submit, position),
            false => (window.end, Change::Release, job.submit, position),
        };
        self.planned.insert(planned);
        if now < barred_from {
            self.holds.insert(position, planned);
        }
        now < barred_from
    }

    pub(super) fn started(&mut self, position: usize) {
        if let Some(hold) = self.holds.remove(&position) {
            self.planned.remove(&hold);
        }
    }

    /// Takes the next change, if it is due.
    pub(super) fn due(&mut self, now: Time) -> Option<(Change, usize)> {
        self.next_time().filter(|&time| time <= now)?;
        let (_, change, _, position) = self.planned.pop_first()?;
        self.holds.remove(&position);
        Some((change, position))
    }
}
