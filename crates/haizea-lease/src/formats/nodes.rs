//! Node sets, which describe both hosts and VMs.

use std::collections::BTreeSet;

use super::xml::{Element, Ignored};
use super::{COUNT, NUMBER, Problem, ReadError, WHOLE};
use crate::{Capacity, HostClass, Resource, Site};

/// What Haizea gives each host of a standard resource that the site does not list.
const AMPLE: u64 = 1_000_000;

/// The resource types met so far, which a site and its workloads must agree on.
#[derive(Debug, Default)]
pub(super) struct Types {
    custom: Vec<String>,
    /// Those that the site lists.
    listed: BTreeSet<Resource>,
    /// The sizes of the instances, such as cores, that hosts have and that VMs ask for.
    host_instances: [BTreeSet<u64>; Resource::COUNT],
    vm_instances: [BTreeSet<u64>; Resource::COUNT],
    /// Those of which some host has several instances.
    divided: BTreeSet<Resource>,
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
}

impl Types {
    pub(super) fn resource(&mut self, name: &str) -> Result<Resource, Problem> {
        let mut names = Resource::STANDARD_NAMES
            .iter()
            .copied()
            .chain(self.custom.iter().map(String::as_str));
        let known = names.position(|other| other.eq_ignore_ascii_case(name.trim()));
        let index = known.unwrap_or(Resource::STANDARD_NAMES.len() + self.custom.len());
        let resource = Resource::all()
            .nth(index)
            .ok_or_else(|| Problem::Unsupported {
                what: format!("the resource type {name:?}"),
                why: "there can be three types besides CPU, Memory, Disk, Net-in and Net-out",
            })?;
        if known.is_none() {
            self.custom.push(name.trim().into());
        }
        Ok(resource)
    }

    pub(super) fn name(&self, resource: Resource) -> &str {
        let standard = Resource::STANDARD_NAMES.get(resource.index()).copied();
        standard.unwrap_or_else(|| &self.custom[resource.index() - Resource::STANDARD_NAMES.len()])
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
        let mut nodes = NodeSet {
            count: set.get("numnodes", &COUNT)?,
            capacity: Capacity::ZERO,
            numbers: Vec::new(),
        };
        let mut seen = [false; Resource::COUNT];
        for res in set.all("res") {
            res.expect(&["type", "amount", "instance", number], ignored);
            let name = res.text("type")?;
            let resource = self.resource(name).map_err(|problem| res.error(problem))?;
            if std::mem::replace(&mut seen[resource.index()], true) {
                return Err(res.error(Problem::Repeated(format!("the resource {name}"))));
            }
            if owner == Owner::Site && !self.listed.contains(&resource) {
                return Err(res.error(Problem::bad_value(
                    "type",
                    name,
                    "one of the site's resource-types",
                )));
            }
            nodes.capacity = nodes
                .capacity
                .with(resource, self.amount(res, resource, owner)?);
            nodes.numbers.extend(
                res.optional(number, &NUMBER)?
                    .map(|number| (resource, number)),
            );
        }
        Ok(nodes)
    }

    /// The amount of a resource, with its instances added up.
    fn amount(
        &mut self,
        res: Element<'_>,
        resource: Resource,
        owner: Owner,
    ) -> Result<u64, ReadError> {
        let sizes = match owner {
            Owner::Site => &mut self.host_instances[resource.index()],
            Owner::Lease => &mut self.vm_instances[resource.index()],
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
            let NodeSet {
                count,
                capacity,
                numbers,
            } = self.node_set(set, Owner::Site, ignored)?;
            let class = HostClass::new(count, capacity)
                .with_cost(numbers.iter().fold(0.0, |sum, &(_, cost)| sum + cost))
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
        let mut capacity = Capacity::ZERO;
        for word in words {
            let (name, amount) = word.split_once(':').ok_or_else(unreadable)?;
            let resource = self.resource(name)?;
            capacity = capacity.with(resource, (WHOLE.parse)(amount).ok_or_else(unreadable)?);
            self.listed.insert(resource);
        }
        Ok(Site::uniform(hosts, capacity)?)
    }

    pub(super) fn adopt(&mut self, site: &Site) {
        self.forget_site();
        let total = site.total();
        self.listed
            .extend(Resource::all().filter(|&resource| total.get(resource) > 0));
    }

    fn forget_site(&mut self) {
        (self.listed, self.divided, self.host_instances) = Default::default();
    }

    /// Gives the hosts the disk and network that VMs ask for and the site does not list, and
    /// checks that it has every other type that they ask for.
    pub(super) fn complete(&self, site: &Site) -> Result<Site, Problem> {
        let mut classes = site.classes().to_vec();
        for resource in Resource::all() {
            let (asked, offered) = (
                &self.vm_instances[resource.index()],
                &self.host_instances[resource.index()],
            );
            if asked.is_empty() {
                continue;
            }
            let name = self.name(resource);
            if !self.listed.contains(&resource) {
                if ![Resource::DISK, Resource::NET_IN, Resource::NET_OUT].contains(&resource) {
                    let what = format!("the resource type {name}, which a lease asks for");
                    return Err(Problem::Missing {
                        within: "the site".into(),
                        what,
                    });
                }
                classes
                    .iter_mut()
                    .for_each(|class| class.capacity = class.capacity.with(resource, AMPLE));
            }
            // Adding instances up is exact if no demand can leave a piece of one unusable.
            let exact = asked.len() == 1
                && asked
                    .iter()
                    .all(|&piece| offered.iter().all(|size| size % piece == 0));
            if self.divided.contains(&resource) && !exact {
                return Err(Problem::Unsupported {
                    what: format!("this mix of <instance> sizes of {name}"),
                    why: "all demands must be one size that divides every instance; or give hosts one amount",
                });
            }
        }
        Ok(Site::new(classes)?)
    }
}
