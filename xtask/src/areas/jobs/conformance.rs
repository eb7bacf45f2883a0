//! Replays of real logs, against pyss's recorded results and against the naive twin.

#[path = "../../../../crates/job-sched/tests/common/naive.rs"]
mod naive;

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cloudlab::Scenario;
use cloudlab::cloud_types::{Job, Span, Time};
use cloudlab::job_sched::{
    Backfill, ClassField, KBackfill, Log, LogReader, Policy, QueueOrder, Rank, Replay, Request,
    Schedule,
};
use flate2::read::MultiGzDecoder;
use itertools::Itertools;

use super::BLUE;
use crate::conformance::{Checks, Record, agree};
use crate::runs::{in_parallel, metric, runner};

const MODES: [(&str, Backfill); 4] = [
    ("fcfs", Backfill::None),
    ("easy", Backfill::Easy),
    ("easy-sjbf", Backfill::EasySjbf),
    ("conservative", Backfill::Conservative),
];
const QUEUES: [&str; 4] = ["express", "high", "normal", "low"];

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    super::sites::check(checks);
    let rows = Record::all(&checks.path("reference/backfill/summary.csv"))?;
    let results = in_parallel(&rows, |row| {
        let (trace, policy) = (row.text("trace")?, row.text("policy")?);
        let name = format!("jobs: {trace}, {policy} on {}", row.text("procs")?);
        let log = checks.path(format!("data/swf/{trace}.swf.gz"));
        Ok((name, summary_row(&log, row)))
    })?;
    for (name, result) in results {
        checks.record(&name, result);
    }
    for trace in ["KTH-SP2-1996-2", "SDSC-BLUE-2000-4.1-cln"] {
        let log = read(
            &checks.path(format!("data/swf/{trace}.swf.gz")),
            LogReader::default(),
        )?;
        let rows = Record::all(&checks.path(format!("reference/backfill/starts-{trace}.csv.gz")))?;
        for (policy, backfill) in MODES {
            let name = format!("jobs: every start of {trace}, {policy}");
            checks.record(&name, every_start(&log, &rows, policy, backfill));
        }
    }
    let by_queue = LogReader::default().with_classes(ClassField::Queue, QUEUES);
    let blue = read(&checks.path(BLUE), by_queue)?;
    let results = in_parallel(&MODES, |&(_, backfill)| Ok(against_twin(&blue, backfill)))?;
    for ((_, backfill), result) in MODES.into_iter().zip(results) {
        let name = format!("jobs: K-Backfill on SDSC-BLUE is its naive twin's, {backfill:?}");
        checks.record(&name, result);
    }
    let result = reported_by_class(&checks.path(BLUE));
    checks.record("jobs: SDSC-BLUE is reported by class", result);
    let result = sacct_sample(&checks.path("data/sacct/sample.txt"));
    checks.record("jobs: the sacct sample", result);
    Ok(())
}

fn read(path: &Path, reader: LogReader) -> Result<Log> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    Ok(reader.read(BufReader::new(MultiGzDecoder::new(file)))?)
}

fn replay(log: &Log, policy: Policy) -> Result<Schedule<'_>> {
    let processors = log.processors().context("the log has no machine size")?;
    Ok(Replay::new(log.jobs(), processors, policy)?.finish())
}

fn scenario(log: &Path) -> Result<Scenario> {
    Ok(Scenario::new("jobs")?.with("trace", log)?)
}

/// The metrics as the command gives them, and the checksum of the start times.
fn summary_row(path: &Path, row: &Record) -> Result<()> {
    const MODULUS: u64 = 1_000_000_007;
    let (policy, procs) = (row.text("policy")?, row.number("procs")? as u32);
    let outcome = runner().run(
        &scenario(path)?
            .with("policies", policy)?
            .with("procs", procs)?,
    )?;
    for key in ["jobs", "total_wait_s", "max_wait_s", "makespan_s"] {
        agree(key, metric(&outcome, policy, key)?, row.number(key)?, 0.0)?;
    }
    for key in ["mean_wait_s", "mean_bsld_10s", "utilisation"] {
        let (ours, recorded) = (
            format!("{:.6}", metric(&outcome, policy, key)?),
            row.text(key)?,
        );
        ensure!(
            ours == recorded,
            "{key} is {ours}, but {recorded} was recorded"
        );
    }
    let mode = MODES.into_iter().find(|(name, _)| *name == policy);
    let (_, backfill) = mode.context("an unknown policy")?;
    let log = read(path, LogReader::default().with_processors(procs))?;
    let schedule = replay(&log, Policy::default().with_backfill(backfill))?;
    let checksum = schedule.completions().fold(0, |sum, done| {
        (sum + done.job.id.0 * done.start.as_secs() as u64) % MODULUS
    });
    agree(
        "the checksum",
        checksum as f64,
        row.number("start_checksum")?,
        0.0,
    )
}

fn every_start(log: &Log, rows: &[Record], policy: &str, backfill: Backfill) -> Result<()> {
    agree(
        "the job count",
        log.jobs().len() as f64,
        rows.len() as f64,
        0.0,
    )?;
    let column = format!("start_{}", policy.replace('-', "_"));
    let schedule = replay(log, Policy::default().with_backfill(backfill))?;
    for (done, row) in schedule.completions().zip(rows) {
        let id = done.job.id;
        agree("a job's number", id.0 as f64, row.number("job")?, 0.0)?;
        agree(
            "the start",
            done.start.as_secs_f64(),
            row.number(&column)?,
            0.0,
        )
        .with_context(|| format!("job {id}"))?;
    }
    Ok(())
}

fn against_twin(log: &Log, backfill: Backfill) -> Result<()> {
    let schedule = replay(
        log,
        Policy::new(KBackfill::default()).with_backfill(backfill),
    )?;
    let order = Box::new(KBackfill::default());
    let twin = naive::starts(log.jobs(), schedule.processors(), order, backfill, None);
    match schedule
        .completions()
        .zip(twin)
        .find(|(done, start)| done.start != *start)
    {
        Some((done, start)) => bail!("job {} starts at {}, not {start}", done.job.id, done.start),
        None => Ok(()),
    }
}

fn reported_by_class(path: &Path) -> Result<()> {
    let scenario = scenario(path)?
        .with("priority_from", "queue")?
        .with("classes", QUEUES)?
        .with("policies", "k-backfill+easy")?;
    let outcome = runner().run(&scenario)?;
    let table = outcome.runs[0]
        .table("classes")
        .context("there is no table of classes")?;
    let names = table.column("class").into_iter().flatten().join(",");
    ensure!(
        names == "express,high,normal,low,other",
        "the classes are {names}"
    );
    let counts = table.column("jobs").into_iter().flatten();
    let in_classes = counts.filter_map(|count| count.as_f64()).sum();
    agree(
        "the jobs in classes",
        in_classes,
        metric(&outcome, "k-backfill+easy", "jobs")?,
        0.0,
    )
}

/// The counts are those that the sample's description gives, with one heterogeneous job joined.
fn sacct_sample(path: &Path) -> Result<()> {
    let log = LogReader::default().read(BufReader::new(File::open(path)?))?;
    let work = |job: &Job| job.run.as_secs_f64() * f64::from(job.width);
    agree("the job count", log.jobs().len() as f64, 8.0, 0.0)?;
    let dropped = log
        .dropped()
        .iter()
        .map(|(why, n)| format!("{n} {why}"))
        .join(", ");
    let described = "1 with no run time, 6 for a step of a job, 2 that never started, \
                     3 still waiting or running, 1 counted as part of another";
    ensure!(dropped == described, "the rows dropped are {dropped}");
    agree(
        "the CPU seconds",
        log.jobs().iter().map(work).sum(),
        9_666_280.0,
        0.0,
    )
}
