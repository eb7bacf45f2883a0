//! Starting, holding, queueing and stopping requests.

use cloud_types::{Span, Time};
use node_pool::Slot;

use super::Replay;
use super::queue::Live;
use super::results::Fate;
use super::settings::WhenFull;
use crate::shift::Planner;

/// What can be done for a request just now.
enum Verdict {
    Start(Slot),
    /// The planner has room for it, and says when.
    Booked,
    Wait,
    /// The power cap is in its way, and nothing will ever leave to make room.
    Never,
}

impl Replay {
    /// Starts the request, holds it, queues it or rejects it.
    pub(super) fn admit(&mut self, live: &Live) {
        let chosen = (self.is_open()).then(|| self.allocator.choose(&live.request.size));
        self.admit_at(live, chosen.flatten());
    }

    /// Whether a request that arrives is offered a place at once.
    pub(super) fn is_open(&self) -> bool {
        self.when_full != WhenFull::Wait || self.queue.is_empty()
    }

    /// As [`admit`](Self::admit), once its place has been `chosen`.
    pub(super) fn admit_at(&mut self, live: &Live, chosen: Option<Slot>) {
        if chosen.is_none() && !self.allocator.could_fit(&live.request.size) {
            return self.tally.reject(live, Fate::TooLarge);
        }
        let is_booked = (self.planner.as_mut())
            .is_some_and(|it| it.book_by_deadline(live.number, &live.request, chosen, self.now));
        let verdict = match is_booked {
            true => Verdict::Booked,
            false => self.judge(live, chosen),
        };
        match verdict {
            Verdict::Wait if self.when_full != WhenFull::Reject => {
                self.queue.push(live.clone(), chosen.is_some());
            }
            verdict => self.carry_out(live, verdict),
        }
        if let Some(planner) = self.planner.as_mut().filter(|_| !self.queue.is_empty()) {
            planner.bring_forward(self.now);
        }
    }

    /// Starts the waiting requests that now may.
    pub(super) fn retry(&mut self) {
        let mut from = 0;
        while let Some((line, live)) = self.queue.first_from(from) {
            from = live.number + 1;
            let chosen = self.allocator.choose(&live.request.size);
            self.retry_at(line, chosen);
        }
    }

    /// Offers the first request of a `line` of the queue the place `chosen`.
    pub(super) fn retry_at(&mut self, line: usize, chosen: Option<Slot>) {
        let Some(live) = &chosen.and_then(|_| self.queue.first_of(line).cloned()) else {
            return self.queue.keep(line, false);
        };
        match self.judge(live, chosen) {
            Verdict::Wait => self.queue.keep(line, true),
            verdict => {
                self.carry_out(live, verdict);
                self.queue.remove(line, self.allocator.pool());
            }
        }
    }

    /// Whether the request may start now in the slot that the policy has `chosen`.
    fn judge(&mut self, live: &Live, chosen: Option<Slot>) -> Verdict {
        let (request, Some(slot)) = (&live.request, chosen) else {
            return Verdict::Wait;
        };
        let will_change = self.ends.next_time().is_some()
            || (self.planner.as_ref())
                .and_then(Planner::next_time)
                .is_some();
        let verdict = match (&mut self.planner, &mut self.draw) {
            _ if request.lifetime == Some(Span::ZERO) => Some(Verdict::Start(slot)),
            (None, None) => Some(Verdict::Start(slot)),
            (Some(planner), _) => {
                (planner.start_now(live.number, request, slot, self.now)).map(Verdict::Start)
            }
            (None, Some(draw)) => {
                // Another kind of host may draw less. It is looked for only as a last resort.
                let pool = self.allocator.pool();
                let others =
                    (0..pool.len()).take_while(|_| !will_change && request.lifetime.is_some());
                let others = others.filter_map(|host| pool.slot(host, &request.size));
                let mut slots = [slot].into_iter().chain(others);
                slots
                    .find(|&slot| draw.admits(request, slot))
                    .map(Verdict::Start)
            }
        };
        verdict.unwrap_or(if will_change {
            Verdict::Wait
        } else {
            Verdict::Never
        })
    }

    fn carry_out(&mut self, live: &Live, verdict: Verdict) {
        match verdict {
            Verdict::Start(slot) => self.start(live, slot, Span::ZERO, None),
            Verdict::Booked => drop(self.held.insert(live.number, live.clone())),
            Verdict::Wait | Verdict::Never => self.tally.reject(live, Fate::Rejected),
        }
    }

    /// Starts or resumes the held requests whose time has come.
    pub(super) fn start_booked(&mut self) {
        while let Some(due) = self.planner.as_mut().and_then(|it| it.pop_due(self.now)) {
            let live = self.held.remove(&due.number).expect("it is held");
            self.start(&live, due.slot, due.done, due.pause);
            if due.pause.is_some() {
                self.held.insert(live.number, live);
            }
        }
    }

    /// Runs a request that has run for `done`, until its end or the `pause`.
    fn start(&mut self, live: &Live, slot: Slot, done: Span, pause: Option<Time>) {
        let (now, request) = (self.now, &live.request);
        let grant = (self.allocator.place(slot, &request.size)).expect("it was chosen to fit");
        match done {
            Span::ZERO => self.tally.start(&self.allocator, live, grant, now),
            _ => self.tally.resume(&self.allocator, live, grant, now),
        }
        let until = pause.or(request.lifetime.map(|lifetime| now + (lifetime - done)));
        let times = (now, until.unwrap_or(Time::MAX));
        let metered = (self.draw.as_mut()).and_then(|draw| draw.start(request, slot, done, times));
        let Some(until) = until else { return };
        let stint = self.tally.stint(live, grant, until, pause.is_some());
        let key = self.running.insert(stint, &request.size, metered);
        if until == now {
            self.stopping.push(key);
            self.stop();
            self.stopping.clear();
        } else {
            self.ends.add(until, key);
        }
    }

    /// Ends or pauses the requests that are stopping. On a large site each is a few cache misses,
    /// which overlap in short loops as they would not in one long one.
    pub(super) fn stop(&mut self) {
        let stopping = self.stopping.iter().map(|&key| self.running.stint(key));
        for stint in stopping.clone() {
            self.tally.stop(&self.allocator, stint, self.now);
        }
        for stint in stopping.clone() {
            (self.allocator).release(stint.grant, &self.running.request(stint).0);
        }
        if let Some(draw) = &mut self.draw {
            for stint in stopping.clone() {
                let (size, metered) = self.running.request(stint);
                draw.stop(&size, stint.grant.slot(), metered);
            }
        }
        if let Some(planner) = &mut self.planner {
            (stopping.filter(|stint| !stint.pauses)).for_each(|stint| planner.forget(stint.number));
        }
        (self.stopping.iter()).for_each(|&key| self.running.remove(key));
    }
}
