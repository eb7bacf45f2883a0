//! Scores recorded from pymcdm, against `rank` scenarios that read each matrix from a CSV file.

use std::fs;

use anyhow::{Context, Result, ensure};
use cloudlab::{Scenario, Value};
use itertools::Itertools;
use serde::Deserialize;
use tempfile::NamedTempFile;

use crate::conformance::Checks;
use crate::runs::runner;

#[derive(Deserialize)]
struct Reference {
    tolerance: f64,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    name: String,
    matrix: Vec<Vec<f64>>,
    criteria: Vec<String>,
    normalization: String,
    weighting: String,
    weights: Option<Vec<Option<f64>>>,
    closeness: Option<Vec<Option<f64>>>,
    /// Where a peer fails or the two disagree. The `topsis` crate's tests give our answers there.
    flags: Vec<String>,
}

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let text = fs::read_to_string(checks.path("reference/topsis/reference.json"))?;
    let reference: Reference = serde_json::from_str(&text)?;
    for case in reference.cases.iter().filter(|case| case.flags.is_empty()) {
        checks.record(
            &format!("topsis {}", case.name),
            compare(case, reference.tolerance),
        );
    }
    Ok(())
}

fn compare(case: &Case, tolerance: f64) -> Result<()> {
    let headings = (0..case.criteria.len())
        .map(|column| format!("c{column}"))
        .collect_vec();
    let mut rows = (case.matrix.iter().enumerate())
        .map(|(row, values)| format!("{row},{}", values.iter().join(",")));
    let file = NamedTempFile::new()?;
    fs::write(
        &file,
        format!("row,{}\n{}\n", headings.join(","), rows.join("\n")),
    )?;

    let costs = case
        .criteria
        .iter()
        .positions(|criterion| criterion == "cost");
    let scenario = Scenario::new("rank")?
        .with("matrix", file.path())?
        .with("cost", costs.map(|column| &headings[column]).collect_vec())?
        .with("normalization", &case.normalization)?;
    let scenario = match case.weighting.as_str() {
        "given" => scenario.with("weights", &case.weights)?,
        derived => scenario.with("weights", derived)?,
    };
    let outcome = runner().run(&scenario)?;
    let ranking = outcome.runs[0].table("ranking").context("no ranking")?;
    let recorded = case.closeness.as_ref().context("no recorded scores")?;
    ensure!(ranking.rows.len() == recorded.len(), "rows are missing");
    for cells in &ranking.rows {
        let row: usize = cells[0].to_string().parse()?;
        let (ours, theirs) = (Value::as_f64(&cells[1]), recorded[row]);
        let agrees = ours
            .zip(theirs)
            .is_some_and(|(a, b)| (a - b).abs() <= tolerance);
        ensure!(
            agrees,
            "row {row} has {ours:?}, but {theirs:?} was recorded"
        );
    }
    Ok(())
}
