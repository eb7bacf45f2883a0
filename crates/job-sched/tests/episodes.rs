//! What holds of a replay whose queue an agent orders.

#[expect(dead_code, reason = "the naive twin is for the replay's own tests")]
mod common;

use std::num::NonZeroUsize;
use std::sync::Arc;

use cloud_types::{Job, JobId, Span, Time};
use common::{ORDERS, PROCESSORS, any_ageing, any_jobs, any_mode, config, order};
use job_sched::{
    Backfill, Episode, F1, Overrun, OwnedReplay, OwnedSchedule, Picking, Policy, QueueOrder, Rank,
    Request, ShortestFirst, Simulate, Unicep, Wfp3,
};
use proptest::prelude::*;

const COLUMNS: usize = Episode::FEATURES.len();

#[derive(Clone, Debug)]
struct Case {
    jobs: Vec<Job>,
    order: usize,
    backfill: Backfill,
    ageing: Option<Span>,
    /// Whether jobs may overrun, are cut into slices, and meet a stop of the machine.
    extras: [bool; 3],
}

impl Case {
    fn replay(&self) -> OwnedReplay {
        let [overruns, is_sliced, stops] = self.extras;
        let policy = Policy::new(order(self.order)).with_backfill(self.backfill);
        let policy =
            (self.ageing.into_iter().fold(policy, Policy::with_ageing)).with_overrun(if overruns {
                Overrun::Allow
            } else {
                Overrun::Kill
            });
        let jobs = Arc::new(self.jobs.clone());
        let replay = match is_sliced {
            true => OwnedReplay::sliced(jobs, PROCESSORS, policy, Span::from_secs(4)),
            false => OwnedReplay::new(jobs, PROCESSORS, policy),
        };
        let stop = stops.then(|| Time::from_secs(30)..Time::from_secs(40));
        (replay.unwrap()).with_maintenance(stop.as_slice(), Span::MAX)
    }
}

fn any_case() -> impl Strategy<Value = Case> {
    let extras = [0.25; 3].map(prop::bool::weighted);
    let parts = (any_jobs(40), 0..ORDERS, any_mode(), any_ageing(), extras);
    parts.prop_map(|(jobs, order, backfill, ageing, extras)| Case {
        jobs,
        order,
        backfill,
        ageing,
        extras,
    })
}

fn picking(visible: usize, is_final: bool) -> Picking {
    let mut picking = Picking::default();
    (picking.visible, picking.is_final) = (NonZeroUsize::new(visible).unwrap(), is_final);
    picking
}

/// Plays to the end. The agent is shown the rows of the allowed actions.
fn play(episode: &mut Episode, mut agent: impl FnMut(&[[f32; COLUMNS]]) -> usize) {
    let mut rows = vec![[f32::NAN; COLUMNS]; episode.actions()];
    let mut mask = vec![false; episode.actions()];
    while !episode.is_over() {
        episode.observe(rows.as_flattened_mut(), &mut mask);
        let allowed = mask.iter().take_while(|&&is| is).count();
        assert!(rows.as_flattened().iter().all(|x| (0.0..=1.0).contains(x)));
        assert!(!mask[allowed..].contains(&true) && !episode.act(allowed));
        assert!(episode.act(agent(&rows[..allowed])));
        episode.cost(0);
    }
}

fn shortest(rows: &[[f32; COLUMNS]]) -> usize {
    let column = Episode::FEATURES.iter().position(|&it| it == "estimate");
    let estimate = |&action: &usize| rows[action][column.unwrap()].to_bits();
    (0..rows.len()).min_by_key(estimate).unwrap()
}

fn starts(done: &OwnedSchedule) -> Vec<i64> {
    let seconds = |start: Time| start.as_micros() / 1_000_000;
    Vec::from_iter(done.schedule().completions().map(|it| seconds(it.start)))
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn advice_gives_the_plain_run(case in any_case(), visible in 1..9_usize) {
        let Ok(plain) = case.replay().finish();
        let advised = Episode::new(case.replay(), picking(visible, false)).finish();
        prop_assert_eq!(advised.schedule(), plain.schedule());
    }

    /// Every job ends before its estimate, since an order has a say in what an arrival causes at the
    /// instant when an estimate runs out.
    #[test]
    fn an_agent_that_picks_the_shortest_is_that_order(jobs in any_jobs(40), backfills: bool) {
        let early = |job: &Job| job.with_estimate(job.estimate.max(job.run) + Span::from_secs(1));
        let jobs = Vec::from_iter(jobs.iter().map(early));
        let backfill = if backfills { Backfill::Easy } else { Backfill::None };
        let replay = |policy: Policy| {
            OwnedReplay::new(Arc::new(jobs.clone()), PROCESSORS, policy.with_backfill(backfill)).unwrap()
        };
        let mut episode = Episode::new(replay(Policy::default()), Picking::default());
        play(&mut episode, shortest);
        let (played, Ok(plain)) = (episode.finish(), replay(Policy::new(ShortestFirst)).finish());
        prop_assert_eq!(played.schedule(), plain.schedule());
    }

    #[test]
    fn any_picks_run_every_job_within_the_machine_and_costs_add_up(
        case in any_case(), is_final: bool, picks in prop::collection::vec(0..8_usize, 1..20),
    ) {
        let (mut episode, mut picks) = (Episode::new(case.replay(), picking(8, is_final)), picks.iter().cycle());
        play(&mut episode, |rows| picks.next().unwrap() % rows.len());
        let costs = [0, 1, 2].map(|which| episode.cost(which).unwrap());
        let done = episode.finish();
        let (schedule, summary) = (done.schedule(), done.schedule().summary().unwrap());
        for slice in schedule.slices() {
            let running = schedule.slices().filter(|other| (other.start..other.end).contains(&slice.start));
            prop_assert!(running.map(|it| case.jobs[it.job].width).sum::<u32>() <= PROCESSORS);
            prop_assert!(case.jobs[slice.job].submit <= slice.start && slice.end < Time::MAX);
        }
        let slowdowns = summary.mean_bounded_slowdown * summary.jobs as f64;
        let totals = [summary.wait.total_s / 3600.0, slowdowns, summary.makespan.as_hours_f64()];
        for (cost, total) in costs.into_iter().zip(totals) {
            prop_assert!((cost - total).abs() < 1e-9, "{cost} is not {total}");
        }
    }
}

#[test]
fn a_final_pick_is_not_passed_by_a_later_arrival() {
    let job =
        |(id, (submit, run))| Job::new(JobId(id), Time::from_secs(submit), Span::from_secs(run));
    let jobs = Arc::new(Vec::from_iter(
        (0..).zip([(0, 10), (1, 9), (2, 1)]).map(job),
    ));
    let run = |is_final| {
        let replay = OwnedReplay::new(jobs.clone(), 1, Policy::new(ShortestFirst)).unwrap();
        starts(&Episode::new(replay, picking(4, is_final)).finish())
    };
    assert_eq!((run(false), run(true)), (vec![0, 11, 10], vec![0, 10, 19]));
}

#[test]
fn the_baselines_count_the_wait_from_arrival() {
    let job = Request::new(JobId(0), Time::from_secs(100), Span::from_secs(10)).with_width(4);
    let now = Time::from_secs(120);
    assert_eq!(F1.rank(&job, now), Rank::new(0, 1.0 * 4.0 + 870.0 * 2.0));
    assert_eq!(Wfp3.rank(&job, now), Rank::new(0, -8.0 * 4.0));
    let unicep = Unicep.rank(&job, now);
    assert!(Rank::new(0, -1.0001) < unicep && unicep < Rank::new(0, -0.9999));
    assert!(Unicep.rank(&job.with_width(1), now) < Rank::new(0, -1e12));
}
