use cloud_types::Span;

/// Observed times, of which some are right-censored: they had not ended when observation did.
///
/// Times of zero or less are left out, since most distributions have no density there.
///
/// ```
/// use cloud_types::Span;
/// use failure_model::Sample;
///
/// let hours = Span::from_hours;
/// let sample = Sample::new([hours(1), hours(3)], [hours(2), hours(9)]);
/// assert_eq!(sample.survival_curve(), [(hours(1), 0.75), (hours(3), 0.375)]);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Sample {
    events: Vec<Span>,
    censored: Vec<Span>,
}

impl Sample {
    /// A sample of times that ended (`events`) and times that had not (`censored`).
    pub fn new(
        events: impl IntoIterator<Item = Span>,
        censored: impl IntoIterator<Item = Span>,
    ) -> Self {
        Self {
            events: sorted_above_zero(events),
            censored: sorted_above_zero(censored),
        }
    }

    /// The times that ended, shortest first.
    pub fn events(&self) -> &[Span] {
        &self.events
    }

    /// The times that had not ended, shortest first.
    pub fn censored(&self) -> &[Span] {
        &self.censored
    }

    /// The sample with its censored times dropped. That biases a fit towards short times.
    pub fn without_censored(&self) -> Self {
        Self::new(self.events.iter().copied(), [])
    }

    /// The median of the times that ended, if any did.
    pub fn median_event(&self) -> Option<Span> {
        let upper = *self.events.get(self.events.len() / 2)?;
        let lower = self.events[(self.events.len() - 1) / 2];
        Some(lower + (upper - lower).mul_f64(0.5))
    }

    /// The median by the [Kaplan–Meier estimate](Self::survival_curve), which counts the times that
    /// had not ended. `None` if the curve stays above one half.
    pub fn median(&self) -> Option<Span> {
        const ROUNDING: f64 = 1e-9;
        let curve = self.survival_curve();
        let first_under = |level| curve.iter().find(|step| step.1 < level).map(|step| step.0);
        let lower = first_under(0.5 + ROUNDING)?;
        let upper = first_under(0.5 - ROUNDING).unwrap_or(lower);
        Some(lower + (upper - lower).mul_f64(0.5))
    }

    /// The Kaplan–Meier estimate: each time at which something ended, and the share left after it.
    pub fn survival_curve(&self) -> Vec<(Span, f64)> {
        let mut running = self.events.len();
        let mut share = 1.0;
        let step = |ended: &[Span]| {
            let time = ended[0];
            let unseen = self.censored.partition_point(|&censored| censored < time);
            let at_risk = running + self.censored.len() - unseen;
            share *= (at_risk - ended.len()) as f64 / at_risk as f64;
            running -= ended.len();
            (time, share)
        };
        self.events.chunk_by(Span::eq).map(step).collect()
    }
}

fn sorted_above_zero(times: impl IntoIterator<Item = Span>) -> Vec<Span> {
    let mut times: Vec<_> = times.into_iter().filter(|&t| t > Span::ZERO).collect();
    times.sort_unstable();
    times
}
