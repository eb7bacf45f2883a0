//! The `[scheduling]` table, which overrides a Haizea configuration key by key.

use cloud_types::{Bandwidth, Bytes, Span};
use haizea_lease::{Exclusion, Mechanism, Migration, Rules, Settings, Suspension, Transfers};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::workload::megabytes;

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
    rules: Option<Rules>,
    /// Which leases can be suspended.
    suspension: Option<Suspension>,
    /// How fast memory is saved, in MB/s.
    suspend_mb_per_s: Option<f64>,
    /// How fast memory is restored, in MB/s.
    resume_mb_per_s: Option<f64>,
    /// Which VMs take turns to suspend and resume.
    exclusion: Option<Exclusion>,
    /// A window that ends in a suspension must leave this many times its overheads for running.
    threshold_factor: Option<f64>,
    /// Whether a suspended lease may resume on other hosts.
    migration: Option<Migration>,
    /// The speed of migrations and image transfers.
    bandwidth: Option<Bandwidth>,
    /// How long a lease holds its hosts after its last run.
    shutdown_time: Option<Span>,
    /// What each VM adds to a suspension, resumption or shutdown.
    enactment_overhead: Option<Span>,
    /// Makes disk images travel to the hosts, in this way.
    image_transfer: Option<Mechanism>,
    /// How much of those images each host keeps for later leases.
    image_cache: Option<Bytes>,
}

impl Scheduling {
    /// `settings` with the keys that are set here.
    pub(super) fn apply(&self, mut settings: Settings) -> Result<Settings, crate::Error> {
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
            let unused = || {
                crate::Error::setting("scheduling.image_cache", "a cache needs `image_transfer`")
            };
            settings.transfers.as_mut().ok_or_else(unused)?.cache_mb = Some(megabytes(size));
        }
        Ok(settings)
    }
}
