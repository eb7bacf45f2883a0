//! What a policy is shown.

use cloud_types::Time;
use node_pool::{Amount, Node, Pool, Slot};
use power_model::Meter;

use crate::request::Size;

/// One host as it is now. Its capacity includes any overcommit.
#[derive(Clone, Copy, Debug)]
pub struct HostView<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) host: usize,
    pub(crate) largest: &'a Amount,
}

impl<'a> HostView<'a> {
    /// Its position among the hosts, from 0.
    #[inline]
    pub fn index(self) -> usize {
        self.host
    }

    /// What it has when empty.
    #[inline]
    pub fn node(self) -> &'a Node {
        self.pool.node(self.host)
    }

    /// What is free on it.
    #[inline]
    pub fn free(self) -> Amount {
        self.pool.free(self.host)
    }

    /// The cores and memory that are free on each of its NUMA nodes.
    #[inline]
    pub fn free_by_numa(self) -> &'a [Amount] {
        self.pool.free_by_numa(self.host)
    }

    /// The thousandths that are free on each of its GPUs.
    #[inline]
    pub fn free_by_gpu(self) -> &'a [u16] {
        self.pool.free_by_gpu(self.host)
    }

    /// The most of each resource that any host has, to put them on one scale.
    #[inline]
    pub fn largest(self) -> Amount {
        *self.largest
    }
}

/// A place where a request fits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Offer<'a> {
    /// The host, before the request is placed.
    pub host: HostView<'a>,
    /// The NUMA nodes and GPUs that it would use there.
    pub slot: Slot,
    /// The request.
    pub size: &'a Size,
}

impl Offer<'_> {
    /// What would be left free on the host.
    #[inline]
    pub fn left(&self) -> Amount {
        self.host.free() - self.size.amount()
    }

    /// The thousandths that would be left free on each of the host's GPUs.
    #[inline]
    pub fn left_by_gpu(&self) -> impl Iterator<Item = u16> {
        let free = self.host.free_by_gpu().iter().enumerate();
        free.map(|(gpu, free)| free - u16::from(self.slot.has_gpu(gpu)) * self.size.gpu_milli)
    }
}

/// Something that a policy may learn from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A request has arrived, and has not yet been offered a place.
    Arrived(&'a Size),
    /// A request has started on the host at this position.
    Placed(usize, &'a Size),
    /// A request has left the host at this position.
    Left(usize, &'a Size),
    /// The clock of a metered replay is at this time. The meter has the carbon intensity and the
    /// price, each with its forecast.
    Clock(Time, &'a Meter),
}
