//! Samples at any times, and putting them on one grid.

use std::collections::BTreeMap;

use cloud_types::{Bytes, Mips, Span, Time, require};

use super::Remarks;
use crate::workload::{MAX_INTERVALS, MAX_SAMPLES, Trace};
use crate::{Error, Load};

/// One VM's samples, and the greatest size that it was seen to have.
#[derive(Debug, Default)]
pub(super) struct Recording {
    /// In per cent. Never empty once read.
    pub(super) samples: BTreeMap<Time, f32>,
    pub(super) size: Size,
    sized_at: Option<(String, u64)>,
}

/// What a row says of a VM's size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Size {
    pub(super) cores: Option<u32>,
    pub(super) core_speed: Option<Mips>,
    pub(super) memory: Option<Bytes>,
}

impl Recording {
    /// Makes the VM at least as large as a line of a file says.
    pub(super) fn grow(&mut self, seen: Size, file: &str, line: u64) {
        let faster = seen.core_speed > self.size.core_speed;
        let size = Size {
            cores: self.size.cores.max(seen.cores),
            core_speed: if faster { seen } else { self.size }.core_speed,
            memory: self.size.memory.max(seen.memory),
        };
        if size != self.size {
            (self.size, self.sized_at) = (size, Some((file.to_owned(), line)));
        }
    }
}

pub(super) fn resample(
    recordings: BTreeMap<String, Recording>,
    interval: Span,
    remarks: &mut Remarks,
) -> Result<Vec<Trace>, Error> {
    let sane = interval > Span::ZERO;
    require(sane, "the sampling interval", interval, "above 0")?;
    let firsts = recordings
        .values()
        .filter_map(|vm| vm.samples.keys().next());
    let origin = firsts.min().copied().unwrap_or_default();

    let (mut traces, mut total) = (Vec::new(), 0);
    for (name, recording) in recordings {
        let steps = steps(&recording, origin, interval, remarks);
        // To the nearest interval, so that a clock's jitter adds no sliver at either end.
        let first = steps.first().map_or(0.0, |step| step.start.round()) as usize;
        let end = steps.last().map_or(0.0, |step| step.end.round()) as usize;
        let end = end.max(first.saturating_add(1));
        let what = "the number of intervals from the earliest sample to the latest";
        require(end <= MAX_INTERVALS, what, end, "at most a million")?;
        total += end - first;
        let sane = total <= MAX_SAMPLES;
        require(sane, "the number of samples", total, "at most 250 million")?;
        traces.push(Trace {
            name,
            load: Load::from_percent(means(&steps, first, end))?,
            first_interval: first,
            arrives_after: Span::ZERO,
            leaves_before: Span::ZERO,
            cores: recording.size.cores,
            core_speed: recording.size.core_speed,
            memory: recording.size.memory,
            sized_at: recording.sized_at,
        });
    }
    Ok(traces)
}

/// A sample and the time for which it holds, in intervals.
struct Step {
    start: f64,
    end: f64,
    percent: f32,
}

/// Each sample holds until the next, and the last for the VM's usual step.
fn steps(recording: &Recording, origin: Time, interval: Span, remarks: &mut Remarks) -> Vec<Step> {
    let times = || recording.samples.keys().copied();
    let mut lengths: Vec<Span> = times().zip(times().skip(1)).map(|(a, b)| b - a).collect();
    lengths.sort_unstable();
    let middle = lengths.len().saturating_sub(1) / 2;
    let usual = lengths.get(middle).copied().unwrap_or(interval);
    remarks.gaps += lengths.iter().filter(|&&step| step / usual > 1.5).count() as u64;

    let ends = (times().skip(1)).chain(times().next_back().map(|last| last + usual));
    (recording.samples.iter().zip(ends))
        .map(|((&start, &percent), end)| Step {
            start: (start - origin) / interval,
            end: (end - origin) / interval,
            percent,
        })
        .collect()
}

/// The mean of `steps`, which are not empty, over what they cover of each interval in a range.
fn means(mut steps: &[Step], first: usize, end: usize) -> impl Iterator<Item = f32> {
    (first..end).map(move |interval| {
        let (from, to) = (interval as f64, (interval + 1) as f64);
        while steps.len() > 1 && steps[0].end <= from {
            steps = &steps[1..];
        }
        let (mut sum, mut covered) = (0.0, 0.0);
        for step in steps.iter().take_while(|step| step.start < to) {
            let overlap = (step.end.min(to) - step.start.max(from)).max(0.0);
            sum += f64::from(step.percent) * overlap;
            covered += overlap;
        }
        if covered > 0.0 {
            (sum / covered) as f32
        } else {
            steps[0].percent
        }
    })
}
