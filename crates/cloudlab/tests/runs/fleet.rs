//! One fleet, written once, under every kind that has hosts.

use std::fs;

use cloudlab::{Error, Outcome, Scenario, Value};
use tempfile::TempDir;

use crate::scenario;

const GROUPS: &str = r#"
[[fleet]]
name = "a"
count = 3
cores = 16
core_speed = "2.6 GHz"
memory = "128 GiB"
power = "linear:idle=90 W:peak=300 W"
price = 0.05

[[fleet]]
name = "b"
count = 2
cores = 32
core_speed = "3 GHz"
memory = "256 GiB"
power = "linear:idle=120 W:peak=450 W"
price = 0.08
"#;

const TABLE: &str = "\
Host;Cores;Core speed (GHz);Memory (GiB);idle_w;max_w;price
a-1;16;2,6;128;90;300;0,05
b-1;32;3;256;120;450;0,08
a-2;16;2,6;128;90;300;0,05
a-3;16;2,6;128;90;300;0,05
b-2;32;3;256;120;450;0,08
";

/// Each kind, a small workload, and what its summary says of these hosts.
const KINDS: [(&str, &str, &str); 8] = [
    (
        "consolidate",
        "generate.vms = 60\npolicies = 'lr-mmt'",
        "on 5 hosts",
    ),
    ("supply", "tasks = 20\npolicies = 'fr'", "on 5 hosts"),
    ("place", "generate.vms = 8", "and 5 hosts"),
    ("lease", "", "on 5 hosts"),
    ("cloud", "duration = '6 h'\npolicies = 'full'", "on 5 hosts"),
    ("jobs", "synthetic.jobs = 50", "on 112 processors"),
    ("balance", "jobs = 50\npolicies = 'oracle'", "on 112 cores"),
    ("failures", "", "of 5 hosts"),
];

fn with_file(scenario: Scenario, name: &str, text: &str) -> Result<Outcome, Error> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let outcome = scenario.with_in("fleet", name, &folder)?.run()?;
    let again = Scenario::from_table(outcome.provenance.scenario.clone(), "")?.run()?;
    assert!(again == outcome && outcome.provenance.inputs.len() == 1);
    Ok(outcome)
}

fn metrics(outcome: &Outcome) -> Vec<&cloudlab::Metric> {
    outcome.runs.iter().flat_map(|run| &run.metrics).collect()
}

#[test]
fn one_fleet_runs_under_every_kind_inline_or_from_a_file() {
    for (kind, lines, size) in KINDS {
        let inline = scenario(kind, &format!("{lines}{GROUPS}")).run().unwrap();
        assert!(inline.summary.contains(size), "{}", inline.summary);
        for (name, text) in [("hosts.csv", TABLE), ("hosts.toml", GROUPS)] {
            let read = with_file(scenario(kind, lines), name, text).unwrap();
            assert_eq!(metrics(&read), metrics(&inline), "{kind}, {name}");
        }
    }
}

#[test]
fn hosts_keep_their_names() {
    let names = |kind: usize, table, column| -> Vec<String> {
        let outcome =
            with_file(scenario(KINDS[kind].0, KINDS[kind].1), "hosts.csv", TABLE).unwrap();
        let column = outcome.runs[0]
            .table(table)
            .unwrap()
            .column(column)
            .unwrap();
        column.map(Value::to_string).collect()
    };
    // A data centre deals its hosts from the groups in turn.
    let dealt = ["a-1", "b-1", "a-2", "b-2", "a-3"];
    let numbers = names(0, "migrations", "to_host");
    let expected: Vec<_> = numbers
        .iter()
        .map(|n| dealt[n.parse::<usize>().unwrap()])
        .collect();
    assert!(!expected.is_empty());
    assert_eq!(names(0, "migrations", "to_name"), expected);
    assert!(
        names(2, "placement", "host_name")
            .iter()
            .all(|name| dealt.contains(&&**name))
    );
}

#[test]
fn place_puts_a_list_of_vms_on_the_fleet() {
    let folder = TempDir::new().unwrap();
    let vms = folder.path().join("vms.csv");
    fs::write(&vms, "name,count,cpu,ram (GiB)\nweb,2,4,16\n").unwrap();
    let outcome = scenario("place", GROUPS)
        .with("instance", vms)
        .unwrap()
        .run()
        .unwrap();
    // Half of a small host takes 90 + 210 / 2 W, and a quarter of a large one 120 + 330 / 4 W.
    assert_eq!(outcome.runs[0].number("power_w"), Some(195.0));
}

#[test]
fn the_earlier_spellings_mean_the_same() {
    let lease = |lines| scenario("lease", lines).run().unwrap().runs;
    assert_eq!(
        lease("classes = [{ hosts = 4, cores = 2, memory = '4 GiB', cost = 9 }]"),
        lease("hosts = 4\nfleet = [{ cores = 2, memory = '4 GiB', price = 9 }]"),
    );
    let cloud = |lines: &str| {
        scenario("cloud", &format!("{}{lines}", KINDS[4].1))
            .run()
            .unwrap()
    };
    assert_eq!(
        cloud(GROUPS).runs,
        cloud(&GROUPS.replace("fleet", "classes")).runs
    );
    for (kind, key) in [
        ("jobs", "procs = 4"),
        ("balance", "cores = 4"),
        ("cloud", "classes = []"),
    ] {
        let refusal = scenario(kind, &format!("{key}{GROUPS}")).run().unwrap_err();
        assert!(refusal.to_string().contains("not both"), "{refusal}");
    }
}

#[test]
fn a_fault_in_a_fleet_s_file_has_its_line() {
    for (name, text, cause) in [
        (
            "f.csv",
            "server\nhp-ml110-g4\nhp-ml110-g6\n",
            "f.csv: line 3: `server`: unknown server",
        ),
        (
            "f.csv",
            "cores,memory\n4,64\n",
            "line 2: memory `64` has no unit",
        ),
        (
            "f.csv",
            "cores,memory\n4,64 GiB\n",
            "line 2: give `core_speed`",
        ),
        (
            "f.csv",
            "name,server\nx,dell-r720\nx,dell-r720\n",
            "line 3: two hosts are named `x`",
        ),
        (
            "f.csv",
            "server,idle_w\ndell-r720,80\n",
            "line 2: give `power`, or both",
        ),
        (
            "f.csv",
            "server,count\ndell-r720,4000000000\n",
            "line 2: there are over 1,000,000",
        ),
        ("f.csv", "server\n", "f.csv: "),
        (
            "f.toml",
            "[[fleet]]\ncount = 2\ncoers = 2\n",
            "line 3: `fleet[0].coers`: unknown key",
        ),
        (
            "f.toml",
            "\n[[fleet]]\ncores = 2\n",
            "f.toml: line 2: `fleet[0]`: give `core_speed`",
        ),
    ] {
        let refusal = with_file(scenario("consolidate", ""), name, text).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}
