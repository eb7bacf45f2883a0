//! The `learning` area: the peers' recorded episodes, played through the environments.

use anyhow::{Context, Result};
use cloudlab::Scenario;
use cloudlab::learning::{Environment, Length, Part, Settings, Start};

use super::Area;
use crate::conformance::{Checks, Record, agree};

pub(super) const AREA: Area = Area {
    name: "learning",
    figures: None,
    conformance: Some(check),
    bench: &[],
};

/// Each order, and its column. RLScheduler's own `wfp3` and `unicep` miscount the wait.
const ORDERS: [(&str, &str); 5] = [
    ("fcfs", "fcfs"),
    ("sjf", "sjf"),
    ("f1", "f1"),
    ("wfp3", "wfp3_true_wait"),
    ("unicep", "unicep_true_wait"),
];
const PLACEMENTS: [(&str, &str); 2] = [
    ("first-fit", "first_fit_wait_s"),
    ("balance-fit", "balance_fit_wait_s"),
];

fn check(checks: &mut Checks) -> Result<()> {
    let mut settings = Settings::default();
    settings.part = Part::All;

    let rows = Record::all(&checks.path("reference/spane/episodes_5_servers.csv"))?;
    let requests = checks.path("data/huawei-east-1/Huawei-East-1-lt.csv.gz");
    let scenario = Scenario::new("allocate")?.with("requests", requests)?;
    let scenario = scenario.with("hosts", 5)?.with("when_full", "wait")?;
    let mut environment = scenario.environment(&settings)?;
    for (teacher, column) in PLACEMENTS {
        let verdict = rows.iter().try_for_each(|row| {
            let length = row.text("vms")?.parse()?;
            let wait = play(&mut environment, row, (teacher, length), "total_wait_s")?;
            agree(column, wait, row.number(column)?, 0.0)
        });
        checks.record(
            &format!("SPANE's {} episodes, taught by {teacher}", rows.len()),
            verdict,
        );
    }

    settings.rules.final_picks = true;
    let rows = Record::all(&checks.path("reference/rlscheduler/bounded_slowdown.csv"))?;
    for trace in ["lublin_256.swf", "lublin_256_new2"] {
        let log = checks.path(format!("reference/rlscheduler/traces/{trace}.gz"));
        let mut environment = Scenario::new("jobs")?
            .with("trace", log)?
            .environment(&settings)?;
        let is = |row: &Record, column, text| row.text(column).is_ok_and(|cell| cell == text);
        let rows = Vec::from_iter(
            rows.iter()
                .filter(|row| is(row, "trace", trace) && is(row, "backfill", "0")),
        );
        anyhow::ensure!(!rows.is_empty(), "no episode of {trace} is recorded");
        for (teacher, column) in ORDERS {
            let verdict = rows.iter().try_for_each(|row| {
                let slowdown = play(&mut environment, row, (teacher, 1024), "mean_bsld_10s")?;
                agree(column, slowdown, row.number(column)?, 1e-12)
            });
            checks.record(
                &format!(
                    "RLScheduler's {} episodes of {trace}, taught by {teacher}",
                    rows.len()
                ),
                verdict,
            );
        }
    }
    Ok(())
}

/// The metric `key` of the episode in `row`, with every action the teacher's.
fn play(
    environment: &mut Environment,
    row: &Record,
    (teacher, length): (&str, usize),
    key: &str,
) -> Result<f64> {
    let mut start = Start::default();
    start.row = Some(row.text("start_row")?.parse()?);
    (start.length, start.teacher) = (Some(Length::Rows(length)), Some(teacher.to_owned()));
    environment.reset(&start)?;
    while let Some(action) = environment.advice() {
        environment.step(action as i64)?;
    }
    let metric = (environment.finish()?.into_iter()).find(|metric| metric.key == key);
    (metric.and_then(|metric| metric.value.as_f64())).with_context(|| format!("no `{key}`"))
}
