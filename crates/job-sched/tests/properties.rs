//! What holds of every replay.

mod common;
mod decisions;
mod depth;
mod growth;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use cloud_types::{Job, JobId, Span, Time};
use common::{MODES, ORDERS, PROCESSORS, any_ageing, any_jobs, any_mode, config, naive, order};
use job_sched::{
    Backfill, Overrun, OwnedReplay, Policy, Replay, Schedule, ShortestFirst, Simulate, Synthetic,
};
use proptest::prelude::*;

fn policy(index: usize, backfill: Backfill, ageing: Option<Span>) -> Policy {
    let policy = Policy::new(order(index)).with_backfill(backfill);
    ageing.into_iter().fold(policy, Policy::with_ageing)
}

fn starts(schedule: &Schedule) -> Vec<Time> {
    schedule.completions().map(|done| done.start).collect()
}

/// Runs a replay, and returns every promise that the scheduler made on the way.
fn promises(jobs: &[Job], backfill: Backfill) -> (Vec<(usize, Time)>, Vec<Time>) {
    let mut replay = Replay::new(jobs, PROCESSORS, policy(0, backfill, None)).unwrap();
    let mut made = Vec::new();
    while replay.step().is_some() {
        let scheduler = replay.scheduler();
        for (position, job) in scheduler.queue().enumerate() {
            let promise = scheduler.reservation(job.id);
            let is_due_one = position == 0 || backfill == Backfill::Conservative;
            assert_eq!(promise.is_some(), is_due_one);
            made.extend(promise.map(|start| (job.id.0 as usize, start)));
        }
    }
    (made, starts(&replay.finish()))
}

/// Runs until each pause and takes one more step, then steps to the end.
fn paused<S>(mut run: S, pauses: &[i64]) -> S::Output
where
    S: Simulate<Time = Time, Error = Infallible> + Send,
{
    let mut progress = 0.0;
    for pause in pauses.iter().map(|&secs| Time::from_secs(secs)) {
        let Ok(()) = run.run_until(pause);
        let next = run.next_time();
        assert!(next.is_none_or(|next| next > pause));
        assert_eq!(run.step(), Ok(next));
        assert!(next.is_none_or(|next| next == run.now()));
        assert!(run.progress().unwrap() >= progress);
        progress = run.progress().unwrap();
    }
    while let Ok(Some(_)) = run.step() {}
    assert_eq!(run.progress(), Some(1.0));
    let Ok(output) = run.finish();
    output
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn agrees_with_the_naive_twin(
        jobs in any_jobs(40), index in 0..ORDERS, backfill in any_mode(), ageing in any_ageing(),
    ) {
        let replay = Replay::new(&jobs, PROCESSORS, policy(index, backfill, ageing)).unwrap();
        let expected = naive::starts(&jobs, PROCESSORS, order(index), backfill, ageing);
        prop_assert_eq!(starts(&replay.finish()), expected);
    }

    #[test]
    fn each_job_gets_its_work_after_it_arrives_on_processors_that_exist(
        jobs in any_jobs(40), index in 0..ORDERS, backfill in any_mode(), ageing in any_ageing(),
        may_overrun: bool, quantum in prop::option::of(1..6_i64),
    ) {
        let overrun = if may_overrun { Overrun::Allow } else { Overrun::Kill };
        let policy = policy(index, backfill, ageing).with_overrun(overrun);
        let schedule = match quantum {
            Some(quantum) => Replay::sliced(&jobs, PROCESSORS, policy, Span::from_secs(quantum)),
            None => Replay::new(&jobs, PROCESSORS, policy),
        };
        let schedule = schedule.unwrap().finish();
        let mut done = vec![Span::ZERO; jobs.len()];
        let mut ready: Vec<Time> = jobs.iter().map(|job| job.submit).collect();
        for slice in schedule.slices() {
            prop_assert!(slice.start >= ready[slice.job]);
            ready[slice.job] = slice.end;
            done[slice.job] += slice.end - slice.start;
            let others = schedule.slices().filter(|s| (s.start..s.end).contains(&slice.start));
            prop_assert!(others.map(|s| jobs[s.job].width).sum::<u32>() <= PROCESSORS);
        }
        for (position, completion) in schedule.completions().enumerate() {
            let job = jobs[position];
            let work = if may_overrun { job.run } else { job.run.min(job.estimate) };
            prop_assert_eq!((done[position], completion.run), (work, work));
            prop_assert_eq!(completion.end, ready[position]);
        }
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn easy_never_delays_the_head_and_conservative_delays_nobody(jobs in any_jobs(40)) {
        for backfill in [Backfill::Easy, Backfill::EasySjbf, Backfill::Conservative] {
            let (made, starts) = promises(&jobs, backfill);
            for (job, promised) in made {
                prop_assert!(starts[job] <= promised, "{backfill:?} delayed job {job}");
            }
        }
    }

    #[test]
    fn no_order_of_a_batch_waits_less_than_shortest_first(
        bursts in prop::collection::vec(1..30_i64, 1..12).prop_shuffle(), backfill in any_mode(),
    ) {
        let job = |(id, &burst)| Job::new(JobId(id), Time::ZERO, Span::from_secs(burst));
        let jobs: Vec<Job> = (0..).zip(&bursts).map(job).collect();
        let policy = Policy::new(ShortestFirst).with_backfill(backfill);
        let wait = Replay::new(&jobs, 1, policy).unwrap().finish().summary().unwrap().wait;
        // The least total wait of any order, by trying each job last in each subset.
        let mut least = vec![0; 1 << bursts.len()];
        for subset in 1..least.len() {
            let members = (0..bursts.len()).filter(|job| subset >> job & 1 == 1);
            let total: i64 = members.clone().map(|job| bursts[job]).sum();
            let with_last = |job: usize| least[subset ^ 1 << job] + total - bursts[job];
            least[subset] = members.map(with_last).min().unwrap();
        }
        prop_assert_eq!(wait.total_s, least[least.len() - 1] as f64);
    }

    #[test]
    fn an_aged_job_is_overtaken_only_by_backfilling(
        jobs in any_jobs(40), index in 0..ORDERS, backfill in any_mode(), ageing in 0..30_i64,
    ) {
        let ageing = Span::from_secs(ageing);
        let mut replay = Replay::new(&jobs, PROCESSORS, policy(index, backfill, Some(ageing))).unwrap();
        // Once a job is old enough to be ahead of all later ones, and has a promise, no later job
        // that passes it may break that promise.
        let mut made = Vec::new();
        while let Some(now) = replay.step() {
            let scheduler = replay.scheduler();
            let queue: Vec<_> = scheduler.queue().collect();
            for (position, job) in queue.iter().enumerate() {
                if now - job.submit >= ageing {
                    prop_assert!(queue[..position].iter().all(|ahead| ahead.id < job.id));
                    made.extend(scheduler.reservation(job.id).map(|at| (job.id.0 as usize, at)));
                }
            }
        }
        let starts = starts(&replay.finish());
        prop_assert!(made.iter().all(|&(job, promised)| starts[job] <= promised));
        if backfill == Backfill::None {
            for (position, job) in jobs.iter().enumerate() {
                let aged_and_waiting = job.submit + ageing..starts[position];
                prop_assert!(!starts[position..].iter().any(|at| aged_and_waiting.contains(at)));
            }
        }
    }

    #[test]
    fn stepping_changes_nothing(
        jobs in any_jobs(30), index in 0..ORDERS, backfill in any_mode(), stride in 1..20_i64,
    ) {
        let replay = || Replay::new(&jobs, PROCESSORS, policy(index, backfill, None)).unwrap();
        let mut stepped = replay();
        for stop in (0..10).map(|count| Time::from_secs(count * stride)) {
            stepped.run_until(stop);
            prop_assert_eq!(stepped.now(), stop);
        }
        prop_assert_eq!(stepped.finish(), replay().finish());
    }

    #[test]
    fn borrowed_and_owned_replays_agree_wherever_they_pause(
        jobs in any_jobs(30), index in 0..ORDERS, backfill in any_mode(), may_overrun: bool,
        quantum in prop::option::of((1..6_i64).prop_map(Span::from_secs)),
        pauses in prop::collection::vec(0..150_i64, 0..10),
    ) {
        let overrun = if may_overrun { Overrun::Allow } else { Overrun::Kill };
        let policy = || policy(index, backfill, None).with_overrun(overrun);
        let jobs = Arc::new(jobs);
        let borrowed = || match quantum {
            Some(quantum) => Replay::sliced(&jobs, PROCESSORS, policy(), quantum),
            None => Replay::new(&jobs, PROCESSORS, policy()),
        };
        let owned = match quantum {
            Some(quantum) => OwnedReplay::sliced(jobs.clone(), PROCESSORS, policy(), quantum),
            None => OwnedReplay::new(jobs.clone(), PROCESSORS, policy()),
        };
        let whole = borrowed().unwrap().finish();
        prop_assert_eq!(&paused(borrowed().unwrap(), &pauses), &whole);
        let owned = paused(owned.unwrap(), &pauses);
        let first = owned.schedule().completions().next().unwrap();
        prop_assert!(std::ptr::eq(first.job, &jobs[0]), "the jobs were copied");
        prop_assert_eq!(owned.schedule(), whole);
    }

    #[test]
    fn tiles_cover_each_job_and_never_overlap(jobs in any_jobs(30), backfill in any_mode()) {
        let schedule = Replay::new(&jobs, PROCESSORS, policy(0, backfill, None)).unwrap().finish();
        let mut widths = vec![0; jobs.len()];
        let mut taken = BTreeSet::new();
        for tile in schedule.tiles(Time::ZERO..Time::MAX) {
            for processor in tile.processors {
                widths[tile.slice.job] += 1;
                let mut seconds = tile.slice.start.as_secs()..tile.slice.end.as_secs();
                prop_assert!(processor < PROCESSORS && seconds.all(|s| taken.insert((processor, s))));
            }
        }
        prop_assert!(jobs.iter().map(|job| job.width).eq(widths));
    }

    #[test]
    fn the_timeline_adds_up_to_the_summary(jobs in any_jobs(30), periods in 1..50_usize) {
        let policy = policy(0, Backfill::Easy, None);
        let schedule = Replay::sliced(&jobs, PROCESSORS, policy, Span::from_secs(3)).unwrap().finish();
        let summary = schedule.summary().unwrap();
        let (mut waited, mut used) = (0.0, 0.0);
        for period in schedule.timeline(periods) {
            let seconds = (period.end - period.start).as_secs_f64();
            waited += period.waiting * seconds;
            used += period.utilisation * seconds / summary.makespan.as_secs_f64();
        }
        prop_assert!((waited - summary.wait.total_s).abs() < 1e-6);
        prop_assert!((used - summary.utilisation).abs() < 1e-9);
    }
}

/// Hundreds of jobs wait and run, so the lists that hold them have many blocks.
#[test]
fn agrees_with_the_naive_twin_on_an_overloaded_machine() {
    let wide = Synthetic::new(900, 64).with_load(4.0).generate(1).unwrap();
    let narrow = wide.iter().map(|job| job.with_width(1 + job.width % 3));
    let narrow: Vec<Job> = narrow
        .map(|job| Job::new(job.id, Time::ZERO, job.run).with_width(job.width))
        .collect();
    for backfill in MODES {
        let count = if backfill == Backfill::Conservative {
            150
        } else {
            900
        };
        for (jobs, processors) in [(&wide[..count], 64), (&narrow[..count], count as u32 / 2)] {
            for (index, ageing) in [(0, None), (4, Some(Span::from_hours(20))), (5, None)] {
                let replay = Replay::new(jobs, processors, policy(index, backfill, ageing));
                let expected = naive::starts(jobs, processors, order(index), backfill, ageing);
                assert_eq!(starts(&replay.unwrap().finish()), expected, "{backfill:?}");
            }
        }
    }
}
