//! Whether a replay is heading for minutes, told from counted work and never from the clock.

/// The work is looked at after every so many ends.
pub(super) const ENDS_BETWEEN_LOOKS: usize = 256;
/// About a minute's work, in reservations looked at.
const LONG: f64 = 1e9;
/// Until this much is done, in a fraction of a second, a long queue may be one burst.
const SAMPLE: u64 = 5_000_000;
const LONG_QUEUE: usize = 500;

/// How far a replay under exact conservative backfilling has come.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outlook {
    pub(super) work: u64,
    pub(super) waiting: usize,
    pub(super) ended: usize,
    pub(super) arrived: usize,
    pub(super) jobs: usize,
}

impl Outlook {
    /// An end costs as much as the queue is long. If that has been long all along, it is taken to
    /// go on growing with the arrivals.
    pub(super) fn is_long(&self) -> bool {
        let each = self.work as f64 / self.ended as f64;
        let has_lasted = self.work >= SAMPLE && 4.0 * each >= self.waiting as f64;
        let growth = self.jobs as f64 / self.arrived as f64;
        self.waiting >= LONG_QUEUE && has_lasted && each * growth * self.jobs as f64 >= LONG
    }
}
