//! Backups, restarts and checkpoints, as scenarios describe them.

use cloud_types::Span;
use datacenter_sim::Settings;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::super::consolidate::physics::check;
use crate::Error;

/// What backups cost, and how a task recovers from an outage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Recovery {
    /// The CPU that a backup uses to keep up, as a share of its primary's.
    backup_load: f64,
    /// How long a task pauses while a backup takes over.
    takeover_time: Span,
    /// How long a task with no backup takes to restart once it has a host.
    restart_time: Span,
    /// The work between checkpoints. By default there are none, and a restart is from zero.
    checkpoint_interval: Option<Span>,
    /// The time that one checkpoint takes.
    checkpoint_cost: Span,
}

impl Default for Recovery {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            backup_load: settings.backup_load,
            takeover_time: settings.takeover_time,
            restart_time: settings.restart_time,
            checkpoint_interval: settings.checkpoint_interval,
            checkpoint_cost: settings.checkpoint_cost,
        }
    }
}

impl Recovery {
    /// Adds these to the simulator's `settings`, where this is the table `key`.
    pub(crate) fn apply(&self, settings: Settings, key: &str) -> Result<Settings, Error> {
        let settings = settings
            .with_backup_load(self.backup_load)
            .with_takeover_time(self.takeover_time)
            .with_restart_time(self.restart_time)
            .with_checkpoint_interval(self.checkpoint_interval)
            .with_checkpoint_cost(self.checkpoint_cost);
        check(settings, key)
    }
}
