//! Which nodes advance reservations keep from a job.

use cloud_types::{Span, Time};

use super::cluster::Cluster;
use super::set::NodeSet;
use crate::{Error, Reservation};

#[derive(Debug)]
pub(crate) struct Reservations {
    /// In order of their starts.
    all: Vec<Entry>,
    /// The first that may not be over.
    first: usize,
}

#[derive(Debug)]
pub(crate) struct Entry {
    /// The position of the first reservation of its name.
    name: usize,
    pub(crate) plain: Reservation,
    pub(crate) nodes: NodeSet,
}

impl Reservations {
    pub(crate) fn new(reservations: &[Reservation], cluster: &Cluster) -> Result<Self, Error> {
        let mut sorted: Vec<_> = (reservations.iter())
            .filter(|it| it.start < it.end)
            .collect();
        sorted.sort_by_key(|reservation| reservation.start);
        let entry = |&reservation: &&Reservation| {
            let owner = format!("the reservation {}", reservation.name);
            let namesake = sorted.iter().position(|it| it.name == reservation.name);
            Ok(Entry {
                name: namesake.unwrap_or_default(),
                nodes: cluster.named(&reservation.nodes, &owner)?,
                plain: Reservation {
                    nodes: Vec::new(),
                    ..reservation.clone()
                },
            })
        };
        Ok(Self {
            all: sorted.iter().map(entry).collect::<Result<_, Error>>()?,
            first: 0,
        })
    }

    /// Forgets those that are over.
    pub(crate) fn advance(&mut self, now: Time) {
        let over = self.all[self.first..].iter();
        self.first += over.take_while(|entry| entry.plain.end <= now).count();
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first == self.all.len()
    }

    /// The number that stands for a name.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|entry| entry.plain.name == name)
    }

    pub(crate) fn is_flexible(&self, name: usize) -> bool {
        self.all[name].plain.flexible
    }

    /// The first of this name that is not over at `time`.
    pub(crate) fn next_of(&self, name: usize, time: Time) -> Option<&Entry> {
        (self.all[self.first..].iter()).find(|entry| entry.name == name && entry.plain.end > time)
    }

    /// Those known at `now` that a job from `start` must keep off, if it is inside `own`.
    pub(crate) fn in_the_way(
        &self,
        own: Option<usize>,
        now: Time,
        start: Time,
        length: Span,
    ) -> impl Iterator<Item = &Entry> {
        let is_exempt = own.is_some_and(|own| self.all[own].plain.maintenance);
        (self.all[self.first..].iter())
            .take_while(move |entry| !is_exempt && entry.plain.start < start + length)
            .filter(move |entry| entry.plain.end > start && entry.plain.created <= Some(now))
            // Reservations overlap only by consent, and maintenance needs none.
            .filter(move |entry| own.is_none_or(|own| own != entry.name && entry.plain.maintenance))
    }

    /// When a job of this length that has not started will first run into one more reservation.
    pub(crate) fn next_crossing(&self, now: Time, length: Span) -> Option<Time> {
        let starts = self.all[self.first..].iter().map(|entry| entry.plain.start);
        (starts.map(|start| start - length + Span::from_secs(1))).find(|&time| time > now)
    }
}
