//! What the `forecast` policy decides in small cases.

use std::sync::Arc;

use cloud_types::{Bytes, HostId, HostSpec, Mips, Time, VmId, VmSpec, Watts};
use datacenter_sim::workload::PLANETLAB_VM_TYPES;
use datacenter_sim::{
    Constraints, Fleet, ForecastConsolidator, HostConstraints, HostType, Load, Request, Results,
    Settings, Simulation, Task, VmConstraints,
};
use power_model::{Formula, Shape};

fn host(idle: f64) -> HostType {
    let curve = Formula::new(Shape::Linear, Watts(idle), Watts(idle + 100.0)).unwrap();
    HostType::new(
        HostSpec::new(4, Mips(1000.0), Bytes::from_gib(64)),
        Arc::new(curve),
    )
}

fn vm(cores: u32, gib: u64, percent: &[f32]) -> Task {
    Task::new(VmSpec::new(cores, Mips(1000.0), Bytes::from_gib(gib)))
        .with_load(Load::from_percent(percent.iter().copied()).unwrap())
}

/// Each VM is a request of its own.
fn run(fleet: Fleet, starts: Vec<VmConstraints>, vms: Vec<Task>, minutes: i64) -> Results {
    let site = Constraints::new(vec![HostConstraints::default(); fleet.host_count()], starts);
    let settings = Settings::default().with_constraints(Some(site.into()));
    let mut simulation = Simulation::new(fleet, settings, ForecastConsolidator::default()).unwrap();
    for task in vms {
        simulation.submit(Request::new(Time::ZERO, [task])).unwrap();
    }
    simulation.finish(Time::from_mins(minutes))
}

fn on(hosts: impl IntoIterator<Item = u32>) -> Vec<VmConstraints> {
    Vec::from_iter(
        hosts
            .into_iter()
            .map(|host| VmConstraints::on(HostId(host))),
    )
}

fn moves(results: &Results) -> Vec<(VmId, HostId)> {
    Vec::from_iter(results.migrations.iter().map(|moved| (moved.vm, moved.to)))
}

#[test]
fn vms_that_arrive_together_fill_the_fewest_hosts() {
    // Two of 1,740 MiB and one of 613 fill a host, and so do four of 870.
    let quiet = |kind| Task::new(kind).with_load(Load::from_percent([10.0]).unwrap());
    let vms = PLANETLAB_VM_TYPES.map(quiet).into_iter().cycle().take(32);
    let results = run(Fleet::planetlab(30).unwrap(), Vec::new(), vms.collect(), 60);
    assert_eq!(
        (results.mean_active_hosts, results.migrations.len()),
        (10.0, 0)
    );
}

#[test]
fn an_overload_is_ended_by_the_one_quickest_move_that_suffices() {
    let burst = [10.0, 100.0];
    let vms = vec![
        vm(1, 1, &[5.0]),
        vm(2, 8, &burst),
        vm(2, 2, &burst),
        vm(1, 1, &[20.0]),
    ];
    let results = run(Fleet::new([(host(100.0), 2)]).unwrap(), on([0; 4]), vms, 9);
    assert_eq!(moves(&results), [(VmId(2), HostId(1))]);
}

#[test]
fn vms_leave_a_wasteful_host_for_a_thrifty_one_that_sleeps() {
    let fleet = Fleet::new([(host(200.0), 1), (host(60.0), 1)]).unwrap();
    let results = run(fleet, on([0; 2]), vec![vm(1, 1, &[30.0]); 2], 60);
    assert_eq!(
        moves(&results),
        [(VmId(0), HostId(1)), (VmId(1), HostId(1))]
    );
}

#[test]
fn hosts_that_cannot_be_emptied_do_not_stand_in_the_way_of_others() {
    // The five idlest VMs may go nowhere, and the two others may join only each other.
    let mut starts = on(0..7);
    starts[..5]
        .iter_mut()
        .for_each(|vm| vm.allowed = Some([].into()));
    starts[5..]
        .iter_mut()
        .for_each(|vm| vm.allowed = Some([5, 6].map(HostId).into()));
    let vms = [vec![vm(1, 1, &[1.0]); 5], vec![vm(1, 1, &[50.0]); 2]].concat();
    let results = run(Fleet::new([(host(100.0), 7)]).unwrap(), starts, vms, 60);
    assert_eq!(results.migrations.len(), 1);
}
