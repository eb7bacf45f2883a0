//! The `cloudsim` rules against what CloudSim 4.0 computed on two synthetic workloads.
//!
//! `tiny.txt` and `small.txt` hold one VM's samples a line. In `small` a few VMs fall to zero.

use cloud_types::{Span, VmId};
use datacenter_sim::cloudsim::{self, PlainRegression, Policy};
use datacenter_sim::detector::{Detector, InterquartileRange, MedianAbsoluteDeviation, Threshold};
use datacenter_sim::selector::{
    MaximumCorrelation, MinimumMigrationTime, MinimumUtilisation, Selector,
};
use datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Trace, Workload};
use datacenter_sim::{Error, Fleet, Load, Results, Settings};

fn workload(name: &str) -> Workload {
    let text = match name {
        "tiny" => include_str!("../fixtures/tiny.txt"),
        _ => include_str!("../fixtures/small.txt"),
    };
    let load = |line: &str| Load::from_percent(line.split(' ').map(|n| n.parse().unwrap()));
    let traces = text.lines().map(|line| Trace::new("", load(line).unwrap()));
    Workload::new(traces.collect(), &PLANETLAB_VM_TYPES, Span::from_mins(5)).unwrap()
}

fn run(
    workload: &Workload,
    hosts: usize,
    [detector, selector]: [&str; 2],
) -> Result<Results, Error> {
    let selector: Box<dyn Selector> = match selector {
        "mu" => Box::new(MinimumUtilisation),
        "mc" => Box::new(MaximumCorrelation),
        _ => Box::new(MinimumMigrationTime),
    };
    let with = |detector: Box<dyn Detector>| Policy::Consolidate(detector, selector);
    let policy = match detector {
        "npa" => Policy::Npa,
        "dvfs" => Policy::Dvfs,
        "thr" => with(Box::<Threshold>::default()),
        "iqr" => with(Box::<InterquartileRange>::default()),
        "mad" => with(Box::<MedianAbsoluteDeviation>::default()),
        _ => with(Box::<PlainRegression>::default()),
    };
    cloudsim::run(
        &Fleet::planetlab(hosts)?,
        workload,
        policy,
        &Settings::default(),
    )
}

fn rows(csv: &str) -> impl Iterator<Item = Vec<&str>> {
    csv.lines().skip(1).map(|line| line.split(',').collect())
}

#[test]
fn every_recorded_run_is_reproduced() {
    let mut runs = 0;
    for row in rows(include_str!("../fixtures/cloudsim-results.csv")) {
        let results = run(&workload(row[0]), row[4].parse().unwrap(), [row[1], row[2]]).unwrap();
        let sla = results.sla;
        let measured = [
            (results.energy.as_kwh(), 1e-6),
            (results.migrations.len() as f64, 0.0),
            (sla.slatah, 1e-4),
            (sla.pdm, 1e-4),
            (sla.slav(), 1e-4),
            (sla.overall, 1e-4),
            (sla.average, 1e-4),
            (results.host_shutdowns as f64, 0.0),
            (results.vms_alive as f64, 0.0),
        ];
        for ((ours, tolerance), theirs) in measured.into_iter().zip(&row[6..]) {
            let theirs: f64 = theirs.parse().unwrap();
            assert!(
                (ours - theirs).abs() <= tolerance * theirs,
                "{ours}: {row:?}"
            );
        }
        runs += 1;
    }
    assert_eq!(runs, 34);
}

#[test]
fn each_migration_has_the_same_vm_source_and_target() {
    let recorded: Vec<String> = rows(include_str!("../fixtures/tiny-iqr-mmt-migrations.csv"))
        .filter(|row| row[0] != "0")
        .map(|row| [row[0], row[2], row[3], row[4]].join(" "))
        .collect();
    let results = run(&workload("tiny"), 4, ["iqr", "mmt"]).unwrap();
    let ours: Vec<String> = (results.migrations.iter())
        .map(|m| format!("{} {} {} {}", m.ordered.as_secs() / 300, m.vm, m.from, m.to))
        .collect();
    assert_eq!(ours, recorded);
}

#[test]
fn the_series_and_the_bill_add_up_to_the_totals() {
    let results = run(&workload("small"), 30, ["thr", "mmt"]).unwrap();
    let periods = || results.series.iter();
    let energy: f64 = periods().map(|p| (p.power * (p.end - p.start)).0).sum();
    assert!((energy / results.energy.0 - 1.0).abs() < 1e-8);
    assert!((results.bill.it_energy / results.energy - 1.0).abs() < 1e-8);
    let migrations: usize = periods().map(|period| period.migrations).sum();
    assert_eq!(migrations, results.migrations.len());
}

#[test]
fn what_cloudsim_cannot_run_is_refused() {
    let full = run(&workload("tiny"), 2, ["dvfs", ""]);
    assert_eq!(full, Err(Error::NoRoom(VmId(2))));

    let passing = Generator::new(4).with_mean_lifetime(Some(Span::from_hours(2)));
    let traces = passing.generate(1).unwrap();
    let passing = Workload::new(traces, &PLANETLAB_VM_TYPES, Span::from_mins(5)).unwrap();
    let message = run(&passing, 99, ["dvfs", ""]).unwrap_err().to_string();
    assert!(message.contains("the same for every VM"), "{message}");

    let message = run(&workload("tiny"), 20_001, ["dvfs", ""])
        .unwrap_err()
        .to_string();
    assert!(message.contains("at most 20,000"), "{message}");
}
