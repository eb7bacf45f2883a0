//! Every job in the scheduler, by id and by ticket.

use std::collections::hash_map;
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
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Register {
    /// Looked up, and never iterated, so its order reaches no result.
    tickets: FxHashMap<JobId, Ticket>,
    records: Vec<Record>,
    unused: Vec<Ticket>,
    submissions: u64,
}

impl Register {
    pub(crate) fn len(&self) -> usize {
        self.tickets.len()
    }

    #[inline]
    pub(crate) fn ticket(&self, job: JobId) -> Option<Ticket> {
        self.tickets.get(&job).copied()
    }

    #[inline]
    pub(crate) fn add(&mut self, request: Request) -> Result<Ticket, Error> {
        let hash_map::Entry::Vacant(vacancy) = self.tickets.entry(request.id) else {
            return Err(Error::Duplicate { job: request.id });
        };
        let record = Record {
            request,
            serial: self.submissions,
            state: State::Outside,
        };
        self.submissions += 1;
        let ticket = if let Some(ticket) = self.unused.pop() {
            self.records[ticket.0 as usize] = record;
            ticket
        } else {
            self.records.push(record);
            Ticket(self.records.len() as u32 - 1)
        };
        Ok(*vacancy.insert(ticket))
    }

    pub(crate) fn remove(&mut self, job: JobId) {
        self.unused.extend(self.tickets.remove(&job));
    }

    /// Forgets a job if it is running, and gives its hold.
    #[inline]
    pub(crate) fn remove_running(&mut self, job: JobId) -> Option<Hold> {
        let ticket = self.tickets.remove(&job)?;
        let Record { request, state, .. } = &self[ticket];
        let (&State::Running { until, .. }, width) = (state, request.width) else {
            self.tickets.insert(job, ticket);
            return None;
        };
        self.unused.push(ticket);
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
        &self.records[ticket.0 as usize]
    }
}

impl IndexMut<Ticket> for Register {
    #[inline]
    fn index_mut(&mut self, ticket: Ticket) -> &mut Record {
        &mut self.records[ticket.0 as usize]
    }
}
