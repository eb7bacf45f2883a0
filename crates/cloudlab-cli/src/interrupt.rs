//! Ctrl-C ends a command at once, whatever it is in the middle of, unless that is writing results.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use indicatif::{ProgressBar, WeakProgressBar};

use crate::failure::print_message;

static STATE: Mutex<State> = Mutex::new(State {
    farewell: "",
    bar: None,
});

pub(crate) struct State {
    /// What has become of the work.
    farewell: &'static str,
    bar: Option<WeakProgressBar>,
}

/// From now, Ctrl-C clears the progress bar and says `farewell` before it ends the process.
pub(crate) fn listen(farewell: &'static str) {
    static LISTENING: Once = Once::new();
    hold().farewell = farewell;
    // Without a listener Ctrl-C still ends the process, and the results are safe from that too.
    LISTENING.call_once(|| drop(start_listener()));
}

/// Has Ctrl-C clear this bar.
pub(crate) fn clears(bar: &ProgressBar) {
    hold().bar = Some(bar.downgrade());
}

/// Ctrl-C waits for as long as this is kept. A second one does not.
pub(crate) fn hold() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl State {
    pub(crate) fn set_farewell(&mut self, farewell: &'static str) {
        self.farewell = farewell;
    }

    #[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has a listener"))]
    fn say_farewell(&self) {
        if let Some(bar) = self.bar.as_ref().and_then(WeakProgressBar::upgrade) {
            bar.finish_and_clear();
        }
        print_message(&format!("Interrupted. {}", self.farewell));
    }
}

/// The process ends by the signal itself, so that a shell's loop around the command ends too.
#[cfg(unix)]
fn start_listener() -> std::io::Result<()> {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use signal_hook::consts::SIGINT;
    use signal_hook::{flag, iterator::Signals, low_level};

    let (sender, receiver) = std::sync::mpsc::channel::<Signals>();
    std::thread::Builder::new().spawn(move || {
        if (receiver.recv()).is_ok_and(|mut signals| signals.forever().next().is_some()) {
            let state = hold();
            state.say_farewell();
            let _ = low_level::emulate_default_handler(SIGINT);
        }
    })?;
    drop(sender.send(Signals::new([SIGINT])?));
    let is_second = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, Arc::clone(&is_second))?;
    flag::register(SIGINT, is_second).map(drop)
}

#[cfg(not(unix))]
fn start_listener() -> std::io::Result<()> {
    Ok(())
}
