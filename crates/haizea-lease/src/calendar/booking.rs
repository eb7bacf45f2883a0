//! One run of a lease, with the overheads around it.

use std::sync::Arc;

use cloud_types::{HostId, Time};

use super::lanes::Lanes;
use crate::{Activity, Capacity};

/// Resumption in `begin..from`, running in `from..to`, suspension or shutdown in `to..end`.
/// Migrations come before all that.
#[derive(Clone, Debug)]
pub(super) struct Booking {
    /// Counts up as bookings are entered, from 1.
    pub serial: u64,
    pub hosts: Arc<[HostId]>,
    /// In order of time.
    pub parts: Arc<[Part]>,
    pub moves: Vec<Move>,
    pub begin: Time,
    pub from: Time,
    pub to: Time,
    pub end: Time,
    pub suspends: bool,
    /// Whether it counts against the limit on future bookings until it runs.
    pub ahead: bool,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Waiting,
    Resuming,
    Running,
    /// Suspending or shutting down.
    Stopped,
}

/// One activity on some lanes at once.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub activity: Activity,
    pub from: Time,
    pub to: Time,
    /// What it takes of each lane.
    pub loads: Vec<(Lanes, Capacity)>,
}

/// A VM's memory or disk image reaching its new host.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub done: Time,
    pub vm: usize,
    pub payload: Payload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Payload {
    Disk,
    Memory,
}

impl Booking {
    /// When its phase next changes, or sooner if one of its parts begins or ends after `now`.
    pub(super) fn next_change(&self, now: Time) -> Time {
        let phase_end = match self.phase {
            Phase::Waiting => self.begin,
            Phase::Resuming => self.from,
            Phase::Running => self.to,
            Phase::Stopped => self.end,
        };
        let part = self
            .parts
            .get(self.parts.partition_point(|part| part.to <= now));
        let boundary = part.map(|part| if part.from > now { part.from } else { part.to });
        boundary.map_or(phase_end, |boundary| boundary.min(phase_end))
    }

    pub(super) fn is_future(&self) -> bool {
        self.ahead && self.phase < Phase::Running
    }
}

impl Part {
    /// An image on its way to or from `lanes`.
    pub(super) fn traffic(
        activity: Activity,
        from: Time,
        to: Time,
        lanes: impl IntoIterator<Item = HostId>,
    ) -> Self {
        let loads = Lanes::joined(lanes)
            .into_iter()
            .map(|lanes| (lanes, Capacity::ZERO))
            .collect();
        Self {
            activity,
            from,
            to,
            loads,
        }
    }

    pub(super) fn overlaps(&self, from: Time, to: Time) -> bool {
        self.from.max(from) < self.to.min(to)
    }

    pub(super) fn loads_lane(&self, lane: HostId) -> bool {
        self.loads
            .iter()
            .any(|(lanes, load)| lanes.has(lane) && !load.is_zero())
    }
}

/// Adds a load on each of `lanes` to the end of `loads`.
#[inline]
pub(super) fn push_load(loads: &mut Vec<(Lanes, Capacity)>, lanes: Lanes, load: Capacity) {
    match loads.last_mut() {
        Some((last, same)) if last.end == lanes.first && (*same - load).is_zero() => {
            last.end = lanes.end;
        }
        _ => loads.push((lanes, load)),
    }
}
