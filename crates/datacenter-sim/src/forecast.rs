//! What a VM will ask for, judged from what it has asked for.

use std::iter::Sum;
use std::ops::Add;

use cloud_types::Mips;

/// The weight of a new sample in the mean, and in the variance. Loads are mostly noise about a
/// level, so both are slow.
const MEAN_WEIGHT: f64 = 0.15;
const VARIANCE_WEIGHT: f64 = 0.04;
/// The standard deviation of a VM that has not been watched, as a share of its size.
const PRIOR_DEVIATION: f64 = 0.12;
/// The samples that this prior counts as.
const PRIOR_SAMPLES: f64 = 5.0;
/// How fast the risk falls with each standard deviation of headroom.
const TAIL: f64 = 2.0;

/// A slow mean and variance of the CPU that a VM asks for.
///
/// Forecasts add up, as if the VMs were independent, to that of a host. The default is that of no VM.
///
/// ```
/// use datacenter_sim::Forecast;
/// use datacenter_sim::cloud_types::Mips;
///
/// let mut vm = Forecast::new(Mips(2000.0), Mips(300.0));
/// for demand in [500.0, 100.0, 700.0] {
///     vm.observe(Mips(demand));
/// }
/// assert_eq!(vm.mean(), Mips(400.0));
///
/// let risk = |vms| vec![vm; vms].into_iter().sum::<Forecast>().risk(Mips(4000.0));
/// assert_eq!(risk(2), 0.0); // Both fit at their full size.
/// assert!(risk(5) < 0.01);
/// assert_eq!(risk(10), 0.5);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Forecast {
    mean: f64,
    variance: f64,
    /// The most that can be asked for.
    peak: f64,
    samples: f64,
}

impl Forecast {
    /// For a VM of `size`, whose one sample so far is `demand`.
    pub fn new(size: Mips, demand: Mips) -> Self {
        let deviation = PRIOR_DEVIATION * size.0;
        Self {
            mean: demand.0,
            variance: deviation * deviation,
            peak: size.0.max(demand.0),
            samples: 1.0,
        }
    }

    /// Takes the VM's next sample.
    #[inline]
    pub fn observe(&mut self, demand: Mips) {
        self.samples += 1.0;
        let error = demand.0 - self.mean;
        self.mean += error * MEAN_WEIGHT.max(1.0 / self.samples);
        let weight = VARIANCE_WEIGHT.max(1.0 / (self.samples + PRIOR_SAMPLES));
        self.variance += weight * (error * error - self.variance);
        self.peak = self.peak.max(demand.0);
    }

    /// The CPU expected.
    #[inline]
    pub fn mean(&self) -> Mips {
        Mips(self.mean)
    }

    /// The standard deviation of a sample about the mean.
    #[inline]
    pub fn deviation(&self) -> Mips {
        Mips(self.variance.sqrt())
    }

    /// The chance that a sample asks for more than `capacity`: a logistic tail of the headroom in
    /// standard deviations. It is 0 if the full sizes fit.
    #[inline]
    pub fn risk(&self, capacity: Mips) -> f64 {
        if self.peak <= capacity.0 {
            return 0.0;
        }
        let headroom = (capacity.0 - self.mean) / self.deviation().0.max(f64::MIN_POSITIVE);
        1.0 / (1.0 + libm::exp(TAIL * headroom))
    }

    /// The most that can be asked for.
    pub(crate) fn peak(&self) -> Mips {
        Mips(self.peak)
    }

    /// With its mean moved a `share` of the way to `demand`.
    #[inline]
    pub(crate) fn drawn_to(self, demand: Mips, share: f64) -> Self {
        let mean = self.mean + share * (demand.0 - self.mean);
        Self { mean, ..self }
    }

    /// A sum less one of its parts.
    #[inline]
    pub(crate) fn without(self, part: Self) -> Self {
        Self {
            mean: (self.mean - part.mean).max(0.0),
            variance: (self.variance - part.variance).max(0.0),
            peak: self.peak - part.peak,
            ..self
        }
    }
}

impl Add for Forecast {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self {
            mean: self.mean + other.mean,
            variance: self.variance + other.variance,
            peak: self.peak + other.peak,
            samples: self.samples.max(other.samples),
        }
    }
}

impl Sum for Forecast {
    fn sum<I: Iterator<Item = Self>>(forecasts: I) -> Self {
        forecasts.fold(Self::default(), Add::add)
    }
}
