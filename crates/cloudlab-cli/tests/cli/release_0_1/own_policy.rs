//! The policies of the guide "Run your own policy".

use cloudlab::cloud_types::Time;
use cloudlab::datacenter_sim::detector::{Detector, HostLoad};
use cloudlab::haizea_lease::policy::{Admission, Load};
use cloudlab::haizea_lease::{Lease, LeaseKind};
use cloudlab::job_sched::{QueueOrder, Rank, Request};
use cloudlab::{Registry, Runner, Scenario};

/// A host is overloaded if any of its last few samples was over 90 %.
#[derive(Debug)]
struct RecentPeak {
    samples: usize,
}

impl Detector for RecentPeak {
    fn is_overloaded(&self, host: &HostLoad) -> bool {
        host.history
            .iter()
            .take(self.samples)
            .any(|&load| load > 0.9)
    }
}

/// The job that asks for the fewest processor-seconds goes first.
struct SmallestArea;

impl QueueOrder for SmallestArea {
    fn rank(&mut self, job: &Request, _now: Time) -> Rank {
        Rank::new(0, f64::from(job.width) * job.estimate.as_secs_f64())
    }
}

/// A busy site takes only reservations.
struct Headroom(f64);

impl Admission for Headroom {
    fn admit(&mut self, lease: &Lease, load: &Load) -> bool {
        lease.kind() == LeaseKind::Reservation || load.cpu_share() < self.0
    }
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.register::<dyn Detector>("peak", "Over 90 % in the last few samples (6)", |given| {
        let samples = given.get("samples", 6)?;
        Ok(Box::new(RecentPeak { samples }))
    });
    registry.register::<dyn QueueOrder>("area", "Least area first", |_| Ok(Box::new(SmallestArea)));
    registry.register::<dyn Admission>("headroom", "Refuse above a load (0.8)", |given| {
        Ok(Box::new(Headroom(given.get("load", 0.8)?)))
    });
    registry
}

#[expect(dead_code, reason = "it would read the arguments of the test")]
fn main() -> std::process::ExitCode {
    cloudlab_cli::run(registry())
}

/// One metric under each of the scenario's two policies.
fn compare(scenario: &str, key: &str) -> [f64; 2] {
    let scenario = Scenario::from_toml(scenario).unwrap();
    let outcome = Runner::new(&registry()).run(&scenario).unwrap();
    [0, 1].map(|run| outcome.runs[run].number(key).unwrap())
}

#[test]
fn the_detector_runs_under_both_rule_sets() {
    for rules in ["physical", "cloudsim"] {
        let scenario = format!(
            "kind = 'consolidate'
             rules = '{rules}'
             generate = {{ vms = 30, duration = '3 h', pattern = 'uniform' }}
             policies = ['peak-mmt:samples=0', 'peak-mmt']"
        );
        let [never_overloaded, watchful] = compare(&scenario, "migrations");
        assert!(never_overloaded < watchful, "{rules}");
    }
}

#[test]
fn the_queue_order_shortens_waits() {
    let scenario = "kind = 'jobs'\npolicies = ['easy', 'area+easy']";
    assert_eq!(compare(scenario, "mean_wait_s"), [21.7, 13.0]);
}

#[test]
fn the_admission_policy_refuses_leases() {
    let scenario = "kind = 'lease'\npolicies = ['accept-all', 'headroom:load=0.3']";
    let [open, strict] = compare(scenario, "acceptance");
    assert!(strict < open);
}
