use std::collections::BTreeSet;

use cloud_types::{HostId, Span, Time};
use sim_core::{Stream, Streams};

use crate::{Error, Outage, Sample, merge};

/// The largest fleet that a log may describe or be replayed on.
pub const MAX_FLEET: usize = 2_000_000;

/// The recorded outages of a fleet, observed from time zero to [`end`](Self::end).
///
/// ```
/// use cloud_types::{Span, Time};
/// use failure_model::FailureLog;
///
/// let at = Time::from_hours;
/// let log = FailureLog::new([("a", at(0), at(1)), ("b", at(2), at(9)), ("a", at(4), at(6))])?;
/// assert_eq!(log.uptimes().events(), [Span::from_hours(3)]);
/// assert_eq!(log.uptimes().censored(), [Span::from_hours(3)]);
/// # Ok::<(), failure_model::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailureLog {
    nodes: Vec<String>,
    fleet: Option<usize>,
    /// When each record began and ended, in order.
    records: Vec<(Time, Time)>,
    outages: Vec<Outage>,
    /// When each node left service, or [`Time::MAX`].
    retired: Vec<Time>,
    end: Time,
}

impl FailureLog {
    /// A log of `(node, down, up)` records in any order. A node's records that overlap or touch
    /// make one outage. `up` is [`Time::MAX`] for a node that was still down when the log ended.
    ///
    /// Observation ends at the last time recorded. If a time is negative, all are shifted so that
    /// the earliest is zero.
    ///
    /// # Errors
    ///
    /// If a record ends before it starts.
    pub fn new<N: AsRef<str>>(
        records: impl IntoIterator<Item = (N, Time, Time)>,
    ) -> Result<Self, Error> {
        let records: Vec<_> = records.into_iter().collect();
        let names: BTreeSet<_> = records.iter().map(|(node, ..)| node.as_ref()).collect();
        let names = Vec::from_iter(names);
        let mut outages = Vec::with_capacity(records.len());
        for &(ref node, down, up) in &records {
            let node = node.as_ref();
            if up < down {
                let node = node.to_owned();
                return Err(Error::BackwardsOutage { node, down, up });
            }
            let host = HostId::from_index(names.partition_point(|&name| name < node));
            outages.push(Outage::new(host, down, up));
        }
        let times = outages.iter().flat_map(|outage| [outage.down, outage.up]);
        let mut spans: Vec<_> = outages
            .iter()
            .map(|outage| (outage.down, outage.up))
            .collect();
        spans.sort_unstable();
        let log = Self {
            retired: vec![Time::MAX; names.len()],
            nodes: names.into_iter().map(str::to_owned).collect(),
            fleet: None,
            records: spans,
            end: times.filter(|&t| t < Time::MAX).max().unwrap_or_default(),
            outages: merge(outages),
        };
        Ok(match log.outages.first() {
            Some(first) if first.down < Time::ZERO => log.starting_at_first_failure(),
            _ => log,
        })
    }

    /// Moves time zero to the first failure, as suits a log whose times are dates.
    pub fn starting_at_first_failure(self) -> Self {
        let first = self.outages.first().map_or(Time::ZERO, |first| first.down);
        self.starting_at(first)
    }

    /// The part of the log from `from`, which becomes time zero, until just before `to`.
    ///
    /// An outage that was under way at `from` is kept, with a `down` before zero, but is not among
    /// the [repairs](Self::repairs). One that lasts beyond `to` has not ended. The nodes and the
    /// fleet stay those of the whole log.
    pub fn within(mut self, from: Time, to: Option<Time>) -> Self {
        let to = to.unwrap_or(Time::MAX);
        let is_seen = |down, up| down < to && (down >= from || up > from);
        self.records.retain(|&(down, up)| is_seen(down, up));
        self.outages
            .retain(|outage| is_seen(outage.down, outage.up));
        for outage in self.outages.iter_mut().filter(|outage| outage.up > to) {
            outage.up = Time::MAX;
        }
        self.end = self.end.min(to).max(from);
        self.starting_at(from)
    }

    /// Sets when `node` left service, which is when its last uptime stops being observed. A name
    /// that is not in the log is ignored.
    pub fn with_retirement(mut self, node: &str, time: Time) -> Self {
        if let Ok(node) = self.nodes.binary_search_by(|name| name.as_str().cmp(node)) {
            self.retired[node] = time;
        }
        self
    }

    fn starting_at(mut self, zero: Time) -> Self {
        let shift = |time: &mut Time| {
            if *time < Time::MAX {
                *time = Time::ZERO + (*time - zero);
            }
        };
        for outage in &mut self.outages {
            shift(&mut outage.down);
            shift(&mut outage.up);
        }
        for (down, up) in &mut self.records {
            shift(down);
            shift(up);
        }
        self.retired.iter_mut().for_each(shift);
        shift(&mut self.end);
        self
    }

    /// Sets the size of the fleet, with the nodes that never failed and so are not in the log.
    ///
    /// # Errors
    ///
    /// If the log names more nodes than that, or it is over [`MAX_FLEET`].
    pub fn with_fleet(self, fleet: usize) -> Result<Self, Error> {
        let named = self.nodes.len();
        if fleet < named {
            return Err(Error::FleetTooSmall { fleet, named });
        }
        let fleet = Some(within_limit(fleet)?);
        Ok(Self { fleet, ..self })
    }

    /// The size of the fleet, if the log stated it or it has been [set](Self::with_fleet).
    pub fn stated_fleet(&self) -> Option<usize> {
        self.fleet
    }

    /// The size of the fleet: as stated, or else the number of nodes that failed.
    pub fn fleet(&self) -> usize {
        self.fleet.unwrap_or(self.nodes.len())
    }

    /// The names of the nodes that failed, sorted. An outage's host is a position in this list.
    pub fn nodes(&self) -> &[String] {
        &self.nodes
    }

    /// The number of records before those that overlap were merged.
    pub fn records(&self) -> usize {
        self.records.len()
    }

    /// The merged outages, in order of time.
    pub fn outages(&self) -> &[Outage] {
        &self.outages
    }

    /// When observation ended.
    pub fn end(&self) -> Time {
        self.end
    }

    /// The share of the fleet's time for which its hosts were up, if the log covers any time.
    pub fn availability(&self) -> Option<f64> {
        let host_hours = self.fleet() as f64 * self.end.as_hours_f64();
        let seen = |outage: &Outage| (outage.down.max(Time::ZERO), outage.up.min(self.end));
        // The order of a sum must not depend on the nodes' names.
        let mut spans: Vec<_> = self.outages.iter().map(seen).collect();
        spans.sort_unstable();
        let down = spans.iter().map(|&(down, up)| (up - down).as_hours_f64());
        (host_hours > 0.0).then(|| 1.0 - down.sum::<f64>() / host_hours)
    }

    /// The times from a repair to the same node's next failure, censored at the log's end or the
    /// node's [retirement](Self::with_retirement).
    ///
    /// The time before a node's first failure is left out, because its start is unknown.
    pub fn uptimes(&self) -> Sample {
        let mut repaired: Vec<Option<Time>> = vec![None; self.nodes.len()];
        let ended = |outage: &Outage| {
            let since = repaired[outage.host.index()].replace(outage.up)?;
            Some(outage.down - since)
        };
        let events: Vec<Span> = self.outages.iter().filter_map(ended).collect();
        let running = (repaired.into_iter().zip(&self.retired))
            .filter_map(|(since, &retired)| Some(self.end.min(retired) - since?));
        Sample::new(events, running)
    }

    /// The lengths of the outages, censored for nodes that were still down at the log's end.
    pub fn repairs(&self) -> Sample {
        let lengths = |ended: bool| {
            let chosen = move |outage: &&Outage| {
                outage.down >= Time::ZERO && (outage.up < Time::MAX) == ended
            };
            let outages = self.outages.iter().filter(chosen);
            outages.map(|outage| outage.length_before(self.end))
        };
        Sample::new(lengths(true), lengths(false))
    }

    /// The log's outages, laid on a fleet of `hosts` in a random order.
    ///
    /// A log's own order can give away which nodes fail, and a policy that prefers low host
    /// numbers would gain or lose by it. With fewer hosts than the log's [fleet](Self::fleet),
    /// they are a random sample of it. With more, the extra hosts never fail. The nodes' names
    /// play no part.
    ///
    /// # Errors
    ///
    /// If `hosts` is over [`MAX_FLEET`].
    pub fn replay(&self, hosts: usize, streams: &Streams) -> Result<Vec<Outage>, Error> {
        self.deal(hosts, streams.stream("failure log", 0))
    }

    pub(crate) fn deal(&self, hosts: usize, mut random: Stream) -> Result<Vec<Outage>, Error> {
        let mut host_of: Vec<usize> = (0..within_limit(hosts)?.max(self.fleet())).collect();
        random.shuffle(&mut host_of);
        let ranks = self.ranks();
        let moved = |outage: &Outage| {
            let host = host_of[ranks[outage.host.index()]];
            (host < hosts).then(|| Outage::new(HostId::from_index(host), outage.down, outage.up))
        };
        Ok(merge(self.outages.iter().filter_map(moved).collect()))
    }

    /// Each node's position when they are sorted by their outages. Nodes that tie are alike.
    fn ranks(&self) -> Vec<usize> {
        let mut histories: Vec<_> = (0..self.nodes.len()).map(|n| (Vec::new(), n)).collect();
        for outage in &self.outages {
            histories[outage.host.index()]
                .0
                .push((outage.down, outage.up));
        }
        histories.sort_unstable();
        let mut ranks = vec![0; histories.len()];
        for (rank, (_, node)) in histories.into_iter().enumerate() {
            ranks[node] = rank;
        }
        ranks
    }
}

fn within_limit(fleet: usize) -> Result<usize, Error> {
    let limit = MAX_FLEET;
    match fleet <= limit {
        true => Ok(fleet),
        false => Err(Error::FleetTooLarge { fleet, limit }),
    }
}
