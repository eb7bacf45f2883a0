//! What holds on every workload, whatever the settings.

mod common;

use std::collections::BTreeMap;

use common::Case;
use haizea_lease::cloud_types::{HostId, Span, Time};
use haizea_lease::sim_core::Streams;
use haizea_lease::{
    Activity, Capacity, Catalogue, Change, HostClass, LeaseId, LeaseKind, Placement, Query, Record,
    Request, Resource, Search, Simulate, Site, Start, State, Stop, Summary, Tile,
};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SEEDS: u64 = 400;

#[test]
fn no_host_is_ever_overcommitted_overheads_included() {
    let mut overheads = [0; 2];
    for case in (0..SEEDS).map(Case::new) {
        let mut replay = case.replay();
        while let Some(events) = replay.step() {
            let (holds, now) = (replay.calendar().holds(), replay.calendar().now());
            case.assert_fits(
                holds
                    .iter()
                    .map(|hold| (hold.host, hold.from.max(now), hold.to, hold.amount)),
            );
            for event in events
                .iter()
                .filter(|event| event.change == Change::Stopped(Stop::Suspended))
            {
                let saving = holds
                    .iter()
                    .any(|hold| hold.lease == event.lease && hold.activity == Activity::Suspend);
                let ended = replay
                    .calendar()
                    .record(event.lease)
                    .unwrap()
                    .state
                    .is_final();
                assert!(
                    saving || ended,
                    "seed {}: {event:?} holds nothing",
                    case.seed
                );
            }
            for (count, activity) in overheads.iter_mut().zip([Activity::Resume, Activity::Send]) {
                *count += holds
                    .iter()
                    .filter(|hold| hold.activity == activity)
                    .count();
            }
        }
        case.assert_runs_fit(&replay.finish());
    }
    assert!(overheads.iter().all(|&count| count > 100), "{overheads:?}");
}

#[test]
fn every_lease_ends_and_gets_what_it_was_promised() {
    let mut done: BTreeMap<LeaseKind, u32> = BTreeMap::new();
    for case in (0..SEEDS).map(Case::new) {
        let records = case.replay().finish();
        assert_eq!(records.len(), case.requests.len());
        for (record, request) in records.iter().zip(&case.requests) {
            let context = format!("seed {}: {record:?}", case.seed);
            if matches!(record.state, State::Rejected(_)) {
                assert!(record.runs.is_empty() && record.price == 0.0, "{context}");
            } else {
                assert_served(&case, record, request, &context);
                *done.entry(record.lease.kind()).or_default() += 1;
            }
        }
    }
    assert!(
        LeaseKind::ALL.iter().all(|kind| done[kind] > 200),
        "{done:?}"
    );
}

fn assert_served(case: &Case, record: &Record, request: &Request, context: &str) {
    let (lease, start) = (&record.lease, record.start());
    assert_eq!(record.state, State::Done, "{context}");
    assert!(start >= Some(request.arrival), "{context}");
    assert!(
        record.end <= Some(lease.deadline.unwrap_or(Time::MAX)),
        "{context}"
    );
    assert!(
        record
            .runs
            .iter()
            .tuple_windows()
            .all(|(a, b)| a.to <= b.from),
        "{context}"
    );
    match lease.start {
        Start::At(asked) if lease.deadline.is_none() => assert_eq!(start, Some(asked), "{context}"),
        Start::At(earliest) => assert!(start >= Some(earliest), "{context}"),
        Start::Now if case.settings.transfers.is_none() => {
            assert_eq!(start, Some(request.arrival), "{context}")
        }
        _ => {}
    }
    if !lease.preemptible || matches!(lease.kind(), LeaseKind::Reservation | LeaseKind::Immediate) {
        assert_eq!(record.runs.len(), 1, "{context}");
    }

    // As in Haizea, a preempted run loses its own work and no more.
    let kept = record
        .runs
        .iter()
        .filter(|run| run.stop != Some(Stop::Preempted));
    let work = request
        .lease
        .real_duration
        .unwrap_or(Span::MAX)
        .min(lease.duration);
    assert_eq!(
        kept.map(|run| run.to - run.from).sum::<Span>(),
        work,
        "{context}"
    );

    assert_eq!(record.offer.is_some(), lease.is_economy(), "{context}");
    match record.offer {
        Some(offer) => {
            let choice = &request.lease.choices[offer.choice];
            assert!(record.price <= choice.budget, "{context}");
            assert_eq!(
                (lease.vms[0], lease.duration),
                (choice.vms, choice.duration),
                "{context}"
            );
            let mut hosts = record.runs.iter().flat_map(|run| run.hosts.iter());
            assert!(
                hosts.all(|&host| case.site.class_of(host) == Some(offer.class)),
                "{context}"
            );
        }
        None => assert!(
            record.price <= lease.vm_hours() * lease.user_rate.unwrap(),
            "{context}"
        ),
    }
}

#[test]
fn a_rejection_changes_no_booking() {
    let mut rejections = 0;
    for case in (0..SEEDS / 2).map(Case::new) {
        let mut calendar = case.calendar();
        for Request { arrival, lease } in case.requests.iter().cloned() {
            calendar.advance(arrival).unwrap();
            let (holds, records) = (calendar.holds(), calendar.records().cloned().collect_vec());
            if matches!(calendar.request(lease).unwrap().state, State::Rejected(_)) {
                assert_eq!(calendar.holds(), holds, "seed {}", case.seed);
                assert!(
                    calendar.records().take(records.len()).eq(&records),
                    "seed {}",
                    case.seed
                );
                rejections += 1;
            }
        }
    }
    assert!(rejections > 1000, "{rejections}");
}

#[test]
fn neither_stepping_nor_the_search_method_changes_the_result() {
    for mut case in (0..SEEDS / 8).map(Case::new) {
        let whole = case.replay().finish();
        for search in [Search::Scan, Search::Demand] {
            case.settings.economy.search = search;
            let mut replay = case.replay();
            (0..200).for_each(|step| replay.run_until(Time::from_mins(7 * step)));
            assert_eq!(replay.finish(), whole, "seed {}", case.seed);
        }
    }
}

#[test]
fn pausing_through_the_trait_changes_nothing() {
    fn paused<S: Simulate<Time = Time> + Send + 'static>(
        mut run: S,
        seed: u64,
    ) -> Option<S::Output> {
        let mut progress = 0.0;
        for pause in 0..seed as i64 {
            run.run_until(Time::from_secs(pause * pause * seed as i64))
                .ok()?;
            let next = run.next_time();
            assert_eq!(run.step().ok()?, next);
            assert!(next.is_none_or(|next| next == run.now()));
            assert!((progress..=1.0).contains(&run.progress()?));
            progress = run.progress()?;
        }
        run.finish().ok()
    }
    for case in (0..SEEDS / 8).map(Case::new) {
        let whole = case.replay().finish();
        assert_eq!(
            paused(case.replay(), case.seed),
            Some(whole),
            "seed {}",
            case.seed
        );
    }
}

#[test]
fn tiles_do_not_overlap_and_cover_the_cpu_time() {
    for case in (0..SEEDS / 8).map(Case::new) {
        let records = case.replay().finish();
        let tiles = Tile::all(&case.site, &records, Time::MAX);
        for (number, a) in tiles.iter().enumerate() {
            let meets = |b: &Tile| {
                a.time.start.max(b.time.start) < a.time.end.min(b.time.end)
                    && a.hosts.start.max(b.hosts.start) < a.hosts.end.min(b.hosts.end)
            };
            assert!(
                !tiles[..number].iter().any(meets),
                "seed {}: {a:?}",
                case.seed
            );
        }
        // The small hosts come first and have one core; the others have two.
        let small = f64::from(case.site.classes()[0].hosts);
        let cores_below = |height: f64| height + (height - small).max(0.0);
        let area = |tile: &Tile| {
            (cores_below(tile.hosts.end) - cores_below(tile.hosts.start))
                * (tile.time.end - tile.time.start).as_secs_f64()
        };
        let summary = Summary::new(&case.site, &records);
        let drawn =
            tiles.iter().map(area).sum::<f64>() / ((small + 4.0) * summary.end.as_secs_f64());
        assert!(
            (drawn - summary.utilisation.unwrap()).abs() < 1e-9,
            "seed {}",
            case.seed
        );
    }
}

#[test]
fn outages_and_withdrawals_leave_nothing_on_a_dead_host_and_nothing_unfinished() {
    for mut case in (0..SEEDS).map(Case::new) {
        let pooled = case.seed % 3 == 0;
        case.settings.placement = if pooled {
            Placement::Pooled
        } else {
            Placement::Hosts
        };
        let random = &mut Streams::new(case.seed).stream("mishaps", 0);
        let (mut calendar, mut down) = (case.calendar(), None);
        for Request { arrival, lease } in case.requests.iter().cloned() {
            let earlier = LeaseId(lease.id.0.saturating_sub(random.below(6) as u64).max(1));
            calendar.request_at(arrival, vec![lease]).unwrap();
            let host = HostId::from_index(random.below(case.site.host_count()));
            match (random.below(12), down) {
                (0, _) => calendar.cancel(earlier),
                (1, _) => calendar.abort(earlier),
                (2, _) => calendar.finish(earlier),
                (3, _) => calendar.interrupt(earlier),
                (4..=6, None) => calendar.host_down(*down.insert(host)),
                (4..=6, Some(_)) => calendar.host_up(down.take().unwrap()),
                _ => Ok(()),
            }
            .unwrap();
            let present = calendar
                .holds()
                .into_iter()
                .filter(|hold| hold.from <= arrival && hold.amount != Capacity::ZERO);
            let held = present.fold(Capacity::ZERO, |sum, hold| {
                assert!(
                    pooled || Some(hold.host) != down,
                    "seed {}: {hold:?}",
                    case.seed
                );
                sum + hold.amount
            });
            assert!(
                held.fits_in(&calendar.load().capacity),
                "seed {}",
                case.seed
            );
        }
        down.into_iter()
            .try_for_each(|host| calendar.host_up(host))
            .unwrap();
        calendar.advance(Time::from_days(1000)).unwrap();
        let mut running = BTreeMap::new();
        for event in calendar.events() {
            let was_running = running
                .insert(event.lease, matches!(event.change, Change::Started(_)))
                == Some(true);
            assert_eq!(
                was_running,
                matches!(event.change, Change::Stopped(_)),
                "seed {}: {event:?}",
                case.seed
            );
        }
        let records = calendar.into_records();
        for record in &records {
            assert!(record.state.is_final(), "seed {}: {record:?}", case.seed);
        }
        if !pooled {
            case.assert_runs_fit(&records);
        }
    }
}

fn capacities() -> impl Strategy<Value = Capacity> {
    (1..6_u64, 0..6_u64, 0..3_u64)
        .prop_map(|(cpu, memory, disk)| Capacity::new(cpu, memory).with(Resource::DISK, disk))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_three_searches_agree_with_a_filter(
        classes in prop::collection::vec((capacities(), 0..20_u32, 0..3_u32), 1..200),
        requests in prop::collection::vec((capacities(), 0..20_u32), 30),
    ) {
        let class = |&(capacity, cost, demand): &(_, u32, _)| HostClass::new(1, capacity).with_cost(cost.into()).with_demand(demand);
        let site = Site::new(classes.iter().map(class)).unwrap();
        for search in [Search::Scan, Search::Demand, Search::Index] {
            let mut catalogue = Catalogue::new(&site, search);
            for &(wanted, budget) in &requests {
                let exact = classes.iter().positions(|class| class.0 == wanted).collect_vec();
                let enough = classes.iter().positions(|class| wanted.fits_in(&class.0) && class.1 <= budget).collect_vec();
                prop_assert_eq!(catalogue.find(&Query::Exactly(wanted)).classes, exact);
                prop_assert_eq!(catalogue.find(&Query::AtLeast(wanted, budget.into())).classes, enough);
                let demand = catalogue.demand(&wanted);
                catalogue.note_request(&wanted);
                prop_assert_eq!(catalogue.demand(&wanted), demand.map(|demand| demand + 1));
            }
        }
    }
}
