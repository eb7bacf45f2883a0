//! Invariants of lifetimes, generated outages, logs and fits.

use cloud_types::{Bytes, HostSpec, Mips, Span, SubnetId, Time};
use failure_model::{
    Cause, Error, FailureLog, Fit, Lifetime, Machines, Outage, Racks, Sample, Scope, assemble,
    generate,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sim_core::Streams;

const fn hours(hours: i64) -> Span {
    Span::from_hours(hours)
}

const BATHTUB: Lifetime = Lifetime::Bathtub {
    infancy: hours(200),
    mean: hours(500),
    wear_out: hours(1500),
};
const SOFTWARE: Lifetime = Lifetime::Software {
    initial_mean: hours(20),
    settled_mean: hours(400),
    half_life: hours(150),
};
const INSTANT: Lifetime = Lifetime::Fixed { length: Span::ZERO };

/// Hosts dealt in turn to three subnets.
fn fleet(hosts: u32) -> Vec<HostSpec> {
    let spec = HostSpec::new(1, Mips(1000.0), Bytes::from_gib(1));
    let in_subnet = |host| spec.with_subnet(SubnetId(host % 3));
    (0..hosts).map(in_subnet).collect()
}

fn draw(causes: &[Cause], hosts: u32, until_hours: i64, seed: u64) -> Vec<Outage> {
    let until = Time::from_hours(until_hours);
    generate(causes, &fleet(hosts), until, &Streams::new(seed)).unwrap()
}

fn log_of(outages: &[Outage]) -> FailureLog {
    FailureLog::new(outages.iter().map(|o| (o.host.to_string(), o.down, o.up))).unwrap()
}

/// Lifetimes that a repair makes new, around `typical` hours.
fn renewals(typical: i64) -> impl Strategy<Value = Lifetime> {
    let time = hours(typical);
    prop_oneof![
        Just(Lifetime::Exponential { mean: time }),
        (0.5..3.0).prop_map(move |shape| Lifetime::Weibull { shape, scale: time }),
        (0.2..1.2).prop_map(move |sigma| Lifetime::Lognormal {
            median: time,
            sigma
        }),
    ]
}

fn uptimes() -> impl Strategy<Value = Lifetime> {
    prop_oneof![3 => renewals(100), 1 => Just(BATHTUB), 1 => Just(SOFTWARE)]
}

fn causes() -> impl Strategy<Value = Vec<Cause>> {
    let scopes = prop::sample::select(vec![Scope::Host, Scope::Rack(4), Scope::Subnet]);
    let cause = (uptimes(), renewals(10), scopes, 0..500_i64).prop_map(|(up, down, scope, age)| {
        Cause::new(up, down).with_scope(scope).with_age(hours(age))
    });
    prop::collection::vec(cause, 1..4)
}

/// The same distribution with one parameter or the other scaled by `factor`.
fn neighbours(lifetime: Lifetime, factor: f64) -> Vec<Lifetime> {
    let both = [(factor, 1.0), (1.0, factor)].into_iter();
    both.map(|(first, second)| match lifetime {
        Lifetime::Weibull { shape, scale } => Lifetime::Weibull {
            shape: shape * first,
            scale: scale.mul_f64(second),
        },
        Lifetime::Lognormal { median, sigma } => Lifetime::Lognormal {
            median: median.mul_f64(first),
            sigma: sigma * second,
        },
        Lifetime::Exponential { mean } => Lifetime::Exponential {
            mean: mean.mul_f64(factor),
        },
        other => panic!("{other:?} is never fitted"),
    })
    .collect()
}

fn log_likelihood(lifetime: Lifetime, sample: &Sample) -> f64 {
    let density = |&time| (lifetime.hazard(time) * lifetime.survival(time)).ln();
    let survival = |&time| lifetime.survival(time).ln();
    let events = sample.events().iter().map(density);
    events.chain(sample.censored().iter().map(survival)).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_hazard_is_the_slope_of_its_integral(lifetime in uptimes(), age in 20..3000_i64) {
        let (age, step) = (hours(age), Span::from_secs(60));
        let rise = lifetime.cumulative_hazard(age + step) - lifetime.cumulative_hazard(age - step);
        let slope = rise / (step * 2).as_hours_f64();
        prop_assert!((slope / lifetime.hazard(age) - 1.0).abs() < 1e-3);
    }

    #[test]
    fn surviving_two_periods_is_surviving_each(lifetime in uptimes(), a in 0..300_i64, b in 0..300_i64) {
        let each = lifetime.survival(hours(a)) * (1.0 - lifetime.failure_chance(hours(a), hours(b)));
        prop_assert!((each - lifetime.survival(hours(a + b))).abs() < 1e-12);
    }

    #[test]
    fn outages_are_sorted_and_apart(causes in causes(), seed: u64) {
        let outages = draw(&causes, 10, 1000, seed);
        prop_assert!(outages.is_sorted_by_key(|outage| (outage.down, outage.host)));
        let mut back = [None; 10];
        for outage in outages {
            prop_assert!(Time::ZERO <= outage.down && outage.down <= outage.up);
            prop_assert!(back[outage.host.index()].replace(outage.up) < Some(outage.down));
        }
    }

    #[test]
    fn more_hosts_and_time_leave_earlier_failures_unchanged(causes in causes(), seed: u64) {
        let starts = |outages: Vec<Outage>| -> Vec<_> {
            let early = |o: &Outage| o.host.0 < 6 && o.down < Time::from_hours(500);
            outages.into_iter().filter(early).map(|o| (o.host, o.down)).collect()
        };
        prop_assert_eq!(starts(draw(&causes, 6, 500, seed)), starts(draw(&causes, 11, 900, seed)));
    }

    #[test]
    fn availability_tends_to_mean_uptime_over_mean_cycle(
        uptime in renewals(100), repair in renewals(30), seed: u64,
    ) {
        let end = Time::from_hours(5_000_000);
        let outages = draw(&[Cause::new(uptime, repair)], 1, 5_000_000, seed);
        let down: Span = outages.iter().map(|outage| outage.length_before(end)).sum();
        let (up_mean, repair_mean) = (uptime.mean().unwrap(), repair.mean().unwrap());
        let expected = up_mean / (up_mean + repair_mean);
        prop_assert!((1.0 - down / (end - Time::ZERO) - expected).abs() < 0.015);
    }

    #[test]
    fn a_fit_is_likelier_than_its_neighbours(
        events in prop::collection::btree_set(1..5000_i64, 2..30),
        censored in prop::collection::vec(1..20_000_i64, 0..30),
    ) {
        let sample = Sample::new(events.into_iter().map(hours), censored.into_iter().map(hours));
        let fits = Fit::all(&sample);
        prop_assert_eq!(fits.len(), 3);
        prop_assert!(fits.is_sorted_by_key(|fit| fit.aic));
        for fit in fits {
            prop_assert!((log_likelihood(fit.lifetime, &sample) - fit.log_likelihood).abs() < 1e-8);
            for near in [0.9999, 1.0001].into_iter().flat_map(|f| neighbours(fit.lifetime, f)) {
                prop_assert!(log_likelihood(near, &sample) < fit.log_likelihood);
            }
        }
    }

    #[test]
    fn a_replay_moves_each_node_to_its_own_host(causes in causes(), seed: u64) {
        let log = log_of(&draw(&causes, 10, 1000, seed)).with_fleet(12).unwrap();
        let replayed = log_of(&log.replay(15, &Streams::new(seed)).unwrap());
        prop_assert_eq!(replayed.uptimes(), log.uptimes());
        prop_assert_eq!(replayed.repairs(), log.repairs());
        let sampled = log.replay(4, &Streams::new(seed)).unwrap();
        prop_assert!(sampled.iter().all(|outage| outage.host.0 < 4));
    }
}

#[test]
fn a_censored_fit_finds_the_model_that_a_short_log_hides() {
    let uptime = Lifetime::Weibull {
        shape: 0.6,
        scale: hours(2000),
    };
    let sample = log_of(&draw(&[Cause::new(uptime, INSTANT)], 6000, 1000, 1)).uptimes();
    let at_scale = |sample: &Sample| Fit::weibull(sample).unwrap().lifetime.survival(hours(2000));
    assert!((at_scale(&sample) - (-1.0_f64).exp()).abs() < 0.03);
    assert!(at_scale(&sample.without_censored()) < 0.01);
    for (time, share) in sample.survival_curve().into_iter().take(800) {
        assert!((share - uptime.survival(time)).abs() < 0.03);
    }
}

#[test]
fn ageing_hosts_fail_as_often_as_their_curve_says() {
    for (uptime, age) in [
        (BATHTUB, 0),
        (BATHTUB, 1200),
        (SOFTWARE, 0),
        (SOFTWARE, 300),
    ] {
        let cause = Cause::new(uptime, INSTANT).with_age(hours(age));
        let each = draw(&[cause], 400, 600, 2).len() as f64 / 400.0;
        let by = |age| uptime.cumulative_hazard(hours(age));
        assert!((each / (by(age + 600) - by(age)) - 1.0).abs() < 0.08);
    }
}

#[test]
fn the_bathtub_falls_and_rises_and_software_only_falls() {
    let rates = |lifetime: Lifetime| [1, 600, 3000].map(|age| lifetime.hazard(hours(age)));
    let [young, middle, old] = rates(BATHTUB);
    assert!(young > 5.0 * middle && old > 5.0 * middle);
    assert!(rates(SOFTWARE).is_sorted_by(|earlier, later| earlier > later));
}

#[test]
fn racks_and_subnets_go_down_whole() {
    let cause = Cause::new(Lifetime::Exponential { mean: hours(50) }, INSTANT);
    let sets = |scope| {
        let outages = draw(&[cause.with_scope(scope)], 7, 1000, 3);
        let together = outages.chunk_by(|a, b| a.down == b.down);
        let hosts = together.map(|set| set.iter().map(|outage| outage.host.0).collect());
        Vec::from_iter(hosts.collect::<std::collections::BTreeSet<Vec<_>>>())
    };
    assert_eq!(sets(Scope::Rack(4)), [vec![0, 1, 2, 3], vec![4, 5, 6]]);
    assert_eq!(sets(Scope::Subnet), [vec![0, 3, 6], vec![1, 4], vec![2, 5]]);
}

#[test]
fn a_node_that_is_still_down_gives_a_censored_repair() {
    // Of 3 hosts' 30 hours, "a" is down for 2 + 4 and "b" for none.
    let at = Time::from_hours;
    let records = [
        ("a", at(1), at(3)),
        ("a", at(6), Time::MAX),
        ("b", at(10), at(10)),
    ];
    let log = FailureLog::new(records).unwrap().with_fleet(3).unwrap();
    assert_eq!(log.repairs(), Sample::new([hours(2)], [hours(4)]));
    assert_eq!(log.uptimes(), Sample::new([hours(3)], []));
    assert_eq!(log.availability(), Some(0.8));
}

#[test]
fn senseless_input_is_refused() {
    let refused =
        |cause| generate(&[cause], &fleet(1000), Time::MAX, &Streams::new(1)).unwrap_err();
    let weibull = |shape, scale| Cause::new(Lifetime::Weibull { shape, scale }, INSTANT);
    assert!(matches!(
        refused(weibull(f64::NAN, hours(1))),
        Error::Parameter { .. }
    ));
    assert!(matches!(
        refused(weibull(1.0, hours(0))),
        Error::Length { .. }
    ));
    assert_eq!(
        refused(weibull(1.0, hours(1)).with_scope(Scope::Rack(0))),
        Error::EmptyRack
    );
    assert_eq!(
        refused(Cause::new(BATHTUB, BATHTUB)),
        Error::NotARepairTime("bathtub")
    );
    let endless = Cause::new(INSTANT, INSTANT).with_scope(Scope::Subnet);
    assert!(matches!(refused(endless), Error::TooManyOutages { .. }));

    assert!(FailureLog::new([("a", Time::from_secs(2), Time::from_secs(1))]).is_err());
    assert!(Fit::all(&Sample::new([], [hours(1)])).is_empty());
    assert!(Fit::weibull(&Sample::new([hours(1); 5], [])).is_err());
}

#[test]
fn assembly_joins_a_log_to_the_draws_and_moves_both_back() {
    let (at, streams) = (Time::from_hours, Streams::new(1));
    let log = FailureLog::new(
        [("a", at(11), at(14)), ("a", at(20), Time::MAX)]
            .map(|(node, down, up)| (node.to_owned(), down, up)),
    );
    let fixed = |length| Lifetime::Fixed {
        length: hours(length),
    };
    let causes = [Cause::new(fixed(4), fixed(2))];
    let outages = assemble(
        &causes,
        Some(&log.unwrap()),
        &fleet(1),
        hours(5),
        at(6),
        &streams,
    );
    let times: Vec<_> = outages.unwrap().iter().map(|o| (o.down, o.up)).collect();
    assert_eq!(
        times,
        [(at(-1), at(1)), (at(5), at(9)), (at(15), Time::MAX)]
    );
}

#[test]
fn a_fleets_own_racks_fail_together() {
    let hosts = [HostSpec::new(1, Mips(1.0), Bytes::from_gib(1)); 6];
    let racks = Racks::new([Some("a"), Some("b"), Some("a"), None, Some("b"), Some("a")]);
    let mean = Span::from_hours(10);
    let cause = Cause::new(
        Lifetime::Exponential { mean },
        Lifetime::Exponential { mean },
    );
    let causes = [cause.with_scope(Scope::FleetRack)];
    let outages = |machines: Machines| {
        machines.assemble(
            &causes,
            None,
            Span::ZERO,
            Time::from_days(9),
            &Streams::new(1),
        )
    };
    assert_eq!(outages(Machines::new(&hosts)), Err(Error::NoRacks));
    let outages = outages(Machines::new(&hosts).with_racks(&racks)).unwrap();
    assert!(outages.len() > 20);
    for together in outages.chunk_by(|a, b| a.down == b.down) {
        let failed = Vec::from_iter(together.iter().map(|outage| outage.host));
        assert_eq!(failed, racks.hosts_in(racks.rack_of(failed[0])));
    }

    let implied = |scopes: &[Scope]| Scope::implied_racks(scopes.iter().copied(), &hosts);
    let sized = [
        Scope::Rack(2),
        Scope::Rack(3),
        Scope::Rack(6),
        Scope::Subnet,
    ];
    assert_eq!(implied(&sized), Some(Racks::of_size(6, 3)));
    assert_eq!(implied(&[Scope::Host, Scope::Rack(1), Scope::Subnet]), None);
}

#[test]
fn a_log_is_laid_on_the_hosts_that_it_names_and_lent_to_the_others() {
    let at = Time::from_hours;
    let log = FailureLog::new([
        ("a", at(1), at(4)),
        ("b", at(5), at(6)),
        ("c", at(90), at(90)),
    ])
    .unwrap();
    let hosts = [HostSpec::new(1, Mips(1.0), Bytes::from_gib(1)); 40];
    let named = [Some(cloud_types::HostId(1)), None, None];
    let machines = Machines::new(&hosts)
        .with_hosts_of_nodes(&named)
        .with_logged_hosts(2);
    let outages = machines
        .assemble(&[], Some(&log), Span::ZERO, at(90), &Streams::new(1))
        .unwrap();
    let (own, lent): (Vec<Outage>, Vec<Outage>) =
        outages.iter().partition(|outage| outage.host.0 < 2);
    assert_eq!(own, [Outage::new(cloud_types::HostId(1), at(1), at(4))]);
    // Half of the 38 others borrow from the host that failed, each at a time of its own.
    assert!((10..=28).contains(&lent.len()) && lent.is_sorted_by(|a, b| a.down < b.down));
    assert!(
        lent.iter()
            .all(|outage| outage.up - outage.down == hours(3) && outage.down < at(90))
    );
}
