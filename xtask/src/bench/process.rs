//! What a whole process costs.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Its arguments are the cut-off, the number of runs, and the command. Only the last run prints.
const SCRIPT: &str = r#"
[ "$1" = none ] || ulimit -t "$1"
runs=$2; shift 2
repeat() { while ((--runs)); do "$@" >/dev/null || return; done; "$@"; }
TIMEFORMAT=$'\n%3U %3S %3R'; time repeat "$@"
"#;

/// What one run cost.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cost {
    /// User and system time together.
    pub(crate) cpu_s: f64,
    pub(crate) wall_s: f64,
    pub(crate) peak_mb: f64,
    pub(crate) output: String,
}

/// Why a command has no cost.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stop {
    /// With what it printed.
    Failed(String),
    /// After so many CPU seconds.
    CutOff(u32),
}

pub(super) type Ended = Result<Cost, Stop>;

/// Runs of one command in a row, which are timed together.
#[derive(Debug)]
pub(super) struct Batch<'a> {
    /// The executable, and then its arguments.
    pub(super) line: &'a [OsString],
    pub(super) runs: u32,
    /// The CPU seconds after which a run is stopped.
    pub(super) cut_off_s: Option<u32>,
}

/// The mean of a batch. Bash's `time` has milliseconds but no memory, and GNU time the reverse, so
/// one runs the other.
pub(super) fn measure(batch: &Batch<'_>) -> Result<Ended> {
    let memory = NamedTempFile::new()?;
    let cut_off = (batch.cut_off_s).map_or("none".to_owned(), |seconds| seconds.to_string());
    let ended = Command::new("time")
        .args(["--format=%M", "--output"])
        .arg(memory.path())
        .args(["bash", "-c", SCRIPT, "bash", &cut_off])
        .arg(batch.runs.to_string())
        .args(batch.line)
        .env("LC_ALL", "C")
        .output()
        .context("the benchmarks need GNU time and bash")?;
    let printed = String::from_utf8_lossy(&ended.stderr);
    let (message, [user_s, system_s, wall_s]) =
        times(&printed).with_context(|| format!("no time was printed: {printed}"))?;
    let cpu_s = user_s + system_s;
    if !ended.status.success() {
        // The kernel counts in ticks, so it may stop a run a little before the limit.
        let reached = |&limit: &u32| cpu_s > 0.9 * f64::from(limit) && message.contains("Killed");
        return Ok(Err(match batch.cut_off_s.filter(reached) {
            Some(limit) => Stop::CutOff(limit),
            None if message.is_empty() => Stop::Failed(ended.status.to_string()),
            None => Stop::Failed(message.to_owned()),
        }));
    }
    let peak_kib: f64 = std::fs::read_to_string(memory.path())?.trim().parse()?;
    Ok(Ok(Cost {
        cpu_s: cpu_s / f64::from(batch.runs),
        wall_s: wall_s / f64::from(batch.runs),
        peak_mb: peak_kib * 1024.0 / 1e6,
        output: String::from_utf8(ended.stdout)?,
    }))
}

/// What the command printed, and the three times on the last line.
fn times(printed: &str) -> Option<(&str, [f64; 3])> {
    let (message, line) = printed.trim_end().rsplit_once('\n')?;
    let times: Option<Vec<f64>> = line.split(' ').map(|time| time.parse().ok()).collect();
    Some((message.trim(), times?.try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `None` where the benchmarks could not run either.
    fn shell(script: &str, runs: u32, cut_off_s: Option<u32>) -> Option<Ended> {
        let version = Command::new("time").arg("--version").output();
        version.ok().filter(|it| it.status.success())?;
        let batch = Batch {
            line: &["sh".into(), "-c".into(), script.into()],
            runs,
            cut_off_s,
        };
        Some(measure(&batch).unwrap())
    }

    #[test]
    fn a_batch_gives_the_output_of_its_last_run() {
        let file = NamedTempFile::new().unwrap();
        let script = format!("printf x >>'{0}'; cat '{0}'", file.path().display());
        if let Some(ended) = shell(&script, 3, None) {
            assert_eq!(ended.unwrap().output, "xxx");
        }
    }

    #[test]
    fn a_failure_is_told_from_a_run_that_is_cut_off() {
        if let Some(ended) = shell("printf 'no such flag' >&2; exit 2", 3, Some(1)) {
            assert_eq!(ended, Err(Stop::Failed("no such flag".into())));
        }
        if let Some(ended) = shell("while :; do :; done", 1, Some(1)) {
            assert_eq!(ended, Err(Stop::CutOff(1)));
        }
    }
}
