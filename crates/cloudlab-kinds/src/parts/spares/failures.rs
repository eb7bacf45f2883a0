//! The outages of an inventory's hosts, and of those that it would buy.

use cloud_types::{Bytes, HostId, HostSpec, Mips, Span, Time};
use cloudlab_core::{Context, Error};
use failure_model::{Cause, Machines, Outage, Racks};
use itertools::Itertools;

use crate::parts::checks::at_least_one;
use crate::parts::inventory::Inventory;
use crate::parts::outages::{self, NamedLog};
use crate::parts::wording::{counted, length, some_of};

/// The most times that another site's log is played in a row.
const MOST_ROUNDS: u32 = 1000;

/// How the hosts fail.
pub(crate) struct Failures {
    pub(crate) log: Option<NamedLog>,
    /// The size of the log's own fleet, where that is not the inventory.
    pub(crate) logged_hosts: Option<usize>,
    pub(crate) causes: Option<Vec<Cause>>,
    pub(crate) hosts_per_rack: Option<usize>,
    pub(crate) history: Span,
    /// For how long another site's log is played over again, unless the run's length was given.
    pub(crate) repeat_for: Option<Span>,
}

impl Failures {
    /// Where they come from, to end a sentence.
    pub(super) fn source(&self) -> String {
        match (&self.log, &self.causes) {
            (Some(log), _) => format!("replaying {}", log.name),
            (None, Some(_)) => "of the failures given".to_owned(),
            (None, None) => "of failures like those at Los Alamos".to_owned(),
        }
    }

    /// How many times the log is played. A few nodes of another site's would be too small a sample.
    pub(super) fn rounds(&self, inventory: &Inventory) -> u32 {
        let Some((source, wanted)) = self.log.as_ref().zip(self.repeat_for) else {
            return 1;
        };
        let log = source.log();
        match (log.nodes().iter()).any(|node| inventory.find_host(node).is_some()) {
            true => 1,
            false => ((wanted / (log.end() - Time::ZERO)).ceil() as u32).clamp(1, MOST_ROUNDS),
        }
    }

    /// The outages of `hosts` hosts, of which the first are the inventory's.
    pub(super) fn outages(
        mut self,
        context: &Context,
        inventory: &Inventory,
        hosts: usize,
        duration: Span,
        rounds: u32,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Outage>, Error> {
        let specs = vec![HostSpec::new(1, Mips(1.0), Bytes(1)); hosts];
        let size = self
            .hosts_per_rack
            .map(|size| at_least_one("hosts_per_rack", size));
        let racks = size.transpose()?.map(|size| Racks::of_size(hosts, size));
        let mut machines = Machines::new(&specs).with_rounds(rounds);
        if let Some(racks) = &racks {
            machines = machines.with_racks(racks);
        }
        let own = inventory.estate.hosts.len();
        let nodes = self.log.iter().flat_map(|log| log.log().nodes());
        let found = nodes
            .map(|node| inventory.find_host(node).map(HostId::from_index))
            .collect_vec();
        let is_theirs = found.iter().any(Option::is_some);
        match (&mut self.log, self.logged_hosts) {
            (Some(log), Some(fleet)) if !is_theirs => log.set_fleet(fleet)?,
            (_, Some(_)) => {
                let cause = "an inventory has its own hosts; this only gives the size of another site's log";
                return Err(Error::setting("hosts", cause));
            }
            _ => {}
        }
        if let Some(source) = &self.log {
            let log = source.log();
            if self.history + duration > (log.end() - Time::ZERO) * i64::from(rounds) {
                let covered = length(log.end() - Time::ZERO - self.history);
                return Err(Error::setting(
                    "duration",
                    format!("the log covers only {covered}"),
                ));
            }
            notes.extend(source.notes(is_theirs || self.logged_hosts.is_some()));
            let others = log
                .nodes()
                .iter()
                .zip(&found)
                .filter(|(_, host)| host.is_none());
            let others = some_of(others.map(|(node, _)| node));
            if is_theirs {
                machines = machines.with_hosts_of_nodes(&found).with_logged_hosts(own);
                notes.extend((!others.is_empty()).then(|| {
                    format!("These nodes of the log are not hosts of the inventory, and were left out: {others}.")
                }));
            } else {
                machines = machines.with_logged_hosts(log.fleet());
                notes.push(format!(
                    "The log names no host of the inventory, so each replays one of its {} at random.",
                    counted(log.fleet(), "node")
                ));
                notes.extend((rounds > 1).then(|| {
                    format!(
                        "The log is played {rounds} times in a row, with other nodes each time."
                    )
                }));
            }
        } else if self.causes.is_none() {
            notes.push(
                "No failures were given, so each host fails about five times a year, as the machines of \
                 Los Alamos did. Give your own with --failure-log, or as `[[failures]]`."
                    .to_owned(),
            );
        }
        let (causes, log) = (self.causes.as_deref(), self.log.as_ref());
        outages::assemble_on(
            context,
            causes,
            log,
            machines,
            self.history,
            Time::ZERO + duration,
        )
    }
}
