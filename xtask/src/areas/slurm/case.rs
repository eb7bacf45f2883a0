//! A recording of the real Slurm.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cloudlab::cloud_tables::expand_hosts;
use cloudlab::cloud_types::Time;
use cloudlab::job_sched::{Log, LogReader, SacctField};
use cloudlab::slurm_model::read::{SiteReader, Workload};
use cloudlab::slurm_model::{Job, Replay, Schedule, Simulate, Site};
use itertools::Itertools;

/// The columns that tell what Slurm decided. The model never sees them.
const ANSWERS: [&str; 5] = ["Start", "End", "NodeList", "Priority", "Flags"];

pub(super) struct Case {
    pub(super) name: String,
    pub(super) site: Site,
    pub(super) jobs: Arc<[Job]>,
    /// One for each job.
    pub(super) recorded: Vec<Recorded>,
}

/// What Slurm did with a job.
pub(super) struct Recorded {
    pub(super) name: String,
    pub(super) eligible: Time,
    pub(super) start: Time,
    /// Their positions in the site, in order.
    pub(super) nodes: Vec<usize>,
    /// At submission.
    pub(super) priority: u32,
    pub(super) backfilled: bool,
}

impl Case {
    /// Reads the jobs of one folder, to run on the site of another or the same.
    pub(super) fn read(folder: &Path, site_folder: &Path) -> Result<Self> {
        let text = fs::read_to_string(folder.join("jobs.txt"))?;
        let read = |text: &str| {
            LogReader::default()
                .with_sacct_fields()
                .read(text.as_bytes())
        };
        let (full, blind) = (read(&text)?, read(&without_answers(&text))?);
        let files = SiteReader::default().read_folder(folder)?;
        let workload = Workload::new(&blind, &files)?;
        let files = SiteReader::default().read_folder(site_folder)?;
        let site = files.site_during(workload.period(), Time::ZERO);
        ensure!(
            workload.jobs.len() == text.lines().count() - 1,
            "jobs were left out"
        );
        let recorded = workload.positions.iter().map(|&position| {
            let name = blind.name(position);
            let position = (0..full.jobs().len()).find(|&at| full.name(at) == name);
            position
                .and_then(|at| Recorded::of(&full, at, &site))
                .context("a job has no record")
        });
        Ok(Self {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            recorded: recorded.collect::<Result<_>>()?,
            jobs: workload.jobs.into(),
            site,
        })
    }

    pub(super) fn replay(&self, seed: u64) -> Result<Replay> {
        Ok(Replay::new(&self.site, Arc::clone(&self.jobs), seed)?)
    }

    pub(super) fn simulate(&self, seed: u64) -> Result<Schedule> {
        Ok(self.replay(seed)?.finish()?)
    }
}

impl Recorded {
    fn of(log: &Log, position: usize, site: &Site) -> Option<Self> {
        let (field, eligible) = (
            |field| log.field(position, field),
            log.jobs()[position].submit,
        );
        let names = expand_hosts(field(SacctField::NodeList)?)?;
        let nodes = site
            .nodes
            .iter()
            .positions(|node| names.contains(&node.name));
        Some(Self {
            name: log.name(position)?.to_owned(),
            eligible,
            start: eligible + log.real_wait(position)?,
            nodes: nodes.collect(),
            priority: field(SacctField::Priority)?.parse().ok()?,
            backfilled: field(SacctField::Flags)?.contains("SchedBackfill"),
        })
    }
}

fn without_answers(text: &str) -> String {
    let headings = text.lines().next().unwrap_or_default().split('|');
    let kept = headings
        .map(|heading| !ANSWERS.contains(&heading))
        .collect_vec();
    let cells =
        |line: &str| (line.split('|').zip(&kept).filter(|it| *it.1).map(|it| it.0)).join("|");
    text.lines().map(|line| cells(line) + "\n").collect()
}
