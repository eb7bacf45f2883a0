//! What is free on one lane over time.

use cloud_types::Time;

use super::blocks::{Blocks, MOST_STEPS};
use super::steps::{Level, Steps, blocked, clear, room};
use crate::Capacity;

/// A step function that covers the present and all later times.
#[derive(Debug)]
pub(super) enum Timeline {
    Short(Steps),
    /// That of a large pool, or of a host that is booked far ahead.
    Long(Box<Blocks>),
}

/// Whether room is taken or given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Take,
    Return,
}

impl Direction {
    /// What it does to a level, for `amount` and a holder that is known by `mark`.
    #[inline]
    pub(super) fn change(self, amount: Capacity, mark: u64) -> Level {
        let returned = Level {
            free: amount,
            leases: -1,
            marks: mark,
        };
        match self {
            Self::Take => -returned,
            Self::Return => returned,
        }
    }
}

impl Timeline {
    pub(super) fn new(capacity: Capacity) -> Self {
        Self::Short(Steps::new(Level::of(capacity)))
    }

    /// A copy that need not know what came before `now`.
    pub(super) fn copy_from(&self, now: Time) -> Self {
        match self {
            Self::Short(steps) => Self::Short(steps.copy_from(now)),
            Self::Long(blocks) => Self::Long(blocks.clone()),
        }
    }

    /// The level at `time`, and when it next changes.
    #[inline]
    pub(super) fn at(&self, time: Time) -> (Level, Option<Time>) {
        match self {
            Self::Short(steps) => {
                let steps = steps.from(time);
                (steps[0].level, steps.get(1).map(|next| next.from))
            }
            Self::Long(blocks) => blocks.at(time),
        }
    }

    #[inline]
    pub(super) fn free(&self, time: Time) -> Capacity {
        match self {
            Self::Short(steps) => steps.from(time)[0].level.free,
            Self::Long(blocks) => blocks.free(time),
        }
    }

    /// What is free at `from`, and from then until just before `to`.
    #[inline]
    pub(super) fn room(&self, from: Time, to: Time) -> Capacity {
        match self {
            Self::Short(steps) => room(steps.from(from), to),
            Self::Long(blocks) => blocks.room(from, to),
        }
    }

    /// The first time in `from..to` at which `need` does not fit, if there is one.
    #[inline]
    pub(super) fn blocked(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        let step = match self {
            Self::Short(steps) => blocked(steps.from(from), need, to),
            Self::Long(blocks) => blocks.blocked(need, from, to),
        };
        step.map(|step| step.max(from))
    }

    /// The first time in `from..to` at which `need` fits, if there is one.
    pub(super) fn clear(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        let step = match self {
            Self::Short(steps) => clear(steps.from(from), need, to),
            Self::Long(blocks) => blocks.clear(need, from, to),
        };
        step.map(|step| step.max(from))
    }

    /// Whether the two are short, and the same from `now` on.
    #[inline]
    pub(super) fn agrees_with(&self, other: &Self, now: Time) -> bool {
        matches!((self, other), (Self::Short(a), Self::Short(b)) if a.agrees_with(b, now))
    }

    /// Adds `change` in the part of `from..to` that is not yet past, and forgets the past.
    pub(super) fn add(&mut self, change: &Level, from: Time, to: Time, now: Time) {
        let from = from.max(now);
        if from >= to {
            return;
        }
        match self {
            Self::Short(steps) => {
                steps.forget_before(now);
                steps.add(change, from, Some(to));
                if steps.all().len() > MOST_STEPS {
                    *self = Self::Long(Box::new(Blocks::new(steps.copy_from(now))));
                }
            }
            Self::Long(blocks) => {
                blocks.forget_before(now);
                blocks.add(change, from, to);
                if let Some(steps) = blocks.short() {
                    *self = Self::Short(steps);
                }
            }
        }
    }

    /// Adds `change`, which may be negative, to what is free at all times.
    pub(super) fn resize(&mut self, change: Capacity) {
        match self {
            Self::Short(steps) => steps.shift(&Level::of(change)),
            Self::Long(blocks) => blocks.shift(&Level::of(change)),
        }
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    /// So much CPU, held in a range of seconds by the holder with this mark.
    type Claim = (std::ops::Range<i64>, u64, u64);

    /// The naive twin: the claims that cover `time`.
    fn covering(claims: &[Claim], time: i64) -> Vec<&Claim> {
        let held = claims.iter().filter(|claim| claim.0.contains(&time));
        held.collect()
    }

    #[test]
    fn agrees_with_a_list_of_claims() {
        let mut random = Streams::new(1).stream("claims", 0);
        let mut timeline = Timeline::new(Capacity::new(10_000, 0));
        let (mut claims, mut size, mut long) = (Vec::<Claim>::new(), 10_000, 0);
        for round in 0..2000 {
            // Busy spells and quiet ones take turns, so that it grows long and short again.
            let (now, reach) = (round / 3, if round % 500 < 250 { 40 } else { 3 });
            claims.retain(|claim| claim.0.end > now);
            let (claim, direction) = if !claims.is_empty() && random.chance(0.4) {
                let claim = claims.swap_remove(random.below(claims.len()));
                (claim, Direction::Return)
            } else {
                let from = now + random.below(reach) as i64;
                let (cpu, mark) = (random.below(3), random.below(usize::MAX));
                let to = from + random.below(reach) as i64;
                claims.push((from..to, cpu as u64, mark as u64));
                (claims[claims.len() - 1].clone(), Direction::Take)
            };
            let change = direction.change(Capacity::new(claim.1, 0), claim.2);
            let [from, to, present] = [claim.0.start, claim.0.end, now].map(Time::from_secs);
            timeline.add(&change, from, to, present);
            if round % 100 == 0 {
                timeline = timeline.copy_from(present);
                timeline.resize(Capacity::new(1, 0));
                size += 1;
            }
            long += usize::from(matches!(timeline, Timeline::Long(_)));

            let used = |time| covering(&claims, time).into_iter().map(|held| held.1);
            let free = |time| size - used(time).sum::<u64>();
            let time = now + random.below(reach) as i64;
            let (level, next) = timeline.at(Time::from_secs(time));
            assert_eq!(level.leases as usize, covering(&claims, time).len());
            assert_eq!(timeline.free(Time::from_secs(time)).cpu(), free(time));
            let change =
                (time..now + 81).find(|&t| covering(&claims, t) != covering(&claims, time));
            assert_eq!(next, change.map(Time::from_secs));

            let times = time..time + 1 + random.below(reach) as i64;
            let (from, to) = (Time::from_secs(times.start), Time::from_secs(times.end));
            let least = times.clone().map(free).min();
            assert_eq!(Some(timeline.room(from, to).cpu()), least);
            let need = size - random.below(12) as u64;
            let tight = times.clone().find(|&t| free(t) < need).map(Time::from_secs);
            assert_eq!(timeline.blocked(&Capacity::new(need, 0), from, to), tight);
            let loose = times
                .clone()
                .find(|&t| free(t) >= need)
                .map(Time::from_secs);
            assert_eq!(timeline.clear(&Capacity::new(need, 0), from, to), loose);
        }
        assert!((500..1800).contains(&long), "{long}");
    }
}
