use slurm_model::cloud_types::Span;
use slurm_model::*;

use crate::common::*;

fn after(others: &[(usize, After)]) -> Job {
    let dependencies = others
        .iter()
        .map(|&(job, after)| Dependency::new(job, after));
    job(0, 5, Shape::tasks(1)).with(|it| it.dependencies = dependencies.collect())
}

#[test]
fn dependencies_move_with_the_schedule() {
    let jobs = [
        job(0, 10, whole(1)),
        job(0, 10, whole(1)),
        after(&[(1, After::Ok)]),
        after(&[(1, After::Start)]).with(|it| it.dependencies[0].delay = Span::from_mins(2)),
        after(&[(0, After::Any), (2, After::Any)]),
        after(&[(0, After::Any), (2, After::Any)]).with(|it| it.any_dependency = true),
    ];
    let eligible = |nodes| {
        let records = run(&site(nodes), &jobs).jobs.into_iter().skip(2);
        records.map(|it| it.eligible.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(eligible(3), [10, 2, 15, 10].map(at));
    assert_eq!(eligible(1), [20, 12, 25, 10].map(at));
}

#[test]
fn a_dependency_that_cannot_be_met_is_given_as_the_reason() {
    let jobs = [
        job(0, 10, whole(1)).with(|it| it.fails = true),
        after(&[(0, After::NotOk)]),
        after(&[(0, After::Ok)]),
        after(&[(2, After::Ok)]),
        after(&[(4, After::Any)]),
    ];
    let schedule = run(&site(1), &jobs);
    let doomed = Some(Never::Dependency);
    assert_eq!(
        [1, 2, 3, 4].map(|job| never(&schedule, job)),
        [None, doomed, doomed, doomed]
    );
}

#[test]
fn an_array_keeps_to_its_throttle_and_blocks_nobody() {
    let task =
        job(0, 10, Shape::tasks(1)).with(|it| it.request.array = Some(Array::new(7, Some(2))));
    let jobs = vec![task; 5].with(|it| it.push(job(1, 60, Shape::tasks(6))));
    let schedule = run(&site(1), &jobs);
    assert_eq!(starts(&schedule), [0, 0, 10, 10, 20, 1]);
    assert_eq!(schedule.jobs[4].eligible, Some(at(20)));
}

#[test]
fn a_job_waits_for_its_begin_time_and_may_be_cancelled() {
    let jobs = [
        job(0, 10, whole(1)).with(|it| it.begin = Some(at(30))),
        job(1, 10, whole(1)),
        job(2, 10, whole(1)).with(|it| it.cancel = Some(at(5))),
    ];
    let schedule = run(&site(1), &jobs);
    assert_eq!(schedule.jobs[0].run.as_ref().unwrap().start, at(30));
    assert_eq!(never(&schedule, 2), Some(Never::Cancelled));
    assert_eq!(waits(&schedule, 2), [(Reason::Resources, 3)]);
}

#[test]
fn the_caller_can_put_a_job_off() {
    let replay = Replay::new(&site(1), [0, 0].map(|at| job(at, 10, whole(1))), 1).unwrap();
    let replay = replay.with_deferral(|job, _, now| if job == 0 { at(4) } else { now });
    let schedule = replay.finish().unwrap();
    assert_eq!(starts(&schedule), [10, 0]);
    assert_eq!(
        waits(&schedule, 0),
        [(Reason::Deferred, 4), (Reason::Resources, 6)]
    );
}
