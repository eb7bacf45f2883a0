//! What a caller can get wrong.

use cloud_types::{HostId, Time};

use crate::LeaseId;

/// A site, setting, lease or call that makes no sense.
///
/// A lease that merely cannot be served is not an error: it gets a [`Rejection`](crate::Rejection).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value of the site or the settings is outside its range.
    #[error(transparent)]
    Setting(#[from] OutOfRange),
    /// A value of a lease is outside its range.
    #[error("lease {id}: {cause}")]
    Lease {
        /// The lease.
        id: LeaseId,
        /// What is wrong with it.
        cause: OutOfRange,
    },
    /// Two leases have this id.
    #[error("two leases have the id {0}")]
    DuplicateLease(LeaseId),
    /// No lease has this id.
    #[error("no lease has the id {0}")]
    UnknownLease(LeaseId),
    /// The site has no such host.
    #[error("the site has no host {0}")]
    UnknownHost(HostId),
    /// Time was asked to run backwards.
    #[error("cannot go back from {now} to {to}")]
    TimeReversed {
        /// The calendar's time.
        now: Time,
        /// The earlier time that was asked for.
        to: Time,
    },
}

/// A value, and the range that it should have been in.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{name} must be {expected}, not {value}")]
#[non_exhaustive]
pub struct OutOfRange {
    /// What the value is.
    pub name: &'static str,
    /// The value, as text.
    pub value: String,
    /// The range, in words.
    pub expected: &'static str,
}

impl OutOfRange {
    /// The same complaint, in this crate's wording.
    pub(crate) fn of(cause: cloud_types::OutOfRange) -> Self {
        Self {
            name: cause.name,
            value: cause.value,
            expected: cause.range,
        }
    }
}

impl From<cloud_types::OutOfRange> for Error {
    fn from(cause: cloud_types::OutOfRange) -> Self {
        Self::Setting(OutOfRange::of(cause))
    }
}

impl Error {
    pub(crate) fn lease(id: LeaseId, cause: cloud_types::OutOfRange) -> Self {
        let cause = OutOfRange::of(cause);
        Self::Lease { id, cause }
    }
}
