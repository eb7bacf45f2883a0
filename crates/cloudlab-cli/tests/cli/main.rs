//! The command, run as a user runs it: one test binary, with a module for each subject.

mod allocate;
mod allocate_traces;
mod balance;
mod calendar;
mod capacity_plan;
mod cases;
mod cloud;
mod consolidate;
mod consolidate_today;
mod every_kind;
mod failures;
mod files;
mod format_1;
#[cfg(unix)]
mod golden;
mod inspect;
#[cfg(unix)]
mod interrupt;
mod invariance;
mod jobs;
mod jobs_energy;
mod lease;
mod papers;
mod place;
mod rank;
mod release_0_1;
mod sandbox;
mod slurm_site;
mod spares;
mod supply;
mod sweep;
mod threads;
mod units;
