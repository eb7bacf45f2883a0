//! `cloudlab jobs`: energy, carbon and shifting.

use crate::allocate::assert_metrics;
use crate::sandbox::{Sandbox, metric};

/// Two processors that each draw 100 W idle and 1,100 W when busy.
const POOL: &str = "jobs jobs.csv --procs 2 --power linear:idle=100W:peak=1100W";
const GRID: &str = "--set energy.carbon_file=grid.csv";

fn site(jobs: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("grid.csv", "time (h),carbon\n0,500\n1,100\n2,400\n3,200\n");
    sandbox.write("jobs.csv", jobs);
    sandbox
}

/// Idling emits 240 g in four hours. The job's two kilowatt-hours meet 500 g and 100 g, or 100 g and
/// 400 g, or 100 g and 200 g.
#[test]
fn jobs_are_delayed_or_paused_and_compared_over_one_horizon() {
    let sandbox = site("id,run,deadline,interruptible\na,2 h,4 h,yes\n");
    let command = format!("{POOL} {GRID} --policy easy,easy+delay,sjf+easy+shift,easy+shift");
    let results = sandbox.json(&format!("{command} --out out"));
    for (label, saved, pauses) in [
        ("easy", 0.0, 0.0),
        ("easy+delay", 0.1, 0.0),
        ("easy+shift", 0.3, 1.0),
    ] {
        let expected = [
            ("energy_kwh", 2.8),
            ("horizon_s", 14_400.0),
            ("carbon_kg", 0.84 - saved),
            ("carbon_saving_kg", saved),
            ("carbon_saving_bound_kg", 0.3),
            ("interruptions", pauses),
            ("late", 0.0),
        ];
        assert_metrics(&results, label, &expected);
    }
    assert_metrics(&results, "sjf+easy+shift", &[("mean_wait_s", 7200.0)]);
    let report = sandbox.read("out/report.html");
    assert!(report.contains("Power against carbon intensity"));

    let results = sandbox.json(&format!("{command} --set horizon=1d --set empty_hosts=off"));
    let expected = [("energy_kwh", 2.2), ("horizon_s", 86_400.0)];
    assert_metrics(&results, "easy+shift", &expected);
    sandbox.refuses(&format!("{command} --set horizon=3h"), &["at least 4 h"]);
}

#[test]
fn a_dated_log_meets_the_intensity_of_its_own_hours() {
    let sandbox = site("id,submit,run\na,2024-05-01 07:00,1 h\n");
    sandbox.write("grid.csv", "time,carbon\n00:00,500\n09:00,100\n10:00,300\n");
    let results = sandbox.json(&format!("{POOL} {GRID} --slack 6h"));
    let expected = [("mean_wait_s", 7200.0), ("carbon_saving_kg", 0.4)];
    assert_metrics(&results, "easy+shift", &expected);
}

#[test]
fn a_cap_holds_jobs_back_and_a_fleet_gives_the_curves() {
    let sandbox = site("id,run\na,1 h\nb,1 h\n");
    let results = sandbox.json(&format!("{POOL} --policy easy --power-cap 2kW"));
    let expected = [
        ("peak_power_kw", 1.2),
        ("over_cap_s", 0.0),
        ("total_wait_s", 3600.0),
        ("utilisation", 0.5),
    ];
    assert_metrics(&results, "easy", &expected);
    sandbox.refuses(&format!("{POOL} --power-cap 1kW"), &["1200 W", "widest"]);

    let fleet = "[[fleet]]\ncount = 2\ncores = 4\npower = 'square:idle=100:peak=500'\n";
    sandbox.write("fleet.toml", fleet);
    let results = sandbox.json("jobs jobs.csv --fleet fleet.toml --policy easy");
    assert_metrics(&results, "easy", &[("energy_kwh", 0.3)]);
}

#[test]
fn what_cannot_shift_is_refused_with_the_cause() {
    let sandbox = site("id,run\na,1 h\n");
    for (arguments, cause) in [
        (format!("{GRID} --policy easy+shift"), "--slack"),
        ("--slack 1h --policy easy+shift".to_owned(), "carbon_file"),
        (format!("{GRID} --slack 1h --policy shift"), "easy+shift"),
        (format!("{GRID} --slack 1h --policy rr+delay"), "slices"),
        (format!("{GRID} --slack 1h --overrun allow"), "overrun"),
    ] {
        sandbox.refuses(&format!("{POOL} {arguments}"), &[cause]);
    }
    sandbox.refuses(&format!("jobs jobs.csv {GRID}"), &["--power"]);

    // A list whose deadlines mean something else still runs, where they are not needed.
    sandbox.write("jobs.csv", "id,arrival,run,deadline\na,0,5,9\nb,20,5,9\n");
    assert!(sandbox.run("jobs jobs.csv").contains("were not read"));
    let causes = ["jobs.csv", "line 3", "before the arrival"];
    sandbox.refuses(&format!("{POOL} {GRID}"), &causes);
}

/// The node draws 1 kW more while the job runs, and Slurm's timers cost each part a few seconds.
#[test]
fn on_a_slurm_site_a_held_job_begins_later_and_a_paused_one_is_a_chain() {
    let sandbox = site("id,run\na,2 h\n");
    let conf = "NodeName=n1 CPUs=1\nPartitionName=all Nodes=n1 Default=YES\n";
    sandbox.write("site/slurm.conf", conf);
    let results = sandbox.json(&format!(
        "jobs jobs.csv --site site --power linear:idle=100W:peak=1100W {GRID} --slack 185min \
         --set interruptible=true --set horizon=6h --policy slurm,slurm+delay,slurm+sjf+shift,slurm+shift"
    ));
    for (label, saved, hours, pauses) in [
        ("slurm", 0.0, 0.0, 0.0),
        ("slurm+delay", 0.2, 3.0, 0.0),
        ("slurm+shift", 0.3, 2.0, 1.0),
    ] {
        let of = |key| metric(&results, label, key);
        assert!((of("carbon_saving_kg") - saved).abs() < 0.01, "{label}");
        assert!((of("mean_wait_s") / 3600.0 - hours).abs() < 0.05, "{label}");
        let expected = [
            ("energy_kwh", 2.6),
            ("carbon_saving_bound_kg", 0.3),
            ("interruptions", pauses),
            ("late", 0.0),
        ];
        assert_metrics(&results, label, &expected);
    }
}
