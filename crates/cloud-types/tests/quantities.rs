//! Quantities read as people write them, and read back as they are printed.

use cloud_types::{
    Bandwidth, Bytes, Energy, HostId, HostSpec, JobId, Mips, Resources, Span, Time, VmSpec, Watts,
};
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
fn every_unit_has_its_size() {
    for (text, bits) in [
        ("2 bps", 2.0),
        ("2 kbit/s", 2e3),
        ("2 MiB/s", 16_777_216.0),
        ("2 Gbps", 2e9),
        ("2 GB/s", 16e9),
        ("2 GiB/s", 17_179_869_184.0),
    ] {
        assert_eq!(text.parse(), Ok(Bandwidth(bits)), "{text}");
    }
    assert_eq!("3 KiB".parse(), Ok(Bytes(3_072)));
    assert_eq!("1.5 MiB".parse(), Ok(Bytes(1_572_864)));
    assert_eq!("1 TiB".parse(), Ok(Bytes(1_099_511_627_776)));
    assert_eq!("1 d 1 ms".parse(), Ok(Span::from_micros(86_400_001_000)));
    assert_eq!("1 Wh 2 kJ".parse(), Ok(Energy(5_600.0)));
}

#[test]
fn quantities_convert_and_combine() {
    let size = Bytes::from_kib(3 << 19);
    assert_eq!((size.as_mib(), size.as_gib()), (1536.0, 1.5));
    assert_eq!(size.mul_f64(0.25), Bytes::from_mib(384));
    assert_eq!((Watts(500.0) * Span::from_hours(3)).as_kwh(), 1.5);
    let link = Bandwidth::from_mbit_per_sec(4.0);
    assert_eq!(link.time_to_send(Bytes(3_000_000)), Span::from_secs(6));

    let spans = [Span::from_secs(2) * 3, Span::from_secs(8).mul_f64(0.5)];
    assert_eq!(spans[0] / spans[1], 1.5);
    assert_eq!(spans.into_iter().sum::<Span>(), Span::from_secs(10));
    assert_eq!(Time::from_secs(2) - Time::from_secs(5), Span::from_secs(-3));
}

#[test]
fn resources_add_up_and_fit_in_each_dimension() {
    let of = |cpu, memory, disk| Resources::new(Mips(cpu), Bytes(memory), Bytes(disk));
    let (small, large) = (of(1.0, 2, 3), of(5.0, 7, 11));
    let mut total: Resources = [small, large].into_iter().sum();
    assert_eq!(total, of(6.0, 9, 14));
    total -= small;
    assert_eq!(total, large);
    total += large;
    assert_eq!(total, of(10.0, 14, 22));

    assert!(small.fits_in(small) && small.fits_in(large));
    for over in [of(6.0, 7, 11), of(5.0, 8, 11), of(5.0, 7, 12)] {
        assert!(!over.fits_in(large));
    }
}

#[test]
fn ids_and_whole_quantities_print_plainly() {
    assert_eq!(
        format!("{} {:>2}", JobId(12), HostId::from_index(3)),
        "12  3"
    );
    assert_eq!(Span::ZERO.to_string(), "0 s");
    assert_eq!(Span::from_mins(90).to_string(), "90 min");
    assert_eq!(Bytes::from_mib(2048).to_string(), "2 GiB");
}

#[cfg(feature = "serde")]
#[test]
fn stored_numbers_need_a_unit_only_where_text_does() {
    use serde::de::{Deserialize, IntoDeserializer, value::Error};

    fn read<T: Deserialize<'static>>(value: impl IntoDeserializer<'static, Error>) -> Option<T> {
        T::deserialize(value.into_deserializer()).ok()
    }
    assert_eq!(read("5 min"), Some(Span::from_mins(5)));
    assert_eq!([read(7_i64), read(7_u64), read(7.0)], [Some(Watts(7.0)); 3]);
    assert_eq!(read::<Span>(7_u64), None);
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
fn kubernetes_sizes_are_read_unless_slurm_means_another() {
    assert_eq!("16393104Ki".parse(), Ok(Bytes::from_kib(16_393_104)));
    assert_eq!("512Mi".parse(), Ok(Bytes::from_mib(512)));
    assert_eq!("1.5Gi".parse(), Ok(Bytes::from_mib(1536)));
    assert_eq!("1Ti".parse(), Ok(Bytes::from_gib(1024)));
    let message = "4G".parse::<Bytes>().unwrap_err().to_string();
    assert!(message.contains("1000s or in 1024s"), "{message}");
}

#[test]
fn extreme_numbers_print_briefly_and_read_back() {
    assert_eq!(Watts(1e308).to_string(), "1e308 W");
    assert_eq!("1e308 W".parse(), Ok(Watts(1e308)));
    assert_eq!("2.5e-1 h".parse(), Ok(Span::from_mins(15)));
    let refusal = cloud_types::require(false, "load", -1e-300, "positive").unwrap_err();
    assert_eq!(refusal.value, "-1e-300");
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
    assert!(!host.can_hold(&VmSpec::new(3, Mips(100.0), Bytes::ZERO)));
    assert_eq!(host.capacity().cpu, Mips(3720.0));
    assert_eq!(
        VmSpec::new(3, Mips(100.0), Bytes::ZERO).demand().cpu,
        Mips(300.0)
    );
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
