//! The speed of `cloudlab jobs`.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use flate2::read::MultiGzDecoder;
use tempfile::NamedTempFile;

use super::BLUE;
use crate::bench::{Bench, Measure};

const CURIE: &str = "data/swf/CEA-Curie-2011-2.1-cln.swf.gz";

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("peer", beside_pyss),
    ("overload", overload),
    ("curie", curie),
    ("growth", growth),
];

fn beside_pyss(bench: &mut Bench) -> Result<()> {
    let Some(path) = bench.path(BLUE) else {
        return Ok(());
    };
    let log = unzipped(&path)?;
    for (policy, times) in [("easy", 150), ("conservative", 250)] {
        let cost = bench.command(&replay(&log, policy, "1152")?)?;
        let target = format!("1/{times} of pyss's time, under 50 MB");
        bench.row(format!("SDSC-BLUE, unzipped, {policy}"), cost, target);
    }
    Ok(())
}

fn overload(bench: &mut Bench) -> Result<()> {
    let sizes = ["--synthetic 2000", "--synthetic 20000"];
    // The default policies include exact conservative backfilling.
    bench.growth_of("jobs --load 1.5", sizes, 120)?;
    for (policy, most) in [
        ("conservative", 120),
        ("conservative:depth=100", 15),
        ("fcfs", 15),
        ("easy", 15),
        ("easy-sjbf", 15),
        ("k-backfill+easy", 15),
        ("wfp3+easy", 15),
        ("unicep+easy", 15),
    ] {
        bench.growth_of(&format!("jobs --load 1.5 --policy {policy}"), sizes, most)?;
    }
    Ok(())
}

fn curie(bench: &mut Bench) -> Result<()> {
    let Some(path) = bench.path(CURIE) else {
        return Ok(());
    };
    let log = unzipped(&path)?;
    let with = |policy| replay(&log, policy, "80640");
    bench.growth(
        "Curie at 80,640 processors, unzipped: easy and conservative",
        [&with("easy")?, &with("conservative")?],
        "at most 10 times",
    )
}

fn growth(bench: &mut Bench) -> Result<()> {
    let sizes = ["--synthetic 200000", "--synthetic 2000000"];
    for policy in ["easy", "conservative", "k-backfill+easy"] {
        bench.growth_of(&format!("jobs --policy {policy}"), sizes, 12)?;
    }
    Ok(())
}

fn unzipped(path: &Path) -> Result<NamedTempFile> {
    let zipped = File::open(path).with_context(|| path.display().to_string())?;
    let mut file = NamedTempFile::new()?;
    io::copy(&mut MultiGzDecoder::new(zipped), &mut file)?;
    Ok(file)
}

fn replay<'a>(log: &'a NamedTempFile, policy: &'a str, procs: &'a str) -> Result<[&'a str; 6]> {
    let log = log.path().to_str().context("a path that is not UTF-8")?;
    Ok(["jobs", log, "--policy", policy, "--procs", procs])
}
