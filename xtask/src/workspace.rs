//! The repository that the tasks work on.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().expect("xtask is inside the workspace")
}

/// Builds the command as users get it, and gives its path.
pub(crate) fn build_cloudlab() -> Result<PathBuf> {
    let xtask = std::env::current_exe()?;
    let target = xtask.ancestors().nth(2).context("no target folder")?;
    build_cloudlab_in(root(), target)
}

/// The same, from the workspace in `source`.
pub(crate) fn build_cloudlab_in(source: &Path, target: &Path) -> Result<PathBuf> {
    let built = Command::new(env!("CARGO"))
        .args(["build", "--release", "--quiet", "--bin", "cloudlab"])
        .arg("--target-dir")
        .arg(target)
        .current_dir(source)
        .status()?;
    ensure!(built.success(), "cloudlab did not build");
    Ok(target.join("release/cloudlab"))
}
