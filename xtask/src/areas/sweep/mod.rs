//! Sweeps: their speed, their memory, and how often their intervals hold the truth.

mod bench;
mod conformance;

use std::fs;
use std::num::NonZero;
use std::path::Path;

use anyhow::Result;
use cloudlab_study::{Study, Sweep};

use super::Area;
use crate::runs::runner;

pub(super) const AREA: Area = Area {
    name: "sweep",
    figures: None,
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};

/// A study of so many runs, each of ten jobs.
fn small_runs(runs: usize) -> String {
    format!(
        "scenario = {{ kind = 'jobs', procs = 4, synthetic.jobs = 10 }}
         policies = ['fcfs', 'easy']
         seeds = {}
         vary.synthetic.load = {{ from = 0.1, to = 1.0, step = 0.1 }}",
        runs / 20
    )
}

/// Makes the study's runs afresh in `folder`.
fn run_sweep(study: &str, folder: &Path, threads: NonZero<usize>) -> Result<Sweep> {
    let mut sweep = Sweep::restart(&Study::from_toml(study)?, folder)?;
    sweep.run(&runner(), threads, &|_| {})?;
    Ok(sweep)
}

fn files_under(path: &Path) -> Result<usize> {
    if !path.is_dir() {
        return Ok(1);
    }
    let entries = fs::read_dir(path)?;
    entries.map(|entry| files_under(&entry?.path())).sum()
}
