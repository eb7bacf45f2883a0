//! Invariants of curves, tariffs and the meter.

use cloud_types::{Span, Time, Watts};
use power_model::catalogue::{self, SERVERS};
use power_model::{Error, Formula, Meter, PowerCurve, Shape, Table, Tariff};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SHAPES: [Shape; 4] = [
    Shape::Cubic,
    Shape::Square,
    Shape::Linear,
    Shape::SquareRoot,
];

fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// The interpolation with nothing computed beforehand.
fn naive_power(watts: &[f64; 11], load: f64) -> f64 {
    let (below, above) = ((load * 10.0).floor(), (load * 10.0).ceil());
    let (low, high) = (watts[below as usize], watts[above as usize]);
    low + (high - low) / 10.0 * (load - below / 10.0) * 100.0
}

/// Tariffs that change on the hour, and may repeat.
fn tariffs() -> impl Strategy<Value = Tariff> {
    let points = prop::collection::btree_map(0..24_i64, -1.0..5.0_f64, 1..8);
    (points, any::<bool>()).prop_map(|(points, repeats)| {
        let points = points.into_iter().map(|(h, v)| (Time::from_hours(h), v));
        let series = Tariff::series(points).unwrap();
        match repeats {
            true => series.repeating(Span::from_days(1)).unwrap(),
            false => series,
        }
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_table_agrees_with_its_naive_twin_to_the_bit(load in 0.0..=1.0_f64, tenth in 0..=10_u8) {
        let edge = f64::from(tenth) / 10.0;
        for load in [load, edge, edge.next_up().min(1.0), edge.next_down().max(0.0)] {
            for server in SERVERS {
                let expected = naive_power(server.curve.points(), load);
                prop_assert_eq!(server.curve.power(load).0.to_bits(), expected.to_bits());
            }
        }
    }

    #[test]
    fn any_load_gives_a_power_between_idle_and_peak(load in prop::num::f64::ANY) {
        let formulas = SHAPES.map(|shape| Formula::new(shape, Watts(40.0), Watts(90.0)).unwrap());
        let formulas = formulas.iter().map(|curve| curve as &dyn PowerCurve);
        for curve in formulas.chain(SERVERS.iter().map(|server| &server.curve as _)) {
            prop_assert!((curve.idle()..=curve.peak()).contains(&curve.power(load)));
        }
    }

    #[test]
    fn a_charge_is_the_sum_of_its_hours(tariff in tariffs(), from in -60..60_i64, hours in 0..90_i64) {
        let by_hour: f64 = (from..from + hours).map(|h| tariff.at(Time::from_hours(h))).sum();
        let at_once = tariff.per_kilowatt(Time::from_hours(from), Time::from_hours(from + hours));
        prop_assert!((at_once - by_hour).abs() < 1e-9);
    }

    #[test]
    fn totals_do_not_depend_on_how_a_period_is_cut(tariff in tariffs(), cut in 0..200_000_i64) {
        let (cut, end) = (Time::from_secs(cut), Time::from_secs(200_000));
        let mut whole = Meter::default().with_price(tariff);
        let mut parts = whole.clone();
        whole.record(Time::ZERO, end, Watts(250.0));
        parts.record(cut, end, Watts(250.0));
        parts.record(Time::ZERO, cut, Watts(250.0));
        let (whole, parts) = (whole.reading(), parts.reading());
        prop_assert!((whole.it_energy - parts.it_energy).0.abs() < 1e-6);
        prop_assert!((whole.cost.unwrap() - parts.cost.unwrap()).abs() < 1e-9);
    }
}

#[test]
fn each_shape_at_a_quarter_load() {
    let at_quarter = |shape| {
        let curve = Formula::new(shape, Watts(36.0), Watts(100.0)).unwrap();
        curve.power(0.25).0
    };
    assert_eq!(SHAPES.map(at_quarter), [37.0, 40.0, 52.0, 68.0]);
}

#[test]
fn pue_scales_cost_and_carbon() {
    // 2 kW for 3 h is 6 kWh, and 9 kWh at the facility's meter.
    let mut meter = Meter::default()
        .with_price(Tariff::constant(0.5).unwrap())
        .with_carbon(Tariff::constant(250.0).unwrap())
        .with_pue(1.5)
        .unwrap();
    meter.record(Time::from_hours(1), Time::from_hours(4), Watts(2000.0));
    meter.record(Time::from_hours(4), Time::from_hours(1), Watts(2000.0));
    let reading = meter.reading();
    assert_eq!(reading.it_energy.as_kwh(), 6.0);
    assert_eq!(reading.facility_energy.as_kwh(), 9.0);
    assert_eq!((reading.cost, reading.carbon_kg), (Some(4.5), Some(2.25)));
    assert_eq!(Meter::default().reading().cost, None);
}

#[test]
fn every_server_is_found_by_its_own_name() {
    for server in SERVERS {
        assert_eq!(catalogue::find(&server.name.to_uppercase()), Ok(server));
    }
    let message = catalogue::find("r730").unwrap_err().to_string();
    assert!(message.contains("dell-r730"), "{message}");
}

#[test]
fn senseless_values_are_refused() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(Table::new([bad; 11]).is_err());
        assert!(Formula::linear(Watts(bad)).is_err());
        assert!(Formula::from_idle_share(Shape::Linear, bad, Watts(1.0)).is_err());
        assert!(Meter::default().with_pue(bad).is_err());
    }
    assert!(Formula::new(Shape::Linear, Watts(2.0), Watts(1.0)).is_err());
    assert!(Tariff::constant(f64::NAN).is_err());
    assert_eq!(Tariff::series([]), Err(Error::EmptyTariff));
    assert!(Tariff::series([(Time::ZERO, 1.0), (Time::ZERO, 2.0)]).is_err());
    let day = Tariff::series([(Time::ZERO, 1.0), (Time::from_days(1), 2.0)]).unwrap();
    assert!(day.repeating(Span::from_days(1)).is_err());
}
