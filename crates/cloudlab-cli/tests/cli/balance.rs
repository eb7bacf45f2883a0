//! `cloudlab balance`.

use crate::sandbox::{Sandbox, metric};

const SMALL: &str = "balance --cores 10 --jobs 300";
const POLICIES: &str = "random,round-robin,least-loaded,unaware,reconfigure,proportional,oracle";

#[test]
fn policies_face_the_same_jobs_and_configurators_help() {
    let sandbox = Sandbox::new();
    let results = sandbox.json(&format!("{SMALL} --policy {POLICIES} --out out"));
    let slowdown = |label| metric(&results, label, "mean_slowdown");
    assert!(slowdown("least-loaded") < slowdown("random"));
    assert!(slowdown("reconfigure") < slowdown("unaware"));
    assert!(slowdown("proportional") < slowdown("unaware"));
    assert!(metric(&results, "reconfigure", "reconfigurations") > 0.0);
    assert_eq!(metric(&results, "round-robin", "moves_per_job"), 0.0);

    let arrivals = |label: &str| {
        let table = sandbox.read(&format!("out/{label}/jobs.csv"));
        let arrival = |line: &str| line.split(',').nth(1).unwrap().to_owned();
        table.lines().map(arrival).collect::<Vec<_>>()
    };
    assert_eq!(arrivals("random").len(), 301);
    assert!(
        POLICIES
            .split(',')
            .all(|label| arrivals(label) == arrivals("random"))
    );
}

#[test]
fn every_setting_reaches_the_result() {
    let sandbox = Sandbox::new();
    let mut seen = Vec::new();
    for options in [
        "",
        ":job_load=30",
        ":gamma=0.1",
        ":youngest_first=true",
        " --seed 2",
        " --load 1.2",
        " --vms-per-core 3",
        " --set interference=0.5",
        " --set move_cost=1s",
        " --set width=4",
        " --synchronisation barrier",
        " --synchronisation barrier --set rounds=3",
        " --synchronisation peers",
        " --synchronisation peers --set peers=[1]",
        " --synchronisation peers --set peers=[[1],[0],[0]]",
    ] {
        let results = sandbox.json(&format!("{SMALL} --policy reconfigure{options}"));
        let slowdown = results["runs"][0]["metrics"]["mean_slowdown"]
            .as_f64()
            .unwrap();
        assert!(!seen.contains(&slowdown), "{options}");
        seen.push(slowdown);
    }
}

/// A's two processes have a core each. B shares one of them from 5 s, and its 2 s take it 4.
#[test]
fn a_log_runs_under_its_own_names() {
    let sandbox = Sandbox::new();
    sandbox.write("jobs.csv", "id,arrival,burst,procs\nB,5,2,1\nA,0,10,2\n");
    let results = sandbox.json("balance jobs.csv --cores 2 --policy oracle --out out");
    assert_eq!(
        metric(&results, "oracle", "mean_slowdown"),
        (1.2 + 2.0) / 2.0
    );
    assert_eq!(
        sandbox.read("out/oracle/jobs.csv"),
        "job,submit_s,end_s,run_s,width,slowdown,moves\nA,0,12,10,2,1.2,0\nB,5,9,2,1,2,0\n"
    );
    // At a load of 0.5 their 22 s of work spread over 22 s, so B finds the cores idle.
    let spread = sandbox.json("balance jobs.csv --cores 2 --policy oracle --load 0.5");
    assert_eq!(metric(&spread, "oracle", "makespan_s"), 24.0);
}

#[test]
fn a_job_wider_than_the_machine_is_counted_as_dropped() {
    let log = "; MaxProcs: 4\n\
        1 0 0 100 4 -1 -1 4 600 -1 1 1 1 1 1 -1 -1 -1\n\
        2 9 0 50 16 -1 -1 16 60 -1 1 1 1 1 1 -1 -1 -1\n";
    let sandbox = Sandbox::new();
    let results = sandbox
        .write("log.swf", log)
        .json("balance log.swf --policy oracle");
    assert_eq!(metric(&results, "oracle", "jobs"), 1.0);
    assert_eq!(metric(&results, "oracle", "dropped"), 1.0);
    assert_eq!(metric(&results, "oracle", "utilisation"), 1.0);
    assert!(
        sandbox
            .run("balance log.swf")
            .contains("1 wider than the machine")
    );
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox
        .write("bad.csv", "id,burst\na,1\nb,-2\n")
        .write("batch.csv", "id,burst\na,1\n");
    for (options, cause) in [
        ("--policy proportinal", "did you mean `proportional`"),
        ("--policy unaware:gamma=1", "`gamma` must be"),
        ("--cores 0", "`cores`"),
        ("--cores 4000000000", "give fewer cores"),
        ("--cores 4000000000 --jobs 1", "too many"),
        ("--vms-per-core 0", "`vms_per_core`"),
        ("--vms-per-core 300", "the limit is 256"),
        ("--load -1", "`load`"),
        ("--set interference=-1", "`interference`"),
        (
            "--synchronisation peers --set width=2 --set peers=[[],[],[]]",
            "process 2",
        ),
        ("--set peers=[1]", "`synchronisation`"),
        ("--synchronisation peers --set peers=[[7],[0]]", "process 7"),
        ("--synchronisation barrier --set rounds=0", "`rounds`"),
        ("--synchronisation barrier --set rounds=1000000", "too many"),
        ("bad.csv", "line 3"),
        ("batch.csv --load 0.5", "arrive together"),
        ("batch.csv --set width=2", "their own widths"),
    ] {
        sandbox.refuses(&format!("balance {options}"), &[cause]);
    }
}

#[test]
fn a_window_a_warm_up_and_unserved_work_reach_the_metrics() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "jobs.csv",
        "id,arrival,burst,procs\na,0,100,1\nb,50,10,1\nc,55,10,3\nd,500,5,1\n",
    );
    let results =
        sandbox.json("balance jobs.csv --cores 2 --policy oracle --to 400s --warm-up 40s");
    let keys = ["jobs", "dropped", "makespan_s", "utilisation", "unserved"];
    assert_eq!(
        keys.map(|key| metric(&results, "oracle", key)),
        [1.0, 2.0, 20.0, 0.75, 0.75]
    );

    let results = sandbox.json("balance --jobs 300 --policy oracle --from 20s");
    let [jobs, dropped] = ["jobs", "dropped"].map(|key| metric(&results, "oracle", key));
    assert!(dropped > 0.0 && jobs + dropped == 300.0);
}
