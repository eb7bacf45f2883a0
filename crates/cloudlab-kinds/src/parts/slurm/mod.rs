//! Jobs on a model of a Slurm site.

mod agent;
mod bill;
mod charts;
mod episodes;
mod figures;
mod groups;
mod job_table;
mod jobs;
mod keys;
mod present;
mod run;
mod served;
mod setup;
mod shifted;
mod sites;
mod verdict;
mod what_if;

use cloudlab_core::{Context, Error, Plan};

pub(crate) use self::episodes::source;
pub(crate) use self::keys::{Folders, Keys, NodePowerKeys, Release, Source};
pub(crate) use self::what_if::{WhatIf, register};

/// A run for each site and policy.
pub(crate) fn plan(keys: Keys, context: &Context) -> Result<Plan, Error> {
    let setup = setup::Setup::new(&keys, context)?;
    let runs = run::prepare(&setup, &keys, context)?;
    Ok(Plan::new(setup, runs, run::start, present::findings))
}
