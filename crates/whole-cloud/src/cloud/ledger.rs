//! Which outages are under way, and what each has broken.

use std::collections::BTreeMap;

use cloud_types::{HostId, Time, require};
use failure_model::Outage;

use super::input::Input;
use crate::{Breach, Error, Harm, Site, Workload};

#[derive(Debug)]
pub(super) struct Ledger<'a> {
    /// Its outages are by start, then by host.
    workload: Input<'a, Workload>,
    /// The class that each outage under way is in.
    open: BTreeMap<usize, usize>,
    /// The outage of each host that is down.
    by_host: BTreeMap<HostId, usize>,
    breaches: Vec<Breach>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(site: &Site, workload: Input<'a, Workload>) -> Result<Self, Error> {
        for &Outage { host, .. } in workload.outages() {
            require(
                site.class_of(host).is_some(),
                "an outage's host",
                host,
                "one of the site's, from 0",
            )?;
        }
        Ok(Self {
            workload,
            open: BTreeMap::new(),
            by_host: BTreeMap::new(),
            breaches: Vec::new(),
        })
    }

    /// Returns the outage that takes `host` down now.
    pub(super) fn open(&mut self, now: Time, class: usize, host: HostId) -> usize {
        let outage = self
            .workload
            .outages()
            .partition_point(|outage| (outage.down, outage.host) < (now, host));
        self.open.insert(outage, class);
        self.by_host.insert(host, outage);
        outage
    }

    /// Returns the outage that ends.
    pub(super) fn close(&mut self, host: HostId) -> usize {
        let outage = self
            .by_host
            .remove(&host)
            .expect("only a host that is down is repaired");
        self.open.remove(&outage);
        outage
    }

    pub(super) fn outage_of(&self, host: HostId) -> usize {
        self.by_host[&host]
    }

    /// The outage that last took room from one of `classes`, or else from any.
    pub(super) fn latest_open(&self, classes: &[usize]) -> usize {
        let in_class = self.open.iter().rfind(|(_, class)| classes.contains(class));
        let latest = in_class.or(self.open.last_key_value());
        *latest
            .expect("the calendar breaks a booking only while a host is down")
            .0
    }

    /// Returns the breach's position.
    pub(super) fn record(&mut self, time: Time, outage: usize, harm: Harm) -> usize {
        self.breaches.push(Breach { time, outage, harm });
        self.breaches.len() - 1
    }

    pub(super) fn end_downtime(&mut self, breach: usize, now: Time) {
        let Breach { time, harm, .. } = &mut self.breaches[breach];
        if let Harm::VmStopped { downtime, .. } = harm {
            *downtime = now - *time;
        }
    }

    pub(super) fn finish(self, end: Time) -> (Vec<Outage>, Vec<Breach>) {
        let outages = self.workload.outages();
        let begun = outages.partition_point(|outage| outage.down <= end);
        (outages[..begun].to_vec(), self.breaches)
    }
}
