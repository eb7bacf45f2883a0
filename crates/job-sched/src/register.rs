//! Every job in the scheduler, by id and by ticket.

use std::ops::{Index, IndexMut};

use cloud_types::{JobId, Time};
use rustc_hash::FxHashMap;

use crate::entry::{Entry, Place, Ticket};
use crate::machine::Hold;
use crate::{Error, Request};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub(crate) request: Request,
    /// Counts submissions.
    pub(crate) serial: u64,
    pub(crate) state: State,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum State {
    /// Not in the queue yet, or too wide for it.
    Outside,
    Queued(Place),
    Running {
        since: Time,
        until: Time,
    },
}

impl Record {
    /// Sorts jobs from the oldest to the newest.
    pub(crate) fn seniority(&self) -> (Time, u64) {
        (self.request.submit, self.serial)
    }

    #[inline]
    pub(crate) fn entry(&self, ticket: Ticket, place: Place) -> Entry {
        Entry {
            place,
            ticket,
            width: self.request.width,
            estimate: self.request.estimate,
            submit: self.request.submit,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Register {
    /// By id, for the ids from zero that a replay gives.
    numbered: Vec<Option<Ticket>>,
    /// For any other id. Looked up, and never iterated, so its order reaches no result.
    hashed: FxHashMap<JobId, Ticket>,
    records: Vec<Record>,
    unused: Vec<Ticket>,
    submissions: u64,
}

impl Register {
    /// Finds the jobs whose ids are below `count` without hashing. Call it before adding any.
    pub(crate) fn expect_ids_below(&mut self, count: usize) {
        self.numbered = vec![None; count];
    }

    pub(crate) fn len(&self) -> usize {
        self.records.len() - self.unused.len()
    }

    #[inline]
    pub(crate) fn ticket(&self, job: JobId) -> Option<Ticket> {
        match job.0 < self.numbered.len() as u64 {
            true => self.numbered[job.0 as usize],
            false => self.hashed.get(&job).copied(),
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, request: Request) -> Result<Ticket, Error> {
        if self.ticket(request.id).is_some() {
            return Err(Error::Duplicate { job: request.id });
        }
        let record = Record {
            request,
            serial: self.submissions,
            state: State::Outside,
        };
        self.submissions += 1;
        let ticket = if let Some(ticket) = self.unused.pop() {
            self.records[ticket.index()] = record;
            ticket
        } else {
            self.records.push(record);
            Ticket::new(self.records.len() - 1)
        };
        self.file(request.id, Some(ticket));
        Ok(ticket)
    }

    #[inline]
    pub(crate) fn remove(&mut self, job: JobId, ticket: Ticket) {
        self.file(job, None);
        self.unused.push(ticket);
    }

    #[inline]
    fn file(&mut self, job: JobId, ticket: Option<Ticket>) {
        match job.0 < self.numbered.len() as u64 {
            true => self.numbered[job.0 as usize] = ticket,
            false => self.file_hashed(job, ticket),
        }
    }

    #[inline(never)]
    fn file_hashed(&mut self, job: JobId, ticket: Option<Ticket>) {
        match ticket {
            Some(ticket) => self.hashed.insert(job, ticket),
            None => self.hashed.remove(&job),
        };
    }

    /// Forgets a job if it is running, and gives its hold.
    #[inline]
    pub(crate) fn remove_running(&mut self, job: JobId) -> Option<Hold> {
        let ticket = self.ticket(job)?;
        let Record { request, state, .. } = &self[ticket];
        let (&State::Running { until, .. }, width) = (state, request.width) else {
            return None;
        };
        self.remove(job, ticket);
        Some(Hold {
            until,
            ticket,
            width,
        })
    }
}

impl Index<Ticket> for Register {
    type Output = Record;

    #[inline]
    fn index(&self, ticket: Ticket) -> &Record {
        &self.records[ticket.index()]
    }
}

impl IndexMut<Ticket> for Register {
    #[inline]
    fn index_mut(&mut self, ticket: Ticket) -> &mut Record {
        &mut self.records[ticket.index()]
    }
}
