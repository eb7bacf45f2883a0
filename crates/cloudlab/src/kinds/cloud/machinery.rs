//! The tables that tune the layers and the hosts under them.

use cloud_types::{Span, Time, Watts};
use haizea_lease::Economy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::in_table;
use crate::kinds::consolidate::energy::Accounting;
use crate::kinds::consolidate::physics::check;
use crate::{Context, Error};

const PRICE_PER_KWH: f64 = 0.15;
const GRAMS_PER_KWH: f64 = 300.0;
const MAX_REPACKINGS: f64 = 2e6;

/// How hosts, backups and shared cores behave.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CloudDatacenter")]
pub(super) struct Machinery {
    /// How long a host stays awake with no VM.
    idle_timeout: Span,
    /// How long a host takes to wake. Its VMs are unavailable meanwhile.
    wake_time: Span,
    /// What a sleeping host draws.
    sleep_power: Watts,
    /// The CPU that a backup uses to keep up, as a share of its primary's.
    backup_load: f64,
    /// How long a VM pauses while a backup takes over.
    takeover_time: Span,
    /// How long a VM with no backup takes to restart once it has a host.
    restart_time: Span,
    /// How much longer all work on a core takes for each busy VM beyond the first.
    interference: f64,
    /// The extra work that a process must do each time that it is moved.
    move_cost: Span,
    /// The processes that the queue may start for each virtual core.
    processes_per_core: u32,
}

impl Default for Machinery {
    fn default() -> Self {
        let hosts = datacenter_sim::Settings::default();
        Self {
            idle_timeout: hosts.idle_timeout,
            wake_time: hosts.wake_time,
            sleep_power: hosts.sleep_power,
            backup_load: hosts.backup_load,
            takeover_time: hosts.takeover_time,
            restart_time: hosts.restart_time,
            interference: 0.1,
            move_cost: Span::ZERO,
            processes_per_core: 1,
        }
    }
}

impl Machinery {
    pub(super) fn to_settings(
        &self,
        context: &Context,
        energy: &Accounting,
    ) -> Result<whole_cloud::Settings, Error> {
        let mut energy = energy.clone();
        energy.price.get_or_insert(PRICE_PER_KWH);
        energy.carbon.get_or_insert(GRAMS_PER_KWH);
        let hosts = datacenter_sim::Settings::default()
            .with_idle_timeout(self.idle_timeout)
            .with_wake_time(self.wake_time)
            .with_sleep_power(self.sleep_power)
            .with_backup_load(self.backup_load)
            .with_takeover_time(self.takeover_time)
            .with_restart_time(self.restart_time)
            .with_meter(energy.to_meter(context, "energy")?);
        let cores = assign_route::Settings::default()
            .with_interference(self.interference)
            .with_move_cost(self.move_cost);
        let settings = whole_cloud::Settings::default()
            .with_datacenter(check(hosts, "datacenter")?)
            .with_cores(cores)
            .with_processes_per_core(self.processes_per_core)
            .with_seed(context.streams().seed());
        settings
            .validate()
            .map_err(|error| in_table("datacenter", error))?;
        Ok(settings)
    }
}

/// How classes are priced and ranked for economy leases.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CloudOffers")]
pub(super) struct Offers {
    /// The weight of price in TOPSIS, when a lease's own weights add up to 1.
    price_weight: f64,
    /// A class that drew a share `s` of the last 100 requests costs `1 + surge * s` times its price.
    surge: f64,
}

impl Offers {
    pub(super) fn to_economy(&self) -> Result<Economy, Error> {
        let economy = Economy::default()
            .with_price_weight(self.price_weight)
            .with_surge(self.surge);
        let calendar = haizea_lease::Settings::default().with_economy(economy);
        calendar
            .validate()
            .map_err(|error| Error::setting("offers", error))?;
        Ok(economy)
    }
}

/// How hard the genetic algorithm packs VMs.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "CloudSupply")]
pub(super) struct Supply {
    /// Steps for each VM that is placed. With 0 the placement is greedy.
    steps_per_vm: u16,
    /// The time between repackings.
    repack_interval: Span,
    /// The most VMs that one repacking moves. With 0 there is no repacking.
    max_migrations: usize,
}

impl Default for Supply {
    fn default() -> Self {
        Self {
            steps_per_vm: fr_supply::Settings::DEFAULT_STEPS_PER_VM,
            repack_interval: whole_cloud::Layers::DEFAULT_REPACK_INTERVAL,
            max_migrations: fr_supply::Settings::DEFAULT_MAX_MIGRATIONS,
        }
    }
}

impl Supply {
    pub(super) fn check(&self, end: Time) -> Result<(), Error> {
        let interval = self.repack_interval;
        if interval > Span::ZERO && (end - Time::ZERO) / interval <= MAX_REPACKINGS {
            return Ok(());
        }
        let cause =
            format!("it is {interval}, but must cut {end} into at most {MAX_REPACKINGS} steps");
        Err(Error::setting("supply.repack_interval", cause))
    }

    pub(super) fn search(&self) -> fr_supply::Settings {
        fr_supply::Settings::default()
            .with_steps_per_vm(self.steps_per_vm)
            .with_max_migrations(self.max_migrations)
    }

    pub(super) fn repack_interval(&self) -> Option<Span> {
        (self.max_migrations > 0).then_some(self.repack_interval)
    }
}
