//! Dates, times of day and times from zero.

use cloud_tables::{Clock, Error, Field, Instant, Layout, Options, TimeZone, open};
use cloud_types::{Span, Time};

const TIMED: &[Layout] = &[Layout::new(
    "timed",
    &[Field::required("time", &["MTU", "start", "start time"])],
)];

fn instants(text: &str) -> Result<Vec<Instant>, Error> {
    let options = Options::default().with_time_zone(TimeZone::named("Europe/Berlin").unwrap());
    let mut rows = open(text.as_bytes(), TIMED, &options)?;
    let (time, mut instants) = (rows.table().field("time").unwrap(), Vec::new());
    while let Some(row) = rows.next_row()? {
        instants.push(row.instant(time)?);
    }
    Ok(instants)
}

fn utc(text: &str) -> Time {
    TimeZone::default().parse(text).unwrap()
}

#[test]
fn one_instant_has_many_spellings() {
    for text in [
        "time\n2024-05-13 09:00:00",
        "time\n2024-05-13T07:00:00.000000000Z",
        "time\n2024-05-13 09:00:00 +0200",
        "time\n13/05/2024 09:00:00 (CEST)",
        "time (UTC)\n2024-05-13 07:00",
        "time (America/New_York)\n2024-05-13 03:00",
        "time (UTC+3)\n2024-05-13 10:00",
        "time (Local),time (UTC)\n2024-05-13 00:00,2024-05-13 07:00",
        "time\n1715583600",
        "time\n1715583600000",
        "time\n1715583600000000",
        "time\n1715583600000000000",
        "time\n20240513090000",
        "time\n202405130900",
        "time\n20240513T070000Z",
        "date,time\n2024-05-13,09:00",
        "Day,start\n20240513,9:00 AM",
        "end date,start date,start time\n2024-05-14,13.05.2024,09:00:00",
    ] {
        let instant = instants(text).unwrap()[0];
        assert_eq!(
            (instant.time, instant.clock),
            (utc("2024-05-13 07:00"), Clock::Date),
            "{text}"
        );
    }
    assert_eq!(
        instants("time (m/d/y)\n01/02/2024").unwrap()[0].time,
        utc("2024-01-01 23:00")
    );
}

#[test]
fn undated_columns_know_their_clock() {
    for (text, seconds, clock) in [
        ("time\n07:00", 25_200, Clock::TimeOfDay),
        ("time\n07:00:00\n25:00:00", 25_200, Clock::Elapsed),
        ("time\n20240513\n5\n10", 20_240_513, Clock::Elapsed),
        ("time (s)\n20240513", 20_240_513, Clock::Elapsed),
        ("time (d)\n4000\n0", 345_600_000, Clock::Elapsed),
    ] {
        let instant = instants(text).unwrap()[0];
        assert_eq!(
            (instant.time.as_secs(), instant.clock),
            (seconds, clock),
            "{text}"
        );
    }
    assert_eq!(
        instants("time\n22:00-06:00").unwrap()[0].end,
        Some(Time::from_hours(30))
    );
}

#[test]
fn doubtful_times_are_refused() {
    for (text, cause) in [
        (
            "time\n2024-05-13 09:00\n09:01:00",
            "is a time of day, but line 2 has a date",
        ),
        ("time\n1715583600\n0", "is a time from zero"),
        ("time\n20240513\n20240532", "not a valid date"),
        ("time\n20241301000000", "not a valid date"),
        (
            "time\n2024-03-31 02:30",
            "skipped by the clocks in Europe/Berlin",
        ),
        ("time\n07:00\n90", "hours or minutes"),
        (
            "date,time (h)\n2024-05-13,7\n2024-05-14,7",
            "each row's `date`",
        ),
        ("day,time\nMon,07:00", "not a date"),
    ] {
        let error = instants(text).unwrap_err();
        assert!(error.cause().contains(cause), "{text}: {error}");
    }
}

#[test]
fn entsoe_hours_follow_each_other_across_both_clock_changes() {
    for (day, hours) in [("31.03", &[0, 1, 2, 3][..]), ("27.10", &[0, 1, 2, 2, 3])] {
        let mut text = "\"MTU (CET/CEST)\",\"Price\",\"BZN|FR\"\n".to_owned();
        for hour in hours {
            let price = if (day, hour) == ("31.03", &2) {
                ""
            } else {
                "1"
            };
            text += &format!(
                "{day}.2024 0{hour}:00 - {day}.2024 0{}:00,{price}\n",
                hour + 1
            );
        }
        let rows = instants(&text).unwrap();
        assert!(
            rows.windows(2)
                .all(|pair| pair[0].end == Some(pair[1].time)),
            "{rows:?}"
        );
        let length = rows[rows.len() - 1].end.unwrap() - rows[0].time;
        assert_eq!(
            length,
            Span::from_hours(if hours.len() == 4 { 3 } else { 5 })
        );
    }
}

#[test]
fn the_repeated_hour_is_settled_only_by_rows_in_order() {
    let read = |times: &[&str]| {
        let rows = times.iter().map(|time| format!("\n2024-10-27 {time}"));
        let rows = instants(&("time".to_owned() + &rows.collect::<String>())).unwrap();
        let minutes = |time: Time| (time - utc("2024-10-27")).as_secs() / 60;
        (rows
            .iter()
            .map(|row| (minutes(row.time), row.later.map(minutes))))
        .collect::<Vec<_>>()
    };
    let settled = [-30, 0, 30, 60, 90, 120].map(|minutes| (minutes, None));
    let mut times = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"];
    assert_eq!(read(&times), settled);
    times.reverse();
    assert!(read(&times).iter().rev().eq(&settled));
    assert_eq!(read(&["01:30", "02:30", "03:00"])[1], (30, Some(90)));
    assert_eq!(
        read(&["01:30", "02:30", "02:10", "04:00", "03:00"])[2],
        (10, Some(70))
    );
}

#[test]
fn the_repeated_hour_is_followed_through_a_long_table() {
    let padding = "x".repeat(1500);
    let mut text = "time,note\n".to_owned();
    for hour in [0, 1, 2, 2, 3] {
        for second in 0..3600 {
            text += &format!(
                "2024-10-27 0{hour}:{:02}:{:02},{padding}\n",
                second / 60,
                second % 60
            );
        }
    }
    let rows = instants(&text).unwrap();
    assert!(
        rows.windows(2)
            .all(|pair| pair[1].time - pair[0].time == Span::from_secs(1))
    );
    assert!(rows.iter().all(|row| row.later.is_none()));
}
