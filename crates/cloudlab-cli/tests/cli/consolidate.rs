//! `cloudlab consolidate`.

use crate::sandbox::{Sandbox, metric};

const SMALL: &str = "consolidate --vms 24";

/// A sandbox whose folder `day` has three VMs of twelve samples, written in the order given.
fn with_day(order: [&str; 3]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in order {
        let sample = match name {
            "a" => "50\n",
            "b" => "20\n",
            _ => "0\n",
        };
        sandbox.write(&format!("day/{name}"), sample.repeat(12));
    }
    sandbox
}

#[test]
fn the_built_in_day_ranks_the_policies_and_says_that_memory_limits_them() {
    let sandbox = Sandbox::new();
    let enforced = sandbox.json(SMALL);
    let energy = |label| metric(&enforced, label, "energy_kwh");
    assert!(energy("npa") > energy("dvfs") && energy("dvfs") >= energy("thr-mmt"));
    assert!(enforced["notes"].to_string().contains("memory_overcommit"));

    let lifted = sandbox.json(&format!("{SMALL} --memory-overcommit unlimited"));
    assert!(metric(&lifted, "thr-mmt", "energy_kwh") < energy("thr-mmt") / 2.0);
    assert_eq!(lifted["notes"].to_string(), "[]");
}

#[test]
fn only_the_cloudsim_rules_delete_an_idle_vm() {
    let sandbox = with_day(["a", "b", "c"]);
    for (rules, alive) in [("physical", 3.0), ("cloudsim", 2.0)] {
        let results = sandbox.json(&format!("consolidate day --rules {rules} --policy lr-mmt"));
        assert_eq!(metric(&results, "lr-mmt", "vms_alive_at_end"), alive);
    }
}

#[test]
fn neither_the_order_of_files_nor_the_reporting_interval_changes_a_metric() {
    let runs = |order, interval| {
        let arguments = format!("consolidate day --out out --set report_interval={interval}");
        with_day(order).json(&arguments)["runs"].to_string()
    };
    assert_eq!(runs(["a", "b", "c"], "1s"), runs(["c", "a", "b"], "1h"));
}

/// For an hour, one host of 4000 MIPS serves 1000: 100 W + 100 W / 4², or 0.10625 kWh.
#[test]
fn a_scenario_describes_the_fleet_the_vms_and_the_bill() {
    let sandbox = Sandbox::new();
    sandbox.write("usage.csv", "time,vm,cpu\n0,web,50\n1800,web,50\n");
    sandbox.write("prices.csv", "time,price\n0,1\n1800,3\n");
    let scenario = r#"
        kind = "consolidate"
        traces = "usage.csv"
        policies = ["mad-rs-wf:safety=2"]
        energy = { pue = 2, price_file = "prices.csv", carbon = 500 }
        vm_types = [{ cores = 2, core_speed = "1000 MIPS", memory = "1 GiB" }]
        [[fleet]]
        count = 2
        server = "hp-ml110-g4"
        core_speed = "2000 MIPS"
        power = "square:idle=100 W:peak=200 W"
    "#;
    let results = sandbox.write("own.toml", scenario).json("run own.toml");
    for (key, expected) in [
        ("energy_kwh", 0.10625),
        ("facility_energy_kwh", 0.2125),
        ("cost", 0.425),
        ("carbon_kg", 0.10625),
    ] {
        let measured = metric(&results, "mad-rs-wf:safety=2", key);
        assert!((measured - expected).abs() < 1e-9, "{key}: {measured}");
    }
}

#[test]
fn every_migration_is_in_the_table() {
    let sandbox = Sandbox::new();
    let churn = "--set generate.mean_lifetime=3h --set datacenter.wake_time=1min";
    let results = sandbox.json(&format!("{SMALL} {churn} --policy thr-mu --out out"));
    let rows = sandbox.read("out/thr-mu/migrations.csv").lines().count() - 1;
    assert!(rows > 10);
    assert_eq!(rows as f64, metric(&results, "thr-mu", "migrations"));
    assert!(results["notes"].to_string().contains("waited for a host"));
}

#[test]
fn bad_traces_are_refused_with_their_file_and_line() {
    let sandbox = with_day(["a", "b", "c"]);
    sandbox.refuses("consolidate nowhere", &["nowhere"]);
    sandbox.refuses(
        "consolidate --vms 24 --hosts 2 --policy dvfs",
        &["never found room"],
    );
    sandbox.refuses(
        "consolidate --vms 24 --hosts 2 --rules cloudsim",
        &["no host has room"],
    );
    sandbox.write("day/d", "1\n2\nthree\n");
    sandbox.refuses("consolidate day", &["day/d", "line 3", "`three`"]);
    sandbox.write("big.csv", "time,vm,cpu,memory\n0,a,5,1 GiB\n0,b,5,64 GiB\n");
    sandbox.refuses(
        r#"consolidate big.csv --set 'fleet=[{ server = "hp-ml110-g5" }]'"#,
        &["big.csv", "line 3", "fits no host", "over 4 GiB of memory"],
    );
}

#[test]
fn bad_settings_are_refused_with_their_line() {
    let sandbox = Sandbox::new();
    for (setting, cause) in [
        (r#"policies = ["lr-mtt"]"#, "did you mean `lr-mmt`"),
        (r#"policies = ["thr-mmt:threshold=80"]"#, "at most 1"),
        ("datacenter.memory_overcomit = 2", "memory_overcommit"),
        ("datacenter.memory_overcommit = 0.5", "1 or more"),
        (
            "vm_types = [{ core_speed = 5000, memory = \"1 GiB\" }]\nfleet = [{ server = \"hp-ml110-g5\" }]",
            "no host has a core speed over",
        ),
        (
            r#"fleet = [{ count = 9, server = "hp-ml110-g6" }]"#,
            "unknown server",
        ),
        ("fleet = [{ count = 9, cores = 2 }]", "core_speed"),
        ("hosts = 99999999999", "1,000,000"),
        ("generate.vms = 99999999999", "2 million"),
        (r#"tick_interval = "0 s""#, "the limit"),
    ] {
        sandbox.write("bad.toml", format!("kind = \"consolidate\"\n{setting}\n"));
        sandbox.refuses("run bad.toml", &["bad.toml", "line 2", cause]);
    }
    let arguments = format!("{SMALL} --rules cloudsim --policy thr-mmt-ff");
    sandbox.refuses(&arguments, &["how hosts are chosen"]);
}

/// A scenario for `traces` on hosts of four cores of 1000 MIPS and 16 GiB, from 100 W to 200 W.
fn with_site(traces: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let scenario = r#"
        kind = "consolidate"
        traces = "usage.csv"
        policies = ["dvfs"]
        [[fleet]]
        cores = 4
        core_speed = "1000 MIPS"
        memory = "16 GiB"
        power = "linear:idle=100 W:peak=200 W"
    "#;
    sandbox
        .write("site.toml", scenario)
        .write("usage.csv", traces);
    sandbox
}

fn assert_metric(results: &serde_json::Value, key: &str, expected: f64) {
    let measured = metric(results, "dvfs", key);
    assert!((measured - expected).abs() < 1e-9, "{key}: {measured}");
}

/// The host draws 100 W, 150 W and 200 W in three hours.
#[test]
fn a_window_and_a_warm_up_leave_out_their_hours() {
    let dated = "time,vm,cpu,cores\n2024-05-01 09:00,a,0,4\n2024-05-01 10:00,a,50,4\n2024-05-01 11:00,a,100,4\n";
    let sandbox = with_site(dated);
    for (flags, kwh) in [
        ("", 0.45),
        ("--from 2024-05-01T10:00", 0.35),
        ("--from 30min --to 2024-05-01T10:30", 0.125),
        ("--warm-up 90min", 0.275),
        ("--to 2h --warm-up 1h", 0.15),
    ] {
        assert_metric(
            &sandbox.json(&format!("run site.toml {flags}")),
            "energy_kwh",
            kwh,
        );
    }
    sandbox.refuses("run site.toml --warm-up 3h", &["shorter than the run"]);
    sandbox.refuses(
        &format!("{SMALL} --rules cloudsim --warm-up 1h"),
        &["physical rules"],
    );
}

#[test]
fn the_windows_of_planetlab_and_generated_traces_add_up_to_the_whole() {
    let sandbox = with_day(["a", "b", "c"]);
    for command in ["consolidate day", SMALL] {
        let energy = |flags| {
            metric(
                &sandbox.json(&format!("{command} --policy dvfs {flags}")),
                "dvfs",
                "energy_kwh",
            )
        };
        let (first, rest) = (energy("--to 20min"), energy("--from 20min"));
        assert!(first < rest && (first + rest - energy("")).abs() < 1e-9);
    }
}

/// `b` asks for a third of all CPU, and finds the only host's cores taken.
#[test]
fn a_vm_that_never_runs_is_denied_service() {
    let sandbox = with_site("time,vm,cpu,cores\n0,a,50,4\n300,a,50,4\n300,b,50,4\n");
    let results = sandbox.json("run site.toml");
    for key in ["unserved", "sla_overall", "slav"] {
        assert_metric(&results, key, 1.0 / 3.0);
    }
    assert!(results["notes"].to_string().contains("CPU is short"));
}

#[test]
fn vms_that_never_find_room_are_told_which_resource_is_short() {
    for (size, short) in [
        ("4,1", "CPU is short: add hosts or cores"),
        ("1,10", "memory_overcommit"),
    ] {
        let table = format!("time,vm,cpu,cores,memory (GiB)\n0,a,5,{size}\n0,b,5,{size}\n");
        with_site(&table).refuses("run site.toml", &["never found room", short]);
    }
}

#[test]
fn no_default_keeps_a_vm_off_the_hosts() {
    let sandbox = with_site("time,vm,cpu\n0,a,5\n0,b,5\n0,c,5\n0,d,5\n");
    sandbox.write(
        "odd.csv",
        "time,vm,cpu,cores,mhz\n0,a,5,2,4000\n0,b,5,500,2000\n",
    );
    sandbox.write("day/a", "50\n50\n");
    let large_disks = r#"'vm_types=[{ core_speed = 500, memory = "1 GiB", disk = "2 TiB" }]'"#;
    for (command, note) in [
        ("run site.toml", "core speed is at most 1000 MIPS"),
        (
            "run site.toml --set fleet[0].memory=1GiB --set fleet[0].disk=1GiB",
            "memory is lowered",
        ),
        ("run site.toml --set traces=day", "fit none of these hosts"),
        (
            &format!("run site.toml --set {large_disks}"),
            "give no `disk`",
        ),
        ("consolidate odd.csv --policy dvfs", "500 x 4000 MIPS"),
    ] {
        let results = sandbox.json(command);
        assert_metric(&results, "unserved", 0.0);
        assert!(
            results["notes"].to_string().contains(note),
            "{}",
            results["notes"]
        );
    }
}
