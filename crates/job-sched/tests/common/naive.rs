//! The naive twin of a replay: the rules as stated, on plain lists that it searches from the start.

// The conformance task runs this file on real logs too, and reaches these types by another path.
use super::{Backfill, Job, QueueOrder, Rank, Request, Span, Time};

/// Each job's start. The jobs must be in order of arrival; they are killed at their estimates.
pub(crate) fn starts(
    jobs: &[Job],
    processors: u32,
    order: Box<dyn QueueOrder>,
    backfill: Backfill,
    ageing: Option<Span>,
) -> Vec<Time> {
    starts_to_depth(jobs, processors, order, (backfill, usize::MAX), ageing)
}

/// The same, where conservative backfilling looks only at the first `depth` jobs.
pub(crate) fn starts_to_depth(
    jobs: &[Job],
    processors: u32,
    order: Box<dyn QueueOrder>,
    (backfill, depth): (Backfill, usize),
    ageing: Option<Span>,
) -> Vec<Time> {
    let mut twin = Twin {
        jobs,
        processors: processors.into(),
        order,
        backfill,
        depth,
        ageing,
        now: Time::ZERO,
        queue: Vec::new(),
        running: Vec::new(),
        changes: Vec::new(),
        starts: vec![Time::MAX; jobs.len()],
        decisions: 0,
    };
    let mut arrived = 0;
    loop {
        let ends = twin.running.iter().map(|&(end, _)| end);
        let reservations = twin.queue.iter().map_while(|waiting| waiting.reserved);
        let arrival = jobs.get(arrived).map(|job| job.submit);
        let Some(now) = ends.chain(reservations).chain(arrival).min() else {
            return twin.starts;
        };
        twin.now = now;
        let count = jobs[arrived..].partition_point(|job| job.submit == now);
        if count > 0 || twin.running.iter().all(|&(end, _)| end > now) {
            twin.arrive((arrived..arrived + count).collect());
            arrived += count;
        }
        while let Some(position) = twin.running.iter().position(|&(end, _)| end == now) {
            twin.end(position);
        }
    }
}

struct Twin<'a> {
    jobs: &'a [Job],
    processors: i64,
    order: Box<dyn QueueOrder>,
    backfill: Backfill,
    depth: usize,
    ageing: Option<Span>,
    now: Time,
    queue: Vec<Waiting>,
    /// Each running job after its true end, in the order in which they started.
    running: Vec<(Time, usize)>,
    /// How holds and reservations change the number of free processors, in order of time.
    changes: Vec<(Time, i64)>,
    starts: Vec<Time>,
    decisions: u64,
}

#[derive(Clone, Copy)]
struct Waiting {
    job: usize,
    /// `None`, which sorts first, once the job has aged.
    rank: Option<Rank>,
    reserved: Option<Time>,
    decided: u64,
}

impl Twin<'_> {
    fn width(&self, job: usize) -> i64 {
        self.jobs[job].width.into()
    }

    fn rank(&mut self, job: usize) -> Option<Rank> {
        let job = &self.jobs[job];
        let has_aged = (self.ageing).is_some_and(|wait| self.now - job.submit >= wait);
        (!has_aged).then(|| self.order.rank(&Request::from(job), self.now))
    }

    /// Sorts the queue. From the first job that has moved on, reservations are given up.
    fn rank_again(&mut self) {
        if self.ageing.is_none() && !self.order.changes_with_time() {
            return;
        }
        for position in 0..self.queue.len() {
            let rank = self.rank(self.queue[position].job);
            if rank.is_none() || self.order.changes_with_time() {
                self.queue[position].rank = rank;
            }
        }
        let before = self.queue.clone();
        self.queue.sort_by_key(|job| (job.rank, job.job));
        let pairs = self.queue.iter().zip(before);
        let unmoved = pairs.take_while(|(new, old)| new.job == old.job).count();
        (unmoved..self.queue.len()).for_each(|position| self.cancel(position));
    }

    fn arrive(&mut self, jobs: Vec<usize>) {
        self.rank_again();
        let waiting = |job| Waiting {
            job,
            rank: self.rank(job),
            reserved: None,
            decided: 0,
        };
        let arrivals: Vec<Waiting> = jobs.into_iter().map(waiting).collect();
        let from_last = self.queue.last().into_iter().chain(&arrivals);
        let overtake = !from_last.is_sorted_by_key(|waiting| waiting.rank);
        let is_conservative = self.backfill == Backfill::Conservative;
        for waiting in arrivals {
            let position = self.queue.partition_point(|job| job.rank <= waiting.rank);
            self.queue.insert(position, waiting);
            let may_start = self.backfill == Backfill::None
                || self.width(waiting.job) <= self.free_at(self.now);
            if is_conservative {
                (position..self.queue.len()).for_each(|position| self.cancel(position));
            } else if !overtake && may_start {
                self.pass();
            }
        }
        if is_conservative {
            self.plan(false);
        } else if overtake {
            self.pass();
        }
    }

    fn end(&mut self, position: usize) {
        let (_, job) = self.running.remove(position);
        self.book(job, self.starts[job], -1);
        self.rank_again();
        match self.backfill {
            Backfill::Conservative => self.plan(true),
            _ => self.pass(),
        }
    }

    fn start(&mut self, job: usize) {
        let position = self.queue.iter().position(|waiting| waiting.job == job);
        let position = position.expect("only waiting jobs start");
        self.cancel(position);
        self.queue.remove(position);
        self.book(job, self.now, 1);
        let Job { run, estimate, .. } = self.jobs[job];
        self.running.push((self.now + run.min(estimate), job));
        self.starts[job] = self.now;
    }

    /// Takes a job's processors from `start` for its estimate; with `times` of -1, gives them back.
    fn book(&mut self, job: usize, start: Time, times: i64) {
        let (end, width) = (start + self.jobs[job].estimate, times * self.width(job));
        for (time, change) in [(start, -width), (end, width)] {
            match self.changes.binary_search_by_key(&time, |other| other.0) {
                Ok(at) if self.changes[at].1 == -change => _ = self.changes.remove(at),
                Ok(at) => self.changes[at].1 += change,
                Err(at) => self.changes.insert(at, (time, change)),
            }
        }
    }

    fn cancel(&mut self, position: usize) {
        if let Some(start) = self.queue[position].reserved.take() {
            self.book(self.queue[position].job, start, -1);
        }
    }

    fn free_at(&self, time: Time) -> i64 {
        let so_far = self.changes.iter().take_while(|change| change.0 <= time);
        self.processors + so_far.map(|change| change.1).sum::<i64>()
    }

    /// The earliest time at which a job fits.
    fn earliest(&self, job: usize) -> Time {
        let (mut start, mut free) = (self.now, self.processors);
        for &(until, change) in &self.changes {
            if free < self.width(job) {
                start = start.max(until);
            } else if until - start >= self.jobs[job].estimate {
                break;
            }
            free += change;
        }
        start
    }

    fn pass(&mut self) {
        while let Some(head) = self.queue.first()
            && self.width(head.job) <= self.free_at(self.now)
        {
            self.start(head.job);
        }
        if self.backfill == Backfill::None || self.queue.is_empty() {
            return;
        }
        let mut behind: Vec<usize> = self.queue.iter().map(|waiting| waiting.job).collect();
        let head = behind.remove(0);
        let (mut free, shadow) = (self.free_at(self.now), self.earliest(head));
        let mut extra = self.free_at(shadow) - self.width(head);
        if self.backfill == Backfill::EasySjbf {
            behind.sort_by_key(|&job| (self.jobs[job].estimate, job));
        }
        for job in behind {
            let width = self.width(job);
            let in_time = self.now + self.jobs[job].estimate <= shadow;
            if width <= free && (in_time || width <= extra) {
                self.start(job);
                free -= width;
                extra -= if in_time { 0 } else { width };
            }
        }
    }

    fn plan(&mut self, compress: bool) {
        let waiting = self.queue.len();
        for position in 0..waiting.min(self.depth) {
            let Waiting { job, reserved, .. } = self.queue[position];
            if compress || reserved.is_none() {
                self.cancel(position);
                let start = self.earliest(job);
                self.book(job, start, 1);
                self.queue[position].reserved = Some(start);
            }
            if self.queue[position].reserved != reserved {
                self.decisions += 1;
                self.queue[position].decided = self.decisions;
            }
        }
        let mut due = self.queue.clone();
        due.retain(|waiting| waiting.reserved == Some(self.now));
        due.sort_by_key(|waiting| waiting.decided);
        due.into_iter().for_each(|waiting| self.start(waiting.job));
        if waiting > self.depth && self.queue.len() < waiting {
            self.plan(false);
        }
    }
}
