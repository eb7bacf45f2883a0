//! `cargo xtask conformance`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use crate::claims::is_within;

/// The checks made so far.
#[derive(Debug)]
pub(crate) struct Checks {
    dir: PathBuf,
    passed: usize,
    failed: usize,
}

impl Checks {
    /// A path under the folder of data and recorded results.
    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.dir.join(relative)
    }

    /// Counts one check, which failed if `result` is an error.
    pub(crate) fn record(&mut self, name: &str, result: Result<()>) {
        match result {
            Ok(()) => {
                self.passed += 1;
                println!("ok      {name}");
            }
            Err(error) => {
                self.failed += 1;
                println!("FAILED  {name}: {error:#}");
            }
        }
    }
}

/// Checks one area.
pub(crate) type Check = fn(&mut Checks) -> Result<()>;

pub(crate) fn run(dir: &Path, areas: &[(&str, Check)]) -> Result<()> {
    let has_both = dir.join("data").is_dir() && dir.join("reference").is_dir();
    ensure!(has_both, "{} must hold data/ and reference/", dir.display());
    let mut checks = Checks {
        dir: dir.to_owned(),
        passed: 0,
        failed: 0,
    };
    for (name, check) in areas {
        if let Err(error) = check(&mut checks) {
            checks.record(name, Err(error));
        }
    }
    println!(
        "conformance: {} passed, {} failed",
        checks.passed, checks.failed
    );
    ensure!(checks.passed > 0, "nothing was checked");
    ensure!(checks.failed == 0, "results differ from the recorded ones");
    Ok(())
}

/// Fails unless `value` is within the relative `tolerance` of `expected`. Zero asks for equality.
pub(crate) fn agree(what: &str, value: f64, expected: f64, tolerance: f64) -> Result<()> {
    let agrees = is_within(value, expected, tolerance);
    ensure!(agrees, "{what} is {value}, but {expected} was recorded");
    Ok(())
}

/// A row of recorded results.
#[derive(Debug)]
pub(crate) struct Record(BTreeMap<String, String>);

impl Record {
    /// The rows of a CSV file, which may be gzipped. There is at least one.
    pub(crate) fn all(path: &Path) -> Result<Vec<Self>> {
        let file = File::open(path).with_context(|| path.display().to_string())?;
        let text: Box<dyn Read> = match path.extension() {
            Some(extension) if extension == "gz" => Box::new(MultiGzDecoder::new(file)),
            _ => Box::new(file),
        };
        let rows = csv::Reader::from_reader(text).into_deserialize();
        let rows: Vec<Self> = rows.map(|row| row.map(Self)).collect::<Result<_, _>>()?;
        ensure!(!rows.is_empty(), "{} has no rows", path.display());
        Ok(rows)
    }

    pub(crate) fn text(&self, column: &str) -> Result<&str> {
        let cell = self.0.get(column).map(String::as_str);
        cell.with_context(|| format!("no column `{column}`"))
    }

    pub(crate) fn number(&self, column: &str) -> Result<f64> {
        let number = self.text(column)?.parse();
        number.with_context(|| format!("`{column}` is not a number"))
    }
}
