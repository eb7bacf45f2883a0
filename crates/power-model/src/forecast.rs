use std::ops::Range;

use cloud_types::{Span, Time};

/// Starts whose charges differ by under this share of the greatest are equally good.
const TIE: f64 = 1e-10;

/// The values expected of a [`Signal`](crate::Signal) from now to a deadline, and when to run
/// work of a steady draw so that it is charged least. Ties go to the earliest time.
#[derive(Debug, Clone, PartialEq)]
pub struct Forecast {
    steps: Vec<(Time, f64)>,
    /// The charge for one kilowatt from the start to each step.
    charges: Vec<f64>,
    end: Time,
}

impl Forecast {
    /// There is at least one step, and their times rise.
    pub(crate) fn new(steps: Vec<(Time, f64)>, end: Time) -> Self {
        let mut charges = vec![0.0];
        for (index, pair) in steps.windows(2).enumerate() {
            charges.push(charges[index] + pair[0].1 * (pair[1].0 - pair[0].0).as_hours_f64());
        }
        Self {
            steps,
            charges,
            end,
        }
    }

    /// Each step's times and expected value, in order.
    pub fn steps(&self) -> impl Iterator<Item = (Range<Time>, f64)> {
        let ends = self.steps[1..].iter().map(|step| step.0).chain([self.end]);
        (self.steps.iter().zip(ends)).map(|(&(from, value), to)| (from..to, value))
    }

    /// The expected charge for drawing one kilowatt during `times`.
    pub fn per_kilowatt(&self, times: Range<Time>) -> f64 {
        self.charge_until(times.end) - self.charge_until(times.start)
    }

    /// When to start work of `length` that cannot pause. `None` if it cannot end in time.
    pub fn best_start(&self, length: Span) -> Option<Time> {
        self.ranked_starts(length).first().copied()
    }

    /// The starts worth trying for work of `length`, best first, for when the best has no room:
    /// now, and each at which the work starts or ends with a step. Empty if it cannot end in time.
    pub fn ranked_starts(&self, length: Span) -> Vec<Time> {
        let now = self.steps[0].0;
        if length > self.end - now {
            return Vec::new();
        }
        let edges = self.steps.iter().map(|step| step.0).chain([self.end]);
        let mut starts: Vec<Time> = edges.flat_map(|edge| [edge, edge - length]).collect();
        starts.retain(|start| (now..=self.end - length).contains(start));
        starts.sort_unstable();
        starts.dedup();
        let greatest = self
            .steps
            .iter()
            .map(|step| step.1.abs())
            .fold(0.0, f64::max);
        let tie = TIE * greatest * length.as_hours_f64().max(1.0);
        let at_once = self.per_kilowatt(now..now + length);
        starts.sort_by_cached_key(|&start| {
            ((self.per_kilowatt(start..start + length) - at_once) / tie).round() as i64
        });
        starts
    }

    /// When to run work of `length` that can pause at no cost, in order of time. `None` if it
    /// cannot end in time.
    pub fn best_periods(&self, length: Span) -> Option<Vec<Range<Time>>> {
        self.best_periods_within(length, &[self.steps[0].0..self.end])
    }

    /// As [`best_periods`](Self::best_periods), using only the times that are `free`, which are
    /// in order and do not overlap.
    pub fn best_periods_within(
        &self,
        length: Span,
        free: &[Range<Time>],
    ) -> Option<Vec<Range<Time>>> {
        let mut pieces = Vec::new();
        for (step, value) in self.steps() {
            let first = free.partition_point(|free| free.end <= step.start);
            let overlapping = free[first..]
                .iter()
                .take_while(|free| free.start < step.end);
            let common = |free: &Range<Time>| free.start.max(step.start)..free.end.min(step.end);
            pieces.extend(overlapping.map(|free| (common(free), value)));
        }
        pieces.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (mut periods, mut left) = (Vec::new(), length);
        for (piece, _) in pieces {
            let taken = left.min(piece.end - piece.start);
            if taken > Span::ZERO {
                periods.push(piece.start..piece.start + taken);
                left -= taken;
            }
        }
        periods.sort_by_key(|period| period.start);
        periods.dedup_by(|next, period| {
            let touch = period.end == next.start;
            if touch {
                period.end = next.end;
            }
            touch
        });
        (left <= Span::ZERO).then_some(periods)
    }

    fn charge_until(&self, time: Time) -> f64 {
        let begun = self.steps.partition_point(|step| step.0 <= time);
        let index = begun.saturating_sub(1);
        let (from, value) = self.steps[index];
        self.charges[index] + value * (time - from).as_hours_f64()
    }
}
