//! Haizea's workloads, a real job log, long queues, and the three searches against catalogue size.

use std::fs::{self, File};
use std::io::Read;

use anyhow::{Result, ensure};
use cloudlab::haizea_lease::{Catalogue, Search};
use flate2::read::MultiGzDecoder;
use itertools::Itertools;

use super::catalogues::{self, Demands, Request, RequestKind, SEARCHES, serve};
use super::{RECORDED, SDSC_BLUE};
use crate::bench::{Bench, Measure, cpu_seconds};

const LARGEST: usize = 1_000_000;

pub(super) const PARTS: &[(&str, Measure)] = &[
    ("peer", beside_haizea),
    ("log", job_log),
    ("overload", overload),
    ("conservative", conservative),
    ("growth", growth),
    ("catalogues", catalogue_sizes),
];

fn beside_haizea(bench: &mut Bench) -> Result<()> {
    let Some(recorded) = bench.path(RECORDED) else {
        return Ok(());
    };
    for (case, target) in [
        ("mixed_1000_64", "1/1,500 of Haizea's time"),
        ("mixed_1000_256", ""),
        ("mixed_5000_32", ""),
    ] {
        let config = recorded.join("cases").join(case).join("haizea.conf");
        let cost = bench.command(&["lease", "-c", &config.to_string_lossy()])?;
        bench.row(case, cost, target);
    }
    Ok(())
}

const OVERLOADED: &str = "lease --set synthetic.load=2";
const SIZES: [&str; 2] = [
    "--set synthetic.leases=1000",
    "--set synthetic.leases=10000",
];

fn overload(bench: &mut Bench) -> Result<()> {
    bench.growth_of(OVERLOADED, SIZES, 15)?;
    let with_depth = format!("{OVERLOADED} --policy intermediate:reservations=16");
    bench.growth_of(&with_depth, SIZES, 15)
}

/// Exact conservative backfilling, which takes minutes.
fn conservative(bench: &mut Bench) -> Result<()> {
    bench.growth_of(&format!("{OVERLOADED} --policy conservative"), SIZES, 120)
}

fn growth(bench: &mut Bench) -> Result<()> {
    let with = |leases| ["lease", "--set", leases];
    bench.growth(
        "100,000 random leases of every kind, and 200,000",
        [
            &with("synthetic.leases=100000"),
            &with("synthetic.leases=200000"),
        ],
        "about 2 times",
    )
}

fn catalogue_sizes(bench: &mut Bench) -> Result<()> {
    for classes in [100, 10_000, LARGEST] {
        searches(bench, classes, Demands::Random)?;
    }
    searches(bench, LARGEST, Demands::Equal)
}

/// The halves of a log differ in load, so the whole is compared with their mean.
fn job_log(bench: &mut Bench) -> Result<()> {
    let Some(log) = bench.path(SDSC_BLUE) else {
        return Ok(());
    };
    let mut text = String::new();
    MultiGzDecoder::new(File::open(log)?).read_to_string(&mut text)?;
    let (header, jobs): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with(';'));
    let folder = tempfile::tempdir()?;
    let mut run = |jobs: &[&str]| {
        let path = folder.path().join("part.swf");
        fs::write(&path, header.iter().chain(jobs).join("\n"))?;
        bench.command(&["lease", &path.to_string_lossy(), "--policy", "aggressive"])
    };
    let (first, second) = jobs.split_at(jobs.len() / 2);
    let (first, second, whole) = (run(first)?, run(second)?, run(&jobs)?);
    let ratio = 2.0 * whole.cpu_s / (first.cpu_s + second.cpu_s);
    bench.row(
        "SDSC-BLUE as best-effort leases, aggressive backfilling: each half, and the whole",
        format!("{first}; {second}; {whole}: {ratio:.1} times the mean of the halves"),
        "the whole in 1/5 of f2ca582's time; about 2 times",
    );
    Ok(())
}

fn searches(bench: &mut Bench, classes: usize, demands: Demands) -> Result<()> {
    let site = catalogues::site(classes, demands)?;
    let mut built = SEARCHES.map(|(search, _)| Catalogue::new(&site, search));
    let [scan, others @ ..] = &mut built;
    let equal = if demands == Demands::Equal {
        " of equal demand"
    } else {
        ""
    };
    for (request_kind, words, own) in [
        (RequestKind::Exactly, "an exact class", Some(Search::Demand)),
        (
            RequestKind::AtLeast(1.0),
            "at least a class, within its cost",
            Some(Search::Index),
        ),
        (
            RequestKind::AtLeast(1.5),
            "at least a class, within 1.5 times its cost",
            None,
        ),
    ] {
        let requests = catalogues::requests(
            &site,
            request_kind,
            if own.is_some() { 20_000 } else { 500 },
        );
        let scanned = &requests[..requests.len().min(100 * LARGEST / classes)];
        let (slow, expected) = time_each(scan, scanned)?;
        let matches = expected.iter().map(Vec::len).sum::<usize>() as f64 / expected.len() as f64;
        let what = format!("{classes} classes{equal}, {words}");
        bench.row(
            format!("{what}: linear scan"),
            format!("{:.2} µs, {matches:.0} found", 1e6 * slow),
            "",
        );
        for (catalogue, &(search, name)) in others.iter_mut().zip(&SEARCHES[1..]) {
            if search == Search::Demand && request_kind != RequestKind::Exactly {
                continue;
            }
            let (fast, found) = time_each(catalogue, &requests)?;
            ensure!(
                found.starts_with(&expected),
                "the {name} disagrees with the scan"
            );
            let targeted = classes == LARGEST && own == Some(search);
            bench.row(
                format!("{what}: {name}"),
                format!("{:.2} µs, {:.1} times faster", 1e6 * fast, slow / fast),
                if targeted { "100 times" } else { "" },
            );
        }
    }
    Ok(())
}

/// The mean CPU seconds of a request, with the update of its demand, and each one's answer.
fn time_each(catalogue: &mut Catalogue, requests: &[Request]) -> Result<(f64, Vec<Vec<usize>>)> {
    let mut answers = Vec::with_capacity(requests.len());
    let seconds = cpu_seconds(1, || {
        answers.extend(
            requests
                .iter()
                .map(|request| serve(catalogue, request).classes),
        );
        Ok(())
    })?;
    Ok((seconds / requests.len() as f64, answers))
}
