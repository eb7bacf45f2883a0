//! Processors that are taken, now and in the future.

use std::ops::Range;

use cloud_types::Time;

use super::timing::Times;

/// From each time on, how many are taken. Neighbours differ, and none is taken before the first.
#[derive(Debug, Default)]
pub(super) struct Profile(Vec<(Time, i64)>);

impl Profile {
    /// Takes `width` more during `times`, or gives them back if it is negative.
    pub(super) fn add(&mut self, times: &Range<Time>, width: i64) {
        if times.is_empty() {
            return;
        }
        let (first, end) = (self.split_at(times.start), self.split_at(times.end));
        (self.0[first..end].iter_mut()).for_each(|step| step.1 += width);
        for index in [end, first] {
            if self.0[index].1 == self.taken_before(index) {
                self.0.remove(index);
            }
        }
    }

    /// The times of `window` at which no more than `most` are taken.
    pub(super) fn free(&self, window: &Range<Time>, most: i64) -> Times {
        let first = self.0.partition_point(|step| step.0 <= window.start);
        let mut since = (self.taken_before(first) <= most).then_some(window.start);
        let mut free = Times::new();
        for &(time, taken) in self.0[first..].iter().take_while(|it| it.0 < window.end) {
            match taken <= most {
                true => since = since.or(Some(time)),
                false => free.extend(since.take().map(|since| since..time)),
            }
        }
        free.extend(since.map(|since| since..window.end));
        free
    }

    pub(super) fn at(&self, time: Time) -> i64 {
        self.taken_before(self.0.partition_point(|step| step.0 <= time))
    }

    /// The most that are ever taken.
    pub(super) fn peak(&self) -> i64 {
        self.0.iter().map(|step| step.1).max().unwrap_or(0)
    }

    fn taken_before(&self, index: usize) -> i64 {
        index.checked_sub(1).map_or(0, |before| self.0[before].1)
    }

    /// The index of a step that begins at `time`.
    fn split_at(&mut self, time: Time) -> usize {
        let index = self.0.partition_point(|step| step.0 < time);
        if self.0.get(index).is_none_or(|step| step.0 > time) {
            self.0.insert(index, (time, self.taken_before(index)));
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::{Profile, Time};

    #[test]
    fn agrees_with_a_count_for_each_second() {
        let mut random = Streams::new(1).stream("bookings", 0);
        let (mut profile, mut counts, mut taken) = (Profile::default(), [0; 40], Vec::new());
        let at = |second: usize| Time::from_secs(second as i64);
        for _ in 0..2_000 {
            let (from, to, width) = if random.below(8) < taken.len() {
                taken.swap_remove(random.below(taken.len()))
            } else {
                let (from, width) = (random.below(30), 1 + random.below(3) as i64);
                let to = from + random.below(10);
                taken.push((from, to, -width));
                (from, to, width)
            };
            profile.add(&(at(from)..at(to)), width);
            counts[from..to]
                .iter_mut()
                .for_each(|count| *count += width);
            assert_eq!(Some(&profile.peak()), counts.iter().max());
            assert!(profile.0.len() <= 2 * taken.len());
            let free = profile.free(&(at(5)..at(35)), 2);
            for (second, &count) in counts.iter().enumerate() {
                assert_eq!(profile.at(at(second)), count);
                let is_free = free.iter().any(|times| times.contains(&at(second)));
                assert_eq!(is_free, (5..35).contains(&second) && count <= 2);
            }
        }
    }
}
