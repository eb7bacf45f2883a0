//! The processors, and the running jobs that hold them.

use cloud_types::Time;

use crate::entry::{Entry, Ticket};
use crate::sorted::{Keyed, Sorted};

/// A running job's claim on processors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hold {
    /// The expected end.
    pub(crate) until: Time,
    pub(crate) ticket: Ticket,
    pub(crate) width: u32,
}

impl Keyed for Hold {
    /// The end and then the ticket, in one number, which compares without a branch.
    type Key = i128;

    #[inline]
    fn key(&self) -> i128 {
        i128::from(self.until.as_micros()) << 64 | self.ticket.index() as i128
    }
}

/// What has happened since the last decision, arrivals apart.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    /// A job ended or left the queue, or the capacity changed.
    pub(crate) replan: bool,
    /// A job outlived its estimate, and its hold was extended.
    pub(crate) overran: bool,
    /// The holds of jobs that have ended.
    pub(crate) released: Vec<Hold>,
}

#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) now: Time,
    pub(crate) capacity: u32,
    pub(crate) changes: Changes,
    /// The jobs started by the decision in hand.
    pub(crate) started: Vec<Ticket>,
    held: u32,
    holds: Sorted<Hold>,
}

impl Machine {
    pub(crate) fn new(capacity: u32) -> Self {
        Self {
            now: Time::ZERO,
            capacity,
            changes: Changes::default(),
            started: Vec::new(),
            held: 0,
            holds: Sorted::new(),
        }
    }

    pub(crate) fn held(&self) -> u32 {
        self.held
    }

    #[inline]
    pub(crate) fn free(&self) -> u32 {
        self.capacity.saturating_sub(self.held)
    }

    /// The holds, soonest to end first.
    pub(crate) fn holds(&self) -> impl Iterator<Item = &Hold> {
        self.holds.iter()
    }

    /// Takes out a hold that has run out, if there is one.
    #[inline]
    pub(crate) fn pop_expired(&mut self) -> Option<Hold> {
        let hold = self.holds.pop_first_if(|hold| hold.until <= self.now)?;
        self.held -= hold.width;
        Some(hold)
    }

    #[inline]
    pub(crate) fn hold(&mut self, hold: Hold) {
        self.held += hold.width;
        self.holds.insert(hold);
    }

    pub(crate) fn start(&mut self, entry: &Entry) {
        self.hold(Hold {
            until: self.now + entry.estimate,
            ticket: entry.ticket,
            width: entry.width,
        });
        self.started.push(entry.ticket);
    }

    /// Gives back whatever is left of a job's hold.
    #[inline(always)]
    pub(crate) fn release(&mut self, hold: Hold) {
        self.changes.replan = true;
        if self.holds.remove(&hold.key()).is_some() {
            self.held -= hold.width;
            self.changes.released.push(hold);
        }
    }

    /// When `width` processors will be free if every hold lasts to its end, and how many more
    /// than that will be free then.
    pub(crate) fn shadow(&self, width: u32) -> (Time, u32) {
        let mut time = self.now;
        let mut spare = i64::from(self.capacity) - i64::from(self.held) - i64::from(width);
        self.holds().all(|hold| {
            let counts = spare < 0 || hold.until == time;
            if counts {
                time = hold.until;
                spare += i64::from(hold.width);
            }
            counts
        });
        (time, u32::try_from(spare).unwrap_or(0))
    }

    #[inline]
    pub(crate) fn clear_changes(&mut self) {
        (self.changes.replan, self.changes.overran) = (false, false);
        self.changes.released.clear();
    }
}
