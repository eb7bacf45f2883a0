//! The built-in orders that change with time, against ranking every job at every decision.

use std::num::NonZeroUsize;
use std::sync::Arc;

use cloud_types::{JobId, Span, Time};
use job_sched::{
    Backfill, Episode, Overrun, OwnedReplay, Picking, Policy, QueueOrder, Rank, Replay, Request,
    Scheduler, Synthetic,
};
use proptest::prelude::*;

use crate::common::{MODES, PROCESSORS, any_ageing, any_jobs, any_mode, config, order};
use crate::decisions::{Happening, any_happening};

/// WFP3 and UNICEP.
const GROWING: std::ops::Range<usize> = 5..7;

/// An order as a user would write it, of which only the ranks are known.
struct Opaque(Box<dyn QueueOrder>);

impl QueueOrder for Opaque {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        self.0.rank(job, now)
    }

    fn changes_with_time(&self) -> bool {
        true
    }
}

/// A `depth` of 0 is none.
fn twins(index: usize, backfill: Backfill, ageing: Option<Span>, depth: usize) -> [Policy; 2] {
    [Policy::new(order(index)), Policy::new(Opaque(order(index)))].map(|policy| {
        let policy = ageing.into_iter().fold(policy, Policy::with_ageing);
        let policy = (NonZeroUsize::new(depth).into_iter()).fold(policy, Policy::with_depth);
        policy.with_backfill(backfill)
    })
}

/// What starts at each decision, and each job that it leaves in the queue with its promise.
fn history(policy: Policy, happenings: &[Happening]) -> Vec<(JobId, Option<Time>)> {
    let mut scheduler = Scheduler::new(8, policy.with_overrun(Overrun::Allow)).unwrap();
    let (mut history, mut running, mut now) = (Vec::new(), Vec::new(), Time::ZERO);
    for (id, happening) in (0..).zip(happenings) {
        match *happening {
            Happening::Submit { width, estimate_s } => {
                // Some are requeued, and some are told of before they arrive.
                let submit = now + Span::from_secs([0, 0, -7, 3][id as usize % 4]);
                let request = Request::new(JobId(id), submit, Span::from_secs(estimate_s));
                scheduler.submit(request.with_width(width)).unwrap();
            }
            Happening::Finish(pick) if !running.is_empty() => {
                _ = scheduler.finish(running.swap_remove(pick.index(running.len())));
            }
            Happening::Finish(_) => {}
            Happening::Abort(pick) => {
                _ = scheduler.abort(JobId(pick.index(id as usize + 1) as u64))
            }
            Happening::Resize(capacity) => scheduler.set_capacity(capacity),
            Happening::Decide { after_s } => {
                now += Span::from_secs(after_s);
                let started = scheduler.decide(now);
                running.extend(started);
                history.extend(started.iter().map(|&job| (job, Some(now))));
                let queue = scheduler.queue();
                history.extend(queue.map(|job| (job.id, scheduler.reservation(job.id))));
            }
        }
    }
    history
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn decisions_agree_whatever_happens(
        happenings in prop::collection::vec(any_happening(), 0..150),
        index in GROWING, backfill in any_mode(), ageing in any_ageing(), depth in 0..5_usize,
    ) {
        let [quick, plain] = twins(index, backfill, ageing, depth).map(|it| history(it, &happenings));
        prop_assert_eq!(quick, plain);
    }

    #[test]
    fn episodes_agree_whatever_is_picked(
        jobs in any_jobs(30), index in GROWING, backfill in any_mode(), ageing in any_ageing(),
        depth in 0..5_usize, picks in prop::collection::vec(0..3_usize, 60),
    ) {
        let jobs = Arc::new(jobs);
        let [quick, plain] = twins(index, backfill, ageing, depth).map(|policy| {
            let replay = OwnedReplay::new(jobs.clone(), PROCESSORS, policy).unwrap();
            let mut episode = Episode::new(replay, Picking::default());
            picks.iter().for_each(|&action| _ = episode.act(action));
            episode.finish()
        });
        prop_assert_eq!(quick.schedule(), plain.schedule());
    }
}

#[test]
fn replays_agree_on_an_overloaded_machine() {
    let jobs = Synthetic::new(400, 64).with_load(3.0).generate(2).unwrap();
    for (index, backfill) in GROWING.flat_map(|index| MODES.map(|mode| (index, mode))) {
        let [quick, plain] = twins(index, backfill, Some(Span::from_hours(30)), 12)
            .map(|policy| Replay::new(&jobs, 64, policy).unwrap().finish());
        assert_eq!(quick, plain, "{backfill:?}");
    }
}
