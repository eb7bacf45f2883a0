//! The alternatives of an economy lease.

use cloud_types::{OutOfRange, Span};

use super::{VmGroup, check_duration};
use crate::limits::check_number;
use crate::{Capacity, Resource};

/// One alternative of an economy lease. Its VMs all go to hosts of one class.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// The VMs.
    pub vms: VmGroup,
    /// How long they are to run.
    pub duration: Span,
    /// The most that the customer pays for all of them.
    pub budget: f64,
    /// How much each resource of a class counts, in any scale. With none, price alone decides.
    pub weights: Vec<(Resource, f64)>,
}

impl Choice {
    /// `count` VMs of at least `capacity` for `duration`, within `budget`.
    pub fn new(count: u32, capacity: Capacity, duration: Span, budget: f64) -> Self {
        Self {
            vms: VmGroup { count, capacity },
            duration,
            budget,
            weights: Vec::new(),
        }
    }

    /// Sets how much it counts that a class has more of `resource`.
    pub fn with_weight(mut self, resource: Resource, weight: f64) -> Self {
        self.weights.retain(|&(other, _)| other != resource);
        self.weights.push((resource, weight));
        self
    }

    pub(crate) fn check(&self) -> Result<(), OutOfRange> {
        self.vms.check()?;
        check_duration(self.duration)?;
        check_number("the budget", self.budget)?;
        self.weights
            .iter()
            .try_for_each(|&(_, weight)| check_number("a weight", weight))
    }
}
