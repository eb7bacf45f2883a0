//! The data centre, as a supplier is told of it.

use cloud_types::Time;
use datacenter_sim::{Datacenter, Fleet, Length, RequestId};
use failure_model::Outage;

use crate::{Error, Host, Ranking, Settings, Supplier};

/// A supplier of the hosts of `fleet`.
pub(super) fn supplier_for(
    fleet: &Fleet,
    ranking: impl Ranking + 'static,
    settings: Settings,
) -> Result<Supplier, Error> {
    let host = |id| {
        Host::new(
            fleet.spec(id),
            fleet.curve(id).idle(),
            fleet.curve(id).peak(),
        )
    };
    Supplier::new(fleet.ids().map(host).collect(), ranking, settings)
}

/// Tells `supplier` of the `outages` that began before time zero, and of nothing later.
pub(super) fn tell_history(supplier: &mut Supplier, outages: &[Outage]) {
    let past = outages.iter().filter(|outage| outage.down < Time::ZERO);
    let events = |o: &Outage| {
        [
            (o.down, false, o.host),
            (o.up.min(Time::ZERO), true, o.host),
        ]
    };
    let mut events: Vec<_> = past.flat_map(events).collect();
    events.sort_unstable();
    for (time, is_repair, host) in events {
        match is_repair {
            true => supplier.host_repaired(time, host),
            false => supplier.host_failed(time, host),
        }
    }
}

/// When a request has said that it will end. How much work a task has is not for a policy to see.
pub(super) fn stated_end(datacenter: &Datacenter, request: RequestId) -> Option<Time> {
    let mut tasks = datacenter.tasks_of(request);
    tasks.try_fold(datacenter.now(), |latest, task| {
        match datacenter.task(task).length {
            Length::Until(end) => Some(latest.max(end)),
            _ => None,
        }
    })
}
