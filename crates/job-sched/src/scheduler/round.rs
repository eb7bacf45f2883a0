//! One decision, in which someone else picks the jobs that go to the front of the queue.

use cloud_types::{JobId, Span, Time};

use super::Scheduler;
use crate::Backfill;
use crate::entry::{Entry, Place};
use crate::register::State;

/// A job that may be picked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) entry: Entry,
    pub(crate) id: JobId,
    pub(crate) priority: u32,
}

/// The picks of one decision. Jobs are picked until one does not fit, which is the head of the
/// queue. Under EASY, those that fit beside it are then picked in turn.
#[derive(Debug, Default)]
pub(crate) struct Round {
    /// In the order in which they joined the queue.
    pub(crate) candidates: Vec<Candidate>,
    /// Processors that are free once the picks so far have started.
    pub(crate) free: u32,
    /// Jobs that wait, but for those.
    pub(crate) waiting: usize,
    /// The pick that does not fit.
    pub(crate) head: Option<JobId>,
    /// The time until it can start, and the processors that it will leave free.
    shadow: (Span, u32),
    /// When each running job and each pick that fits should end, and its width, in order of time.
    ends: Vec<(Time, u32)>,
    picks: Vec<Candidate>,
    /// Whether any pick was not the queue order's.
    departs: bool,
    /// The jobs that were moved to the front, each with the place that it had.
    moved: Vec<(JobId, Place)>,
}

impl Round {
    /// The position of the candidate that the queue order puts first.
    pub(crate) fn first(&self) -> Option<usize> {
        let mut first = (0, self.candidates.first()?.entry.place);
        for (at, job) in self.candidates.iter().enumerate() {
            if job.entry.place < first.1 {
                first = (at, job.entry.place);
            }
        }
        Some(first.0)
    }

    pub(crate) fn could_start_any(&self) -> bool {
        (self.candidates.iter()).any(|job| job.entry.width <= self.free)
    }

    /// When a job of this width could start, if every job runs for its estimate, and how many more
    /// processors would be free then.
    pub(crate) fn start_of(&self, width: u32, now: Time) -> (Time, u32) {
        let (mut time, mut free) = (now, self.free);
        for &(end, freed) in &self.ends {
            if free >= width && end > time {
                break;
            }
            (time, free) = (end, free + freed);
        }
        (time, free.saturating_sub(width))
    }
}

impl Scheduler {
    /// The first half of [`decide`](Self::decide). It leaves every queued job a candidate.
    pub(crate) fn open_round(&mut self, round: &mut Round, now: Time) {
        let back = round.moved.drain(..).collect();
        self.move_jobs(back, &mut Vec::new());
        self.line_up(now);
        round.candidates.clear();
        let mut offer = |entry: &Entry| {
            let request = &self.jobs[entry.ticket].request;
            round.candidates.push(Candidate {
                entry: *entry,
                id: request.id,
                priority: request.priority,
            });
        };
        self.planner.visit_queue(&mut offer);
        self.joining.iter().for_each(offer);
        (round.candidates).sort_unstable_by_key(|job| job.entry.place.serial);
        round.ends.clear();
        (round.ends).extend(self.machine.holds().map(|hold| (hold.until, hold.width)));
        round.picks.clear();
        (round.free, round.waiting) = (self.machine.free(), round.candidates.len());
        (round.head, round.departs) = (None, false);
    }

    /// Picks the candidate at `position`, and leaves those that may be picked after it.
    pub(crate) fn pick(&self, round: &mut Round, position: usize, is_first: bool) {
        let (job, now) = (round.candidates.remove(position), self.machine.now);
        let Entry {
            width, estimate, ..
        } = job.entry;
        round.picks.push(job);
        round.departs |= !is_first;
        if width <= round.free {
            (round.free, round.waiting) = (round.free - width, round.waiting - 1);
            let at = (round.ends).partition_point(|&(end, _)| end <= now + estimate);
            round.ends.insert(at, (now + estimate, width));
            if round.head.is_some() && estimate > round.shadow.0 {
                round.shadow.1 -= width;
            }
        } else {
            let (start, extra) = round.start_of(width, now);
            (round.head, round.shadow) = (Some(job.id), (start - now, extra));
        }
        if round.head.is_some() {
            let (free, (time, extra)) = (round.free, round.shadow);
            let fits =
                |job: &Entry| job.width <= free && (job.estimate <= time || job.width <= extra);
            match self.policy.backfill {
                Backfill::Easy => round.candidates.retain(|job| fits(&job.entry)),
                _ => round.candidates.clear(),
            }
        }
    }

    /// The second half of [`decide`](Self::decide). If every pick was the queue order's, the
    /// decision is just what it would have been.
    pub(crate) fn close_round(&mut self, round: &mut Round) {
        if round.departs {
            let front = |(number, job): (_, &Candidate)| {
                (job.id, Place::picked(number, job.entry.place.serial))
            };
            let picks = round.picks.iter().enumerate().map(front).collect();
            self.move_jobs(picks, &mut round.moved);
            self.machine.changes.replan = true;
        }
        round.candidates.clear();
        self.serve();
        // A job that is interrupted comes back under its id, with a new place.
        round.moved.retain(|(id, _)| !self.started.contains(id));
        self.joining.clear();
    }

    /// The jobs that the last decision started.
    pub(crate) fn started(&self) -> &[JobId] {
        &self.started
    }

    /// Gives new places to those of the jobs that still wait, and notes their `old` ones.
    fn move_jobs(&mut self, places: Vec<(JobId, Place)>, old: &mut Vec<(JobId, Place)>) {
        let mut moves = Vec::new();
        for (id, place) in places {
            let Some(ticket) = self.jobs.ticket(id) else {
                continue;
            };
            let job = &mut self.jobs[ticket];
            let State::Queued(current) = job.state else {
                continue;
            };
            job.state = State::Queued(place);
            old.push((id, current));
            match self.joining.iter_mut().find(|new| new.ticket == ticket) {
                Some(entry) => entry.place = place,
                None => moves.push((job.entry(ticket, current), place)),
            }
        }
        if !moves.is_empty() {
            self.planner.reorder(&moves, self.machine.now);
        }
    }
}
