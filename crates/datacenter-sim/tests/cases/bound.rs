//! The bound on energy, worked out by hand.

use std::sync::Arc;

use cloud_types::{Bytes, HostSpec, Mips, Span, Time, VmSpec, Watts};
use datacenter_sim::{
    Fleet, HostType, Load, Overcommit, Request, Settings, Simulation, StaticPlacement, Task,
};
use power_model::{Formula, Shape};

/// The watts drawn and their bound, with five VMs of 1 core, 1,000 MIPS and 6 GiB at 40 %, on four
/// hosts of 4 cores and 16 GiB that draw 100 to 200 W.
fn watts(settings: Settings) -> (f64, f64) {
    let spec = HostSpec::new(4, Mips(1000.0), Bytes::from_gib(16));
    let curve = Arc::new(Formula::new(Shape::Linear, Watts(100.0), Watts(200.0)).unwrap());
    let fleet = Fleet::new([(HostType::new(spec, curve), 4)]).unwrap();
    let (seconds, dvfs) = (
        3600.0 - settings.warm_up.as_secs_f64(),
        StaticPlacement::dvfs(),
    );
    let mut simulation = Simulation::new(fleet, settings.with_energy_bound(true), dvfs).unwrap();
    let task = Task::new(VmSpec::new(1, Mips(1000.0), Bytes::from_gib(6)))
        .with_load(Load::from_percent([40.0]).unwrap());
    simulation
        .submit(Request::new(Time::ZERO, vec![task; 5]))
        .unwrap();
    let results = simulation.finish(Time::from_hours(1));
    let mean = |joules: f64| (joules / seconds * 1e3).round() / 1e3;
    (
        mean(results.energy.0),
        mean(results.energy_bound.unwrap().0),
    )
}

#[test]
fn the_bound_is_that_of_the_resource_that_needs_most_hosts() {
    // The load adds 50 W wherever it is. Memory needs 1.875 hosts, and first fit takes 3.
    let enforced = Settings::default();
    assert_eq!(watts(enforced.clone()), (350.0, 237.5));
    assert_eq!(
        watts(enforced.clone().with_warm_up(Span::from_mins(7))),
        (350.0, 237.5)
    );
    // The other 2.125 sleep.
    assert_eq!(watts(enforced.with_sleep_power(Watts(8.0))), (358.0, 254.5));
    // The load needs half a host, and the vCPUs five eighths.
    let unlimited = Settings::default().with_memory_overcommit(Overcommit::Unlimited);
    assert_eq!(watts(unlimited.clone()), (250.0, 100.0));
    assert_eq!(
        watts(unlimited.with_cpu_overcommit(Some(2.0))),
        (150.0, 112.5)
    );
}
