//! A day of consolidation under LR-MMT.

use cloudlab::datacenter_sim::cloud_types::Span;
use cloudlab::datacenter_sim::detector::LocalRegression;
use cloudlab::datacenter_sim::selector::MinimumMigrationTime;
use cloudlab::datacenter_sim::workload::{Generator, PLANETLAB_VM_TYPES, Workload};
use cloudlab::datacenter_sim::{Consolidator, Fleet, Overcommit, Settings, Simulation};

#[test]
fn runs() -> Result<(), cloudlab::datacenter_sim::Error> {
    let traces = Generator::new(100).generate(1)?;
    let day = Workload::new(traces, &PLANETLAB_VM_TYPES, Span::from_mins(5))?;

    let lr_mmt = Consolidator::new(
        Box::new(LocalRegression::default()),
        Box::new(MinimumMigrationTime),
    );
    let settings = Settings::default().with_memory_overcommit(Overcommit::Ratio(2.0));
    let mut simulation = Simulation::new(Fleet::planetlab(80)?, settings, lr_mmt)?;
    for request in day.requests() {
        simulation.submit(request)?;
    }
    simulation.run_before(day.end());

    let results = simulation.results();
    assert_eq!(results.vms_alive, 100);
    assert!(results.mean_active_hosts < 25.0);
    Ok(())
}
