//! Running one scenario, and giving out its results.

use std::path::PathBuf;

use cloudlab::{Registry, Runner, Scenario};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::common::CommonOptions;
use crate::out_dir::OutDir;
use crate::{Failure, print};

const PROGRESS_STEPS: u64 = 1000;

// The options of every command that runs a scenario.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Common options")]
pub(crate) struct Options {
    #[command(flatten)]
    common: CommonOptions,
    /// Write results.json, scenario.toml, report.html, the tables and the charts here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Options {
    pub(crate) fn execute(
        self,
        mut scenario: Scenario,
        registry: &Registry,
    ) -> Result<(), Failure> {
        for assignment in self.common.assignments() {
            scenario = scenario.with_assignment(&assignment)?;
        }
        let out = self.out.map(OutDir::check).transpose()?;

        let bar = progress_bar(PROGRESS_STEPS, "{msg} {wide_bar} {percent:>3} %");
        let show = |label: &str, share: f64| {
            bar.set_position((share * PROGRESS_STEPS as f64) as u64);
            if bar.message() != label {
                bar.set_message(label.to_owned());
            }
        };
        let outcome = Runner::new(registry)
            .with_detail(out.is_some())
            .with_progress(&show)
            .run(&scenario)?;
        drop(bar);

        let report = out.map(|out| out.write(&outcome)).transpose()?;
        if self.common.json {
            return print(outcome.to_json());
        }
        let pointer = report.map(|path| format!("\nReport: {}\n", path.display()));
        print(cloudlab_report::outcome_text(&outcome) + &pointer.unwrap_or_default())
    }
}

/// A bar on standard error, if that is a terminal, which clears itself when dropped.
pub(crate) fn progress_bar(length: u64, template: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    ProgressBar::new(length)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
