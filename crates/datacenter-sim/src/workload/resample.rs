//! Putting a load on a grid of sampling intervals.

use std::ops::Range;

use cloud_types::{Span, Time, require};

use super::{MAX_INTERVALS, Trace};
use crate::{Error, Load};

impl Trace {
    /// The part of it in `window`, whose start becomes time zero. `None` if it has no part there.
    ///
    /// If the window starts within a sample, each new sample is the mean of two old ones.
    ///
    /// # Errors
    ///
    /// If `interval` is not above 0, or it would end after a million intervals.
    pub fn cut(&self, window: Range<Time>, interval: Span) -> Result<Option<Self>, Error> {
        require(
            interval > Span::ZERO,
            "the sampling interval",
            interval,
            "above 0",
        )?;
        let life = self.lifetime(interval);
        if window.start == Time::ZERO && life.end <= window.end {
            return Ok(Some(self.clone()));
        }
        let first = life.start - self.arrives_after;
        let times = (0..).map(|sample| first + interval * sample);
        let samples: Vec<_> = times.zip(self.load.percent().iter().copied()).collect();
        self.clone().with_samples(&samples, life, &window, interval)
    }

    /// Gives it the part of `life` that is in `window`, and the mean of `samples` over what that
    /// covers of each interval. There is at least one sample, and each holds until the next.
    pub(crate) fn with_samples(
        self,
        mut samples: &[(Time, f32)],
        life: Range<Time>,
        window: &Range<Time>,
        interval: Span,
    ) -> Result<Option<Self>, Error> {
        let (start, end) = (life.start.max(window.start), life.end.min(window.end));
        if start >= end {
            return Ok(None);
        }
        let number = |time: Time| (time - window.start).as_micros() / interval.as_micros();
        let time_of = |number: i64| window.start + interval * number;
        let (first, after) = (number(start), number(end - Span::from_micros(1)) + 1);
        let what = "the number of intervals from the earliest sample to the latest";
        require(
            after <= MAX_INTERVALS as i64,
            what,
            after,
            "at most a million",
        )?;

        let mean = |number| {
            let (from, to) = (time_of(number).max(start), time_of(number + 1).min(end));
            let (mut sum, mut reached) = (0.0, from);
            while let Some(&(next, _)) = samples.get(1).filter(|(next, _)| *next < to) {
                let until = next.max(reached);
                sum += f64::from(samples[0].1) * ((until - reached) / (to - from));
                (reached, samples) = (until, &samples[1..]);
            }
            (sum + f64::from(samples[0].1) * ((to - reached) / (to - from))) as f32
        };
        Ok(Some(Self {
            load: Load::from_percent((first..after).map(mean))?,
            first_interval: first as usize,
            arrives_after: start - time_of(first),
            leaves_before: time_of(after) - end,
            ..self
        }))
    }
}
