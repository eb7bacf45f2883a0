//! One pass through a recorded schedule, which holds only the jobs that are in the system.

use std::collections::BinaryHeap;
use std::ops::Range;

use cloud_types::{Span, Time};
use rustc_hash::FxHashMap;

use super::changes::{Change, Changes};
use super::{Delay, Moment, RecordedJob, RecordedWaits};

/// An outage lasts at least this long, with at most one processor in so many in use.
const SHORTEST_OUTAGE: Span = Span::from_mins(30);
const ONE_IN: i64 = 100;
const NO_USER: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Sweep {
    changes: Changes,
    /// How far the changes have been applied, and the latest arrival.
    now: Time,
    latest: Time,
    busy: i64,
    observer: Observer,
}

/// Looks at the machine between two changes.
#[derive(Default)]
struct Observer {
    processors: i64,
    /// In order, without one for each job that started before the batch in hand.
    arrivals: Vec<Time>,
    /// Each user's position in `running`. Never iterated.
    users: FxHashMap<u32, u32>,
    running: Vec<i32>,
    moments: Vec<Moment>,
    next_moment: usize,
    /// The moments that have had room so far, the widest job first.
    with_room: BinaryHeap<(u32, usize)>,
    idle_since: Option<Time>,
    outages: Vec<Range<Time>>,
}

impl Sweep {
    pub(super) fn new(processors: u32, moments: Vec<Moment>) -> Self {
        let observer = Observer {
            processors: processors.into(),
            moments,
            ..Observer::default()
        };
        Self {
            observer,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn arrive(&mut self, job: RecordedJob) {
        self.latest = self.latest.max(job.arrival);
        self.observer.arrivals.push(self.latest);
        let width = job.width.clamp(1, i32::MAX as u32) as i32;
        let Observer { users, running, .. } = &mut self.observer;
        let user = *users.entry(job.user.unwrap_or(NO_USER)).or_insert_with(|| {
            running.push(0);
            running.len() as u32 - 1
        });
        let change = |time: Time, width| Change {
            time: time.max(self.latest),
            width,
            user,
        };
        let end = job.end.max(job.start + Span::from_micros(1));
        (self.changes).add([change(job.start, width), change(end, -width)]);
        if self.changes.has_batch() {
            self.run_until(self.latest);
        }
    }

    fn run_until(&mut self, limit: Time) {
        let (observer, mut now, mut busy) = (&mut self.observer, self.now, self.busy);
        let (mut started, (mut until, mut usual)) = (0, observer.uneventful());
        for change in self.changes.take(now, limit) {
            if change.time > until || !usual.contains(&busy) {
                observer.watch(now..change.time, busy, started);
                (until, usual) = observer.uneventful();
            }
            now = change.time;
            busy += i64::from(change.width);
            started += usize::from(change.width > 0);
            observer.running[change.user as usize] += change.width.signum();
        }
        observer.watch(now..limit, busy, started);
        observer.arrivals.drain(..started);
        (self.now, self.busy) = (limit, busy);
    }

    pub(super) fn finish(mut self) -> RecordedWaits {
        self.run_until(Time::MAX);
        let (mut moments, outages) = (self.observer.moments, self.observer.outages);
        for moment in &mut moments {
            let next = outages.partition_point(|outage| outage.end <= moment.time);
            if (outages.get(next)).is_some_and(|outage| outage.contains(&moment.time)) {
                moment.delay = Delay::Outage;
            }
        }
        RecordedWaits { moments, outages }
    }
}

impl Observer {
    /// There is nothing to see until this time, while the processors in use are in this range.
    fn uneventful(&self) -> (Time, Range<i64>) {
        let next = self.moments.get(self.next_moment);
        let widest = self.with_room.peek();
        let too_many = match self.idle_since {
            Some(_) => 0,
            None => widest.map_or(i64::MAX, |&(width, _)| {
                self.processors - i64::from(width) + 1
            }),
        };
        (
            next.map_or(Time::MAX, |moment| moment.time),
            self.processors / ONE_IN + 1..too_many,
        )
    }

    /// Sees a period in which no job starts or ends, after so many have `started` in this batch.
    #[inline(never)]
    fn watch(&mut self, period: Range<Time>, busy: i64, started: usize) {
        if period.is_empty() {
            return;
        }
        let free = self.processors - busy;
        while let Some(&(width, index)) = self.with_room.peek()
            && i64::from(width) > free
        {
            self.with_room.pop();
            let Moment { time, job, .. } = self.moments[index];
            if period.start < job.start.min(time + (job.end - job.start)) {
                self.moments[index].delay = Delay::BriefRoom;
            }
        }
        while let Some(moment) = self.moments.get_mut(self.next_moment)
            && moment.time < period.end
        {
            let user = moment.job.user.and_then(|user| self.users.get(&user));
            moment.running = user.map_or(0, |&user| self.running[user as usize] as u32);
            match i64::from(moment.job.width) > free {
                true => moment.delay = Delay::Full,
                false => self.with_room.push((moment.job.width, self.next_moment)),
            }
            self.next_moment += 1;
        }
        // A job waits from when more have arrived than have started.
        let idle_from = match self.arrivals.get(started) {
            Some(&arrival) if busy * ONE_IN <= self.processors => arrival.max(period.start),
            _ => period.end,
        };
        if idle_from > period.start
            && let Some(start) = self.idle_since.take()
            && period.start - start >= SHORTEST_OUTAGE
        {
            self.outages.push(start..period.start);
        }
        if idle_from < period.end {
            self.idle_since.get_or_insert(idle_from);
        }
    }
}
