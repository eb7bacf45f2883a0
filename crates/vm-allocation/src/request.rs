//! What is asked of the cloud.

use std::sync::Arc;

use cloud_types::{Span, Time};

use crate::usage::Usage;

/// The cores, memory, NUMA nodes and GPUs that a request takes: all that a policy sees of it.
pub type Size = node_pool::Request;

/// A VM or pod that asks for a place on one host.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// Its number, which need not be unique.
    pub id: u64,
    /// What it is called, where that is not its number.
    pub name: Option<Arc<str>>,
    /// When it arrives.
    pub arrival: Time,
    /// How long it runs once it has started. With none, it stays.
    pub lifetime: Option<Span>,
    /// What it takes.
    pub size: Size,
    /// When it must have ended.
    pub deadline: Option<Time>,
    /// Whether it may be paused and resumed.
    pub interruptible: bool,
    /// Its use over time. With none, it uses all that it takes.
    pub usage: Option<Arc<Usage>>,
}

impl Request {
    /// A request that arrives at time zero, and stays.
    pub const fn new(id: u64, size: Size) -> Self {
        Self {
            id,
            name: None,
            arrival: Time::ZERO,
            lifetime: None,
            size,
            deadline: None,
            interruptible: false,
            usage: None,
        }
    }

    /// Sets when it arrives.
    #[must_use]
    pub fn with_arrival(self, arrival: Time) -> Self {
        Self { arrival, ..self }
    }

    /// Sets how long it runs.
    #[must_use]
    pub fn with_lifetime(self, lifetime: Span) -> Self {
        let lifetime = Some(lifetime);
        Self { lifetime, ..self }
    }

    /// Sets when it must have ended.
    #[must_use]
    pub fn with_deadline(self, deadline: Time) -> Self {
        let deadline = Some(deadline);
        Self { deadline, ..self }
    }

    /// Its name, or else its number.
    pub fn label(&self) -> String {
        (self.name.as_deref()).map_or_else(|| self.id.to_string(), str::to_owned)
    }
}
