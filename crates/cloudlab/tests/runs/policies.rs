//! Policies that fail, policies built by name, and the two roles of a controller.

use std::io;
use std::sync::{Arc, Mutex};

use cloudlab::cloud_types::{Span, Time};
use cloudlab::datacenter_sim::detector::{Detector, HostLoad};
use cloudlab::datacenter_sim::{Controller, Fleet, StaticPlacement};
use cloudlab::job_sched::{QueueOrder, Rank, Request};
use cloudlab::{Error, ErrorReporter, Metric, MetricReporter, Registry, Runner};

use crate::scenario;

/// Gives up at the first job after an hour, or at the first host that it is asked about.
#[derive(Debug)]
struct Frail(ErrorReporter);

impl QueueOrder for Frail {
    fn rank(&mut self, _: &Request, now: Time) -> Rank {
        if now > Time::from_hours(1) {
            self.0.report(io::Error::other("the model is gone"));
        }
        Rank::default()
    }
}

impl Detector for Frail {
    fn is_overloaded(&self, _: &HostLoad) -> bool {
        self.0.report("no answer");
        false
    }
}

fn with_frail() -> Registry {
    let mut registry = Registry::new();
    registry
        .register::<dyn QueueOrder>("frail", "", |given| {
            Ok(Box::new(Frail(given.error_reporter())))
        })
        .register::<dyn Detector>("frail", "", |given| {
            Ok(Box::new(Frail(given.error_reporter())))
        });
    registry
}

#[test]
fn a_policy_s_error_arrives_with_its_name_and_the_time() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("jobs.csv");
    std::fs::write(&log, "id,arrival,burst\n1,0,60\n2,5400,60\n3,9000,60\n").unwrap();
    let jobs = scenario("jobs", "policies = 'fcfs,frail+easy'")
        .with("trace", log)
        .unwrap();
    let error = Runner::new(&with_frail()).run(&jobs).unwrap_err();
    assert_eq!(
        error.to_string(),
        "under frail+easy, the policy `frail` failed at 90 min of simulated time: the model is gone"
    );
    let Error::Policy { time, cause, .. } = &error else {
        panic!("{error:?}")
    };
    assert_eq!(*time, Time::from_secs(5400));
    assert!(cause.downcast_ref::<io::Error>().is_some() && !error.is_bad_input());

    let mut prepared = Runner::new(&with_frail()).prepare(&jobs).unwrap();
    let run = prepared.start("frail+easy").unwrap();
    assert_eq!(run.run_until(Time::from_hours(1)), Ok(()));
    assert_eq!(run.run_until(Time::MAX).as_ref(), Err(&error));
    assert_eq!(run.step().as_ref(), Err(&error));
    assert_eq!(prepared.present().unwrap_err(), error);
}

#[test]
fn a_part_of_a_policy_can_fail_in_each_kind_that_uses_it() {
    for (kind, lines) in [
        ("consolidate", "policies = 'frail-mmt'"),
        ("consolidate", "policies = 'frail-mmt'\nrules = 'cloudsim'"),
        ("supply", "policies = 'frail-mmt'"),
        ("cloud", "policies = 'frail'"),
    ] {
        let error = Runner::new(&with_frail())
            .run(&scenario(kind, lines))
            .unwrap_err();
        assert!(
            matches!(&error, Error::Policy { policy, .. } if policy == "frail"),
            "{error}"
        );
    }
}

#[test]
fn a_controller_is_told_its_fleet_and_tick() {
    let told = Arc::new(Mutex::new(Vec::new()));
    let (mut registry, tell) = (Registry::new(), Arc::clone(&told));
    registry.register::<dyn Controller + Send>("mine", "", move |given| {
        let hosts = given.system::<Fleet>().map(Fleet::host_count);
        tell.lock().unwrap().push((hosts, given.tick_interval()));
        Ok(Box::new(StaticPlacement::dvfs()))
    });
    for kind in ["consolidate", "supply"] {
        let scenario = scenario(
            kind,
            "policies = 'mine'\nhosts = 321\ntick_interval = '7 min'",
        );
        Runner::new(&registry).prepare(&scenario).unwrap();
    }
    assert_eq!(
        *told.lock().unwrap(),
        [(Some(321), Some(Span::from_mins(7))); 2]
    );
}

#[test]
fn a_controller_that_may_not_be_send_is_run_but_not_prepared() {
    let mut registry = Registry::new();
    registry.register::<dyn Controller>("npa", "", |_| Ok(Box::new(StaticPlacement::dvfs())));
    let runner = Runner::new(&registry);
    let day = scenario("consolidate", "policies = 'npa,dvfs'\ngenerate.vms = 8");
    let outcome = runner.run(&day).unwrap();
    assert_eq!(
        outcome.runs[0].metrics, outcome.runs[1].metrics,
        "it replaces the built-in one"
    );
    let refusal = runner.prepare(&day).unwrap_err().to_string();
    assert!(refusal.contains("dyn Controller + Send"), "{refusal}");
}

#[test]
fn a_registry_builds_a_policy_by_name() {
    let registry = Registry::new();
    let detector = registry
        .build::<dyn Detector>("THR:threshold=0.5", 1)
        .unwrap();
    let at = |load| detector.is_overloaded(&HostLoad::new(load, &[load]));
    assert_eq!([at(0.4), at(0.6)], [false, true]);

    let sendable = registry.build::<dyn Controller + Send>("lr-mmt:safety=1.1", 1);
    assert_eq!(sendable.unwrap().tick_interval(), Some(Span::from_mins(5)));
    assert_eq!(
        registry
            .build::<dyn Controller>("dvfs", 1)
            .unwrap()
            .tick_interval(),
        None
    );

    for (text, cause) in [
        ("trh", "overload detector `trh`"),
        ("thr:limit=1", "parameter `limit`"),
    ] {
        let refusal = registry.build::<dyn Detector>(text, 1).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

/// Counts the jobs that it ranks, and reports that under a key.
struct Counting(u32, String, MetricReporter);

impl QueueOrder for Counting {
    fn rank(&mut self, _: &Request, _: Time) -> Rank {
        self.0 += 1;
        Rank::default()
    }
}

impl Drop for Counting {
    fn drop(&mut self) {
        self.2.report(Metric::new(&self.1, "Jobs ranked", self.0));
    }
}

#[test]
fn a_policy_s_own_metrics_join_its_run_alone() {
    let mut registry = Registry::new();
    registry.register::<dyn QueueOrder>("counting", "", |given| {
        let key = given.get("key", "ranked".to_owned())?;
        Ok(Box::new(Counting(0, key, given.metric_reporter())))
    });
    let run = |policies: &str| {
        let keys = format!("synthetic.jobs = 25\npolicies = '{policies}'");
        Runner::new(&registry).run(&scenario("jobs", &keys))
    };
    let outcome = run("fcfs,counting,sjf,counting+easy").unwrap();
    let ranked = outcome.runs.iter().map(|run| run.number("ranked"));
    assert_eq!(Vec::from_iter(ranked), [None, Some(25.0), None, Some(25.0)]);
    let clash = run("counting:key=jobs").unwrap_err().to_string();
    assert!(
        clash.contains("`jobs`, which is a built-in metric"),
        "{clash}"
    );
}
