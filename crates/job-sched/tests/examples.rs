//! The paper's ten jobs, and small cases worked out by hand.

use cloud_types::{Job, JobId, Span, Time};
use job_sched::{
    ArrivalOrder, Backfill, Classes, Error, KBackfill, Measurement, PBackfill, Policy,
    PriorityBackfill, QueueOrder, Rank, Replay, Schedule, ShortestFirst, Spread, Synthetic,
    paper_jobs,
};

fn letters_and_mean_wait(schedule: &Schedule) -> (String, f64) {
    let mut slices: Vec<_> = schedule.slices().collect();
    slices.sort_by_key(|slice| slice.start);
    let letters = slices.iter().map(|s| char::from(b'A' + s.job as u8));
    let summary = schedule.summary().unwrap();
    assert_eq!(
        (summary.makespan, summary.utilisation),
        (Span::from_secs(48), 1.0)
    );
    assert_eq!(summary.throughput_per_hour, 750.0);
    (letters.collect(), summary.wait.mean_s)
}

#[track_caller]
fn check(order: impl QueueOrder + Clone + 'static, letters: &str, mean_wait: f64) {
    let jobs = paper_jobs();
    // On one processor there is nothing to backfill.
    for backfill in [
        Backfill::None,
        Backfill::Easy,
        Backfill::EasySjbf,
        Backfill::Conservative,
    ] {
        let policy = Policy::new(order.clone()).with_backfill(backfill);
        let schedule = Replay::new(&jobs, 1, policy).unwrap().finish();
        assert_eq!(
            letters_and_mean_wait(&schedule),
            (letters.to_owned(), mean_wait)
        );
    }
}

#[test]
fn the_papers_orders() {
    check(ArrivalOrder, "ABCDEFGHIJ", 21.7);
    check(ShortestFirst, "FJCHDABGEI", 13.0);
    check(PriorityBackfill::default(), "ACFJBDEGHI", 16.4);
    check(PBackfill::default(), "CFJAGBEIDH", 17.3);
    check(KBackfill::default(), "FJCAGBEIDH", 17.1);
}

#[test]
fn the_papers_round_robin() {
    let jobs = paper_jobs();
    let replay = Replay::sliced(&jobs, 1, Policy::default(), Span::from_secs(4));
    let found = letters_and_mean_wait(&replay.unwrap().finish());
    assert_eq!(found, ("ABCDEFGHIJABEGIEI".to_owned(), 25.3));
}

#[test]
fn a_slice_is_expected_to_last_what_is_left_of_the_job() {
    // After its first slice of 4 s, job 0 has 1 s left, and so is shorter than job 1's slice.
    let jobs = [5, 8].map(|burst| Job::new(JobId(0), Time::ZERO, Span::from_secs(burst)));
    let replay = Replay::sliced(&jobs, 1, Policy::new(ShortestFirst), Span::from_secs(4));
    let order: Vec<usize> = replay.unwrap().finish().slices().map(|s| s.job).collect();
    assert_eq!(order, [0, 0, 1, 1]);
}

#[test]
fn classes_can_be_served_in_any_sequence() {
    check(
        KBackfill::new(Classes::new([4, 1, 2, 3])),
        "HDCFJAGBEI",
        14.6,
    );
    check(PBackfill::new(Classes::new([3])), "BEICFJAGDH", 25.0);
}

#[test]
fn each_class_has_its_own_summary() {
    let jobs = paper_jobs();
    let replay = Replay::new(&jobs, 1, Policy::new(KBackfill::default()));
    let classes = replay.unwrap().finish().by_priority();
    let rows = classes
        .iter()
        .map(|(&class, s)| (class, s.jobs, s.wait.mean_s, s.turnaround.max.as_secs()));
    let expected = [
        (1, 3, 1.0, 4),
        (2, 2, 6.5, 16),
        (3, 3, 23.0, 41),
        (4, 2, 43.0, 48),
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

fn job(id: u64, width: u32, run_s: i64) -> Job {
    Job::new(JobId(id), Time::ZERO, Span::from_secs(run_s)).with_width(width)
}

/// Of four processors, job 0 holds three until 10. Job 3 fits beside it and beside job 1, the
/// head, but would hold up job 2, which needs them all. Job 4 is short enough to harm nobody.
#[test]
fn the_modes_differ_in_whom_they_protect() {
    let jobs = [
        job(0, 3, 10),
        job(1, 2, 10),
        job(2, 4, 10),
        job(3, 1, 25),
        job(4, 1, 5),
    ];
    let starts = |backfill| {
        let replay = Replay::new(&jobs, 4, Policy::default().with_backfill(backfill));
        let schedule = replay.unwrap().finish();
        schedule
            .completions()
            .map(|done| done.start.as_secs())
            .collect::<Vec<_>>()
    };
    assert_eq!(starts(Backfill::None), [0, 10, 20, 30, 30]);
    assert_eq!(starts(Backfill::Easy), [0, 10, 25, 0, 10]);
    assert_eq!(starts(Backfill::Conservative), [0, 10, 20, 30, 0]);
}

#[test]
fn a_job_is_killed_at_its_estimate() {
    let jobs = [
        job(0, 1, 100).with_estimate(Span::from_secs(20)),
        job(1, 1, 5),
    ];
    let summary = Replay::new(&jobs, 1, Policy::default())
        .unwrap()
        .finish()
        .summary()
        .unwrap();
    assert_eq!((summary.killed, summary.makespan), (1, Span::from_secs(25)));
    // The second job takes 25 s, against a run that counts as 10 s.
    assert_eq!(summary.mean_bounded_slowdown, (1.0 + 2.5) / 2.0);
}

#[test]
fn percentiles_are_values_that_occurred() {
    let mut spans: Vec<Span> = (1..=200).rev().map(Span::from_secs).collect();
    let spread = Spread::of(&mut spans).unwrap();
    let found = [spread.p50, spread.p90, spread.p95, spread.p99, spread.max];
    assert_eq!(found.map(Span::as_secs), [100, 180, 190, 198, 200]);
    assert_eq!(Spread::of(&mut []), None);
}

#[test]
fn ranks_sort_as_their_scores_do() {
    let scores = [
        f64::NEG_INFINITY,
        -2.0,
        -1e-300,
        0.0,
        1.5,
        f64::INFINITY,
        f64::NAN,
    ];
    assert!(
        scores
            .map(|score| Rank::new(0, score))
            .is_sorted_by(|a, b| a < b)
    );
    assert_eq!(Rank::new(0, -0.0), Rank::new(0, 0.0));
    assert!(Rank::new(0, f64::NAN) < Rank::new(1, f64::NEG_INFINITY));
}

#[test]
fn a_synthetic_workload_offers_the_load_asked_for() {
    for processors in [1, 100] {
        let jobs = Synthetic::new(20_000, processors)
            .with_load(0.5)
            .generate(3)
            .unwrap();
        let replay = Replay::new(&jobs, processors, Policy::default());
        let summary = replay.unwrap().finish().summary().unwrap();
        assert!((summary.utilisation - 0.5).abs() < 0.02, "{summary:?}");
    }
    let refused = Synthetic::new(1, 1).with_load(f64::NAN).generate(0);
    assert!(matches!(
        refused,
        Err(Error::BadWorkload { what: "load", .. })
    ));
}

#[test]
fn what_could_never_run_is_refused_at_once() {
    let refusal = |jobs: &[Job], quantum_us| {
        let replay = Replay::sliced(jobs, 2, Policy::default(), Span::from_micros(quantum_us));
        replay.unwrap_err()
    };
    let early = Job::new(JobId(0), Time::from_secs(-1), Span::from_secs(1));
    assert!(matches!(
        refusal(&[job(0, 3, 1)], 1),
        Error::TooWide { width: 3, .. }
    ));
    assert!(matches!(
        refusal(&[job(0, 1, -1)], 1),
        Error::NoLength { .. }
    ));
    assert!(matches!(refusal(&[early], 1), Error::NegativeSubmit { .. }));
    assert_eq!(
        refusal(&[job(0, 1, 5_000_000_000_000); 2], 1),
        Error::TooLong
    );
    assert_eq!(refusal(&[job(0, 1, 1)], 0), Error::NoQuantum(Span::ZERO));
    assert!(matches!(
        refusal(&[job(0, 1, 3600)], 1),
        Error::TooManySlices { .. }
    ));
}

/// On two processors, job 1 runs from 0 to 100, job 2 from 10 to 30 and job 3 from 60 to 80.
#[test]
fn a_warm_up_is_run_but_not_measured() {
    let jobs = [(1, 0, 100), (2, 10, 20), (3, 60, 20)].map(|(id, submit, run)| {
        Job::new(JobId(id), Time::from_secs(submit), Span::from_secs(run)).with_priority(id as u32)
    });
    let schedule = Replay::new(&jobs, 2, Policy::default()).unwrap().finish();
    let figures = |measurement| {
        let summary = schedule.summary_of(measurement)?;
        let makespan = summary.makespan.as_secs();
        Some((
            summary.jobs,
            makespan,
            summary.utilisation,
            summary.throughput_per_hour,
        ))
    };
    let forty = Time::from_secs(40);
    assert_eq!(
        figures(Measurement::after_warm_up(forty)),
        Some((1, 40, 0.75, 90.0))
    );
    assert_eq!(
        figures(Measurement::since(forty)),
        Some((3, 60, 80.0 / 120.0, 120.0))
    );
    assert_eq!(
        figures(Measurement::after_warm_up(Time::from_secs(61))),
        None
    );
    let classes = schedule.by_priority_of(Measurement::after_warm_up(forty));
    assert_eq!(classes.into_keys().collect::<Vec<_>>(), [3]);
}
