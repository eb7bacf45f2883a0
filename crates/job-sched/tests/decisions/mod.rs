//! The decision layer, driven as another simulator would drive it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use crate::common::{MODES, ORDERS, any_ageing, any_mode, config, order};
use cloud_types::{JobId, Span, Time};
use job_sched::{Backfill, Error, Overrun, Policy, Request, Scheduler};
use proptest::prelude::*;

fn request(id: u64, width: u32, estimate_s: i64) -> Request {
    Request::new(JobId(id), Time::ZERO, Span::from_secs(estimate_s)).with_width(width)
}

fn scheduler(capacity: u32, backfill: Backfill) -> Scheduler {
    let policy = Policy::default().with_backfill(backfill);
    Scheduler::new(capacity, policy.with_overrun(Overrun::Allow)).unwrap()
}

fn decide(scheduler: &mut Scheduler, now_s: i64) -> Vec<u64> {
    let started = scheduler.decide(Time::from_secs(now_s));
    started.iter().map(|job| job.0).collect()
}

#[test]
fn a_job_wider_than_the_machine_waits_aside_and_keeps_its_turn() {
    for backfill in MODES {
        let mut scheduler = scheduler(2, backfill);
        for (id, width) in [(1, 4), (2, 2), (3, 2)] {
            scheduler.submit(request(id, width, 10)).unwrap();
        }
        assert_eq!(decide(&mut scheduler, 0), [2]);
        assert_eq!((scheduler.waiting(), scheduler.running()), (2, 1));
        scheduler.finish(JobId(2)).unwrap();
        scheduler.set_capacity(4);
        assert_eq!(decide(&mut scheduler, 5), [1]);
    }
}

#[test]
fn a_job_that_outlives_its_estimate_keeps_its_processors() {
    for backfill in MODES {
        let mut scheduler = scheduler(1, backfill);
        scheduler.submit(request(1, 1, 10)).unwrap();
        scheduler.submit(request(2, 1, 10)).unwrap();
        assert_eq!(decide(&mut scheduler, 0), [1]);
        assert!(decide(&mut scheduler, 10).is_empty());
        if backfill != Backfill::None {
            assert_eq!(scheduler.reservation(JobId(2)), Some(Time::from_secs(20)));
        }
        scheduler.finish(JobId(1)).unwrap();
        assert_eq!(decide(&mut scheduler, 13), [2]);
    }
}

#[test]
fn estimates_that_pass_the_end_of_time_do_no_harm() {
    for backfill in MODES {
        let mut scheduler = scheduler(1, backfill);
        for id in 0..4 {
            scheduler.submit(request(id, 1, i64::MAX)).unwrap();
        }
        for id in 0..4 {
            assert_eq!(decide(&mut scheduler, id as i64), [id]);
            scheduler.finish(JobId(id)).unwrap();
        }
    }
}

#[test]
fn mistakes_are_refused() {
    let mut scheduler = scheduler(0, Backfill::Easy);
    let job = JobId(1);
    assert_eq!(
        scheduler.submit(request(1, 0, 1)),
        Err(Error::NoWidth { job })
    );
    assert!(matches!(
        scheduler.submit(request(1, 1, 0)),
        Err(Error::NoLength { .. })
    ));
    assert_eq!(scheduler.abort(job), Err(Error::Unknown { job }));
    scheduler.submit(request(1, 1, 1)).unwrap();
    assert_eq!(
        scheduler.submit(request(1, 1, 1)),
        Err(Error::Duplicate { job })
    );
    assert_eq!(scheduler.finish(job), Err(Error::NotRunning { job }));
    assert_eq!(scheduler.abort(job), Ok(()));
    let ageing = Span::from_secs(-1);
    let refused = Scheduler::new(1, Policy::default().with_ageing(ageing));
    assert_eq!(refused.unwrap_err(), Error::NegativeAgeing(ageing));
}

#[derive(Clone, Debug)]
pub(crate) enum Happening {
    Submit {
        width: u32,
        estimate_s: i64,
    },
    Finish(prop::sample::Index),
    Abort(prop::sample::Index),
    Resize(u32),
    /// Time passes, perhaps past the decision that the scheduler asked for.
    Decide {
        after_s: i64,
    },
}

pub(crate) fn any_happening() -> impl Strategy<Value = Happening> {
    prop_oneof![
        5 => (1..9_u32, 1..20_i64).prop_map(|(width, estimate_s)| Happening::Submit { width, estimate_s }),
        3 => any::<prop::sample::Index>().prop_map(Happening::Finish),
        1 => any::<prop::sample::Index>().prop_map(Happening::Abort),
        1 => (0..12_u32).prop_map(Happening::Resize),
        5 => (0..6_i64).prop_map(|after_s| Happening::Decide { after_s }),
    ]
}

/// The caller's own account of the jobs, by width.
#[derive(Default)]
struct Books {
    waiting: BTreeMap<JobId, u32>,
    running: BTreeMap<JobId, u32>,
}

impl Books {
    fn decide(&mut self, scheduler: &mut Scheduler, now: Time) {
        let started = scheduler.decide(now).to_vec();
        for job in &started {
            let width = self.waiting.remove(job).expect("only waiting jobs start");
            self.running.insert(*job, width);
        }
        let in_use = self.running.values().sum::<u32>();
        assert!(started.is_empty() || in_use <= scheduler.capacity());
        assert_eq!(scheduler.in_use(), in_use);
        assert_eq!(scheduler.waiting(), self.waiting.len());
        assert_eq!(scheduler.running(), self.running.len());
        assert!(scheduler.next_decision().is_none_or(|next| next > now));
        let could_start = self.waiting.values().any(|&w| w <= scheduler.capacity());
        assert!(in_use > 0 || !could_start || scheduler.next_decision().is_some());
    }
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn capacity_holds_and_no_job_is_lost_whatever_happens(
        happenings in prop::collection::vec(any_happening(), 0..120),
        index in 0..ORDERS, backfill in any_mode(), ageing in any_ageing(),
        depth in prop::option::of(1..5_usize),
    ) {
        let policy = Policy::new(order(index)).with_backfill(backfill).with_overrun(Overrun::Allow);
        let policy = depth.and_then(NonZeroUsize::new).into_iter().fold(policy, Policy::with_depth);
        let mut scheduler = Scheduler::new(8, ageing.into_iter().fold(policy, Policy::with_ageing)).unwrap();
        let (mut books, mut now) = (Books::default(), Time::ZERO);
        let take = |jobs: &mut BTreeMap<JobId, u32>, pick: prop::sample::Index| {
            let job = *jobs.keys().nth(pick.index(jobs.len().max(1)))?;
            jobs.remove(&job).map(|_| job)
        };
        for (id, happening) in (0..).map(JobId).zip(happenings) {
            match happening {
                Happening::Submit { width, estimate_s } => {
                    let request = Request::new(id, now, Span::from_secs(estimate_s));
                    scheduler.submit(request.with_width(width).with_priority(width % 3)).unwrap();
                    books.waiting.insert(id, width);
                }
                Happening::Finish(pick) => if let Some(job) = take(&mut books.running, pick) {
                    scheduler.finish(job).unwrap();
                },
                Happening::Abort(pick) => {
                    let jobs = if id.0 % 2 == 0 { &mut books.waiting } else { &mut books.running };
                    if let Some(job) = take(jobs, pick) {
                        scheduler.abort(job).unwrap();
                    }
                }
                Happening::Resize(capacity) => scheduler.set_capacity(capacity),
                Happening::Decide { after_s } => {
                    now += Span::from_secs(after_s);
                    books.decide(&mut scheduler, now);
                }
            }
        }
        // With the machine whole again, everything that is left runs.
        scheduler.set_capacity(8);
        for _ in 0..1000 {
            books.decide(&mut scheduler, now);
            match books.running.pop_first() {
                Some((job, _)) => scheduler.finish(job).unwrap(),
                None => now = scheduler.next_decision().unwrap_or(now),
            }
        }
        prop_assert_eq!((scheduler.waiting(), scheduler.running()), (0, 0));
    }
}
