//! A lease, a job and two outages on one clock.

use cloudlab::whole_cloud::cloud_types::{HostId, Job, JobId, Span, Time};
use cloudlab::whole_cloud::datacenter_sim::HostType;
use cloudlab::whole_cloud::failure_model::Outage;
use cloudlab::whole_cloud::haizea_lease::{Capacity, Lease, LeaseId, Request};
use cloudlab::whole_cloud::power_model::catalogue;
use cloudlab::whole_cloud::{Class, Cloud, Layer, Layers, Settings, Site, Workload};

#[test]
fn runs() -> Result<(), Box<dyn std::error::Error>> {
    // Two hosts, each let as four VMs at 0.10 an hour.
    let server = HostType::of_server(catalogue::find("fujitsu-rx1330-m3")?);
    let site = Site::new([Class::new(server, 2, 4).with_price(0.1)])?;

    // A lease of one VM runs a job of two hours. Each host fails once, for a minute.
    let lease = Lease::new(LeaseId(1), 1, Capacity::new(100, 1024), Span::from_hours(5));
    let outage = |host, mins| {
        Outage::new(
            HostId(host),
            Time::from_mins(mins),
            Time::from_mins(mins + 1),
        )
    };
    let workload = Workload::default()
        .with_leases([Request {
            arrival: Time::ZERO,
            lease,
        }])
        .with_jobs([Job::new(JobId(1), Time::ZERO, Span::from_hours(2))])
        .with_outages([outage(0, 30), outage(1, 60)]);
    let run = |layers| {
        Cloud::new(&site, &workload, layers, Settings::default())?.finish(Time::from_days(1))
    };

    // With a backup, the VM only pauses. Without, the job starts again.
    let (full, plain) = (
        run(Layers::default())?,
        run(Layers::default().with_plain(Layer::Backups))?,
    );
    assert_eq!(full.jobs[0].lost_work, Span::ZERO);
    assert!(plain.jobs[0].lost_work >= Span::from_mins(30));
    assert!(full.availability() > plain.availability());
    assert!(full.energy() > plain.energy());
    assert_eq!(full.revenue(), 0.5);
    Ok(())
}
