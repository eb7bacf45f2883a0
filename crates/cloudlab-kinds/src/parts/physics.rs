//! How hosts and migrations behave, as scenarios describe it.

use cloud_types::{Span, Watts};
use cloudlab_core::Error;
use datacenter_sim::{Overcommit, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checks::out_of_range;

/// How hosts and migrations behave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Physics {
    /// The vCPUs that a host may promise for each of its cores. By default a policy that counts VMs
    /// at their full size promises the speed that a host has, and one that measures them has no limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cpu_overcommit: Option<f64>,
    /// How much memory a host may promise: a multiple of what it has, `unlimited`, or
    /// `unlimited-after-placement` as in CloudSim.
    pub(crate) memory_overcommit: Limit,
    /// The same for disk.
    pub(crate) disk_overcommit: Limit,
    /// The share of the slower host's link that a migration uses.
    pub(crate) migration_link_share: f64,
    /// The share of its CPU that a VM loses while it is copied. The target spends as much again.
    pub(crate) migration_overhead: f64,
    /// How long a host stays awake with no VM.
    pub(crate) idle_timeout: Span,
    /// How long a host takes to wake, at idle power.
    pub(crate) wake_time: Span,
    /// What a sleeping host draws.
    pub(crate) sleep_power: Watts,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a number from 1, \"unlimited\" or \"unlimited-after-placement\""
)]
#[schemars(rename = "Overcommit")]
pub(crate) enum Limit {
    Ratio(f64),
    Lifted(Lifted),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(crate) enum Lifted {
    Unlimited,
    UnlimitedAfterPlacement,
}

impl From<Limit> for Overcommit {
    fn from(limit: Limit) -> Self {
        match limit {
            Limit::Ratio(ratio) => Self::Ratio(ratio),
            Limit::Lifted(Lifted::Unlimited) => Self::Unlimited,
            Limit::Lifted(Lifted::UnlimitedAfterPlacement) => Self::UnlimitedAfterPlacement,
        }
    }
}

impl Default for Physics {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            cpu_overcommit: None,
            memory_overcommit: Limit::Ratio(1.0),
            disk_overcommit: Limit::Ratio(1.0),
            migration_link_share: settings.migration_link_share,
            migration_overhead: settings.migration_overhead,
            idle_timeout: settings.idle_timeout,
            wake_time: settings.wake_time,
            sleep_power: settings.sleep_power,
        }
    }
}

impl Physics {
    /// The simulator's settings.
    pub(crate) fn to_settings(&self) -> Result<Settings, Error> {
        let settings = Settings::default()
            .with_cpu_overcommit(self.cpu_overcommit)
            .with_memory_overcommit(self.memory_overcommit.into())
            .with_disk_overcommit(self.disk_overcommit.into())
            .with_migration_link_share(self.migration_link_share)
            .with_migration_overhead(self.migration_overhead)
            .with_idle_timeout(self.idle_timeout)
            .with_wake_time(self.wake_time)
            .with_sleep_power(self.sleep_power);
        check(settings, "datacenter")
    }
}

/// Blames a setting that is out of range on the key of its name in the table `key`.
pub(crate) fn check(settings: Settings, key: &str) -> Result<Settings, Error> {
    match settings.validate() {
        Ok(()) => Ok(settings),
        Err(datacenter_sim::Error::OutOfRange { name, value, range }) => {
            Err(out_of_range(format!("{key}.{name}"), value, range))
        }
        Err(error) => Err(Error::setting(key, error)),
    }
}
