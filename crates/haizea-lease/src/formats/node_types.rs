//! The resource types that a site defines, as its node types.
//!
//! A [`Capacity`] has places for three such types, and the first three that are met get them. A
//! later type borrows a place that its own hosts do not use. Holding each lease to the hosts that
//! have what it asks for keeps the types that share a place apart.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Problem;
use crate::{Capacity, Lease, LeaseId, Resource, Site};

/// The amounts that a node set has of the types past the third, by their positions among all.
pub(super) type Further = Vec<(usize, u64)>;

/// The types that the files define, and the amounts that have no place yet.
#[derive(Debug, Default)]
pub(super) struct Defined {
    pub names: Vec<String>,
    /// By class.
    pub of_hosts: Vec<Further>,
    /// By node set, for the leases that have any.
    pub of_leases: BTreeMap<LeaseId, Vec<Further>>,
}

/// The positions of the types that a node set has some of.
type Kinds = Vec<usize>;

impl Defined {
    /// Gives `site` its node types, and holds each of `leases` to the hosts that it asks for.
    pub(super) fn apply<'a>(
        &self,
        site: &Site,
        leases: impl Iterator<Item = &'a mut Lease>,
    ) -> Result<Site, Problem> {
        if self.names.is_empty() {
            return Ok(site.clone());
        }
        let mut classes = site.classes().to_vec();
        let hosts = (classes.iter().enumerate())
            .map(|(class, hosts)| kinds(&hosts.capacity, self.of_hosts.get(class)))
            .collect_vec();
        let places = self.places(&hosts)?;
        for (class, further) in classes.iter_mut().zip(&self.of_hosts) {
            class.capacity = placed(class.capacity, further, &places);
        }
        let mut site = site.with_classes(classes)?;
        let mut known = BTreeMap::new();
        for (kind, name) in self.names.iter().enumerate() {
            let classes = hosts
                .iter()
                .positions(|has| has.contains(&kind))
                .collect_vec();
            if !classes.is_empty() {
                known.insert(vec![vec![kind]], site.node_types().len());
                site = site.with_node_type(name, classes);
            }
        }
        for lease in leases {
            if lease.is_economy() {
                self.check_economy(lease)?;
                continue;
            }
            let further = self.of_leases.get(&lease.id).map_or(&[][..], Vec::as_slice);
            let asked = (lease.vms.iter().enumerate())
                .map(|(set, vms)| kinds(&vms.capacity, further.get(set)));
            let asked = asked.sorted().dedup().collect_vec();
            if lease.node_type.is_some() || asked.iter().all(Vec::is_empty) {
                continue;
            }
            for (vms, further) in lease.vms.iter_mut().zip(further) {
                vms.capacity = placed(vms.capacity, further, &places);
            }
            let next = site.node_types().len();
            let position = *known.entry(asked.clone()).or_insert(next);
            if position == next {
                let classes = self.classes_for(&asked, &hosts, &places)?;
                site = site.with_node_type(self.name_of(&asked), classes);
            }
            lease.node_type = Some(position);
        }
        Ok(site)
    }

    /// The place of each type: the first that no type on the same hosts has.
    fn places(&self, hosts: &[Kinds]) -> Result<Vec<Resource>, Problem> {
        let mut places = Resource::CUSTOM.to_vec();
        for kind in places.len()..self.names.len() {
            let beside = hosts.iter().filter(|has| has.contains(&kind)).flatten();
            let taken = beside.filter_map(|&other| places.get(other)).collect_vec();
            let free = Resource::CUSTOM
                .into_iter()
                .find(|place| !taken.contains(&place));
            places.push(free.ok_or_else(|| Problem::Unsupported {
                what: format!("the resource type {:?}", self.names[kind]),
                why: "its hosts have three other types besides CPU, Memory, Disk, Net-in and Net-out",
            })?);
        }
        Ok(places)
    }

    /// The classes that suit any of a lease's node sets. None may only seem to suit another.
    fn classes_for(
        &self,
        asked: &[Kinds],
        hosts: &[Kinds],
        places: &[Resource],
    ) -> Result<Vec<usize>, Problem> {
        let suits = |has: &Kinds, set: &Kinds| set.iter().all(|kind| has.contains(kind));
        let seems_to = |has: &Kinds, set: &Kinds| {
            (set.iter()).all(|&kind| has.iter().any(|&own| places[own] == places[kind]))
        };
        let classes = hosts
            .iter()
            .positions(|has| asked.iter().any(|set| suits(has, set)));
        let classes = classes.collect_vec();
        let mut pairs = classes
            .iter()
            .map(|&class| &hosts[class])
            .cartesian_product(asked);
        if pairs.any(|(has, set)| seems_to(has, set) && !suits(has, set)) {
            return Err(Problem::Unsupported {
                what: format!("one lease for {}", self.name_of(asked)),
                why: "make it a lease for each type, or list the types that it mixes first",
            });
        }
        Ok(classes)
    }

    /// The catalogue compares classes by their amounts, and cannot tell whose a shared place is.
    fn check_economy(&self, lease: &Lease) -> Result<(), Problem> {
        let uses_defined = self.of_leases.contains_key(&lease.id)
            || lease.choices.iter().any(|choice| {
                let mut weighed = choice.weights.iter().map(|(resource, _)| resource);
                !kinds(&choice.vms.capacity, None).is_empty()
                    || weighed.any(|resource| Resource::CUSTOM.contains(resource))
            });
        if uses_defined && self.names.len() > Resource::CUSTOM.len() {
            return Err(Problem::Unsupported {
                what: format!("the budget of lease {}", lease.id),
                why: "economy leases can ask for a site's own types only if it has at most three",
            });
        }
        Ok(())
    }

    fn name_of(&self, asked: &[Kinds]) -> String {
        let name = |set: &Kinds| match &set[..] {
            [] => "any".to_owned(),
            set => (set.iter().filter_map(|&kind| self.names.get(kind))).join(" with "),
        };
        asked.iter().map(name).join(" and ")
    }
}

fn kinds(capacity: &Capacity, further: Option<&Further>) -> Kinds {
    let first = Resource::CUSTOM
        .iter()
        .positions(|&place| capacity.get(place) > 0);
    let later = further
        .into_iter()
        .flatten()
        .filter(|(_, amount)| *amount > 0);
    first.chain(later.map(|&(kind, _)| kind)).sorted().collect()
}

fn placed(capacity: Capacity, further: &Further, places: &[Resource]) -> Capacity {
    let given = further.iter().filter(|(_, amount)| *amount > 0);
    given.fold(capacity, |capacity, &(kind, amount)| {
        capacity.with(places[kind], amount)
    })
}
