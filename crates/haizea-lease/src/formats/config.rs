//! Haizea's configuration file.

use std::fmt;

use cloud_types::{Span, Time};

use super::ini::{Keys, missing};
use super::{BOOLEAN, COUNT, NUMBER, Problem, ReadError, TIME, Value, Workload, WorkloadReader};
use crate::policy::{self, Policies};
use crate::{
    Backfilling, Exclusion, Lease, LeaseKind, Mechanism, Migration, Resource, Rules, Settings,
    StopWhen, Suspension, Transfers,
};

const GENERAL: &str = "general";
const SIMULATION: &str = "simulation";
const SCHEDULING: &str = "scheduling";
const TRANSFER: &str = "deploy-imagetransfer";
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

const SECONDS: Value<Span> = Value {
    parse: |text| {
        (NUMBER.parse)(text)
            .map(Span::from_secs_f64)
            .filter(|&span| span <= crate::limits::MAX_SPAN)
    },
    expected: "a number of seconds, up to 100 years",
};

const RATE: Value<f64> = Value {
    parse: |text| (NUMBER.parse)(text).filter(|&rate| rate > 0.0),
    expected: "a number above 0",
};

/// A size in MB, or -1 for none.
const SIZE: Value<Option<u64>> = Value {
    parse: |text| {
        if text == "-1" {
            Some(None)
        } else {
            text.parse().ok().map(Some)
        }
    },
    expected: "a whole number of MB, or -1",
};

/// A run as Haizea's configuration file describes it. Paths are as the file spells them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The settings, under [`Rules::Haizea`].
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

/// A policy as a configuration names it, in lower case. It displays as `random:min-rate=1,max-rate=2`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PolicyName {
    /// Its name.
    pub name: String,
    /// Its parameters.
    pub parameters: Vec<(&'static str, f64)>,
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

    /// Builds the policies.
    ///
    /// # Errors
    /// If one is not built in, such as a Python class, or its parameters are out of range.
    pub fn policies(&self) -> Result<Policies, ReadError> {
        let unknown = |key, policy: &PolicyName| {
            let (what, why) = (
                format!("{key}: {}", policy.name),
                "no built-in policy has that name",
            );
            ReadError::new(None, Problem::Unsupported { what, why })
        };
        let invalid = |error| ReadError::new(None, Problem::Invalid(error));
        let policies = Policies::default();
        let policies = match self.admission.name.as_str() {
            "accept-all" => policies,
            "no-ars" => policies.with_admission(policy::NoReservations),
            _ => return Err(unknown("policy-admission", &self.admission)),
        };
        let policies = match self.preemption.name.as_str() {
            "no-preemption" => policies,
            "ar-preempts-everything" | "ar-preempts-be" => {
                policies.with_preemption(policy::ReservationsFirst)
            }
            "deadline" => policies.with_preemption(policy::ByDeadline),
            "by-priority" => policies.with_preemption(policy::ByPriority),
            _ => return Err(unknown("policy-preemption", &self.preemption)),
        };
        let policies = match self.host_selection.name.as_str() {
            "greedy" => policies,
            "no-policy" => policies.with_host_selection(policy::InOrder),
            "fullest" => policies.with_host_selection(policy::Fullest),
            _ => return Err(unknown("policy-host-selection", &self.host_selection)),
        };
        Ok(
            match (
                self.pricing.name.as_str(),
                self.pricing.parameters.as_slice(),
            ) {
                ("free", _) => policies,
                ("maximum", _) => policies.with_pricing(policy::MaximumRate),
                ("constant", &[(_, rate)]) => {
                    policies.with_pricing(policy::ConstantRate::new(rate).map_err(invalid)?)
                }
                ("adaptive", &[(_, rate)]) => {
                    policies.with_pricing(policy::AdaptiveRate::new(rate).map_err(invalid)?)
                }
                ("random", &[(_, least), (_, most), (_, seed)]) => policies.with_pricing(
                    policy::RandomRate::new(least, most, seed as u64).map_err(invalid)?,
                ),
                _ => return Err(unknown("policy-pricing", &self.pricing)),
            },
        )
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

impl fmt::Display for PolicyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        for (number, (key, value)) in self.parameters.iter().enumerate() {
            write!(f, "{}{key}={value}", if number == 0 { ':' } else { ',' })?;
        }
        Ok(())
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

fn settings(keys: &mut Keys<'_>) -> Result<Settings, ReadError> {
    let default = Settings::default();
    let backfilling = [
        ("off", Some(Backfilling::Off)),
        ("aggressive", Some(Backfilling::Aggressive)),
        ("conservative", Some(Backfilling::Conservative)),
        ("intermediate", None),
    ];
    let backfilling = match keys.word(SCHEDULING, "backfilling", &backfilling)? {
        Some(None) => Backfilling::Intermediate(keys.require(
            SCHEDULING,
            "backfilling-reservations",
            &COUNT,
        )?),
        chosen => chosen.flatten().unwrap_or_default(),
    };
    let suspension = [
        ("none", Suspension::None),
        ("serial-only", Suspension::SerialOnly),
        ("all", Suspension::All),
    ];
    let exclusion = [("local", Exclusion::Local), ("global", Exclusion::Global)];
    let migration = [
        ("no", Migration::No),
        ("yes", Migration::Yes),
        ("yes-notransfer", Migration::Free),
    ];
    let settings = Settings {
        rules: Rules::Haizea,
        backfilling,
        suspension: keys
            .word(SCHEDULING, "suspension", &suspension)?
            .unwrap_or_default(),
        suspend_rate: keys
            .get(SCHEDULING, "suspend-rate", &RATE)?
            .unwrap_or(default.suspend_rate),
        resume_rate: keys
            .get(SCHEDULING, "resume-rate", &RATE)?
            .unwrap_or(default.resume_rate),
        suspend_time: keys.get(SCHEDULING, "override-suspend-time", &SECONDS)?,
        resume_time: keys.get(SCHEDULING, "override-resume-time", &SECONDS)?,
        exclusion: keys
            .word(SCHEDULING, "suspendresume-exclusion", &exclusion)?
            .unwrap_or_default(),
        threshold_factor: keys
            .get(SCHEDULING, "scheduling-threshold-factor", &NUMBER)?
            .unwrap_or(default.threshold_factor),
        threshold: keys.get(SCHEDULING, "force-scheduling-threshold", &SECONDS)?,
        migration: keys
            .word(SCHEDULING, "migration", &migration)?
            .unwrap_or_default(),
        bandwidth: keys
            .get(SIMULATION, "imagetransfer-bandwidth", &RATE)?
            .unwrap_or(default.bandwidth),
        shutdown_time: keys
            .get(SCHEDULING, "shutdown-time", &SECONDS)?
            .unwrap_or_default(),
        enactment_overhead: keys
            .get(SCHEDULING, "enactment-overhead", &SECONDS)?
            .unwrap_or_default(),
        transfers: transfers(keys)?,
        ..default
    };
    settings
        .validate()
        .map_err(|error| ReadError::new(None, error))?;
    Ok(settings)
}

fn transfers(keys: &mut Keys<'_>) -> Result<Option<Transfers>, ReadError> {
    let wanted = keys.word(
        GENERAL,
        "lease-preparation",
        &[("unmanaged", false), ("imagetransfer", true)],
    )?;
    let mechanisms = [
        ("unicast", Mechanism::Unicast),
        ("multicast", Mechanism::Multicast),
    ];
    let mechanism = keys.word(TRANSFER, "transfer-mechanism", &mechanisms)?;
    let share = keys
        .get(TRANSFER, "avoid-redundant-transfers", &BOOLEAN)?
        .unwrap_or(true);
    let fixed_time = keys.get(TRANSFER, "force-imagetransfer-time", &SECONDS)?;
    let cached = keys.word(
        TRANSFER,
        "diskimage-reuse",
        &[("none", false), ("image-caches", true)],
    )?;
    let size = keys.get(TRANSFER, "diskimage-cache-size", &SIZE)?.flatten();
    if wanted != Some(true) {
        return Ok(None);
    }
    let mechanism = mechanism.ok_or_else(|| missing(TRANSFER, "transfer-mechanism"))?;
    let cache_mb = (cached == Some(true)).then_some(size.unwrap_or(u64::MAX));
    Ok(Some(Transfers {
        mechanism,
        share,
        cache_mb,
        fixed_time,
    }))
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
