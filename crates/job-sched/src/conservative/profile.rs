//! Free processors over future time.
//!
//! It is a linked list of steps, so that a reservation can point at its own two ends. Moving one
//! a little earlier, which is nearly all that compression does, then touches only its neighbours.

use std::ops::{Index, IndexMut, Range};

use cloud_types::{Span, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StepId(u32);

/// How much of a stretch is looked at for its longest room.
const MEASURED_STEPS: usize = 8;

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
        profile.insert_after(PAST, now, capacity.into());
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
    #[inline(always)]
    pub(super) fn add_until(&mut self, from: StepId, until: Time, change: i64) -> Stretch {
        let mut stretch = Stretch::empty(from);
        let mut time = self[from].time;
        while time < until {
            let step = &mut self[stretch.end];
            step.free += change;
            let (free, mut next) = (step.free, step.next);
            time = self[next].time;
            if time > until {
                next = self.insert_after(stretch.end, until, free - change);
            }
            stretch.include(free);
            stretch.end = next;
        }
        stretch
    }

    /// As [`add_until`](Self::add_until), but backwards from the step `end` to the time `from`.
    #[inline(always)]
    pub(super) fn add_since(&mut self, from: Time, end: StepId, change: i64) -> Stretch {
        let mut stretch = Stretch::empty(end);
        let Step {
            mut time,
            mut previous,
            ..
        } = self[end];
        while time > from {
            let step = &mut self[previous];
            let free = step.free + change;
            (time, stretch.start) = (step.time, previous);
            if time < from {
                stretch.start = self.insert_after(previous, from, free);
            } else {
                (step.free, previous) = (free, step.previous);
            }
            stretch.include(free);
        }
        stretch
    }

    /// Widens `room` on either side of `stretch` while `width` processors are free there, by
    /// `enough` at most, and gives its times.
    #[inline(always)]
    pub(super) fn widen(
        &self,
        room: &mut Range<StepId>,
        stretch: &Range<Time>,
        width: i64,
        enough: Span,
    ) -> Range<Time> {
        let (mut first, mut end) = (&self[room.start], &self[room.end]);
        while end.free >= width && length(stretch.end..end.time) < enough {
            (room.end, end) = (end.next, &self[end.next]);
        }
        while self[first.previous].free >= width && length(first.time..stretch.start) < enough {
            (room.start, first) = (first.previous, &self[first.previous]);
        }
        first.time..end.time
    }

    /// The longest part of `room` that reaches into `stretch`, and has `width` processors free.
    /// Outside the stretch, all of it has. So as to take little time, the far part of a long stretch
    /// counts as if it had too.
    #[inline(never)]
    pub(super) fn longest_part(&self, room: Range<Time>, stretch: &Stretch, width: i64) -> Span {
        let (mut at, mut from, mut longest) = (stretch.start, room.start, Span::ZERO);
        let mut has_room = false;
        for _ in 0..MEASURED_STEPS {
            if at == stretch.end {
                break;
            }
            let step = &self[at];
            if step.free < width {
                if has_room {
                    longest = longest.max(length(from..step.time));
                }
                from = self[step.next].time;
            }
            (at, has_room) = (step.next, step.free >= width);
        }
        match has_room || at != stretch.end {
            true => longest.max(length(from..room.end)),
            false => longest,
        }
    }

    /// The earliest step from which `width` processors are free up to `step`.
    #[inline]
    pub(super) fn start_of_room(&self, mut step: StepId, width: i64) -> StepId {
        while self[self[step].previous].free >= width {
            step = self[step].previous;
        }
        step
    }

    /// The step that `time` is in, or the present if that is later. It is looked for from `near`,
    /// or from `otherwise` if that step has gone.
    #[inline]
    pub(super) fn seek(&self, time: Time, near: StepId, otherwise: StepId) -> StepId {
        if time <= self[self.present()].time {
            return self.present();
        }
        let is_linked = self[self[near].previous].next == near;
        let mut step = if is_linked { near } else { otherwise };
        while self[step].time > time || step == NEVER {
            step = self[step].previous;
        }
        while self[self[step].next].time < time {
            step = self[step].next;
        }
        step
    }

    #[inline(always)]
    pub(super) fn pin(&mut self, step: StepId) {
        self[step].pins += 1;
    }

    #[inline(always)]
    pub(super) fn unpin(&mut self, step: StepId) {
        self[step].pins -= 1;
        if self[step].pins == 0 && step != self.present() {
            self.unlink(step);
        }
    }

    #[inline(always)]
    fn insert_after(&mut self, previous: StepId, time: Time, free: i64) -> StepId {
        let step = Step {
            time,
            free,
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

    #[inline(always)]
    fn unlink(&mut self, id: StepId) {
        let Step { previous, next, .. } = self[id];
        self[previous].next = next;
        self[next].previous = previous;
        self[id].previous = NEVER;
        self.unused.push(id);
    }
}

/// Of a period from now on. One that lasts to the end of time is long enough for any job.
#[inline]
pub(super) fn length(period: Range<Time>) -> Span {
    match period.end {
        Time::MAX => Span::MAX,
        end => Span::from_micros(end.as_micros() - period.start.as_micros()),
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
