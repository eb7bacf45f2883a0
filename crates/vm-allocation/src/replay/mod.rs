//! Driving an allocator over a stream of requests.

mod admission;
mod episode;
mod occupancy;
mod queue;
mod results;
mod settings;
mod tally;
mod waste;

use std::fmt;

use admission::Running;
use cloud_types::{Span, Time, require};
pub use episode::Episode;
use power_model::Meter;
use queue::{Live, Queue};
pub use results::{Fate, Record, Results, Sample, Summary};
use rustc_hash::FxHashMap;
pub use settings::{Settings, WhenFull};
use sim_core::{EventQueue, Simulate};
use tally::Tally;

use crate::allocator::Allocator;
use crate::energy::{Draw, Loads};
use crate::error::Error;
use crate::host::Host;
use crate::policy::{Event, Policy};
use crate::request::Request;
use crate::shift::Planner;

/// Requests arriving at hosts, and leaving them. It draws each request from its stream when the one
/// before has arrived, and forgets it when it ends.
///
/// At one instant, requests leave, then held and waiting ones start, then new ones arrive, one to a step. The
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
    ends: EventQueue<Time, Box<Running>>,
    draw: Option<Draw>,
    planner: Option<Planner>,
    /// The requests that the planner has booked and that are not running, by number.
    held: FxHashMap<u64, Live>,
    tally: Tally,
}

impl Replay {
    /// A replay of `requests`, which must be in order of arrival.
    ///
    /// # Errors
    ///
    /// If there is no host, or one has more than 64 GPUs or NUMA nodes. With a meter, if a host has
    /// no power curve, or the empty hosts are over its cap.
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
        let (mut draw, mut cap) = (None, None);
        if let Some(meter) = &settings.meter {
            let loads = Loads::new(hosts, settings.empty_hosts)?;
            if let Some(most) = meter.power_cap() {
                let idle = loads.power();
                if idle > most {
                    return Err(Error::CapBelowIdle { cap: most, idle });
                }
                cap = Some((loads.clone(), most));
            }
            let from = match settings.warm_up > Span::ZERO {
                true => now.max(Time::ZERO + settings.warm_up),
                false => now,
            };
            draw = Some(Draw::new(
                loads,
                meter.clone(),
                from,
                settings.keeps_samples,
            ));
        }
        let planner = |shifting| Planner::new(shifting, allocator.pool().clone(), cap);
        Ok(Self {
            draw,
            planner: settings.shifting.clone().map(planner),
            held: FxHashMap::default(),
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

    /// The energy so far, and the carbon intensity and the price, if the hosts are metered.
    pub fn meter(&self) -> Option<&Meter> {
        self.draw.as_ref().map(Draw::meter)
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

    fn arrive(&mut self, request: Request) -> Live {
        let number = self.tally.arrivals();
        let live = Live { number, request };
        self.tally.arrive(&live);
        self.allocator.announce(&live.request.size);
        live
    }

    /// The part of a step that comes before any place is chosen. Returns whether room was freed.
    fn open_step(&mut self, time: Time) -> bool {
        self.tally.pass(&self.allocator, self.now, time);
        let is_new_instant = std::mem::replace(&mut self.now, time) < time;
        if let Some(draw) = &mut self.draw {
            draw.advance(time);
            self.allocator.tell(Event::Clock(time, draw.meter()));
        }
        let frees_room = self.ends.next_time() == Some(time);
        while let Some((_, running)) = self.ends.pop_until(time) {
            self.stop(*running);
        }
        if is_new_instant {
            self.start_booked();
        }
        frees_room
    }

    fn close_step(&mut self) {
        let time = self.now;
        // What was booked just now can still move for the others that arrive with it.
        if self.next.as_ref().is_none_or(|next| next.arrival > time) {
            self.start_booked();
        }
        self.tally.end_step(&self.allocator, time, self.next_time());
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
        let booked = self.planner.as_ref().and_then(Planner::next_time);
        [arrival, self.ends.next_time(), booked]
            .into_iter()
            .flatten()
            .min()
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        let Some(time) = self.next_time() else {
            return Ok(None);
        };
        if self.open_step(time) {
            self.retry();
        }
        if let Some(request) = self.take_arrival()? {
            let live = self.arrive(request);
            self.admit(live);
        }
        self.close_step();
        Ok(Some(time))
    }

    fn progress(&self) -> Option<f64> {
        let expected = self.expected.filter(|&count| count > 0)?;
        Some((self.tally.arrivals() as f64 / expected as f64).min(1.0))
    }

    fn finish(mut self) -> Result<Results, Error> {
        while self.step()?.is_some() {}
        Ok(Results {
            drawn: self.draw.map(Draw::finish),
            ..self.tally.into_results(&self.allocator, self.now)
        })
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
