//! One round of tasks: a folder with the runs of each task, and each task's journal and log.
//!
//! A task writes only its own two files, so tasks need no locks, and can harm nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::At;
use crate::folder::{FORMAT, Folder, check_format, or_absent, write_atomically};
use crate::journal::Journal;
use crate::plan::Plan;

const MANIFEST: &str = "batch.json";
const TRIAL: &str = "trial";

/// What the tasks are to do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    format: u32,
    pub(super) threads: NonZero<usize>,
    /// The runs of each task.
    pub(super) tasks: Vec<Vec<Range<usize>>>,
    pub(super) history: History,
    /// Who submitted them. Several people may share a folder.
    #[serde(default)]
    user: Option<String>,
}

/// What each round hands to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct History {
    /// How many runs go in a task, once that has been settled.
    pub(super) runs_per_task: Option<NonZero<usize>>,
    /// Runs that were in hand when their task died. Each gets a task of its own.
    pub(super) suspects: BTreeSet<usize>,
    /// The rounds in a row in which no run ended.
    #[serde(rename = "fruitless")]
    pub(super) stalled_rounds: u32,
    /// The runs that were missing as this round began.
    pub(super) missing: usize,
}

impl Manifest {
    /// Packs `runs` into at most `max_tasks` tasks, and leaves the rest for a later round.
    pub(super) fn pack(
        runs: impl Iterator<Item = usize>,
        history: History,
        threads: NonZero<usize>,
        max_tasks: usize,
    ) -> Self {
        let size = history.runs_per_task.map_or(1, NonZero::get);
        let mut tasks: Vec<Vec<Range<usize>>> = Vec::new();
        let mut room = 0;
        for run in runs {
            let is_suspect = history.suspects.contains(&run);
            if room == 0 || is_suspect {
                if tasks.len() == max_tasks {
                    break;
                }
                tasks.push(Vec::new());
                room = if is_suspect { 1 } else { size };
            }
            room -= 1;
            let task = tasks.last_mut().expect("a task has been started");
            match task.last_mut() {
                Some(range) if range.end == run => range.end += 1,
                _ => task.push(run..run + 1),
            }
        }
        Self {
            format: FORMAT,
            threads,
            tasks,
            history,
            user: env::var("USER").ok(),
        }
    }

    pub(super) fn is_mine(&self) -> bool {
        self.user == env::var("USER").ok()
    }

    /// Whether `journal` has an end for every run of every task.
    pub(super) fn has_ended(&self, journal: &Journal) -> bool {
        let mut runs = self.tasks.iter().flatten().cloned().flatten();
        runs.all(|run| !journal.is_missing(run))
    }

    pub(super) fn runs(&self, task: usize) -> impl Iterator<Item = usize> + Send {
        self.tasks[task].iter().cloned().flatten()
    }

    pub(super) fn read(folder: &Path, runs: usize) -> Result<Self, Error> {
        let path = folder.join(MANIFEST);
        let json = fs::read(&path).at(&path)?;
        let damaged = |_| Error::unreadable(&path, "it is damaged");
        check_format(&path, serde_json::from_slice(&json).map_err(damaged)?)?;
        let manifest: Self = serde_json::from_slice(&json).map_err(damaged)?;
        match manifest
            .tasks
            .iter()
            .flatten()
            .all(|range| range.end <= runs)
        {
            true => Ok(manifest),
            false => Err(Error::unreadable(&path, "it belongs to another sweep")),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Batch {
    pub(super) path: PathBuf,
    /// The name of its folder and of its jobs, which no other batch has.
    pub(super) name: String,
    /// How much of each task's journal has been gathered.
    gathered: BTreeMap<PathBuf, u64>,
}

impl Batch {
    pub(super) fn create(folder: &Folder, manifest: &Manifest) -> Result<Self, Error> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let now = now.unwrap_or_default().as_micros();
        let name = format!("cloudlab-{now:x}-{:x}", std::process::id());
        Self::named(folder, name).start(manifest)
    }

    /// A batch that is run here to be timed, and is never [open](Self::open).
    pub(super) fn create_trial(folder: &Folder, manifest: &Manifest) -> Result<Self, Error> {
        let batch = Self::named(folder, TRIAL.to_owned());
        or_absent(fs::remove_dir_all(&batch.path)).at(&batch.path)?;
        batch.start(manifest)
    }

    fn start(self, manifest: &Manifest) -> Result<Self, Error> {
        fs::create_dir_all(&self.path).at(&self.path)?;
        let json = serde_json::to_vec(manifest).map_err(cloudlab::Error::failed)?;
        let path = self.path.join(MANIFEST);
        write_atomically(&path, &mut json.as_slice()).at(&path)?;
        Ok(self)
    }

    /// The batch that has not been closed, if there is one.
    pub(crate) fn open(folder: &Folder) -> Result<Option<Self>, Error> {
        let is_open = |path: &&PathBuf| !path.ends_with(TRIAL) && path.join(MANIFEST).exists();
        let paths = list(&folder.slurm())?;
        let name = paths.iter().find(is_open).and_then(|p| p.file_name());
        Ok(name.map(|name| Self::named(folder, name.display().to_string())))
    }

    pub(super) fn named(folder: &Folder, name: String) -> Self {
        Self {
            path: folder.slurm().join(&name),
            name,
            gathered: BTreeMap::new(),
        }
    }

    pub(super) fn manifest(&self, plan: &Plan) -> Result<Manifest, Error> {
        Manifest::read(&self.path, plan.design.runs())
    }

    /// Whether this user is known to have submitted it.
    pub(super) fn is_mine(&self) -> bool {
        Manifest::read(&self.path, usize::MAX).is_ok_and(|manifest| manifest.is_mine())
    }

    pub(super) fn journal(&self, task: usize) -> PathBuf {
        self.path.join(format!("{task}.journal"))
    }

    /// Copies into `journal` what the tasks have finished.
    pub(crate) fn gather(&mut self, journal: &mut Journal) -> Result<(), Error> {
        for path in list(&self.path)? {
            if path.extension().is_some_and(|ending| ending == "journal") {
                let offset = self.gathered.entry(path.clone()).or_default();
                *offset = journal.absorb(&path, *offset)?;
            }
        }
        Ok(())
    }

    /// The last line that a task logged, and where. A log is named `FIRST+INDEX.log`, after the
    /// first task of its array and its index there.
    pub(super) fn last_log_lines(&self) -> Result<BTreeMap<usize, String>, Error> {
        let logged = |path: PathBuf| {
            let stem = path.file_name()?.to_str()?.strip_suffix(".log")?;
            let parts = stem.split('+').map(|part| part.parse::<usize>().ok());
            let task = parts.sum::<Option<usize>>()?;
            let bytes = fs::read(&path).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            let last = text.lines().rfind(|line| !line.trim().is_empty())?;
            Some((task, format!("{} ends with: {last}", path.display())))
        };
        Ok(list(&self.path)?.into_iter().filter_map(logged).collect())
    }

    /// Gathers for the last time, and removes all but the logs that say something.
    pub(crate) fn close(mut self, journal: &mut Journal) -> Result<(), Error> {
        self.gather(journal)?;
        journal.sync()?;
        self.discard()
    }

    pub(super) fn discard(self) -> Result<(), Error> {
        let manifest = self.path.join(MANIFEST);
        fs::remove_file(&manifest).at(&manifest)?;
        for path in list(&self.path)? {
            let is_log = path.extension().is_some_and(|ending| ending == "log");
            if !(is_log && path.metadata().is_ok_and(|found| found.len() > 0)) {
                or_absent(fs::remove_file(&path)).at(&path)?;
            }
        }
        // This fails, as it should, if a log is left.
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder);
    let paths = entries.and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    or_absent(paths).at(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_packed_in_order_and_suspects_alone() {
        let history = History {
            runs_per_task: NonZero::new(3),
            suspects: [6].into(),
            ..History::default()
        };
        let runs = [0, 1, 4, 5, 6, 7, 8, 9, 10].into_iter();
        let manifest = Manifest::pack(runs, history, NonZero::<usize>::MIN, 4);
        let tasks = (0..manifest.tasks.len()).map(|task| manifest.runs(task).join(" "));
        assert_eq!(tasks.collect_vec(), ["0 1 4", "5", "6", "7 8 9"]);
        assert_eq!(manifest.tasks[0], [0..2, 4..5]);
    }
}
