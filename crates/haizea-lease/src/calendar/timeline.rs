//! What is free on one host over time.

use cloud_types::Time;

use crate::Capacity;

/// A step function. Neighbouring steps always differ, so the next step is the next change.
#[derive(Clone, Debug)]
pub(super) struct Timeline {
    /// Never empty. The last step lasts for ever, and the first covers the present.
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub from: Time,
    pub free: Capacity,
    pub leases: u32,
    /// The sum of the holders' marks. It changes when one lease hands over to another that needs
    /// the same room, which host scores count as a change.
    marks: u64,
}

/// Whether room is taken or given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Take,
    Return,
}

/// Room held from one time until just before another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub from: Time,
    pub to: Time,
    pub amount: Capacity,
    pub mark: u64,
}

impl Timeline {
    pub(super) fn new(capacity: Capacity) -> Self {
        Self {
            steps: vec![Step {
                from: Time::ZERO,
                free: capacity,
                leases: 0,
                marks: 0,
            }],
        }
    }

    /// The step that covers `time`, and those after it.
    #[inline]
    pub(super) fn from(&self, time: Time) -> &[Step] {
        &self.steps[self.index(time)..]
    }

    /// What is free throughout `from..to`.
    pub(super) fn room(&self, from: Time, to: Time) -> Capacity {
        let steps = self.from(from);
        let later = steps[1..].iter().take_while(|step| step.from < to);
        later.fold(steps[0].free, |room, step| room.least(&step.free))
    }

    /// The first time in `from..to` at which `need` does not fit, if there is one.
    #[inline]
    pub(super) fn blocked(&self, need: &Capacity, from: Time, to: Time) -> Option<Time> {
        blocked(self.from(from), need, to).map(|time| time.max(from))
    }

    /// Takes or returns the part of `claim` that is not yet past, and forgets the past.
    pub(super) fn apply(&mut self, claim: &Claim, direction: Direction, now: Time) {
        let from = claim.from.max(now);
        if from >= claim.to {
            return;
        }
        if self.steps.get(1).is_some_and(|next| next.from <= now) {
            self.steps.drain(..self.index(now));
        }
        self.steps[0].from = now;
        let (first, after) = (self.split(from), self.split(claim.to));
        for step in &mut self.steps[first..after] {
            if direction == Direction::Take {
                step.free -= claim.amount;
                step.leases += 1;
                step.marks = step.marks.wrapping_add(claim.mark);
            } else {
                step.free += claim.amount;
                step.leases -= 1;
                step.marks = step.marks.wrapping_sub(claim.mark);
            }
        }
        self.merge(after);
        self.merge(first);
    }

    /// Adds `change`, which may be negative, to what is free at all times.
    pub(super) fn resize(&mut self, change: Capacity) {
        self.steps.iter_mut().for_each(|step| step.free += change);
    }

    #[inline]
    fn index(&self, time: Time) -> usize {
        self.steps[1..].partition_point(|step| step.from <= time)
    }

    /// Makes a step begin at `time`, and returns its index.
    fn split(&mut self, time: Time) -> usize {
        let index = self.index(time);
        if self.steps[index].from == time {
            return index;
        }
        self.steps.insert(
            index + 1,
            Step {
                from: time,
                ..self.steps[index]
            },
        );
        index + 1
    }

    /// Removes the step at `index` if it repeats the one before.
    fn merge(&mut self, index: usize) {
        if let [.., before, step] = &self.steps[..=index]
            && (before.marks, before.leases) == (step.marks, step.leases)
            && (before.free - step.free).is_zero()
        {
            self.steps.remove(index);
        }
    }
}

/// The start of the first of `steps` before `to` in which `need` does not fit.
#[inline]
pub(super) fn blocked(steps: &[Step], need: &Capacity, to: Time) -> Option<Time> {
    let mut steps = steps.iter().take_while(|step| step.from < to);
    steps
        .find(|step| !need.fits_in(&step.free))
        .map(|step| step.from)
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    /// The naive twin: the claims that cover `time`.
    fn covering(claims: &[Claim], time: i64) -> Vec<(u64, u64)> {
        let time = Time::from_secs(time);
        let held = claims
            .iter()
            .filter(|claim| claim.from <= time && time < claim.to);
        held.map(|claim| (claim.mark, claim.amount.cpu())).collect()
    }

    #[test]
    fn agrees_with_a_list_of_claims() {
        let mut random = Streams::new(1).stream("claims", 0);
        let mut timeline = Timeline::new(Capacity::new(10_000, 0));
        let mut claims: Vec<Claim> = Vec::new();
        for round in 0..600 {
            let now = round / 3;
            if !claims.is_empty() && random.chance(0.4) {
                let claim = claims.swap_remove(random.below(claims.len()));
                timeline.apply(&claim, Direction::Return, Time::from_secs(now));
            } else {
                let from = now + random.below(20) as i64;
                let claim = Claim {
                    from: Time::from_secs(from),
                    to: Time::from_secs(from + random.below(15) as i64),
                    amount: Capacity::new(random.below(3) as u64, 0),
                    mark: random.below(usize::MAX) as u64,
                };
                timeline.apply(&claim, Direction::Take, Time::from_secs(now));
                claims.push(claim);
            }
            let free = |time| {
                10_000
                    - covering(&claims, time)
                        .iter()
                        .map(|held| held.1)
                        .sum::<u64>()
            };
            let time = now + random.below(20) as i64;
            let steps = timeline.from(Time::from_secs(time));
            assert_eq!(steps[0].leases as usize, covering(&claims, time).len());
            let change =
                (time..now + 40).find(|&t| covering(&claims, t) != covering(&claims, time));
            assert_eq!(
                steps.get(1).map(|step| step.from),
                change.map(Time::from_secs)
            );

            let (from, to) = (Time::from_secs(time), Time::from_secs(time + 9));
            assert_eq!(
                Some(timeline.room(from, to).cpu()),
                (time..time + 9).map(free).min()
            );
            let tight = (time..time + 9)
                .find(|&t| free(t) < 9_997)
                .map(Time::from_secs);
            assert_eq!(timeline.blocked(&Capacity::new(9_997, 0), from, to), tight);
        }
    }
}
