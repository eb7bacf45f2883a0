//! Building another commit, away from the working tree.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::workspace;

/// A commit of one repository.
#[derive(Debug)]
pub(super) struct Commit {
    repository: PathBuf,
    hash: String,
}

impl Commit {
    pub(super) fn find(repository: &Path, revision: &str) -> Result<Self> {
        let mut git = git(repository);
        git.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        let found = git.arg(format!("{revision}^{{commit}}")).output();
        let found = found.context("--against needs git")?;
        ensure!(
            found.status.success(),
            "--against: `{revision}` is no commit of {}; give a hash, a branch or a tag. {}",
            repository.display(),
            String::from_utf8_lossy(&found.stderr).trim()
        );
        Ok(Self {
            repository: repository.to_owned(),
            hash: String::from_utf8(found.stdout)?.trim().to_owned(),
        })
    }

    pub(super) fn short_hash(&self) -> &str {
        &self.hash[..7]
    }

    /// Its release build of `cloudlab`. Each compiler has its own, so that a ratio compares code.
    pub(super) fn executable(&self) -> Result<PathBuf> {
        let home = env::home_dir().map(|home| home.join(".cache"));
        let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.filter(|path| path.is_absolute()).or(home);
        let cache = cache.context("there is no folder for caches; set XDG_CACHE_HOME")?;
        let cache = cache.join("cloudlab/bench").join(cargo_version()?);
        self.cached(&cache, |source| {
            eprintln!("Building {} into {}", self.short_hash(), cache.display());
            workspace::build_cloudlab_in(source, &source.join("target"))
        })
    }

    /// What `build` makes of a copy of its files. Only that is kept, and only once it is whole.
    fn cached(
        &self,
        cache: &Path,
        build: impl FnOnce(&Path) -> Result<PathBuf>,
    ) -> Result<PathBuf> {
        let kept = cache.join(&self.hash);
        if !kept.is_file() {
            fs::create_dir_all(cache).with_context(|| cache.display().to_string())?;
            let source = tempfile::tempdir_in(cache)?;
            self.export(source.path())?;
            let built = build(source.path());
            let built = built.with_context(|| format!("--against {}", self.short_hash()))?;
            fs::rename(built, &kept)?;
        }
        Ok(kept)
    }

    /// Unlike a checkout or a worktree, an archive changes nothing in the repository.
    fn export(&self, folder: &Path) -> Result<()> {
        let archive = tempfile::NamedTempFile::new()?;
        let mut git = git(&self.repository);
        git.args(["archive", "--format=tar", &self.hash]);
        let status = git.stdout(archive.reopen()?).status()?;
        ensure!(status.success(), "git cannot export {}", self.short_hash());
        let mut tar = Command::new("tar");
        tar.arg("-xf").arg(archive.path()).arg("-C").arg(folder);
        ensure!(tar.status()?.success(), "tar failed");
        Ok(())
    }
}

fn git(repository: &Path) -> Command {
    let mut git = Command::new("git");
    // A hook sets these, and they would outweigh the folder.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(name);
    }
    git.current_dir(repository);
    git
}

fn cargo_version() -> Result<String> {
    let printed = Command::new(env!("CARGO")).arg("--version").output()?;
    let printed = String::from_utf8(printed.stdout)?;
    let version = printed.split_whitespace().nth(1);
    Ok(version.context("cargo gave no version")?.to_owned())
}

#[cfg(test)]
mod tests {
    use anyhow::bail;
    use tempfile::TempDir;

    use super::*;

    fn run(repository: &Path, args: &str) -> String {
        let mut git = git(repository);
        for setting in [
            "user.name=a",
            "user.email=a@example.com",
            "commit.gpgsign=false",
        ] {
            git.args(["-c", setting]);
        }
        let ended = git.args(args.split(' ')).output().unwrap();
        assert!(ended.status.success(), "{ended:?}");
        String::from_utf8(ended.stdout).unwrap()
    }

    /// Its one file says `first` in the first commit, then `second`, and `staged` in the index.
    fn repository() -> TempDir {
        let folder = TempDir::new().unwrap();
        run(folder.path(), "init");
        for text in ["first", "second", "staged"] {
            fs::write(folder.path().join("file"), text).unwrap();
            run(folder.path(), "add file");
            if text != "staged" {
                run(folder.path(), &format!("commit -m {text}"));
            }
        }
        folder
    }

    #[test]
    fn a_commit_is_built_once_and_the_checkout_is_left_alone() {
        let (folder, cache) = (repository(), TempDir::new().unwrap());
        let state = || run(folder.path(), "status --porcelain=v2 --branch --ignored");
        let (before, commit) = (state(), Commit::find(folder.path(), "HEAD~").unwrap());

        assert!(commit.cached(cache.path(), |_| bail!("no")).is_err());
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 0);
        let built = commit.cached(cache.path(), |source| Ok(source.join("file")));
        let again = commit.cached(cache.path(), |_| bail!("it is built again"));
        for kept in [built, again] {
            assert_eq!(fs::read_to_string(kept.unwrap()).unwrap(), "first");
        }
        assert_eq!(fs::read_dir(&cache).unwrap().count(), 1);
        assert_eq!(state(), before);
    }

    #[test]
    fn what_is_no_commit_is_refused_by_name() {
        let folder = repository();
        for revision in [
            "nowhere",
            "HEAD~5",
            "HEAD^{tree}",
            "--all",
            "HEAD~..HEAD",
            "",
        ] {
            let error = Commit::find(folder.path(), revision).unwrap_err();
            let expected = format!("`{revision}` is no commit");
            assert!(error.to_string().contains(&expected), "{error}");
        }
    }
}
