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

/// All that a [`Dispatcher`] may know of a VM.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct VmView {
    /// How many jobs it has. Each process of a parallel job counts as one.
    pub jobs: usize,
    /// The capacity that it advertises, where a whole standard core is 1.
    pub capacity: f64,
    /// Its youngest job's place in the order of arrival, from 1; 0 if it has no job.
    pub youngest: u64,
}

impl VmView {
    /// A VM with `jobs` jobs that advertises a positive, finite `capacity`.
    pub fn new(jobs: usize, capacity: f64) -> Self {
        Self {
            jobs,
            capacity,
            youngest: 0,
        }
    }

    /// Sets its youngest job's place in the order of arrival.
    #[must_use]
    pub fn with_youngest(self, youngest: u64) -> Self {
        Self { youngest, ..self }
    }
}

/// The job scheduler. It knows VMs only: nothing that it is given names a core or a job's size.
pub trait Dispatcher: Debug + Send {
    /// Learns that `vm` has appeared or changed or, given `None`, that it has gone.
    fn update(&mut self, vm: VmId, view: Option<VmView>);

    /// The VM for a new job. It must be one that exists; `None` if none does.
    fn choose(&mut self, random: &mut Stream) -> Option<VmId>;

    /// A VM that should give up its youngest job, and the VM that should take it.
    ///
    /// Each move is made, and reported through [`update`](Self::update), before the next is asked
    /// for. While capacities stand still the moves must come to an end. The default makes none.
    fn next_move(&mut self, _random: &mut Stream) -> Option<(VmId, VmId)> {
        None
    }
}
