//! What a user who waits may want to be told.

use std::fmt;
use std::path::Path;

/// Something that is known before a scenario has ended. No result depends on these.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// A large input is being read.
    #[non_exhaustive]
    Reading {
        /// The file or folder.
        path: &'a Path,
        /// How much of it has been read, from 0 to 1.
        share: f64,
    },
    /// A run is heading for minutes.
    #[non_exhaustive]
    Slow {
        /// The run's label.
        run: &'a str,
        /// Why, and what would be quicker.
        note: &'a str,
    },
}

/// Who is given each [`Notice`], from any thread. By default nobody is.
#[derive(Clone, Copy)]
pub struct Listener<'a>(pub &'a (dyn Fn(Notice) + Sync));

impl Default for Listener<'_> {
    fn default() -> Self {
        Self(&|_| {})
    }
}

impl fmt::Debug for Listener<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").finish_non_exhaustive()
    }
}
