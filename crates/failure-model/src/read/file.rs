//! A log, and what reading it left out or assumed.

use std::collections::BTreeMap;

use cloud_types::Time;

use crate::{Error, FailureLog};

/// A log that starts this late counts from an epoch of its own, as day numbers do.
const DISTANT: Time = Time::from_days(3650);

/// A log as read from a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogFile {
    /// The outages.
    pub log: FailureLog,
    /// The rows left out because they belong to other systems.
    pub other_systems: usize,
    /// The rows left out because they name no node, as some of Los Alamos's and Slurm's do.
    pub without_node: usize,
    /// Whether some times were plain numbers with no unit, and so were taken as seconds.
    pub assumed_seconds: bool,
    /// The date of the log's time zero, counted from 1970 in UTC, if its times are dates.
    pub origin: Option<Time>,
    /// The rows left out because their Slurm state is not an outage, by that state.
    pub other_states: BTreeMap<String, usize>,
    /// Whether the table has no column of nodes, so that every outage is of one.
    pub assumed_one_node: bool,
}

impl LogFile {
    /// A log of `(node, down, up)` records. If they are dates, it starts at its first failure.
    pub(super) fn of(records: Vec<(String, Time, Time)>, is_dated: bool) -> Result<Self, Error> {
        let first = records.iter().map(|&(_, down, _)| down).min();
        let log = FailureLog::new(records)?;
        let has_epoch = is_dated || first >= Some(DISTANT);
        Ok(Self {
            log: if has_epoch {
                log.starting_at_first_failure()
            } else {
                log
            },
            other_systems: 0,
            without_node: 0,
            assumed_seconds: false,
            origin: first.filter(|_| is_dated),
            other_states: BTreeMap::new(),
            assumed_one_node: false,
        })
    }
}
