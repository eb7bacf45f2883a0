//! Why a run did not happen.

use std::fmt::{self, Display};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cloud_types::Time;
use itertools::Itertools;

/// Why a policy could not be built, or cannot go on. Any error converts to it with `?`, and so does
/// text.
pub type PolicyError = Box<dyn std::error::Error + Send + Sync>;

/// Why a scenario could not be read or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing or holds something wrong.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Input {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong, starting with the line where there is one.
        cause: String,
    },
    /// A setting that did not come from a file is wrong.
    #[error("`{key}`: {cause}")]
    #[non_exhaustive]
    Setting {
        /// The setting's key, such as `fleet[0].count`.
        key: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The input was sound, but the run failed.
    #[error("{0}")]
    Failed(String),
    /// A policy [reported](crate::ErrorReporter) that it cannot go on.
    #[error("under {run}, the policy `{policy}` failed at {time} of simulated time: {cause}")]
    #[non_exhaustive]
    Policy {
        /// The name that the policy was registered under.
        policy: String,
        /// The label of the run.
        run: String,
        /// The time on the run's clock.
        time: Time,
        /// What the policy reported.
        cause: ReportedError,
    },
    /// The run was [cancelled](crate::CancelToken).
    #[error("the run was cancelled")]
    Cancelled,
}

/// The error that a policy reported. Two are equal if their messages are.
#[derive(Clone, Debug)]
pub struct ReportedError(Arc<AssertUnwindSafe<PolicyError>>);

impl ReportedError {
    pub(crate) fn new(error: PolicyError) -> Self {
        Self(Arc::new(AssertUnwindSafe(error)))
    }

    /// The policy's own error, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.downcast_ref()
    }
}

impl Display for ReportedError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PartialEq for ReportedError {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for ReportedError {}

impl Error {
    /// An [`Error::Input`].
    pub fn input(path: impl AsRef<Path>, cause: impl Display) -> Self {
        let (path, cause) = (path.as_ref().to_owned(), briefly(cause));
        Self::Input { path, cause }
    }

    /// An [`Error::Setting`].
    pub fn setting(key: impl Into<String>, cause: impl Display) -> Self {
        let (key, cause) = (key.into(), briefly(cause));
        Self::Setting { key, cause }
    }

    /// An [`Error::Failed`].
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(briefly(cause))
    }

    /// Whether the remedy is to change a file or a setting.
    pub fn is_bad_input(&self) -> bool {
        matches!(self, Self::Input { .. } | Self::Setting { .. })
    }
}

/// A message with its extreme numbers in the form `1e308`, since Rust writes out every zero.
fn briefly(cause: impl Display) -> String {
    const ZEROS: &str = "000000000000000000";
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut message = String::new();
    for (_, piece) in &cause.to_string().chars().chunk_by(|&c| is_numeric(c)) {
        let piece: String = piece.collect();
        match piece.parse::<f64>() {
            Ok(number) if piece.contains(ZEROS) && number.is_normal() => {
                message += &format!("{number:e}")
            }
            _ => message += &piece,
        }
    }
    message
}

/// Says that `name` is none of the `known` names of a `what`, and suggests the nearest.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const ALIKE: f64 = 0.75;
    let known: Vec<&str> = known.into_iter().collect();
    if known.is_empty() {
        return format!("unknown {what} `{name}`; there are none");
    }
    let typed = name.to_lowercase();
    let suggestion = known
        .iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, candidate), candidate))
        .filter(|(likeness, _)| *likeness > ALIKE)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(".".to_owned(), |(_, near)| {
            format!("; did you mean `{near}`?")
        });
    let choices = known.join(", ");
    format!("unknown {what} `{name}`{suggestion} The choices are: {choices}")
}
