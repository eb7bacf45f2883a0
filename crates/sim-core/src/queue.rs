//! The clock and the events that are still to happen.

use std::collections::BTreeSet;
use std::ops::Add;

use crate::ladder::{Entry, Ladder};

/// Pending events of type `E`, and a clock of type `T` that moves as they are taken out.
///
/// ```
/// use sim_core::EventQueue;
///
/// let mut queue = EventQueue::new();
/// queue.schedule(5, "first at five");
/// queue.schedule(5, "second at five");
/// let timeout = queue.schedule(3, "never happens");
/// assert!(queue.cancel(timeout));
///
/// assert_eq!(queue.pop_until(4), None);
/// assert_eq!(queue.now(), 4);
/// assert_eq!(queue.pop(), Some((5, "first at five")));
/// assert_eq!(queue.pop(), Some((5, "second at five")));
/// ```
#[derive(Clone, Debug)]
pub struct EventQueue<T, E> {
    now: T,
    /// Its first entry is never a cancelled one.
    ladder: Ladder<T, E>,
    scheduled: u64,
    pending: usize,
    /// Ids rise as events come out, so every id up to this one is spent.
    last_out: Option<EventId<T>>,
    /// Cancelled ids after `last_out`. Their entries are dropped when they reach the front.
    cancelled: BTreeSet<EventId<T>>,
}

/// Names a scheduled event, in the queue that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId<T> {
    time: T,
    sequence: u64,
}

impl<T: Copy> EventId<T> {
    /// When the event was scheduled to happen.
    pub fn time(&self) -> T {
        self.time
    }

    fn of<E>(entry: &Entry<T, E>) -> Self {
        Self {
            time: entry.time,
            sequence: entry.sequence,
        }
    }
}

impl<T: Ord + Copy + Default, E> EventQueue<T, E> {
    /// An empty queue whose clock is at zero.
    pub fn new() -> Self {
        Self::starting_at(T::default())
    }
}

impl<T: Ord + Copy + Default, E> Default for EventQueue<T, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Ord + Copy, E> EventQueue<T, E> {
    /// An empty queue whose clock is at `start`.
    pub fn starting_at(start: T) -> Self {
        Self {
            now: start,
            ladder: Ladder::new(),
            scheduled: 0,
            pending: 0,
            last_out: None,
            cancelled: BTreeSet::new(),
        }
    }

    /// The time on the clock.
    #[inline]
    pub fn now(&self) -> T {
        self.now
    }

    /// The number of pending events.
    #[inline]
    pub fn len(&self) -> usize {
        self.pending
    }

    /// Whether no event is pending.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.pending == 0
    }

    /// Schedules `event` at `time`, after any others already scheduled for then.
    ///
    /// # Panics
    ///
    /// If `time` is before [`now`](Self::now).
    #[inline]
    pub fn schedule(&mut self, time: T, event: E) -> EventId<T> {
        assert!(time >= self.now, "an event was scheduled in the past");
        let sequence = self.scheduled;
        self.scheduled += 1;
        self.pending += 1;
        self.ladder.push(Entry {
            time,
            sequence,
            event,
        });
        EventId { time, sequence }
    }

    /// Schedules `event` after `delay`.
    ///
    /// # Panics
    ///
    /// If `delay` is negative.
    #[inline]
    pub fn schedule_in<D>(&mut self, delay: D, event: E) -> EventId<T>
    where
        T: Add<D, Output = T>,
    {
        self.schedule(self.now + delay, event)
    }

    /// Cancels an event. Returns false if it has happened or is cancelled already.
    pub fn cancel(&mut self, id: EventId<T>) -> bool {
        let was_pending = Some(id) > self.last_out && self.cancelled.insert(id);
        if was_pending {
            self.pending -= 1;
            self.drop_cancelled();
        }
        was_pending
    }

    /// The next event and its time, leaving it pending.
    #[inline]
    pub fn peek(&self) -> Option<(T, &E)> {
        self.ladder.peek().map(|entry| (entry.time, &entry.event))
    }

    /// The time of the next event.
    #[inline]
    pub fn next_time(&self) -> Option<T> {
        self.ladder.peek().map(|entry| entry.time)
    }

    /// Takes out the next event and moves the clock to it.
    #[inline]
    pub fn pop(&mut self) -> Option<(T, E)> {
        let entry = self.ladder.pop()?;
        self.now = entry.time;
        self.last_out = Some(EventId::of(&entry));
        self.pending -= 1;
        if !self.cancelled.is_empty() {
            self.drop_cancelled();
        }
        Some((entry.time, entry.event))
    }

    /// Takes out the next event if it is due at or before `limit`. If none is, the clock moves on
    /// to `limit`; it never moves back.
    #[inline]
    pub fn pop_until(&mut self, limit: T) -> Option<(T, E)> {
        if self.next_time().is_some_and(|time| time <= limit) {
            return self.pop();
        }
        self.now = self.now.max(limit);
        None
    }

    fn drop_cancelled(&mut self) {
        while let Some(&first) = self.cancelled.first()
            && Some(first) < self.last_out
        {
            self.cancelled.pop_first();
        }
        while let Some(entry) = self.ladder.peek()
            && self.cancelled.contains(&EventId::of(entry))
        {
            self.ladder.pop();
        }
    }
}
