//! How the command ends when it cannot finish.

use std::io::{self, Write};
use std::path::Path;

/// Why a command could not finish.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The remedy is to change an argument or a file.
    #[error("{0}")]
    BadInput(String),
    /// Anything else.
    #[error("{0}")]
    Other(String),
}

impl Failure {
    pub(crate) fn writing(path: impl AsRef<Path>, error: io::Error) -> Self {
        Self::Other(format!("cannot write {}: {error}", path.as_ref().display()))
    }

    /// Prints the message, and gives the exit status.
    pub(crate) fn report(&self) -> u8 {
        print_message(&format!("error: {self}"));
        match self {
            Self::BadInput(_) => 2,
            Self::Other(_) => 1,
        }
    }
}

/// Writes a line to standard error.
pub(crate) fn print_message(message: &str) {
    // If standard error is closed, the status is all that is left to give.
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

/// A message may quote a user's file, which must not steer the terminal.
pub(crate) fn printable(message: &str) -> String {
    message.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl From<cloudlab_study::Error> for Failure {
    fn from(error: cloudlab_study::Error) -> Self {
        let remedy = match error {
            cloudlab_study::Error::Stale { .. } => {
                "\nGive --out another folder, or add --restart to discard them."
            }
            cloudlab_study::Error::Io { .. } => {
                "\nThe finished runs are kept; the same command goes on from them."
            }
            _ => "",
        };
        match error.is_bad_input() {
            true => Self::BadInput(format!("{error}{remedy}")),
            false => Self::Other(format!("{error}{remedy}")),
        }
    }
}

impl From<cloudlab::Error> for Failure {
    fn from(error: cloudlab::Error) -> Self {
        match error.is_bad_input() {
            true => Self::BadInput(error.to_string()),
            false => Self::Other(error.to_string()),
        }
    }
}
