use cloud_types::{Span, Time};

/// A model that makes no sense, or data that cannot be fitted.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A shape or a spread is not a finite number above zero.
    #[error("`{name}` must be a number above zero, not {value}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: f64,
    },
    /// A time is too short.
    #[error("`{name}` must be longer than {value}")]
    Length {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: Span,
    },
    /// A software failure rate would rise over time.
    #[error(
        "software grows more stable, so `settled_mean` ({settled_mean}) cannot be under \
         `initial_mean` ({initial_mean})"
    )]
    RisingSoftwareRate {
        /// The mean time between failures at first.
        initial_mean: Span,
        /// The mean time between failures in the end.
        settled_mean: Span,
    },
    /// A repair time was given a curve that describes failure rates.
    #[error("the {0} curve describes failures; it cannot give a repair time")]
    NotARepairTime(&'static str),
    /// Racks were given no hosts.
    #[error("a rack must hold at least one host")]
    EmptyRack,
    /// A model gives more outages than the limit.
    #[error("the model gives more than {limit} outages; use longer uptimes or a shorter run")]
    TooManyOutages {
        /// The most that are generated.
        limit: usize,
    },
    /// An outage ends before it starts.
    #[error("node {node} is back at {up}, before it goes down at {down}")]
    BackwardsOutage {
        /// The node's name.
        node: String,
        /// When it fails.
        down: Time,
        /// When it is said to be back.
        up: Time,
    },
    /// A fleet is said to be smaller than the number of nodes in its log.
    #[error("the log names {named} nodes, so the fleet cannot have only {fleet}")]
    FleetTooSmall {
        /// The size given.
        fleet: usize,
        /// The nodes in the log.
        named: usize,
    },
    /// A fleet is larger than the limit.
    #[error("a fleet of {fleet} hosts is over the limit of {limit}")]
    FleetTooLarge {
        /// The size given.
        fleet: usize,
        /// The largest allowed.
        limit: usize,
    },
    /// A sample has too few distinct times for a fit.
    #[error("a {family} fit needs complete times of {needed} different lengths or more")]
    TooFewTimes {
        /// The distribution's name.
        family: &'static str,
        /// How many it needs.
        needed: usize,
    },
    /// The likelihood has no maximum among the times that can be represented.
    #[error("the {0} fit has no finite answer on these times")]
    NoMaximum(&'static str),
    /// A cause takes down the fleet's racks, and it has none.
    #[error(
        "`scope = \"rack\"` needs a fleet with racks; or give their size, as in `{{ rack = 20 }}`"
    )]
    NoRacks,
}
