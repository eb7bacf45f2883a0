//! Why a run did not happen.

use std::fmt::Display;
use std::path::{Path, PathBuf};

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
}

impl Error {
    /// An [`Error::Input`].
    pub fn input(path: impl AsRef<Path>, cause: impl Display) -> Self {
        let (path, cause) = (path.as_ref().to_owned(), cause.to_string());
        Self::Input { path, cause }
    }

    /// An [`Error::Setting`].
    pub fn setting(key: impl Into<String>, cause: impl Display) -> Self {
        let (key, cause) = (key.into(), cause.to_string());
        Self::Setting { key, cause }
    }

    /// An [`Error::Failed`].
    pub fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }

    /// Whether the remedy is to change a file or a setting.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Failed(_))
    }
}

/// Says that `name` is none of the `known` names of a `what`, and suggests the nearest.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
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
