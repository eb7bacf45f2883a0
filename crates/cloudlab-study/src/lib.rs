#![doc = include_str!("../README.md")]

mod design;
mod error;
mod execute;
mod folder;
mod journal;
mod plan;
mod record;
mod results;
mod slurm;
mod study;
mod sweep;
mod values;

pub use cloudlab;
pub use error::Error;
pub use record::Definition;
pub use results::{
    Candidate, Criterion, Estimate, Fault, Results, Setting, Standing, Summary, Varied, Verdict,
};
pub use slurm::{SlurmEvent, TASK_COMMAND, Waiting, run_task};
pub use study::Study;
pub use sweep::{Counts, Sweep};
