//! The speed of `cloudlab jobs --site`.

use std::path::Path;

use anyhow::Result;

use super::workload::{self, Mix};
use crate::bench::{Bench, Cost};

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let month = report_month(bench, Mix::Regular, "of regular sizes")?;
    let ten = replay(bench, Mix::Regular, 10)?;
    bench.row(
        "Ten such months over one",
        format!(
            "{:.1} ({:.0} s, {:.0} MB)",
            ten.cpu_s / month.cpu_s,
            ten.cpu_s,
            ten.peak_mb
        ),
        "at most 12",
    );
    report_month(bench, Mix::Ragged, "of any size, with a queue of up to 300")?;
    Ok(())
}

fn report_month(bench: &mut Bench, mix: Mix, jobs: &str) -> Result<Cost> {
    let cost = replay(bench, mix, 1)?;
    bench.row(
        format!("A month on 1,000 nodes at load 0.95: 100,000 jobs {jobs}"),
        format!("{:.1} s, {:.0} MB", cost.cpu_s, cost.peak_mb),
        "20 s, 200 MB",
    );
    Ok(cost)
}

fn replay(bench: &mut Bench, mix: Mix, months: u32) -> Result<Cost> {
    let site = tempfile::tempdir()?;
    let log = workload::write(site.path(), mix, months)?;
    bench.command(&[Path::new("jobs"), &log, Path::new("--site"), site.path()])
}
