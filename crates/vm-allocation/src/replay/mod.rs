//! Driving an allocator over a stream of requests.

mod admission;
mod ends;
mod episode;
mod occupancy;
mod queue;
mod results;
mod running;
mod settings;
mod tally;
mod waste;

use std::fmt;

use cloud_types::{Span, Time, require};
use ends::Ends;
pub use episode::Episode;
use power_model::Meter;
use queue::{Live, Queue};
pub use results::{Fate, Record, Results, Sample, Summary};
use running::Running;
use rustc_hash::FxHashMap;
pub use settings::{Settings, WhenFull};
use sim_core::Simulate;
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
    /// The requests that will end or pause, and when each key's does.
    running: Running,
    ends: Ends,
    /// The keys of those that are being stopped.
    stopping: Vec<usize>,
    draw: Option<Draw>,
    planner: Option<Planner>,
    /// The requests that the planner has booked and that have a period still to begin, by number.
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
        let mut stream = Box::new(stream);
        let next = stream.next().transpose()?;
        // Asked only now, since a stream may pass over many to find its first.
        let expected = (stream.size_hint().1).map(|rest| rest.saturating_add(1));
        let expected = expected.filter(|_| next.is_some());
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
            queue: Queue::new(settings.when_full, allocator.pool()),
            allocator,
            when_full: settings.when_full,
            stream,
            expected,
            next,
            now,
            running: Running::default(),
            stopping: Vec::new(),
            ends: Ends::starting_at(now),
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

    fn share_done(&self) -> Option<f64> {
        let stages = self.tally.stages_passed(self.ends.len() as u64);
        Some((stages as f64 / (3.0 * self.expected? as f64)).min(1.0))
    }

    /// Lets the next request arrive, if it does so now.
    #[inline]
    fn take_arrival(&mut self) -> Result<Option<Live>, Error> {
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
        let number = self.tally.arrivals();
        self.tally.arrive(&request);
        self.allocator.announce(&request.size);
        Ok(Some(Live { number, request }))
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
        if frees_room {
            self.ends.take_next(&mut self.stopping);
            self.stop();
            let freed = (self.stopping.drain(..)).map(|key| self.running.stint(key).grant.node());
            self.queue.begin_pass(self.allocator.pool(), freed);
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
        earlier(earlier(arrival, self.ends.next_time()), booked)
    }

    fn step(&mut self) -> Result<Option<Time>, Error> {
        let Some(time) = self.next_time() else {
            return Ok(None);
        };
        if self.open_step(time) {
            self.retry();
        }
        if let Some(live) = &self.take_arrival()? {
            self.admit(live);
        }
        self.close_step();
        Ok(Some(time))
    }

    /// A request counts for a third when it arrives, a third when it starts, and the rest when it
    /// ends. So this keeps moving while a long queue drains.
    fn progress(&self) -> Option<f64> {
        let share = self.share_done()?;
        Some(self.next_time().map_or(1.0, |_| share))
    }

    fn finish(mut self) -> Result<Results, Error> {
        while self.step()?.is_some() {}
        Ok(Results {
            drawn: self.draw.map(Draw::finish),
            ..self.tally.into_results(&self.allocator, self.now)
        })
    }
}

#[inline]
fn earlier(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.min(b)),
        _ => a.or(b),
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
