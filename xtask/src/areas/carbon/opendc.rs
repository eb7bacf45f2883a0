//! OpenDC's runs of the SURF week, from its own files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use cloudlab::{Outcome, Scenario};

use crate::conformance::{Checks, Record, agree};
use crate::runs::{metric, runner};

pub(super) const WEEK: &str = "data/opendc/workloads/surf_week";
pub(super) const DEFERRABLE: &str = "data/opendc/workloads/surf_week_deferrable";
pub(super) const CARBON: &str = "data/opendc/carbon/NL_2021-2024.parquet";
const PLAIN: &str = "worst-fit";
const SHIFTED: &str = "worst-fit+shift";

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    for recorded in Record::all(&checks.path("reference/opendc/summary.csv"))? {
        let name = recorded.text("run")?;
        let scenario = Scenario::new("allocate")?
            .with(
                "topology",
                checks.path(format!("reference/opendc/{name}/topology.json")),
            )?
            .with("energy.carbon_file", checks.path(CARBON))?;
        if name.starts_with("timeshift") {
            let outcome = shift(checks, scenario, &recorded)?;
            let (saved, bound) = saving(&outcome)?;
            let name = format!("opendc {name}: saves {saved:.1} kg of at most {bound:.1} kg");
            checks.record(&name, judge_shifting(&outcome, &recorded));
        } else {
            let scenario = scenario.with("requests", checks.path(WEEK))?;
            let outcome = runner().with_detail(true).run(&scenario)?;
            let compared = compare(checks, &outcome, &recorded);
            checks.record(&format!("opendc {name}"), compared);
        }
    }
    Ok(())
}

fn compare(checks: &Checks, outcome: &Outcome, recorded: &Record) -> Result<()> {
    for key in ["energy_kwh", "carbon_kg", "makespan_s", "mean_wait_s"] {
        agree(
            key,
            metric(outcome, PLAIN, key)?,
            recorded.number(key)?,
            1e-6,
        )?;
    }
    let table = outcome.runs[0].table("requests").context("no requests")?;
    let column = |name| table.column(name).context("a column is missing");
    let times = column("start_s")?.zip(column("end_s")?);
    let ours = column("request")?.zip(times);
    let ours = BTreeMap::from_iter(
        ours.map(|(id, (start, end))| (id.to_string(), [start, end].map(|time| time.as_f64()))),
    );
    let folder = checks.path("reference/opendc").join(recorded.text("run")?);
    let tasks = Record::all(&folder.join("tasks.csv.gz"))?;
    ensure!(
        tasks.len() == ours.len(),
        "there are {} tasks, but {} were recorded",
        ours.len(),
        tasks.len()
    );
    for task in &tasks {
        let id = task.text("task_id")?;
        let theirs = [task.number("schedule_time")?, task.number("finish_time")?];
        let (ours, theirs) = (ours.get(id), theirs.map(|millis| Some(millis / 1000.0)));
        ensure!(
            ours == Some(&theirs),
            "task {id} runs {ours:?}, but {theirs:?} was recorded"
        );
    }
    if let Ok(hours) = Record::all(&folder.join("battery.csv")) {
        let grams = hours
            .iter()
            .map(|hour| hour.number("embodied_carbon_emission"));
        let kg = grams.sum::<Result<f64>>()? / 1000.0;
        agree(
            "embodied carbon",
            metric(outcome, PLAIN, "embodied_carbon_kg")?,
            kg,
            1e-6,
        )?;
    }
    Ok(())
}

/// With and without shifting, over the time that OpenDC's shifted run took.
fn shift(checks: &Checks, scenario: Scenario, recorded: &Record) -> Result<Outcome> {
    let scenario = scenario
        .with("requests", checks.path(DEFERRABLE))?
        .with("fragments", checks.path(WEEK).join("fragments.parquet"))?
        .with("policies", [PLAIN, SHIFTED])?
        .with("horizon", format!("{} s", recorded.text("makespan_s")?))?;
    Ok(runner().run(&scenario)?)
}

fn saving(outcome: &Outcome) -> Result<(f64, f64)> {
    let of = |key| metric(outcome, SHIFTED, key);
    Ok((of("carbon_saving_kg")?, of("carbon_saving_bound_kg")?))
}

fn judge_shifting(outcome: &Outcome, recorded: &Record) -> Result<()> {
    let energy = recorded.number("energy_kwh")?;
    for label in [PLAIN, SHIFTED] {
        agree(
            "the energy",
            metric(outcome, label, "energy_kwh")?,
            energy,
            1e-6,
        )?;
        ensure!(
            metric(outcome, label, "late")? == 0.0,
            "{label} misses a deadline"
        );
    }
    let (saved, bound) = saving(outcome)?;
    ensure!(
        (bound / 2.0..=bound).contains(&saved),
        "it is not from half the bound to all of it"
    );
    let less = metric(outcome, SHIFTED, "carbon_kg")? < recorded.number("carbon_kg")?;
    ensure!(less, "OpenDC's shifting emits less");
    Ok(())
}
