//! A site's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use cloud_tables::{Options, TimeZone};
use cloud_types::{Span, Time};

use super::events::Events;
use super::reservations::Listed;
use super::{ReadError, Version, accounts, conf, events, qos, reservations, submit_line};
use crate::{Site, Tres, Unit};

/// Reads `slurm.conf` and, where the folder has them, `accounts.cfg`, `qos.txt`,
/// `reservations.txt`, `events.txt` and `submit.txt`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SiteReader {
    version: Option<Version>,
    zone: TimeZone,
}

/// What a site's files say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SiteFiles {
    /// The site without anything that has a date, which [`site_during`](Self::site_during) adds.
    pub site: Site,
    /// `ClusterName`.
    pub cluster: Option<String>,
    /// The physical cores of all nodes.
    pub cores: u64,
    /// Whether any node has a `RealMemory`. If not, memory is left out.
    pub states_memory: bool,
    /// The settings that affect scheduling, and are not modelled.
    pub unmodelled: Vec<String>,
    /// What else a user should know, such as the defaults that were assumed, a sentence each.
    pub notes: Vec<String>,
    /// The command that submitted each job, by its `JobID`.
    pub submit_lines: BTreeMap<String, String>,
    reservations: Vec<Listed>,
    events: Events,
    zone: TimeZone,
}

impl SiteReader {
    /// Sets the release whose defaults apply.
    pub fn with_version(self, version: Version) -> Self {
        let version = Some(version);
        Self { version, ..self }
    }

    /// Sets the zone of the files' times. The default is UTC.
    pub fn with_time_zone(self, zone: TimeZone) -> Self {
        Self { zone, ..self }
    }

    /// Reads a folder of plain files.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn read_folder(&self, folder: &Path) -> Result<SiteFiles, ReadError> {
        self.read(|name| match std::fs::read(folder.join(name)) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.to_string()),
        })
    }

    /// Reads the files whose texts `open` gives by name. It gives `None` for one that is not there.
    ///
    /// # Errors
    ///
    /// If there is no `slurm.conf`, `open` fails, or a line is wrong.
    pub fn read(
        &self,
        mut open: impl FnMut(&str) -> Result<Option<String>, String>,
    ) -> Result<SiteFiles, ReadError> {
        let plain = |text: String| text.replace("\r\n", "\n").replace('\r', "\n");
        self.read_from(&mut |name: &str| Ok(open(name)?.map(plain)))
    }

    fn read_from(&self, open: &mut conf::Open) -> Result<SiteFiles, ReadError> {
        let text = open(conf::FILE).and_then(|text| text.ok_or("there is no such file".into()));
        let text = text.map_err(|cause| ReadError::new(conf::FILE, None, cause))?;
        let mut conf = conf::read(&text, self.version.unwrap_or_default(), open)?;
        let mut optional = |name| match open(name) {
            Ok(text) => Ok(text.filter(|text| !text.trim().is_empty())),
            Err(cause) => Err(ReadError::new(name, None, cause)),
        };
        let (accounting, unmodelled) = (&mut conf.site.accounting, &mut conf.unmodelled);
        if let Some(text) = optional(qos::FILE)? {
            let read = qos::read(&text, unmodelled);
            accounting.qos = read.map_err(|error| ReadError::in_table(qos::FILE, &error))?;
        }
        if let Some(text) = optional(accounts::FILE)? {
            accounts::read(&text, accounting, unmodelled)?;
        }
        let nodes: BTreeSet<&str> = conf.site.nodes.iter().map(|node| &*node.name).collect();
        let reservations = optional(reservations::FILE)?.unwrap_or_default();
        let reservations =
            reservations::read(&reservations, &conf.site.nodes, &self.zone, unmodelled)?;
        let options = Options::default().with_time_zone(self.zone.clone());
        let events = optional(events::FILE)?.map(|text| events::read(&text, &nodes, &options));
        let events = events
            .transpose()
            .map_err(|e| ReadError::in_table(events::FILE, &e))?;
        let mut files = SiteFiles {
            submit_lines: submit_line::read(&optional(submit_line::FILE)?.unwrap_or_default())?,
            site: conf.site,
            cluster: conf.cluster,
            cores: conf.cores,
            states_memory: conf.states_memory,
            unmodelled: conf.unmodelled.0,
            notes: conf.notes,
            reservations,
            events: events.unwrap_or_default(),
            zone: self.zone.clone(),
        };
        files.notes.insert(0, self.note_on_defaults(&conf.assumed));
        files.note_gaps();
        files.name_unshared_memory();
        Ok(files)
    }

    fn note_on_defaults(&self, assumed: &[String]) -> String {
        let version = self.version.unwrap_or_default();
        let mut note = format!("What slurm.conf leaves out has the defaults of Slurm {version}");
        if !assumed.is_empty() {
            note += &format!(": {}", assumed.join(", "));
        }
        let depends =
            |it: &String| it.starts_with("SelectType=") || it.starts_with("PriorityType=");
        if self.version.is_none() && assumed.iter().any(depends) {
            note += ". From 23.11 they are select/cons_tres and priority/multifactor, so give the \
                     version if yours is as new";
        }
        note + "."
    }
}

impl SiteFiles {
    /// A small site: 32 nodes in `batch` and 4 with GPUs in `gpu`, three accounts of two users
    /// each, fair share, and a limit on one account's CPUs and on each user's GPUs.
    pub fn example() -> Self {
        let text = |name: &str| match name {
            conf::FILE => Some(include_str!("example/slurm.conf")),
            accounts::FILE => Some(include_str!("example/accounts.cfg")),
            qos::FILE => Some(include_str!("example/qos.txt")),
            _ => None,
        };
        let files = SiteReader::default().read(|name| Ok(text(name).map(str::to_owned)));
        files.expect("the example's files are sound")
    }

    /// The whole site, on a clock whose zero is the date `zero`, with each repeating reservation
    /// listed throughout `period` of that clock.
    pub fn site_during(&self, period: Range<Time>, zero: Time) -> Site {
        let (mut site, shift) = (self.site.clone(), zero - Time::ZERO);
        let on_clock = |date: Time| match date {
            Time::MAX => date,
            _ => (date - shift).max(Time::ZERO),
        };
        let dates = period.start + shift..period.end + shift;
        for listed in self.reservations.iter().rev() {
            for mut it in listed.occurrences(&dates, &self.zone) {
                (it.start, it.end) = (on_clock(it.start), on_clock(it.end));
                site.reservations.extend((it.start < it.end).then_some(it));
            }
        }
        // Listings that were appended to each other repeat reservations. The latest holds.
        let mut seen = BTreeSet::new();
        (site.reservations).retain(|it| seen.insert((it.name.clone(), it.start)));
        for mut it in self.events.outages.iter().cloned() {
            (it.start, it.end) = (on_clock(it.start), on_clock(it.end));
            site.outages.extend((it.start < it.end).then_some(it));
        }
        site.controller_start = self.events.controller_start.map(on_clock);
        site
    }

    /// Whether it has reservations or node events, which only a log with dates can be run against.
    pub fn has_dates(&self) -> bool {
        !self.reservations.is_empty() || !self.events.outages.is_empty()
    }

    pub(super) fn has_reservation(&self, name: &str) -> bool {
        self.reservations.iter().any(|listed| listed.name() == name)
    }

    /// Where memory is not shared out, jobs here hold none, though Slurm still limits and bills it.
    fn name_unshared_memory(&mut self) {
        let (site, accounting) = (&self.site, &self.site.accounting);
        let of_qos = accounting
            .qos
            .iter()
            .flat_map(|it| [&it.group, &it.per_user, &it.per_account]);
        let mut groups = of_qos.chain(accounting.associations.iter().map(|it| &it.group));
        let is_limited =
            accounting.enforce_limits && groups.any(|it| it.tres.contains_key(&Tres::Memory));
        let is_billed = site
            .partitions
            .iter()
            .any(|it| it.billing.contains_key(&Tres::Memory));
        let is_held = site.selection.memory || site.selection.unit == Unit::Node;
        if !is_held && (is_limited || is_billed) {
            self.unmodelled
                .push("limits and billing of memory that is not shared out".to_owned());
        }
    }

    fn note_gaps(&mut self) {
        let (site, notes) = (&self.site, &mut self.notes);
        let weighs =
            |weight: fn(&crate::Multifactor) -> u32| site.priority.as_ref().map_or(0, weight) > 0;
        let accounting = &site.accounting;
        if accounting.associations.is_empty()
            && (accounting.enforce_limits || weighs(|it| it.fair_share))
        {
            let note =
                "There is no accounts.cfg, so each account and user has one share and no limits.";
            notes.push(note.to_owned());
        }
        if accounting.qos.is_empty() && (accounting.enforce_limits || weighs(|it| it.qos)) {
            notes.push("There is no qos.txt, so no QOS has a priority or limits.".to_owned());
        }
        let is_limited = |group: &crate::GroupLimits| *group != crate::GroupLimits::default();
        let has_limits = (accounting.qos.iter()).any(|it| {
            [&it.group, &it.per_user, &it.per_account]
                .into_iter()
                .any(is_limited)
        }) || (accounting.associations.iter())
            .any(|it| is_limited(&it.group) || it.max_jobs.is_some());
        if has_limits && !accounting.enforce_limits {
            let note = "No account's or QOS's limit applies, since AccountingStorageEnforce lacks `limits`.";
            notes.push(note.to_owned());
        }
        if let Some(first) = self.events.strangers.first() {
            let count = self.events.strangers.len();
            notes.push(format!(
                "Nodes of events.txt that slurm.conf lacks, such as {first}: {count}."
            ));
        }
    }
}

/// How long after a log's last arrival its jobs may still be waiting.
pub(super) const AFTERMATH: Span = Span::from_days(90);
