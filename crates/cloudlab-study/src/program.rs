//! The program that makes a sweep's runs: how it is recognised, and how a task starts it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;

use cloudlab::InputDigest;

use crate::Error;
use crate::error::At;
use crate::folder::{Folder, write_atomically};

/// The program that makes a sweep's runs. Runs of two programs are never mixed in one folder.
///
/// The default is the running executable: it is known by its digest, and Slurm's tasks run a copy
/// of it. Under an interpreter that says nothing of the policies, so name the program yourself.
///
/// ```
/// use cloudlab_study::{Program, Study};
///
/// let program = Program::new("mylab 1.2", "venv/bin/python").with_arguments(["-m", "mylab"]);
/// let study = Study::from_toml(Study::TEMPLATE)?.with_program(program);
/// # Ok::<(), cloudlab_study::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// An identity and an executable, in place of the running executable's.
    named: Option<(String, PathBuf)>,
    arguments: Vec<OsString>,
}

impl Program {
    /// A program known by `identity`, which must change whenever its results might: a version, or
    /// a digest of its source.
    ///
    /// Slurm's tasks run `executable` where it is, so every node must reach it. A bare name is
    /// looked up in `PATH`. It must call [`run_task_as`](crate::run_task_as) with the same identity.
    pub fn new(identity: impl Into<String>, executable: impl Into<PathBuf>) -> Self {
        Self {
            named: Some((identity.into(), executable.into())),
            arguments: Vec::new(),
        }
    }

    /// Adds arguments that a task gives before [`TASK_COMMAND`](crate::TASK_COMMAND). Tasks start
    /// in the directory from which they are submitted.
    pub fn with_arguments(
        mut self,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Whether it is the running executable, known by its digest.
    pub(crate) fn is_running_executable(&self) -> bool {
        self.named.is_none()
    }

    pub(crate) fn identity(&self) -> Result<&str, Error> {
        match &self.named {
            Some((identity, _)) => Ok(identity),
            None => running_digest(),
        }
    }

    pub(crate) fn command(&self, folder: &Folder) -> Result<CommandLine, Error> {
        let executable = match &self.named {
            None => copy_executable(folder)?,
            Some((_, name)) if name.components().count() == 1 => name.clone(),
            // Links are kept: a virtual environment's interpreter is one.
            Some((_, path)) => path::absolute(path).at(path)?,
        };
        let arguments = self.arguments.clone();
        Ok(CommandLine {
            executable,
            arguments,
        })
    }
}

/// What starts the program from any directory.
#[derive(Clone, Debug)]
pub(crate) struct CommandLine {
    pub(crate) executable: PathBuf,
    pub(crate) arguments: Vec<OsString>,
}

/// The tasks run a copy, so that a rebuild changes nothing and every node can reach it.
fn copy_executable(folder: &Folder) -> Result<PathBuf, Error> {
    let copy = folder.executable();
    let copy = path::absolute(&copy).at(&copy)?;
    let original = running_executable()?;
    let mut file = File::open(&original).at(&original)?;
    fs::create_dir_all(folder.slurm()).at(&folder.slurm())?;
    write_atomically(&copy, &mut file).at(&copy)?;
    let permissions = file.metadata().at(&original)?.permissions();
    fs::set_permissions(&copy, permissions).at(&copy)?;
    Ok(copy)
}

/// On Linux it is still found after a rebuild has replaced its file.
fn running_executable() -> Result<PathBuf, Error> {
    let running = Path::new("/proc/self/exe");
    match running.exists() {
        true => Ok(running.to_owned()),
        false => std::env::current_exe().at(Path::new("the running executable")),
    }
}

fn running_digest() -> Result<&'static str, Error> {
    static DIGEST: OnceLock<String> = OnceLock::new();
    if let Some(digest) = DIGEST.get() {
        return Ok(digest);
    }
    let found = InputDigest::of(running_executable()?)?;
    Ok(DIGEST.get_or_init(|| found.digest))
}
