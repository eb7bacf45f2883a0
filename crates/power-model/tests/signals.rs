//! Forecasts, the choice of when to run, batteries and caps.

use cloud_types::{Energy, Span, Time, Watts};
use power_model::{Battery, BatteryRule, Meter, Signal, Tariff};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn config() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn hour(hour: i64) -> Time {
    Time::from_hours(hour)
}

fn hourly(values: &[f64]) -> Tariff {
    Tariff::series((0..).map(hour).zip(values.iter().copied())).unwrap()
}

fn values() -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec((0..8_u8).prop_map(|value| 70.1 * f64::from(value)), 2..30)
}

fn rules() -> impl Strategy<Value = BatteryRule> {
    let mean = |(window, waits_for_rise)| BatteryRule::RunningMean {
        start: 200.0,
        window,
        waits_for_rise,
    };
    prop_oneof![
        Just(BatteryRule::Forecast),
        Just(BatteryRule::Threshold(250.0)),
        Just(BatteryRule::Band {
            low: 100.0,
            high: 300.0
        }),
        (1..6_usize, any::<bool>()).prop_map(mean),
    ]
}

fn battery(kwh: f64, watts: f64) -> Battery {
    Battery::new(Energy::from_kwh(kwh), Watts(watts)).unwrap()
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
}

proptest! {
    #![proptest_config(config())]

    /// Every time is a whole quarter of an hour, so trying each quarter finds the best.
    #[test]
    fn the_best_times_are_those_of_a_full_search(
        values in values(), now in 0..40_i64, length in 1..30_i64, slack in 0..60_i64,
    ) {
        let quarter = |count: i64| Time::from_mins(15 * count);
        let tariff = hourly(&values).repeating(Span::from_hours(30)).unwrap();
        let (deadline, work) = (quarter(now + length + slack), Span::from_mins(15 * length));
        let forecast = Signal::new(tariff.clone()).forecast(quarter(now), deadline);

        let charge = |start: i64| tariff.per_kilowatt(quarter(start), quarter(start + length));
        let least = (now..=now + slack).map(charge).fold(f64::INFINITY, f64::min);
        let earliest = (now..=now + slack).find(|&start| charge(start) < least + 1e-6);
        prop_assert_eq!(forecast.best_start(work), earliest.map(quarter));

        let periods = forecast.best_periods(work).unwrap();
        prop_assert!(periods[0].start >= quarter(now) && periods[periods.len() - 1].end <= deadline);
        prop_assert!(periods.windows(2).all(|pair| pair[0].end < pair[1].start));
        prop_assert_eq!(periods.iter().map(|p| p.end - p.start).sum::<Span>(), work);
        let mut quarters = Vec::from_iter((now..now + length + slack).map(|q| tariff.at(quarter(q))));
        quarters.sort_by(f64::total_cmp);
        let charged: f64 = periods.iter().map(|p| tariff.per_kilowatt(p.start, p.end)).sum();
        assert_near(charged, quarters[..length as usize].iter().sum::<f64>() / 4.0);

        let too_long = deadline - quarter(now) + Span::from_micros(1);
        prop_assert_eq!((forecast.best_start(too_long), forecast.best_periods(too_long)), (None, None));
    }

    /// A price of 1 counts the kilowatt-hours that really came from the grid.
    #[test]
    fn a_battery_creates_no_energy(
        values in values(), rule in rules(), efficiency in 0.3..=1.0_f64, initial in 0.0..2.0_f64,
        loads in prop::collection::vec((0..50_i64, 1..200_i64, 0.0..3000.0_f64), 1..30),
    ) {
        let battery = battery(2.0, 1500.0).with_rule(rule)?.with_efficiency(efficiency)?
            .with_discharge_power(Watts(2500.0))?.with_initial_charge(Energy::from_kwh(initial))?;
        let mut meter = Meter::default().with_pue(1.3)?.with_price(Tariff::constant(1.0)?)
            .with_carbon(hourly(&values)).with_forecast_error(0.2, 1)?.with_battery(battery);
        let (mut now, mut bought) = (Time::ZERO, 0.0);
        for (gap, minutes, watts) in loads {
            let from = now + Span::from_mins(gap);
            now = from + Span::from_mins(minutes);
            meter.record(from, now, Watts(watts));
            let reading = meter.reading();
            let battery = reading.battery.unwrap();
            let (charged, charge) = (battery.charged.as_kwh(), battery.charge.as_kwh());
            prop_assert!((0.0..=2.0).contains(&charge) && reading.cost.unwrap() >= bought);
            bought = reading.cost.unwrap();
            assert_near(bought, reading.grid_energy.as_kwh());
            let lost = charged * (1.0 - efficiency);
            assert_near(bought + initial, reading.facility_energy.as_kwh() + lost + charge);
        }
    }
}

#[test]
fn a_forecast_errs_as_much_as_asked_and_the_present_is_exact() {
    let signal = |seed| {
        Signal::new(hourly(&[200.0; 5000]))
            .with_error(0.05, seed)
            .unwrap()
    };
    let seen = |seed, now| {
        let forecast = signal(seed).forecast(hour(now), hour(5000));
        Vec::from_iter(forecast.steps().map(|(_, value)| value))
    };
    let values = seen(1, 0);
    let deviation = (values.iter().map(|v| (v - 200.0).powi(2)).sum::<f64>() / 5000.0).sqrt();
    assert!((deviation - 10.0).abs() < 0.3, "{deviation}");
    assert_eq!((values[0], seen(1, 7)[0]), (200.0, 200.0));
    assert_eq!(seen(1, 7)[1..], values[8..]);
    assert_ne!(seen(2, 0), values);
}

/// It buys 2.5 kWh at 100 g, and gives 2 kWh in place of the grid's at 500 g.
#[test]
fn a_battery_moves_energy_to_the_dirty_hours_if_that_repays_its_losses() {
    let carbon = |peak: f64| {
        let mut meter = Meter::default()
            .with_carbon(hourly(&[100.0, 100.0, peak, peak, 110.0]))
            .with_battery(battery(2.0, 2000.0).with_efficiency(0.8).unwrap());
        meter.record(hour(0), hour(4), Watts(1000.0));
        meter.reading().carbon_kg.unwrap()
    };
    assert_near(carbon(500.0), 0.2 + 0.25);
    assert_near(carbon(120.0), 0.2 + 0.24);
}

/// The mean starts as that of 100, 900 and 300, so the battery sees 300 as clean.
#[test]
fn a_running_mean_counts_the_first_value_of_the_series() {
    let charged = |waits_for_rise| {
        let rule = BatteryRule::RunningMean {
            start: 100.0,
            window: 5,
            waits_for_rise,
        };
        let mut meter = Meter::default()
            .with_carbon(hourly(&[900.0, 0.0, 300.0, 310.0, 0.0]))
            .with_battery(battery(9.0, 1000.0).with_rule(rule).unwrap());
        meter.record(hour(2), hour(4), Watts(1.0));
        meter.reading().battery.unwrap().charged.as_kwh()
    };
    assert_near(charged(false), 2.0);
    assert_near(charged(true), 1.0);
}

#[test]
fn the_peak_and_the_excess_need_records_in_order() {
    let mut meter = Meter::default().with_power_cap(Watts(1000.0)).unwrap();
    meter.record(hour(0), hour(1), Watts(1000.0));
    meter.record(hour(1), hour(3), Watts(1500.0));
    let (reading, over) = (meter.reading(), meter.reading().over_cap.unwrap());
    assert_eq!(reading.peak_power, Some(Watts(1500.0)));
    assert_eq!(
        (over.time, over.energy.as_kwh()),
        (Span::from_hours(2), 1.0)
    );

    meter.record(hour(0), hour(1), Watts(900.0));
    assert_eq!(
        (meter.reading().peak_power, meter.reading().over_cap),
        (None, None)
    );
}
