//! A real log, where no peer has recorded results but every job must be accounted for.

use anyhow::{Context, Result, ensure};
use cloudlab::{Run, Scenario};

use crate::conformance::{Checks, agree};
use crate::runs::runner;

const LOG: &str = "data/swf/SDSC-BLUE-2000-4.1-cln.swf.gz";
const JOBS: u32 = 3_000;

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let runner = runner().with_detail(true);
    for waiting in ["none", "barrier", "peers"] {
        let scenario = Scenario::new("balance")?
            .with("trace", checks.path(LOG))?
            .with("jobs", JOBS)?
            .with("policies", ["unaware", "proportional"])?
            .with("synchronisation", waiting)?
            .with("rounds", 3)?;
        for run in &runner.run(&scenario)?.runs {
            let name = format!(
                "balance SDSC-BLUE under {}, synchronisation {waiting}",
                run.label
            );
            checks.record(&name, all_work_is_done(run));
        }
    }
    Ok(())
}

/// Every job ends, none sooner than it could alone, and the cores do no more than they can.
fn all_work_is_done(run: &Run) -> Result<()> {
    let slowdowns = run.table("jobs").and_then(|jobs| jobs.column("slowdown"));
    let possible = slowdowns
        .context("no slowdowns")?
        .filter(|slowdown| slowdown.as_f64() >= Some(1.0));
    agree(
        "the number of jobs with a slowdown of 1 or more",
        possible.count() as f64,
        JOBS.into(),
        0.0,
    )?;
    let utilisation = run.number("utilisation").context("no utilisation")?;
    ensure!(utilisation <= 1.0, "utilisation is {utilisation}");
    Ok(())
}
