//! How many runs have ended.

use serde::Serialize;

/// How far a sweep has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// The runs of the study.
    pub total: usize,
    /// Those that have results.
    pub done: usize,
    /// Those that ended in an error or a panic.
    pub failed: usize,
}

impl Counts {
    pub(crate) fn none_of(total: usize) -> Self {
        let (done, failed) = (0, 0);
        Self {
            total,
            done,
            failed,
        }
    }

    /// The runs that have yet to be made.
    pub fn missing(&self) -> usize {
        self.total - self.done - self.failed
    }
}
