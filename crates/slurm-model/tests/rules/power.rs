use slurm_model::cloud_types::{Span, Watts};
use slurm_model::*;

use crate::common::*;

/// Nodes that draw from 100 W to 300 W, and 10 W when off.
fn powered(nodes: usize) -> Site {
    let power = NodePower::linear(Watts(100.0), Watts(300.0)).with(|it| it.off = Watts(10.0));
    site(nodes).with(|it| (it.nodes.iter_mut()).for_each(|node| node.power = Some(power.clone())))
}

#[test]
fn idle_nodes_power_down_and_a_job_waits_for_them() {
    let mut site = powered(2);
    site.power_saving = Some(PowerSaving::default().with(|it| {
        it.suspend_time = Some(Span::from_mins(10));
        (it.suspend_timeout, it.resume_time) = (Span::from_mins(1), Span::from_mins(3));
        it.excluded = vec!["n2".into()];
    }));
    let jobs = [
        job(0, 5, Shape::tasks(4)),
        job(20, 9, whole(1)),
        job(21, 5, whole(1)),
    ];
    let schedule = run(&site, &jobs);
    assert_eq!(starts(&schedule), [0, 20, 24]);
    assert_eq!(nodes(&schedule, 1), [2], "a node that is on is taken first");
    assert_eq!(waits(&schedule, 2), [(Reason::PowerUp, 3)]);
    let totals = schedule.totals(&site).into_iter();
    let draw: Vec<_> = totals
        .map(|it| (it.time.as_secs() / 60, it.power.0 as u32))
        .collect();
    let expected = [
        (0, 300),
        (5, 200),
        (15, 200),
        (16, 110),
        (20, 310),
        (21, 400),
        (24, 600),
        (29, 200),
    ];
    assert_eq!(draw, expected);
}

#[test]
fn a_job_held_by_the_cap_is_not_starved_by_smaller_ones() {
    // There are 400 W to spare, and each whole node takes 200.
    let site = powered(4).with(|it| it.power_cap = Some(Watts(800.0)));
    let jobs = [(0, 30, 1), (1, 10, 2), (2, 60, 1), (3, 20, 1)]
        .map(|(at, run, nodes)| job(at, run, whole(nodes)));
    let schedule = run(&site, &jobs);
    assert_eq!(starts(&schedule), [0, 30, 40, 3]);
    assert_eq!(waits(&schedule, 1), [(Reason::PowerCap, 29)]);
    assert_eq!(
        never(&run(&site, &[job(0, 1, whole(3))]), 0),
        Some(Never::Stuck(Reason::PowerCap))
    );
}

#[test]
fn a_cap_that_cannot_be_kept_is_refused() {
    let error = |site: Site| {
        Scheduler::new(&site.with(|it| it.power_cap = Some(Watts(150.0)))).unwrap_err()
    };
    assert!(error(powered(2)).to_string().contains("is below the 200 W"));
    assert!(error(site(1)).to_string().contains("n1 has none"));
}
