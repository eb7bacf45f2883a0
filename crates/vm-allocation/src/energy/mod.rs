//! The power that the hosts draw as requests come, go and change their use.

mod drawn;
mod loads;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;

use cloud_types::{Span, Time};
use node_pool::Slot;
use power_model::Meter;

pub use self::drawn::Drawn;
pub use self::loads::EmptyHosts;
use self::loads::{Load, Scale};
pub(crate) use self::loads::{Loads, steps_of};
use crate::request::{Request, Size};
use crate::slab::Slab;
use crate::usage::Usage;

/// Follows each running request's use, and meters the sum. A change of use is no event of the
/// replay: the changes are caught up with whenever its clock moves.
#[derive(Debug)]
pub(crate) struct Draw {
    loads: Loads,
    /// Under a cap, the same hosts with each request at the most that it ever uses.
    peaks: Option<Loads>,
    drawn: Drawn,
    runs: Slab<Run>,
    /// When each run's use next changes, if it does before the run stops.
    changes: BinaryHeap<Reverse<(Time, usize)>>,
}

/// A request that has a use of its own on a host, until it ends or pauses.
#[derive(Debug)]
struct Run {
    slot: Slot,
    usage: Option<Arc<Usage>>,
    scale: Scale,
    step: usize,
    /// When it would have started, had it never paused.
    origin: Time,
    until: Time,
    load: Load,
    peak: Load,
}

impl Run {
    fn next_change(&self) -> Option<Time> {
        match steps_of(self.usage.as_deref()).get(self.step..)? {
            [step, _, ..] => Some(self.origin + step.end).filter(|&end| end < self.until),
            _ => None,
        }
    }
}

impl Draw {
    /// `loads` has no request. Nothing is metered before `from`.
    pub(crate) fn new(loads: Loads, meter: Meter, from: Time, keeps_periods: bool) -> Self {
        Self {
            peaks: meter.power_cap().map(|_| loads.clone()),
            drawn: Drawn::new(meter, from, loads.power(), keeps_periods),
            loads,
            runs: Slab::default(),
            changes: BinaryHeap::new(),
        }
    }

    /// Whether the cap would hold with the request there, and every request at its greatest use.
    pub(crate) fn admits(&mut self, request: &Request, slot: Slot) -> bool {
        let Some((peaks, cap)) = self.peaks.as_mut().zip(self.drawn.meter().power_cap()) else {
            return true;
        };
        let peak = peaks.peak_load(request, slot.node());
        peaks.add(slot, peak);
        let holds = peaks.power().0 <= cap.0 * (1.0 + 1e-10);
        peaks.remove(slot, peak);
        holds
    }

    /// Meters the time up to `now`.
    pub(crate) fn advance(&mut self, now: Time) {
        while let Some(mut first) = self.changes.peek_mut().filter(|first| first.0.0 <= now) {
            let Reverse((time, key)) = *first;
            self.drawn.record_until(time, || self.loads.power());
            let run = &mut self.runs[key];
            run.step += 1;
            let load = run.scale.load(steps_of(run.usage.as_deref())[run.step]);
            self.loads.replace(run.slot, run.load, load);
            run.load = load;
            match run.next_change() {
                Some(time) => *first = Reverse((time, key)),
                None => drop(PeekMut::pop(first)),
            }
        }
        self.drawn.record_until(now, || self.loads.power());
    }

    /// A request that has run for `done` runs from `now` until `until`. Gives a key to stop it by,
    /// unless it uses all that it takes.
    pub(crate) fn start(
        &mut self,
        request: &Request,
        slot: Slot,
        done: Span,
        (now, until): (Time, Time),
    ) -> Option<usize> {
        if request.usage.is_none() {
            let load = self.loads.full_load(&request.size, slot.node());
            self.add(slot, load, load);
            return None;
        }
        let (steps, host) = (steps_of(request.usage.as_deref()), slot.node());
        let step = steps[..steps.len() - 1].partition_point(|step| step.end <= done);
        let scale = self.loads.scale(request, host);
        let mut run = Run {
            slot,
            usage: request.usage.clone(),
            scale,
            step,
            origin: now - done,
            until,
            load: scale.load(steps[step]),
            peak: Load::default(),
        };
        if self.peaks.is_some() {
            run.peak = self.loads.peak_load(request, host);
        }
        self.add(slot, run.load, run.peak);
        let change = run.next_change();
        let key = self.runs.insert(run);
        self.changes.extend(change.map(|time| Reverse((time, key))));
        Some(key)
    }

    fn add(&mut self, slot: Slot, load: Load, peak: Load) {
        self.loads.add(slot, load);
        if let Some(peaks) = &mut self.peaks {
            peaks.add(slot, peak);
        }
    }

    /// The request has reached the time that [`start`](Self::start) was given, which gave `key`.
    pub(crate) fn stop(&mut self, size: &Size, slot: Slot, key: Option<usize>) {
        let [load, peak] = match key {
            None => [self.loads.full_load(size, slot.node()); 2],
            Some(key) => {
                self.runs.release(key);
                let run = &mut self.runs[key];
                run.usage = None;
                [run.load, run.peak]
            }
        };
        self.loads.remove(slot, load);
        if let Some(peaks) = &mut self.peaks {
            peaks.remove(slot, peak);
        }
    }

    pub(crate) fn meter(&self) -> &Meter {
        self.drawn.meter()
    }

    pub(crate) fn finish(self) -> Drawn {
        self.drawn.ending_at(self.loads.power())
    }
}
