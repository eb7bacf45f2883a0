//! The keys of a `lease` scenario.

use std::num::NonZeroU32;
use std::path::PathBuf;

use cloud_types::{Bandwidth, Bytes, Span};
use cloudlab_core::{Error, Policies};
use haizea_lease::formats::megabytes;
use haizea_lease::{Economy, Exclusion, Mechanism, Migration, Mix, Rules, Suspension, Transfers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parts::fleet::FleetKey;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    /// The leases: an LWF file, a table of reservations, or a job log whose jobs become
    /// best-effort leases. By default the configuration's `tracefile`, or else synthetic leases.
    pub(super) workload: Option<PathBuf>,
    /// A Haizea configuration file. Any key that is set here overrides it.
    pub(super) config: Option<PathBuf>,
    /// A second LWF file, whose leases get 1,000,000 added to their ids.
    pub(super) injections: Option<PathBuf>,
    /// An XML file with the site, in place of the workload's or the configuration's.
    pub(super) site: Option<PathBuf>,
    /// So many hosts of one core and 1024 MB, in place of that site; or so many of the `fleet`.
    pub(super) hosts: Option<NonZeroU32>,
    /// The hosts, in place of that site. Each group is a class, with its cores, memory and `price`.
    /// Its `name` is its node type.
    pub(super) fleet: Option<FleetKey>,
    /// An earlier spelling of `fleet`.
    #[schemars(extend("deprecated" = true))]
    pub(super) classes: Vec<Class>,
    /// The memory of each VM of a job log, which has one for each processor.
    pub(super) job_memory: Bytes,
    /// Variants to compare. Each names policies for any of admission, preemption, host selection,
    /// pricing and backfilling, joined by `+`, as in `no-ars+conservative`.
    pub(super) policies: Option<Policies>,
    /// How leases are scheduled. The defaults are the configuration's; with a workload alone,
    /// Haizea's; and with neither, the paper's scheduler with suspension and migration.
    pub(super) scheduling: Scheduling,
    /// How economy leases are matched and priced.
    pub(super) economy: Economy,
    /// The random leases that are run if there is no workload.
    pub(super) synthetic: Option<Mix>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            workload: None,
            config: None,
            injections: None,
            site: None,
            hosts: None,
            fleet: None,
            classes: Vec::new(),
            job_memory: Bytes::from_gib(1),
            policies: None,
            scheduling: Scheduling::default(),
            economy: Economy::default(),
            synthetic: None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Class {
    /// How many hosts.
    pub(super) hosts: u32,
    /// The cores of each.
    pub(super) cores: u32,
    /// The memory of each.
    pub(super) memory: Bytes,
    /// What an economy lease pays for a VM on one.
    #[serde(default)]
    pub(super) cost: f64,
}

/// Overrides a Haizea configuration key by key.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Scheduling {
    /// Which leases are considered at all, such as `accept-all` or `no-ars`.
    pub(super) admission: Option<String>,
    /// Which leases make way for which, such as `by-priority` or `ar-preempts-everything`.
    pub(super) preemption: Option<String>,
    /// Which hosts are tried first, such as `greedy`.
    pub(super) host_selection: Option<String>,
    /// What leases other than economy leases cost, such as `constant:rate=0.1`.
    pub(super) pricing: Option<String>,
    /// `off`, `aggressive`, `intermediate:reservations=2` or `conservative`.
    pub(super) backfilling: Option<String>,
    /// Whether to keep the choices of Haizea's that are valid but wasteful.
    pub(super) rules: Option<Rules>,
    /// Which leases can be suspended.
    pub(super) suspension: Option<Suspension>,
    /// How fast memory is saved, in MB/s.
    pub(super) suspend_mb_per_s: Option<f64>,
    /// How fast memory is restored, in MB/s.
    pub(super) resume_mb_per_s: Option<f64>,
    /// Which VMs take turns to suspend and resume.
    pub(super) exclusion: Option<Exclusion>,
    /// A window that ends in a suspension must leave this many times its overheads for running.
    pub(super) threshold_factor: Option<f64>,
    /// Whether a suspended lease may resume on other hosts.
    pub(super) migration: Option<Migration>,
    /// The speed of migrations and image transfers.
    pub(super) bandwidth: Option<Bandwidth>,
    /// How long a lease holds its hosts after its last run.
    pub(super) shutdown_time: Option<Span>,
    /// What each VM adds to a suspension, resumption or shutdown.
    pub(super) enactment_overhead: Option<Span>,
    /// Makes disk images travel to the hosts, in this way.
    pub(super) image_transfer: Option<Mechanism>,
    /// How much of those images each host keeps for later leases.
    pub(super) image_cache: Option<Bytes>,
}

impl Scheduling {
    /// `settings` with the keys that are set here.
    pub(super) fn apply(
        &self,
        mut settings: haizea_lease::Settings,
    ) -> Result<haizea_lease::Settings, Error> {
        fn set<T>(field: &mut T, value: Option<T>) {
            value.into_iter().for_each(|value| *field = value);
        }
        set(&mut settings.rules, self.rules);
        set(&mut settings.suspension, self.suspension);
        set(&mut settings.suspend_rate, self.suspend_mb_per_s);
        set(&mut settings.resume_rate, self.resume_mb_per_s);
        set(&mut settings.exclusion, self.exclusion);
        set(&mut settings.threshold_factor, self.threshold_factor);
        set(&mut settings.migration, self.migration);
        set(
            &mut settings.bandwidth,
            self.bandwidth.map(|rate| rate.0 / 1e6),
        );
        set(&mut settings.shutdown_time, self.shutdown_time);
        set(&mut settings.enactment_overhead, self.enactment_overhead);
        // A configuration's fixed times would otherwise hide the rates that are given here.
        settings
            .suspend_time
            .take_if(|_| self.suspend_mb_per_s.is_some());
        settings
            .resume_time
            .take_if(|_| self.resume_mb_per_s.is_some());
        settings
            .threshold
            .take_if(|_| self.threshold_factor.is_some());
        if let Some(mechanism) = self.image_transfer {
            settings
                .transfers
                .get_or_insert(Transfers::new(mechanism))
                .mechanism = mechanism;
        }
        if let Some(size) = self.image_cache {
            let unused =
                || Error::setting("scheduling.image_cache", "a cache needs `image_transfer`");
            settings.transfers.as_mut().ok_or_else(unused)?.cache_mb = Some(megabytes(size));
        }
        Ok(settings)
    }
}
