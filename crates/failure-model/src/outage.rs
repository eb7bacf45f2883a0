use cloud_types::{HostId, Span, Time};

/// A period for which one host is down.
///
/// The lists that this crate returns are sorted by `down`, then by host, and a host's outages
/// neither overlap nor touch. Real logs hold outages of no length, which still end whatever ran
/// on the host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outage {
    /// The host that fails.
    pub host: HostId,
    /// When it fails.
    pub down: Time,
    /// When it is back, or [`Time::MAX`] if it never is.
    pub up: Time,
}

impl Outage {
    /// An outage of `host` from `down` to `up`.
    pub const fn new(host: HostId, down: Time, up: Time) -> Self {
        Self { host, down, up }
    }

    /// How long the host is down before `end`.
    pub fn length_before(&self, end: Time) -> Span {
        (self.up.min(end) - self.down).max(Span::ZERO)
    }
}

/// Joins the outages of a host that overlap or touch, and sorts the result by time, then by host.
///
/// ```
/// use cloud_types::{HostId, Time};
/// use failure_model::{Outage, merge};
///
/// let outage = |down, up| Outage::new(HostId(0), Time::from_hours(down), Time::from_hours(up));
/// assert_eq!(merge(vec![outage(2, 5), outage(1, 2)]), [outage(1, 5)]);
/// ```
pub fn merge(mut outages: Vec<Outage>) -> Vec<Outage> {
    outages.sort_unstable_by_key(|outage| (outage.host, outage.down, outage.up));
    outages.dedup_by(|next, kept| {
        let joins = next.host == kept.host && next.down <= kept.up;
        if joins {
            kept.up = kept.up.max(next.up);
        }
        joins
    });
    outages.sort_unstable_by_key(|outage| (outage.down, outage.host));
    outages
}
