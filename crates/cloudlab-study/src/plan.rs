//! What a sweep's folder is for. It is plain data, so that any later release can report on it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cloudlab::{Better, InputDigest};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::design::Design;
use crate::error::At;
use crate::folder::{FORMAT, Folder, check_format, write_atomically};
use crate::{Error, Study};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    format: u32,
    /// Written in each journal, which ties the journal to this design and executable.
    pub(crate) id: String,
    /// The release of cloudlab that makes the runs.
    pub(crate) version: String,
    /// The digest of the executable that makes them.
    executable: String,
    pub(crate) design: Design,
    pub(crate) analysis: Analysis,
}

/// How the runs are summed up. It can change without a run being repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Analysis {
    pub(crate) baseline: Option<String>,
    pub(crate) metrics: Vec<String>,
    pub(crate) objectives: Vec<Objective>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Objective {
    pub(crate) metric: String,
    pub(crate) weight: f64,
    pub(crate) better: Option<Better>,
}

impl Plan {
    pub(crate) fn new(study: &Study) -> Result<Self, Error> {
        let executable = executable_digest()?;
        let design = toml::to_string(&study.design).map_err(cloudlab::Error::failed)?;
        Ok(Self {
            format: FORMAT,
            id: format!("{:032x}", xxh3_128((design + executable).as_bytes())),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            executable: executable.to_owned(),
            design: study.design.clone(),
            analysis: study.analysis.clone(),
        })
    }

    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Error> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.at(path)?,
        };
        let damaged = |cause: &str| Error::unreadable(path, format!("it is damaged: {cause}"));
        check_format(
            path,
            toml::from_str(&text).map_err(|e| damaged(e.message()))?,
        )?;
        let plan: Self = toml::from_str(&text).map_err(|e| damaged(e.message()))?;
        plan.design.check_size().map_err(|cause| damaged(&cause))?;
        Ok(Some(plan))
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Error> {
        let text = toml::to_string(self).map_err(cloudlab::Error::failed)?;
        write_atomically(path, &mut text.as_bytes()).at(path)
    }

    /// Fails unless this process is the executable that makes the plan's runs.
    pub(crate) fn check_executable(&self, folder: &Folder) -> Result<(), Error> {
        if self.executable == executable_digest()? {
            return Ok(());
        }
        let version = &self.version;
        Err(folder.stale(format!("another executable (cloudlab {version}) made them")))
    }
}

/// The running executable. On Linux it is still found after a rebuild has replaced its file.
pub(crate) fn executable() -> Result<PathBuf, Error> {
    let running = Path::new("/proc/self/exe");
    match running.exists() {
        true => Ok(running.to_owned()),
        false => std::env::current_exe().at(Path::new("the running executable")),
    }
}

fn executable_digest() -> Result<&'static str, Error> {
    static DIGEST: OnceLock<String> = OnceLock::new();
    if let Some(digest) = DIGEST.get() {
        return Ok(digest);
    }
    let found = InputDigest::of(executable()?)?;
    Ok(DIGEST.get_or_init(|| found.digest))
}
