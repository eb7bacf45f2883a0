//! Random catalogues, and the requests that the three searches are compared on.

use anyhow::Result;
use cloudlab::haizea_lease::{
    Capacity, Catalogue, Found, HostClass, Query, Resource, Search, Site,
};
use cloudlab::sim_core::Streams;

pub(super) const SEARCHES: [(Search, &str); 3] = [
    (Search::Scan, "linear scan"),
    (Search::Demand, "binary search by demand"),
    (Search::Index, "index"),
];

/// The demand that classes start with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Demands {
    Random,
    Equal,
}

/// Classes with up to 128 cores, 512 GiB of memory and 4 TB of disk, each amount drawn uniformly.
/// The three count alike in a class's list price, and its cost is within a tenth of that.
pub(super) fn site(classes: usize, demands: Demands) -> Result<Site> {
    let random = &mut Streams::new(1).stream("classes", 0);
    let classes = (0..classes).map(|_| {
        let shares = [(); 3].map(|()| random.uniform());
        let amount = |share: f64, most: f64| (share * most).ceil() as u64;
        let capacity = Capacity::new(amount(shares[0], 12_800.0), amount(shares[1], 524_288.0))
            .with(Resource::DISK, amount(shares[2], 4e6));
        let cost = 100.0 * shares.iter().sum::<f64>() * (0.9 + 0.2 * random.uniform());
        let demand = random.below(1000) as u32;
        let class = HostClass::new(1, capacity).with_cost(cost);
        class.with_demand(if demands == Demands::Equal { 0 } else { demand })
    });
    Ok(Site::new(classes)?)
}

/// What requests ask of a catalogue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RequestKind {
    /// Exactly the amounts of a class.
    Exactly,
    /// At least the amounts of a class, for at most this multiple of its cost.
    AtLeast(f64),
}

/// A query, and the capacity whose demand it raises.
pub(super) type Request = (Query, Capacity);

/// Requests for classes drawn at random. A longer list begins with a shorter one.
pub(super) fn requests(site: &Site, request_kind: RequestKind, count: usize) -> Vec<Request> {
    let random = &mut Streams::new(1).stream("requests", 0);
    let request = |_| {
        let class = site.classes()[random.below(site.classes().len())];
        let query = match request_kind {
            RequestKind::Exactly => Query::Exactly(class.capacity),
            RequestKind::AtLeast(budget) => Query::AtLeast(class.capacity, budget * class.cost),
        };
        (query, class.capacity)
    };
    (0..count).map(request).collect()
}

/// Finds the classes and updates the demand. The comparisons are those of both.
pub(super) fn serve(catalogue: &mut Catalogue, (query, wanted): &Request) -> Found {
    let mut found = catalogue.find(query);
    found.comparisons += catalogue.note_request(wanted);
    found
}
