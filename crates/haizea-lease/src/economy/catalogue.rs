//! The site's classes, searchable in three ways.

use super::demand::{ByDemand, Demand};
use super::index::Index;
use super::{Found, Query};
use crate::macros::words;
use crate::{Capacity, HostClass, Site};

words! {
    /// How a [`Catalogue`] finds classes. All three give the same answers.
    Search {
        /// Look at every class, as Haizea does.
        Scan,
        /// The paper's binary search of the classes in order of falling demand. That order is of
        /// no help with "at least this much", for which it scans.
        Demand,
        /// A k-d tree over amounts and cost, which answers both queries.
        #[default]
        Index,
    }
}

/// A site's classes, with the demand for each.
///
/// Demand belongs to a capacity: classes with equal amounts share it, starting from the greatest
/// that the site gives them.
///
/// ```
/// use haizea_lease::{Capacity, Catalogue, HostClass, Query, Search, Site};
///
/// let (small, large) = (Capacity::new(100, 1024), Capacity::new(400, 8192));
/// let site = Site::new([
///     HostClass::new(8, small).with_cost(200.0),
///     HostClass::new(2, large).with_cost(900.0),
/// ])?;
/// let mut catalogue = Catalogue::new(&site, Search::Demand);
/// assert_eq!(catalogue.find(&Query::AtLeast(small, 500.0)).classes, [0]);
///
/// catalogue.note_request(&large);
/// assert_eq!(catalogue.demand(&large), Some(1));
/// assert_eq!(catalogue.find(&Query::Exactly(large)).classes, [1]);
/// # Ok::<(), haizea_lease::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Catalogue {
    classes: Vec<HostClass>,
    demand: Demand,
    method: Method,
}

#[derive(Clone, Debug)]
enum Method {
    Scan,
    Demand(ByDemand),
    Index(Index),
}

impl Catalogue {
    /// Lists the classes of `site` for `search`.
    pub fn new(site: &Site, search: Search) -> Self {
        let classes = site.classes().to_vec();
        let demand = Demand::new(&classes);
        let method = match search {
            Search::Scan => Method::Scan,
            Search::Demand => Method::Demand(ByDemand::new(&classes, &demand)),
            Search::Index => Method::Index(Index::new(&classes)),
        };
        Self {
            classes,
            demand,
            method,
        }
    }

    /// The classes that match `query`.
    pub fn find(&self, query: &Query) -> Found {
        match (&self.method, query) {
            (Method::Index(index), _) => index.find(query),
            (Method::Demand(order), Query::Exactly(capacity)) => order.find(&self.demand, capacity),
            _ => {
                let all = self.classes.iter().enumerate();
                let matching = all.filter(|(_, class)| query.matches(class));
                Found {
                    classes: matching.map(|(number, _)| number).collect(),
                    comparisons: self.classes.len() as u64,
                }
            }
        }
    }

    /// The demand for `capacity`, if a class has exactly that.
    pub fn demand(&self, capacity: &Capacity) -> Option<u64> {
        self.demand.get(capacity)
    }

    /// Raises the demand for `capacity` by one, if a class has exactly that.
    ///
    /// Returns the comparisons that it took, which include keeping the order by demand.
    pub fn note_request(&mut self, capacity: &Capacity) -> u64 {
        match (self.demand.raise(capacity), &mut self.method) {
            (Some(old), Method::Demand(order)) => 1 + order.promote(old),
            _ => 1,
        }
    }
}
