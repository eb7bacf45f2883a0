//! The outages to come, kept where no controller can read them.

use cloud_types::{HostId, Time, require};

use crate::Error;

/// Failures and repairs, each latest first so that the next can be popped.
#[derive(Debug, Default)]
pub(super) struct OutageList {
    failures: Vec<(Time, HostId)>,
    repairs: Vec<(Time, HostId)>,
}

impl OutageList {
    /// Checks `outages` and joins those that overlap or touch on one host.
    pub(super) fn new(mut outages: Vec<(HostId, Time, Time)>, hosts: usize) -> Result<Self, Error> {
        for &(host, down, up) in &outages {
            if host.index() >= hosts {
                return Err(Error::UnknownHost { host, hosts });
            }
            require(down >= Time::ZERO, "an outage's start", down, "0 or later")?;
            require(up >= down, "an outage's end", up, "at or after its start")?;
        }
        outages.sort_unstable();
        outages.dedup_by(|(host, down, up), (earlier_host, _, earlier_up)| {
            let overlaps = host == earlier_host && down <= earlier_up;
            if overlaps {
                *earlier_up = (*earlier_up).max(*up);
            }
            overlaps
        });
        let (mut failures, mut repairs): (Vec<_>, Vec<_>) = (outages.into_iter())
            .map(|(host, down, up)| ((down, host), (up, host)))
            .unzip();
        failures.sort_unstable_by(|a, b| b.cmp(a));
        repairs.sort_unstable_by(|a, b| b.cmp(a));
        Ok(Self { failures, repairs })
    }

    pub(super) fn next_time(&self) -> Option<Time> {
        let next = self.failures.last().into_iter().chain(self.repairs.last());
        next.map(|&(time, _)| time).min()
    }

    pub(super) fn take_failures(&mut self, now: Time) -> Vec<HostId> {
        take_due(&mut self.failures, now)
    }

    pub(super) fn take_repairs(&mut self, now: Time) -> Vec<HostId> {
        take_due(&mut self.repairs, now)
    }
}

fn take_due(list: &mut Vec<(Time, HostId)>, now: Time) -> Vec<HostId> {
    std::iter::from_fn(|| list.pop_if(|(time, _)| *time <= now))
        .map(|(_, host)| host)
        .collect()
}
