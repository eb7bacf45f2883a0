//! The calendar, called directly.

use haizea_lease::cloud_types::{HostId, Span, Time};
use haizea_lease::policy::{self, Policies, Pricing};
use haizea_lease::sim_core::Streams;
use haizea_lease::{
    Backfilling, Calendar, Capacity, Error, Exclusion, Lease, LeaseId, Mix, Placement, Rejection,
    Replay, Request, Rules, Settings, Site, Start, State, StopWhen, Summary, Suspension,
};

use crate::runs_at_the_end;

fn hosts(count: u32, settings: Settings) -> Calendar {
    Calendar::new(
        Site::uniform(count, Capacity::new(100, 1024)).unwrap(),
        settings,
    )
    .unwrap()
}

fn lease(id: u64, vms: u32, hours: i64) -> Lease {
    Lease::new(
        LeaseId(id),
        vms,
        Capacity::new(100, 1024),
        Span::from_hours(hours),
    )
}

fn at(hour: i64) -> Start {
    Start::At(Time::from_hours(hour))
}

fn state(calendar: &Calendar, id: u64) -> State {
    calendar.record(LeaseId(id)).unwrap().state
}

#[test]
fn the_earliest_start_is_the_first_gap_that_is_long_enough() {
    let mut calendar = hosts(2, Settings::default());
    calendar.request(lease(1, 2, 1)).unwrap();
    calendar.request(lease(2, 1, 1).with_start(at(2))).unwrap();
    let hour = |lease: Lease| {
        calendar
            .earliest_start(&lease)
            .unwrap()
            .map(Time::as_hours_f64)
    };
    assert_eq!(hour(lease(3, 2, 1)), Some(1.0));
    assert_eq!(hour(lease(3, 2, 2)), Some(3.0));
    assert_eq!(hour(lease(3, 1, 2).with_start(at(7))), Some(7.0));
    assert_eq!(
        hour(lease(3, 2, 2).with_deadline(Time::from_hours(4))),
        None
    );
    assert_eq!(hour(lease(3, 3, 1)), None);
}

#[test]
fn cancelling_gives_the_room_to_the_queue() {
    let mut calendar = hosts(1, Settings::default());
    for id in 1..=3 {
        calendar.request(lease(id, 1, 2)).unwrap();
    }
    calendar.advance(Time::from_hours(1)).unwrap();
    calendar.cancel(LeaseId(1)).unwrap();
    assert_eq!(
        [1, 2, 3].map(|id| state(&calendar, id)),
        [State::Cancelled, State::Running, State::Booked]
    );
    assert_eq!(runs_at_the_end(&mut calendar, 3), "10800-18000@1");
}

#[test]
fn mistakes_are_errors_that_name_the_value() {
    let mut calendar = hosts(1, Settings::default());
    calendar.request(lease(1, 1, 1)).unwrap();
    calendar.advance(Time::from_hours(2)).unwrap();
    assert_eq!(
        calendar.request(lease(1, 1, 1)),
        Err(Error::DuplicateLease(LeaseId(1)))
    );
    assert_eq!(
        calendar.cancel(LeaseId(9)),
        Err(Error::UnknownLease(LeaseId(9)))
    );
    assert_eq!(
        calendar.host_down(HostId(1)),
        Err(Error::UnknownHost(HostId(1)))
    );
    assert!(matches!(
        calendar.advance(Time::ZERO),
        Err(Error::TimeReversed { .. })
    ));
    let message = calendar.request(lease(2, 0, 1)).unwrap_err().to_string();
    assert_eq!(
        message,
        "lease 2: the number of VMs must be from 1 to 1,000,000, not 0"
    );
    assert!(
        Settings::default()
            .with_bandwidth(f64::NAN)
            .validate()
            .is_err()
    );
    assert!(
        Mix::default()
            .with_immediate(0.9)
            .requests(calendar.site(), 1)
            .is_err()
    );
}

/// The reservation has lost an hour of its three and gets the other two elsewhere. When that host
/// fails as well, the best-effort lease is in the way, and nothing preempts under this policy.
#[test]
fn a_reservation_moves_off_a_failed_host_or_fails() {
    let mut calendar = hosts(3, Settings::default());
    calendar.request(lease(1, 1, 3).with_start(at(0))).unwrap();
    calendar.request(lease(2, 1, 3)).unwrap();
    calendar.advance(Time::from_hours(1)).unwrap();
    calendar.host_down(HostId(0)).unwrap();
    assert_eq!(
        calendar.record(LeaseId(1)).unwrap().runs[1].to,
        Time::from_hours(3)
    );
    calendar.advance(Time::from_hours(2)).unwrap();
    calendar.host_down(HostId(2)).unwrap();
    assert_eq!(state(&calendar, 1), State::Failed);
    assert_eq!(runs_at_the_end(&mut calendar, 1), "0-3600@1;3600-7200@3");
}

/// The other host is busy for two more hours, which the deadline leaves time to wait for.
#[test]
fn a_deadline_lease_that_loses_its_host_waits_for_another() {
    let mut calendar = hosts(2, Settings::default());
    calendar
        .request(lease(1, 1, 2).with_deadline(Time::from_hours(5)))
        .unwrap();
    calendar.request(lease(2, 1, 3)).unwrap();
    calendar.advance(Time::from_hours(1)).unwrap();
    calendar.host_down(HostId(0)).unwrap();
    assert_eq!(runs_at_the_end(&mut calendar, 1), "0-3600@1;10800-18000@2");
}

#[test]
fn a_pool_that_shrinks_drops_its_youngest_best_effort_lease() {
    let mut calendar = hosts(3, Settings::default().with_placement(Placement::Pooled));
    calendar.request(lease(1, 1, 2)).unwrap();
    calendar.request(lease(2, 1, 2)).unwrap();
    calendar
        .request(lease(3, 1, 2).with_start(Start::Now))
        .unwrap();
    calendar.host_down(HostId(0)).unwrap();
    assert_eq!(
        [1, 2, 3].map(|id| state(&calendar, id)),
        [State::Running, State::Booked, State::Running]
    );
    calendar.host_up(HostId(0)).unwrap();
    assert_eq!(state(&calendar, 2), State::Running);
}

#[test]
fn the_load_is_a_share_of_the_hosts_that_are_up() {
    let mut calendar = hosts(5, Settings::default());
    calendar.request(lease(1, 1, 1)).unwrap();
    calendar.host_down(HostId(4)).unwrap();
    assert_eq!(calendar.load().cpu_share(), 0.25);
}

#[test]
fn a_full_queue_refuses_best_effort_leases_only() {
    let mut calendar = hosts(1, Settings::default())
        .with_policies(Policies::default().with_admission(policy::QueueLimit(1)));
    let states = [1, 2, 3, 4].map(|id| calendar.request(lease(id, 1, 1)).unwrap().state);
    assert_eq!(
        states,
        [
            State::Running,
            State::Booked,
            State::Queued,
            State::Rejected(Rejection::NotAdmitted)
        ]
    );
    assert_eq!(
        calendar
            .request(lease(5, 1, 1).with_start(at(9)))
            .unwrap()
            .state,
        State::Booked
    );
}

/// The reservation pays for its 2 VM-hours, and for its victim's 2 VMs during an estimated 64 s of
/// suspension and 64 s of resumption.
#[test]
fn a_constant_rate_charges_for_the_disruption_too() {
    let policies = Policies::default()
        .with_preemption(policy::ReservationsFirst)
        .with_pricing(policy::ConstantRate::new(3600.0).unwrap());
    let mut calendar =
        hosts(2, Settings::default().with_suspension(Suspension::All)).with_policies(policies);
    calendar.request(lease(1, 2, 3)).unwrap();
    let reservation = |id, rate| lease(id, 2, 1).with_start(at(1)).with_user_rate(rate);
    assert_eq!(
        calendar.request(reservation(2, 3600.0)).unwrap().state,
        State::Rejected(Rejection::PriceRefused)
    );
    let price = calendar.request(reservation(3, 4000.0)).unwrap().price;
    assert!((price - (7200.0 + 256.0)).abs() < 1e-9, "{price}");
}

/// For a user who pays up to 2, the adaptive rate grows by halves until it is refused, and then
/// settles midway between the highest rate taken and the lowest refused.
#[test]
fn the_other_rates_follow_their_rules() {
    let lease = lease(1, 1, 1).with_user_rate(2.0);
    let mut adaptive = policy::AdaptiveRate::new(1.0).unwrap();
    let quotes = [(); 5].map(|()| {
        let quote = adaptive.quote(&lease, 0.0);
        adaptive.answered(&lease, quote <= 2.0);
        quote
    });
    assert_eq!(quotes, [1.0, 1.5, 2.25, 1.875, 1.875]);
    assert_eq!(policy::MaximumRate.quote(&lease, 5.0), 2.0);
    let mut random = policy::RandomRate::new(3.0, 4.0, Streams::new(1)).unwrap();
    let quotes = [(); 50].map(|()| random.quote(&lease, 0.0));
    assert!(quotes.iter().all(|quote| (3.0..=4.0).contains(quote)) && quotes[0] != quotes[1]);
}

/// Two VMs take 60 s to suspend in turn, at a fixed 30 s each. The reservation comes 90 s after the
/// start: past Haizea's threshold of 2 × 30 s, but short of 2 × 60 s.
#[test]
fn haizea_takes_a_fixed_suspend_time_for_that_of_the_whole_lease() {
    let first_run = |rules| {
        let settings = Settings::default()
            .with_rules(rules)
            .with_suspension(Suspension::All);
        let settings = settings
            .with_exclusion(Exclusion::Global)
            .with_suspend_time(Span::from_secs(30));
        let mut calendar = hosts(2, settings);
        calendar
            .request(lease(1, 2, 1).with_start(Start::At(Time::from_secs(90))))
            .unwrap();
        calendar.request(lease(2, 2, 1)).unwrap();
        runs_at_the_end(&mut calendar, 2)
    };
    assert_eq!(first_run(Rules::Haizea), "0-30@1..2;3754-7324@1..2");
    assert_eq!(first_run(Rules::Improved), "3690-7290@1..2");
}

/// On one host, two leases of an hour arrive at once, and a reservation runs in the fourth hour.
fn short_day(stop: StopWhen) -> Summary {
    let leases = [
        lease(1, 1, 1),
        lease(2, 1, 1),
        lease(3, 1, 1).with_start(at(3)),
        lease(4, 2, 1),
    ];
    let requests = leases.map(|lease| Request {
        arrival: Time::ZERO,
        lease,
    });
    let policies = Policies::default().with_pricing(policy::ConstantRate::new(5.0).unwrap());
    let calendar = hosts(1, Settings::default()).with_policies(policies);
    let site = calendar.site().clone();
    Summary::new(
        &site,
        &Replay::new(calendar, requests)
            .unwrap()
            .with_stop(stop)
            .finish(),
    )
}

#[test]
fn the_summary_adds_up() {
    let day = short_day(StopWhen::AllDone);
    assert_eq!(
        (day.leases, day.done, day.rejected, day.unfinished),
        (4, 3, 1, 0)
    );
    assert_eq!(
        (day.acceptance, day.utilisation, day.revenue),
        (Some(0.75), Some(0.75), 15.0)
    );
    assert_eq!(
        (day.mean_wait_s, day.max_wait_s, day.mean_slowdown),
        (Some(1800.0), Some(3600.0), Some(1.5))
    );
}

#[test]
fn a_replay_stops_when_told() {
    let stops = [
        StopWhen::BestEffortSubmitted,
        StopWhen::At(Time::from_mins(30)),
        StopWhen::BestEffortDone,
    ];
    assert_eq!(stops.map(|stop| short_day(stop).unfinished), [3, 2, 1]);
}

#[test]
fn an_early_end_books_the_queue_again_as_far_as_the_depth() {
    for (backfilling, rebookings) in [
        (Backfilling::Conservative, 9),
        (Backfilling::Intermediate(3), 3),
    ] {
        let mut calendar = hosts(1, Settings::default().with_backfilling(backfilling));
        for id in 1..=10 {
            calendar.request(lease(id, 1, 1)).unwrap();
        }
        calendar.finish(LeaseId(1)).unwrap();
        assert_eq!(calendar.rebookings(), rebookings);
        assert_eq!(runs_at_the_end(&mut calendar, 10), "28800-32400@1");
    }
}
