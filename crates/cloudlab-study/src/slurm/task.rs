//! What one task does on its node.

use std::path::Path;

use cloudlab::{Registry, Runner};

use super::batch::{Batch, Manifest};
use crate::execute::execute;
use crate::folder::Folder;
use crate::journal::Journal;
use crate::plan::Plan;
use crate::{Error, MakeRun, Program};

/// Makes the runs of one task. An executable that sweeps on Slurm must call this when it is given
/// the arguments [`TASK_COMMAND`](crate::TASK_COMMAND), `batch` and `task`.
pub fn run_task(registry: &Registry, batch: &Path, task: usize) -> Result<(), Error> {
    run_task_as(&Program::default(), registry, batch, task)
}

/// As [`run_task`], for a study that [names its program](crate::Study::with_program).
pub fn run_task_as(
    program: &Program,
    registry: &Registry,
    batch: &Path,
    task: usize,
) -> Result<(), Error> {
    let runner = Runner::new(registry).with_detail(false);
    run_task_by(program, &|scenario| runner.run(scenario), batch, task)
}

/// As [`run_task_as`], where `make` makes each run.
pub fn run_task_by(
    program: &Program,
    make: &MakeRun,
    batch: &Path,
    task: usize,
) -> Result<(), Error> {
    let absent = || Error::unreadable(batch, format!("there is no task {task} here"));
    let folder = Folder::of_batch(batch).ok_or_else(absent)?;
    let plan = Plan::read(&folder.plan())?.ok_or_else(absent)?;
    let manifest = Manifest::read(batch, plan.design.runs())?;
    if task >= manifest.tasks.len() {
        return Err(absent());
    }
    plan.check_program(program, &folder)?;
    let name = batch.file_name().ok_or_else(absent)?.display().to_string();
    // A task that Slurm starts again, after a node has failed, goes on where it stopped.
    let mut journal = Journal::open(&Batch::named(&folder, name).journal(task), &plan)?;
    let (runs, threads) = (manifest.runs(task), manifest.threads);
    execute(&plan.design, runs, &mut journal, make, threads, &|_| {})
}
