//! Node sets, which describe both hosts and VMs.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::node_types::{Defined, Further};
use super::xml::{Element, Ignored};
use super::{COUNT, NUMBER, Problem, ReadError, WHOLE};
use crate::limits::MAX_RESOURCE_TYPES;
use crate::{Capacity, HostClass, Resource, Site};

/// What Haizea gives each host of a standard resource that the site does not list.
const AMPLE: u64 = 1_000_000;
const STANDARD: usize = Resource::STANDARD_NAMES.len();

/// The resource types met so far, which a site and its workloads must agree on. Each is known by
/// its position, the standard ones first.
#[derive(Debug, Default)]
pub(super) struct Types {
    pub defined: Defined,
    /// Those that the site lists.
    listed: BTreeSet<usize>,
    /// The sizes of the instances, such as cores, that hosts have and that VMs ask for.
    host_instances: BTreeMap<usize, BTreeSet<u64>>,
    vm_instances: BTreeMap<usize, BTreeSet<u64>>,
    /// Those of which some host has several instances.
    divided: BTreeSet<usize>,
}

/// Whose node set it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Site,
    Lease,
}

#[derive(Debug)]
pub(super) struct NodeSet {
    pub count: u32,
    pub capacity: Capacity,
    /// The `cost` of a host's resources, or the `weight` of a VM's.
    pub numbers: Vec<(Resource, f64)>,
    /// The sum of those, and of the further types'.
    total: f64,
    pub further: Further,
}

impl NodeSet {
    fn new(count: u32) -> Self {
        Self {
            count,
            capacity: Capacity::ZERO,
            further: Further::new(),
            numbers: Vec::new(),
            total: 0.0,
        }
    }

    fn set(&mut self, resource: usize, amount: u64) {
        match Resource::all().nth(resource) {
            Some(resource) => self.capacity = self.capacity.with(resource, amount),
            None => self.further.push((resource - STANDARD, amount)),
        }
    }
}

impl Types {
    fn resource(&mut self, name: &str) -> Result<usize, Problem> {
        let (name, defined) = (name.trim(), &mut self.defined.names);
        let names = Resource::STANDARD_NAMES.iter().copied();
        let mut names = names.chain(defined.iter().map(String::as_str));
        if let Some(known) = names.position(|other| other.eq_ignore_ascii_case(name)) {
            return Ok(known);
        }
        if defined.len() == MAX_RESOURCE_TYPES {
            return Err(Problem::Unsupported {
                what: format!("the resource type {name:?}"),
                why: "there can be 1,000 types",
            });
        }
        defined.push(name.into());
        Ok(STANDARD + defined.len() - 1)
    }

    fn name(&self, resource: usize) -> &str {
        let standard = Resource::STANDARD_NAMES.get(resource).copied();
        standard.unwrap_or_else(|| {
            self.defined
                .names
                .get(resource - STANDARD)
                .map_or("", |name| name)
        })
    }

    pub(super) fn node_set(
        &mut self,
        set: Element<'_>,
        owner: Owner,
        ignored: &mut Ignored,
    ) -> Result<NodeSet, ReadError> {
        let number = if owner == Owner::Site {
            "cost"
        } else {
            "weight"
        };
        let mut nodes = NodeSet::new(set.get("numnodes", &COUNT)?);
        let mut seen = BTreeSet::new();
        for res in set.all("res") {
            res.expect(&["type", "amount", "instance", number], ignored);
            let name = res.text("type")?;
            let resource = self.resource(name).map_err(|problem| res.error(problem))?;
            if !seen.insert(resource) {
                return Err(res.error(Problem::Repeated(format!("the resource {name}"))));
            }
            if owner == Owner::Site && !self.listed.contains(&resource) {
                return Err(res.error(Problem::bad_value(
                    "type",
                    name,
                    "one of the site's resource-types",
                )));
            }
            nodes.set(resource, self.amount(res, resource, owner)?);
            if let Some(number) = res.optional(number, &NUMBER)? {
                nodes.total += number;
                nodes
                    .numbers
                    .extend(Resource::all().nth(resource).zip(Some(number)));
            }
        }
        Ok(nodes)
    }

    /// The amount of a resource, with its instances added up.
    fn amount(
        &mut self,
        res: Element<'_>,
        resource: usize,
        owner: Owner,
    ) -> Result<u64, ReadError> {
        let sizes = match owner {
            Owner::Site => self.host_instances.entry(resource).or_default(),
            Owner::Lease => self.vm_instances.entry(resource).or_default(),
        };
        let instances = res.all("instance").count();
        if owner == Owner::Site && instances > 1 {
            self.divided.insert(resource);
        }
        let mut total = 0u64;
        for part in res.all("instance").chain((instances == 0).then_some(res)) {
            let size = part.get("amount", &WHOLE)?;
            sizes.extend((size > 0).then_some(size));
            total = total.saturating_add(size);
        }
        Ok(total)
    }

    pub(super) fn site(
        &mut self,
        site: Element<'_>,
        ignored: &mut Ignored,
    ) -> Result<Site, ReadError> {
        site.expect(&["resource-types", "nodes"], ignored);
        self.forget_site();
        let types = site.child("resource-types")?;
        for name in types.text("names")?.split_whitespace() {
            let resource = self
                .resource(name)
                .map_err(|problem| types.error(problem))?;
            self.listed.insert(resource);
        }
        let nodes = site.child("nodes")?;
        nodes.expect(&["node-set"], ignored);
        let mut classes = Vec::new();
        for set in nodes.all("node-set") {
            set.expect(&["numnodes", "demand", "res"], ignored);
            let hosts = self.node_set(set, Owner::Site, ignored)?;
            self.defined.of_hosts.push(hosts.further);
            let class = HostClass::new(hosts.count, hosts.capacity)
                .with_cost(hosts.total)
                .with_demand(set.optional("demand", &COUNT)?.unwrap_or(0));
            Site::new([class]).map_err(|error| set.error(error))?;
            classes.push(class);
        }
        Site::new(classes).map_err(|error| nodes.error(error))
    }

    /// Reads `4 CPU:100,Memory:1024`, with commas or spaces between the resources.
    pub(super) fn uniform_site(&mut self, text: &str) -> Result<Site, Problem> {
        let expected = "in-tracefile, file:PATH, or hosts such as 4 CPU:100,Memory:1024";
        let unreadable = || Problem::bad_value("resources", text, expected);
        self.forget_site();
        let mut words = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let hosts = words.next().and_then(COUNT.parse).ok_or_else(unreadable)?;
        let mut nodes = NodeSet::new(hosts);
        for word in words {
            let (name, amount) = word.split_once(':').ok_or_else(unreadable)?;
            let resource = self.resource(name)?;
            nodes.set(resource, (WHOLE.parse)(amount).ok_or_else(unreadable)?);
            self.listed.insert(resource);
        }
        self.defined.of_hosts.push(nodes.further);
        Ok(Site::uniform(nodes.count, nodes.capacity)?)
    }

    pub(super) fn adopt(&mut self, site: &Site) {
        self.forget_site();
        let total = site.total();
        self.listed
            .extend(Resource::all().positions(|resource| total.get(resource) > 0));
    }

    fn forget_site(&mut self) {
        (self.listed, self.divided, self.host_instances) = Default::default();
        self.defined.of_hosts.clear();
    }

    /// Gives the hosts the disk and network that VMs ask for and the site does not list, and
    /// checks that it has every other type that they ask for.
    pub(super) fn complete(&self, site: &Site) -> Result<Site, Problem> {
        let mut classes = site.classes().to_vec();
        for (&resource, asked) in self
            .vm_instances
            .iter()
            .filter(|(_, asked)| !asked.is_empty())
        {
            let name = self.name(resource);
            if !self.listed.contains(&resource) {
                let ample = [Resource::DISK, Resource::NET_IN, Resource::NET_OUT];
                let Some(ample) = ample.into_iter().find(|ample| ample.index() == resource) else {
                    let listed = self
                        .listed
                        .iter()
                        .map(|&listed| self.name(listed))
                        .join(", ");
                    return Err(Problem::Missing {
                        within: "the site".into(),
                        what: format!(
                            "the resource type {name}, which a lease asks for; it has {listed:.300}"
                        ),
                    });
                };
                classes
                    .iter_mut()
                    .for_each(|class| class.capacity = class.capacity.with(ample, AMPLE));
            }
            let offered = self.host_instances.get(&resource).into_iter().flatten();
            // Adding instances up is exact if no demand can leave a piece of one unusable.
            let exact = asked.len() == 1
                && asked
                    .iter()
                    .all(|&piece| offered.clone().all(|size| size % piece == 0));
            if self.divided.contains(&resource) && !exact {
                return Err(Problem::Unsupported {
                    what: format!("this mix of <instance> sizes of {name}"),
                    why: "all demands must be one size that divides every instance; or give hosts one amount",
                });
            }
        }
        Ok(site.with_classes(classes)?)
    }
}
