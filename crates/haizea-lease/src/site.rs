//! The hosts that leases run on.

use std::ops::Range;

use cloud_types::HostId;
use itertools::{Either, Itertools};

use crate::limits::{check_nodes, check_number};
use crate::{Capacity, Error};

/// A provider's hosts, in classes of identical ones. Hosts and classes count from 0, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    classes: Vec<HostClass>,
    /// The first host of each class, then the number of hosts.
    firsts: Vec<u32>,
    node_types: Vec<NodeType>,
}

/// A name for some classes of a site, to which a lease can be [held](crate::Lease::node_type).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeType {
    /// What it is called.
    pub name: String,
    /// Its classes, in ascending order.
    pub classes: Vec<usize>,
}

/// Identical hosts: a `node-set` of Haizea's site.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostClass {
    /// How many there are.
    pub hosts: u32,
    /// What each has.
    pub capacity: Capacity,
    /// What an economy lease pays for a VM on one: the sum of its resources' costs.
    pub cost: f64,
    /// The market's demand for it before any request is seen.
    pub demand: u32,
}

impl HostClass {
    /// So many hosts of this capacity, free of charge and not yet in demand.
    pub const fn new(hosts: u32, capacity: Capacity) -> Self {
        Self {
            hosts,
            capacity,
            cost: 0.0,
            demand: 0,
        }
    }

    /// Sets what an economy lease pays for each VM.
    pub const fn with_cost(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    /// Sets the demand to start from.
    pub const fn with_demand(self, demand: u32) -> Self {
        Self { demand, ..self }
    }
}

impl Site {
    /// A site of these classes.
    ///
    /// # Errors
    /// If there are no hosts, or a count, amount or cost is past the [`limits`](crate::limits).
    pub fn new(classes: impl IntoIterator<Item = HostClass>) -> Result<Self, Error> {
        let classes: Vec<_> = classes.into_iter().collect();
        let hosts = classes.iter().map(|class| u64::from(class.hosts)).sum();
        check_nodes("the number of hosts", hosts)?;
        let mut firsts = vec![0];
        let mut next = 0;
        for class in &classes {
            check_nodes("the number of hosts in a class", class.hosts.into())?;
            class.capacity.check("a host's largest amount")?;
            check_number("a host's cost", class.cost)?;
            next += class.hosts;
            firsts.push(next);
        }
        Ok(Self {
            classes,
            firsts,
            node_types: Vec::new(),
        })
    }

    /// A site of identical hosts.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn uniform(hosts: u32, capacity: Capacity) -> Result<Self, Error> {
        Self::new([HostClass::new(hosts, capacity)])
    }

    /// Adds a node type after any others. Classes that the site lacks are left out of it.
    #[must_use]
    pub fn with_node_type(
        mut self,
        name: impl Into<String>,
        classes: impl IntoIterator<Item = usize>,
    ) -> Self {
        let known = classes
            .into_iter()
            .filter(|&class| class < self.classes.len());
        let classes = known.sorted_unstable().dedup().collect();
        self.node_types.push(NodeType {
            name: name.into(),
            classes,
        });
        self
    }

    /// The same node types, on as many `classes` of other sizes.
    #[cfg(feature = "readers")]
    pub(crate) fn with_classes(&self, classes: Vec<HostClass>) -> Result<Self, Error> {
        Ok(Self {
            node_types: self.node_types.clone(),
            ..Self::new(classes)?
        })
    }

    /// The node types, in order. A class may be in several, or in none.
    pub fn node_types(&self) -> &[NodeType] {
        &self.node_types
    }

    /// The classes that a lease of this node type, or of none, may use.
    pub(crate) fn classes_for(&self, node_type: Option<usize>) -> impl Iterator<Item = usize> {
        match node_type.map(|position| self.node_types.get(position)) {
            None => Either::Left(0..self.classes.len()),
            Some(known) => {
                Either::Right(known.into_iter().flat_map(|known| &known.classes).copied())
            }
        }
    }

    /// The classes, in order.
    pub fn classes(&self) -> &[HostClass] {
        &self.classes
    }

    /// The number of hosts.
    pub fn host_count(&self) -> usize {
        self.firsts[self.classes.len()] as usize
    }

    /// The class of `host`, if the site has such a host.
    pub fn class_of(&self, host: HostId) -> Option<usize> {
        let class = self.firsts.partition_point(|&first| first <= host.0) - 1;
        (class < self.classes.len()).then_some(class)
    }

    /// The indices of the hosts of `class`.
    ///
    /// # Panics
    /// If there is no such class.
    pub fn hosts_of(&self, class: usize) -> Range<usize> {
        self.firsts[class] as usize..self.firsts[class + 1] as usize
    }

    /// What all the hosts have together.
    pub fn total(&self) -> Capacity {
        let each = self
            .classes
            .iter()
            .map(|class| class.capacity.times(class.hosts));
        each.fold(Capacity::ZERO, |sum, class| sum + class)
    }
}
