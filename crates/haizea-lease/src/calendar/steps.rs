//! A short step function of what is free, as one array.

use std::ops::{Add, Neg};

use cloud_types::Time;

use crate::Capacity;

/// What is free at one time and who holds the rest, or a change to that.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Level {
    pub free: Capacity,
    pub leases: i32,
    /// The sum of the holders' marks. It changes when one lease hands over to another that needs
    /// the same room, which host scores count as a change.
    pub marks: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub from: Time,
    pub level: Level,
}

/// Never empty. Neighbours always differ, so the next step is the next change, and the last step
/// lasts for ever.
#[derive(Debug)]
pub(super) struct Steps(Vec<Step>);

impl Steps {
    pub(super) fn new(level: Level) -> Self {
        let from = Time::ZERO;
        Self(vec![Step { from, level }])
    }

    pub(super) fn all(&self) -> &[Step] {
        &self.0
    }

    /// The step that covers `time`, or else the first, and those after it.
    #[inline]
    pub(super) fn from(&self, time: Time) -> &[Step] {
        &self.0[self.index(time)..]
    }

    /// A copy with room to take a claim.
    pub(super) fn copy_from(&self, time: Time) -> Self {
        let steps = self.from(time);
        let mut copy = Vec::with_capacity(steps.len() + 2);
        copy.extend_from_slice(steps);
        Self(copy)
    }

    /// Whether the two are the same from `now` on.
    #[inline]
    pub(super) fn agrees_with(&self, other: &Self, now: Time) -> bool {
        let (own, other) = (self.from(now), other.from(now));
        let same = |(a, b): (&Step, &Step)| a.from == b.from && a.level == b.level;
        own.len() == other.len()
            && own[0].level == other[0].level
            && own[1..].iter().zip(&other[1..]).all(same)
    }

    #[inline]
    pub(super) fn forget_before(&mut self, now: Time) {
        let past = self.index(now);
        if past > 0 {
            self.0.drain(..past);
        }
        self.0[0].from = now;
    }

    /// Adds `change` from `from`, which is not before the first step, until `to` or for ever.
    pub(super) fn add(&mut self, change: &Level, from: Time, to: Option<Time>) {
        let first = self.split(self.index(from), from);
        let mut after = self.0.len();
        if let Some(to) = to {
            let later = self.0[first + 1..].iter();
            after = self.split(first + later.take_while(|step| step.from <= to).count(), to);
        }
        for step in &mut self.0[first..after] {
            step.level = step.level + *change;
        }
        self.merge(after);
        self.merge(first);
    }

    /// Adds `change` at all times.
    pub(super) fn shift(&mut self, change: &Level) {
        self.add(change, self.0[0].from, None);
    }

    /// Gives up the later half of the steps.
    pub(super) fn halve(&mut self) -> Self {
        Self(self.0.split_off(self.0.len() / 2))
    }

    /// Goes on with `later`, which begins after the last step does.
    pub(super) fn append(&mut self, mut later: Self) {
        let seam = self.0.len();
        self.0.append(&mut later.0);
        self.merge(seam);
    }

    #[inline]
    fn index(&self, time: Time) -> usize {
        match &self.0[..] {
            [_, next, later @ ..] if next.from <= time => {
                1 + later.partition_point(|step| step.from <= time)
            }
            _ => 0,
        }
    }

    /// Makes a step begin at `time`, which that at `index` covers, and returns its index.
    #[inline]
    fn split(&mut self, index: usize, time: Time) -> usize {
        if self.0[index].from == time {
            return index;
        }
        let level = self.0[index].level;
        self.0.insert(index + 1, Step { from: time, level });
        index + 1
    }

    /// Removes the step at `index` if there is one, and it repeats the one before.
    #[inline]
    fn merge(&mut self, index: usize) {
        if let Some([.., before, step]) = self.0.get(..=index)
            && before.level == step.level
        {
            self.0.remove(index);
        }
    }
}

/// What is free in the first of `steps`, and in those that begin before `to`.
#[inline]
pub(super) fn room(steps: &[Step], to: Time) -> Capacity {
    let later = steps[1..].iter().take_while(|step| step.from < to);
    later.fold(steps[0].level.free, |room, step| {
        room.least(&step.level.free)
    })
}

/// The start of the first of `steps` before `to` in which `need` does not fit.
#[inline]
pub(super) fn blocked(steps: &[Step], need: &Capacity, to: Time) -> Option<Time> {
    let mut steps = steps.iter().take_while(|step| step.from < to);
    Some(steps.find(|step| !need.fits_in(&step.level.free))?.from)
}

/// The start of the first of `steps` before `to` in which `need` fits.
pub(super) fn clear(steps: &[Step], need: &Capacity, to: Time) -> Option<Time> {
    let mut steps = steps.iter().take_while(|step| step.from < to);
    Some(steps.find(|step| need.fits_in(&step.level.free))?.from)
}

impl Level {
    /// So much more is free, and no holder comes or goes.
    pub(super) fn of(free: Capacity) -> Self {
        Self {
            free,
            ..Self::default()
        }
    }
}

impl PartialEq for Level {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        (self.marks, self.leases) == (other.marks, other.leases)
            && (self.free - other.free).is_zero()
    }
}

impl Add for Level {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            free: self.free + other.free,
            leases: self.leases + other.leases,
            marks: self.marks.wrapping_add(other.marks),
        }
    }
}

impl Neg for Level {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self {
            free: Capacity::ZERO - self.free,
            leases: -self.leases,
            marks: self.marks.wrapping_neg(),
        }
    }
}
