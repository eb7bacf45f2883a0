//! `cloudlab allocate`: hosts, energy, shifting and OpenDC's files.

use cloudlab::vm_allocation::Policy;
use cloudlab::vm_allocation::policy::Offer;
use cloudlab::{Registry, Runner, Scenario};
use serde_json::Value;

use crate::sandbox::{Sandbox, metric};

/// Hosts of 4 cores that draw 100 W idle and 1,100 W when full, and three hours of 500 g, 100 g, 300 g.
const SITE: &str = "--set host.cores=4 --set 'host.power=linear:idle=100 W:peak=1100 W' \
                    --set energy.carbon_file=grid.csv";

fn site() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("grid.csv", "time (h),carbon\n0,500\n1,100\n2,300\n");
    sandbox.write(
        "two.csv",
        "name,arrival,lifetime,cores\na,0,1 h,4\nb,0,1 h,4\n",
    );
    sandbox
}

#[track_caller]
pub(crate) fn assert_metrics(results: &Value, label: &str, expected: &[(&str, f64)]) {
    for &(key, expected) in expected {
        let value = metric(results, label, key);
        assert!(
            (value - expected).abs() < 1e-6,
            "{key} is {value}, not {expected}"
        );
    }
}

#[test]
fn a_request_that_finds_no_room_is_rejected_or_waits() {
    let sandbox = site();
    let command = format!("allocate two.csv --hosts 1 --policy first-fit {SITE}");
    let expected = [("requests", 2.0), ("rejected", 1.0), ("energy_kwh", 1.1)];
    assert_metrics(&sandbox.json(&command), "first-fit", &expected);
    let results = sandbox.json(&format!("{command} --when-full wait --out out"));
    let expected = [
        ("mean_wait_s", 1800.0),
        ("makespan_s", 7200.0),
        ("carbon_kg", 0.66),
    ];
    assert_metrics(&results, "first-fit", &expected);
    let table = sandbox.read("out/first-fit/requests.csv");
    assert!(
        table.contains("\nb,0,3600,7200,3600,finished,host-0,"),
        "{table}"
    );
    let results = sandbox.json(&format!("{command} --cpu-overcommit 2"));
    assert_metrics(
        &results,
        "first-fit",
        &[("rejected", 0.0), ("peak_power_kw", 1.1)],
    );
}

/// Both hosts idle for both hours under each policy, and the 2 kWh of work move from 500 g to 100 g.
#[test]
fn shifting_is_compared_over_one_horizon_and_with_its_bound() {
    let sandbox = site();
    let command = format!("allocate two.csv --slack 2h --policy best-fit,best-fit+shift {SITE}");
    let results = sandbox.json(&format!("{command} --hosts 2 --out out"));
    assert_metrics(
        &results,
        "best-fit",
        &[("energy_kwh", 2.4), ("carbon_kg", 1.12)],
    );
    let expected = [
        ("energy_kwh", 2.4),
        ("carbon_saving_kg", 0.8),
        ("carbon_saving_bound_kg", 0.8),
        ("late", 0.0),
    ];
    assert_metrics(&results, "best-fit+shift", &expected);
    assert!(
        sandbox
            .read("out/report.html")
            .contains("Power against carbon intensity")
    );

    let results = sandbox.json(&format!(
        "{command} --hosts 2 --set horizon=3h --set empty_hosts=off"
    ));
    assert_metrics(
        &results,
        "best-fit+shift",
        &[("energy_kwh", 2.2), ("horizon_s", 10800.0)],
    );
    sandbox.refuses(
        &format!("{command} --hosts 2 --set horizon=1h"),
        &["horizon", "at least 2 h"],
    );
    sandbox.refuses(
        &format!("allocate two.csv --policy best-fit+shift {SITE}"),
        &["--slack"],
    );
    sandbox.refuses(
        "allocate two.csv --slack 1h --policy best-fit+delay",
        &["energy.carbon_file"],
    );
}

#[test]
fn shifting_can_follow_the_price_and_a_forecast_can_be_wrong() {
    let sandbox = site();
    sandbox.write("prices.csv", "time (h),price\n0,3\n1,2\n2,1\n");
    let label = "best-fit+delay:follows=price";
    let results = sandbox.json(&format!(
        "allocate two.csv --hosts 2 --slack 2h --policy best-fit,{label} {SITE} --set energy.price_file=prices.csv"
    ));
    assert_metrics(
        &results,
        label,
        &[("cost_saving", 4.0), ("carbon_saving_kg", 0.4)],
    );

    let saving = |error: f64| {
        let results = sandbox.json(&format!(
            "allocate --hosts 4 --when-full wait --policy best-fit,best-fit+shift \
             --set generate.requests=300 --set generate.load=0.2 --set energy.forecast_error={error}"
        ));
        metric(&results, "best-fit+shift", "carbon_saving_kg")
    };
    assert!(saving(2.0) < 0.9 * saving(0.0));
}

/// The held request has begun when the other comes.
#[test]
fn work_that_was_rejected_is_no_saving() {
    let sandbox = site();
    let requests = "arrival,lifetime,cores,deadline\n0,1 h,4,3 h\n90 min,1 h,4,\n";
    sandbox.write("late.csv", requests);
    let command = format!("allocate late.csv --hosts 1 --policy best-fit,best-fit+delay {SITE}");
    let results = sandbox.json(&command);
    assert_metrics(&results, "best-fit+delay", &[("rejected", 1.0)]);
    assert!(!results["runs"][1]["metrics"]["carbon_saving_kg"].is_number());
    assert!(results["notes"].to_string().contains("same work"));
}

#[test]
fn a_power_cap_is_kept_here_and_reported_elsewhere() {
    let sandbox = site();
    let command = format!("allocate two.csv --hosts 2 --when-full wait --policy best-fit {SITE}");
    let results = sandbox.json(&format!("{command} --set 'energy.power_cap=2 kW'"));
    let expected = [
        ("peak_power_kw", 1.2),
        ("over_cap_s", 0.0),
        ("total_wait_s", 3600.0),
    ];
    assert_metrics(&results, "best-fit", &expected);
    sandbox.refuses(
        &format!("{command} --set energy.power_cap=150"),
        &["200 W", "empty_hosts"],
    );

    // Four hosts at their peak draw 504 W all day.
    let results =
        sandbox.json("consolidate --vms 4 --hosts 4 --policy npa --set energy.power_cap=404");
    let expected = [
        ("peak_power_kw", 0.504),
        ("over_cap_s", 86_400.0),
        ("over_cap_kwh", 2.4),
    ];
    assert_metrics(&results, "npa", &expected);
    assert!(results["notes"].to_string().contains("power cap"));
}

#[test]
fn every_kind_has_one_battery_and_keeps_embodied_carbon_apart() {
    let sandbox = site();
    sandbox.write("day.csv", "time,carbon\n00:00,100\n04:00,500\n");
    for (command, label) in [
        ("consolidate --vms 8 --policy dvfs", "dvfs"),
        ("cloud --duration 1d --policy full", "full"),
        (
            "jobs --procs 1 --power linear:peak=500W --policy fcfs --set horizon=1d",
            "fcfs",
        ),
        (
            "allocate two.csv --hosts 2 --policy best-fit --set horizon=1d",
            "best-fit",
        ),
    ] {
        let command = format!("{command} --set energy.carbon_file=day.csv");
        let plain = sandbox.json(&command);
        let results = sandbox.json(&format!(
            "{command} --set 'energy.battery.capacity=0.9 kWh' --set energy.battery.embodied_carbon=3650"
        ));
        // It takes 1 kWh at 100 g, and gives 0.9 kWh in place of the grid's at 500 g.
        let expected = [
            ("carbon_kg", metric(&plain, label, "carbon_kg") - 0.35),
            ("grid_energy_kwh", metric(&plain, label, "energy_kwh") + 0.1),
            ("embodied_carbon_kg", 1.0),
        ];
        assert_metrics(&results, label, &expected);
    }
    let command = "allocate two.csv --hosts 2 --policy best-fit --set horizon=1d";
    let results = sandbox.json(&format!(
        "{command} --set energy.embodied_carbon=1460 --set energy.carbon=0"
    ));
    assert_metrics(
        &results,
        "best-fit",
        &[("embodied_carbon_kg", 2.0), ("carbon_kg", 0.0)],
    );
    sandbox.refuses(
        &format!("{command} --set energy.battery.capacity=320"),
        &["capacity", "unit"],
    );
    sandbox.refuses(
        &format!("{command} --set 'energy.battery.capacity=1 kWh'"),
        &["carbon_file"],
    );
}

#[test]
fn the_fleet_has_gpus_and_a_list_may_lack_power() {
    let sandbox = site();
    sandbox.write("pods.csv", "cores,gpus\n1,0.5\n1,1\n1,0.75\n");
    sandbox.write(
        "fleet.toml",
        "[[fleet]]\ncores = 4\nmemory = '8 GiB'\ngpus = 2\npower = 'linear:idle=0:peak=400'\n\
         gpu_power = 'linear:idle=0:peak=1000'\n",
    );
    let results = sandbox.json("allocate pods.csv --fleet fleet.toml --policy best-fit");
    let expected = [
        ("rejected", 1.0),
        ("gpu_allocation", 0.75),
        ("peak_power_kw", 1.7),
    ];
    assert_metrics(&results, "best-fit", &expected);

    sandbox.write("nodes.csv", "name,cores\nn1,8\n");
    let command = "allocate two.csv --host-list nodes.csv --policy best-fit";
    assert!(!sandbox.json(command)["runs"][0]["metrics"]["energy_kwh"].is_number());
    sandbox.refuses(
        &format!("{command} --set energy.carbon=300"),
        &["n1", "host.power"],
    );
    sandbox.refuses(&format!("{command} --hosts 3"), &["not both"]);
    let results = sandbox.json(&format!("{command} --set host.power=linear:peak=500"));
    assert_metrics(&results, "best-fit", &[("energy_kwh", 0.5)]);
}

const TOPOLOGY: &str = r#"{"clusters": [{"name": "C01", "hosts": [
  {"name": "H", "cpu": {"coreCount": 2, "count": 2, "coreSpeed": "2 GHz"}, "memory": {"memorySize": 1000},
   "cpuPowerModel": {"modelType": "sqrt", "power": 400, "idlePower": "100 Watts", "maxPower": 1100}}],
  "powerSource": {"carbonTracePath": "carbon.csv"}
}]}"#;

fn opendc() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("site/topology.json", TOPOLOGY)
        .write("site/carbon.csv", "timestamp,carbon_intensity\n1665090000000,900\n1665093600000,100\n1665097200000,200\n1665100800000,400\n")
        .write("week/fragments.csv", "id,duration,cpu_usage\n1,3600000,2000\n2,3600000,0\n1,3600000,8000\n")
        .write("week/tasks.csv", "id,submission_time,duration,cpu_count,cpu_capacity,mem_capacity\n\
                2,1665093660000,3600000,4,8000,1000000\n1,1665093600000,7200000,4,8000,1000000\n");
    sandbox
}

/// The host draws 600 W, 1,100 W and 100 W in three hours.
#[test]
fn opendc_tasks_play_their_fragments_in_order_of_submission() {
    let (sandbox, command) = (opendc(), "allocate week --topology site/topology.json");
    let expected = [
        ("energy_kwh", 1.8),
        ("carbon_kg", 0.32),
        ("total_wait_s", 7140.0),
    ];
    assert_metrics(&sandbox.json(command), "worst-fit", &expected);
    let results = sandbox.json(&format!("{command} --set energy.carbon=1000"));
    assert_metrics(&results, "worst-fit", &[("carbon_kg", 1.8)]);

    // It takes 1 kWh at 100 g, and gives it at 200 g.
    let battery = r#""battery": {"capacity": 1, "chargingSpeed": 1000,
        "batteryPolicy": {"type": "single", "carbonThreshold": 150}}, "powerSource""#;
    sandbox.write(
        "site/topology.json",
        TOPOLOGY.replace(r#""powerSource""#, battery),
    );
    assert_metrics(&sandbox.json(command), "worst-fit", &[("carbon_kg", 0.22)]);
}

#[test]
fn faults_in_opendc_files_are_refused_with_their_place() {
    let (sandbox, command) = (opendc(), "allocate week --topology site/topology.json");
    for (old, new, causes) in [
        (
            "cpuPowerModel",
            "cpuPowerModle",
            &["line 3", "cpuPowerModle"][..],
        ),
        ("2 GHz", "2 GB", &["line 2", "2.1 GHz"]),
        ("1100", "50", &["idle power"]),
        (
            "carbon.csv",
            "gone.parquet",
            &["gone.parquet", "energy.carbon_file"],
        ),
    ] {
        sandbox.write("site/topology.json", TOPOLOGY.replace(old, new));
        sandbox.refuses(command, causes);
    }
    sandbox.write(
        "week/fragments.csv",
        "id,duration,cpu_usage\n1,1000,5\n1,1000,-5\n",
    );
    sandbox.refuses("allocate week", &["fragments.csv", "line 3", "cpu_usage"]);
    sandbox.write("bare/tasks.csv", sandbox.read("week/tasks.csv"));
    sandbox.refuses("allocate bare", &["--fragments"]);
}

#[test]
fn a_policy_of_ones_own_is_registered_and_can_shift() {
    let mut registry = Registry::new();
    registry.register::<dyn Policy>("last-fit", "The last host with room", |_| {
        Ok(Box::new(|offer: &Offer<'_>| offer.host.index() as f64))
    });
    let scenario = Scenario::new("allocate")
        .unwrap()
        .with("generate.requests", 50)
        .unwrap();
    let scenario = scenario
        .with("policies", "last-fit,last-fit+shift")
        .unwrap();
    let outcome = Runner::new(&registry).run(&scenario).unwrap();
    let requests = outcome.runs[0].table("requests").unwrap();
    assert_eq!(
        requests.column("host").unwrap().next().unwrap().to_string(),
        "host-39"
    );
    assert!(outcome.runs[1].number("carbon_saving_kg").unwrap() > 0.0);
}
