//! The part of a schedule that is measured.

use cloud_types::{Job, Time};

/// Which jobs and which stretch of time a [`Summary`](crate::Summary) covers. By default, all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Measurement {
    first_arrival: Time,
    start: Time,
}

impl Measurement {
    /// Leaves out the jobs that arrive before `end`, and starts the makespan there. The
    /// processors that they hold after it still count as used.
    pub fn after_warm_up(end: Time) -> Self {
        Self {
            first_arrival: end,
            start: end,
        }
    }

    /// Counts every job's wait, but takes makespan, throughput and utilisation from `start`.
    pub fn since(start: Time) -> Self {
        Self {
            first_arrival: Time::ZERO,
            start,
        }
    }

    /// Whether the job is counted.
    #[inline]
    pub fn counts(&self, job: &Job) -> bool {
        job.submit >= self.first_arrival
    }

    /// The earliest that a counted job can arrive.
    pub fn first_arrival(&self) -> Time {
        self.first_arrival
    }

    /// The earliest that the makespan can start.
    pub fn start(&self) -> Time {
        self.start
    }
}
