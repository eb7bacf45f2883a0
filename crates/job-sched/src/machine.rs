//! The processors, and the running jobs that hold them.

use std::collections::BTreeMap;

use cloud_types::{JobId, Time};

use crate::Overrun;
use crate::planner::Entry;

/// A running job's claim on processors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hold {
    pub(crate) job: JobId,
    pub(crate) width: u32,
    pub(crate) since: Time,
    /// The expected end.
    pub(crate) until: Time,
}

/// What has happened since the last decision, arrivals apart.
#[derive(Debug, Default)]
pub(crate) struct News {
    /// A job ended or left the queue, or the capacity changed.
    pub(crate) changed: bool,
    /// The holds of jobs that have ended.
    pub(crate) released: Vec<Hold>,
    /// The holds of jobs that outlived their estimates, as extended.
    pub(crate) extended: Vec<Hold>,
}

#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) now: Time,
    pub(crate) capacity: u32,
    pub(crate) news: News,
    /// The holds made by the decision in hand.
    pub(crate) started: Vec<Hold>,
    held: u32,
    holds: BTreeMap<(Time, JobId), Hold>,
}

impl Machine {
    pub(crate) fn new(capacity: u32) -> Self {
        Self {
            now: Time::ZERO,
            capacity,
            news: News::default(),
            started: Vec::new(),
            held: 0,
            holds: BTreeMap::new(),
        }
    }

    pub(crate) fn held(&self) -> u32 {
        self.held
    }

    pub(crate) fn free(&self) -> u32 {
        self.capacity.saturating_sub(self.held)
    }

    /// The holds, soonest to end first.
    pub(crate) fn holds(&self) -> impl Iterator<Item = &Hold> {
        self.holds.values()
    }

    /// Moves the clock on, and ends or extends the holds that have run out.
    pub(crate) fn advance(&mut self, now: Time, overrun: Overrun) {
        self.now = now;
        while let Some(first) = self.holds.first_entry()
            && first.get().until <= now
        {
            let mut hold = first.remove();
            match overrun {
                Overrun::Kill => self.held -= hold.width,
                Overrun::Allow => {
                    hold.until = now + (now - hold.since);
                    self.news.extended.push(hold);
                }
            }
        }
        for hold in &self.news.extended {
            self.holds.insert((hold.until, hold.job), *hold);
        }
    }

    pub(crate) fn start(&mut self, entry: &Entry) {
        let hold = Hold {
            job: entry.id,
            width: entry.shape.width,
            since: self.now,
            until: self.now + entry.shape.estimate,
        };
        self.held += hold.width;
        self.holds.insert((hold.until, hold.job), hold);
        self.started.push(hold);
    }

    /// Gives back whatever is left of a job's hold.
    pub(crate) fn release(&mut self, job: JobId, until: Time) {
        self.news.changed = true;
        if let Some(hold) = self.holds.remove(&(until, job)) {
            self.held -= hold.width;
            self.news.released.push(hold);
        }
    }

    /// When `width` processors will be free if every hold lasts to its end, and how many more
    /// than that will be free then.
    pub(crate) fn shadow(&self, width: u32) -> (Time, u32) {
        let mut time = self.now;
        let mut spare = i64::from(self.capacity) - i64::from(self.held) - i64::from(width);
        for hold in self.holds() {
            if spare >= 0 && hold.until > time {
                break;
            }
            time = hold.until;
            spare += i64::from(hold.width);
        }
        (time, u32::try_from(spare).unwrap_or(0))
    }

    pub(crate) fn forget_news(&mut self) {
        self.news.changed = false;
        self.news.released.clear();
        self.news.extended.clear();
    }
}
