//! Power, and moving jobs within their deadlines.

#[expect(dead_code, reason = "the naive twin is for the other properties")]
mod common;

use std::sync::Arc;

use cloud_types::{Job, JobId, Span, Time, Watts};
use common::{ORDERS, PROCESSORS, any_jobs, any_mode, config, order};
use job_sched::power_model::{Formula, Shape, Signal, Tariff};
use job_sched::{
    Backfill, Measurement, OwnedReplay, OwnedSchedule, Policy, PoolPower, Shifting, Simulate, Terms,
};
use proptest::prelude::*;

fn hour(hour: i64) -> Time {
    Time::from_hours(hour)
}

fn hourly(values: &[f64]) -> Signal {
    Signal::new(Tariff::series((0..).map(hour).zip(values.iter().copied())).unwrap())
}

fn terms(deadline: Option<Time>, interruptible: bool) -> Terms {
    let mut terms = Terms::default();
    (terms.deadline, terms.interruptible) = (deadline, interruptible);
    terms
}

fn replay(jobs: &[Job], processors: u32, policy: Policy) -> OwnedReplay {
    OwnedReplay::new(Arc::new(jobs.to_vec()), processors, policy).unwrap()
}

fn run(replay: OwnedReplay, shifting: Option<Shifting>) -> OwnedSchedule {
    let replay = shifting
        .into_iter()
        .try_fold(replay, OwnedReplay::with_shifting);
    let Ok(schedule) = replay.unwrap().finish();
    schedule
}

/// From each job's arrival, length, deadline and whether it may pause: the job and the hours of
/// each slice, on one processor.
fn slices(rows: &[(i64, i64, Option<i64>, bool)], grid: &[f64]) -> Vec<(usize, i64, i64)> {
    let jobs = (rows.iter()).map(|row| Job::new(JobId(0), hour(row.0), Span::from_hours(row.1)));
    let all = rows.iter().map(|row| terms(row.2.map(hour), row.3));
    let replay = replay(&Vec::from_iter(jobs), 1, Policy::default());
    let done = run(replay, Some(Shifting::new(hourly(grid), all.collect())));
    let hours = |time: Time| time.as_secs() / 3600;
    let schedule = done.schedule();
    Vec::from_iter((schedule.slices()).map(|it| (it.job, hours(it.start), hours(it.end))))
}

#[test]
fn a_job_is_delayed_or_paused_for_the_cleanest_hours() {
    let grid = [500.0, 400.0, 100.0, 900.0, 200.0, 900.0];
    assert_eq!(slices(&[(0, 2, Some(6), false)], &grid), [(0, 1, 3)]);
    assert_eq!(
        slices(&[(0, 2, Some(6), true)], &grid),
        [(0, 2, 3), (0, 4, 5)]
    );
    assert_eq!(slices(&[(0, 2, None, true)], &grid), [(0, 0, 2)]);
}

#[test]
fn held_jobs_make_way_for_one_that_cannot_wait() {
    let grid = [500.0, 400.0, 100.0, 200.0, 300.0, 900.0];
    let held = (0, 1, Some(6), false);
    assert_eq!(slices(&[held, held], &grid), [(0, 2, 3), (1, 3, 4)]);
    assert_eq!(
        slices(&[held, held, (1, 2, None, false)], &grid),
        [(2, 1, 3), (1, 3, 4), (0, 4, 5)]
    );
}

#[test]
fn held_jobs_are_brought_forward_once_a_job_queues() {
    let grid = [500.0, 500.0, 500.0, 500.0, 500.0, 500.0, 100.0, 900.0];
    let rows = [
        (0, 1, Some(8), false),
        (1, 2, None, false),
        (2, 1, None, false),
    ];
    assert_eq!(slices(&rows, &grid), [(1, 1, 3), (0, 3, 4), (2, 4, 5)]);
}

/// The first job's estimate fills both clean hours, but it needs only one.
#[test]
fn clean_hours_that_a_job_leaves_unused_go_to_a_held_one() {
    let job = Job::new(JobId(0), hour(0), Span::from_hours(1));
    let jobs = [job.with_estimate(Span::from_hours(2)), job];
    let grid = hourly(&[500.0, 100.0, 100.0, 900.0, 300.0, 900.0]);
    let shifting = Shifting::new(grid, [terms(Some(hour(6)), false); 2].into());
    let done = run(replay(&jobs, 1, Policy::default()), Some(shifting));
    let starts = Vec::from_iter(done.schedule().completions().map(|it| it.start));
    assert_eq!(starts, [hour(1), hour(2)]);
}

#[test]
fn busy_processors_fill_the_hosts_in_order() {
    let curve =
        |shape, idle, peak| Arc::new(Formula::new(shape, Watts(idle), Watts(peak)).unwrap());
    let pool = PoolPower::default()
        .with_hosts(2, 4, curve(Shape::Square, 100.0, 260.0))
        .with_hosts(1, 2, curve(Shape::Linear, 50.0, 250.0));
    let watts = |pool: &PoolPower| [0, 1, 4, 6, 9, 10].map(|busy| pool.power(busy).0);
    assert_eq!(watts(&pool), [250.0, 260.0, 410.0, 450.0, 670.0, 770.0]);
    let most = [259.0, 450.0, 1e6].map(|cap| pool.most_busy(10, Watts(cap)));
    assert_eq!((most, pool.per_processor()), ([0, 6, 10], Watts(100.0)));
    let pool = pool.with_empty_hosts_off(true);
    assert_eq!(watts(&pool), [0.0, 110.0, 260.0, 400.0, 670.0, 770.0]);
}

/// Jobs whose seconds have become half hours, most of them with some slack.
fn workloads() -> impl Strategy<Value = (Vec<Job>, Arc<[Terms]>)> {
    let slacks = (prop::option::weighted(0.8, 0..60_i64), any::<bool>());
    (any_jobs(40), prop::collection::vec(slacks, 40), 1..5_i64).prop_map(
        |(mut jobs, slacks, gap)| {
            let mut all = Vec::new();
            for (job, (slack, pauses)) in jobs.iter_mut().zip(slacks) {
                job.submit = Time::ZERO + (job.submit - Time::ZERO) * 1800 * gap;
                (job.run, job.estimate) = (job.run * 1800, job.estimate * 1800);
                let due = |slack| job.submit + job.estimate + Span::from_mins(30 * slack);
                all.push(terms(slack.map(due), pauses));
            }
            (jobs, all.into())
        },
    )
}

fn signals() -> impl Strategy<Value = Signal> {
    let daily = |values: Vec<f64>| {
        hourly(&values)
            .tariff()
            .clone()
            .repeating(Span::from_days(1))
    };
    prop::collection::vec(10.0..900.0, 24).prop_map(move |it| Signal::new(daily(it).unwrap()))
}

/// With one kilowatt for each busy processor.
fn grams(done: &OwnedSchedule, signal: &Signal) -> f64 {
    let curve = Formula::new(Shape::Linear, Watts(0.0), Watts(1000.0)).unwrap();
    let schedule = done.schedule();
    let pool = PoolPower::default().with_hosts(schedule.processors(), 1, Arc::new(curve));
    let draw = pool.draw(&schedule, Time::ZERO..hour(10_000));
    draw.map(|(it, power)| power.0 / 1000.0 * signal.tariff().per_kilowatt(it.start, it.end))
        .sum()
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn all_work_is_done_within_the_machine_and_a_held_job_meets_its_deadline(
        (jobs, terms) in workloads(), signal in signals(), error in 0.0..0.5_f64,
        index in 0..ORDERS, mode in any_mode(), stop in 0..100_i64,
    ) {
        let stops = [hour(stop)..hour(stop + 5)];
        let policy = Policy::new(order(index)).with_backfill(mode);
        let shifting = Shifting::new(signal.with_error(error, 1).unwrap(), terms.clone());
        let replay = replay(&jobs, PROCESSORS + 4, policy).with_maintenance(&stops, Span::MAX)
            .with_most_busy(PROCESSORS + 2)?.with_shifting(shifting)?;
        let owned = run(replay, None);
        let schedule = owned.schedule();
        let slices = Vec::from_iter(schedule.slices());
        for slice in &slices {
            let beside = slices.iter().filter(|it| (it.start..it.end).contains(&slice.start));
            prop_assert!(beside.map(|it| jobs[it.job].width).sum::<u32>() <= PROCESSORS + 2);
            prop_assert!(slice.end <= stops[0].start || slice.start >= stops[0].end);
        }
        for (position, done) in schedule.completions().enumerate() {
            let own = Vec::from_iter(slices.iter().filter(|it| it.job == position));
            prop_assert_eq!(own.iter().map(|it| it.end - it.start).sum::<Span>(), done.run);
            prop_assert!(done.start >= done.job.submit);
            prop_assert!(own.len() == 1 || terms[position].interruptible);
            if own.len() > 1 || (owned.was_booked(position) && done.wait() > Span::ZERO) {
                prop_assert!(Some(done.end) <= terms[position].deadline);
            }
        }
    }

    #[test]
    fn with_no_deadline_the_schedule_is_that_of_the_policy_alone(
        (jobs, _) in workloads(), signal in signals(), index in 0..ORDERS, mode in any_mode(),
    ) {
        let [plain, shifted] = [None, Some(Shifting::new(signal, Arc::new([])))].map(|shifting| {
            let policy = Policy::new(order(index)).with_backfill(mode);
            let done = run(replay(&jobs, PROCESSORS + 4, policy), shifting);
            Vec::from_iter(done.schedule().completions().map(|it| (it.start, it.end)))
        });
        prop_assert_eq!(plain, shifted);
    }

    #[test]
    fn with_enough_processors_the_saving_is_the_bound(
        (mut jobs, terms) in workloads(), signal in signals(), interrupts: bool,
    ) {
        jobs.iter_mut().for_each(|job| job.run = job.estimate);
        let mut shifting = Shifting::new(signal.clone(), terms);
        shifting.interrupts = interrupts;
        let bound = shifting.saving_bound(&jobs, Measurement::default());
        let [plain, shifted] = [None, Some(shifting)]
            .map(|shifting| grams(&run(replay(&jobs, 400, Policy::default()), shifting), &signal));
        prop_assert!((plain - shifted - bound).abs() < 1e-6 * plain);
    }

    #[test]
    fn on_a_full_machine_shifting_misses_no_deadline_of_jobs_that_come_together(
        (mut jobs, _) in workloads(), signal in signals(), index in 0..ORDERS,
        slacks in prop::collection::vec((0..400_i64, any::<bool>()), 40),
    ) {
        jobs.iter_mut().for_each(|job| job.submit = Time::ZERO);
        let policy = || Policy::new(order(index)).with_backfill(Backfill::Easy);
        let plain = run(replay(&jobs, PROCESSORS, policy()), None);
        let due = plain.schedule().completions().zip(slacks)
            .map(|(done, (slack, pauses))| terms(Some(done.end + Span::from_hours(slack)), pauses))
            .collect::<Arc<[Terms]>>();
        let shifted = run(replay(&jobs, PROCESSORS, policy()), Some(Shifting::new(signal, due.clone())));
        for (done, terms) in shifted.schedule().completions().zip(&*due) {
            prop_assert!(Some(done.end) <= terms.deadline);
        }
    }
}
