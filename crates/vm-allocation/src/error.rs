//! Why hosts or requests cannot be replayed.

use cloud_types::{OutOfRange, Time};

/// Why hosts or requests cannot be replayed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, or a request's value, is out of its range.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    /// A host has too many GPUs or NUMA nodes.
    #[error(transparent)]
    Host(#[from] node_pool::Error),
    /// A request arrives before the one that was given before it.
    #[error("request {id} arrives at {arrival}, but follows one at {now}; sort them by arrival")]
    OutOfOrder {
        /// The request.
        id: u64,
        /// Its arrival.
        arrival: Time,
        /// The arrival before it.
        now: Time,
    },
    /// The stream of requests broke off, for this reason.
    #[error("the requests could not be read: {0}")]
    Stream(String),
}
