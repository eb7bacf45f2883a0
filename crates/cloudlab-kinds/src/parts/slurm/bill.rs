//! What the nodes drew under one seed.

use cloud_types::{Time, Watts};
use cloudlab_core::Error;
use power_model::{Meter, Reading};

use super::served::View;
use super::setup::Setup;

/// Its times are on the meter's clock.
pub(super) struct Bill {
    meter: Meter,
    /// Until when that has recorded: the end of the makespan.
    pub(super) end: Time,
    /// Each later draw, and when it ends.
    later: Vec<(Time, Watts)>,
}

impl Bill {
    /// `None` if the nodes have no power curves.
    pub(super) fn new(view: &View) -> Result<Option<Self>, Error> {
        let Some((_, meter, _)) = &view.setup.energy else {
            return Ok(None);
        };
        let capped =
            (view.site.power_cap.into_iter()).try_fold(meter.clone(), Meter::with_power_cap);
        let mut meter = capped.map_err(|error| Error::setting("energy.power_cap", error))?;
        let on_meter = |time: Time| Time::ZERO + (time - view.setup.jobs.period.origin);
        let (end, mut later) = (on_meter(view.makespan().1), Vec::new());
        for_each_draw(view, (start(view.setup), Time::MAX), |from, to, power| {
            meter.record(on_meter(from), on_meter(to).min(end), power);
            later.extend((on_meter(to) > end).then_some((on_meter(to), power)));
        });
        Ok(Some(Self { meter, end, later }))
    }

    /// The totals at `horizon`, which is not before the end.
    pub(super) fn until(mut self, horizon: Time) -> Reading {
        for (until, power) in self.later {
            let from = std::mem::replace(&mut self.end, until.min(horizon));
            self.meter.record(from, self.end, power);
        }
        self.meter.reading()
    }
}

/// When metering starts, whatever the schedule.
fn start(setup: &Setup) -> Time {
    let jobs = &setup.jobs;
    let arrivals = (setup.shared.iter().enumerate()).map(|(index, job)| jobs.arrival(index, job));
    let first = arrivals
        .min()
        .filter(|_| jobs.measurement.start() == Time::ZERO);
    first
        .unwrap_or(jobs.measurement.start())
        .max(jobs.period.origin)
}

/// Each stretch from `start` to `end` in which the nodes' draw is steady, in order.
pub(super) fn for_each_draw(
    view: &View,
    (start, end): (Time, Time),
    mut visit: impl FnMut(Time, Time, Watts),
) {
    let idle = view
        .site
        .nodes
        .iter()
        .filter_map(|node| Some(node.power.as_ref()?.curve[0].0));
    let (mut since, mut power) = (start, Watts(idle.sum()));
    for totals in view.schedule.totals(view.site) {
        let until = totals.time.clamp(start, end);
        if until > since {
            visit(since, until, power);
        }
        (since, power) = (until, totals.power);
    }
    if end > since {
        visit(since, end, power);
    }
}
