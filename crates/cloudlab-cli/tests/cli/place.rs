//! `cloudlab place`.

use serde_json::Value;

use crate::sandbox::{Sandbox, metric};

/// The two databases must be apart, so two hosts are on. `new` is cheaper for each core and takes
/// 14 of the 18: 50 + 100 * 14/16 = 137.5 W. An `old` takes one database: 80 + 80 * 4/8 = 120 W.
const POWER_W: f64 = 257.5;
const HOSTS: &str =
    "name,count,cpu,RAM (GiB),idle_w,max_w\nold,3,8,32,80,160\nnew,1,16,64,50,150\n";
const VMS: &str = "\
name,cpu,ram,group,host
db-a,4,16 GiB,db,old-1
db-b,4,16 GiB,db,old-2
web,6,8 GiB,,old-3
=cache,4,512 MiB,,old-1
";
const TOML: &str = r#"hosts = [
  { name = "old", count = 3, cpu = 8, ram = "32 GiB", idle_w = 80, max_w = 160 },
  { name = "new", cpu = 16, ram = "64 GiB", idle_w = 50, max_w = 150 },
]
vms = [
  { name = "db", count = 2, cpu = 4, ram = "16 GiB", group = "db" },
  { name = "web", cpu = 6, ram = "8 GiB" },
  { name = "cache", cpu = 4, ram = "512 MiB" },
]
"#;
/// Each bin takes 4 + 3 + 3, but every greedy method starts with 4 + 4.
const BPPLIB: &str = "6\r\n10\r\n4\r\n4\r\n3\r\n3\r\n3\r\n3\r\n";
const TABLES: &str = "place vms.csv --host-list hosts.csv";

fn with_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", HOSTS).write("vms.csv", VMS);
    sandbox.write("fleet.toml", TOML).write("bins.txt", BPPLIB);
    sandbox
}

fn of(results: &Value, key: &str) -> f64 {
    metric(results, "place", key)
}

#[test]
fn the_built_in_example_beats_every_greedy_method() {
    let results = Sandbox::new().json("place --steps 50000");
    assert!(of(&results, "saving") > 0.02);
    assert!((0.0..0.02).contains(&of(&results, "gap")));
}

#[test]
fn toml_csv_and_json_give_the_optimum() {
    let sandbox = with_files();
    let json = serde_json::to_string(&TOML.parse::<toml::Table>().unwrap()).unwrap();
    sandbox.write("fleet.json", json);
    sandbox.write("Excel.TXT", VMS.replace(',', "\t"));
    let exported = "place Excel.TXT --host-list hosts.csv";
    for command in ["place fleet.toml", "place fleet.json", TABLES, exported] {
        let results = sandbox.json(command);
        assert_eq!(of(&results, "power_w"), POWER_W, "{command}");
        assert_eq!(of(&results, "lower_bound"), POWER_W);
        assert_eq!(of(&results, "hosts_used"), 2.0);
    }
}

#[test]
fn benchmarks_count_hosts() {
    let sandbox = with_files();
    let results = sandbox.json("place bins.txt --time-limit 1min --out out");
    assert_eq!(of(&results, "hosts_used"), 2.0);
    assert!(results["runs"][0]["metrics"]["power_w"].is_null());
    let placement = sandbox.read("out/place/placement.csv");
    assert!(placement.starts_with("vm,host\n0,0\n1,1\n"), "{placement}");
    let greedy = sandbox.json("place bins.txt --method first-fit");
    assert_eq!(of(&greedy, "hosts_used"), 3.0);
    assert_eq!(of(&greedy, "gap"), 0.5);

    sandbox.write("two.vbp", "2\n10 10\n2\n6 1 2\n1 6 2\n");
    assert_eq!(of(&sandbox.json("place two.vbp"), "hosts_used"), 2.0);
}

#[test]
fn repacking_keeps_to_its_migrations() {
    let sandbox = with_files();
    // Three old hosts run 18 cores: 3 * 80 + 10 * 18 W. Moving `web` to `new` saves 52.5 W.
    let results = sandbox.json(&format!("{TABLES} --max-migrations 1 --out out"));
    assert_eq!(of(&results, "power_before_w"), 420.0);
    assert_eq!(of(&results, "power_w"), 367.5);
    assert!(
        sandbox
            .read("out/place/migrations.csv")
            .ends_with("\n2,2,3,web,old-3,new\n")
    );
    assert!(sandbox.read("out/place/placement.csv").contains("'=cache"));

    let further = sandbox.json(&format!("{TABLES} --current out/place/placement.csv"));
    assert_eq!(of(&further, "power_w"), POWER_W);
    assert_eq!(of(&further, "migrations"), 2.0);
}

#[test]
fn an_invalid_current_placement_is_never_passed_over_in_silence() {
    let sandbox = with_files();
    for (host, cause) in [("old-1", "holds 14 of cpu"), ("", "VM web has no current")] {
        sandbox.write("vms.csv", VMS.replace("old-3", host));
        assert!(sandbox.run(TABLES).contains("placed afresh"));
        sandbox.refuses(&format!("{TABLES} --max-migrations 2"), &[cause]);
    }
}

#[test]
fn a_further_resource_binds_once_it_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("all.csv", "kind,count,cpu,gpu\nhost,4,8,1\nvm,3,1,1\n");
    assert!(sandbox.run("place all.csv").contains("not read: gpu"));
    let results = sandbox.json("place all.csv --resources gpu");
    assert_eq!(of(&results, "hosts_used"), 3.0);
}

#[test]
fn proved_impossible_and_none_found_end_differently() {
    let sandbox = Sandbox::new();
    sandbox.write("full.csv", "kind,count,cpu\nhost,2,10\nvm,3,7\n");
    sandbox.refuses(
        "place full.csv",
        &["full.csv", "no placement exists", "21 of cpu"],
    );
    sandbox.write(
        "tight.csv",
        "kind,count,cpu\nhost,20,10\nvm,20,4\nvm,40,3\n",
    );
    let (_, message) = sandbox.expect("place tight.csv --steps 0", 1);
    assert!(message.contains("one may exist"));
    assert_eq!(of(&sandbox.json("place tight.csv"), "hosts_used"), 20.0);
}

#[test]
fn a_fault_names_its_file_and_line() {
    let sandbox = with_files();
    sandbox.write("hosts.csv", HOSTS.replace("50,150", "150,50"));
    sandbox.refuses(TABLES, &["hosts.csv", "line 3", "idle_w"]);
    sandbox.write("fleet.toml", TOML.replace(r#""8 GiB""#, "8"));
    sandbox.refuses(
        "place fleet.toml",
        &["fleet.toml", "line 7", "plain number"],
    );
    sandbox.write("fleet.toml", TOML.replace("group", "gruop"));
    sandbox.refuses("place fleet.toml", &["line 6", "did you mean `group`"]);
    sandbox.write("long.txt", format!("{BPPLIB}5\n"));
    sandbox.refuses("place long.txt", &["long.txt", "line 9"]);
    sandbox.refuses("place vms.csv", &["vms.csv", "`kind` column"]);
}

#[test]
fn settings_that_cannot_be_met_are_refused() {
    let sandbox = with_files();
    for (arguments, cause) in [
        ("bins.txt --objective power", "idle_w"),
        ("bins.txt --host-list hosts.csv", "CSV"),
        ("--method best-fit --max-migrations 3", "genetic"),
        ("--vms 4000000000", "100000"),
        ("--vms 0", "at least 1"),
        ("--steps 999999999999999", "at most"),
        ("--time-limit 400d", "1 day"),
    ] {
        sandbox.refuses(&format!("place {arguments}"), &[cause]);
    }
}
