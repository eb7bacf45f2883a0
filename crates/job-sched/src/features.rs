//! A waiting job as a row of numbers, for a learning agent.

use cloud_types::{Span, Time};

use crate::scheduler::{Candidate, Round};

pub(crate) const FEATURES: [&str; 9] = [
    "fits",
    "wait",
    "estimate",
    "width",
    "width_share",
    "priority",
    "free_share",
    "queue_length",
    "backfilling",
];

/// Writes a row for each of the `jobs`.
pub(crate) fn describe<'a>(
    jobs: impl Iterator<Item = &'a Candidate>,
    (round, now, capacity): (&Round, Time, u32),
    rows: &mut [f32],
) {
    let flag = |is: bool| f32::from(u8::from(is));
    let seconds = |span: Span| log_scale(span.as_micros() as f32 * 1e-6);
    let per_processor = 1.0 / capacity as f32;
    let share = |processors: u32| (processors as f32 * per_processor).min(1.0);
    let (free, queue_length) = (share(round.free), log_scale(round.waiting as f32));
    for (row, job) in rows.as_chunks_mut().0.iter_mut().zip(jobs) {
        let width = job.entry.width;
        *row = [
            flag(width <= round.free),
            seconds(now - job.entry.submit),
            seconds(job.entry.estimate),
            log_scale(width as f32),
            share(width),
            1.0 / job.priority.max(1) as f32,
            free,
            queue_length,
            flag(round.head.is_some()),
        ];
    }
}

/// log₂(1 + `value`) / 24, and at most 1. The logarithm comes from the float's own exponent and
/// is within 0.01, which is several times as quick and the same on every machine.
#[inline]
fn log_scale(value: f32) -> f32 {
    let bits = (1.0 + value).to_bits();
    let whole = (bits >> 23) as i32 - 127;
    let part = (bits & 0x7f_ffff) as i32 as f32 * (1.0 / 8_388_608.0);
    ((whole as f32 + part * (1.3466 - 0.3466 * part)) * (1.0 / 24.0)).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::log_scale;

    #[test]
    fn the_scale_rises_and_follows_the_logarithm() {
        let mut last = -1.0;
        for value in (0..4_000).map(|step| (step * step) as f32) {
            let scaled = log_scale(value);
            assert!(scaled > last && (24.0 * scaled - (1.0 + value).log2()).abs() < 0.01);
            last = scaled;
        }
        assert_eq!([0.0, 1e30].map(log_scale), [0.0, 1.0]);
    }
}
