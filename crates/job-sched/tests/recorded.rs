//! Recorded waits against a count of every second, and replays that stop for maintenance.

use std::sync::Arc;

use job_sched::cloud_types::{Job, JobId, Span, Time};
use job_sched::{
    Backfill, Delay, OwnedReplay, Policy, RecordedJob, RecordedWaits, Simulate, Synthetic,
};
use sim_core::Streams;

const PROCESSORS: u32 = 8;

/// The minutes of each kind of waiting, and of outage, from jobs of whole minutes.
fn naive(jobs: &[(Job, Span)]) -> ([f64; 4], usize) {
    let minute = |time: Time| (time - Time::ZERO).as_secs() as usize / 60;
    let (mut busy, mut waiting) = (vec![0; 3000], vec![false; 3000]);
    for (job, wait) in jobs {
        let start = job.submit + *wait;
        waiting[minute(job.submit)..minute(start)].fill(true);
        busy[minute(start)..minute(start + job.run)]
            .iter_mut()
            .for_each(|busy| *busy += job.width);
    }
    let idle = Vec::from_iter(
        busy.iter()
            .zip(waiting)
            .map(|(&busy, waits)| busy == 0 && waits),
    );
    let stretches = idle.chunk_by(|a, b| a == b);
    let out =
        Vec::from_iter(stretches.flat_map(|it| it.iter().map(|&idle| idle && it.len() >= 30)));
    let mut minutes = [0.0; 4];
    for (job, wait) in jobs {
        let (start, fits) = (minute(job.submit + *wait), |at: usize| {
            busy[at] + job.width <= PROCESSORS
        });
        for (at, &is_out) in out.iter().enumerate().take(start).skip(minute(job.submit)) {
            // From within a minute, the job would reach into the one after its last.
            let end = start.min(at + minute(Time::ZERO + job.run) + 1);
            let kinds = [is_out, !fits(at), !(at..end).all(fits), true];
            minutes[kinds.iter().position(|&is| is).unwrap()] += 1.0;
        }
    }
    (minutes, out.iter().filter(|&&is| is).count())
}

#[test]
fn the_shares_are_those_of_every_minute() {
    let mut seen = [false; 4];
    for seed in 0..40 {
        let mut random = Streams::new(seed).stream("jobs", 0);
        let mut draw = |most| Span::from_mins(random.below(most) as i64);
        let mut job = |id| {
            let job = Job::new(
                JobId(id),
                Time::ZERO + draw(1500),
                draw(90) + Span::from_mins(1),
            );
            (job.with_width(1 + id as u32 % 6), draw(200))
        };
        let mut jobs: Vec<_> = (0..10 + seed).map(&mut job).collect();
        jobs.sort_by_key(|(job, _)| job.submit);
        let recorded = jobs
            .iter()
            .map(|(job, wait)| RecordedJob::new(job, *wait, None));
        let waits = RecordedWaits::explain(recorded.enumerate(), PROCESSORS, Time::ZERO).unwrap();
        let (minutes, out) = naive(&jobs);
        let kinds = [Delay::Outage, Delay::Full, Delay::BriefRoom, Delay::Policy];
        for (index, delay) in kinds.into_iter().enumerate() {
            let share = minutes[index] / minutes.iter().sum::<f64>();
            assert!(
                (waits.share(delay) - share).abs() < 0.005,
                "seed {seed}: {delay:?}"
            );
            seen[index] |= share > 0.05;
        }
        let outages: Span = waits.outages().iter().map(|it| it.end - it.start).sum();
        assert_eq!(outages, Span::from_mins(out as i64));
    }
    assert_eq!(seen, [true; 4]);
}

#[test]
fn no_job_runs_into_maintenance_and_all_run() {
    let hours = |hours| Time::ZERO + Span::from_hours(hours);
    let windows = [
        hours(30)..hours(33),
        hours(10)..hours(14),
        hours(13)..hours(16),
        hours(17)..hours(18),
    ];
    let jobs = Arc::new(
        Synthetic::new(300, PROCESSORS)
            .with_load(0.8)
            .generate(1)
            .unwrap(),
    );
    for backfill in [
        Backfill::None,
        Backfill::Easy,
        Backfill::EasySjbf,
        Backfill::Conservative,
    ] {
        let replay = OwnedReplay::new(
            jobs.clone(),
            PROCESSORS,
            Policy::default().with_backfill(backfill),
        );
        let Ok(done) = replay
            .unwrap()
            .with_maintenance(&windows, Span::MAX)
            .finish();
        let schedule = done.schedule();
        for done in schedule.completions() {
            let limit = done.start + done.job.estimate;
            assert!(done.start >= done.job.submit && done.end == done.start + done.job.run);
            assert!(
                windows
                    .iter()
                    .all(|it| limit <= it.start || done.start >= it.end),
                "{done:?}"
            );
        }
        assert!(schedule.completions().any(|done| done.start == hours(33)));
    }
}
