//! A study too large for the tests.

use std::thread::available_parallelism;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::{files_under, run_sweep, small_runs};
use crate::conformance::Checks;

const RUNS: usize = 100_000;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    checks.record("sweep: 100,000 runs in a few files", many_runs());
    Ok(())
}

fn many_runs() -> Result<()> {
    let folder = TempDir::new()?;
    let sweep = run_sweep(&small_runs(RUNS), folder.path(), available_parallelism()?)?;
    let mut csv = Vec::new();
    sweep.results()?.write_runs(&mut csv)?;
    let rows = String::from_utf8(csv)?.matches(",done,").count();
    ensure!(rows == RUNS, "{rows} runs are done");
    let files = files_under(folder.path())?;
    ensure!(files < 10, "the sweep made {files} files");
    Ok(())
}
