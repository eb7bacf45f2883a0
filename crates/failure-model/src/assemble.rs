//! The outages of one run, from models and a log together.

use cloud_types::{HostId, HostSpec, Span, Time};
use sim_core::Streams;

use crate::model::generate_in_racks;
use crate::{Cause, Error, FailureLog, MAX_OUTAGES, Outage, Racks, merge};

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
    hosts_of_nodes: Option<&'a [Option<HostId>]>,
    logged: usize,
    rounds: u32,
}

impl<'a> Machines<'a> {
    /// `hosts`, in no racks.
    pub const fn new(hosts: &'a [HostSpec]) -> Self {
        Self {
            hosts,
            racks: None,
            hosts_of_nodes: None,
            logged: hosts.len(),
            rounds: 1,
        }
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

    /// Says which host each of a log's [nodes](FailureLog::nodes) is, in place of a random order. A
    /// node that is none of the [logged hosts](Self::with_logged_hosts) is left out.
    pub const fn with_hosts_of_nodes(self, hosts: &'a [Option<HostId>]) -> Self {
        let hosts_of_nodes = Some(hosts);
        Self {
            hosts_of_nodes,
            ..self
        }
    }

    /// Says that a log covers only the first `count` hosts. Each of the others then fails as a random
    /// one of those did, with its outages turned round the log's span by a random time.
    pub fn with_logged_hosts(self, count: usize) -> Self {
        let logged = count.min(self.hosts.len());
        Self { logged, ..self }
    }

    /// Plays a log so many times in a row, and deals its nodes afresh each time. A few hosts then
    /// see more of a large log than a few of its nodes. An outage ends with its round, but for the last.
    pub fn with_rounds(self, rounds: u32) -> Self {
        let rounds = rounds.max(1);
        Self { rounds, ..self }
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
            outages.extend(self.replay_rounds(log, streams)?);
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

    fn replay_rounds(&self, log: &FailureLog, streams: &Streams) -> Result<Vec<Outage>, Error> {
        let mut outages = Vec::new();
        for round in 0..self.rounds {
            let shift = (log.end() - Time::ZERO) * i64::from(round);
            let is_last = round + 1 == self.rounds;
            for outage in self.replay(log, streams, round.into())? {
                let up = match outage.up {
                    up if !is_last => up.min(log.end()) + shift,
                    Time::MAX => Time::MAX,
                    up => up + shift,
                };
                outages.push(Outage::new(outage.host, outage.down + shift, up));
            }
            if round > 0 && outages.len() > MAX_OUTAGES {
                return Err(Error::TooManyOutages { limit: MAX_OUTAGES });
            }
        }
        Ok(outages)
    }

    fn replay(
        &self,
        log: &FailureLog,
        streams: &Streams,
        round: u64,
    ) -> Result<Vec<Outage>, Error> {
        let mut outages = match self.hosts_of_nodes {
            None => log.deal(self.logged, streams.stream("failure log", round))?,
            Some(hosts) => {
                let moved = |outage: &Outage| {
                    let host = (*hosts.get(outage.host.index())?)?;
                    (host.index() < self.logged).then_some(Outage { host, ..*outage })
                };
                log.outages().iter().filter_map(moved).collect()
            }
        };
        let span = log.end() - Time::ZERO;
        if self.logged == 0 || self.logged == self.hosts.len() || span <= Span::ZERO {
            return Ok(outages);
        }
        let mut of_host = vec![Vec::new(); self.logged];
        for outage in &outages {
            of_host[outage.host.index()].push(*outage);
        }
        for host in (self.logged..self.hosts.len()).map(HostId::from_index) {
            let mut stream = streams.stream("borrowed outages", round << 32 | u64::from(host.0));
            let (lender, turn) = (stream.below(self.logged), span.mul_f64(stream.uniform()));
            for outage in &of_host[lender] {
                let start = (outage.down + turn)
                    .as_micros()
                    .rem_euclid(span.as_micros());
                let down = Time::from_micros(start);
                outages.push(Outage::new(
                    host,
                    down,
                    down + outage.length_before(log.end()),
                ));
            }
            if outages.len() > MAX_OUTAGES.max(log.outages().len()) {
                return Err(Error::TooManyOutages { limit: MAX_OUTAGES });
            }
        }
        Ok(outages)
    }
}
