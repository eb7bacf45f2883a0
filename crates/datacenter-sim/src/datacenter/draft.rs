//! Trying a tick on a copy, and the totals that an agent is rewarded by.

use cloud_types::{HostId, VmId};
use power_model::Reading;

use super::Datacenter;

/// What a controller would do in one tick.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    /// Each VM and its target, in order.
    pub(crate) moves: Vec<(VmId, HostId)>,
    /// The number of migrations before them.
    before: usize,
    /// The hosts that it would then be told have changed.
    changed_hosts: Vec<HostId>,
}

/// Totals since the warm-up.
#[derive(Debug)]
pub(crate) struct Costs {
    pub(crate) bill: Reading,
    /// In MIPS for a second, with the demand of VMs that wait.
    pub(crate) cpu_denied: f64,
    pub(crate) host_seconds_overloaded: f64,
    pub(crate) migrations: usize,
}

impl Datacenter {
    /// Lets a controller `tick` on a copy.
    pub(crate) fn draft(&self, tick: impl FnOnce(&mut Self)) -> Draft {
        let (mut copy, before) = (self.clone(), self.migrations.len());
        tick(&mut copy);
        let changed_hosts = copy.take_changed_hosts();
        let ordered = copy.migrations[before..].iter();
        Draft {
            moves: ordered.map(|it| (it.vm, it.to)).collect(),
            before,
            changed_hosts,
        }
    }

    /// Ends the tick for the controller that made the `draft`, and took it to be carried out. If
    /// it was not, that controller must look at every host again.
    pub(crate) fn settle(&mut self, draft: Draft) {
        let made = self.migrations[draft.before..].iter();
        let changed = match made.map(|it| (it.vm, it.to)).eq(draft.moves) {
            true => draft.changed_hosts,
            false => self.fleet.ids().collect(),
        };
        self.take_changed_hosts();
        changed.into_iter().for_each(|host| self.mark_changed(host));
    }

    pub(crate) fn costs(&self) -> Costs {
        let all = self.accounts.all_at(self.now);
        let (all, migrations) = match &self.baseline {
            Some(start) => (all.since(&start.totals), start.migrations),
            None => (all.since(&all), self.migrations.len()),
        };
        Costs {
            bill: self.accounts.meter_at(self.now).reading(),
            cpu_denied: all.hosts.cpu_denied + all.unserved.cpu,
            host_seconds_overloaded: all.hosts.hosts_overloaded,
            migrations: self.migrations.len() - migrations,
        }
    }
}
