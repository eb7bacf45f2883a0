//! Policies and workloads for the property tests.

pub(crate) mod naive;

use cloud_types::{Job, JobId, Span, Time};
use job_sched::{
    ArrivalOrder, Backfill, KBackfill, PBackfill, PriorityBackfill, QueueOrder, Rank, Request,
    ShortestFirst, Unicep, Wfp3,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) const MODES: [Backfill; 4] = [
    Backfill::None,
    Backfill::Easy,
    Backfill::EasySjbf,
    Backfill::Conservative,
];
pub(crate) const ORDERS: usize = 8;
pub(crate) const PROCESSORS: u32 = 8;

pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// An order that changes as jobs wait: the greatest wait for its estimate comes first.
struct HighestResponseRatio;

impl QueueOrder for HighestResponseRatio {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        Rank::new(0, -((now - job.submit) / job.estimate))
    }

    fn changes_with_time(&self) -> bool {
        true
    }
}

pub(crate) fn order(index: usize) -> Box<dyn QueueOrder> {
    match index {
        0 => Box::new(ArrivalOrder),
        1 => Box::new(ShortestFirst),
        2 => Box::new(PriorityBackfill::default()),
        3 => Box::new(PBackfill::default()),
        4 => Box::new(KBackfill::default()),
        5 => Box::new(Wfp3),
        6 => Box::new(Unicep),
        _ => Box::new(HighestResponseRatio),
    }
}

pub(crate) fn any_mode() -> impl Strategy<Value = Backfill> {
    prop::sample::select(&MODES[..])
}

pub(crate) fn any_ageing() -> impl Strategy<Value = Option<Span>> {
    prop::option::of((0..40_i64).prop_map(Span::from_secs))
}

/// Jobs in order of arrival. The numbers are small, so that events often coincide; estimates are
/// often exact, and sometimes too short.
pub(crate) fn any_jobs(most: usize) -> impl Strategy<Value = Vec<Job>> {
    let job = (-3..6_i64, 1..12_i64, -6..15_i64, 1..=PROCESSORS, 1..4_u32);
    prop::collection::vec(job, 1..most).prop_map(|rows| {
        let mut submit = Time::ZERO;
        let job = |(id, (gap, run, slack, width, priority)): (u64, (i64, i64, i64, u32, u32))| {
            submit += Span::from_secs(gap.max(0));
            let estimate = match slack {
                -6 => (run / 2).max(1),
                _ => run + slack.max(0),
            };
            Job::new(JobId(id), submit, Span::from_secs(run))
                .with_estimate(Span::from_secs(estimate))
                .with_width(width)
                .with_priority(priority)
        };
        (0..).zip(rows).map(job).collect()
    })
}
