use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use cloud_types::{HostId, Mips, Resources, Span, Time, VmId, VmSpec};
use datacenter_sim::{Controller, Datacenter, Fleet, RequestId, TaskId};
use failure_model::{Outage, Racks};

use super::books::{stated_end, supplier_for, tell_history};
use crate::{Error, Move, Ranking, Replica, Request, Resident, Settings, Supplier};

/// Steers a `datacenter-sim` simulation with a [`Supplier`].
///
/// The simulator keeps the books and lets backups take over. The controller places new requests,
/// replaces the copies that outages take, and repacks as VMs leave. It reserves each VM's maximum
/// demand, so its hosts are never overloaded unless it is [allowed](Self::with_cpu_overcommit) to
/// overcommit them.
///
/// ```
/// use cloud_types::{Bytes, Mips, Span, Time, VmSpec};
/// use datacenter_sim::{Fleet, Length, Request, Simulation, Task};
/// use fr_supply::{FailedFlag, FrController, Settings};
///
/// let fleet = Fleet::planetlab(10)?;
/// let controller = FrController::new(&fleet, FailedFlag::default(), Settings::default())?;
/// let mut simulation = Simulation::new(fleet, Default::default(), controller)?;
///
/// let vm = VmSpec::new(1, Mips(1000.0), Bytes::from_gib(2));
/// let task = Task::new(vm).with_length(Length::Work(Span::from_hours(1)));
/// simulation.submit(Request::new(Time::ZERO, vec![task; 4]))?;
/// assert_eq!(simulation.finish(Time::MAX).mean_active_hosts, 2.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct FrController {
    supplier: Supplier,
    repack_interval: Option<Span>,
    /// The waves of the present plan that have not been started.
    plan: VecDeque<Vec<Move>>,
    /// Whether repacking might find something that it did not find last time.
    loosened: bool,
    /// Sizes that no host had room for at this time, so that a long queue is refused quickly.
    no_room: (Time, Vec<VmSpec>),
}

impl FrController {
    /// The time between repackings, unless [set](Self::with_repack_interval).
    pub const DEFAULT_REPACK_INTERVAL: Span = Span::from_mins(5);

    /// A controller for a simulation of `fleet`.
    ///
    /// # Errors
    ///
    /// If a host draws less at full load than when idle.
    pub fn new(
        fleet: &Fleet,
        ranking: impl Ranking + 'static,
        settings: Settings,
    ) -> Result<Self, Error> {
        Ok(Self {
            supplier: supplier_for(fleet, ranking, settings)?,
            repack_interval: Some(Self::DEFAULT_REPACK_INTERVAL),
            plan: VecDeque::new(),
            loosened: false,
            no_room: (Time::ZERO, Vec::new()),
        })
    }

    /// Sets the time between repackings, or turns them off. Each starts one wave of migrations.
    pub fn with_repack_interval(mut self, interval: Option<Span>) -> Self {
        self.repack_interval = interval;
        self
    }

    /// As [`Supplier::with_racks`].
    pub fn with_racks(mut self, racks: Racks) -> Self {
        self.supplier = self.supplier.with_racks(racks);
        self
    }

    /// Lets the maximum demands on a host add up to `ratio` times its CPU.
    ///
    /// # Errors
    ///
    /// If `ratio` is not from 1 to 1,000,000.
    pub fn with_cpu_overcommit(mut self, ratio: f64) -> Result<Self, Error> {
        self.supplier.set_cpu_overcommit(ratio)?;
        Ok(self)
    }

    /// Ends the search in hand soon after `flag` is set, from any thread, so that a step that places
    /// a large request can be cut short. Requests may then be left waiting: the run is to be given up.
    pub fn with_stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.supplier.stop = Some(flag);
        self
    }

    /// Tells the ranking of the `outages` that began before time zero, and of nothing later.
    ///
    /// Every host is up at the start, unless the simulation is given an outage from time zero.
    ///
    /// # Panics
    ///
    /// If an outage's host is not in the fleet.
    pub fn with_history(mut self, outages: &[Outage]) -> Self {
        tell_history(&mut self.supplier, outages);
        self
    }

    /// Places what it can of a request, and says whether to try again.
    ///
    /// The supplier does not count virtual cores. So where the data centre limits them, a host that
    /// could not take the widest VM is shown as full, and VMs that took one past it are placed afresh.
    fn place(&mut self, datacenter: &mut Datacenter, id: RequestId) -> bool {
        let (now, vms) = (datacenter.now(), datacenter.unplaced(id));
        if self.no_room.0 != now {
            self.no_room = (now, Vec::new());
        }
        let no_room = &mut self.no_room.1;
        if (vms.iter()).all(|&vm| no_room.contains(datacenter.vm(vm).spec())) {
            return false;
        }
        let mut request = Request::new(datacenter.home(id))
            .with_replicas(vms.iter().map(|&vm| replica(datacenter, vm)));
        request.duration = stated_end(datacenter, id).map(|end| end - now);
        let hosts = datacenter.hosts().iter();
        let mut reserved: Vec<Resources> = hosts.map(|host| host.reserved()).collect();
        if datacenter.settings().cpu_overcommit.is_some() {
            let cores = request.replicas.iter().map(|vm| u64::from(vm.spec.cores));
            let most = cores.max().unwrap_or(0);
            for (reserved, host) in reserved.iter_mut().zip(datacenter.hosts()) {
                if host.reserved_cores() + most > datacenter.settings().core_limit(host.spec()) {
                    reserved.cpu = Mips(f64::INFINITY);
                }
            }
        }

        let placed = self.supplier.place_most(now, &request, &mut reserved);
        let (mut taken, mut refused) = (false, false);
        for (&vm, host) in vms.iter().zip(&placed) {
            match host.map(|host| datacenter.place(vm, host)) {
                Some(Ok(())) => taken = true,
                Some(Err(_)) => refused = true,
                None => {}
            }
        }
        if let Some(left_out) = placed.iter().position(Option::is_none).filter(|_| !refused) {
            let size = request.replicas[left_out].spec;
            no_room.extend((!self.supplier.has_room(size, &reserved)).then_some(size));
        }
        taken && refused
    }

    fn room_freed(&mut self) {
        self.loosened = true;
        self.no_room.1.clear();
    }

    /// Starts a migration, unless a departure or an arrival has overtaken the plan.
    fn start(&self, datacenter: &mut Datacenter, step: Move) -> bool {
        let mut copies = datacenter.copies(TaskId(step.task as usize));
        let Some(vm) = copies.find(|&vm| datacenter.vm(vm).host() == Some(step.from)) else {
            return false;
        };
        let others = datacenter
            .copies(TaskId(step.task as usize))
            .filter(|&other| other != vm);
        let others: Vec<_> = others
            .filter_map(|other| datacenter.vm(other).host())
            .collect();
        if self.supplier.crowds(step, others.into_iter()) {
            return false;
        }
        let target = &self.supplier.hosts()[step.to.index()];
        target.has_room(
            datacenter.vm(vm).spec(),
            datacenter.host(step.to).reserved(),
        ) && datacenter.migrate(vm, step.to).is_ok()
    }
}

impl Controller for FrController {
    fn supply(&mut self, datacenter: &mut Datacenter, id: RequestId) {
        while self.place(datacenter, id) {}
    }

    fn task_ended(&mut self, _: &mut Datacenter, _: TaskId) {
        self.room_freed();
    }

    fn host_failed(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.supplier.host_failed(datacenter.now(), host);
        self.plan.clear();
        self.room_freed();
    }

    fn host_repaired(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.supplier.host_repaired(datacenter.now(), host);
        self.room_freed();
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        let migrating = || (datacenter.hosts().iter()).any(|host| !host.incoming().is_empty());
        if !self.loosened || migrating() {
            return;
        }
        if self.plan.is_empty() {
            // The solver refuses only a fleet too large for it, or one overfilled from outside.
            let plan = self
                .supplier
                .repack(datacenter.now(), &residents(datacenter));
            self.plan = plan.unwrap_or_default().into();
        }
        let Some(wave) = self.plan.pop_front() else {
            self.loosened = false;
            return;
        };
        let mut started = false;
        for step in wave {
            match self.start(datacenter, step) {
                true => started = true,
                false => self.plan.clear(),
            }
        }
        // The solver would only find again what the limit on virtual cores forbids.
        self.loosened = started || datacenter.settings().cpu_overcommit.is_none();
    }

    fn tick_interval(&self) -> Option<Span> {
        self.repack_interval
    }
}

fn replica(datacenter: &Datacenter, id: VmId) -> Replica {
    let vm = datacenter.vm(id);
    let (task, spec) = (vm.task(), *vm.spec());
    let copies = datacenter.copies(task).map(|copy| datacenter.vm(copy));
    let taken = copies.flat_map(|copy| [copy.host(), copy.migrating_to()]);
    match vm.is_backup() {
        true => Replica::backup(task.0 as u64, spec),
        false => Replica::primary(task.0 as u64, spec),
    }
    .avoiding(taken.flatten())
}

fn residents(datacenter: &Datacenter) -> Vec<Resident> {
    let on_host = |host: HostId| {
        let vms = datacenter.host(host).vms().iter();
        vms.map(|&vm| datacenter.vm(vm))
            .map(move |vm| Resident::new(vm.task().0 as u64, *vm.spec(), host))
    };
    datacenter.fleet().ids().flat_map(on_host).collect()
}
