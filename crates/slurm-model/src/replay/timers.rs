//! When the scheduler's passes come. One that can find nothing new is never made.

use cloud_types::{Span, Time};
use sim_core::{Stream, Streams};

use crate::Site;

/// How often Slurm looks for jobs that are over their limits.
pub(super) const LIMIT_CHECK: Span = Span::from_secs(30);

/// What has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// A job ended, which wakes the main loop.
    End,
    /// A job joined the queue or a node came back, which wakes it after `batch_sched_delay`.
    Arrival,
    /// Something that only the timed passes find.
    Other,
}

#[derive(Debug)]
pub(super) struct Timers {
    are_kept: bool,
    batch_delay: Span,
    timed: Beat,
    backfill: Option<Beat>,
    limits: Beat,
    /// A time at which priorities are computed, and the last time that they were.
    tick_origin: Time,
    last_tick: Option<Time>,
    latencies: Stream,

    main_due: Option<Time>,
    timed_due: Option<Time>,
    backfill_due: Option<Time>,
    retry_due: Option<Time>,
    /// The earliest times for the next pass after an arrival, timed pass and pass of backfill.
    batch_from: Time,
    timed_from: Time,
    backfill_from: Time,
}

/// Something that comes at whole periods from an origin.
#[derive(Clone, Copy, Debug)]
struct Beat {
    origin: Time,
    period: Span,
}

impl Beat {
    fn at_or_before(self, time: Time) -> Time {
        let past = (time - self.origin).as_micros();
        time - Span::from_micros(past.rem_euclid(self.period.as_micros()))
    }

    fn at_or_after(self, time: Time) -> Time {
        self.at_or_before(time - INSTANT) + self.period
    }
}

const INSTANT: Span = Span::from_micros(1);
const LONG_AGO: Time = Time::from_micros(i64::MIN);

impl Timers {
    pub(super) fn new(site: &Site, seed: u64) -> Self {
        let (streams, settings) = (Streams::new(seed), &site.scheduling);
        let origin = |timer| Time::from_secs(streams.stream(timer, 0).below(1 << 24) as i64);
        let beat = |timer, period| Beat {
            origin: origin(timer),
            period,
        };
        Self {
            are_kept: settings.timers,
            batch_delay: settings.batch_delay,
            timed: beat("slurm main loop", settings.interval),
            backfill: (settings.backfill.as_ref()).map(|it| beat("slurm backfill", it.interval)),
            limits: beat("slurm time limits", LIMIT_CHECK),
            tick_origin: site.controller_start.unwrap_or(origin("slurm priority")),
            last_tick: None,
            latencies: streams.stream("slurm latencies", 0),
            main_due: None,
            timed_due: None,
            backfill_due: None,
            retry_due: None,
            batch_from: LONG_AGO,
            timed_from: LONG_AGO,
            backfill_from: LONG_AGO,
        }
    }

    pub(super) fn note(&mut self, cause: Cause, now: Time) {
        if !self.are_kept {
            self.timed_due = Some(now);
            self.backfill_due = self.backfill.map(|_| now);
            return;
        }
        let mut latency = |most: usize| Span::from_secs(self.latencies.below(most + 1) as i64);
        let wakes = match cause {
            Cause::End => Some(now + latency(2)),
            Cause::Arrival => Some((now + latency(1)).max(self.batch_from)),
            Cause::Other => None,
        };
        self.main_due = self.main_due.into_iter().chain(wakes).min();
        (self.timed_due).get_or_insert_with(|| self.timed.at_or_after(now.max(self.timed_from)));
        if let Some(beat) = self.backfill {
            (self.backfill_due)
                .get_or_insert_with(|| beat.at_or_after(now.max(self.backfill_from)));
        }
    }

    pub(super) fn next_pass(&self) -> Option<Time> {
        let due = [
            self.main_due,
            self.timed_due,
            self.backfill_due,
            self.retry_due,
        ];
        due.into_iter().flatten().min()
    }

    /// Whether the main loop is due, and if so whether over the whole queue.
    pub(super) fn take_main(&mut self, now: Time) -> Option<bool> {
        let is_timed = self.timed_due.take_if(|due| *due <= now).is_some();
        let is_woken = self.main_due.take_if(|due| *due <= now).is_some();
        if is_timed {
            self.timed_from = now + INSTANT;
        }
        (is_timed || is_woken).then(|| {
            self.batch_from = now + self.batch_delay;
            is_timed
        })
    }

    /// Notes that the main loop has seen all there is to see.
    pub(super) fn skip_timed_pass(&mut self) {
        self.timed_due = None;
    }

    pub(super) fn take_backfill(&mut self, now: Time) -> bool {
        let is_due = self.backfill_due.take_if(|due| *due <= now).is_some();
        if is_due {
            self.backfill_from = now + INSTANT;
        }
        is_due
    }

    pub(super) fn retry_by(&mut self, time: Option<Time>) {
        self.retry_due = self.retry_due.into_iter().chain(time).min();
    }

    pub(super) fn take_retry(&mut self, now: Time) -> bool {
        self.retry_due.take_if(|due| *due <= now).is_some()
    }

    fn ticks(&self, period: Span) -> Beat {
        let origin = self.tick_origin;
        Beat { origin, period }
    }

    pub(super) fn next_tick(&self, period: Span, now: Time) -> Time {
        self.ticks(period).at_or_after(now + INSTANT)
    }

    /// The last time at which priorities were due, unless it has been taken before.
    pub(super) fn take_tick(&mut self, period: Span, now: Time) -> Option<Time> {
        let due = self.ticks(period).at_or_before(now);
        (self.last_tick.replace(due) != Some(due)).then_some(due)
    }

    /// When a job is killed that is over its limit from `time` on.
    pub(super) fn kill_time(&self, time: Time) -> Time {
        match self.are_kept && time < Time::MAX {
            true => self.limits.at_or_after(time),
            false => time,
        }
    }
}
