//! `cloudlab jobs`.

use std::io::Write;

use cloudlab::cloud_types::Time;
use cloudlab::job_sched::{QueueOrder, Rank, Request};
use cloudlab::{Registry, Runner, Scenario};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::sandbox::{Sandbox, metric};

/// Job 1 holds three of four processors until 100. Job 2, the head, needs them all; job 3, in the
/// express queue, is short enough to backfill. Job 4 is too wide, and job 5 never ran.
const SWF: &str = "\
; MaxProcs: 4
; Queue: 1 express
; Queue: 2 normal
1  0  0 100 3 -1 -1 3 100 -1 1 1 1 1 2 -1 -1 -1
2 10 95  50 4 -1 -1 4  40 -1 1 1 1 1 2 -1 -1 -1
3 20  4  30 1 -1 -1 1  60 -1 1 1 1 1 1 -1 -1 -1
4 30  0  30 8 -1 -1 8  60 -1 1 1 1 1 1 -1 -1 -1
5 40  0  -1 1 -1 -1 1  60 -1 5 1 1 1 1 -1 -1 -1
";

fn with_log() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("log.swf", SWF);
    sandbox
}

#[test]
fn the_built_in_example_is_the_papers() {
    let results = Sandbox::new().json("jobs");
    let means = [
        ("fcfs", 21.7),
        ("sjf", 13.0),
        ("rr", 25.3),
        ("priority-backfill", 16.4),
        ("p-backfill", 17.3),
        ("k-backfill", 17.1),
    ];
    for (policy, mean) in means {
        assert_eq!(metric(&results, policy, "mean_wait_s"), mean);
        assert_eq!(metric(&results, policy, "makespan_s"), 48.0);
    }
}

#[test]
fn a_log_is_replayed_and_every_record_accounted_for() {
    let sandbox = with_log();
    let results = sandbox.json("jobs log.swf --out out");
    assert_eq!(metric(&results, "fcfs", "total_wait_s"), 90.0 + 120.0);
    let expected = [
        ("total_wait_s", 90.0),
        ("jobs", 3.0),
        ("killed", 1.0),
        ("dropped", 2.0),
        ("dropped_too_wide", 1.0),
        ("dropped_no_run_time", 1.0),
        ("real_mean_wait_s", 33.0),
    ];
    for (key, value) in expected {
        assert_eq!(metric(&results, "easy", key), value, "{key}");
    }
    let table = sandbox.read("out/easy/jobs.csv");
    assert!(table.starts_with("job,submit_s,start_s,end_s,"), "{table}");
    assert!(
        table.contains("\n2,10,100,140,90,40,40,4,1,95,1\n"),
        "{table}"
    );
    assert_eq!(
        sandbox.json("run out/scenario.toml")["runs"],
        results["runs"]
    );
}

#[test]
fn the_machine_and_its_rules_can_be_changed() {
    let sandbox = with_log();
    let easy = |options: &str, key| {
        let results = sandbox.json(&format!("jobs log.swf --policy easy {options}"));
        metric(&results, "easy", key)
    };
    assert_eq!(easy("--procs 8", "jobs"), 4.0);
    assert_eq!(easy("--procs 3", "dropped_too_wide"), 2.0);
    assert_eq!(easy("--overrun allow", "makespan_s"), 150.0);
}

#[test]
fn queues_become_classes_under_every_mode() {
    let sandbox = with_log();
    for mode in ["none", "easy", "easy-sjbf", "conservative"] {
        let results = sandbox.json(&format!(
            "jobs log.swf --priority-from queue --classes express,normal --backfill {mode} \
             --policy k-backfill,k-backfill+{mode}"
        ));
        for run in results["runs"].as_array().unwrap() {
            let rows = run["tables"][0]["rows"].as_array().unwrap().iter();
            let rows: Vec<_> = rows
                .map(|r| format!("{} {} {}", r[0], r[1], r[2]))
                .collect();
            assert_eq!(rows, [r#""express" 1 0.0"#, r#""normal" 2 45.0"#], "{mode}");
        }
    }
}

#[test]
fn policies_take_parameters() {
    let policies = [
        "k-backfill:sequence=4123",
        "k-backfill:ageing=0s",
        "rr:quantum=10s",
    ];
    let results = Sandbox::new().json(&format!("jobs --policy {}", policies.join(",")));
    let means = policies.map(|policy| metric(&results, policy, "mean_wait_s"));
    // Ageing at once, and a quantum that no job outlasts, both leave the order of arrival.
    assert_eq!(means, [14.6, 21.7, 21.7]);
}

#[test]
fn a_queue_order_from_another_crate_runs_under_every_mode() {
    struct ByEstimate(f64);

    impl QueueOrder for ByEstimate {
        fn rank(&mut self, job: &Request, _now: Time) -> Rank {
            Rank::new(0, self.0 * job.estimate.as_secs_f64())
        }
    }

    let mut registry = Registry::new();
    registry.register::<dyn QueueOrder>("ljf", "Longest first", |parameters| {
        Ok(Box::new(ByEstimate(parameters.get("weight", -1.0)?)))
    });
    // Longest first, the jobs start at 0, 10, 19, 26, 32, 37, 41, 44, 46 and 47.
    let expected = [
        ("ljf", 30.2),
        ("ljf+easy", 30.2),
        ("ljf+easy-sjbf", 30.2),
        ("ljf+conservative", 30.2),
        ("ljf+easy:weight=1", 13.0),
    ];
    let scenario = Scenario::new("jobs").unwrap();
    let scenario = scenario.with("policies", expected.map(|(label, _)| label));
    let outcome = Runner::new(&registry).run(&scenario.unwrap()).unwrap();
    for (label, mean) in expected {
        let run = outcome.run(label).unwrap();
        assert_eq!(run.number("mean_wait_s"), Some(mean), "{label}");
    }
}

#[test]
fn ageing_ends_starvation_among_random_arrivals() {
    let command = "jobs --synthetic 3000 --load 0.95 --procs 1 --policy k-backfill";
    let sandbox = Sandbox::new();
    let longest = |options| {
        let results = sandbox.json(&format!("{command} {options}"));
        metric(&results, "k-backfill", "max_wait_s")
    };
    assert!(longest("--ageing 12h") < 0.5 * longest(""));
}

#[test]
fn lists_and_sacct_output_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("list.csv", "id,burst,arrival\nA,5,0\nB,2,1\nC,1,2\n");
    let results = sandbox.json("jobs list.csv --policy sjf");
    assert_eq!(metric(&results, "sjf", "total_wait_s"), 3.0 + 5.0);
    sandbox.write(
        "sacct.txt",
        "JobID|Submit|Elapsed|NCPUS\n1|2025-01-01T00:00:00|01:00:00|2\n\
         1.0|2025-01-01T00:00:00|01:00:00|2\n2|2025-01-01T00:10:00|00:01:00|1\n",
    );
    sandbox.refuses("jobs sacct.txt", &["--procs"]);
    let results = sandbox.json("jobs sacct.txt --procs 2");
    assert_eq!(metric(&results, "easy", "max_wait_s"), 3000.0);
    assert_eq!(metric(&results, "easy", "dropped_job_step"), 1.0);
}

#[test]
fn a_gzipped_log_is_read_unless_it_is_cut_short() {
    let sandbox = with_log();
    let mut zip = GzEncoder::new(Vec::new(), Compression::default());
    zip.write_all(SWF.as_bytes()).unwrap();
    let zipped = zip.finish().unwrap();
    sandbox.write("whole.gz", &zipped);
    assert_eq!(
        sandbox.json("jobs whole.gz")["runs"],
        sandbox.json("jobs log.swf")["runs"]
    );
    for length in [zipped.len() / 2, zipped.len() - 3] {
        sandbox.write("cut.gz", &zipped[..length]);
        sandbox.refuses("jobs cut.gz", &["cut.gz", "truncated"]);
    }
}

#[test]
fn bad_input_exits_2_with_its_cause() {
    let sandbox = with_log();
    sandbox
        .write("negative.csv", "id,burst\nA,5\nB,-2\n")
        .write("wide.csv", "id,burst,procs\nA,5,4\n")
        .write("none.swf", "; MaxProcs: 4\n");
    sandbox.refuses("jobs negative.csv", &["negative.csv", "line 3", "negative"]);
    sandbox.refuses("jobs none.swf", &["no usable job"]);
    sandbox.refuses("jobs wide.csv", &["--procs", "needs 4"]);
    sandbox.refuses("jobs wide.csv --procs 2", &["1 wider than the machine"]);
    sandbox.refuses("jobs --policy esay", &["unknown policy", "`easy`"]);
    sandbox.refuses("jobs --policy sjf+best", &["backfilling mode `best`"]);
    sandbox.refuses("jobs --backfill best", &["backfilling mode `best`"]);
    sandbox.refuses(
        "jobs --policy k-backfill:sequence=121",
        &["each class once"],
    );
    sandbox.refuses("jobs --quantum 1us", &["quantum", "longer"]);
    sandbox.refuses("jobs log.swf --priority-from qos", &["QOS"]);
    sandbox.refuses(
        "jobs log.swf --priority-from queue --classes fast",
        &["express, normal"],
    );
}

#[test]
fn a_window_cuts_a_log_and_a_warm_up_is_not_measured() {
    let sandbox = with_log();
    sandbox.write("dated.swf", format!("; UnixStartTime: 1704067200\n{SWF}"));
    let fcfs = |options: &str, key| {
        metric(
            &sandbox.json(&format!("jobs --policy fcfs {options}")),
            "fcfs",
            key,
        )
    };
    assert_eq!(
        fcfs("log.swf", "unserved"),
        240.0 / (240.0 + 300.0 + 200.0 + 30.0)
    );
    for window in [
        "log.swf --from 10s --to 30s",
        "dated.swf --from 2024-01-01T00:00:10 --to 20s",
    ] {
        let keys = ["jobs", "total_wait_s", "dropped_outside_window", "unserved"];
        assert_eq!(
            keys.map(|key| fcfs(window, key)),
            [2.0, 30.0, 2.0, 0.0],
            "{window}"
        );
    }
    // Job 3 alone is measured. It runs from 140 to 170, after the other two.
    let keys = [
        "jobs",
        "mean_wait_s",
        "real_mean_wait_s",
        "killed",
        "makespan_s",
        "utilisation",
    ];
    let expected = [1.0, 120.0, 4.0, 0.0, 155.0, (255.0 + 160.0 + 30.0) / 620.0];
    assert_eq!(keys.map(|key| fcfs("log.swf --warm-up 15s", key)), expected);
    let keys = ["jobs", "dropped_outside_window"];
    assert_eq!(
        keys.map(|key| fcfs("--synthetic 200 --to 3h", key))
            .iter()
            .sum::<f64>(),
        200.0
    );

    sandbox.refuses("jobs log.swf --warm-up 1h", &["no job is left"]);
    sandbox.refuses("jobs dated.swf --from 1s --to 2s", &["2024-01-01T00:00:30"]);
}

#[test]
fn an_old_job_in_an_export_does_not_stretch_the_makespan() {
    let sandbox = Sandbox::new();
    let export = |hours: u32| {
        let mut text = "JobID|User|Submit|Start|Elapsed|NCPUS\n".to_owned();
        text += "1|ann|2024-01-01T00:00:00|2024-01-01T00:00:00|214-01:00:00|1\n";
        for hour in 0..hours {
            let at = format!("2024-08-{:02}T{:02}:00:00", 2 + hour / 24, hour % 24);
            text += &format!("2_{hour}|bo|{at}|{at}|01:00:00|1\n");
        }
        text
    };
    sandbox
        .write("busy.txt", export(48))
        .write("few.txt", export(2));
    let results = sandbox.json("jobs busy.txt --procs 2 --policy easy --out out");
    let keys = ["jobs", "makespan_s", "utilisation"];
    assert_eq!(
        keys.map(|key| metric(&results, "easy", key)),
        [49.0, 48.0 * 3600.0, 49.0 / 96.0]
    );
    assert!(sandbox.read("out/easy/jobs.csv").ends_with(",bo\n"));
    let results = sandbox.json("balance busy.txt --cores 2 --policy oracle");
    assert_eq!(
        keys.map(|key| metric(&results, "oracle", key)),
        [49.0, 48.0 * 3600.0, 49.0 / 96.0]
    );

    sandbox.refuses(
        "jobs few.txt --procs 2",
        &["214 days", "--from 2024-08-02T00:00:00+00:00"],
    );
    for (from, hours) in [("2024-08-02", 2.0), ("2023-12-31", 214.0 * 24.0 + 2.0)] {
        let results = sandbox.json(&format!("jobs few.txt --procs 2 --from {from}"));
        assert_eq!(metric(&results, "easy", "makespan_s"), hours * 3600.0);
    }
}

#[test]
fn conservative_backfilling_takes_a_depth() {
    let sandbox = with_log();
    let results = sandbox
        .json("jobs log.swf --policy fcfs,conservative,conservative:depth=1,conservative:depth=2");
    let wait = |label| metric(&results, label, "total_wait_s");
    assert!(wait("conservative") < wait("fcfs"));
    assert_eq!(wait("conservative:depth=1"), wait("fcfs"));
    assert_eq!(wait("conservative:depth=2"), wait("conservative"));
}

#[test]
fn a_conservative_run_that_is_heading_for_minutes_says_so() {
    // Only the first jobs end early and move the others, so the run is short after all.
    let row = |id| format!("{id},1,{}\n", if id < 110 { 2 } else { 1 });
    let rows: String = (0..50_000).map(row).collect();
    let sandbox = Sandbox::new();
    sandbox.write("jobs.csv", format!("id,burst,estimate\n{rows}").as_str());
    for (policy, says_so) in [("conservative", true), ("conservative:depth=9", false)] {
        let (results, meanwhile) = sandbox.expect(&format!("jobs jobs.csv --policy {policy}"), 0);
        assert_eq!(results.contains("may take minutes"), says_so);
        assert_eq!(meanwhile.contains("may take minutes"), says_so);
    }
}
