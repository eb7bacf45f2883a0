//! The savings of Let's Wait Awhile. Its rules are written into the files that `allocate` is given:
//! half-hour slots, no idle power, and deadlines one slot late.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cloudlab::Scenario;
use tempfile::TempDir;

use crate::conformance::{Checks, Record, agree};
use crate::runs::{metric, runner};

/// Slots in a day. Slot 0 is the start of Wednesday 1 January 2020.
const DAY: u32 = 48;
const NINE: u32 = 18;
const FIVE: u32 = 34;

/// From the slot at which a job would end if it started at once, the slot at which it is due.
type Deadline = fn(u32) -> u32;

/// From 0 for Monday.
fn weekday(slot: u32) -> u32 {
    (slot / DAY + 2) % 7
}

fn next_workday(end: u32) -> u32 {
    let morning = |days: u32| (end / DAY + days) * DAY + NINE;
    match (weekday(end), end % DAY) {
        (5, _) => morning(2),
        (6, _) => morning(1),
        (_, slot) if slot > FIVE => morning(1),
        (_, slot) if slot < NINE => morning(0),
        _ => end,
    }
}

fn twice_weekly(end: u32) -> u32 {
    let is_due = |&slot: &u32| slot % DAY == NINE && matches!(weekday(slot), 0 | 3);
    (end..end + 7 * DAY).find(is_due).unwrap_or(end)
}

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let slots = |job: &Record, column| anyhow::Ok(job.number(column)? as u32 / 30);
    let jobs = Record::all(&checks.path("reference/lets-wait-awhile/ml_jobs.csv"))?;
    let jobs = jobs
        .iter()
        .map(|job| Ok((slots(job, "arrival_min")?, slots(job, "duration_min")?)));
    let (jobs, folder) = (jobs.collect::<Result<_>>()?, TempDir::new()?);
    let study = Study { jobs, folder };
    let mut baselines = None;
    for recorded in Record::all(&checks.path("reference/lets-wait-awhile/ml_results.csv"))? {
        let (region, rule) = (recorded.text("region")?, recorded.text("deadline")?);
        let deadline: Deadline = match rule {
            "next_workday" => next_workday,
            "semi_weekly" => twice_weekly,
            _ => {
                study.write_carbon(
                    &checks.path(format!("data/lets-wait-awhile/{region}_ci.csv.gz")),
                )?;
                let at_once = study.intensity("first-fit", |end| end, 0)?;
                baselines = Some((study.intensity("first-fit+delay", |end| end, 1)?, at_once));
                continue;
            }
        };
        let (baseline, at_once) = baselines.context("a region's baseline must come first")?;
        let policy = match recorded.text("interruptible")? {
            "1" => "first-fit+shift",
            _ => "first-fit+delay",
        };
        let sum = study.intensity(policy, deadline, 1)?;
        let saving = 100.0 * (1.0 - sum / baseline);
        let on_time = 100.0 * (1.0 - study.intensity(policy, deadline, 0)? / at_once);
        let name = format!(
            "lets-wait-awhile {region} {rule} {policy}: saves {saving:.4} %, and {on_time:.4} % \
             within the deadline"
        );
        checks.record(&name, compare(sum, saving, &recorded));
    }
    Ok(())
}

fn compare(sum: f64, saving: f64, recorded: &Record) -> Result<()> {
    let theirs = recorded.number("saving_percent")?;
    ensure!((saving - theirs).abs() <= 0.001, "{theirs} % was recorded");
    agree(
        "the sum of intensities",
        sum,
        recorded.number("sum_intensity")?,
        1e-6,
    )
}

struct Study {
    /// Each job's arrival and length, in slots.
    jobs: Vec<(u32, u32)>,
    folder: TempDir,
}

impl Study {
    /// Each row of 2020 or later that is on the half hour is a slot, whatever rows are missing.
    fn write_carbon(&self, source: &Path) -> Result<()> {
        let (mut text, mut slot) = ("time (min),carbon\n".to_owned(), 0);
        for row in Record::all(source)? {
            let time = row.text("Time")?;
            if time >= "2020" && matches!(time.get(14..16), Some("00" | "30")) {
                writeln!(text, "{},{}", 30 * slot, row.text("Carbon Intensity")?)?;
                slot += 1;
            }
        }
        Ok(fs::write(self.folder.path().join("carbon.csv"), text)?)
    }

    /// The sum of the intensities of the slots that the jobs run in, if each may end so many slots
    /// `late`. A job draws 2 kW, so that each of its slots takes a kilowatt-hour.
    fn intensity(&self, policy: &str, deadline: Deadline, late: u32) -> Result<f64> {
        let mut text = "arrival (min),lifetime (min),deadline (min),cores\n".to_owned();
        for &(arrival, length) in &self.jobs {
            let due = deadline(arrival + length) + late;
            writeln!(text, "{},{},{},1", 30 * arrival, 30 * length, 30 * due)?;
        }
        let requests = self.folder.path().join("requests.csv");
        fs::write(&requests, text)?;
        let scenario = Scenario::new("allocate")?
            .with("requests", requests)?
            .with("policies", policy)?
            .with("interruptible", true)?
            .with("hosts", 500)?
            .with("host.cores", 1)?
            .with("host.power", "linear:idle=0 W:peak=2 kW")?
            .with("energy.carbon_file", self.folder.path().join("carbon.csv"))?;
        let outcome = runner().run(&scenario)?;
        let lost = metric(&outcome, policy, "rejected")? + metric(&outcome, policy, "late")?;
        ensure!(lost == 0.0, "{lost} jobs were rejected or late");
        Ok(1000.0 * metric(&outcome, policy, "carbon_kg")?)
    }
}
