//! `cloudlab cloud`.

use crate::sandbox::{Sandbox, metric};

const HEADLINE: [&str; 6] = [
    "energy_kwh",
    "carbon_kg",
    "revenue",
    "availability",
    "acceptance",
    "mean_slowdown",
];

#[test]
fn each_layers_replacement_changes_a_metric_and_all_is_accounted_for() {
    let results = Sandbox::new().json("cloud --duration 2d --hosts 16");
    for layer in ["leases", "offers", "supply", "backups", "queue", "balance"] {
        let label = format!("plain-{layer}");
        let of = |key| metric(&results, &label, key);
        assert!(
            HEADLINE
                .iter()
                .any(|key| of(key) != metric(&results, "full", key)),
            "{label}"
        );
        for key in ["leases", "jobs", "outages"] {
            assert_eq!(
                of(key),
                metric(&results, "full", key),
                "every variant faces the same {key}"
            );
        }
        let leases = [
            "leases_done",
            "leases_rejected",
            "leases_failed",
            "leases_unfinished",
        ];
        assert_eq!(leases.map(of).iter().sum::<f64>(), of("leases"));
        let jobs = ["jobs_finished", "jobs_rejected", "jobs_unfinished"];
        assert_eq!(jobs.map(of).iter().sum::<f64>(), of("jobs"));
    }
    let lost = |label| metric(&results, label, "lost_work_s");
    assert!(lost("plain-backups") > lost("full"));
}

#[test]
fn an_ablation_removes_each_mechanism_alone() {
    let results = Sandbox::new().json(
        "cloud --ablate --hosts 16 --duration 2d --warm-up 12h --lease-load 1.2 \
         --jobs-belong-to-leases --downtime-refund 100 --set jobs.max_width=2",
    );
    let runs = results["runs"].as_array().unwrap();
    assert_eq!(runs.len(), 12);
    for run in &runs[1..] {
        let label = run["label"].as_str().unwrap();
        assert!(label.starts_with("no-"), "{label}");
        for key in ["leases", "jobs", "outages"] {
            assert_eq!(metric(&results, label, key), metric(&results, "full", key));
        }
    }
    let of = |label, key| metric(&results, label, key);
    assert!(of("full", "leases_no_room") > 0.0);
    assert!(of("full", "migrations") > 0.0);
    assert_eq!(of("no-repacking", "migrations"), 0.0);
    assert!(of("no-backups", "refunds") > of("full", "refunds"));
    let kept = of("no-backups", "revenue") - of("no-backups", "refunds");
    assert!((kept - of("no-backups", "cost") - of("no-backups", "profit")).abs() < 1e-9);
}

#[test]
fn without_failures_no_promise_is_broken() {
    let results = Sandbox::new().json("cloud --duration 1d --policy full --no-failures");
    let of = |key| metric(&results, "full", key);
    assert_eq!(
        [of("outages"), of("broken_promises"), of("availability")],
        [0.0, 0.0, 1.0]
    );
    assert!((of("carbon_kg") / of("energy_kwh") - 0.3).abs() < 1e-9);
}

#[test]
fn the_other_kinds_policies_replace_layers() {
    let policies = "full,fr+k-backfill+reconfigure+by-priority+accept-all,blind,sjf,random,no-ars,no-preemption";
    let sandbox = Sandbox::new();
    sandbox.write(
        "cloud.toml",
        format!(
            r#"kind = "cloud"
               policies = "{policies}"
               duration = "1 d"
               hosts = 16
               leases.load = 1.2
               [[failures]]
               uptime = {{ distribution = "exponential", mean = "1 d" }}
               repair = {{ distribution = "fixed", length = "10 min" }}"#
        ),
    );
    let results = sandbox.json("run cloud.toml");
    let runs = results["runs"].as_array().unwrap();
    assert_eq!(runs[0]["metrics"], runs[1]["metrics"]);
    for run in &runs[2..] {
        assert_ne!(run["metrics"], runs[0]["metrics"], "{}", run["label"]);
    }
}

#[test]
fn the_template_has_the_defaults() {
    let sandbox = Sandbox::new();
    sandbox.write("cloud.toml", sandbox.run("new cloud"));
    assert_eq!(
        sandbox.json("run cloud.toml --set duration=6h")["runs"],
        sandbox.json("cloud --duration 6h")["runs"]
    );
}

/// The one host fails an hour into the job, and is back an hour later. The lease starts again
/// then, and so does the job.
#[test]
fn a_users_files_run_and_each_broken_promise_names_its_outage() {
    let sandbox = Sandbox::new();
    sandbox
        .write("site/jobs.csv", "id,arrival,runtime\n42,500,7200\n")
        .write("site/outages.csv", "node,down,up\nn1,3600,7200\n")
        .write(
            "site/leases.lwf",
            r#"<lease-workload><lease-requests><lease-request arrival="00:00:00"><lease id="9" preemptible="true">
                 <nodes><node-set numnodes="1"><res type="CPU" amount="100"/></node-set></nodes>
                 <start/><duration time="05:00:00"/><software><none/></software>
               </lease></lease-request></lease-requests></lease-workload>"#,
        )
        .write(
            "site/cloud.toml",
            r#"kind = "cloud"
               policies = ["full"]
               backups = 0
               workload = "leases.lwf"
               trace = "jobs.csv"
               failure_log = "outages.csv"
               classes = [{ name = "=old", server = "hp-ml110-g5", count = 1, price = 0.5 }]"#,
        );
    let results = sandbox.json("run site/cloud.toml --out out");
    assert_eq!(metric(&results, "full", "revenue"), 2.5);
    assert_eq!(metric(&results, "full", "mean_slowdown"), 2.0);
    assert_eq!(
        sandbox.read("out/full/broken_promises.csv"),
        "time_s,outage,host,harm,lease,job,downtime_s,lost_work_s\n\
         3600,0,0,vm-restart,9,,0,\n\
         3600,0,0,lease-evicted,9,,,\n\
         3600,0,0,job-killed,,42,,3600\n"
    );
    assert!(
        sandbox
            .read("out/full/outages.csv")
            .ends_with("\n0,0,'=old,3600,7200,3\n")
    );
}

#[test]
fn bad_settings_are_refused_by_key() {
    let sandbox = Sandbox::new();
    sandbox
        .write("cloud.toml", "kind = 'cloud'")
        .write("bad.lwf", "<lease-workload>\n<oops>");
    sandbox.refuses("cloud --policy plain-qeue", &["did you mean `plain-queue`"]);
    sandbox.refuses("cloud --backups 8", &["backups", "need 9 hosts"]);
    sandbox.refuses("cloud --hosts 1", &["hosts", "leave a class"]);
    sandbox.refuses("cloud --hosts 900000", &["hosts", "at most 1,000,000"]);
    sandbox.refuses("cloud --workload bad.lwf", &["bad.lwf", "line 2"]);
    for (key, value) in [
        ("duration", "0s"),
        ("duration", "9999d"),
        ("leases.load", "nan"),
        ("leases.mean_duration", "0s"),
        ("jobs.max_width", "0"),
        ("supply.repack_interval", "1us"),
        ("datacenter.processes_per_core", "0"),
        ("datacenter.backup_load", "2"),
    ] {
        sandbox.refuses(&format!("run cloud.toml --set {key}={value}"), &[key]);
    }
    sandbox.refuses(
        "run cloud.toml --set jobs.mean_run=1s --set duration=999d",
        &["number of jobs"],
    );
}

#[test]
fn jobs_and_outages_share_one_calendar() {
    let sandbox = Sandbox::new();
    let jobs = "1,2024-07-01 00:00,600,1\n2,2024-07-01 06:00,600,1\n3,2024-07-01 09:00,600,1\n";
    sandbox.write("jobs.csv", format!("id,arrival,runtime,procs\n{jobs}"));
    let log =
        "node,down,up\na,2024-06-01 00:00,2024-07-01 01:00\nb,2024-07-01 07:00,2024-07-01 08:00\n";
    sandbox
        .write("log.csv", log)
        .write("old.csv", log.replace("2024", "2023"));
    let command = "cloud --policy full --trace jobs.csv --failure-log";
    let times = |options: &str| {
        sandbox.run(&format!("{command} log.csv {options} --out out"));
        let cells = |line: &str| {
            Vec::from_iter(
                line.split(',')
                    .skip(3)
                    .take(2)
                    .map(|cell| cell.parse::<f64>().unwrap() / 3600.0),
            )
        };
        Vec::from_iter(
            sandbox
                .read("out/full/outages.csv")
                .lines()
                .skip(1)
                .flat_map(cells),
        )
    };
    assert_eq!(times(""), [0.0, 1.0, 7.0, 8.0]);
    assert_eq!(
        times("--from 2024-07-01T05:00 --to 2024-07-01T08:30"),
        [2.0, 3.0]
    );

    let warm = sandbox.json(&format!("{command} log.csv --warm-up 2h"));
    assert_eq!(
        ["jobs", "outages"].map(|key| metric(&warm, "full", key)),
        [2.0, 1.0]
    );
    sandbox.refuses(
        &format!("{command} old.csv"),
        &["old.csv", "2023-06-01", "2024-07-01"],
    );
}

#[test]
fn jobs_that_no_vm_serves_are_unserved() {
    let results = Sandbox::new().json("cloud --policy full --duration 2h --set leases.load=0");
    assert_eq!(metric(&results, "full", "unserved"), 1.0);
}
