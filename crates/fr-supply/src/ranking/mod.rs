//! Which hosts to trust.

mod blind;
mod failed_flag;
mod hazard;

use std::fmt::Debug;

use cloud_types::{HostId, Span, Time};

pub use blind::Blind;
pub use failed_flag::FailedFlag;
pub use hazard::Hazard;

/// Sorts hosts into classes by how likely they are to fail.
///
/// A [`Supplier`](crate::Supplier) offers the solver the lowest class first, and the next only
/// when that is not enough. A ranking is told of each failure as it happens, and so cannot see
/// the future.
///
/// ```
/// use cloud_types::{HostId, Span, Time};
/// use fr_supply::Ranking;
///
/// /// Prefers the hosts that have failed least often.
/// #[derive(Debug, Default)]
/// struct FewestFailures(Vec<HostId>);
///
/// impl Ranking for FewestFailures {
///     fn classify(&mut self, _: Time, _: Span, classes: &mut [u32]) {
///         self.0.iter().for_each(|host| classes[host.index()] += 1);
///     }
///
///     fn host_failed(&mut self, _: Time, host: HostId) {
///         self.0.push(host);
///     }
/// }
/// ```
pub trait Ranking: Debug + Send {
    /// Writes each host's class for VMs that are wanted from `now` for `duration`.
    ///
    /// `classes` has an entry for each host, and starts as zeros. Lower is safer. The classes of
    /// hosts that are down are ignored.
    fn classify(&mut self, now: Time, duration: Span, classes: &mut [u32]);

    /// A host that was up has failed.
    fn host_failed(&mut self, _now: Time, _host: HostId) {}

    /// A host that was down is back.
    fn host_repaired(&mut self, _now: Time, _host: HostId) {}

    /// These working hosts make up tiers that were scanned and did not satisfy a request.
    fn fell_short(&mut self, _hosts: &mut dyn Iterator<Item = HostId>) {}

    /// Whether a supplier that [has racks](crate::Supplier::with_racks) is to keep the copies of a
    /// task in different ones. Liu et al. keep them only on different hosts, which is the default.
    fn separates_racks(&self) -> bool {
        false
    }
}

impl<R: Ranking + ?Sized> Ranking for Box<R> {
    fn classify(&mut self, now: Time, duration: Span, classes: &mut [u32]) {
        (**self).classify(now, duration, classes);
    }

    fn host_failed(&mut self, now: Time, host: HostId) {
        (**self).host_failed(now, host);
    }

    fn host_repaired(&mut self, now: Time, host: HostId) {
        (**self).host_repaired(now, host);
    }

    fn fell_short(&mut self, hosts: &mut dyn Iterator<Item = HostId>) {
        (**self).fell_short(hosts);
    }

    fn separates_racks(&self) -> bool {
        (**self).separates_racks()
    }
}

/// The entry of `host`, in a list that grows as hosts are first heard of.
fn entry<T: Default>(list: &mut Vec<T>, host: HostId) -> &mut T {
    if list.len() <= host.index() {
        list.resize_with(host.index() + 1, T::default);
    }
    &mut list[host.index()]
}
