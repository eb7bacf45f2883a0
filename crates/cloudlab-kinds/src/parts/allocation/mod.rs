//! Requests that come and go, and hosts with NUMA nodes and GPUs, from the files that hold them.

pub(crate) mod hosts;
pub(crate) mod opendc;
pub(crate) mod requests;
pub(crate) mod totals;
