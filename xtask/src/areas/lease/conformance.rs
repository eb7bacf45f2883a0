//! Every schedule that was recorded from Haizea, cell by cell.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cloudlab::Scenario;
use itertools::Itertools;

use super::RECORDED;
use crate::conformance::Checks;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    for group in ["cases", "upstream"] {
        let folder = checks.path(RECORDED).join(group);
        let entries = fs::read_dir(&folder).with_context(|| folder.display().to_string())?;
        let cases: Vec<PathBuf> = entries.map_ok(|entry| entry.path()).try_collect()?;
        ensure!(!cases.is_empty(), "{} is empty", folder.display());
        for case in cases.iter().sorted() {
            let name = case.file_name().unwrap_or_default().display();
            checks.record(&format!("haizea {group}/{name}"), same_schedule(case));
        }
    }
    Ok(())
}

fn same_schedule(case: &Path) -> Result<()> {
    // Where Haizea's result depends on the order of a hash table, the first has that order fixed.
    let expected = fs::read_to_string(case.join("expected_id_order.csv"))
        .or_else(|_| fs::read_to_string(case.join("expected.csv")))?;
    let outcome = Scenario::new("lease")?
        .with("config", case.join("haizea.conf"))?
        .run()?;
    let table = outcome.run("lease").and_then(|run| run.table("leases"));
    let mut ours = Vec::new();
    table.context("no table of leases")?.write_csv(&mut ours)?;
    let ours = String::from_utf8(ours)?;
    for rows in ours.lines().zip_longest(expected.lines()) {
        let (ours, expected) = rows.or("no row", "no row");
        ensure!(ours == expected, "{ours}, but {expected} was recorded");
    }
    Ok(())
}
