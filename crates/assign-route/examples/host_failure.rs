//! Drives a cluster from an outer event queue: a host fails, its jobs start again elsewhere, and
//! when it returns the load spreads back.

use assign_route::cloud_types::{Job, JobId, Span, Time, VmId};
use assign_route::sim_core::EventQueue;
use assign_route::{Cluster, CoreId, Cost, Error, Policy, Settings};

enum Event {
    Fail,
    Repair,
}

fn main() -> Result<(), Error> {
    let mut cluster = Cluster::new(Policy::proportional(Cost::default()), Settings::default())?;
    cluster.add_cores(2, 2)?;
    let core = CoreId(0);
    let vms: Vec<VmId> = cluster.cores().vms_on(core).to_vec();
    for id in [1, 2] {
        cluster.submit(Job::new(JobId(id), Time::ZERO, Span::from_secs(100)))?;
    }

    let mut queue = EventQueue::new();
    queue.schedule(Time::from_secs(30), Event::Fail);
    queue.schedule(Time::from_secs(50), Event::Repair);
    let mut finished = Vec::new();
    while let Some((now, event)) = queue.pop() {
        finished.extend(cluster.advance_to(now));
        match event {
            Event::Fail => {
                for aborted in cluster.fail_vms(&vms)? {
                    println!("{now}: job {} loses {}", aborted.job.id, aborted.work_done);
                    cluster.submit(aborted.job)?;
                }
            }
            Event::Repair => vms.iter().try_for_each(|&vm| cluster.add_vm(vm, core))?,
        }
    }
    finished.extend(cluster.advance_to(Time::MAX));

    // The two shared a core for 20 s, which cost each 10 s. One had also lost 30 s of work.
    let ends: Vec<_> = finished.iter().map(|job| job.end.as_secs()).collect();
    assert_eq!(ends, [110, 140]);
    assert_eq!(cluster.moves(), 1);
    println!("the jobs end at {ends:?} s");
    Ok(())
}
