//! What kinds share, described once.

pub(crate) mod allocation;
pub(crate) mod checks;
pub(crate) mod column_totals;
pub(crate) mod content;
pub(crate) mod default_sizes;
pub(crate) mod energy;
pub(crate) mod fleet;
pub(crate) mod instances;
pub(crate) mod inventory;
pub(crate) mod job_log;
pub(crate) mod leases;
pub(crate) mod maintenance;
pub(crate) mod outages;
pub(crate) mod periods;
pub(crate) mod physics;
pub(crate) mod planning;
pub(crate) mod policies;
pub(crate) mod reading;
pub(crate) mod recorded_waits;
pub(crate) mod slurm;
pub(crate) mod spares;
pub(crate) mod today;
pub(crate) mod traces;
pub(crate) mod vm_types;
pub(crate) mod waits;
pub(crate) mod wording;
