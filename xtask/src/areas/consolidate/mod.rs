//! The `consolidate` area.

mod bench;
mod conformance;
mod figures;
mod margins;
mod trade_off;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "consolidate",
    figures: Some(|gallery| figures::draw(gallery).and_then(|()| trade_off::draw(gallery))),
    conformance: Some(conformance::check),
    bench: bench::PARTS,
};

const DETECTORS: [&str; 5] = ["thr", "iqr", "mad", "lr", "lrr"];

/// The day on which CloudSim's results and times were recorded.
const PLANETLAB_DAY: &str = "data/planetlab/20110303";
/// The other nine days.
const OTHER_DAYS: &str = "data/planetlab/other-days.tar.gz";

/// A folder with a subfolder for each day in `archive`.
fn unpack(archive: &Path) -> Result<TempDir> {
    let folder = TempDir::new()?;
    let mut tar = Command::new("tar");
    tar.arg("-xzf").arg(archive).arg("-C").arg(folder.path());
    ensure!(tar.status()?.success(), "tar failed");
    Ok(folder)
}
