//! The hosts that a monitor has seen a VM on.

use cloud_types::Time;

/// Each host, with the first and last times at which the VM was there.
#[derive(Debug, Default)]
pub(super) struct Stays(Vec<(String, Time, Time)>);

impl Stays {
    /// Rows may come in any order.
    pub(super) fn add(&mut self, host: &str, time: Time) {
        match self.0.iter_mut().rev().find(|(name, ..)| name == host) {
            Some((_, first, last)) => (*first, *last) = (time.min(*first), time.max(*last)),
            None => self.0.push((host.to_owned(), time, time)),
        }
    }

    /// The host that it was last known to be on at `time`, or else its first.
    pub(super) fn host_at(&self, time: Time) -> Option<&str> {
        let reached = self.0.iter().filter(|&&(_, first, _)| first <= time);
        let latest = reached.max_by_key(|&&(_, first, last)| (last.min(time), first));
        let stay = latest.or_else(|| self.0.iter().min_by_key(|&&(_, first, _)| first));
        stay.map(|(name, ..)| name.as_str())
    }
}
