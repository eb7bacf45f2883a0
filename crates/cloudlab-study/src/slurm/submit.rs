//! Sizing tasks, and handing them to `sbatch`.

use std::collections::BTreeSet;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::batch::{Batch, History, Manifest};
use super::commands::{self, Limit, Reply, Site};
use super::{Settings, SlurmEvent, TASK_COMMAND};
use crate::Error;
use crate::error::At;
use crate::journal::Journal;
use crate::program::CommandLine;
use crate::store::Store;

/// Long enough that starting a task costs little beside its work.
const TASK_SECONDS: f64 = 30.0;
/// The share of its time limit that a task is planned to fill. A node may be slower than this one.
const TIME_SHARE: f64 = 0.25;
const TRIAL_TIME: Duration = Duration::from_secs(2);
const TRIAL_RUNS: usize = 200;
/// The seconds before each look for a job whose submission went unanswered.
const SEARCH_PAUSES: [u64; 3] = [0, 3, 10];

/// All that varies comes as arguments, so no name is ever read as shell. The shell stays, to log
/// the signal that kills the task.
const SCRIPT: &str = r#"#!/bin/sh
first=$1
shift
"$@" "$((first + ${SLURM_ARRAY_TASK_ID:-0}))"
exit "$?"
"#;

/// How many runs go in a task, so that it is neither very short nor near its time limit.
pub(super) fn runs_per_task(
    store: &Store,
    settings: &Settings,
    command: &CommandLine,
    max_tasks: usize,
) -> Result<NonZero<usize>, Error> {
    let time = settings.time;
    let allowed = time.map_or(f64::MAX, |time| TIME_SHARE * 60.0 * time.minutes as f64);
    let rate = trial(store, command)? * settings.cpus().get() as f64;
    let counts = store.journal.counts();
    let all_at_once = (counts.total - counts.done).div_ceil(max_tasks);
    let size = all_at_once.max((rate * TASK_SECONDS) as usize);
    // With no run seen to end, only the limit on tasks says how many to pack.
    let size = match rate > 0.0 {
        true => size.min((rate * allowed) as usize),
        false => size,
    };
    Ok(NonZero::new(size).map_or(settings.cpus(), |size| size.max(settings.cpus())))
}

/// The runs a second that one thread makes here, on a spread of the study's. They are thrown away.
fn trial(store: &Store, command: &CommandLine) -> Result<f64, Error> {
    // Steps of the golden ratio fall in with no wheel of the design.
    const STEP: f64 = 0.618_033_988_749_895;
    let total = store.journal.counts().total;
    let sample = (0..TRIAL_RUNS).map(|n| ((n as f64 * STEP).fract() * total as f64) as usize);
    let history = History {
        runs_per_task: NonZero::new(TRIAL_RUNS),
        ..History::default()
    };
    let manifest = Manifest::pack(sample, history, NonZero::<usize>::MIN, 1);
    let batch = Batch::create_trial(&store.folder, &manifest)?;

    let started = Instant::now();
    let executable = &command.executable;
    let mut task = Command::new(executable);
    task.args(&command.arguments);
    task.arg(TASK_COMMAND).arg(absolute(&batch.path)?).arg("0");
    let task = task.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let mut task = task.at(executable)?;
    while task.try_wait().at(executable)?.is_none() && started.elapsed() < TRIAL_TIME {
        thread::sleep(Duration::from_millis(10));
    }
    let seconds = started.elapsed().as_secs_f64();
    task.kill().and_then(|()| task.wait()).at(executable)?;

    let done = Journal::open(&batch.journal(0), &store.plan)?.counts().done;
    batch.discard()?;
    Ok(done as f64 / seconds)
}

/// How a submission ended.
#[derive(Debug)]
pub(super) enum Submission {
    /// As many tasks are in the queue as it has room for.
    Queued,
    /// It has room for none.
    NoRoom(Limit),
    /// None is in the queue, or ever will be.
    Refused(Error),
}

/// Submits the batch's `tasks`. After an error, some of them may be in the queue.
pub(super) fn submit(
    batch: &Batch,
    tasks: usize,
    command: &CommandLine,
    (settings, site): (&Settings, &Site),
    on_event: &mut dyn FnMut(SlurmEvent),
) -> Result<Submission, Error> {
    let folder = absolute(&batch.path)?;
    let logs = match as_pattern(&folder) {
        Ok(logs) => logs,
        Err(error) => return Ok(Submission::Refused(error)),
    };
    let script = folder.join("task.sh");
    fs::write(&script, SCRIPT).at(&script)?;
    let (mut first, mut most) = (0, site.array_size.max(1));
    let mut jobs: Vec<String> = Vec::new();
    while first < tasks && most > 0 {
        let count = most.min(tasks - first);
        // Tasks start in this directory, from which an input may name other files.
        let mut sbatch = commands::command("sbatch");
        sbatch.args(settings.arguments());
        sbatch.args([
            "--parsable",
            "--open-mode=append",
            "--job-name",
            &batch.name,
        ]);
        // Each array counts from 0, as MaxArraySize caps the index.
        if site.array_size > 0 {
            let throttle = settings.max_running.map(|most| format!("%{most}"));
            let throttle = throttle.unwrap_or_default();
            sbatch.arg(format!("--array=0-{}{throttle}", count - 1));
            sbatch.arg(format!("--output={logs}/{first}+%a.log"));
        } else {
            sbatch.arg(format!("--output={logs}/{first}.log"));
        }
        // A throttle holds within one array, so each waits for the one before.
        if let Some(job) = jobs.last().filter(|_| settings.max_running.is_some()) {
            sbatch.arg(format!("--dependency=afterany:{job}"));
        }
        sbatch.arg(&script).arg(first.to_string());
        sbatch.arg(&command.executable).args(&command.arguments);
        let reply = Reply::to(sbatch.arg(TASK_COMMAND).arg(&folder));
        let job = match confirm(reply, batch, &jobs)? {
            Reply::Queued { job, cluster } => check_cluster(job, cluster, site)?,
            Reply::NoRoom(limit) if count == 1 && jobs.is_empty() => {
                return Ok(Submission::NoRoom(limit));
            }
            Reply::NoRoom(_) => {
                most = count / 2;
                continue;
            }
            Reply::Failed(reason) if jobs.is_empty() => {
                return Ok(Submission::Refused(Error::Slurm(reason)));
            }
            Reply::Failed(reason) => return Err(Error::Slurm(reason)),
            Reply::Lost(reason) => return Err(unsure(&reason)),
        };
        jobs.push(job.clone());
        first += count;
        on_event(SlurmEvent::Submitted { job, tasks: count });
    }
    Ok(Submission::Queued)
}

/// `sbatch` can fail and still have queued its job, which is then the one that is not `known`.
fn confirm(reply: Reply, batch: &Batch, known: &[String]) -> Result<Reply, Error> {
    let (reason, pauses) = match &reply {
        Reply::Lost(reason) => (reason, &SEARCH_PAUSES[..]),
        Reply::Failed(reason) => (reason, &SEARCH_PAUSES[..1]),
        _ => return Ok(reply),
    };
    let mut listed = Ok(BTreeSet::new());
    for &pause in pauses {
        thread::sleep(Duration::from_secs(pause));
        listed = commands::jobs_named(&batch.name);
        if let Some(job) = listed.iter().flatten().find(|job| !known.contains(job)) {
            let (job, cluster) = (job.clone(), None);
            return Ok(Reply::Queued { job, cluster });
        }
    }
    match listed {
        Ok(_) => Ok(reply),
        Err(_) => Err(unsure(reason)),
    }
}

fn unsure(reason: &str) -> Error {
    Error::Slurm(format!(
        "{reason}\nThe tasks may have been queued. The same command follows them if so, and \
         otherwise submits them."
    ))
}

/// A site's own filter may send a job elsewhere, where its end would go unseen.
fn check_cluster(job: String, cluster: Option<String>, site: &Site) -> Result<String, Error> {
    let Some(other) = cluster.filter(|name| site.cluster.is_some() && !site.is_called(name)) else {
        return Ok(job);
    };
    let fate = match commands::cancel(&job, &other) {
        Ok(()) => "it has been cancelled".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::Slurm(format!(
        "Slurm sent job {job} to the cluster {other}, and {fate}; run the sweep on a login node of \
         {other}"
    )))
}

/// A path as Slurm's `--output` takes it, where `%` starts a field and a backslash turns them off.
fn as_pattern(folder: &Path) -> Result<String, Error> {
    let usable = folder.to_str().filter(|path| !path.contains('\\'));
    usable.map(|path| path.replace('%', "%%")).ok_or_else(|| {
        let cause = "Slurm needs a path that is UTF-8 and has no backslash";
        cloudlab::Error::input(folder, cause).into()
    })
}

fn absolute(path: &Path) -> Result<PathBuf, Error> {
    std::path::absolute(path).at(path)
}
