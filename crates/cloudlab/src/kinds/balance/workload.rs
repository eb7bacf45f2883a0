//! The jobs that every policy faces: the paper's, or a log's.

use std::path::Path;
use std::sync::Arc;

use assign_route::{Synchronisation, Workload, offered_load, set_load};
use cloud_types::Job;
use job_sched::{Log, LogReader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::kinds::jobs::{log_notes, read_log};
use crate::{Context, Error};

const PAPER_CORES: u32 = 50;
const PAPER_JOBS_PER_VM: usize = 50;
const USUAL_LOAD: f64 = 0.9;
const SYNCHRONISED_WIDTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Waiting {
    /// Nobody.
    None,
    /// All the others.
    Barrier,
    /// Those that `peers` names.
    Peers,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected offsets such as [-1, 1], or a list for each process such as [[1], [0]]"
)]
pub(super) enum Peers {
    /// Offsets from each process, counted round a ring.
    Ring(Vec<i32>),
    /// For each process, the numbers of those that it waits for, from 0.
    Named(Vec<Vec<u32>>),
}

pub(super) struct Jobs {
    /// In order of arrival. There is at least one.
    pub(super) list: Vec<Job>,
    pub(super) rules: Synchronisation,
    pub(super) cores: usize,
    pub(super) log: Option<Arc<Log>>,
}

impl Jobs {
    pub(super) fn of(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let counts = [
            ("cores", settings.cores == Some(0)),
            ("vms_per_core", settings.vms_per_core == 0),
            ("jobs", settings.jobs == Some(0)),
            ("width", settings.width == Some(0)),
        ];
        if let Some((key, _)) = counts.into_iter().find(|&(_, zero)| zero) {
            return Err(Error::setting(key, "there must be at least 1"));
        }
        match &settings.trace {
            Some(path) => Self::from_log(path, settings, context),
            None => Self::from_paper(settings, context),
        }
    }

    fn from_paper(settings: &Settings, context: &Context) -> Result<Self, Error> {
        let rules = rules(settings)?;
        let cores = settings.cores.unwrap_or(PAPER_CORES) as usize;
        let width = settings
            .width
            .unwrap_or(match (settings.synchronisation, &settings.peers) {
                (Waiting::None, _) => 1,
                (_, Some(Peers::Named(lists))) => lists.len().max(1) as u32,
                _ => SYNCHRONISED_WIDTH,
            });
        let processes = PAPER_JOBS_PER_VM
            .saturating_mul(cores)
            .saturating_mul(settings.vms_per_core);
        let count = settings.jobs.unwrap_or(processes.div_ceil(width as usize));
        if settings.jobs.is_none() && count > Workload::MAX_JOBS {
            let cause = format!(
                "{cores} cores with {} VMs each would get {count} jobs, which are too many: the \
                 limit is {}; give fewer cores, or the number of `jobs`",
                settings.vms_per_core,
                Workload::MAX_JOBS,
            );
            return Err(Error::setting("cores", cause));
        }
        let list = Workload::new(count)
            .with_load(settings.load.unwrap_or(USUAL_LOAD))
            .with_width(width)
            .generate(cores, context.streams().seed())
            .map_err(|error| settings.explain(error))?;
        Ok(Self {
            list,
            rules,
            cores,
            log: None,
        })
    }

    fn from_log(path: &Path, settings: &Settings, context: &Context) -> Result<Self, Error> {
        if settings.width.is_some() {
            return Err(Error::setting(
                "width",
                "a log's jobs have their own widths",
            ));
        }
        let rules = rules(settings)?;
        let reader = settings
            .cores
            .into_iter()
            .fold(LogReader::default(), LogReader::with_processors);
        let log = read_log(context, path, &reader)?;
        let mut list: Vec<Job> = log
            .jobs()
            .iter()
            .take(settings.jobs.unwrap_or(usize::MAX))
            .copied()
            .collect();
        let enough = list.iter().map(|job| job.width).fold(PAPER_CORES, u32::max);
        let cores = log.processors().unwrap_or(enough) as usize;
        if let Some(load) = settings.load {
            set_load(&mut list, cores, load).map_err(|error| Error::setting("load", error))?;
        }
        Ok(Self {
            list,
            rules,
            cores,
            log: Some(log),
        })
    }

    pub(super) fn dropped(&self) -> Option<u64> {
        self.log.as_ref().map(|log| log.dropped().values().sum())
    }

    pub(super) fn summary(&self, settings: &Settings) -> String {
        let waiting = match settings.synchronisation {
            Waiting::None => String::new(),
            Waiting::Barrier => format!(", in {} rounds with a barrier,", settings.rounds),
            Waiting::Peers => format!(", in {} rounds with peers,", settings.rounds),
        };
        let load = offered_load(&self.list, self.cores)
            .map(|load| format!(", offering a load of {load:.2}"));
        let [jobs, cores, vms] = [
            (self.list.len(), "job"),
            (self.cores, "core"),
            (settings.vms_per_core, "VM"),
        ]
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        format!(
            "{jobs}{waiting} on {cores} with {vms} each{}",
            load.unwrap_or_default(),
        )
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let Some(log) = &self.log else {
            return Vec::new();
        };
        let mut notes = log_notes(log);
        if self.list.len() < log.jobs().len() {
            notes.push(format!(
                "Only the first {} of the log's {} jobs were run.",
                self.list.len(),
                log.jobs().len()
            ));
        }
        if log.processors().is_none() {
            notes.push(format!(
                "The log does not give its machine's size, so {} cores were assumed.",
                self.cores
            ));
        }
        notes
    }
}

fn rules(settings: &Settings) -> Result<Synchronisation, Error> {
    let rounds = settings.rounds;
    let rules = match (settings.synchronisation, &settings.peers) {
        (Waiting::None, None) => Ok(Synchronisation::default()),
        (Waiting::Barrier, None) => Synchronisation::barrier(rounds),
        (Waiting::Peers, None) => Synchronisation::ring(rounds, &[-1, 1]),
        (Waiting::Peers, Some(Peers::Ring(offsets))) => Synchronisation::ring(rounds, offsets),
        (Waiting::Peers, Some(Peers::Named(lists))) => {
            Synchronisation::named(rounds, lists.clone())
        }
        (_, Some(_)) => {
            return Err(Error::setting(
                "peers",
                "it needs `synchronisation` to be `peers`",
            ));
        }
    };
    rules.map_err(|error| settings.explain(error))
}
