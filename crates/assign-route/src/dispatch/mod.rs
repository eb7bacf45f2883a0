//! Which VM takes a job.

mod assign_route;
mod least_loaded;
mod random;
mod round_robin;

use std::fmt::Debug;

use cloud_types::VmId;
use sim_core::Stream;

pub use self::assign_route::AssignRoute;
pub use self::least_loaded::LeastLoaded;
pub use self::random::Random;
pub use self::round_robin::RoundRobin;
use crate::Demand;

/// All that a [`Dispatcher`] may know of a VM.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct VmView {
    /// How many jobs it has. Each process of a parallel job counts as one.
    pub jobs: usize,
    /// The capacity that it advertises, where a whole standard core is 1.
    pub capacity: f64,
    /// The place in the order of arrival, from 1, of the job that it would give up, which is the
    /// youngest of its lightest; 0 if it has no job.
    pub youngest: u64,
    /// The sum of its jobs' demands, in cores.
    pub demand: f64,
    /// The least demand among its jobs; a whole core if it has none.
    pub lightest: Demand,
}

impl VmView {
    /// A VM with `jobs` jobs that advertises a positive, finite `capacity`.
    pub fn new(jobs: usize, capacity: f64) -> Self {
        Self {
            jobs,
            capacity,
            youngest: 0,
            demand: jobs as f64,
            lightest: Demand::WHOLE,
        }
    }

    /// Sets the sum and the least of its jobs' demands, which are otherwise whole cores.
    #[must_use]
    pub fn with_demands(self, demand: f64, lightest: Demand) -> Self {
        Self {
            demand,
            lightest,
            ..self
        }
    }

    /// Sets its youngest job's place in the order of arrival.
    #[must_use]
    pub fn with_youngest(self, youngest: u64) -> Self {
        Self { youngest, ..self }
    }
}

/// The job scheduler. It knows VMs only: nothing that it is given names a core or a job's length.
pub trait Dispatcher: Debug + Send {
    /// Learns that `vm` has appeared or changed or, given `None`, that it has gone.
    fn update(&mut self, vm: VmId, view: Option<VmView>);

    /// The VM for a new job. It must be one that exists; `None` if none does.
    fn choose(&mut self, random: &mut Stream) -> Option<VmId>;

    /// As [`choose`](Self::choose), knowing the job's demand. The default takes no notice of it.
    fn choose_for(&mut self, _demand: Demand, random: &mut Stream) -> Option<VmId> {
        self.choose(random)
    }

    /// A VM that should give up its [youngest](VmView::youngest) job, and the VM that should take it.
    ///
    /// Each move is made, and reported through [`update`](Self::update), before the next is asked
    /// for. While capacities stand still the moves must come to an end. The default makes none.
    fn next_move(&mut self, _random: &mut Stream) -> Option<(VmId, VmId)> {
        None
    }

    /// A dispatcher like this one that knows no VM yet, to serve one [tenant](crate::TenantId). The
    /// default has none, so it cannot be used where VMs have tenants.
    fn for_tenant(&self) -> Option<Box<dyn Dispatcher>> {
        None
    }
}
