//! Conservative backfilling to a depth, and the warning of a run without one.

use std::sync::Arc;

use cloud_types::{Job, JobId, Span, Time};
use job_sched::{Backfill, Overrun, OwnedReplay, Policy, Replay, Simulate};
use proptest::prelude::*;

use crate::common::{ORDERS, PROCESSORS, any_ageing, any_jobs, config, naive, order};
use crate::{policy, starts};

fn limited(index: usize, ageing: Option<Span>, depth: usize) -> Policy {
    policy(index, Backfill::Conservative, ageing).with_depth(depth.try_into().unwrap())
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn agrees_with_the_naive_twin(
        jobs in any_jobs(40), index in 0..ORDERS, ageing in any_ageing(), depth in 1..8_usize,
    ) {
        let replay = Replay::new(&jobs, PROCESSORS, limited(index, ageing, depth)).unwrap();
        let mode = (Backfill::Conservative, depth);
        let expected = naive::starts_to_depth(&jobs, PROCESSORS, order(index), mode, ageing);
        prop_assert_eq!(starts(&replay.finish()), expected);
    }

    #[test]
    fn a_depth_that_no_queue_passes_changes_nothing(
        jobs in any_jobs(40), index in 0..ORDERS, ageing in any_ageing(), may_overrun: bool,
    ) {
        let overrun = if may_overrun { Overrun::Allow } else { Overrun::Kill };
        let run = |policy: Policy| {
            Replay::new(&jobs, PROCESSORS, policy.with_overrun(overrun)).unwrap().finish()
        };
        let exact = run(policy(index, Backfill::Conservative, ageing));
        let waiting_at = |time| {
            exact.completions().filter(|done| (done.job.submit..=done.start).contains(&time)).count()
        };
        let longest = jobs.iter().map(|job| waiting_at(job.submit)).max().unwrap();
        prop_assert_eq!(run(limited(index, ageing, longest)), exact);
    }

    #[test]
    fn the_first_jobs_alone_have_promises_and_those_are_kept(jobs in any_jobs(40), depth in 1..8_usize) {
        let mut replay = Replay::new(&jobs, PROCESSORS, limited(0, None, depth)).unwrap();
        let mut made = Vec::new();
        while replay.step().is_some() {
            let scheduler = replay.scheduler();
            prop_assert!(scheduler.in_use() <= PROCESSORS);
            for (position, job) in scheduler.queue().enumerate() {
                let promise = scheduler.reservation(job.id);
                prop_assert_eq!(promise.is_some(), position < depth);
                made.extend(promise.map(|start| (job.id.0 as usize, start)));
            }
        }
        let starts = starts(&replay.finish());
        prop_assert!(made.iter().all(|&(job, promised)| starts[job] <= promised));
        for (position, start) in starts.iter().enumerate() {
            let passed = starts[..position].iter().filter(|&earlier| earlier > start);
            prop_assert!(passed.count() < depth);
        }
    }
}

#[test]
fn only_a_long_run_without_a_depth_is_heading_for_minutes() {
    // Two jobs arrive for each that ends, and each ends early.
    let job = |id| {
        Job::new(JobId(id), Time::from_secs(id as i64), Span::from_secs(2))
            .with_estimate(Span::from_secs(3))
    };
    let slowing = |count, policy| {
        let mut replay =
            OwnedReplay::new(Arc::new(Vec::from_iter((0..count).map(job))), 1, policy).unwrap();
        let Ok(()) = replay.run_until(Time::from_secs(7_000));
        replay.slowing_queue()
    };
    let exact = || policy(0, Backfill::Conservative, None);
    assert!(slowing(100_000, exact()).is_some_and(|waiting| waiting < 3_500));
    assert_eq!(slowing(4_000, exact()), None);
    assert_eq!(slowing(100_000, limited(0, None, 10)), None);
}
