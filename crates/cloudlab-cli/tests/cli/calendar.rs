//! The options that every command has for its inputs: columns, the time zone and a window.

use crate::sandbox::{Sandbox, metric};

/// Noon in Berlin on three days, with runs of one, two and four minutes.
const LOG: &str = "\
id,When,Minutes
a,2024-07-01 12:00,1
b,2024-07-02 12:00,2
c,2024-07-03 12:00,4
";
const JOBS: &str = "jobs log.csv --policy fcfs --column submit=When --column 'run=Minutes (min)'";

fn with_log() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("log.csv", LOG);
    sandbox
}

#[test]
fn a_window_is_given_in_dates_or_spans() {
    let sandbox = with_log();
    for (window, mean_s) in [
        ("", 140.0),
        ("--from 2024-07-02", 180.0),
        ("--from 1d --to 2d", 120.0),
        ("--to '2024-07-02 12:00'", 60.0),
        ("--from 2024-07-02 --to 1d", 120.0),
        ("--set from=2024-07-03T00:00:00Z", 240.0),
        ("--to 2024-07-02T11:00Z --time-zone europe/berlin", 90.0),
    ] {
        let results = sandbox.json(&format!("{JOBS} {window}"));
        assert_eq!(
            metric(&results, "fcfs", "mean_turnaround_s"),
            mean_s,
            "{window}"
        );
    }
}

#[test]
fn results_show_their_date_and_rerun() {
    let sandbox = with_log();
    let printed = sandbox.run(&format!(
        "{JOBS} --time-zone Europe/Berlin --from 1d --out out"
    ));
    let date = "starting 2024-07-02 12:00:00+02:00";
    assert!(printed.contains(date) && sandbox.read("out/report.html").contains(date));
    assert!(sandbox.run("show out").contains(date));
    assert_eq!(
        sandbox.run("run out/scenario.toml --json"),
        sandbox.read("out/results.json")
    );
}

#[test]
fn a_scenario_may_give_dates_without_quotes() {
    let sandbox = with_log();
    let keys = "kind = 'jobs'\ntrace = 'log.csv'\nfrom = 2024-07-02\nto = 2024-07-03T00:00:00Z\n\
                columns = { submit = 'When', run = 'Minutes (min)' }";
    let results = sandbox.write("s.toml", keys).json("run s.toml");
    assert_eq!(metric(&results, "fcfs", "mean_turnaround_s"), 120.0);
}

#[test]
fn an_option_that_would_have_no_effect_is_refused() {
    let sandbox = with_log();
    for (options, cause) in [
        (
            "--from 2025-01-01",
            "runs from 2024-07-01 12:00:00+00:00 to 2024-07-03",
        ),
        ("--to 2024-06-01", "holds nothing"),
        ("--from 2d --to 1d", "later than `from`"),
        ("--from 01/02/2024", "a date such as"),
        ("--time-zone Berlin", "Europe/Berlin"),
        ("--column colour=When", "`columns.colour`"),
        ("--column When", "FIELD=HEADING"),
    ] {
        sandbox.refuses(&format!("{JOBS} {options}"), &[cause]);
    }
    sandbox.refuses("rank --from 1d", &["no input with times"]);
    sandbox.refuses("place --warm-up 1h", &["nothing to warm up"]);
    sandbox.refuses("jobs --from 2024-07-01", &["no input has dates"]);
    sandbox.refuses("jobs --column run=x", &["no input is a table"]);
}

#[test]
fn a_field_is_left_out_of_one_file_only() {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", "server,memory\nhp-ml110-g5,8 GiB\n");
    sandbox.write(
        "usage.csv",
        "time,vm,cpu (%),mem_pct\n0,a,50,30\n300,a,50,30\n",
    );
    let command = "consolidate usage.csv --fleet hosts.csv --policy dvfs";
    sandbox.refuses(command, &["mem_pct", "--column memory="]);
    sandbox.refuses(
        &format!("{command} --column memory="),
        &["--column usage.csv:memory="],
    );
    let results = sandbox.json(&format!("{command} --column usage.csv:memory="));
    assert_eq!(
        metric(&results, "dvfs", "memory_utilisation"),
        870.0 / 8192.0
    );
}

#[test]
fn a_trace_with_only_times_of_day_meets_a_tariff_at_those_times() {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", "server,idle_w,max_w\ndell-r720,1000,1000\n");
    sandbox.write("usage.csv", "time,vm,cpu (%)\n12:00,a,50\n12:30,a,50\n");
    sandbox.write("prices.csv", "time,price\n06:00,0.5\n22:00,0.125\n");
    let command =
        "consolidate usage.csv --fleet hosts.csv --policy npa --set energy.price_file=prices.csv";
    assert!((metric(&sandbox.json(command), "npa", "cost") - 0.5).abs() < 1e-9);
}

#[test]
fn a_window_with_no_lease_is_refused() {
    let rows = "arrival,start,end,count\n0,60,120,1\n9000,9060,9120,1\n";
    Sandbox::new()
        .write("b.csv", rows)
        .refuses("lease b.csv --hosts 2 --from 1h --to 2h", &["no lease"]);
}

#[test]
fn a_message_names_no_type_of_rust() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        (
            "supply --set search.steps_per_vm=70000",
            "a whole number from 0 to 65535",
        ),
        ("consolidate --set hosts=-1", "a whole number, 0 or more"),
        ("jobs --set procs=0", "a whole number from 1 to 4294967295"),
        ("balance --set 'peers=3'", "offsets"),
        ("consolidate --set generate=3", "expected a table"),
        ("consolidate --set energy.pue=-1e308", "e308"),
        ("lease --policy queue-limit:length=-1", "`length`"),
    ] {
        let (_, message) = sandbox.expect(arguments, 2);
        let is_rust = ["u16", "u32", "usize", "struct", "{{", "0000000000"]
            .map(|word| message.contains(word));
        assert!(
            message.contains(cause) && !is_rust.contains(&true),
            "{message}"
        );
    }
}
