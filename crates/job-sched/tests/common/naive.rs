//! The naive twin of a replay: the rules as stated, with no index, cache or linked list.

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
    let mut twin = Twin {
        jobs,
        processors: processors.into(),
        order,
        backfill,
        ageing,
        now: Time::ZERO,
        queue: Vec::new(),
        running: Vec::new(),
        starts: vec![Time::MAX; jobs.len()],
        decisions: 0,
    };
    let mut arrived = 0;
    loop {
        let ends = twin.running.iter().map(|&job| twin.end(job));
        let reservations = twin.queue.iter().filter_map(|waiting| waiting.reserved);
        let arrival = jobs.get(arrived).map(|job| job.submit);
        let Some(now) = ends.chain(reservations).chain(arrival).min() else {
            return twin.starts;
        };
        twin.now = now;
        let count = jobs[arrived..]
            .iter()
            .take_while(|j| j.submit == now)
            .count();
        let has_end = twin.running.iter().any(|&job| twin.end(job) == now);
        if count > 0 || !has_end {
            twin.arrive((arrived..arrived + count).collect());
            arrived += count;
        }
        while let Some(position) = twin.running.iter().position(|&job| twin.end(job) == now) {
            twin.running.remove(position);
            twin.after_end();
        }
    }
}

struct Twin<'a> {
    jobs: &'a [Job],
    processors: i64,
    order: Box<dyn QueueOrder>,
    backfill: Backfill,
    ageing: Option<Span>,
    now: Time,
    queue: Vec<Waiting>,
    /// In the order in which they started.
    running: Vec<usize>,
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
    fn end(&self, job: usize) -> Time {
        self.starts[job] + self.jobs[job].run.min(self.jobs[job].estimate)
    }

    fn width(&self, job: usize) -> i64 {
        self.jobs[job].width.into()
    }

    fn rank(&mut self, job: usize) -> Option<Rank> {
        let job = &self.jobs[job];
        let has_aged = self
            .ageing
            .is_some_and(|wait| self.now - job.submit >= wait);
        (!has_aged).then(|| self.order.rank(&Request::from(job), self.now))
    }

    /// Sorts the queue. From the first job that has moved on, reservations are given up.
    fn sort(&mut self) {
        let before: Vec<usize> = self.queue.iter().map(|waiting| waiting.job).collect();
        self.queue
            .sort_by_key(|waiting| (waiting.rank, waiting.job));
        let pairs = self.queue.iter_mut().zip(before);
        let moved = pairs.skip_while(|(waiting, job)| waiting.job == *job);
        moved.for_each(|(waiting, _)| waiting.reserved = None);
    }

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
        self.sort();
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
        let all = self.queue.iter().chain(&arrivals);
        let overtake = !all.is_sorted_by_key(|waiting| waiting.rank);
        if self.backfill == Backfill::Conservative {
            self.queue.extend(arrivals);
            self.sort();
            self.plan(false);
        } else if overtake {
            self.queue.extend(arrivals);
            self.sort();
            self.pass();
        } else {
            for waiting in arrivals {
                self.queue.push(waiting);
                if self.backfill == Backfill::None || self.width(waiting.job) <= self.free() {
                    self.pass();
                }
            }
        }
    }

    fn after_end(&mut self) {
        self.rank_again();
        match self.backfill {
            Backfill::Conservative => self.plan(true),
            _ => self.pass(),
        }
    }

    fn start(&mut self, job: usize) {
        self.queue.retain(|waiting| waiting.job != job);
        self.running.push(job);
        self.starts[job] = self.now;
    }

    /// From now on, the free processors after each time at which they change.
    fn profile(&self) -> Vec<(Time, i64)> {
        let running = self.running.iter().map(|&job| (job, self.starts[job]));
        let reserved = self.queue.iter().filter_map(|w| Some((w.job, w.reserved?)));
        let mut changes = vec![(self.now, self.processors)];
        for (job, start) in running.chain(reserved) {
            let end = start + self.jobs[job].estimate;
            changes.push((start.max(self.now), -self.width(job)));
            changes.push((end.max(self.now), self.width(job)));
        }
        changes.sort_unstable();
        let mut free = 0;
        let steps = changes.chunk_by(|a, b| a.0 == b.0).map(|together| {
            free += together.iter().map(|change| change.1).sum::<i64>();
            (together[0].0, free)
        });
        steps.collect()
    }

    fn free(&self) -> i64 {
        self.profile()[0].1
    }

    /// The earliest time at which a job fits, and what is free then.
    fn earliest(&self, job: usize) -> (Time, i64) {
        let profile = self.profile();
        let fits = |&from: &usize| {
            let end = profile[from].0 + self.jobs[job].estimate;
            let mut during = profile[from..].iter().take_while(|step| step.0 < end);
            during.all(|step| step.1 >= self.width(job))
        };
        profile[(0..profile.len())
            .find(fits)
            .expect("all is free in the end")]
    }

    fn pass(&mut self) {
        while let Some(head) = self.queue.first()
            && self.width(head.job) <= self.free()
        {
            self.start(head.job);
        }
        let mut behind: Vec<usize> = self.queue.iter().map(|waiting| waiting.job).collect();
        if self.backfill == Backfill::None || behind.is_empty() {
            return;
        }
        let head = behind.remove(0);
        let (shadow, free_then) = self.earliest(head);
        let (mut free, mut extra) = (self.free(), free_then - self.width(head));
        if self.backfill == Backfill::EasySjbf {
            behind.sort_by_key(|&job| (self.jobs[job].estimate, job));
        }
        for job in behind {
            let (width, in_time) = (
                self.width(job),
                self.now + self.jobs[job].estimate <= shadow,
            );
            if width <= free && (in_time || width <= extra) {
                self.start(job);
                free -= width;
                extra -= if in_time { 0 } else { width };
            }
        }
    }

    fn plan(&mut self, compress: bool) {
        for position in 0..self.queue.len() {
            let Waiting { job, reserved, .. } = self.queue[position];
            if compress || reserved.is_none() {
                self.queue[position].reserved = None;
                self.queue[position].reserved = Some(self.earliest(job).0);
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
    }
}
