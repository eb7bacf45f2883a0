//! Economy leases: choices with budgets, matched to the site's classes and ranked by TOPSIS.

mod catalogue;
mod demand;
mod index;
mod market;
mod query;

use cloud_types::{OutOfRange, require};

pub use catalogue::{Catalogue, Search};
pub(crate) use market::Market;
pub use query::{Found, Query};

use crate::limits::check_number;
use crate::macros::{setters, words};

/// How economy leases are matched and priced.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Economy {
    /// How the catalogue is searched, which never changes the answer. Default: the index.
    pub search: Search,
    /// Which classes can serve a choice. Default: those with at least its amounts.
    pub matching: Matching,
    /// What a class's cost buys. Default: one VM for the whole lease.
    pub billing: Billing,
    /// The weight of price as a cost criterion, when the lease's own weights add up to 1. Default: 0.
    pub price_weight: f64,
    /// Whether to try a lease's later choices. Default: yes.
    pub alternatives: bool,
    /// How far prices follow demand: a class that drew a share `s` of the recent requests costs
    /// `1 + surge * s` times its cost. Default: 0.
    pub surge: f64,
    /// How many requests count as recent. Default: 100.
    pub recent_requests: u32,
}

words! {
    /// Which classes can serve a choice.
    Matching {
        /// Those with at least its amounts.
        #[default]
        AtLeast,
        /// Those with exactly its amounts, which is what the paper's binary search finds.
        Exact,
    }
}

words! {
    /// What a class's cost buys.
    Billing {
        /// One VM for the whole lease.
        #[default]
        PerLease,
        /// One VM for an hour.
        PerHour,
    }
}

impl Default for Economy {
    fn default() -> Self {
        Self {
            search: Search::default(),
            matching: Matching::default(),
            billing: Billing::default(),
            price_weight: 0.0,
            alternatives: true,
            surge: 0.0,
            recent_requests: 100,
        }
    }
}

impl Economy {
    setters! {
        with_search: search: Search,
        with_matching: matching: Matching,
        with_billing: billing: Billing,
        with_price_weight: price_weight: f64,
        with_alternatives: alternatives: bool,
        with_surge: surge: f64,
        with_recent_requests: recent_requests: u32,
    }

    pub(crate) fn check(&self) -> Result<(), OutOfRange> {
        check_number("the weight of price", self.price_weight)?;
        check_number("the surge", self.surge)?;
        let recent = self.recent_requests;
        require(
            recent > 0,
            "the number of recent requests",
            recent,
            "above 0",
        )
    }
}
