//! The outages of one run, from models and a log together.

use cloud_types::{HostSpec, Span, Time};
use sim_core::Streams;

use crate::model::generate_in_racks;
use crate::{Cause, Error, FailureLog, Outage, Racks, merge};

/// The outages that `hosts` face: those [drawn](crate::generate) from `causes` and those
/// [replayed](FailureLog::replay) from `log`, [merged](merge).
///
/// Both begin `history` before time zero, so that a policy has a past to learn from. Draws stop at
/// `until`; the log is replayed whole.
///
/// # Errors
///
/// [`Error::FleetTooLarge`] if there are too many hosts to replay the log on. Any other is from
/// [`generate`](crate::generate).
///
/// ```
/// use failure_model::cloud_types::{Bytes, HostSpec, Mips, Span, Time};
/// use failure_model::sim_core::Streams;
/// use failure_model::{Cause, assemble};
///
/// let hosts = [HostSpec::new(4, Mips(2000.0), Bytes::from_gib(16)); 50];
/// let (history, until) = (Span::from_days(30), Time::from_days(7));
/// let outages = assemble(&[Cause::los_alamos()], None, &hosts, history, until, &Streams::new(1))?;
/// assert!(outages[0].down < Time::ZERO);
/// assert!(outages.iter().all(|outage| outage.down < until));
/// # Ok::<(), failure_model::Error>(())
/// ```
pub fn assemble(
    causes: &[Cause],
    log: Option<&FailureLog>,
    hosts: &[HostSpec],
    history: Span,
    until: Time,
    streams: &Streams,
) -> Result<Vec<Outage>, Error> {
    Machines::new(hosts).assemble(causes, log, history, until, streams)
}

/// The hosts that outages are laid on, with what else is known of them.
#[derive(Debug, Clone, Copy)]
pub struct Machines<'a> {
    hosts: &'a [HostSpec],
    racks: Option<&'a Racks>,
}

impl<'a> Machines<'a> {
    /// `hosts`, in no racks.
    pub const fn new(hosts: &'a [HostSpec]) -> Self {
        Self { hosts, racks: None }
    }

    /// Sets the racks that [`Scope::FleetRack`](crate::Scope::FleetRack) takes down.
    ///
    /// # Panics
    ///
    /// If they are of another number of hosts.
    pub fn with_racks(self, racks: &'a Racks) -> Self {
        assert_eq!(racks.host_count(), self.hosts.len(), "a rack for each host");
        let racks = Some(racks);
        Self { racks, ..self }
    }

    /// The outages that they face, as [`assemble`] gives them.
    ///
    /// # Errors
    ///
    /// As for [`assemble`].
    pub fn assemble(
        &self,
        causes: &[Cause],
        log: Option<&FailureLog>,
        history: Span,
        until: Time,
        streams: &Streams,
    ) -> Result<Vec<Outage>, Error> {
        let (hosts, end) = (self.hosts, until + history);
        let mut outages = generate_in_racks(causes, hosts, self.racks, end, streams)?;
        if let Some(log) = log {
            outages.extend(log.replay(hosts.len(), streams)?);
        }
        for outage in &mut outages {
            for time in [&mut outage.down, &mut outage.up] {
                if *time < Time::MAX {
                    *time -= history;
                }
            }
        }
        Ok(merge(outages))
    }
}
