//! Long work on a thread of its own, while the caller's thread shows progress and hears Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::error::CloudlabError;

/// Between looks at signals and progress.
pub(crate) const PAUSE: Duration = Duration::from_millis(50);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Work under way. If this is dropped, the work goes on unseen, so cancel it first.
pub(crate) struct Background<T>(Mutex<mpsc::Receiver<PyResult<T>>>);

impl<T: Send + 'static> Background<T> {
    pub(crate) fn start(work: impl FnOnce() -> T + Send + 'static) -> PyResult<Self> {
        let (sender, receiver) = mpsc::channel();
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || drop(sender.send(without_panic(work))))?;
        Ok(Self(Mutex::new(receiver)))
    }

    /// Waits for the work with the interpreter released, and calls `meanwhile` now and then, and at
    /// the end. Fails at once if that does, or a signal's handler.
    pub(crate) fn wait(
        &self,
        py: Python<'_>,
        mut meanwhile: impl FnMut() -> PyResult<()>,
    ) -> PyResult<T> {
        loop {
            let answer = py.detach(|| lock(&self.0).recv_timeout(PAUSE));
            py.check_signals()?;
            meanwhile()?;
            match answer {
                Ok(ended) => return ended,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(CloudlabError::new_err("the work has ended already"));
                }
            }
        }
    }

    /// Waits for work that has been cancelled to let go of what it holds.
    pub(crate) fn wind_down(self, py: Python<'_>) {
        drop(self.wait(py, || Ok(())));
    }
}

/// Gives a panic as an exception that `except Exception` catches.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        CloudlabError::new_err(format!("panicked: {}", message.unwrap_or("no message")))
    })
}

/// Nothing that we keep behind a lock is left half-changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
