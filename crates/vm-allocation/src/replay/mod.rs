//! Driving an allocator over a stream of requests.

mod occupancy;
mod queue;
mod results;
mod settings;
mod tally;
mod waste;

use std::fmt;

use cloud_types::{Span, Time, require};
use node_pool::{Grant, Slot};
use queue::{Live, Queue};
pub use results::{Fate, Record, Results, Sample, Summary};
pub use settings::{Settings, WhenFull};
use sim_core::{EventQueue, Simulate};
use tally::Tally;

use crate::allocator::Allocator;
use crate::error::Error;
use crate::host::Host;
use crate::policy::Policy;
use crate::request::Request;

/// Requests arriving at hosts, and leaving them. It draws each request from its stream when the one
/// before has arrived, and forgets it when it ends.
///
/// At one instant, requests leave, then waiting ones start, then new ones arrive, one to a step. The
/// run is over when nothing is left to arrive or leave.
pub struct Replay {
    allocator: Allocator,
    when_full: WhenFull,
    stream: Box<dyn Iterator<Item = Result<Request, Error>> + Send>,
    /// How many requests the stream said that it holds.
    expected: Option<usize>,
    next: Option<Request>,
    now: Time,
    queue: Queue,
    ends: EventQueue<Time, (Live, Grant)>,
    tally: Tally,
}

impl Replay {
    /// A replay of `requests`, which must be in order of arrival.
    ///
    /// # Errors
    ///
    /// If there is no host, or one has more than 64 GPUs or NUMA nodes.
    pub fn new(
        hosts: &[Host],
        requests: impl IntoIterator<Item = Request, IntoIter: Send + 'static>,
        policy: Box<dyn Policy>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        Self::from_stream(hosts, requests.into_iter().map(Ok), policy, settings)
    }

    /// As [`new`](Self::new), for a stream that can fail. Its first error ends the run.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or if the stream fails at once.
    pub fn from_stream(
        hosts: &[Host],
        stream: impl Iterator<Item = Result<Request, Error>> + Send + 'static,
        policy: Box<dyn Policy>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let allocator = Allocator::new(hosts, settings.overcommit, policy)?;
        let (expected, mut stream) = (stream.size_hint().1, Box::new(stream));
        let next = stream.next().transpose()?;
        let now = next.as_ref().map_or(Time::ZERO, |first| first.arrival);
        Ok(Self {
            tally: Tally::new(&allocator, settings),
            allocator,
            when_full: settings.when_full,
            stream,
            expected,
            next,
            now,
            queue: Queue::default(),
            ends: EventQueue::starting_at(now),
        })
    }

    /// The hosts, and what is placed on them.
    pub fn allocator(&self) -> &Allocator {
        &self.allocator
    }

    /// The run so far, in numbers.
    pub fn summary(&mut self) -> Summary {
        self.tally.summary(&self.allocator, self.now)
    }

    /// The next request, if it arrives now.
    fn take_arrival(&mut self) -> Result<Option<Request>, Error> {
        let now = self.now;
        let Some(request) = self.next.take_if(|next| next.arrival <= now) else {
            return Ok(None);
        };
        let (id, arrival) = (request.id, request.arrival);
        if arrival < now {
            return Err(Error::OutOfOrder { id, arrival, now });
        }
        let lifetime = request.lifetime.unwrap_or_default();
        require(lifetime >= Span::ZERO, "a lifetime", lifetime, "at least 0")?;
        self.next = self.stream.next().transpose()?;
        Ok(Some(request))
    }

    fn arrive(&mut self, request: Request) {
        let number = self.tally.arrivals();
        let live = Live { number, request };
        self.tally.arrive(&live);
        self.allocator.announce(&live.request.size);
        self.admit(live);
    }

    /// Starts the request, queues it or rejects it.
    fn admit(&mut self, live: Live) {
        let size = &live.request.size;
        let is_its_turn = self.when_full != WhenFull::Wait || self.queue.is_empty();
        match is_its_turn.then(|| self.allocator.choose(size)).flatten() {
            Some(slot) => self.start(live, slot),
            None if !self.allocator.could_fit(size) => self.tally.reject(&live, Fate::TooLarge),
            None if self.when_full == WhenFull::Reject => self.tally.reject(&live, Fate::Rejected),
            None => self.queue.push(live),
        }
    }

    /// Starts the waiting requests that now may.
    fn retry(&mut self) {
        let mut from = 0;
        while let Some((turn, live)) = self.queue.first_from(from) {
            from = turn + 1;
            match self.allocator.choose(&live.request.size) {
                Some(slot) => {
                    let live = self.queue.remove(turn).expect("it is in the queue");
                    self.start(live, slot);
                }
                None if self.when_full == WhenFull::Wait => break,
                None => {}
            }
        }
    }

    fn start(&mut self, live: Live, slot: Slot) {
        let grant = (self.allocator.place(slot, &live.request.size)).expect("it was chosen to fit");
        self.tally.start(&self.allocator, &live, grant, self.now);
        match live.request.lifetime {
            Some(Span::ZERO) => self.leave(&live, grant),
            Some(lifetime) => drop(self.ends.schedule(self.now + lifetime, (live, grant))),
            None => {}
        }
    }

    fn leave(&mut self, live: &Live, grant: Grant) {
        self.allocator.release(grant, &live.request.size);
        self.tally.finish(&self.allocator, live, grant, self.now);
    }
}

impl Simulate for Replay {
    type Time = Time;
    type Output = Results;
    type Error = Error;

    fn now(&self) -> Time {
        self.now
    }

    fn next_time(&self) -> Option<Time> {
        let arrival = self.next.as_ref().map(|next| next.arrival.max(self.now));
        arrival.into_iter().chain(self.ends.next_time()).min()
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        let Some(time) = self.next_time() else {
            return Ok(None);
        };
        self.tally.pass(&self.allocator, self.now, time);
        self.now = time;
        if self.ends.next_time() == Some(time) {
            while let Some((_, (live, grant))) = self.ends.pop_until(time) {
                self.leave(&live, grant);
            }
            self.retry();
        }
        if let Some(request) = self.take_arrival()? {
            self.arrive(request);
        }
        self.tally.end_step(&self.allocator, time, self.next_time());
        Ok(Some(time))
    }

    fn progress(&self) -> Option<f64> {
        let expected = self.expected.filter(|&count| count > 0)?;
        Some((self.tally.arrivals() as f64 / expected as f64).min(1.0))
    }

    fn finish(mut self) -> Result<Results, Error> {
        while self.step()?.is_some() {}
        Ok(self.tally.into_results(&self.allocator, self.now))
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("now", &self.now)
            .field("arrivals", &self.tally.arrivals())
            .finish_non_exhaustive()
    }
}
