//! `consolidate` with `forecast`, the bound on energy, CPU overcommit, and today's placement.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, metric};

const HOSTS: &str = "name,cluster,cores,memory (GiB),idle_w,max_w
a1,east,8,64,100,300
a2,east,8,64,100,300
a3,east,8,64,100,300
b1,west,8,64,100,300
";
const VMS: &str = "name,cores,memory (GiB),host
web,8,8,a1
db,8,8,a1
mail,8,8,a2
lone,8,8,b1
";

/// Two hours of those VMs at 10 %, with or without their hosts.
fn usage(with_hosts: bool) -> String {
    let header = [
        "time,vm,cpu (%),cores,memory (GiB)",
        if with_hosts { ",host\n" } else { "\n" },
    ];
    let vms = [("web", "a1"), ("db", "a1"), ("mail", "a2"), ("lone", "b1")];
    let rows = (0..24).flat_map(|sample| {
        vms.map(|(vm, host)| {
            let host = if with_hosts {
                format!(",{host}")
            } else {
                String::new()
            };
            format!("{},{vm},10,8,8{host}\n", 300 * sample)
        })
    });
    header.concat() + &String::from_iter(rows)
}

fn site() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", HOSTS).write("vms.csv", VMS);
    sandbox
        .write("usage.csv", usage(false))
        .write("placed.csv", usage(true));
    sandbox
}

fn labels(results: &Value) -> Vec<&str> {
    let runs = results["runs"].as_array().unwrap().iter();
    runs.map(|run| run["label"].as_str().unwrap()).collect()
}

fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
}

#[test]
fn forecast_saves_energy_and_safety_trades_it_for_service() {
    let results = Sandbox::new().json(
        "consolidate --vms 120 --memory-overcommit unlimited \
         --policy lr-mmt,forecast,forecast:safety=10,first-fit,best-fit,worst-fit",
    );
    let value = |label, key| metric(&results, label, key);
    assert!(value("forecast", "energy_kwh") < value("lr-mmt", "energy_kwh"));
    assert!(value("forecast", "migrations") < value("lr-mmt", "migrations") / 3.0);
    assert!(value("forecast:safety=10", "energy_kwh") > value("forecast", "energy_kwh"));
    assert!(value("forecast:safety=10", "sla_overall") < value("forecast", "sla_overall"));
    for label in labels(&results) {
        assert!(value(label, "energy_bound_kwh") < value(label, "energy_kwh"));
        assert_eq!(value(label, "migrations") == 0.0, label.ends_with("fit"));
    }
}

#[test]
fn where_memory_binds_first_fit_decreasing_beats_the_classics_with_no_migration() {
    let results = Sandbox::new().json("consolidate --vms 120 --policy lr-mmt,first-fit-decreasing");
    let [classic, packed] = ["lr-mmt", "first-fit-decreasing"];
    assert!(metric(&results, packed, "energy_kwh") < 0.9 * metric(&results, classic, "energy_kwh"));
    assert_eq!(metric(&results, packed, "migrations"), 0.0);
    assert_eq!(metric(&results, packed, "vms_alive_at_end"), 120.0);
}

#[test]
fn the_cloudsim_rules_have_a_bound_but_no_policy_of_ours() {
    let sandbox = Sandbox::new();
    let results = sandbox.json("consolidate --vms 20 --rules cloudsim --policy thr-mmt");
    let value = |key| metric(&results, "thr-mmt", key);
    assert!((0.4..1.0).contains(&(value("energy_bound_kwh") / value("energy_kwh"))));
    sandbox.refuses(
        "consolidate --rules cloudsim --policy forecast",
        &["cloudsim rules"],
    );
    sandbox.refuses("consolidate --policy forecast:safety=0", &["safety is 0"]);
}

#[test]
fn a_cluster_with_two_vcpus_a_core_runs_once_that_is_allowed() {
    let sandbox = site();
    let fleet = "cores,core_speed,memory,idle_w,max_w,count\n8,500 MHz,64 GiB,100,300,2\n";
    sandbox.write("two.csv", fleet);
    let command = "consolidate usage.csv --fleet two.csv";
    sandbox.refuses(command, &["never found room", "--cpu-overcommit"]);
    for (ratio, hosts) in [(2, 2.0), (4, 1.0)] {
        let results = sandbox.json(&format!(
            "{command} --cpu-overcommit {ratio} --policy dvfs,best-fit,forecast"
        ));
        for label in labels(&results) {
            assert_eq!(metric(&results, label, "mean_active_hosts"), hosts);
        }
    }
    sandbox.refuses(
        &format!("{command} --cpu-overcommit 0.5"),
        &["cpu_overcommit"],
    );
}

#[test]
fn every_way_to_give_today_s_placement_gives_the_same_savings() {
    let sandbox = site();
    for inputs in [
        "usage.csv --inventory vms.csv --host-list hosts.csv",
        "usage.csv --inventory vms.csv --fleet hosts.csv",
        "placed.csv --fleet hosts.csv",
        "placed.csv --host-list hosts.csv",
    ] {
        let command = format!("consolidate {inputs} --warm-up 1h --set energy.price=0.5");
        let results = sandbox.json(&format!("{command} --policy today,dvfs,lr-mmt,forecast"));
        // Each host idles at 100 W, and each VM adds 20. The empty one sleeps, and then `mail` moves.
        for (label, kwh) in [
            ("today", 0.48),
            ("dvfs", 0.38),
            ("lr-mmt", 0.28),
            ("forecast", 0.28),
        ] {
            assert_near(metric(&results, label, "energy_kwh"), kwh);
            assert_near(metric(&results, label, "energy_saved"), 1.0 - kwh / 0.48);
            assert_near(metric(&results, label, "cost_saved"), 0.5 * (0.48 - kwh));
        }
        let alone = sandbox.json(&format!("{command} --policy forecast"));
        assert_eq!(labels(&alone), ["forecast"]);
        assert_near(metric(&alone, "forecast", "energy_saved_kwh"), 0.2);
    }
}

#[test]
fn tables_name_the_hosts() {
    let sandbox = site();
    let results = sandbox.json("consolidate placed.csv --fleet hosts.csv --out out");
    let labels = labels(&results);
    assert_eq!((labels[0], labels[labels.len() - 1]), ("today", "forecast"));
    let (moves, hosts) = (
        sandbox.read("out/forecast/migrations.csv"),
        sandbox.read("out/forecast/hosts.csv"),
    );
    assert!(
        moves.contains(",mail,") && moves.trim_end().ends_with("a2,a1"),
        "{moves}"
    );
    assert!(
        hosts.contains("a1,east,2,1,0,1") && hosts.contains("a3,east,0,0,0,0"),
        "{hosts}"
    );
}

#[test]
fn no_policy_breaks_a_rule_of_the_site() {
    let sandbox = site();
    let moves = |vms: &str, hosts: &str, flags: &str| {
        sandbox.write("vms.csv", vms).write("hosts.csv", hosts);
        let results = sandbox.json(&format!(
            "consolidate usage.csv --inventory vms.csv --host-list hosts.csv --policy thr-mmt,forecast {flags}"
        ));
        ["thr-mmt", "forecast"].map(|label| metric(&results, label, "migrations"))
    };
    let with = |column: &str, cells: [&str; 4]| {
        let cells = std::iter::once(column).chain(cells);
        String::from_iter(
            VMS.lines()
                .zip(cells)
                .map(|(row, cell)| format!("{row},{cell}\n")),
        )
    };
    assert_eq!(moves(VMS, HOSTS, ""), [1.0; 2]);
    assert!(
        moves(VMS, HOSTS, "--merge-clusters")
            .iter()
            .all(|&count| count >= 2.0)
    );
    assert_eq!(moves(VMS, HOSTS, "--cpu-overcommit 2"), [0.0; 2]);
    assert_eq!(moves(VMS, &HOSTS.replace(",64,", ",20,"), ""), [0.0; 2]);
    assert_eq!(
        moves(&with("group", ["x", "", "x", ""]), HOSTS, ""),
        [0.0; 2]
    );
    assert_eq!(
        moves(&with("pinned", ["yes", "no", "yes", "no"]), HOSTS, ""),
        [0.0; 2]
    );
    let together = with("affinity", ["x", "x", "", ""]).replace("mail,8,8", "mail,8,50");
    assert_eq!(moves(&together, HOSTS, ""), [0.0; 2]);
}

#[test]
fn an_export_runs_with_no_monitoring_data() {
    let sandbox = site();
    let gib = 1_u64 << 30;
    let node = |name| json!({"type": "node", "id": format!("node/{name}"), "node": name, "status": "online", "maxcpu": 8, "maxmem": 32 * gib});
    let guest = |id, node| json!({"type": "qemu", "id": format!("qemu/{id}"), "name": format!("vm{id}"), "node": node, "status": "running", "maxcpu": 4, "maxmem": 4 * gib, "cpu": 0.25});
    let export = json!([node("p1"), node("p2"), guest(100, "p1"), guest(101, "p2")]);
    sandbox.write("pve.json", export.to_string());
    sandbox.refuses("consolidate pve.json", &["--watts"]);
    let results =
        sandbox.json("consolidate pve.json --watts 100,260 --policy today,forecast --warm-up 4h");
    assert_near(metric(&results, "today", "energy_kwh"), 20.0 * 0.24);
    assert_near(metric(&results, "forecast", "energy_kwh"), 20.0 * 0.14);
    assert!(
        results["notes"]
            .to_string()
            .contains("No load was measured")
    );

    // Nothing is known of these, so at two vCPUs a core each is half busy.
    let results = sandbox.json("consolidate vms.csv --fleet hosts.csv --policy today");
    assert_near(metric(&results, "today", "energy_kwh"), 24.0 * 0.8);
}

#[test]
fn a_placement_that_is_missing_or_does_not_match_is_refused() {
    let sandbox = site();
    sandbox.refuses("consolidate --policy today", &["today's placement"]);
    sandbox.write("odd.csv", usage(true).replace("b1", "c9"));
    sandbox.refuses(
        "consolidate odd.csv --fleet hosts.csv",
        &["c9", "--column host="],
    );
    sandbox.write("odd.csv", usage(true).replace("b1", ""));
    sandbox.refuses("consolidate odd.csv --fleet hosts.csv", &["lone"]);
    sandbox.write("odd.csv", usage(true).replace("600,db,10", "600,db,ten"));
    sandbox.refuses("consolidate odd.csv --fleet hosts.csv", &["line 11"]);
    let inventory = "consolidate vms.csv --host-list hosts.csv";
    sandbox.refuses(&format!("{inventory} --rules cloudsim"), &["physical"]);
    sandbox.refuses(&format!("{inventory} --hosts 9"), &["hosts"]);
}
