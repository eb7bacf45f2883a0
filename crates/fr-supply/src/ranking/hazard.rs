use cloud_types::{HostId, Span, Time};
use failure_model::{Fit, Lifetime, Sample};

use super::{Ranking, entry};
use crate::Error;

/// What is assumed until there is something to fit: a rate that falls with the time since repair,
/// as the failure studies that Liu et al. cite found.
const FIRST_GUESS: Lifetime = Lifetime::Weibull {
    shape: 0.7,
    scale: Span::from_days(100),
};
/// The uptimes that must have been seen to end before the first fit.
const FIRST_FIT: usize = 10;
/// Ages are rounded to this many leading bits of a float's mantissa: eight steps to a doubling.
const AGE_BITS: u32 = 3;
const AGE_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - AGE_BITS;
const AGE_STEPS: usize = 64 << AGE_BITS;

/// The policy `fr-hazard`: hosts are classed by the chance that they fail during the request,
/// given their time since repair.
///
/// That chance comes from a Weibull fit to the uptimes seen so far, with the running ones
/// censored, or from an exponential fit if that has the better AIC. The fit is renewed whenever
/// the uptimes have grown by a tenth. A host that has never failed counts as up since time zero,
/// or since the first failure heard of if that was earlier.
///
/// The hosts of a rack that failed together are ranked alike, so it [separates
/// racks](Ranking::separates_racks).
#[derive(Debug, Clone)]
pub struct Hazard {
    risk_ratio: f64,
    watched_since: Time,
    /// When each host that has failed and is now up came back.
    repaired: Vec<Option<Time>>,
    uptimes: Vec<Span>,
    next_fit: usize,
    model: Lifetime,
    /// The class at each step of age, for requests that last `known_for`.
    known: Vec<Option<u32>>,
    known_for: Span,
}

impl Default for Hazard {
    fn default() -> Self {
        Self {
            risk_ratio: Self::DEFAULT_RISK_RATIO,
            watched_since: Time::ZERO,
            repaired: Vec::new(),
            uptimes: Vec::new(),
            next_fit: FIRST_FIT,
            model: FIRST_GUESS,
            known: vec![None; AGE_STEPS],
            known_for: Span::ZERO,
        }
    }
}

impl Hazard {
    /// The default of [`with_risk_ratio`](Self::with_risk_ratio).
    pub const DEFAULT_RISK_RATIO: f64 = 1.25;

    /// Sets how many times riskier each class is than the one before.
    ///
    /// Within a class the solver is free to save energy, so a larger ratio packs tighter and a
    /// smaller one avoids more failures.
    ///
    /// # Errors
    ///
    /// If `risk_ratio` is outside 1.001 to 1000.
    pub fn with_risk_ratio(mut self, risk_ratio: f64) -> Result<Self, Error> {
        if !(1.001..=1000.0).contains(&risk_ratio) {
            return Err(Error::RiskRatio(risk_ratio));
        }
        self.known.fill(None);
        Ok(Self { risk_ratio, ..self })
    }

    /// The distribution of uptimes that it believes in now.
    pub fn model(&self) -> Lifetime {
        self.model
    }

    fn refit(&mut self, now: Time) {
        let running = self.repaired.iter().flatten().map(|&since| now - since);
        let sample = Sample::new(self.uptimes.iter().copied(), running);
        if let (Ok(weibull), Ok(flat)) = (Fit::weibull(&sample), Fit::exponential(&sample)) {
            let better = if weibull.aic < flat.aic {
                weibull
            } else {
                flat
            };
            self.model = better.lifetime;
            self.known.fill(None);
        }
        self.next_fit = self.uptimes.len() + self.uptimes.len() / 10;
    }

    /// The class of a host that has been up for `age`, worked out once for each step of age.
    #[inline]
    fn class_at(&mut self, age: Span) -> u32 {
        let rounded = (age.as_micros().max(1) as f64).to_bits() >> AGE_SHIFT;
        let step = (rounded - (1.0_f64.to_bits() >> AGE_SHIFT)) as usize;
        *self.known[step].get_or_insert_with(|| {
            let age = Span::from_micros(f64::from_bits(rounded << AGE_SHIFT) as i64);
            let risk = self.model.failure_chance(age, self.known_for);
            let classes_below_certain = -libm::log(risk) / libm::log(self.risk_ratio);
            u32::MAX - classes_below_certain as u32
        })
    }
}

impl Ranking for Hazard {
    fn classify(&mut self, now: Time, duration: Span, classes: &mut [u32]) {
        if duration != self.known_for {
            self.known_for = duration;
            self.known.fill(None);
        }
        let never_failed = self.class_at(now - self.watched_since);
        for (host, class) in classes.iter_mut().enumerate() {
            *class = match self.repaired.get(host) {
                Some(&Some(since)) => self.class_at(now - since),
                _ => never_failed,
            };
        }
    }

    fn host_failed(&mut self, now: Time, host: HostId) {
        self.watched_since = self.watched_since.min(now);
        if let Some(since) = entry(&mut self.repaired, host).take() {
            self.uptimes.push(now - since);
        }
        if self.uptimes.len() >= self.next_fit {
            self.refit(now);
        }
    }

    fn host_repaired(&mut self, now: Time, host: HostId) {
        *entry(&mut self.repaired, host) = Some(now);
    }

    fn separates_racks(&self) -> bool {
        true
    }
}
