//! Maximum-likelihood fits to right-censored times.

use cloud_types::Span;

use crate::{Error, Lifetime, Sample, normal};

/// Newton's method needs about ten steps on these concave problems.
const MAX_STEPS: usize = 200;
/// The relative size of a step at which a parameter counts as found.
const TOLERANCE: f64 = 1e-11;

/// A distribution fitted to a [`Sample`], with its location at zero.
///
/// ```
/// use cloud_types::Span;
/// use failure_model::{Fit, Lifetime, Sample};
///
/// // Two failures in 10 + 20 + 30 hours of watching.
/// let hours = Span::from_hours;
/// let sample = Sample::new([hours(10), hours(20)], [hours(30)]);
/// assert_eq!(Fit::exponential(&sample)?.lifetime, Lifetime::Exponential { mean: hours(30) });
/// # Ok::<(), failure_model::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The distribution under which the sample is likeliest.
    pub lifetime: Lifetime,
    /// The log density (per hour) of each event plus the log survival of each censored time.
    pub log_likelihood: f64,
    /// Akaike's information criterion. Among fits to one sample, the lowest is the best.
    pub aic: f64,
}

impl Fit {
    /// Those of the exponential, Weibull and lognormal fits that exist, best by AIC first.
    pub fn all(sample: &Sample) -> Vec<Self> {
        let families = [Self::exponential, Self::weibull, Self::lognormal];
        let mut fits: Vec<_> = families.iter().flat_map(|fit| fit(sample)).collect();
        fits.sort_by(|a, b| a.aic.total_cmp(&b.aic));
        fits
    }

    /// Fits an exponential distribution.
    ///
    /// # Errors
    ///
    /// If no time in the sample ended.
    pub fn exponential(sample: &Sample) -> Result<Self, Error> {
        require_distinct(sample, "exponential", 1)?;
        let times = sample.events().iter().chain(sample.censored());
        let watched: f64 = times.map(|time| time.as_hours_f64()).sum();
        let mean = Span::from_hours_f64(watched / sample.events().len() as f64);
        Self::score(Lifetime::Exponential { mean }, mean, 1, sample)
    }

    /// Fits a Weibull distribution.
    ///
    /// # Errors
    ///
    /// If the times that ended are not of two different lengths, or the scale is beyond [`Span`].
    pub fn weibull(sample: &Sample) -> Result<Self, Error> {
        require_distinct(sample, "weibull", 2)?;
        let (shape, ln_scale) = LogHours::of(sample).weibull();
        let scale = Span::from_hours_f64(libm::exp(ln_scale));
        Self::score(Lifetime::Weibull { shape, scale }, scale, 2, sample)
    }

    /// Fits a lognormal distribution.
    ///
    /// # Errors
    ///
    /// If the times that ended are not of two different lengths, or the median is beyond [`Span`].
    pub fn lognormal(sample: &Sample) -> Result<Self, Error> {
        require_distinct(sample, "lognormal", 2)?;
        let (mu, sigma) = LogHours::of(sample).normal();
        let median = Span::from_hours_f64(libm::exp(mu));
        Self::score(Lifetime::Lognormal { median, sigma }, median, 2, sample)
    }

    fn score(
        lifetime: Lifetime,
        scale: Span,
        parameters: u8,
        sample: &Sample,
    ) -> Result<Self, Error> {
        let ln_hazard = |&time| libm::log(lifetime.hazard(time));
        let ln_survival = |&time| -lifetime.cumulative_hazard(time);
        let times = sample.events().iter().chain(sample.censored());
        let log_likelihood = sample.events().iter().map(ln_hazard).sum::<f64>()
            + times.map(ln_survival).sum::<f64>();
        if scale == Span::MAX || lifetime.check().is_err() || !log_likelihood.is_finite() {
            return Err(Error::NoMaximum(lifetime.name()));
        }
        Ok(Self {
            lifetime,
            log_likelihood,
            aic: 2.0 * (f64::from(parameters) - log_likelihood),
        })
    }
}

fn require_distinct(sample: &Sample, family: &'static str, needed: usize) -> Result<(), Error> {
    match sample.events().chunk_by(Span::eq).nth(needed - 1) {
        Some(_) => Ok(()),
        None => Err(Error::TooFewTimes { family, needed }),
    }
}

/// A sample as logarithms of hours, less the greatest, so that no power of a time overflows.
struct LogHours {
    events: Vec<f64>,
    censored: Vec<f64>,
    greatest: f64,
}

impl LogHours {
    fn of(sample: &Sample) -> Self {
        let ln = |time: &Span| libm::log(time.as_hours_f64());
        let longest = sample.events().last().max(sample.censored().last());
        let greatest = longest.map_or(0.0, ln);
        let shifted = |times: &[Span]| times.iter().map(|time| ln(time) - greatest).collect();
        Self {
            events: shifted(sample.events()),
            censored: shifted(sample.censored()),
            greatest,
        }
    }

    fn all(&self) -> impl Iterator<Item = f64> {
        self.events.iter().chain(&self.censored).copied()
    }

    /// The shape, and the logarithm of the scale.
    ///
    /// The scale follows from the shape, which leaves one equation that rises with the shape.
    fn weibull(&self) -> (f64, f64) {
        let events = self.events.len() as f64;
        let mean_event = self.events.iter().sum::<f64>() / events;
        let moments = |shape: f64| {
            self.all().fold([0.0; 3], |[s0, s1, s2], x| {
                let weight = libm::exp(shape * x);
                [s0 + weight, s1 + weight * x, s2 + weight * x * x]
            })
        };
        let (mut shape, mut under, mut over) = (1.0, 0.0, f64::INFINITY);
        for _ in 0..MAX_STEPS {
            let [s0, s1, s2] = moments(shape);
            let mean = s1 / s0;
            let excess = mean - mean_event - 1.0 / shape;
            let slope = s2 / s0 - mean * mean + 1.0 / (shape * shape);
            let step = -excess / slope;
            if step.abs() <= TOLERANCE * shape {
                break;
            }
            match excess < 0.0 {
                true => under = shape,
                false => over = shape,
            }
            shape += step;
            if shape <= under || shape >= over {
                shape = under.midpoint(over);
            }
        }
        let ln_scale = libm::log(moments(shape)[0] / events) / shape;
        (shape, self.greatest + ln_scale)
    }

    /// The mean and standard deviation.
    ///
    /// The likelihood is concave in `slope = 1/σ` and `shift = μ/σ`, so Newton's method with
    /// halved steps cannot miss the maximum.
    fn normal(&self) -> (f64, f64) {
        let count = self.all().count() as f64;
        let mean = self.all().sum::<f64>() / count;
        let variance = self.all().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count;
        let mut slope = 1.0 / variance.sqrt();
        let mut shift = mean * slope;
        for _ in 0..MAX_STEPS {
            let height = self.normal_likelihood(slope, shift);
            let (slope_step, shift_step) = self.normal_step(slope, shift);
            let mut moves = std::iter::successors(Some(1.0), |share| Some(share / 2.0))
                .take(50)
                .map(|share| (slope + share * slope_step, shift + share * shift_step));
            match moves.find(|&(slope, shift)| self.normal_likelihood(slope, shift) > height) {
                Some(higher) => (slope, shift) = higher,
                None => break,
            }
        }
        (self.greatest + shift / slope, 1.0 / slope)
    }

    fn normal_likelihood(&self, slope: f64, shift: f64) -> f64 {
        let event = |x: &f64| normal::ln_density(slope * x - shift);
        let censored = |x: &f64| normal::ln_survival(slope * x - shift);
        self.events.len() as f64 * libm::log(slope)
            + self.events.iter().map(event).sum::<f64>()
            + self.censored.iter().map(censored).sum::<f64>()
    }

    /// Newton's step in `slope` and in `shift`.
    fn normal_step(&self, slope: f64, shift: f64) -> (f64, f64) {
        // Each time gives minus the first and second derivatives of its term with respect to z.
        let events = self.events.iter().map(|&x| (x, slope * x - shift, 1.0));
        let censored = self.censored.iter().map(|&x| {
            let z = slope * x - shift;
            let hazard = normal::hazard(z);
            (x, hazard, hazard * (hazard - z))
        });
        let count = self.events.len() as f64;
        let (mut by_slope, mut by_shift) = (count / slope, 0.0);
        let (mut slope_slope, mut slope_shift, mut shift_shift) =
            (count / (slope * slope), 0.0, 0.0);
        for (x, pull, bend) in events.chain(censored) {
            by_slope -= pull * x;
            by_shift += pull;
            slope_slope += bend * x * x;
            slope_shift -= bend * x;
            shift_shift += bend;
        }
        let determinant = slope_slope * shift_shift - slope_shift * slope_shift;
        (
            (shift_shift * by_slope - slope_shift * by_shift) / determinant,
            (slope_slope * by_shift - slope_shift * by_slope) / determinant,
        )
    }
}
