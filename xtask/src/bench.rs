//! `cargo xtask bench`: prints Markdown tables of measured figures beside their targets.

use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use tempfile::NamedTempFile;

use crate::workspace::build_cloudlab;

#[derive(Debug)]
pub(crate) struct Bench {
    dir: Option<PathBuf>,
    executable: Option<PathBuf>,
}

/// What one whole process cost.
#[derive(Clone, Debug)]
pub(crate) struct Cost {
    /// User and system time together.
    pub(crate) cpu_s: f64,
    pub(crate) wall_s: f64,
    pub(crate) peak_mb: f64,
    pub(crate) output: String,
}

impl Bench {
    /// A path under the folder of data and recorded results, if that was given.
    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(relative))
    }

    /// Prints one figure. `target` may be empty.
    pub(crate) fn row(&self, what: impl Display, measured: impl Display, target: impl Display) {
        println!("| {what} | {measured} | {target} |");
    }

    /// Runs the release build of `cloudlab` `repeats` times, and gives the run of median CPU time.
    pub(crate) fn command<S: AsRef<OsStr>>(&mut self, repeats: usize, args: &[S]) -> Result<Cost> {
        let executable = match &self.executable {
            Some(executable) => executable,
            None => self.executable.insert(build_cloudlab()?),
        };
        let costs = (0..repeats).map(|_| measure(executable, args));
        median_by(costs.collect::<Result<_>>()?, |cost| cost.cpu_s)
    }
}

/// Measures one area.
pub(crate) type Measure = fn(&mut Bench) -> Result<()>;

pub(crate) fn run(dir: Option<PathBuf>, areas: &[(&str, Measure)]) -> Result<()> {
    let executable = None;
    let mut bench = Bench { dir, executable };
    for (name, measure) in areas {
        println!("\n## {name}\n\n| What | Measured | Target |\n|---|---|---|");
        measure(&mut bench)?;
    }
    Ok(())
}

/// The median CPU seconds of `repeats` calls of `work`.
pub(crate) fn cpu_seconds<T>(repeats: usize, mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let time = |_| {
        let start = ProcessTime::now();
        std::hint::black_box(work()?);
        Ok(start.elapsed().as_secs_f64())
    };
    median_by((0..repeats).map(time).collect::<Result<_>>()?, |s| *s)
}

fn median_by<T>(mut items: Vec<T>, key: impl Fn(&T) -> f64) -> Result<T> {
    ensure!(!items.is_empty(), "nothing was measured");
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
    Ok(items.swap_remove(items.len() / 2))
}

/// Bash's `time` has milliseconds but no memory, and GNU time the reverse, so one runs the other.
fn measure<S: AsRef<OsStr>>(executable: &Path, args: &[S]) -> Result<Cost> {
    let memory = NamedTempFile::new()?;
    let ended = Command::new("time")
        .args(["--format=%M", "--output"])
        .arg(memory.path())
        .args(["bash", "-c", r#"TIMEFORMAT="%U %S %R"; time "$@""#, "bash"])
        .arg(executable)
        .args(args)
        .env("LC_ALL", "C")
        .output()
        .context("the benchmarks need GNU time and bash")?;
    let message = String::from_utf8_lossy(&ended.stderr);
    ensure!(ended.status.success(), "cloudlab failed: {message}");
    let mut times = message.lines().last().unwrap_or_default().split(' ');
    let mut next = || {
        anyhow::Ok(
            times
                .next()
                .context("no time was printed")?
                .parse::<f64>()?,
        )
    };
    let peak_kib: f64 = std::fs::read_to_string(memory.path())?.trim().parse()?;
    Ok(Cost {
        cpu_s: next()? + next()?,
        wall_s: next()?,
        peak_mb: peak_kib * 1024.0 / 1e6,
        output: String::from_utf8(ended.stdout)?,
    })
}
