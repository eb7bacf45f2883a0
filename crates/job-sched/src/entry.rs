//! A job as the planners see it.

use std::num::NonZeroU32;

use cloud_types::{Span, Time};

use crate::Rank;
use crate::sorted::Keyed;

/// Stands for a job while it is in the scheduler. It is small, and finds the job without hashing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(NonZeroU32);

impl Ticket {
    pub(crate) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// A job in the queue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) place: Place,
    pub(crate) ticket: Ticket,
    pub(crate) width: u32,
    pub(crate) estimate: Span,
    pub(crate) submit: Time,
}

impl Entry {
    /// Sorts jobs by estimate, and then by arrival.
    #[inline]
    pub(crate) fn length(&self) -> (Span, u64) {
        (self.estimate, self.place.serial)
    }
}

impl Keyed for Entry {
    type Key = Place;

    #[inline]
    fn key(&self) -> Place {
        self.place
    }
}

/// What the queue is sorted by. No two jobs have the same place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// 0 for jobs that have aged; above that, the classes of the queue order.
    tier: u64,
    score: i64,
    /// Counts submissions.
    pub(crate) serial: u64,
}

impl Place {
    pub(crate) fn aged(submit: Time, serial: u64) -> Self {
        Self {
            tier: 0,
            score: submit.as_micros(),
            serial,
        }
    }

    /// Ahead of every job that has aged or is ranked, as the pick of this `number`.
    pub(crate) fn picked(number: usize, serial: u64) -> Self {
        Self {
            tier: 0,
            score: i64::MIN + number as i64,
            serial,
        }
    }

    pub(crate) fn has_aged(self) -> bool {
        self.tier == 0
    }

    pub(crate) fn ranked(rank: Rank, serial: u64) -> Self {
        Self {
            tier: 1 + u64::from(rank.class),
            score: rank.score,
            serial,
        }
    }
}
