//! Seeded synthetic traces.

use std::f64::consts::TAU;

use cloud_types::{Span, require};
use sim_core::{Distribution, Stream, Streams, Threads};

use super::{MAX_INTERVALS, MAX_SAMPLES, Trace};
use crate::{Error, Load};

/// The most VMs that may be generated.
const MAX_VMS: usize = 2_000_000;
/// About how many samples a thread makes at a time.
const SAMPLES_A_PIECE: usize = 250_000;

/// The shape of a generated load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    /// A level of the VM's own, a daily wave, noise that lingers, and now and then a burst to
    /// between 70 and 100 %. The mean is about 17 %.
    Daily,
    /// Every sample uniform on 0 to 100 %, independently, as in CloudSim's random workload.
    Uniform,
}

/// Makes traces from a seed. A VM's trace does not depend on how many others there are.
///
/// | setting | default |
/// |---|---|
/// | [pattern](Self::with_pattern) | [`Pattern::Daily`] |
/// | [duration](Self::with_duration) | 1 day |
/// | [interval](Self::with_interval) | 5 min |
/// | [mean lifetime](Self::with_mean_lifetime) | none: every VM stays throughout |
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Generator {
    vms: usize,
    pattern: Pattern,
    duration: Span,
    interval: Span,
    mean_lifetime: Option<Span>,
}

impl Generator {
    /// Keeps `vms` VMs alive at all times.
    pub fn new(vms: usize) -> Self {
        Self {
            vms,
            pattern: Pattern::Daily,
            duration: Span::from_days(1),
            interval: Span::from_mins(5),
            mean_lifetime: None,
        }
    }

    /// Sets the shape of the loads.
    pub fn with_pattern(self, pattern: Pattern) -> Self {
        Self { pattern, ..self }
    }

    /// Sets the time covered, which is rounded up to whole intervals.
    pub fn with_duration(self, duration: Span) -> Self {
        Self { duration, ..self }
    }

    /// Sets the time between samples.
    pub fn with_interval(self, interval: Span) -> Self {
        Self { interval, ..self }
    }

    /// Makes each VM leave after an exponential time with this mean, and a new one arrive.
    pub fn with_mean_lifetime(self, mean_lifetime: Option<Span>) -> Self {
        Self {
            mean_lifetime,
            ..self
        }
    }

    /// The traces.
    ///
    /// # Errors
    ///
    /// If a time is not above 0, or there would be over 2 million VMs, a million intervals or
    /// 600 million samples.
    pub fn generate(&self, seed: u64) -> Result<Vec<Trace>, Error> {
        self.generate_on(seed, &Threads::default())
    }

    /// The same traces as [`generate`](Self::generate), made on `threads`.
    ///
    /// # Errors
    ///
    /// As for [`generate`](Self::generate).
    pub fn generate_on(&self, seed: u64, threads: &Threads) -> Result<Vec<Trace>, Error> {
        let intervals = self.count_intervals()?;
        let per_day = Span::from_days(1) / self.interval;
        let wave: Vec<(f64, f64)> = (0..intervals)
            .map(|interval| libm::sincos(TAU * interval as f64 / per_day))
            .collect();
        let size = SAMPLES_A_PIECE.div_ceil(intervals);
        let pieces = threads.map((0..self.vms).step_by(size), |first| {
            let mut loads = Vec::new();
            for slot in first..self.vms.min(first + size) {
                let mut stream = Streams::new(seed).stream("vm load", slot as u64);
                self.fill_slot(&mut stream, &wave, &mut loads)?;
            }
            Ok::<_, Error>(loads)
        });
        let mut traces = Vec::with_capacity(self.vms);
        for loads in pieces {
            for (first, load) in loads? {
                let name = format!("vm-{}", traces.len());
                traces.push(Trace::new(name, load).with_first_interval(first));
            }
        }
        Ok(traces)
    }

    /// Adds the first interval and the load of each VM that follows another in one slot.
    fn fill_slot(
        &self,
        stream: &mut Stream,
        wave: &[(f64, f64)],
        loads: &mut Vec<(usize, Load)>,
    ) -> Result<(), Error> {
        let lifetimes = (self.mean_lifetime)
            .and_then(|mean| Distribution::exponential(mean / self.interval).ok());
        let (mut first, intervals) = (0, wave.len());
        while first < intervals {
            let life = lifetimes.as_ref().map(|life| life.sample(stream));
            let length = life.map_or(intervals, |life| (life.ceil() as usize).max(1));
            let wave = &wave[first..first + length.min(intervals - first)];
            let load = match self.pattern {
                Pattern::Daily => daily_load(stream, wave),
                Pattern::Uniform => {
                    Load::from_percent(wave.iter().map(|_| 100.0 * stream.uniform() as f32))
                }
            }?;
            loads.push((first, load));
            first += wave.len();
        }
        Ok(())
    }

    fn count_intervals(&self) -> Result<usize, Error> {
        let lifetime = self.mean_lifetime.unwrap_or(Span::MAX);
        for (name, span) in [
            ("the duration", self.duration),
            ("the sampling interval", self.interval),
            ("the mean lifetime", lifetime),
        ] {
            require(span > Span::ZERO, name, span, "above 0")?;
        }
        let intervals = (self.duration / self.interval).ceil();
        let sane = intervals <= MAX_INTERVALS as f64;
        require(
            sane,
            "the samples of one VM",
            intervals,
            "at most a million",
        )?;
        let vms = self.vms as f64 * (self.duration / lifetime).clamp(1.0, intervals);
        let sane = (1.0..=MAX_VMS as f64).contains(&vms);
        require(sane, "the number of VMs", vms.round(), "1 to 2 million")?;
        let samples = self.vms as f64 * intervals;
        let sane = samples <= MAX_SAMPLES as f64;
        require(
            sane,
            "the number of samples",
            samples,
            "at most 600 million",
        )?;
        Ok(intervals as usize)
    }
}

/// `wave` holds the sine and cosine of the time of day at each sample.
fn daily_load(stream: &mut Stream, wave: &[(f64, f64)]) -> Result<Load, Error> {
    const BURST_STARTS: f64 = 0.005;
    const BURST_ENDS: f64 = 0.25;

    // Most VMs are nearly idle and a few are busy. Each peaks between noon and 6 pm.
    let level = 0.04 + 0.45 * stream.uniform() * stream.uniform() * (0.5 + stream.uniform());
    let swing = 0.2 + 0.5 * stream.uniform();
    let (peak_sin, peak_cos) = libm::sincos(TAU * (0.5 + 0.25 * stream.uniform()));
    let (mut noise, mut burst) = (0.0, false);
    Load::from_percent(wave.iter().map(|(sin, cos)| {
        noise = 0.8 * noise + 0.5 * (stream.uniform() - 0.5);
        burst ^= stream.chance(if burst { BURST_ENDS } else { BURST_STARTS });
        let share = if burst {
            0.7 + 0.3 * stream.uniform()
        } else {
            level * (1.0 + swing * (cos * peak_cos + sin * peak_sin) + noise)
        };
        // Whole per cent, as monitors report it. None is 0, which CloudSim takes for the end.
        ((100.0 * share + 0.5) as u8).clamp(1, 100).into()
    }))
}
