//! The physics of a run, the same for every policy.

use std::sync::Arc;

use cloud_types::{Bytes, HostSpec, Span, Watts, require};
use power_model::Meter;

use crate::{Constraints, Error};

/// How much memory or disk a host may promise, against what it has.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Overcommit {
    /// This many times what it has. 1 is no overcommit.
    Ratio(f64),
    /// What it has when a VM is placed, and any amount when one migrates, as in CloudSim.
    UnlimitedAfterPlacement,
    /// Any amount.
    Unlimited,
}

impl Overcommit {
    /// The most that a host with `size` may have promised once a VM is placed on it.
    pub fn placement_limit(self, size: Bytes) -> Bytes {
        match self {
            Self::Ratio(ratio) => size.mul_f64(ratio),
            Self::UnlimitedAfterPlacement => size,
            Self::Unlimited => Bytes::MAX,
        }
    }

    /// The most that a host with `size` may have promised once a VM migrates to it.
    pub fn migration_limit(self, size: Bytes) -> Bytes {
        match self {
            Self::Ratio(ratio) => size.mul_f64(ratio),
            Self::UnlimitedAfterPlacement | Self::Unlimited => Bytes::MAX,
        }
    }
}

/// How hosts, migrations and recovery behave, and what is recorded.
///
/// Each field has a `with_` setter. [`Simulation::new`](crate::Simulation::new) checks them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The time between the samples of a [`Load`](crate::Load). Default 5 min.
    pub sample_interval: Span,
    /// The virtual cores that a host may promise for each of its own, backups' included. The data
    /// centre refuses a placement or a migration past it, and policies that count VMs at their full
    /// size fill hosts up to it.
    ///
    /// By default there is no such limit, and those policies promise the speed that a host has.
    pub cpu_overcommit: Option<f64>,
    /// How much memory a host may promise. Default: what it has.
    pub memory_overcommit: Overcommit,
    /// How much disk a host may promise. Default: what it has.
    pub disk_overcommit: Overcommit,
    /// The share of the slower host's link that a migration uses. Default 0.5.
    pub migration_link_share: f64,
    /// The share of its CPU that a VM loses while it is copied. The target spends as much again.
    /// Default 0.1.
    pub migration_overhead: f64,
    /// How long a host stays awake with no VM. Default 0.
    pub idle_timeout: Span,
    /// How long a host takes to wake, at idle power. Hosts used at time 0 start awake. Default 0.
    pub wake_time: Span,
    /// What a sleeping host draws. Default 0 W.
    pub sleep_power: Watts,
    /// The CPU that a backup uses to keep up, as a share of its primary's. Default 0.1.
    pub backup_load: f64,
    /// How long a task pauses while a backup takes over. Default 10 s.
    pub takeover_time: Span,
    /// How long a task with no backup takes to restart once it has a host. Default 5 min.
    pub restart_time: Span,
    /// The work between checkpoints. By default there are none, and a restart is from zero.
    pub checkpoint_interval: Option<Span>,
    /// The time that one checkpoint takes, spread over its interval. Default 0.
    pub checkpoint_cost: Span,
    /// The length of each [`Period`](crate::Period) of the time series, which changes no other
    /// result. By default there is no series.
    pub report_interval: Option<Span>,
    /// The most lanes in [`Period::host_loads`](crate::Period::host_loads). Default 0.
    pub host_lanes: usize,
    /// PUE, price and carbon intensity. By default 1, none and none.
    pub meter: Meter,
    /// The time at the start that is simulated, but left out of all the [`Results`](crate::Results)
    /// except their series. Default 0.
    pub warm_up: Span,
    /// The placement to start from, and the site's rules. By default there are none.
    pub constraints: Option<Arc<Constraints>>,
    /// Whether to work out [`Results::energy_bound`](crate::Results::energy_bound). Default false.
    pub energy_bound: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sample_interval: Span::from_mins(5),
            cpu_overcommit: None,
            memory_overcommit: Overcommit::Ratio(1.0),
            disk_overcommit: Overcommit::Ratio(1.0),
            migration_link_share: 0.5,
            migration_overhead: 0.1,
            idle_timeout: Span::ZERO,
            wake_time: Span::ZERO,
            sleep_power: Watts::ZERO,
            backup_load: 0.1,
            takeover_time: Span::from_secs(10),
            restart_time: Span::from_mins(5),
            checkpoint_interval: None,
            checkpoint_cost: Span::ZERO,
            report_interval: None,
            host_lanes: 0,
            meter: Meter::default(),
            warm_up: Span::ZERO,
            constraints: None,
            energy_bound: false,
        }
    }
}

macro_rules! setters {
    ($($setter:ident($field:ident: $kind:ty);)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        pub fn $setter(self, $field: $kind) -> Self {
            Self { $field, ..self }
        }
    )*};
}

impl Settings {
    setters! {
        with_sample_interval(sample_interval: Span);
        with_cpu_overcommit(cpu_overcommit: Option<f64>);
        with_memory_overcommit(memory_overcommit: Overcommit);
        with_disk_overcommit(disk_overcommit: Overcommit);
        with_migration_link_share(migration_link_share: f64);
        with_migration_overhead(migration_overhead: f64);
        with_idle_timeout(idle_timeout: Span);
        with_wake_time(wake_time: Span);
        with_sleep_power(sleep_power: Watts);
        with_backup_load(backup_load: f64);
        with_takeover_time(takeover_time: Span);
        with_restart_time(restart_time: Span);
        with_checkpoint_interval(checkpoint_interval: Option<Span>);
        with_checkpoint_cost(checkpoint_cost: Span);
        with_report_interval(report_interval: Option<Span>);
        with_host_lanes(host_lanes: usize);
        with_meter(meter: Meter);
        with_warm_up(warm_up: Span);
        with_constraints(constraints: Option<Arc<Constraints>>);
        with_energy_bound(energy_bound: bool);
    }

    /// Checks that every setting is within its range.
    ///
    /// # Errors
    ///
    /// With the first that is not, under its field's name.
    pub fn validate(&self) -> Result<(), Error> {
        for (name, interval) in [
            ("sample_interval", Some(self.sample_interval)),
            ("checkpoint_interval", self.checkpoint_interval),
            ("report_interval", self.report_interval),
        ] {
            if let Some(interval) = interval {
                require(interval > Span::ZERO, name, interval, "above 0")?;
            }
        }
        for (name, delay) in [
            ("idle_timeout", self.idle_timeout),
            ("wake_time", self.wake_time),
            ("takeover_time", self.takeover_time),
            ("restart_time", self.restart_time),
            ("checkpoint_cost", self.checkpoint_cost),
            ("warm_up", self.warm_up),
        ] {
            require(delay >= Span::ZERO, name, delay, "0 or more")?;
        }
        for (name, overcommit) in [
            ("memory_overcommit", self.memory_overcommit),
            ("disk_overcommit", self.disk_overcommit),
        ] {
            if let Overcommit::Ratio(ratio) = overcommit {
                require(ratio >= 1.0 && ratio.is_finite(), name, ratio, "1 or more")?;
            }
        }
        if let Some(ratio) = self.cpu_overcommit {
            let sane = (1.0..=1e6).contains(&ratio);
            require(sane, "cpu_overcommit", ratio, "1 to 1,000,000")?;
        }
        for (name, share) in [
            ("migration_overhead", self.migration_overhead),
            ("backup_load", self.backup_load),
        ] {
            require((0.0..=1.0).contains(&share), name, share, "0 to 1")?;
        }
        let share = self.migration_link_share;
        let sane = share > 0.0 && share <= 1.0;
        require(sane, "migration_link_share", share, "above 0 and at most 1")?;
        let power = self.sleep_power;
        let sane = (0.0..=1e9).contains(&power.0);
        require(sane, "sleep_power", power, "0 to 1e9 W")?;
        Ok(())
    }

    /// The most virtual cores that `host` may promise.
    #[inline]
    pub fn core_limit(&self, host: &HostSpec) -> u64 {
        // 1.15 times 20 cores is a little under 23 in floating point.
        let limit = |ratio: f64| (ratio * f64::from(host.cores) + 1e-9) as u64;
        self.cpu_overcommit.map_or(u64::MAX, limit)
    }

    /// The share of a task's time that is left for work after its checkpoints.
    pub(crate) fn share_after_checkpoints(&self) -> f64 {
        (self.checkpoint_interval).map_or(1.0, |work| work / (work + self.checkpoint_cost))
    }
}
