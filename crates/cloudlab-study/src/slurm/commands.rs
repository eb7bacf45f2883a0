//! Slurm's own commands, and what they print.

use std::io::ErrorKind;
use std::process::{Command, Stdio};

use crate::Error;

/// More tasks than this gain little, and burden a shared controller.
const USUAL_MAX_TASKS: usize = 5_000;
/// Where arrays are disabled, each task costs a call of `sbatch`.
const MAX_SINGLE_JOBS: usize = 100;

/// What the site allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Site {
    /// The most tasks in one array; 0 if arrays are disabled.
    pub(super) array_size: usize,
    /// The most tasks to queue at once, unless the study says otherwise.
    pub(super) max_tasks: usize,
}

impl Site {
    pub(super) fn ask() -> Result<Self, Error> {
        Ok(Self::parse(&call(
            Command::new("scontrol").args(["show", "config"]),
        )?))
    }

    fn parse(config: &str) -> Self {
        let number = |name: &str| {
            let mut settings = config.lines().flat_map(|line| {
                let parts = line.strip_prefix("SchedulerParameters");
                let parts = parts.map_or(line, |rest| rest.trim_start_matches([' ', '=']));
                parts.split(',').filter_map(|part| part.split_once('='))
            });
            let (_, value) = settings.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
            value.trim().parse::<usize>().ok()
        };
        let array_size = number("MaxArraySize").unwrap_or(1_001);
        let array_size = array_size.min(number("max_array_tasks").unwrap_or(array_size));
        let most = match array_size {
            0 => MAX_SINGLE_JOBS,
            _ => USUAL_MAX_TASKS,
        };
        // Every user's jobs count towards MaxJobCount.
        let max_tasks = number("MaxJobCount").map_or(most, |count| (count / 2).clamp(1, most));
        Self {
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
    pub(super) fn ask(name: &str) -> Result<Self, Error> {
        let mut squeue = Command::new("squeue");
        // A user's preferences for the command could hide our jobs.
        let variables = std::env::vars_os().map(|(variable, _)| variable);
        for variable in variables.filter(|v| v.as_encoded_bytes().starts_with(b"SQUEUE_")) {
            squeue.env_remove(variable);
        }
        squeue.args(["--noheader", "--all", "--array", "--states=all"]);
        squeue.args(["--format=%T %r", &format!("--name={name}")]);
        Ok(Self::parse(&call(&mut squeue)?))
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

/// Whether this machine has Slurm's commands.
pub(super) fn are_installed() -> bool {
    let ended = Command::new("squeue").arg("--version").output();
    !ended.is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// Runs `sbatch`, and gives the id of the job; or nothing, if the queue has no room for it now.
pub(super) fn submit(sbatch: &mut Command) -> Result<Option<String>, Error> {
    const NO_ROOM: [&str; 4] = [
        "MaxSubmit",
        "GrpSubmit",
        "queue full",
        "Resource temporarily unavailable",
    ];
    match call(sbatch) {
        // Some sites print a banner before the id, and the cluster's name after it.
        Ok(printed) => {
            let last = printed.lines().last().unwrap_or_default();
            Ok(last.split(';').next().map(str::to_owned))
        }
        Err(error) if NO_ROOM.iter().any(|s| error.to_string().contains(s)) => Ok(None),
        Err(error) => Err(error),
    }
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
