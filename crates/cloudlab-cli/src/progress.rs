//! What a long command shows on standard error while it works.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cloudlab::Notice;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::failure::{print_message, printable};
use crate::interrupt;

const STEPS: u64 = 10_000;
const COUNTED: &str = "{msg} {wide_bar} {percent:>3} %, {eta} left";
const UNCOUNTED: &str = "{msg}, {elapsed}";
/// The clock moves this often, even through one long step.
const REDRAW: Duration = Duration::from_millis(250);

/// The progress of one scenario, through its stages.
pub(crate) struct Progress {
    bar: ProgressBar,
    stage: Mutex<Stage>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Uncounted,
    Reading,
    Running,
}

impl Progress {
    pub(crate) fn new() -> Self {
        Self {
            bar: bar(STEPS, UNCOUNTED).with_message("Preparing"),
            stage: Mutex::new(Stage::Uncounted),
        }
    }

    pub(crate) fn running(&self, label: &str, share: f64) {
        match share < 1.0 {
            true => self.show(Stage::Running, || label.to_owned(), share),
            false => self.uncounted("Summing up"),
        }
    }

    pub(crate) fn uncounted(&self, what: &str) {
        self.show(Stage::Uncounted, || what.to_owned(), 0.0);
    }

    pub(crate) fn notice(&self, notice: Notice) {
        match notice {
            Notice::Reading { path, share, .. } if share < 1.0 => {
                let name = path.file_name().unwrap_or(path.as_os_str());
                self.show(
                    Stage::Reading,
                    || format!("Reading {}", name.display()),
                    share,
                );
            }
            Notice::Reading { .. } => self.uncounted("Preparing"),
            Notice::Slow { note, .. } => {
                self.bar.suspend(|| print_message(&format!("Note: {note}")))
            }
            _ => {}
        }
    }

    fn show(&self, stage: Stage, message: impl FnOnce() -> String, share: f64) {
        if self.bar.is_hidden() {
            return;
        }
        let mut present = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *present, stage) != stage {
            let template = if stage == Stage::Uncounted {
                UNCOUNTED
            } else {
                COUNTED
            };
            self.bar.set_style(style(template));
            self.bar.set_position(0);
            self.bar.reset_eta();
        }
        self.bar.set_position((share * STEPS as f64) as u64);
        let message = printable(&message());
        if self.bar.message() != message {
            self.bar.set_message(message);
        }
    }
}

/// A bar on standard error, if that is a terminal, which clears itself when dropped.
pub(crate) fn bar(length: u64, template: &'static str) -> ProgressBar {
    let bar = ProgressBar::new(length)
        .with_style(style(template))
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(REDRAW);
        interrupt::clears(&bar);
    }
    bar
}

fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a valid template")
}
