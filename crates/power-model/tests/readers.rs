//! Tariffs read from tables.

use cloud_types::Time;
use power_model::{Tariff, read_tariff};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const PLAIN: &str = "time,value\n0,250\n6 h,125\n";

#[test]
fn spellings_of_one_tariff_agree() {
    let expected = Tariff::series([(Time::ZERO, 250.0), (Time::from_hours(6), 125.0)]).unwrap();
    for text in [
        PLAIN,
        "time (d),value\n45425.25,250\n45425.5,125\n",
        "Grid;\r\nDate;Carbon (kg/kWh)\r\n01.05.2024 02:00;0,25\r\n01.05.2024 08:00;0,125\r\n",
        "time (h),carbon (kg/MWh)\n0,250\n6,125\n",
        "time,carbon (tCO2/MWh)\n00:00:00,0.25\n06:00:00,0.1250\n",
        "time,price (COP per MWh)\n1714521600,250000\n1714543200,125000\n",
    ] {
        assert_eq!(read_tariff(text.as_bytes()).as_ref(), Ok(&expected));
    }
}

#[test]
fn only_dates_are_moved_to_time_zero() {
    let tariff = read_tariff(&b"time,carbon (lb/kWh)\n6 h,1\n22 h,2\n"[..]).unwrap();
    assert_eq!(tariff.at(Time::from_hours(21)), 453.592_37);
}

#[test]
fn a_fault_names_its_line() {
    for (text, line) in [
        ("time,value\n5,1\n5,2\n", 3),
        ("time,value\n5,dear\n", 2),
        ("time,value\n", 1),
        ("time,price (EUR/GJ)\n5,1\n", 1),
        ("time,carbon (tons/MWh)\n5,1\n", 1),
        ("time,price\n45425.25,1\n", 2),
        ("time,cost\n5,1\n", 1),
    ] {
        assert_eq!(read_tariff(text.as_bytes()).unwrap_err().line(), line);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_mutated_table_is_read_or_refused(at in 0..PLAIN.len(), piece in "[-,;\n\"e9. ]{0,4}") {
        let text = [&PLAIN[..at], &piece, &PLAIN[at + 1..]].concat();
        match read_tariff(text.as_bytes()) {
            Ok(tariff) => prop_assert!(tariff.at(Time::from_hours(7)).is_finite()),
            Err(error) => prop_assert!(error.line() >= 1),
        }
    }
}
