//! The speed of `cloudlab jobs`.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use tempfile::NamedTempFile;

use super::BLUE;
use crate::bench::{Bench, Cost};

const CURIE: &str = "data/swf/CEA-Curie-2011-2.1-cln.swf.gz";

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    if let Some(path) = bench.path(BLUE) {
        let log = unzipped(&path)?;
        for (policy, times) in [("easy", 60), ("conservative", 100)] {
            let cost = replay(bench, &log, policy, "1152")?;
            bench.row(
                format!("SDSC-BLUE, unzipped, {policy}"),
                format!("{:.3} s, {:.0} MB", cost.cpu_s, cost.peak_mb),
                format!("1/{times} of pyss's time, under 50 MB"),
            );
        }
    }
    if let Some(path) = bench.path(CURIE) {
        let log = unzipped(&path)?;
        let easy = replay(bench, &log, "easy", "80640")?.cpu_s;
        let conservative = replay(bench, &log, "conservative", "80640")?.cpu_s;
        bench.row(
            "Curie at 80,640 processors, unzipped: conservative over easy",
            ratio(conservative, easy),
            "at most 10",
        );
    }
    for policy in ["easy", "conservative", "k-backfill+easy"] {
        let mut cpu_s = |jobs| {
            let arguments = ["jobs", "--synthetic", jobs, "--policy", policy];
            anyhow::Ok(bench.command(&arguments)?.cpu_s)
        };
        let scaling = ratio(cpu_s("2000000")?, cpu_s("200000")?);
        let what = format!("2,000,000 over 200,000 synthetic jobs at load 0.8, {policy}");
        bench.row(what, scaling, "at most 12");
    }
    Ok(())
}

fn ratio(over_s: f64, under_s: f64) -> String {
    format!("{:.1} ({over_s:.3} s, {under_s:.3} s)", over_s / under_s)
}

fn unzipped(path: &Path) -> Result<NamedTempFile> {
    let zipped = File::open(path).with_context(|| path.display().to_string())?;
    let mut file = NamedTempFile::new()?;
    io::copy(&mut MultiGzDecoder::new(zipped), &mut file)?;
    Ok(file)
}

fn replay(bench: &mut Bench, log: &NamedTempFile, policy: &str, procs: &str) -> Result<Cost> {
    let log = log.path().to_str().context("a path that is not UTF-8")?;
    bench.command(&["jobs", log, "--policy", policy, "--procs", procs])
}
