//! A replay's steps when a planner holds jobs for better hours.

use cloud_types::{Job, JobId, Span, Time};
use rustc_hash::FxHashMap;

use super::{Engine, Maintenance};
use crate::shift::Planner;
use crate::{Error, Overrun, Request, Shifting, Slice};

#[derive(Debug)]
pub(super) struct Shifted {
    pub(super) planner: Planner,
    /// For each job that has begun and not ended: the work done by the end of its latest slice, and
    /// that slice's index.
    begun: FxHashMap<usize, (Span, usize)>,
}

impl Engine {
    pub(in crate::replay) fn set_shifting(&mut self, shifting: Shifting) -> Result<(), Error> {
        if self.slicing.is_some() || self.runs.overrun == Overrun::Allow {
            return Err(Error::CannotShift);
        }
        let stops = self.maintenance.as_ref().map(Maintenance::windows);
        let processors = self.scheduler.capacity();
        self.runs.booked = vec![false; self.runs.times.len()];
        self.shifted = Some(Box::new(Shifted {
            planner: Planner::new(shifting, processors, stops.unwrap_or_default()),
            begun: FxHashMap::default(),
        }));
        Ok(())
    }

    /// As without shifting, but the arrivals are booked if nobody waits, and the queue has only the
    /// processors that no booking needs.
    #[inline(never)]
    pub(super) fn step_shifted(&mut self, shifted: &mut Shifted, jobs: &[Job], now: Time) {
        let arriving = self.to_come.iter().rev().map(|&at| at as usize);
        let arrivals = Vec::from_iter(arriving.take_while(|&at| jobs[at].submit == now));
        self.to_come.truncate(self.to_come.len() - arrivals.len());
        if self.scheduler.waiting() > 0 || !shifted.planner.book_all(jobs, &arrivals, now) {
            (arrivals.iter()).for_each(|&position| self.submit(jobs, position, now));
        }
        if !arrivals.is_empty() || self.stops.next_time() != Some(now) {
            self.serve_queue(shifted, jobs, now);
        }
        let ended = self.ended;
        while let Some(position) = self.stop_job(now) {
            let is_over = shifted.begun[&position].0 == self.runs.work(&jobs[position]);
            shifted.planner.stopped(position, is_over);
            if is_over {
                shifted.begun.remove(&position);
                self.ended += 1;
            }
            self.serve_queue(shifted, jobs, now);
        }
        let mut has_changed = self.scheduler.waiting() > 0 && shifted.planner.next_time().is_some();
        if has_changed {
            shifted.planner.bring_forward(now);
        } else if self.ended > ended {
            shifted.planner.fill(now);
        }
        while let Some((position, until)) = shifted.planner.pop_due(now) {
            let id = JobId(position as u64);
            let period = Request::new(id, now, until - now).with_width(jobs[position].width);
            self.scheduler.start_booked(period);
            (self.runs.booked[position], has_changed) = (true, true);
            self.begin_slice(shifted, jobs, position, now, until);
        }
        if has_changed {
            self.serve_queue(shifted, jobs, now);
        }
    }

    fn serve_queue(&mut self, shifted: &mut Shifted, jobs: &[Job], now: Time) {
        if self.scheduler.waiting() > 0 {
            self.scheduler.set_capacity(shifted.planner.spare());
        }
        for JobId(position) in self.scheduler.decide(now).to_vec() {
            let position = position as usize;
            if let Some(maintenance) = &mut self.maintenance {
                maintenance.started(position);
            }
            self.begin_slice(shifted, jobs, position, now, now + jobs[position].estimate);
        }
    }

    /// Runs a job from `now` to `until`, or to its end if that is sooner.
    fn begin_slice(
        &mut self,
        shifted: &mut Shifted,
        jobs: &[Job],
        job: usize,
        now: Time,
        until: Time,
    ) {
        shifted.planner.started(job, jobs[job].width, now..until);
        let (work, slices) = (self.runs.work(&jobs[job]), &mut self.runs.slices);
        let (done, last) = (shifted.begun.entry(job)).or_insert((Span::ZERO, usize::MAX));
        let end = until.min(now + (work - *done));
        *done += end - now;
        match slices.get_mut(*last).filter(|slice| slice.end == now) {
            Some(slice) => slice.end = end,
            None => {
                *last = slices.len();
                let start = now;
                slices.push(Slice { job, start, end });
            }
        }
        self.runs.times[job] = (now.min(self.runs.times[job].0), end);
        self.stops.schedule(end, job);
    }
}
