//! `cargo xtask bench`: prints Markdown tables of measured figures beside their targets.

mod comparison;
mod earlier;
mod executable;
mod process;
mod rows;
mod turns;

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use cpu_time::ProcessTime;

use crate::workspace::{self, build_cloudlab};
use comparison::Comparison;
use comparison::seconds;
use earlier::Commit;
use executable::{Executable, is_parallel};
pub(crate) use process::Cost;
use process::Stop;
use turns::{Series, take_turns};

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// A folder that holds data/ and reference/; without it, real data is left out
    dir: Option<PathBuf>,
    /// Build this commit too, run the two in turn, and give the ratio of their times
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// Stop a run of that commit after this many CPU seconds
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = 60,
        requires = "against",
        value_parser = clap::value_parser!(u32).range(1..)
    )]
    cut_off: u32,
}

#[derive(Debug)]
pub(crate) struct Bench {
    dir: Option<PathBuf>,
    /// Built when it is first needed.
    ours: Option<Executable>,
    theirs: Option<Executable>,
    cut_off_s: u32,
    /// Of the commands since the last row.
    comparisons: Vec<Comparison>,
}

impl Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:.0} MB", seconds(self.cpu_s), self.peak_mb)
    }
}

impl Bench {
    /// A path under the folder of data and recorded results, if that was given.
    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(relative))
    }

    /// Prints one figure, which the commands since the last row gave. `target` may be empty.
    pub(crate) fn row(&mut self, what: impl Display, measured: impl Display, target: impl Display) {
        print!("| {what} | {measured} | {target} |");
        if self.theirs.is_some() {
            print!(" {} |", comparison::cell(&self.comparisons));
        }
        println!();
        self.comparisons.clear();
    }

    /// The median cost of the release build of `cloudlab`, on one thread unless `args` ask for
    /// more. The shorter it is, the more often it runs.
    pub(crate) fn command<S: AsRef<OsStr>>(&mut self, args: &[S]) -> Result<Cost> {
        self.run([args], true).map(|[cost]| cost)
    }

    /// The same for commands whose times are to be compared. They take turns.
    pub(crate) fn commands<S: AsRef<OsStr>, const N: usize>(
        &mut self,
        commands: [&[S]; N],
    ) -> Result<[Cost; N]> {
        self.run(commands, true)
    }

    /// The cost of one run, however short.
    pub(crate) fn once<S: AsRef<OsStr>>(&mut self, args: &[S]) -> Result<Cost> {
        self.run([args], false).map(|[cost]| cost)
    }

    fn run<S: AsRef<OsStr>, const N: usize>(
        &mut self,
        commands: [&[S]; N],
        repeats: bool,
    ) -> Result<[Cost; N]> {
        let commands = commands.map(|args| Vec::from_iter(args.iter().map(OsString::from)));
        let ours = match &mut self.ours {
            Some(ours) => ours,
            None => self.ours.insert(Executable::new(build_cloudlab()?)),
        };
        let mut series = Vec::new();
        for args in &commands {
            // Ours runs second, so that it is ours that leaves any files.
            if let Some(theirs) = &mut self.theirs {
                series.push(Series::new(
                    theirs.adapt(args)?,
                    Some(self.cut_off_s),
                    repeats,
                ));
            }
            series.push(Series::new(ours.adapt(args)?, None, repeats));
        }
        let ended = take_turns(series, process::measure)?;
        let mut costs = Vec::new();
        for (args, ended) in commands.iter().zip(ended.chunks(ended.len() / N)) {
            let (ours, theirs) = ended.split_last().expect("no chunk is empty");
            let ours = ours.clone().map_err(|stop| failure(args, stop))?;
            let compare = |theirs| Comparison::new(&ours, theirs, is_parallel(args));
            self.comparisons.extend(theirs.iter().cloned().map(compare));
            costs.push(ours);
        }
        Ok(costs.try_into().expect("each command has a cost"))
    }
}

fn failure(args: &[OsString], stop: Stop) -> anyhow::Error {
    let command = args.join(OsStr::new(" "));
    match stop {
        Stop::Failed(message) => anyhow!("cloudlab {} failed: {message}", command.display()),
        Stop::CutOff(_) => anyhow!("cloudlab {} was cut off", command.display()),
    }
}

/// Measures one part of an area.
pub(crate) type Measure = fn(&mut Bench) -> Result<()>;

/// A part that fails does not keep the rest from being measured.
pub(crate) fn run(options: Options, parts: &[(String, Measure)]) -> Result<()> {
    let find = |revision| Commit::find(workspace::root(), revision);
    let commit = options.against.as_deref().map(find).transpose()?;
    let theirs = commit.as_ref().map(Commit::executable).transpose()?;
    let mut bench = Bench {
        dir: options.dir,
        ours: None,
        theirs: theirs.map(Executable::new),
        cut_off_s: options.cut_off,
        comparisons: Vec::new(),
    };
    let (heading, rule) = match &commit {
        Some(commit) => (format!(" {} / now |", commit.short_hash()), "---|"),
        None => (String::new(), ""),
    };
    let mut failed = Vec::new();
    for (name, measure) in parts {
        println!("\n## {name}\n\n| What | Measured | Target |{heading}\n|---|---|---|{rule}");
        let began = Instant::now();
        if let Err(error) = measure(&mut bench) {
            eprintln!("{name}: {error:#}");
            failed.push(&**name);
            bench.comparisons.clear();
        }
        eprintln!("{name} took {:.0} s", began.elapsed().as_secs_f64());
    }
    ensure!(failed.is_empty(), "not measured: {}", failed.join(", "));
    Ok(())
}

/// The median CPU seconds of `repeats` calls of `work`.
pub(crate) fn cpu_seconds<T>(repeats: usize, mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let time = |_| {
        let start = ProcessTime::now();
        std::hint::black_box(work()?);
        Ok(start.elapsed().as_secs_f64())
    };
    let mut times: Vec<f64> = (0..repeats).map(time).collect::<Result<_>>()?;
    ensure!(!times.is_empty(), "nothing was measured");
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}
