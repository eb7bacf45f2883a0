//! The orders that papers on learned schedulers compare with, as RLScheduler (SC 2020) states them.
//! Times are in seconds.

use cloud_types::Time;

use super::Growth;
use crate::{QueueOrder, Rank, Request};

/// F1: the lowest log₁₀(estimate) × width + 870 log₁₀(arrival) first.
///
/// The arrival counts from the zero of the jobs' clock, and as at least 1 s. So the later in a log,
/// the less it weighs.
#[derive(Clone, Copy, Debug, Default)]
pub struct F1;

/// WFP3: the highest (wait / estimate)³ × width first.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wfp3;

/// UNICEP: the highest wait / (log₂(width) × estimate) first. A job of one processor that has
/// waited at all goes ahead of every wider one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unicep;

impl QueueOrder for F1 {
    fn rank(&mut self, job: &Request, _now: Time) -> Rank {
        let arrival = (job.submit - Time::ZERO).as_secs_f64().max(1.0);
        let size = libm::log10(job.estimate.as_secs_f64()) * f64::from(job.width);
        Rank::new(0, size + 870.0 * libm::log10(arrival))
    }
}

impl QueueOrder for Wfp3 {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        let ratio = (now - job.submit).as_secs_f64() / job.estimate.as_secs_f64();
        Rank::new(0, -(ratio * ratio * ratio) * f64::from(job.width))
    }

    fn changes_with_time(&self) -> bool {
        true
    }

    fn growth(&self) -> Option<Growth> {
        Some(Growth {
            rank: |job, now| Self.rank(job, now),
            rate: |job| libm::cbrt(job.width.into()) / job.estimate.as_secs_f64(),
        })
    }
}

impl QueueOrder for Unicep {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        let wait = (now - job.submit).as_secs_f64();
        Rank::new(0, -(wait + Self::TINY) / Self::size(job))
    }

    fn changes_with_time(&self) -> bool {
        true
    }

    fn growth(&self) -> Option<Growth> {
        Some(Growth {
            rank: |job, now| Self.rank(job, now),
            rate: |job| 1.0 / Self::size(job),
        })
    }
}

impl Unicep {
    /// Keeps the logarithm of one processor from being zero.
    const TINY: f64 = 1e-15;

    fn size(job: &Request) -> f64 {
        libm::log2(f64::from(job.width) + Self::TINY) * job.estimate.as_secs_f64()
    }
}
