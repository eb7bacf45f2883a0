//! `cloudlab sweep`.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread::available_parallelism;

use cloudlab::{Registry, Runner};
use cloudlab_report::StudyReport;
use cloudlab_study::{Counts, Results, SlurmEvent, Study, Sweep, Waiting};
use indicatif::ProgressBar;

use crate::common::CommonOptions;
use crate::execute::progress_bar;
use crate::failure::print_message;
use crate::out_dir::{Contents, Inputs, OutDir, REPORT, SWEEP_FILES};
use crate::{Failure, print, print_with};

const MAX_THREADS: i64 = 4_096;

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("assignments", |arg| arg.help("Set a key of the study's scenario")),
    mut_arg("seed", |arg| arg.help("The first seed [default: the scenario's]")),
    mut_arg("json", |arg| arg.help("Print every run as JSON"))
)]
pub(crate) struct Arguments {
    /// A TOML file, as `cloudlab new study` prints
    study: PathBuf,
    /// Keep the runs here, and write runs.csv, summary.csv, ranking.csv, results.json and
    /// report.html. The same command resumes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many runs to make at once on this machine [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Make the runs on Slurm, as the `slurm` table of the study asks
    #[arg(long)]
    slurm: bool,
    /// Return once the tasks are submitted; the same command collects them later
    #[arg(long, requires = "slurm")]
    detach: bool,
    /// Make no run, and write the results of those that have finished
    #[arg(long, conflicts_with_all = ["slurm", "restart"])]
    collect: bool,
    /// Discard the runs in the folder, and start again
    #[arg(long)]
    restart: bool,
    #[command(flatten)]
    common: CommonOptions,
}

impl Arguments {
    pub(crate) fn execute(self, registry: &Registry) -> Result<(), Failure> {
        let mut study = Study::load(&self.study)?;
        for assignment in self.common.assignments() {
            study = study.with_assignment(&assignment)?;
        }
        let inputs = Inputs::new(study.paths());
        let out = OutDir::check_for_sweep(self.out.clone(), &inputs)?;
        if self.collect {
            let mut sweep = Sweep::load(&self.out)?;
            sweep.adopt(&study)?;
            return self.give_results(&sweep, &out);
        }

        let runner = Runner::new(registry).with_detail(false);
        let study = study.with_periods(&runner)?;
        study.check(&runner)?;
        let mut sweep = match self.restart {
            true => Sweep::restart(&study, &self.out)?,
            false => Sweep::open(&study, &self.out)?,
        };
        match sweep.counts() {
            // Files of an earlier study must not be taken for this one's if it is stopped.
            Counts { done: 0, .. } => out.replace(&BTreeMap::new(), &inputs)?,
            Counts { done, total, .. } => {
                print_message(&format!("Keeping {done} of {total} runs."))
            }
        }
        if !self.slurm {
            self.run_here(&mut sweep, &runner)?;
        } else if !self.run_on_slurm(&mut sweep)? {
            print_message("The same command collects the results, or submits what is missing.");
            return Ok(());
        }
        drop(runner);
        self.give_results(&sweep, &out)
    }

    fn run_here(&self, sweep: &mut Sweep, runner: &Runner) -> Result<(), Failure> {
        let threads = self.threads.and_then(|n| NonZero::new(n.into()));
        let threads = threads.or(available_parallelism().ok());
        let bar = bar_for(sweep.counts());
        let progress = |_| bar.inc(1);
        Ok(sweep.run(runner, threads.unwrap_or(NonZero::<usize>::MIN), &progress)?)
    }

    /// Gives whether every run has ended.
    fn run_on_slurm(&self, sweep: &mut Sweep) -> Result<bool, Failure> {
        let bar = bar_for(sweep.counts());
        let say = |message: String| bar.suspend(|| print_message(&message));
        let mut on_event = |event| match event {
            SlurmEvent::Submitted { job, tasks, .. } => {
                say(format!("Submitted job {job}; tasks: {tasks}."));
            }
            SlurmEvent::Resubmitting { runs, .. } => say(format!("Runs still missing: {runs}.")),
            SlurmEvent::Limited { reason, .. } => say(reason),
            SlurmEvent::QueueFull => say("Slurm's queue is full; waiting for room.".to_owned()),
            SlurmEvent::Queued {
                counts,
                running,
                pending,
                reason,
                ..
            } => {
                let reason = reason.map(|why| format!(" ({why})")).unwrap_or_default();
                let tasks = format!("tasks: {running} running, {pending} waiting{reason}");
                if self.detach {
                    say(format!(
                        "{} of {} runs done; {tasks}.",
                        counts.done, counts.total
                    ));
                }
                bar.set_position((counts.done + counts.failed) as u64);
                bar.set_message(format!("; {tasks}"));
            }
            _ => {}
        };
        let waiting = match self.detach {
            true => Waiting::Detach,
            false => Waiting::Follow,
        };
        Ok(sweep.run_on_slurm(waiting, &mut on_event)?)
    }

    fn give_results(&self, sweep: &Sweep, out: &OutDir) -> Result<(), Failure> {
        let results = sweep.results()?;
        let report = report(&results, &self.out)?;
        let contents: [Contents; 5] = [
            Box::new(|file| results.write_runs(file)),
            Box::new(|file| results.write_summary(file)),
            Box::new(|file| results.write_ranking(file)),
            Box::new(|file| results.write_json(file)),
            Box::new(|file| file.write_all(report.to_html().as_bytes())),
        ];
        let files = SWEEP_FILES.map(String::from).into_iter().zip(contents);
        let inputs = Inputs::new(results.inputs().map(|input| &input.path));
        out.replace(&files.collect(), &inputs)?;
        match self.common.json {
            true => print_with(|output| results.write_json(output))?,
            false => {
                let page = self.out.join(REPORT);
                print(format!(
                    "{}\nReport: {}\n",
                    report.to_text(),
                    page.display()
                ))?;
            }
        }
        check_complete(&results)
    }
}

/// Prints the results in a sweep's folder.
pub(crate) fn show(folder: &Path) -> Result<(), Failure> {
    let sweep = Sweep::load(folder)?;
    print(report(&sweep.results()?, folder)?.to_text())
}

fn report<'a>(results: &'a Results, folder: &Path) -> Result<StudyReport<'a>, Failure> {
    let unreadable = |error: io::Error| Failure::Other(format!("{}: {error}", folder.display()));
    StudyReport::new(results).map_err(unreadable)
}

fn bar_for(counts: Counts) -> ProgressBar {
    const TEMPLATE: &str = "{wide_bar} {human_pos} of {human_len} runs, {eta} left{msg}";
    let bar = progress_bar(counts.total as u64, TEMPLATE);
    bar.set_position(counts.done as u64);
    bar.reset_eta();
    bar
}

fn check_complete(results: &Results) -> Result<(), Failure> {
    let Counts { total, failed, .. } = results.counts;
    let Some(first) = results.faults.first() else {
        return match results.counts.missing() {
            0 => Ok(()),
            missing => Err(Failure::Other(format!(
                "{missing} of {total} runs have yet to be made"
            ))),
        };
    };
    let message = format!(
        "{failed} of {total} runs failed, and runs.csv has each cause. The first ({}): {}",
        first.first, first.cause
    );
    match failed == total && results.faults.iter().all(|fault| fault.is_bad_input) {
        true => Err(Failure::BadInput(message)),
        false => Err(Failure::Other(message)),
    }
}
