//! Quantities read as people write them, and read back as they are printed.

use cloud_types::{Bandwidth, Bytes, Energy, HostSpec, Mips, Span, Time, VmSpec, Watts};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn usual_spellings_are_read() {
    for text in ["90 min", "1.5h", "1 h 30 min", "5400 S", " 1h30m "] {
        assert_eq!(text.parse(), Ok(Span::from_mins(90)), "{text}");
    }
    assert_eq!("0".parse(), Ok(Span::ZERO));
    assert_eq!("4 gib".parse(), Ok(Bytes(4 << 30)));
    assert_eq!("4 GB".parse(), Ok(Bytes(4_000_000_000)));
    assert_eq!("2.5 GHz".parse(), Ok(Mips(2500.0)));
    assert_eq!("135".parse(), Ok(Watts(135.0)));
    assert_eq!("2 kWh".parse(), Ok(Energy::from_kwh(2.0)));
    assert_eq!("1 Mb/s".parse(), Ok(Bandwidth(1e6)));
    assert_eq!("1 MB/s".parse(), Ok(Bandwidth(8e6)));
}

#[test]
fn doubtful_text_is_refused_with_its_cause() {
    for (text, cause) in [
        ("300", "no unit"),
        ("-5 s", "negative"),
        ("1,5 h", "comma"),
        ("5 fortnights", "unit is unknown"),
        ("1 h 30", "unit is unknown"),
        ("", "number is missing"),
        ("NaN", "not a finite number"),
        ("999999999999 d", "too large"),
    ] {
        let message = text.parse::<Span>().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!("1 mb/s".parse::<Bandwidth>().is_err(), "bits or bytes?");
}

#[test]
fn never_stays_never() {
    assert_eq!(Time::MAX + Span::from_days(1), Time::MAX);
    assert_eq!(Bandwidth::ZERO.time_to_send(Bytes(1)), Span::MAX);
}

#[test]
fn a_virtual_core_needs_a_real_core_as_fast() {
    let host = HostSpec::new(2, Mips(1860.0), Bytes::from_gib(4));
    let vm = |speed| VmSpec::new(1, Mips(speed), Bytes::from_gib(4));
    assert!(host.can_hold(&vm(1860.0)));
    assert!(!host.can_hold(&vm(2000.0)));
    assert!(!host.can_hold(&vm(1860.0).with_disk(Bytes::MAX)));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn printed_values_read_back(whole in 0..1_i64 << 40, scale in 0..7_u32, real in 0.0..1e12) {
        let span = Span::from_micros(whole * 10_i64.pow(scale));
        prop_assert_eq!(span.to_string().parse(), Ok(span));
        let size = Bytes((whole as u64) << (3 * scale));
        prop_assert_eq!(size.to_string().parse(), Ok(size));
        prop_assert_eq!(Watts(real).to_string().parse(), Ok(Watts(real)));
    }

    #[test]
    fn any_text_is_read_or_refused(text in "[0-9a-zA-Z µ.,/-]{0,12}") {
        if let Ok(span) = text.parse::<Span>() {
            prop_assert!(span >= Span::ZERO);
        }
    }
}
