//! The sizes of VMs and hosts that the user did not give, chosen to suit those that they did.

use cloud_types::{Bytes, HostSpec, Mips, Span, VmSpec};
use datacenter_sim::workload::{PLANETLAB_VM_TYPES, Trace, Usage, Workload};
use datacenter_sim::{Error, Fleet, HostType};
use power_model::catalogue::{SERVERS, Server};

use super::fleet::Hosts;

/// The size of the fleet in CloudSim's PlanetLab experiment.
const PLANETLAB_HOSTS: usize = 800;
/// Memory that is only assumed takes at most this share of what the hosts have to spare.
const ASSUMED_MEMORY: f64 = 0.75;

/// Lowers each of CloudSim's types that no host holds, until the fastest host does.
pub(crate) fn fit_types(types: &mut [VmSpec], fleet: &Fleet) -> Option<String> {
    let hosts = fleet.types().iter().map(HostType::spec);
    let host = hosts.max_by(|a, b| a.core_speed.0.total_cmp(&b.core_speed.0))?;
    let mut is_lowered = false;
    for kind in types
        .iter_mut()
        .filter(|kind| fleet.hosts_that_hold(kind) == 0)
    {
        kind.core_speed = Mips(kind.core_speed.0.min(host.core_speed.0));
        kind.memory = kind.memory.min(host.memory);
        kind.disk = kind.disk.min(host.disk);
        is_lowered = true;
    }
    is_lowered.then(|| {
        format!(
            "Some of CloudSim's VM types fit none of these hosts, so they are cut to {} a core, {} of memory and {} of disk at most. Describe your own under [[vm_types]].",
            host.core_speed, host.memory, host.disk
        )
    })
}

/// Lowers what CloudSim's types add to monitored VMs, so that it keeps no VM off any host.
pub(crate) fn fit_monitored(
    vms: &mut [(Trace, VmSpec)],
    fleet: Option<&Fleet>,
    interval: Span,
) -> Option<String> {
    let hosts = || fleet.into_iter().flat_map(Fleet::types).map(HostType::spec);
    let slowest = hosts().map(|host| host.core_speed.0).reduce(f64::min);
    let smallest = hosts().map(|host| host.memory).min().unwrap_or(Bytes::MAX);
    let share = fleet.map_or(1.0, |fleet| share_of_assumed_memory(vms, fleet, interval));
    let (mut is_slowed, mut is_shrunk) = (false, false);
    for (trace, kind) in vms {
        let before = trace.size(*kind);
        let fastest = PLANETLAB_VM_TYPES[0].core_speed.0;
        kind.core_speed = Mips(match trace.peak {
            // On slow cores it would need more than a host has.
            Some(Usage::Speed(_)) => slowest.unwrap_or(fastest),
            _ => kind.core_speed.0.min(slowest.unwrap_or(fastest)),
        });
        kind.memory = kind.memory.mul_f64(share).min(smallest);
        kind.disk = Bytes::ZERO;
        let after = trace.size(*kind);
        is_slowed |= after.core_speed < before.core_speed;
        is_shrunk |= after.memory < before.memory;
    }
    let speed = (slowest.filter(|_| is_slowed))
        .map(|speed| format!("core speed is at most {}", Mips(speed)));
    let changes = speed
        .into_iter()
        .chain(is_shrunk.then(|| "memory is lowered".to_owned()));
    let changes = Vec::from_iter(changes).join(" and ");
    (!changes.is_empty()).then(|| format!("To fit the hosts, the VMs' assumed {changes}."))
}

/// The share of their types' memory that the hosts have room for, in VMs that give none.
fn share_of_assumed_memory(vms: &[(Trace, VmSpec)], fleet: &Fleet, interval: Span) -> f64 {
    let given = peak(vms, interval, |trace, _| {
        trace.memory.map_or(0.0, |m| m.0 as f64)
    });
    let assumed = peak(vms, interval, |trace, kind| {
        trace.memory.map_or(kind.memory.0 as f64, |_| 0.0)
    });
    let all: f64 = fleet.ids().map(|id| fleet.spec(id).memory.0 as f64).sum();
    (ASSUMED_MEMORY * (all - given).max(0.0) / assumed.max(1.0)).min(1.0)
}

/// Gives hosts that say nothing of their disk enough for `vms` of the user's `types`.
pub(crate) fn fit_disks(hosts: &mut Hosts, types: &[VmSpec], vms: usize) -> Option<String> {
    let enough = types
        .iter()
        .map(|kind| kind.disk)
        .max()?
        .mul_f64(vms as f64);
    let usual = HostSpec::new(1, Mips::ZERO, Bytes::ZERO).disk;
    let mut is_raised = false;
    for group in (hosts.groups.iter_mut()).filter(|group| group.disk.is_none() && enough > usual) {
        (group.disk, is_raised) = (Some(enough), true);
    }
    is_raised.then(|| "Hosts that give no `disk` are taken to have enough.".to_owned())
}

/// The hosts of CloudSim's PlanetLab experiment for VMs that are read, if they hold each: 800, or
/// more if these VMs need them.
pub(crate) fn planetlab_hosts(workload: &Workload, host: &HostSpec) -> usize {
    let (vms, interval) = (workload.vms(), workload.interval());
    let is_cloudsims = |vm: &VmSpec| {
        let mut types = PLANETLAB_VM_TYPES.iter();
        types.any(|kind| kind.with_disk(vm.disk) == *vm)
    };
    // Every other host is of the larger kind. Half of CloudSim's types fit the smaller too.
    let hosts = match vms.iter().all(|(_, vm)| is_cloudsims(vm)) {
        true => peak(vms, interval, |_, _| 0.25),
        false => peak(vms, interval, |_, vm| 1.0 / copies(vm, host)),
    };
    PLANETLAB_HOSTS.max(2 * hosts.ceil() as usize)
}

/// How many VMs of one size a host holds.
fn copies(vm: &VmSpec, host: &HostSpec) -> f64 {
    let cpu = host.capacity().cpu / vm.demand().cpu;
    (cpu.min(host.memory / vm.memory)
        .min(host.disk / vm.disk)
        .floor())
    .max(1.0)
}

/// Hosts that can each hold any of the VMs: by default one for each that is alive at once.
pub(crate) fn catalogue_fleet(
    workload: &Workload,
    hosts: Option<usize>,
    notes: &mut Vec<String>,
) -> Result<Fleet, Error> {
    let vms = workload.vms();
    let enlarged = |server: &Server| {
        let mut host = *HostType::of_server(server).spec();
        for (_, vm) in vms {
            host.cores = host.cores.max(vm.cores);
            host.core_speed = Mips(host.core_speed.0.max(vm.core_speed.0));
            host.memory = host.memory.max(vm.memory);
            host.disk = host.disk.max(vm.disk);
        }
        host
    };
    let growth = |server: &Server| {
        let (before, after) = (*HostType::of_server(server).spec(), enlarged(server));
        after.capacity().cpu / before.capacity().cpu * (after.memory / before.memory)
    };
    let grown = SERVERS.iter().map(|server| (server, growth(server)));
    let (server, _) =
        (grown.min_by(|a, b| a.1.total_cmp(&b.1))).expect("the catalogue has servers");
    let (name, kind, spec) = (server.name, HostType::of_server(server), enlarged(server));
    notes.push(match spec == *kind.spec() {
        true => format!(
            "With no [[fleet]] given, the hosts are {name}: the first server in the catalogue \
             that can hold any of these VMs."
        ),
        false => format!(
            "With no [[fleet]] given, the hosts draw the power of {name}, but have {} x {}, {} of \
             memory and {} of disk: no server in the catalogue can hold every one of these VMs.",
            spec.cores, spec.core_speed, spec.memory, spec.disk
        ),
    });
    let hosts = hosts.unwrap_or_else(|| peak(vms, workload.interval(), |_, _| 1.0) as usize);
    Fleet::new([(HostType::new(spec, kind.curve().clone()), hosts)])
}

/// The greatest sum of `weight` over the VMs that are alive at once.
fn peak(vms: &[(Trace, VmSpec)], interval: Span, weight: impl Fn(&Trace, &VmSpec) -> f64) -> f64 {
    let changes = vms.iter().flat_map(|(trace, spec)| {
        let (life, weight) = (trace.lifetime(interval), weight(trace, spec));
        [(life.start, weight), (life.end, -weight)]
    });
    let mut changes = Vec::from_iter(changes);
    changes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let sums = changes.iter().scan(0.0, |sum, (_, change)| {
        *sum += change;
        Some(*sum)
    });
    sums.fold(0.0, f64::max)
}
