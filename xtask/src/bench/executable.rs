//! A build of `cloudlab`, which may be too old to have `--threads`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::process::Stop;

const THREADS: &str = "--threads";

#[derive(Debug)]
pub(super) struct Executable {
    path: PathBuf,
    /// Whether each subcommand that has been asked takes [`THREADS`].
    takes_threads: BTreeMap<OsString, bool>,
}

impl Executable {
    pub(super) fn new(path: PathBuf) -> Self {
        let takes_threads = BTreeMap::new();
        Self {
            path,
            takes_threads,
        }
    }

    /// The command line that runs this build on one thread, unless `args` ask for more.
    pub(super) fn adapt(&mut self, args: &[OsString]) -> Result<Result<Vec<OsString>, Stop>> {
        let subcommand = args.first().context("a benchmark has no command")?;
        if !self.takes_threads.contains_key(subcommand) {
            let help = Command::new(&self.path)
                .arg(subcommand)
                .arg("--help")
                .output();
            let help = help.with_context(|| format!("cannot run {}", self.path.display()))?;
            let takes = String::from_utf8_lossy(&help.stdout).contains(THREADS);
            self.takes_threads.insert(subcommand.clone(), takes);
        }
        let args = with_threads(args, self.takes_threads[subcommand]);
        Ok(args.map(|args| [vec![self.path.clone().into()], args].concat()))
    }
}

/// Whether the arguments ask for more than one thread.
pub(super) fn is_parallel(args: &[OsString]) -> bool {
    (args.windows(2)).any(|pair| pair[0] == THREADS && pair[1] != "1")
}

/// A subcommand that lacks the flag has one thread.
fn with_threads(args: &[OsString], takes_threads: bool) -> Result<Vec<OsString>, Stop> {
    let mut adapted = args.to_vec();
    match (args.iter().position(|arg| arg == THREADS), takes_threads) {
        (None, true) => adapted.extend([THREADS.into(), "1".into()]),
        (Some(_), false) if is_parallel(args) => {
            return Err(Stop::Failed(format!("it has no {THREADS}")));
        }
        (Some(at), false) => drop(adapted.drain(at..at + 2)),
        _ => {}
    }
    Ok(adapted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn a_build_is_given_threads_only_if_it_takes_them() {
        for (given, takes, adapted) in [
            ("jobs", true, Some("jobs --threads 1")),
            ("jobs", false, Some("jobs")),
            ("jobs --threads 2", true, Some("jobs --threads 2")),
            ("jobs --threads 1 --json", false, Some("jobs --json")),
            ("jobs --threads 2", false, None),
        ] {
            assert_eq!(with_threads(&words(given), takes).ok(), adapted.map(words));
        }
    }
}
