//! Finding and reading OpenDC's files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cloudlab_core::{Context, Error};
use vm_allocation::read::opendc::{self, Topology, Workload};

const ENDINGS: [&str; 3] = ["parquet", "csv", "csv.gz"];

fn find(folder: &Path, table: &str) -> Option<PathBuf> {
    let paths = ENDINGS.map(|ending| folder.join(format!("{table}.{ending}")));
    paths.into_iter().find(|path| path.is_file())
}

/// The workload at `path`, if that is a folder, or tasks that have `fragments` given or beside them.
pub(crate) fn workload(
    context: &Context,
    path: &Path,
    fragments: Option<&Path>,
) -> Result<Option<Workload>, Error> {
    let is_folder = path.is_dir();
    let folder = if is_folder { Some(path) } else { path.parent() };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let beside = folder.filter(|_| is_folder || name.starts_with("tasks."));
    let fragments = (fragments.map(Path::to_owned)).or_else(|| find(beside?, "fragments"));
    let tasks = match (is_folder, &fragments) {
        (false, None) => return Ok(None),
        (false, Some(_)) => path.to_owned(),
        (true, _) => find(path, "tasks").ok_or_else(|| {
            Error::input(
                path,
                "a folder must be an OpenDC workload, but this has no tasks.parquet",
            )
        })?,
    };
    let Some(fragments) = fragments else {
        let cause = "it has no fragments.parquet; name that file with --fragments";
        return Err(Error::input(path, cause));
    };
    let read = context.read_table(&tasks, "opendc", |input, options| {
        opendc::tasks(input, options)
    })?;
    let fragments = context.read_table(&fragments, "opendc", |input, options| {
        opendc::fragments(input, options)
    })?;
    let workload = read.with_fragments(&fragments);
    workload
        .map(Some)
        .map_err(|error| Error::input(&tasks, error))
}

pub(crate) fn topology(context: &Context, path: &Path) -> Result<Arc<Topology>, Error> {
    context.read_text(path, "opendc", opendc::topology)
}

/// The carbon trace of the topology at `path`, from its folder or else from the working directory.
pub(crate) fn carbon_file(topology: &Topology, path: &Path) -> Result<Option<PathBuf>, Error> {
    let refuse = |cause: String| {
        let fix = "give one with --set energy.carbon_file=FILE, or a constant with energy.carbon";
        Error::input(path, format!("{cause}; {fix}"))
    };
    let trace = match &topology.carbon_traces[..] {
        [None] => return Ok(None),
        [Some(trace)] => trace,
        _ => {
            return Err(refuse(
                "its clusters are one site here, but differ in their carbon traces".to_owned(),
            ));
        }
    };
    let beside = path.parent().unwrap_or(Path::new("")).join(trace);
    let found = [beside, trace.clone()]
        .into_iter()
        .find(|file| file.exists());
    found.map(Some).ok_or_else(|| {
        let trace = trace.display();
        refuse(format!(
            "its carbon trace `{trace}` is neither in its folder nor in the working directory"
        ))
    })
}
