//! Why a sweep could not go on. A run that fails is a result, not an error.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why a study could not be read, run or reported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The study or its scenario is wrong.
    #[error(transparent)]
    Study(#[from] cloudlab::Error),
    /// The folder holds results that new ones must not join.
    #[error("{} holds the results of another sweep: {change}", folder.display())]
    #[non_exhaustive]
    Stale {
        /// The sweep's folder.
        folder: PathBuf,
        /// What has changed since they were made.
        change: String,
    },
    /// Another sweep is using the folder.
    #[error("{} is in use: {user}", folder.display())]
    #[non_exhaustive]
    Busy {
        /// The sweep's folder.
        folder: PathBuf,
        /// Who is using it.
        user: String,
    },
    /// A file of the sweep is missing, damaged or of a later format.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The file system refused, as it does when a disk is full.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Slurm is absent, refused the jobs, or keeps losing them.
    #[error("{0}")]
    Slurm(String),
}

impl Error {
    /// Whether the remedy is to change a file or an argument.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Study(error) => error.is_bad_input(),
            Self::Stale { .. } | Self::Unreadable { .. } => true,
            Self::Busy { .. } | Self::Io { .. } | Self::Slurm(_) => false,
        }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Self {
        let (path, cause) = (path.to_owned(), cause.to_string());
        Self::Unreadable { path, cause }
    }
}

/// Adds the path to an error of the file system.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, Error>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error::Io {
            path: path.to_owned(),
            source,
        })
    }
}
