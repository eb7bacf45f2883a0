//! The queue against a naive twin, and the distributions and statistics against known answers.

use std::cell::Cell;
use std::cmp::Ordering;

use proptest::prelude::{Just, ProptestConfig, Strategy, any, prop};
use proptest::test_runner::RngSeed;
use proptest::{prop_assert, prop_assert_eq, prop_oneof, proptest};
use rand::Rng;
use sim_core::{Distribution, EventQueue, RunningStats, Streams, TimeWeighted, quantile};

#[derive(Clone, Debug)]
enum Action {
    Schedule { delay: u32 },
    Cancel { which: usize },
    Pop,
    PopUntil { delay: u32 },
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        4 => (0..4_u32).prop_map(|delay| Action::Schedule { delay }),
        6 => (0..500_u32).prop_map(|delay| Action::Schedule { delay }),
        2 => any::<usize>().prop_map(|which| Action::Cancel { which }),
        3 => Just(Action::Pop),
        1 => (0..5_u32).prop_map(|delay| Action::PopUntil { delay }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_queue_agrees_with_a_sorted_list(actions in prop::collection::vec(action(), 0..1500)) {
        let mut queue = EventQueue::new();
        let mut ids = Vec::new();
        let mut twin: Vec<(u32, usize)> = Vec::new();
        let mut now = 0;
        for action in actions {
            match action {
                Action::Schedule { delay } => {
                    twin.push((now + delay, ids.len()));
                    twin.sort();
                    ids.push(queue.schedule_in(delay, ids.len()));
                }
                Action::Cancel { .. } if ids.is_empty() => {}
                Action::Cancel { which } => {
                    let (which, before) = (which % ids.len(), twin.len());
                    twin.retain(|&(_, event)| event != which);
                    prop_assert_eq!(queue.cancel(ids[which]), twin.len() < before);
                }
                Action::Pop => {
                    let expected = (!twin.is_empty()).then(|| twin.remove(0));
                    now = expected.map_or(now, |(time, _)| time);
                    prop_assert_eq!(queue.pop(), expected);
                }
                Action::PopUntil { delay } => {
                    let limit = now + delay;
                    let due = twin.first().is_some_and(|&(time, _)| time <= limit);
                    let expected = due.then(|| twin.remove(0));
                    now = expected.map_or(limit, |(time, _)| time);
                    prop_assert_eq!(queue.pop_until(limit), expected);
                }
            }
            prop_assert_eq!((queue.now(), queue.len()), (now, twin.len()));
            prop_assert_eq!(queue.is_empty(), twin.is_empty());
            prop_assert_eq!(queue.peek(), twin.first().map(|(time, event)| (*time, event)));
        }
        prop_assert_eq!(std::iter::from_fn(|| queue.pop()).collect::<Vec<_>>(), twin);
    }

    #[test]
    fn running_stats_agree_with_two_passes(values in prop::collection::vec(-1e3..1e3_f64, 2..50)) {
        let stats: RunningStats = values.iter().copied().collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (count - 1.0);
        prop_assert!((stats.mean().unwrap() - mean).abs() < 1e-9);
        prop_assert!((stats.variance().unwrap() - variance).abs() < 1e-6);
        prop_assert_eq!(stats.min(), values.iter().copied().reduce(f64::min));
        prop_assert_eq!(stats.max(), values.iter().copied().reduce(f64::max));
    }
}

#[test]
#[should_panic(expected = "in the past")]
fn the_past_cannot_be_scheduled() {
    EventQueue::starting_at(5).schedule(4, ());
}

#[test]
fn samples_have_their_distributions_mean() {
    for distribution in [
        Distribution::constant(3.0),
        Distribution::uniform(2.0, 8.0),
        Distribution::exponential(5.0),
        Distribution::weibull(0.7, 100.0),
        Distribution::normal(-4.0, 2.0),
        Distribution::lognormal(1.0, 0.8),
        Distribution::pareto(3.0, 2.0),
    ] {
        let distribution = distribution.unwrap();
        let mut stream = Streams::new(1).stream("test", 0);
        let stats: RunningStats = (0..50_000)
            .map(|_| distribution.sample(&mut stream))
            .collect();
        let error = (stats.mean().unwrap() - distribution.mean()).abs();
        assert!(
            error <= 2.0 * stats.margin_95().unwrap(),
            "{distribution:?}"
        );
    }
}

/// A mean cannot tell a draw from its mirror image, and stored results depend on which it is.
#[test]
fn samples_are_the_usual_transforms_of_the_stream() {
    let fresh = || Streams::new(1).stream("test", 0);
    let (u, z) = (fresh().uniform(), fresh().standard_normal());
    for (distribution, expected) in [
        (Distribution::uniform(2.0, 8.0), 2.0 + 6.0 * u),
        (Distribution::exponential(5.0), -5.0 * u.ln()),
        (Distribution::normal(-4.0, 2.0), -4.0 + 2.0 * z),
        (Distribution::lognormal(1.0, 0.8), (1.0 + 0.8 * z).exp()),
        (Distribution::pareto(3.0, 2.0), 2.0 / u.cbrt()),
    ] {
        let drawn = distribution.clone().unwrap().sample(&mut fresh());
        assert!((drawn - expected).abs() < 1e-12, "{distribution:?}");
    }
}

#[test]
fn a_stream_gives_rand_the_bits_that_it_uses_itself() {
    let fresh = || Streams::new(1).stream("test", 0);
    let bits = fresh().next_u64();
    assert_eq!(fresh().below(1 << 30) as u64, bits >> 34);
    assert_eq!(fresh().next_u32(), bits as u32);
    let mut bytes = [0; 8];
    fresh().fill_bytes(&mut bytes);
    assert_eq!(bytes, bits.to_le_bytes());
}

#[test]
fn quantiles_interpolate_between_neighbours() {
    let at = |share| quantile(&[2.0, 3.0, 7.0, 19.0, 20.0], share).unwrap();
    assert_eq!([0.0, 0.25, 0.5625, 1.0].map(at), [2.0, 3.0, 10.0, 20.0]);
}

#[test]
fn bad_parameters_are_named() {
    let message = Distribution::weibull(f64::NAN, 1.0)
        .unwrap_err()
        .to_string();
    assert_eq!(message, "the shape must be above 0, not NaN");
    assert!(Distribution::exponential(0.0).is_err());
    assert!(Distribution::uniform(2.0, 1.0).is_err());
    assert!(Distribution::normal(f64::INFINITY, 1.0).is_err());
}

/// Stored results depend on these, whatever the platform, dependency versions and features.
#[test]
fn draws_are_pinned() {
    let mut stream = Streams::new(1).stream("pinned", 2);
    let weibull = Distribution::weibull(0.7, 100.0)
        .unwrap()
        .sample(&mut stream);
    let mut order = [0, 1, 2, 3, 4];
    stream.shuffle(&mut order);
    let drawn = (weibull, order, stream.standard_normal(), stream.below(1000));
    assert_eq!(
        drawn,
        (0.3650387305414672, [4, 2, 3, 1, 0], -0.923364341384744, 150)
    );
}

#[test]
fn margins_follow_students_table() {
    for (count, t) in [
        (2, 12.7062),
        (10, 2.2622),
        (121, 1.9799),
        (1_000_000, 1.9600),
    ] {
        let stats: RunningStats = (0..count).map(f64::from).collect();
        let standard_error = stats.deviation().unwrap() / f64::from(count).sqrt();
        assert!(
            (stats.margin_95().unwrap() / standard_error - t).abs() < 1e-4,
            "{count}"
        );
    }
}

#[test]
fn undefined_statistics_are_none() {
    assert_eq!(RunningStats::new().mean(), None);
    assert_eq!(RunningStats::from_iter([1.0]).margin_95(), None);
    assert_eq!(TimeWeighted::new(2.0, 1.0).mean_until(2.0), None);
    assert_eq!(quantile(&[], 0.5), None);
    assert_eq!(quantile(&[1.0], f64::NAN), None);
}

#[test]
fn a_level_is_weighted_by_how_long_it_held() {
    // 1 for 2 s, 5 for 1 s, 2 for 2 s.
    let mut level = TimeWeighted::new(10.0, 1.0);
    level.add(12.0, 4.0);
    level.set(13.0, 2.0);
    assert_eq!((level.integral_until(15.0), level.max()), (11.0, 5.0));
    assert_eq!(level.mean_until(15.0), Some(2.2));
}

#[test]
fn long_rungs_come_out_in_order_whatever_their_shape() {
    const EVENTS: u32 = 5000;
    let shapes: [fn(u32) -> u32; 5] = [
        |at| at,
        |at| EVENTS - at,
        |at| at.min(EVENTS - at),
        |at| at % 7,
        |at| at * 7919 % EVENTS,
    ];
    for time_of in shapes {
        let mut queue = EventQueue::new();
        let mut expected: Vec<(u32, u32)> = (0..EVENTS).map(|at| (time_of(at), at)).collect();
        for &(time, event) in &expected {
            queue.schedule(time, event);
        }
        expected.sort();
        assert!(std::iter::from_fn(|| queue.pop()).eq(expected));
    }
}

thread_local!(static COMPARISONS: Cell<usize> = const { Cell::new(0) });

/// A time that counts how often it is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Counted(usize);

impl Ord for Counted {
    fn cmp(&self, other: &Self) -> Ordering {
        COMPARISONS.set(COMPARISONS.get() + 1);
        self.0.cmp(&other.0)
    }
}

impl PartialOrd for Counted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[test]
fn a_trace_scheduled_in_advance_costs_n_log_n_comparisons() {
    const ARRIVALS: usize = 200_000;
    let (mut queue, mut stream) = (EventQueue::new(), Streams::new(1).stream("lengths", 0));
    for arrival in 0..ARRIVALS {
        queue.schedule(Counted(15 * arrival), true);
    }
    while let Some((now, is_arrival)) = queue.pop() {
        if is_arrival {
            queue.schedule(Counted(now.0 + stream.below(20_000)), false);
        }
    }
    let each = COMPARISONS.get() / (2 * ARRIVALS);
    assert!(each < 70, "{each} comparisons for each event");
}
