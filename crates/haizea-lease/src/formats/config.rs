//! Haizea's configuration file.

use cloud_types::{Span, Time};

use super::ini::{GENERAL, Keys, SCHEDULING, SIMULATION};
use super::settings::settings;
use super::{
    NUMBER, PolicyName, Problem, ReadError, SECONDS, SIZE, TIME, Workload, WorkloadReader,
};
use crate::{Lease, LeaseKind, Migration, Resource, Rules, Settings, StopWhen, Suspension};

const TRACE: &str = "tracefile";
const PRICING: &str = "pricing";

/// Keys that have no bearing on a simulated schedule.
const HARMLESS: &[(&str, &[&str])] = &[
    (
        GENERAL,
        &[
            "loglevel",
            "logfile",
            "lease-failure-handling",
            "persistence-file",
        ],
    ),
    (
        SIMULATION,
        &[
            "starttime",
            "status-message-interval",
            "sanity-check",
            "stop-when-time",
        ],
    ),
    (
        SCHEDULING,
        &[
            "wakeup-interval",
            "non-schedulable-interval",
            "backfilling-reservations",
        ],
    ),
    (PRICING, &["rate", "min-rate", "max-rate", "seed"]),
    ("accounting", &["datafile", "probes", "attributes"]),
    (
        "opennebula",
        &["host", "port", "stop-when-no-more-leases", "dry-run"],
    ),
];

/// A run as Haizea's configuration file describes it. Paths are as the file spells them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The settings, under [`Rules::Haizea`] if they come from a file.
    pub settings: Settings,
    /// The admission policy.
    pub admission: PolicyName,
    /// The preemption policy.
    pub preemption: PolicyName,
    /// The host selection policy.
    pub host_selection: PolicyName,
    /// The pricing policy, with its keys from the section `pricing`.
    pub pricing: PolicyName,
    /// Where the site is described.
    pub site: SiteSource,
    /// The workload file.
    pub trace: Option<String>,
    /// A second workload file.
    pub injections: Option<String>,
    /// An annotation file.
    pub annotations: Option<String>,
    /// When the run stops.
    pub stop: StopWhen,
    /// The keys that were ignored, in words.
    pub notes: Vec<String>,
    overheads: Option<Overheads>,
    memory_mb: Option<u64>,
}

/// Where a configuration's site is described.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SiteSource {
    /// In the workload file.
    InTrace,
    /// In this file, for [`WorkloadReader::read_site`].
    File(String),
    /// In the configuration itself, as `4 CPU:100,Memory:1024`.
    Hosts(String),
}

/// What running in a VM adds to a lease's duration.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Overheads {
    best_effort_only: bool,
    slowdown_percent: f64,
    boot: Span,
}

impl Config {
    /// Reads a configuration. Where Haizea has no default, that of [`Settings`] applies.
    ///
    /// # Errors
    /// If it is malformed, or asks for something that would change the schedule and is not supported.
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let mut keys = Keys::parse(text)?;
        refuse_unsupported(&mut keys)?;
        let mut path = |key| {
            keys.text(TRACE, key)
                .filter(|path| !path.is_empty() && path != "None")
        };
        let (trace, injections, annotations) = (
            path("tracefile"),
            path("injectionfile"),
            path("annotationfile"),
        );
        let mut policy = |key, default: &str| PolicyName {
            name: keys
                .text(SCHEDULING, key)
                .map_or(default.into(), |name| name.to_lowercase()),
            parameters: Vec::new(),
        };
        let mut config = Self {
            admission: policy("policy-admission", "accept-all"),
            preemption: policy("policy-preemption", "no-preemption"),
            host_selection: policy("policy-host-selection", "greedy"),
            pricing: policy("policy-pricing", "free"),
            settings: settings(&mut keys)?,
            site: site(&mut keys)?,
            trace,
            injections,
            annotations,
            stop: stop(&mut keys)?,
            notes: Vec::new(),
            overheads: overheads(&mut keys)?,
            memory_mb: keys.get(TRACE, "override-memory", &SIZE)?.flatten(),
        };
        let parameters: &[_] = match config.pricing.name.as_str() {
            "constant" | "adaptive" => &["rate"],
            "random" => &["min-rate", "max-rate", "seed"],
            _ => &[],
        };
        for &key in parameters {
            config
                .pricing
                .parameters
                .push((key, keys.require(PRICING, key, &NUMBER)?));
        }
        let harmless = |section, key| {
            HARMLESS
                .iter()
                .any(|(name, keys)| *name == section && keys.contains(&key))
        };
        let unknown = keys
            .left()
            .filter(|&(section, key)| !harmless(section, key));
        let note =
            |(section, key)| format!("Ignored {key:.60} in [{section:.60}], as Haizea would.");
        config.notes = unknown.take(20).map(note).collect();
        Ok(config)
    }

    /// The configuration for the paper's kinds of lease: preemption by priority, with suspension
    /// and migration, under [`Rules::Improved`].
    pub fn paper() -> Self {
        let mut config = Self::default();
        config.preemption.name = "by-priority".into();
        config.settings = (config.settings)
            .with_rules(Rules::Improved)
            .with_suspension(Suspension::All)
            .with_migration(Migration::Yes);
        config
    }

    /// Finishes a workload whose files have been read, with the configuration's own hosts,
    /// overheads and memory.
    ///
    /// # Errors
    /// As for [`WorkloadReader::finish`].
    pub fn complete(&self, mut reader: WorkloadReader) -> Result<Workload, ReadError> {
        if let SiteSource::Hosts(hosts) = &self.site {
            reader.read_hosts(hosts)?;
        }
        let mut workload = reader.finish()?;
        workload
            .requests
            .iter_mut()
            .for_each(|request| self.adjust(&mut request.lease));
        workload.notes.extend(self.notes.iter().cloned());
        Ok(workload)
    }

    fn adjust(&self, lease: &mut Lease) {
        if let Some(memory) = self.memory_mb {
            for group in lease
                .vms
                .iter_mut()
                .chain(lease.choices.iter_mut().map(|choice| &mut choice.vms))
            {
                group.capacity = group.capacity.with(Resource::MEMORY, memory);
            }
        }
        if let Some(overheads) = self.overheads
            && (!overheads.best_effort_only || lease.kind() == LeaseKind::BestEffort)
        {
            let choices = lease.choices.iter_mut().map(|choice| &mut choice.duration);
            for duration in choices
                .chain([&mut lease.duration])
                .chain(&mut lease.real_duration)
            {
                let slowed = duration.mul_f64(1.0 + overheads.slowdown_percent / 100.0);
                *duration = Span::from_secs_f64(slowed.as_secs_f64().ceil()) + overheads.boot;
            }
        }
    }
}

/// The defaults of an empty file.
impl Default for Config {
    fn default() -> Self {
        Self::parse("").expect("no key is required")
    }
}

fn refuse_unsupported(keys: &mut Keys<'_>) -> Result<(), ReadError> {
    let shared = |(section, _): &(&str, &str)| {
        ["multi", "default"].contains(section) || section.contains(':')
    };
    if let Some((section, key)) = keys.left().find(shared) {
        let (what, why) = (
            format!("the section [{section}]"),
            "write out one configuration in full",
        );
        return Err(keys.error(section, key, Problem::Unsupported { what, why }));
    }
    let limited: [(_, _, &[_], _); 3] = [
        (GENERAL, "mode", &["simulated"], "only simulation is"),
        (
            SIMULATION,
            "clock",
            &["simulated"],
            "only the simulated clock is",
        ),
        // Both map alike here, and a deadline lease that makes way is always booked again.
        (
            SCHEDULING,
            "mapper",
            &["greedy", "deadline"],
            "only greedy and deadline are",
        ),
    ];
    for (section, key, allowed, why) in limited {
        if let Some(value) = keys.text(section, key)
            && !allowed.contains(&value.to_lowercase().as_str())
        {
            let what = format!("{key}: {value:.60}");
            return Err(keys.error(section, key, Problem::Unsupported { what, why }));
        }
    }
    Ok(())
}

fn site(keys: &mut Keys<'_>) -> Result<SiteSource, ReadError> {
    let text = keys
        .text(SIMULATION, "resources")
        .unwrap_or_else(|| "in-tracefile".into());
    if text.eq_ignore_ascii_case("in-tracefile") {
        return Ok(SiteSource::InTrace);
    }
    if let Some(path) = text.strip_prefix("file:") {
        return Ok(SiteSource::File(path.trim().into()));
    }
    let read = WorkloadReader::default().read_hosts(&text);
    read.map_err(|error| keys.error(SIMULATION, "resources", *error.problem))?;
    Ok(SiteSource::Hosts(text))
}

fn stop(keys: &mut Keys<'_>) -> Result<StopWhen, ReadError> {
    let words = [
        ("all-leases-done", Some(StopWhen::AllDone)),
        ("besteffort-submitted", Some(StopWhen::BestEffortSubmitted)),
        ("besteffort-done", Some(StopWhen::BestEffortDone)),
        ("exact", None),
    ];
    Ok(match keys.word(SIMULATION, "stop-when", &words)? {
        Some(None) => StopWhen::At(Time::ZERO + keys.require(SIMULATION, "stop-when-time", &TIME)?),
        chosen => chosen.flatten().unwrap_or_default(),
    })
}

fn overheads(keys: &mut Keys<'_>) -> Result<Option<Overheads>, ReadError> {
    let scope = keys.word(
        TRACE,
        "add-overhead",
        &[
            ("none", None),
            ("all", Some(false)),
            ("besteffort", Some(true)),
        ],
    )?;
    let slowdown_percent = keys
        .get(TRACE, "runtime-slowdown-overhead", &NUMBER)?
        .unwrap_or(0.0);
    let boot = keys
        .get(TRACE, "bootshutdown-overhead", &SECONDS)?
        .unwrap_or_default();
    Ok(scope.flatten().map(|best_effort_only| Overheads {
        best_effort_only,
        slowdown_percent,
        boot,
    }))
}
