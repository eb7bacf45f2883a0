//! Audits and plans against the proved answers, each replayed from its tables.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cloudlab::{Run, Scenario};
use itertools::Itertools;

use super::replay::{CPU_OVERCOMMIT, Replay, rows};
use crate::conformance::{Checks, Record, agree};
use crate::runs::{in_parallel, runner};

/// What is asked of each instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    FewestHosts,
    FewestHostsWithSpare,
    Drain,
    Repair,
}

impl Question {
    pub(super) const ALL: [Self; 4] = [
        Self::FewestHosts,
        Self::FewestHostsWithSpare,
        Self::Drain,
        Self::Repair,
    ];

    /// The metric that answers it, and the column of the proved answer.
    fn answer(self) -> (&'static str, &'static str) {
        match self {
            Self::FewestHosts => ("hosts_used", "fewest_hosts"),
            Self::FewestHostsWithSpare => ("hosts_used", "n1_hosts"),
            Self::Drain => ("migrations", "drain_moves"),
            Self::Repair => ("migrations", "repair_moves"),
        }
    }

    fn vms(self) -> &'static str {
        if self == Self::Repair {
            "vms-broken.csv"
        } else {
            "vms.csv"
        }
    }

    pub(super) fn scenario(self, folder: &Path, answers: &Record) -> Result<Scenario> {
        let folder = folder.join(answers.text("instance")?);
        let scenario = Scenario::new("place")?
            .with("instance", folder.join(self.vms()))?
            .with("host_list", folder.join("hosts.csv"))?
            .with("cpu_overcommit", CPU_OVERCOMMIT)?;
        Ok(match self {
            Self::FewestHosts => scenario.with("objective", "host-count")?,
            Self::FewestHostsWithSpare => {
                scenario.with("objective", "host-count")?.with("spare", 1)?
            }
            Self::Drain => (scenario.with("objective", "moves")?)
                .with("drain", [answers.text("drain_host")?])?,
            Self::Repair => scenario.with("objective", "moves")?,
        })
    }
}

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let folder = checks.path("reference/planning");
    let instances = Record::all(&folder.join("answers.csv"))?;
    let cases = instances
        .iter()
        .cartesian_product(Question::ALL)
        .collect_vec();
    let verdicts = in_parallel(&cases, |&(answers, question)| {
        Ok(judge(&folder, answers, question))
    })?;
    for ((answers, question), verdict) in cases.into_iter().zip(verdicts) {
        let (instance, (_, column)) = (answers.text("instance")?, question.answer());
        checks.record(&format!("plan {instance}: {column}, replayed"), verdict);
    }
    Ok(())
}

fn judge(folder: &Path, answers: &Record, question: Question) -> Result<()> {
    let (metric, column) = question.answer();
    let outcome = runner()
        .with_detail(true)
        .run(&question.scenario(folder, answers)?);
    let outcome = match (outcome, answers.text(column)?) {
        (Err(refusal), "impossible") if refusal.to_string().contains("N+1 is impossible") => {
            return Ok(());
        }
        (Ok(_), "impossible") => bail!("a plan was given, though none exists"),
        (outcome, _) => outcome?,
    };
    let run = &outcome.runs[0];
    let found = run.number(metric).context("the plan has no such metric")?;
    agree(metric, found, answers.number(column)?, 0.0)?;
    let steps = rows(run, "migrations", ["vm_name"])?.len() as f64;
    match question {
        Question::FewestHosts => judge_audit(run, answers)?,
        Question::FewestHostsWithSpare => {}
        Question::Drain => agree("the steps", steps, answers.number("drain_steps")?, 0.0)?,
        Question::Repair => agree("the steps", steps, found, 0.0)?,
    }
    let folder = folder.join(answers.text("instance")?);
    let replay = Replay::new(&folder.join("hosts.csv"), &folder.join(question.vms()))?;
    replay.follow(run, question == Question::FewestHostsWithSpare)
}

fn judge_audit(run: &Run, answers: &Record) -> Result<()> {
    let named = rows(run, "unprotected_hosts_before", ["host"])?;
    let (named, recorded) = (
        named.iter().flatten().join(" "),
        answers.text("unabsorbed")?,
    );
    ensure!(
        named == recorded,
        "the audit names `{named}`, but `{recorded}` was recorded"
    );
    Ok(())
}
