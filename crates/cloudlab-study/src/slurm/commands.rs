//! Slurm's own commands, and what they print.

use std::collections::BTreeSet;
use std::env;
use std::io::ErrorKind;
use std::process::{Command, Stdio};

use crate::Error;

/// More tasks than this gain little, and burden a shared controller.
const USUAL_MAX_TASKS: usize = 5_000;
/// Where arrays are disabled, each task costs a call of `sbatch`.
const MAX_SINGLE_JOBS: usize = 100;
/// Variables that send Slurm's commands to another cluster.
const CLUSTER_VARIABLES: [&str; 2] = ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"];
/// Variables that would change what a sweep submits, where it logs, or when `sbatch` returns.
const OVERRULED_VARIABLES: [&str; 4] = [
    "SBATCH_ARRAY_INX",
    "SBATCH_ERROR",
    "SBATCH_WAIT",
    "SLURM_ARRAY_TASK_ID",
];

/// What the site allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Site {
    /// The name of this machine's cluster.
    pub(super) cluster: Option<String>,
    /// The most tasks in one array; 0 if arrays are disabled.
    pub(super) array_size: usize,
    /// The most tasks to queue at once, unless the study says otherwise.
    pub(super) max_tasks: usize,
}

impl Site {
    /// Fails if the environment asks for another cluster, where the tasks could not be followed.
    pub(super) fn ask() -> Result<Self, Error> {
        let site = Self::parse(&call(command("scontrol").args(["show", "config"]))?);
        for variable in CLUSTER_VARIABLES {
            let asked = env::var(variable).unwrap_or_default();
            if !asked.is_empty() && !site.is_called(&asked) {
                let cause = format!(
                    "a sweep uses only this machine's cluster; unset the variable, or run the \
                     sweep on a login node of {asked}"
                );
                return Err(cloudlab::Error::setting(variable, cause).into());
            }
        }
        Ok(site)
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        (self.cluster.as_ref()).is_some_and(|ours| ours.eq_ignore_ascii_case(name))
    }

    fn parse(config: &str) -> Self {
        let text = |name: &str| {
            let mut settings = config.lines().flat_map(|line| {
                let parts = line.strip_prefix("SchedulerParameters");
                let parts = parts.map_or(line, |rest| rest.trim_start_matches([' ', '=']));
                parts.split(',').filter_map(|part| part.split_once('='))
            });
            let (_, value) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
            Some(value.trim())
        };
        let number = |name: &str| text(name)?.parse::<usize>().ok();
        let array_size = number("MaxArraySize").unwrap_or(1_001);
        let array_size = array_size.min(number("max_array_tasks").unwrap_or(array_size));
        let most = match array_size {
            0 => MAX_SINGLE_JOBS,
            _ => USUAL_MAX_TASKS,
        };
        // Every user's jobs count towards MaxJobCount.
        let max_tasks = number("MaxJobCount").map_or(most, |count| (count / 2).clamp(1, most));
        Self {
            cluster: text("ClusterName").map(str::to_owned),
            array_size,
            max_tasks,
        }
    }
}

/// The tasks of a sweep that have not ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Queue {
    pub(super) running: usize,
    pub(super) pending: usize,
    /// Why the first pending task waits.
    pub(super) reason: Option<String>,
}

impl Queue {
    /// Jobs are found by name, so that none is forgotten if we are killed as it is submitted.
    /// Unless they are another user's, the controller is asked for this user's jobs alone.
    pub(super) fn ask(name: &str, are_mine: bool) -> Result<Self, Error> {
        let mut squeue = squeue("%T %r", are_mine);
        squeue.args(["--array", &format!("--name={name}")]);
        Ok(Self::parse(&call(&mut squeue)?))
    }

    /// All of this user's jobs, whatever submitted them.
    pub(super) fn of_user() -> Result<Self, Error> {
        Ok(Self::parse(&call(&mut squeue("%T %r", true))?))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.running + self.pending == 0
    }

    fn parse(listing: &str) -> Self {
        let mut queue = Self::default();
        for (state, reason) in listing.lines().filter_map(|line| line.split_once(' ')) {
            match state {
                "BOOT_FAIL" | "CANCELLED" | "COMPLETED" | "DEADLINE" | "FAILED" | "NODE_FAIL"
                | "OUT_OF_MEMORY" | "PREEMPTED" | "REVOKED" | "TIMEOUT" => {}
                "PENDING" => {
                    queue.pending += 1;
                    if queue.reason.is_none() && reason != "None" {
                        queue.reason = Some(reason.to_owned());
                    }
                }
                _ => queue.running += 1,
            }
        }
        queue
    }
}

/// The ids of this user's arrays and jobs that are called `name`, even those that have just ended.
pub(super) fn jobs_named(name: &str) -> Result<BTreeSet<String>, Error> {
    let listing = call(squeue("%F", true).arg(format!("--name={name}")))?;
    Ok(listing.split_whitespace().map(str::to_owned).collect())
}

fn squeue(format: &str, only_mine: bool) -> Command {
    let mut squeue = command("squeue");
    squeue.args(["--noheader", "--all", "--states=all"]);
    squeue.args(only_mine.then_some("--me"));
    squeue.arg(format!("--format={format}"));
    squeue
}

/// Whether this machine has Slurm's commands.
pub(super) fn are_installed() -> bool {
    let ended = command("squeue").arg("--version").output();
    !ended.is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// What `sbatch` made of a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Queued {
        job: String,
        cluster: Option<String>,
    },
    /// A limit on the number of jobs has been reached.
    NoRoom(Limit),
    /// The controller's answer was lost, so it may yet queue the job.
    Lost(String),
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Limit {
    /// In Slurm's words.
    pub(super) reason: String,
    /// Whether it is the controller's own, and not that of a user, an account or a QOS.
    pub(super) is_site_wide: bool,
}

impl Reply {
    pub(super) fn to(sbatch: &mut Command) -> Self {
        Self::parse(call(sbatch).map_err(|error| error.to_string()))
    }

    fn parse(printed: Result<String, String>) -> Self {
        const OWN_LIMIT: [&str; 2] = ["MaxSubmit", "GrpSubmit"];
        const SITE_LIMIT: [&str; 3] = ["queue full", "MaxJobCount", "temporarily unavailable"];
        const LOST: [&str; 4] = ["timed out", "Zero Bytes", "send failure", "receive failure"];
        let reason = match printed {
            // Some sites print a banner around the id.
            Ok(printed) => {
                let queued = printed.lines().rev().find_map(Self::queued);
                return queued.unwrap_or(Self::Lost("`sbatch` gave no job id".to_owned()));
            }
            Err(reason) => reason,
        };
        let says = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        let is_site_wide = !says(&OWN_LIMIT);
        if says(&LOST) {
            Self::Lost(reason)
        } else if says(&OWN_LIMIT) || says(&SITE_LIMIT) {
            Self::NoRoom(Limit {
                reason,
                is_site_wide,
            })
        } else {
            Self::Failed(reason)
        }
    }

    /// Reads `JOB` or `JOB;CLUSTER`.
    fn queued(line: &str) -> Option<Self> {
        let mut parts = line.trim().split(';').map(str::to_owned);
        let job = parts.next().filter(|job| job.parse::<u64>().is_ok())?;
        let cluster = parts.next();
        Some(Self::Queued { job, cluster })
    }
}

pub(super) fn cancel(job: &str, cluster: &str) -> Result<(), Error> {
    call(command("scancel").args([&format!("--clusters={cluster}"), job])).map(drop)
}

/// One of Slurm's commands, without those of the user's preferences that would hide or move our jobs.
pub(super) fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (variable, _) in env::vars_os() {
        let name = variable.to_str().unwrap_or_default();
        if name.starts_with("SQUEUE_")
            || name.starts_with("SCANCEL_")
            || CLUSTER_VARIABLES.contains(&name)
            || OVERRULED_VARIABLES.contains(&name)
        {
            command.env_remove(name);
        }
    }
    command
}

fn call(command: &mut Command) -> Result<String, Error> {
    let program = command.get_program().display().to_string();
    let ended = command.stdin(Stdio::null()).output().map_err(|error| {
        Error::Slurm(match error.kind() {
            ErrorKind::NotFound => format!("Slurm's `{program}` is not on the PATH"),
            _ => format!("Slurm's `{program}` cannot be run: {error}"),
        })
    })?;
    if !ended.status.success() {
        let message = String::from_utf8_lossy(&ended.stderr);
        return Err(Error::Slurm(format!(
            "`{program}` failed: {}",
            message.trim()
        )));
    }
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_of_a_site_holds() {
        let limits = |config| {
            let site = Site::parse(config);
            (site.array_size, site.max_tasks)
        };
        assert_eq!(limits(""), (1_001, 5_000));
        assert_eq!(limits("MaxArraySize   = 20\nMaxJobCount = 90"), (20, 45));
        assert_eq!(limits("MaxArraySize = 0\nMaxJobCount = 9000"), (0, 100));
        assert_eq!(limits("SchedulerParameters = max_array_tasks=7,a").0, 7);
        assert_eq!(limits("SchedulerParameters = a=1,max_array_tasks=7").0, 7);
    }

    #[test]
    fn a_job_id_is_found_among_banners_and_never_empty() {
        let reply = |printed: &str| Reply::parse(Ok(printed.to_owned()));
        let (job, cluster) = ("42".to_owned(), Some("west".to_owned()));
        let queued = Reply::Queued { job, cluster };
        assert_eq!(reply("Welcome\n42;west\n9 hours are left\n"), queued);
        assert!(matches!(reply(""), Reply::Lost(_)));
    }

    #[test]
    fn a_task_counts_until_it_has_ended() {
        let listing = "COMPLETED None\nPENDING None\nPENDING Priority\nSUSPENDED None\n\
                       COMPLETING None\nTIMEOUT TimeLimit\n";
        let expected = Queue {
            running: 2,
            pending: 2,
            reason: Some("Priority".to_owned()),
        };
        assert_eq!(Queue::parse(listing), expected);
    }
}
