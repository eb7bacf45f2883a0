//! `cloudlab inspect`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, metric};

const PRICES: &str = "\
Time;Price (EUR/MWh);Source
2024-07-01 00:00;80;a
2024-07-01 01:00;-20;a
2024-07-01 02:00;;b
2024-07-01 03:00;30;b
";

fn inspect(text: &str, options: &str) -> Value {
    Sandbox::new()
        .write("file", text)
        .json(&format!("inspect file {options}"))
}

#[test]
fn each_input_is_recognised() {
    for (content, text) in [
        ("prices", PRICES),
        ("carbon", "time,carbon\n00:00,100\n07:00,300\n"),
        ("jobs", "id,arrival,runtime\na,0,60\n"),
        ("jobs", "1 0 0 300 4 -1 -1 4 1000 -1 1 1 1 1 1 -1 -1 -1\n"),
        (
            "jobs",
            "JobID|Submit|Start|End|Elapsed|NCPUS\n1|2025-01-01T00:00:00|2025-01-01T00:00:00|2025-01-01T01:00:00|01:00:00|4\n",
        ),
        ("outages", "node,down,up\nn1,5 h,7 h\n"),
        (
            "reservations",
            "arrival,start,end,type,count\n0,60,120,gpu,1\n",
        ),
        (
            "leases",
            "<lease-workload><lease-requests/></lease-workload>",
        ),
        ("traces", "time,vm,cpu (%)\n0,a,20\n300,a,40\n"),
        (
            "traces",
            "Time,web,db\n2024-05-01 09:00,50,null\n2024-05-01 09:05,50,100\n",
        ),
        ("traces", "20\n40\n30\n"),
        ("vms", "name,cpu,RAM (GiB),group\ndb,4,16,a\n"),
        ("hosts", "name,cpu,RAM (GiB),idle_w,max_w\nh,8,32,80,160\n"),
        ("table", "model,precision,recall\na,0.8,0.7\n"),
    ] {
        let metrics = &inspect(text, "")["runs"][0]["metrics"];
        assert_eq!(
            [&metrics["content"], &metrics["usable"]],
            [content, "yes"],
            "{text}"
        );
    }
}

#[test]
fn it_gives_columns_dates_and_totals() {
    let results = inspect(PRICES, "--time-zone Europe/Berlin");
    let figures = ["rows", "rows_without_value", "negative_values", "mean"];
    assert_eq!(
        figures.map(|key| metric(&results, "inspect", key)),
        [4.0, 1.0, 1.0, 30.0]
    );
    let run = &results["runs"][0];
    assert_eq!(run["metrics"]["last"], "2024-07-01 03:00:00+02:00");
    let columns = &run["tables"][0]["rows"];
    assert_eq!(
        columns[1],
        json!(["Price (EUR/MWh)", "price", "EUR/MWh", 1, 3, 90, 30, -20, 80])
    );
    assert_eq!(
        columns[2],
        json!(["Source", null, null, 0, 2, null, null, null, null])
    );

    let part = inspect(PRICES, "--from 1h");
    assert_eq!(
        ["rows", "mean"].map(|key| metric(&part, "inspect", key)),
        [3.0, 5.0]
    );
}

#[test]
fn it_says_what_is_dropped_and_why() {
    let results = inspect("id,arrival,runtime\na,0,60\nb,5,0\n", "");
    let figures = ["rows", "jobs", "dropped_no_run_time"];
    assert_eq!(
        figures.map(|key| metric(&results, "inspect", key)),
        [2.0, 1.0, 1.0]
    );
}

#[test]
fn it_shows_a_table_that_would_be_refused_with_the_flag_that_mends_it() {
    let log = "id,arrival,runtime,cores_asked\na,0,60,4\n";
    let results = inspect(log, "");
    assert_eq!(results["summary"], "file would be refused as jobs");
    assert!(
        results["notes"]
            .to_string()
            .contains("--column width=cores_asked")
    );
    let mended = inspect(log, "--column width=cores_asked");
    assert_eq!(metric(&mended, "inspect", "widest_job"), 4.0);

    let sandbox = Sandbox::new();
    sandbox
        .write("empty", "")
        .refuses("inspect empty", &["empty"]);
    sandbox.refuses("inspect missing", &["missing"]);
}

#[test]
fn a_column_that_is_left_out_takes_no_others_totals() {
    let log = "estimate,arrival,runtime\n900,0,60\n900,10,40\n";
    let results = inspect(log, "--column estimate=");
    let columns = results["runs"][0]["tables"][0]["rows"].as_array().unwrap();
    let sums: Vec<_> = columns.iter().map(|row| json!([row[0], row[5]])).collect();
    assert_eq!(sums, [json!(["arrival", 10]), json!(["runtime", 100])]);
}
