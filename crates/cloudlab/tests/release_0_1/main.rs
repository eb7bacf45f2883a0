//! Code written against release 0.1.0, which every later release must compile and run.
//! Never change it.

mod agent;
mod api;
mod backfilling;
mod backups;
mod balancing;
mod consolidation;
mod layers;
mod leases;
mod own_role;
mod placement;
mod ranking;
