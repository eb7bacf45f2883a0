//! The folder of `--out`.
//!
//! A manifest there lists the files that we wrote, with their digests. Only those are ever
//! replaced or removed, and only once all the new files have been written in full.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Component, Path, PathBuf};

use cloudlab::{InputDigest, Outcome};
use cloudlab_study::Sweep;

use crate::Failure;

const MANIFEST: &str = ".cloudlab-files";
const STAGING: &str = ".cloudlab-staging";
pub(crate) const RESULTS: &str = "results.json";
const SCENARIO: &str = "scenario.toml";
pub(crate) const REPORT: &str = "report.html";
const CHARTS: &str = "charts";

/// Pairs of a digest and a path inside the folder.
type Manifest = BTreeSet<(String, String)>;
pub(crate) type Contents<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + 'a>;

#[derive(Debug)]
pub(crate) struct OutDir(PathBuf);

impl OutDir {
    /// Refuses what is sure to fail, before the run is waited for. Writes nothing.
    pub(crate) fn check(path: PathBuf) -> Result<Self, Failure> {
        if Sweep::is_in(&path) {
            let cause = "this folder belongs to a sweep; give --out another";
            return Err(Failure::BadInput(format!("{}: {cause}", path.display())));
        }
        Self::check_for(path, &[RESULTS, SCENARIO, REPORT])
    }

    /// As [`check`](Self::check), for a folder that is to get the files `names`.
    pub(crate) fn check_for(path: PathBuf, names: &[&str]) -> Result<Self, Failure> {
        if path.exists() && !path.is_dir() {
            let cause = format!(
                "{}: --out needs a folder, and this is a file",
                path.display()
            );
            return Err(Failure::BadInput(cause));
        }
        let folder = Self(path);
        folder.check_replaceable(&folder.manifest(), names.iter().copied())?;
        Ok(folder)
    }

    /// Writes the outcome's files, and gives the path of its report.
    pub(crate) fn write(&self, outcome: &Outcome) -> Result<PathBuf, Failure> {
        self.replace(&files_of(outcome))?;
        Ok(self.0.join(REPORT))
    }

    /// Makes `files` the only ones of ours in the folder.
    pub(crate) fn replace(&self, files: &BTreeMap<String, Contents>) -> Result<(), Failure> {
        let failed = |error| Failure::writing(&self.0, error);
        fs::create_dir_all(&self.0).map_err(failed)?;
        let mut options = File::options();
        let manifest = options
            .create(true)
            .write(true)
            .truncate(false)
            .open(self.0.join(MANIFEST));
        let mut manifest = manifest.map_err(failed)?;
        // Some clusters' file systems have no locks, and are no reason to withhold results.
        let _ = manifest.lock();

        let old = self.manifest();
        self.check_replaceable(&old, files.keys().map(String::as_str))?;
        let staging = self.0.join(STAGING);
        let written = stage(&staging, files).and_then(|new| self.swap(&mut manifest, &old, &new));
        // Whatever is left is a part of this write, or of one that was killed.
        let _ = fs::remove_dir_all(&staging);
        written.map_err(failed)
    }

    fn swap(&self, manifest: &mut File, old: &Manifest, new: &Manifest) -> io::Result<()> {
        let lines = |files: &Manifest| -> String {
            let line = |(digest, name): &(String, String)| format!("{digest} {name}\n");
            files.iter().map(line).collect()
        };
        // Both sets are listed while they are exchanged, so that a kill leaves all of them ours.
        manifest.seek(io::SeekFrom::End(0))?;
        manifest.write_all(format!("\n{}", lines(new)).as_bytes())?;
        for (_, name) in new {
            let target = self.0.join(name);
            fs::create_dir_all(target.parent().unwrap_or(&self.0))?;
            fs::rename(self.0.join(STAGING).join(name), target)?;
        }
        for (_, name) in old {
            if self.is_listed(old, name) && !new.iter().any(|(_, kept)| kept == name) {
                fs::remove_file(self.0.join(name))?;
                // This fails, as it should, for a folder that still holds anything.
                let _ = self.0.join(name).parent().map(fs::remove_dir);
            }
        }
        // The list is never empty in between, which would disown every file.
        manifest.rewind()?;
        manifest.write_all(lines(new).as_bytes())?;
        manifest.set_len(lines(new).len() as u64)
    }

    fn manifest(&self) -> Manifest {
        let is_inside = |name: &str| {
            let mut parts = Path::new(name).components();
            parts.all(|part| matches!(part, Component::Normal(_)))
        };
        let text = fs::read_to_string(self.0.join(MANIFEST)).unwrap_or_default();
        text.lines()
            .filter_map(|line| line.split_once(' ').filter(|(_, name)| is_inside(name)))
            .map(|(digest, name)| (digest.to_owned(), name.to_owned()))
            .collect()
    }

    fn is_listed(&self, manifest: &Manifest, name: &str) -> bool {
        InputDigest::of(self.0.join(name))
            .is_ok_and(|found| manifest.contains(&(found.digest, name.to_owned())))
    }

    fn check_replaceable<'a>(
        &self,
        manifest: &Manifest,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), Failure> {
        let exists = |name: &str| self.0.join(name).symlink_metadata().is_ok();
        let mut names = names.into_iter();
        match names.find(|name| exists(name) && !self.is_listed(manifest, name)) {
            None => Ok(()),
            Some(name) => Err(Failure::BadInput(format!(
                "{} is not as cloudlab wrote it, and will not be replaced; \
                 move it, or give --out another folder",
                self.0.join(name).display()
            ))),
        }
    }
}

fn stage(staging: &Path, files: &BTreeMap<String, Contents>) -> io::Result<Manifest> {
    let write = |(name, contents): (&String, &Contents)| {
        let path = staging.join(name);
        fs::create_dir_all(path.parent().unwrap_or(staging))?;
        let mut file = BufWriter::new(File::create(&path)?);
        contents(&mut file)?;
        file.flush()?;
        let found = InputDigest::of(&path).map_err(io::Error::other)?;
        Ok((found.digest, name.clone()))
    };
    files.iter().map(write).collect()
}

fn files_of(outcome: &Outcome) -> BTreeMap<String, Contents<'_>> {
    let text = |text: String| -> Contents { Box::new(move |out| out.write_all(text.as_bytes())) };
    let mut files = BTreeMap::from([
        (RESULTS.to_owned(), text(outcome.to_json())),
        (
            SCENARIO.to_owned(),
            text(outcome.provenance.scenario.to_string()),
        ),
        (
            REPORT.to_owned(),
            text(cloudlab_report::outcome_html(outcome)),
        ),
    ]);
    let mut taken = BTreeSet::new();
    for chart in &outcome.charts {
        let name = format!("{CHARTS}/{}.svg", file_name(&chart.name, &mut taken));
        files.insert(name, text(cloudlab_report::chart_svg(chart)));
    }
    let mut taken = BTreeSet::from([RESULTS, SCENARIO, REPORT, CHARTS].map(str::to_owned));
    for run in &outcome.runs {
        let folder = file_name(&run.label, &mut taken);
        let mut taken = BTreeSet::new();
        for table in &run.tables {
            let name = format!("{folder}/{}.csv", file_name(&table.name, &mut taken));
            files.insert(name, Box::new(|out| table.write_csv(out)));
        }
    }
    files
}

/// `label` as a name that any file system allows, and that is not yet `taken` in any letter case.
fn file_name(label: &str, taken: &mut BTreeSet<String>) -> String {
    const LONGEST: usize = 60;
    let safe = |c: char| {
        if c.is_alphanumeric() || "-.=+".contains(c) {
            c
        } else {
            '_'
        }
    };
    let mut name: String = label
        .trim_matches('.')
        .chars()
        .map(safe)
        .take(LONGEST)
        .collect();
    while name.is_empty() || !taken.insert(name.to_lowercase()) {
        name.push('_');
    }
    name
}
