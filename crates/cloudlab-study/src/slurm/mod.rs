//! Making the runs on Slurm, in rounds: submit what is missing, wait for the queue to drain, and
//! gather. All that is known lies in the folder, so any later process can take over.

mod batch;
mod commands;
mod pace;
mod settings;
mod submit;
mod task;

use std::fs;
use std::thread;
use std::time::{Duration, Instant};

use cloudlab::CancelToken;

pub(crate) use self::batch::Batch;
use self::batch::{History, Manifest};
use self::commands::{Limit, Queue, Site};
use self::pace::Pace;
pub(crate) use self::settings::Settings;
use self::submit::Submission;
pub use self::task::{run_task, run_task_as, run_task_by};
use crate::error::At;
use crate::folder::{Folder, or_absent};
use crate::program::CommandLine;
use crate::record::Line;
use crate::store::Store;
use crate::{Counts, Error, Program};

/// The first argument that each task gives the executable. See [`run_task`].
pub const TASK_COMMAND: &str = "sweep-task";

/// Rounds in a row with no run ended, after which Slurm is given up on.
const MAX_STALLED_ROUNDS: u32 = 2;
/// A controller may be too busy to answer, or be restarting.
const MAX_RETRIES: u32 = 5;
/// Between looks at the tasks' files, which cost Slurm nothing.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The seconds before each new try at a queue that has no room: about an hour in all.
const ROOM_PAUSES: [u64; 12] = [2, 15, 30, 60, 120, 240, 300, 300, 600, 600, 600, 600];

/// Whether to wait for Slurm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    /// Return when every run has ended.
    Follow,
    /// Return as soon as there are tasks in the queue.
    Detach,
}

/// What has happened to a sweep on Slurm.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlurmEvent {
    /// An array has been submitted.
    #[non_exhaustive]
    Submitted {
        /// Slurm's id for it.
        job: String,
        /// Its number of tasks.
        tasks: usize,
    },
    /// Some tasks had not ended when the queue was last looked at.
    #[non_exhaustive]
    Queued {
        /// How far the sweep has come.
        counts: Counts,
        /// The tasks that are running.
        running: usize,
        /// The tasks that wait.
        pending: usize,
        /// Slurm's word for why they wait, such as `Priority`.
        reason: Option<String>,
    },
    /// The queue has drained, and some runs are missing still.
    #[non_exhaustive]
    Resubmitting {
        /// Their number.
        runs: usize,
    },
    /// The site accepts no more tasks for now.
    QueueFull,
    /// Why it does not. This comes before the first [`QueueFull`](Self::QueueFull).
    #[non_exhaustive]
    Limited {
        /// Slurm's message.
        reason: String,
    },
}

/// Fails if tasks may yet write in `folder`. Gives their batch, if it has not been closed.
pub(crate) fn check_idle(folder: &Folder) -> Result<Option<Batch>, Error> {
    let batch = Batch::open(folder)?;
    // A folder may have been copied from the cluster to a machine that has no Slurm.
    if let Some(open @ Batch { name, .. }) = &batch
        && commands::are_installed()
        && !Queue::ask(name, open.is_mine())?.is_empty()
    {
        return Err(folder.busy(format!(
            "its tasks are in Slurm's queue; wait for them, or end them with `scancel --name={name}`"
        )));
    }
    Ok(batch)
}

/// Gives whether every run has ended.
pub(crate) fn drive(
    store: &mut Store,
    settings: &Settings,
    program: &Program,
    waiting: Waiting,
    cancel: &CancelToken,
    on_event: &mut dyn FnMut(SlurmEvent),
) -> Result<bool, Error> {
    let mut driver = Driver {
        store,
        settings,
        program,
        waiting,
        cancel,
        on_event,
        started: Instant::now(),
        prepared: None,
    };
    let mut batch = Batch::open(&driver.store.folder)?;
    let counts = driver.store.journal.counts();
    // Failed runs are tried again by a fresh command, and not by one that comes to collect them.
    if batch.is_none() && counts.done < counts.total {
        batch = Some(driver.submit(History::default(), true)?);
    }
    while let Some(mut open) = batch.take() {
        if !driver.wait_for(&mut open)? {
            return Ok(false);
        }
        let history = driver.review(open)?;
        let runs = driver.store.journal.counts().missing();
        if runs > 0 {
            (driver.on_event)(SlurmEvent::Resubmitting { runs });
            batch = Some(driver.submit(history, false)?);
        }
    }
    remove_executable(&store.folder).map(|()| true)
}

/// Removes the copy that tasks run, which no task may need any more.
pub(crate) fn remove_executable(folder: &Folder) -> Result<(), Error> {
    let copy = folder.executable();
    or_absent(fs::remove_file(&copy)).at(&copy)
}

struct Driver<'a> {
    store: &'a mut Store,
    settings: &'a Settings,
    program: &'a Program,
    waiting: Waiting,
    cancel: &'a CancelToken,
    on_event: &'a mut dyn FnMut(SlurmEvent),
    started: Instant,
    /// The site's limits and the tasks' command, once they have been needed.
    prepared: Option<(Site, CommandLine)>,
}

impl Driver<'_> {
    fn submit(&mut self, mut history: History, with_failed: bool) -> Result<Batch, Error> {
        let (store, settings) = (&*self.store, self.settings);
        let (site, command) = match self.prepared.clone() {
            Some(prepared) => prepared,
            None => (Site::ask()?, self.program.command(&store.folder)?),
        };
        self.prepared = Some((site.clone(), command.clone()));
        let max_tasks = settings.max_tasks.map_or(site.max_tasks, Into::into);
        history.missing = store.journal.counts().missing();
        history.runs_per_task = Some(match settings.runs_per_task.or(history.runs_per_task) {
            Some(size) => size,
            None => submit::runs_per_task(store, settings, &command, max_tasks)?,
        });
        let is_wanted = |&run: &usize| {
            store.journal.is_missing(run) || (with_failed && store.journal.has_failed(run))
        };
        let runs = (0..store.journal.counts().total).filter(is_wanted);
        let manifest = Manifest::pack(runs, history, settings.cpus(), max_tasks);
        let mut tries = 0;
        loop {
            let batch = Batch::create(&self.store.folder, &manifest)?;
            let (tasks, asked) = (manifest.tasks.len(), (settings, &site));
            let limit = match submit::submit(&batch, tasks, &command, asked, self.on_event)? {
                Submission::Queued => return Ok(batch),
                Submission::NoRoom(limit) => limit,
                Submission::Refused(error) => return batch.discard().and(Err(error)),
            };
            batch.discard()?;
            self.wait_for_room(limit, tries)?;
            tries += 1;
        }
    }

    /// Fails if waiting is not wanted, cannot help, or has not helped in so many `tries`.
    fn wait_for_room(&mut self, limit: Limit, tries: usize) -> Result<(), Error> {
        let reason = limit.reason;
        let stop = |why: &str| Err(Error::Slurm(format!("{why}. {reason}")));
        // The first refusal may have counted jobs that have ended since.
        if tries > 0 && !limit.is_site_wide && Queue::of_user()?.is_empty() {
            return stop("Slurm accepts no job of yours, though you have none in its queue");
        }
        let pause = ROOM_PAUSES.get(tries);
        let Some(&pause) = pause.filter(|_| self.waiting == Waiting::Follow) else {
            return stop("Slurm accepts no more jobs for now; the same command tries again");
        };
        if tries == 1 {
            (self.on_event)(SlurmEvent::Limited { reason });
        }
        if tries > 0 {
            (self.on_event)(SlurmEvent::QueueFull);
        }
        self.sleep(Duration::from_secs(pause))
    }

    /// Fails soon after a cancellation.
    fn sleep(&self, pause: Duration) -> Result<(), Error> {
        let end = Instant::now() + pause;
        while !self.cancel.is_cancelled() {
            match end.checked_duration_since(Instant::now()) {
                Some(left) => thread::sleep(left.min(SHORTEST_PAUSE)),
                None => return Ok(()),
            }
        }
        Err(cloudlab::Error::Cancelled.into())
    }

    /// Gives whether the batch's tasks have all ended.
    fn wait_for(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        let manifest = batch.manifest(&self.store.plan)?;
        let is_following = self.waiting == Waiting::Follow;
        let (began, mut pace, mut retries) = (Instant::now(), Pace::new(), 0);
        let mut last_seen = None;
        loop {
            let is_due = pace.is_due(began.elapsed(), manifest.has_ended(&self.store.journal));
            let answer = is_due.then(|| Queue::ask(&batch.name, manifest.is_mine()));
            batch.gather(&mut self.store.journal)?;
            match answer {
                Some(Ok(queue)) if queue.is_empty() => return Ok(true),
                Some(Ok(queue)) => (last_seen, retries) = (Some(queue), 0),
                Some(Err(_)) if is_following && retries < MAX_RETRIES => retries += 1,
                Some(Err(error)) => return Err(error),
                None => {}
            }
            if let Some(queue) = &last_seen {
                (self.on_event)(SlurmEvent::Queued {
                    counts: self.store.journal.counts(),
                    running: queue.running,
                    pending: queue.pending,
                    reason: queue.reason.clone(),
                });
            }
            if !is_following {
                return Ok(false);
            }
            // The longer the sweep has taken, the less a late answer matters.
            self.sleep((self.started.elapsed() / 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE))?;
        }
    }

    /// Closes a batch whose tasks have ended. A run that has now twice been in hand when its task
    /// died, the second time alone, is recorded as failed.
    fn review(&mut self, batch: Batch) -> Result<History, Error> {
        let manifest = batch.manifest(&self.store.plan)?;
        let journal = &mut self.store.journal;
        let mut history = manifest.history.clone();
        let logged = batch.last_log_lines()?;
        for task in (0..manifest.tasks.len()).filter(|&task| batch.journal(task).exists()) {
            let in_hand = manifest.runs(task).find(|&run| journal.is_missing(run));
            if let Some(run) = in_hand
                && !history.suspects.insert(run)
            {
                let logged = logged
                    .get(&task)
                    .map_or("it logged nothing", String::as_str);
                let cause = format!("its Slurm task died twice; {logged}");
                journal.append(Line::failed(run, &cloudlab::Error::failed(cause)))?;
            }
        }
        history.suspects.retain(|&run| journal.is_missing(run));
        let missing = journal.counts().missing();
        history.stalled_rounds = match missing > 0 && missing == history.missing {
            true => history.stalled_rounds + 1,
            false => 0,
        };
        batch.close(journal)?;
        if history.stalled_rounds < MAX_STALLED_ROUNDS {
            return Ok(history);
        }
        let silence = "they were cancelled, or their nodes cannot reach this folder";
        Err(Error::Slurm(format!(
            "Slurm's tasks have twice ended without making a run; {}",
            logged.values().next().map_or(silence, String::as_str)
        )))
    }
}
