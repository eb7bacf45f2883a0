//! Free processors over future time.
//!
//! It is a linked list of steps, so that a reservation can point at its own two ends. Moving one
//! a little earlier, which is nearly all that compression does, then touches only its neighbours.

use std::ops::{Index, IndexMut};

use cloud_types::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StepId(u32);

/// Comes before the present, and has room for nothing.
const PAST: StepId = StepId(0);
/// Is at the end of time.
pub(super) const NEVER: StepId = StepId(1);

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) time: Time,
    /// Free processors from here to the next step. Negative while a shrunken machine drains.
    pub(super) free: i64,
    pub(super) previous: StepId,
    pub(super) next: StepId,
    /// The holds and reservations that start or end here. A future step with none is removed.
    pins: u32,
    /// The reservations that start here.
    pub(super) starts: u32,
}

#[derive(Debug)]
pub(super) struct Profile {
    steps: Vec<Step>,
    unused: Vec<StepId>,
}

impl Profile {
    pub(super) fn new(now: Time, capacity: u32) -> Self {
        let edge = |time| Step {
            time,
            free: i64::MIN,
            previous: PAST,
            next: NEVER,
            pins: 1,
            starts: 0,
        };
        let mut profile = Self {
            steps: vec![edge(Time::from_micros(i64::MIN)), edge(Time::MAX)],
            unused: Vec::new(),
        };
        let present = profile.insert_after(PAST, now);
        profile[present].free = capacity.into();
        profile
    }

    /// The step that starts now.
    pub(super) fn present(&self) -> StepId {
        self[PAST].next
    }

    /// Forgets the time before `now`. Returns false, and is of no more use, if a reservation was
    /// due in that time.
    pub(super) fn advance(&mut self, now: Time) -> bool {
        loop {
            let present = self.present();
            let step = self[present];
            if step.time < now && step.starts > 0 {
                return false;
            }
            if step.next == NEVER || self[step.next].time > now {
                self[present].time = now;
                return true;
            }
            self.unlink(present);
        }
    }

    /// Whether `width` processors are free from now until `until`.
    pub(super) fn has_room(&self, until: Time, width: u32) -> bool {
        let mut step = &self[self.present()];
        while step.free >= width.into() {
            step = &self[step.next];
            if step.time >= until {
                return true;
            }
        }
        false
    }

    /// Adds to the free processors from the step `from` until `until`, and returns the step at
    /// `until`, which is made if need be, with the range of what is then free in between.
    pub(super) fn add_until(&mut self, from: StepId, until: Time, change: i64) -> Stretch {
        let mut stretch = Stretch::empty(from);
        while self[stretch.end].time < until {
            let step = stretch.end;
            if self[self[step].next].time > until {
                self.insert_after(step, until);
            }
            self[step].free += change;
            stretch.include(self[step].free);
            stretch.end = self[step].next;
        }
        stretch
    }

    /// As [`add_until`](Self::add_until), but backwards from the step `end` to the time `from`.
    pub(super) fn add_since(&mut self, from: Time, end: StepId, change: i64) -> Stretch {
        let mut stretch = Stretch::empty(end);
        while self[stretch.start].time > from {
            let mut step = self[stretch.start].previous;
            if self[step].time < from {
                step = self.insert_after(step, from);
            }
            self[step].free += change;
            stretch.include(self[step].free);
            stretch.start = step;
        }
        stretch
    }

    /// The times between which `width` processors are free on either side of a stretch, whatever
    /// is free within it.
    pub(super) fn surroundings(&self, stretch: &Stretch, width: u32) -> (Time, Time) {
        let (mut first, mut end) = (stretch.start, stretch.end);
        while self[self[first].previous].free >= width.into() {
            first = self[first].previous;
        }
        while self[end].free >= width.into() {
            end = self[end].next;
        }
        (self[first].time, self[end].time)
    }

    pub(super) fn pin(&mut self, step: StepId) {
        self[step].pins += 1;
    }

    pub(super) fn unpin(&mut self, step: StepId) {
        self[step].pins -= 1;
        if self[step].pins == 0 && step != self.present() {
            self.unlink(step);
        }
    }

    fn insert_after(&mut self, previous: StepId, time: Time) -> StepId {
        let step = Step {
            time,
            previous,
            pins: 0,
            starts: 0,
            ..self[previous]
        };
        let id = if let Some(id) = self.unused.pop() {
            self[id] = step;
            id
        } else {
            self.steps.push(step);
            StepId(self.steps.len() as u32 - 1)
        };
        self[previous].next = id;
        self[step.next].previous = id;
        id
    }

    fn unlink(&mut self, id: StepId) {
        let Step { previous, next, .. } = self[id];
        self[previous].next = next;
        self[next].previous = previous;
        self.unused.push(id);
    }
}

impl Index<StepId> for Profile {
    type Output = Step;

    #[inline]
    fn index(&self, id: StepId) -> &Step {
        &self.steps[id.0 as usize]
    }
}

impl IndexMut<StepId> for Profile {
    #[inline]
    fn index_mut(&mut self, id: StepId) -> &mut Step {
        &mut self.steps[id.0 as usize]
    }
}

/// The steps from `start` up to `end`, with the least and the most that is free in them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub(super) start: StepId,
    pub(super) end: StepId,
    pub(super) least: i64,
    pub(super) most: i64,
}

impl Stretch {
    fn empty(at: StepId) -> Self {
        Self {
            start: at,
            end: at,
            least: i64::MAX,
            most: i64::MIN,
        }
    }

    fn include(&mut self, free: i64) {
        self.least = self.least.min(free);
        self.most = self.most.max(free);
    }
}
