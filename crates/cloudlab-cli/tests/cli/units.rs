//! Units, zones and counts that a table gives somewhere other than in a heading's brackets.

use crate::sandbox::{Sandbox, metric};

/// A kilowatt, for the first eight hours of 1 July 2024 in UTC.
const PRICED: &str = "consolidate usage.csv --fleet fleet.csv --policy dvfs --to 8h \
                      --time-zone Europe/Berlin --set energy.price_file=prices.csv";

fn with_prices(prices: &str) -> Sandbox {
    let hour = |hour| format!("2024-07-01T{hour:02}:00Z,a,50\n");
    let usage = format!("time,vm,cpu (%)\n{}", String::from_iter((0..9).map(hour)));
    let sandbox = Sandbox::new();
    sandbox
        .write("usage.csv", usage)
        .write(
            "fleet.csv",
            "cores,core_speed,memory,idle_w,max_w\n16,3 GHz,64 GiB,1000,1000",
        )
        .write("prices.csv", prices);
    sandbox
}

#[test]
fn a_tariff_follows_its_own_zone_and_currency() {
    for (prices, cost) in [
        ("time,price\n07:00,1\n23:00,0", 3.0),
        ("time,price\n23:00,0\n07:00,1", 3.0),
        ("time (UTC),price\n07:00,1\n23:00,0", 1.0),
        ("time,tz,price\n07:00,UTC,1\n23:00,UTC,0", 1.0),
        ("time,price,currency\n07:00,100,ct\n23:00,0,ct", 3.0),
        ("Prices in EUR/kWh\ntime,price\n07:00,1\n23:00,0", 3.0),
        ("time (h),price\n0,1\n1,2\n2,0", 3.0),
        (
            "time,timezone,price\n2024-07-01 00:00,UTC,0\n2024-07-01 07:00,UTC,1",
            1.0,
        ),
    ] {
        let found = metric(&with_prices(prices).json(PRICED), "dvfs", "cost");
        assert!((found - cost).abs() < 1e-9, "{found} for {prices}");
    }
}

#[test]
fn a_tariff_that_could_mean_two_things_is_refused() {
    for (prices, cause) in [
        ("time,price\n0,0\n7,1\n23,0", "may not be seconds"),
        ("time,price\n0700,1\n2300,0", "may not be seconds"),
        ("time,price\n2023,1\n2024,2", "may not be seconds"),
        ("Prices in EUR/MWh\ntime,price\n07:00,9\n23:00,0", "title"),
        (
            "season,time,price\nsummer,07:00,1\nwinter,06:00,3",
            "keep one season",
        ),
    ] {
        with_prices(prices).refuses(PRICED, &["prices.csv", cause]);
    }
}

#[test]
fn a_named_heading_gives_its_unit_however_it_is_joined() {
    for (heading, seconds) in [
        ("Minutes", 120.0),
        ("RunHours", 7200.0),
        ("run_h", 7200.0),
        ("durationMs", 0.002),
        ("Length", 2.0),
    ] {
        let results = Sandbox::new()
            .write("log.csv", format!("id,{heading}\na,2"))
            .json(&format!(
                "jobs log.csv --policy fcfs --column run={heading}"
            ));
        assert_eq!(metric(&results, "fcfs", "makespan_s"), seconds, "{heading}");
    }
}

#[test]
fn a_day_a_unit_or_a_count_is_never_guessed() {
    let sandbox = Sandbox::new();
    sandbox
        .write("night.csv", "id,submit,run\na,23:50,60\nb,00:10,60")
        .write("booked.csv", "start,duration,type\n2024-05-13 09:00,2,gpu")
        .write("gpu.csv", "type,cores,memory\ngpu,8,32 GiB")
        .write("range.csv", "name,cores,memory\nn[01-04],8,32 GiB")
        .write("vms.csv", "name,cpu,memory\na,1,1 GiB");
    sandbox.refuses("jobs night.csv", &["line 3", "next day"]);
    sandbox.refuses("lease booked.csv --fleet gpu.csv", &["may not be seconds"]);
    for hosts in ["jobs --fleet", "place vms.csv --host-list"] {
        sandbox.refuses(&format!("{hosts} range.csv"), &["line 2", "names several"]);
    }
}

#[test]
fn only_a_wide_tables_vms_are_counted() {
    let usage = "Unnamed: 0,time,a:9100,b:9100\n0,0,35,x\n1,300,35,y";
    let sandbox = Sandbox::new();
    sandbox.write("usage.csv", usage);
    let results = sandbox.json("consolidate usage.csv --policy dvfs --column b:9100=");
    assert_eq!(metric(&results, "dvfs", "vms_alive_at_end"), 1.0);
    assert!(sandbox.run("inspect usage.csv").contains("b:9100 `x`"));
}
