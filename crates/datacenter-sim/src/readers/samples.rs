//! One VM's samples, in little more than four bytes each where they are evenly spaced.

use std::collections::BTreeMap;
use std::ops::Range;

use cloud_types::{Span, Time};

/// How many samples are kept on each side of a window: enough to show their step.
const MARGIN: usize = 8;

/// Values by time. They may be added in any order.
#[derive(Debug, Default)]
pub(super) struct Samples {
    sorted: Sorted,
    /// Those that came out of order, until there are enough to be worth a merge.
    late: BTreeMap<Time, f32>,
    /// The nearest of those outside the window.
    before: BTreeMap<Time, f32>,
    after: BTreeMap<Time, f32>,
}

impl Samples {
    /// Adds a sample, unless it is far outside `window`. If there is one at that time already,
    /// returns it and adds nothing.
    #[inline]
    pub(super) fn insert(&mut self, time: Time, value: f32, window: &Range<Time>) -> Option<f32> {
        if window.contains(&time) && self.sorted.last().is_none_or(|last| time > last) {
            self.sorted.push(time, value);
            return None;
        }
        let map = match time {
            time if time < window.start => &mut self.before,
            time if time >= window.end => &mut self.after,
            _ => &mut self.late,
        };
        let sorted = (self.sorted.position(time)).map(|position| self.sorted.values[position]);
        if let Some(earlier) = sorted.or_else(|| map.get(&time).copied()) {
            return Some(earlier);
        }
        map.insert(time, value);
        if self.before.len() > MARGIN {
            self.before.pop_first();
        } else if self.after.len() > MARGIN {
            self.after.pop_last();
        } else if self.late.len() > MARGIN.max(self.sorted.values.len() / 8) {
            let mut sorted = Sorted::default();
            (sorted.values).reserve_exact(self.sorted.values.len() + self.late.len());
            (self.merged().into_iter()).for_each(|(time, value)| sorted.push(time, value));
            (self.sorted, self.late) = (sorted, BTreeMap::new());
        }
        None
    }

    /// Raises the sample at `time`, if there is one, to at least `value`.
    pub(super) fn raise(&mut self, time: Time, value: f32) {
        let sorted = (self.sorted.position(time)).map(|position| &mut self.sorted.values[position]);
        let mut maps = [&mut self.late, &mut self.before, &mut self.after].into_iter();
        if let Some(sample) = sorted.or_else(|| maps.find_map(|map| map.get_mut(&time))) {
            *sample = sample.max(value);
        }
    }

    /// Those in `window` and the nearest on each side, in order of time.
    pub(super) fn around(&self, window: &Range<Time>) -> Vec<(Time, f32)> {
        let mut all = self.merged();
        all.splice(..0, pairs(&self.before));
        all.extend(pairs(&self.after));
        all.truncate(all.partition_point(|&(time, _)| time < window.end) + MARGIN);
        let first = all.partition_point(|&(time, _)| time < window.start);
        all.drain(..first.saturating_sub(MARGIN));
        all
    }

    fn merged(&self) -> Vec<(Time, f32)> {
        let mut all = Vec::with_capacity(self.sorted.values.len() + self.late.len());
        all.extend(self.sorted.iter().chain(pairs(&self.late)));
        // Two sorted runs, which a stable sort merges in one pass.
        all.sort_by_key(|&(time, _)| time);
        all
    }
}

fn pairs(map: &BTreeMap<Time, f32>) -> impl Iterator<Item = (Time, f32)> {
    map.iter().map(|(&time, &value)| (time, value))
}

/// Values in order of time, with their times as runs of equal steps.
#[derive(Debug, Default)]
struct Sorted {
    runs: Vec<Run>,
    values: Vec<f32>,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    start: Time,
    step: Span,
    /// The position of its first value. It lasts until that of the next run.
    first: usize,
}

impl Run {
    #[inline]
    fn time_of(&self, position: usize) -> Time {
        self.start + self.step * (position - self.first) as i64
    }
}

impl Sorted {
    #[inline]
    fn last(&self) -> Option<Time> {
        Some(self.runs.last()?.time_of(self.values.len() - 1))
    }

    #[inline]
    fn push(&mut self, time: Time, value: f32) {
        let position = self.values.len();
        match self.runs.last_mut() {
            Some(run) if position == run.first + 1 => run.step = time - run.start,
            Some(run) if run.time_of(position) == time => {}
            _ => push_sparingly(
                &mut self.runs,
                Run {
                    start: time,
                    step: Span::ZERO,
                    first: position,
                },
            ),
        }
        push_sparingly(&mut self.values, value);
    }

    fn positions(&self, run: usize) -> Range<usize> {
        let next = self.runs.get(run + 1);
        self.runs[run].first..next.map_or(self.values.len(), |next| next.first)
    }

    fn position(&self, time: Time) -> Option<usize> {
        let index = (self.runs.partition_point(|run| run.start <= time)).checked_sub(1)?;
        let run = self.runs[index];
        let steps = (time - run.start).as_micros() / run.step.as_micros().max(1);
        let position = self.positions(index).nth(usize::try_from(steps).ok()?)?;
        (run.time_of(position) == time).then_some(position)
    }

    fn iter(&self) -> impl Iterator<Item = (Time, f32)> {
        (self.runs.iter().enumerate()).flat_map(move |(index, run)| {
            (self.positions(index))
                .map(move |position| (run.time_of(position), self.values[position]))
        })
    }
}

/// Grows by a quarter, since doubling every VM's list at once would double the memory in use.
#[inline]
fn push_sparingly<T>(list: &mut Vec<T>, item: T) {
    if list.len() == list.capacity() {
        list.reserve_exact(list.len() / 4 + 2);
    }
    list.push(item);
}

#[cfg(test)]
mod tests {
    use sim_core::Streams;

    use super::*;

    const ALWAYS: Range<Time> = Time::ZERO..Time::MAX;

    #[test]
    fn samples_are_those_of_a_map_whether_or_not_only_a_window_is_kept() {
        let mut stream = Streams::new(1).stream("samples", 0);
        let window = Time::from_secs(100)..Time::from_secs(200);
        for case in 0..40 {
            let (mut all, mut part) = (Samples::default(), Samples::default());
            let mut map = BTreeMap::new();
            for row in 0..300 {
                let time = Time::from_secs((row + stream.below(1 + case * case)) as i64 % 400);
                let value = row as f32;
                assert_eq!(all.insert(time, value, &ALWAYS), map.get(&time).copied());
                part.insert(time, value, &window);
                map.entry(time).or_insert(value);
            }
            assert_eq!(all.around(&ALWAYS), Vec::from_iter(map));
            assert_eq!(part.around(&window), all.around(&window));
            assert!(part.around(&ALWAYS).len() <= 100 + 2 * MARGIN);
        }
    }

    #[test]
    fn even_steps_share_one_run_even_if_the_newest_comes_first() {
        let mut samples = Samples::default();
        for minute in (0..1000).rev() {
            samples.insert(Time::from_mins(minute), 1.0, &ALWAYS);
        }
        assert!(samples.sorted.runs.len() == 1 && samples.late.len() <= 125);
    }
}
