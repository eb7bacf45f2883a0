//! Small clouds, each worked out in its comment.

use std::sync::Arc;

use cloud_types::{Bytes, HostId, HostSpec, Job, JobId, Mips, Span, Time, Watts};
use datacenter_sim::HostType;
use failure_model::Outage;
use haizea_lease::{Capacity, Choice, Lease, LeaseId, Request, Resource, Start, State};
use power_model::{Formula, Meter, Shape, Tariff};
use whole_cloud::{
    Class, Cloud, Error, Harm, JobDemand, JobState, Layer, Layers, LeaseDemand, Report, Settings,
    Site, Workload,
};

/// Hosts of 4 GiB that draw 100 W idle and 200 W with every core busy, at 1 for a VM-hour.
fn class(hosts: usize, cores: u32, slots: u32) -> Class {
    let spec = HostSpec::new(cores, Mips(1000.0), Bytes::from_gib(4));
    let curve = Formula::new(Shape::Linear, Watts(100.0), Watts(200.0)).unwrap();
    Class::new(HostType::new(spec, Arc::new(curve)), hosts, slots).with_price(1.0)
}

fn lease(id: u64, vms: u32, hours: i64) -> Lease {
    Lease::new(
        LeaseId(id),
        vms,
        Capacity::new(50, 512),
        Span::from_hours(hours),
    )
}

fn at(hour: i64, lease: Lease) -> Request {
    Request {
        arrival: Time::from_hours(hour),
        lease,
    }
}

fn job(id: u64, hours: i64) -> Job {
    Job::new(JobId(id), Time::ZERO, Span::from_hours(hours))
}

fn outage(host: u32, down: i64, up: i64) -> Outage {
    Outage::new(HostId(host), Time::from_hours(down), Time::from_hours(up))
}

fn unbacked() -> Layers {
    Layers::default().with_plain(Layer::Backups)
}

fn run(classes: &[Class], workload: &Workload, layers: Layers) -> Report {
    let meter = Meter::default()
        .with_pue(1.5)
        .unwrap()
        .with_price(Tariff::constant(2.0).unwrap())
        .with_carbon(Tariff::constant(400.0).unwrap());
    let settings =
        Settings::default().with_datacenter(datacenter_sim::Settings::default().with_meter(meter));
    let site = Site::new(classes.to_vec()).unwrap();
    Cloud::new(&site, workload, layers, settings)
        .unwrap()
        .finish(Time::from_hours(10))
        .unwrap()
}

fn harms(report: &Report) -> Vec<(i64, usize, Harm)> {
    report
        .breaches
        .iter()
        .map(|breach| (breach.time.as_secs() / 3600, breach.outage, breach.harm))
        .collect()
}

#[track_caller]
fn assert_near(value: impl Into<Option<f64>>, expected: f64) {
    let value = value.into().unwrap();
    assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
}

/// The primary's host draws 150 W for the hour in which one of its two cores is busy, and 100 W for
/// three more. The backup's host draws 105 W and then 100 W. In all 855 Wh, or 1,282.5 with PUE.
#[test]
fn power_follows_the_jobs_and_the_backups() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 1, 4))])
        .with_jobs([job(1, 1)]);
    let report = run(&[class(3, 2, 2)], &workload, Layers::default());
    assert_near(report.energy().as_kwh(), 0.855);
    assert_near(report.facility_energy().as_kwh(), 1.2825);
    assert_near(report.energy_cost(), 2.565);
    assert_near(report.carbon_kg(), 0.513);
    assert_near(report.bill.carbon_kg, 0.513);
    assert_near(report.bill.peak_power.map(|peak| peak.0), 255.0);
    assert_eq!((report.revenue(), report.mean_slowdown()), (4.0, Some(1.0)));
}

/// Two VMs halve one core, and their interference adds a tenth.
#[test]
fn vms_that_share_a_core_slow_each_other() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 2, 4))])
        .with_jobs([job(1, 1), job(2, 1)]);
    assert_near(
        run(&[class(1, 1, 2)], &workload, unbacked()).mean_slowdown(),
        2.2,
    );
    assert_near(
        run(&[class(1, 2, 2)], &workload, unbacked()).mean_slowdown(),
        1.0,
    );
}

/// The first job does 2 of its 3 hours, waits for the next lease at 5 h and ends at 6 h. The second
/// starts then and is unfinished after 10 h, 2.5 times its length. The third could never fit.
#[test]
fn jobs_keep_their_progress_from_lease_to_lease() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 1, 2)), at(5, lease(2, 1, 2))])
        .with_jobs([job(1, 3), job(2, 4), job(3, 1).with_width(2)]);
    let report = run(&[class(1, 1, 1)], &workload, unbacked());
    let states: Vec<_> = report.jobs.iter().map(|job| job.state).collect();
    assert_eq!(
        states,
        [JobState::Finished, JobState::Waiting, JobState::Rejected]
    );
    assert_eq!(report.jobs[0].end, Some(Time::from_hours(6)));
    assert_near(report.mean_slowdown(), (2.0 + 2.5) / 2.0);
}

/// Both hosts are in use, so the one that fails at 1 h holds the primary or the backup, and the one
/// that fails at 3 h holds the primary by then.
#[test]
fn a_backup_takes_over_and_no_work_is_lost() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 1, 8))])
        .with_jobs([job(1, 5)])
        .with_outages([outage(0, 1, 2), outage(1, 3, 4)]);
    let report = run(&[class(2, 2, 2)], &workload, Layers::default());
    let downtime = Span::from_secs(10);
    let takeover = Harm::VmStopped {
        lease: LeaseId(1),
        takeover: true,
        downtime,
    };
    assert!([(1, 0, takeover), (3, 1, takeover)].ends_with(&harms(&report)));
    let paused = downtime * report.breaches.len() as i64;
    assert!(paused > Span::ZERO);
    assert_eq!(report.jobs[0].end, Some(Time::from_hours(5) + paused));
    assert_near(report.availability(), 1.0 - paused / Span::from_hours(8));
}

/// The only host fails at 2 h, with 2 hours of each of two processes done. The lease queues until
/// the repair at 3 h and runs for 5 h from there; the job runs again from 3 h to 6 h.
#[test]
fn an_outage_reaches_the_lease_and_the_job_above_it() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 2, 5))])
        .with_jobs([job(7, 3).with_width(2)])
        .with_outages([outage(0, 2, 3), outage(0, 11, 12)]);
    let report = run(&[class(1, 2, 2)], &workload, unbacked());
    let stopped = Harm::VmStopped {
        lease: LeaseId(1),
        takeover: false,
        downtime: Span::ZERO,
    };
    let killed = Harm::JobKilled {
        job: 0,
        lost_work: Span::from_hours(4),
    };
    let expected = [stopped, stopped, Harm::LeaseEvicted(LeaseId(1)), killed];
    assert_eq!(harms(&report), expected.map(|harm| (2, 0, harm)));
    assert_eq!(
        expected.map(Harm::name),
        ["vm-restart", "vm-restart", "lease-evicted", "job-killed"]
    );
    assert_eq!(report.leases[0].end, Some(Time::from_hours(8)));
    assert_eq!(
        (report.jobs[0].end, report.jobs[0].restarts),
        (Some(Time::from_hours(6)), 1)
    );
    assert_eq!(report.outages, [outage(0, 2, 3)]);
}

/// The job does an hour under the first lease and an hour under the second before its VM is lost.
#[test]
fn a_killed_job_loses_the_work_of_its_earlier_runs_too() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 2, 1)), at(2, lease(2, 2, 5))])
        .with_jobs([job(1, 4).with_width(2)])
        .with_outages([outage(0, 3, 4)]);
    let job = run(&[class(1, 2, 2)], &workload, unbacked()).jobs[0];
    assert_eq!(
        (job.lost_work, job.end),
        (Span::from_hours(4), Some(Time::from_hours(8)))
    );
}

/// Only the first class is large enough for the reservation. Its host is still down at 4 h, when
/// the other class has had a later outage.
#[test]
fn a_booking_that_breaks_later_is_blamed_on_the_outage_of_its_class() {
    let large = Lease::new(LeaseId(1), 1, Capacity::new(200, 512), Span::from_hours(1));
    let workload = Workload::default()
        .with_leases([at(0, large.with_start(Start::At(Time::from_hours(4))))])
        .with_outages([outage(0, 1, 5), outage(1, 2, 6)]);
    let report = run(&[class(1, 2, 1), class(1, 1, 1)], &workload, unbacked());
    assert_eq!(harms(&report), [(4, 0, Harm::LeaseFailed(LeaseId(1)))]);
    assert_eq!(
        (
            report.leases[0].state,
            report.revenue(),
            report.availability()
        ),
        (State::Failed, 0.0, Some(0.0))
    );
    assert_eq!(report.unserved(), 1.0);
}

/// With a budget for either class, TOPSIS takes the one with more CPU at 3 an hour, and the VM gets
/// both its cores. The plain choice is the cheaper. A lease without choices pays the least.
#[test]
fn topsis_chooses_the_class_and_the_lease_pays_its_price() {
    let choice = Choice::new(1, Capacity::new(50, 512), Span::from_hours(2), 6.0)
        .with_weight(Resource::CPU, 1.0);
    let workload = Workload::default()
        .with_leases([
            at(0, Lease::economy(LeaseId(1), choice)),
            at(3, lease(2, 1, 1)),
        ])
        .with_jobs([job(1, 1).with_width(2)]);
    let classes = [class(1, 2, 1).with_price(3.0), class(1, 1, 1)];
    let ranked = run(&classes, &workload, unbacked());
    assert_eq!(
        (ranked.revenue(), ranked.jobs[0].state),
        (7.0, JobState::Finished)
    );
    let plain = run(&classes, &workload, unbacked().with_plain(Layer::Offers));
    assert_eq!(
        (plain.revenue(), plain.jobs[0].state),
        (3.0, JobState::Waiting)
    );
}

/// Four slots let two VMs with backups. The immediate lease is refused only if none makes way.
/// Lease 3 then starts at 4 h, and lease 4 still waits at 10 h.
#[test]
fn backups_take_slots_and_plain_leases_never_make_way() {
    let now = lease(2, 1, 1).with_start(Start::Now);
    let workload = Workload::default().with_leases([
        at(0, lease(1, 2, 4)),
        at(1, now),
        at(1, lease(3, 2, 9)),
        at(4, lease(4, 2, 9)),
    ]);
    let plain = || Layers::default().with_plain(Layer::Leases);
    let report = |layers| run(&[class(2, 2, 2)], &workload, layers);
    assert_eq!(report(Layers::default()).acceptance(), Some(1.0));
    assert_eq!(report(plain().with_backups(0)).acceptance(), Some(1.0));
    assert_eq!(report(plain()).acceptance(), Some(0.75));
    assert_eq!(
        report(plain()).mean_lease_wait_s(),
        Some(3600.0 * (0.0 + 3.0 + 6.0) / 3.0)
    );
}

/// After 1 h each host of two slots has one VM, and one of them begins a migration of over two
/// hours. It holds the third slot of four when a lease of two VMs starts.
#[test]
fn a_migration_gives_way_to_a_lease() {
    let mut class = class(2, 1, 2);
    let slow = class
        .host
        .spec()
        .with_bandwidth("1 Mbit/s".parse().unwrap());
    class.host = HostType::new(slow, class.host.curve().clone());
    let first = [(1, 9), (2, 1), (3, 9), (4, 1)].map(|(id, hours)| at(0, lease(id, 1, hours)));
    for (vms, abandoned) in [(1, false), (2, true)] {
        let leases = first.iter().cloned().chain([at(2, lease(5, vms, 7))]);
        let report = run(
            &[class.clone()],
            &Workload::default().with_leases(leases),
            unbacked(),
        );
        assert_eq!(report.classes[0].migrations[0].abandoned, abandoned);
        assert_eq!(report.availability(), Some(1.0));
    }
}

#[test]
fn an_idle_cloud_draws_nothing_and_has_no_means() {
    let report = run(&[class(2, 1, 1)], &Workload::default(), Layers::default());
    assert_eq!(report.energy().as_kwh(), 0.0);
    assert_eq!(
        [
            report.acceptance(),
            report.mean_slowdown(),
            report.mean_lease_wait_s()
        ],
        [None; 3]
    );
}

#[test]
fn demands_bring_the_load_asked_for() {
    let offer = Site::new([class(10, 4, 8), class(10, 4, 2)])
        .unwrap()
        .on_offer(1)
        .unwrap();
    let (end, hours) = (Time::from_days(100), 2400.0);
    let leases = LeaseDemand::default().draw(&offer, end, 1).unwrap();
    let vm_hours: f64 = leases.iter().map(|request| request.lease.vm_hours()).sum();
    assert!((vm_hours / (50.0 * hours) - 0.8).abs() < 0.04, "{vm_hours}");
    let jobs = JobDemand::default().draw(&offer, end, 1).unwrap();
    let core_hours: f64 = jobs
        .iter()
        .map(|job| job.run.as_hours_f64() * f64::from(job.width))
        .sum();
    assert!(
        (core_hours / (40.0 * hours) - 0.35).abs() < 0.02,
        "{core_hours}"
    );
    assert_eq!(jobs.iter().map(|job| job.width).max(), Some(16));
    for last in [leases.last().unwrap().arrival, jobs.last().unwrap().submit] {
        assert!((Time::from_days(99)..=end).contains(&last));
    }
    for request in &leases {
        let lease = &request.lease;
        assert!(!matches!(lease.start, Start::At(start) if start < request.arrival));
        assert!(
            lease
                .deadline
                .is_none_or(|deadline| deadline > request.arrival + lease.duration)
        );
        assert!(
            lease
                .choices
                .iter()
                .all(|choice| (0.79..2.01).contains(&(choice.budget / lease.vm_hours())))
        );
    }
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let message = |error: Error| error.to_string();
    let site = |class| Site::new([class]).map_err(message);
    assert!(
        site(class(1, 1, 101))
            .unwrap_err()
            .contains("vms_per_host is 101")
    );
    assert!(
        site(class(1, 1, 1).with_price(f64::NAN))
            .unwrap_err()
            .contains("price is NaN")
    );
    assert!(
        site(class(usize::MAX, 2, 1))
            .unwrap_err()
            .contains("number of cores")
    );
    let site = site(class(2, 1, 1)).unwrap();
    let refusal = |workload: Workload, layers| {
        message(Cloud::new(&site, &workload, layers, Settings::default()).unwrap_err())
    };
    assert!(refusal(Workload::default(), unbacked().with_backups(2)).contains("need 3 hosts"));
    assert!(
        refusal(
            Workload::default().with_outages([outage(2, 0, 1)]),
            unbacked()
        )
        .contains("host is 2")
    );
    assert!(
        refusal(
            Workload::default().with_leases([at(0, lease(1, 0, 1))]),
            unbacked()
        )
        .contains("number of VMs")
    );
}

fn run_with_own_jobs(classes: &[Class], workload: &Workload) -> Report {
    let site = Site::new(classes.to_vec()).unwrap();
    let settings = Settings::default().with_jobs_belonging_to_leases(true);
    let cloud = Cloud::new(&site, workload, unbacked(), settings).unwrap();
    cloud.finish(Time::from_hours(24)).unwrap()
}

/// Only the lease of ten hours outlasts a job of three, so the two jobs run on it one after the
/// other, while the VM of the short lease idles. In one queue for all, they start together.
#[test]
fn a_job_that_belongs_to_a_lease_runs_only_on_its_vms() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 1, 2)), at(0, lease(2, 1, 10))])
        .with_jobs([job(1, 3), job(2, 3)]);
    let own = run_with_own_jobs(&[class(1, 2, 2)], &workload);
    let ends: Vec<_> = own.jobs.iter().map(|job| (job.lease, job.end)).collect();
    let on_long_lease = |hour| (Some(LeaseId(2)), Some(Time::from_hours(hour)));
    assert_eq!(ends, [on_long_lease(3), on_long_lease(6)]);
    let pooled = run(&[class(1, 2, 2)], &workload, unbacked());
    assert_eq!(pooled.jobs[1].start, Some(Time::ZERO));
}

/// The second job has run for one hour when its lease ends at 4 h. It starts again at 6 h.
#[test]
fn a_job_whose_lease_ends_starts_again_in_another() {
    let workload = Workload::default()
        .with_leases([at(0, lease(1, 1, 4)), at(6, lease(2, 1, 4))])
        .with_jobs([job(1, 3), job(2, 3)]);
    let second = run_with_own_jobs(&[class(1, 2, 2)], &workload).jobs[1];
    assert_eq!(
        (second.restarts, second.lost_work),
        (1, Span::from_hours(1))
    );
    assert_eq!(
        (second.lease, second.end),
        (Some(LeaseId(2)), Some(Time::from_hours(9)))
    );
}

/// A lease of five hours pays 5, and its VM restarts for five minutes, which are worth a twelfth.
#[test]
fn downtime_is_refunded_up_to_the_price() {
    let refunds = |host| {
        let workload = Workload::default()
            .with_leases([at(0, lease(1, 1, 5))])
            .with_outages([outage(host, 1, 2)]);
        let report = run(&[class(2, 2, 2)], &workload, unbacked());
        [0.0, 12.0, 1000.0].map(|multiple| (report.refunds(multiple) * 1e6).round() / 1e6)
    };
    let by_failed_host = [refunds(0), refunds(1)];
    assert!(
        by_failed_host.contains(&[0.0, 1.0, 5.0]),
        "{by_failed_host:?}"
    );
    assert!(
        by_failed_host.contains(&[0.0; 3]),
        "the other host is empty"
    );
}
