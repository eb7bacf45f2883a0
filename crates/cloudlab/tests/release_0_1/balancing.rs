//! Two balancers on VMs that share cores.

use cloudlab::assign_route::{Cluster, Cost, Policy, Settings, Simulation, Workload};

#[test]
fn runs() -> Result<(), cloudlab::assign_route::Error> {
    let jobs = Workload::new(1000).with_load(0.9).generate(50, 7)?;
    let slowdown = |policy| {
        let mut cluster = Cluster::new(policy, Settings::default())?;
        cluster.add_cores(50, 2)?;
        let report = Simulation::new(cluster, &jobs)?.finish()?;
        Ok::<_, cloudlab::assign_route::Error>(report.mean_slowdown())
    };

    assert!(slowdown(Policy::unaware(Cost::default()))? > 1.2);
    assert!(slowdown(Policy::proportional(Cost::default()))? < 1.02);
    Ok(())
}
