//! `fr-forecast`: FR's tiers, packed by what VMs use.

mod candidates;
mod demands;
mod emptying;
mod moves;
mod packing;

use cloud_types::{HostId, Span, VmId, require};
use datacenter_sim::{Controller, Datacenter, Fleet, RequestId, TaskId};
use failure_model::{Outage, Racks};

use self::candidates::Candidates;
use self::demands::Demands;
use self::packing::{Packing, Purpose};
use super::books::{stated_end, supplier_for, tell_history};
use crate::{Error, Hazard, Settings, Supplier};

/// With nothing else to prompt it, hosts are repacked after this many ticks, since use drifts.
const TICKS_BETWEEN_REPACKINGS: u32 = 12;

/// The policy `fr-forecast`: FR's requests, backups and tiers, with hosts ranked by [`Hazard`] and
/// filled by a forecast of what their VMs use.
///
/// Memory and disk are reserved in full, up to the data centre's limits. A host takes a VM while its
/// chance of being overloaded in a sample stays within the [risk](Self::with_risk). Among such hosts
/// the order is: a rack with no other copy of the task, the safer class, the home subnet, and then the
/// fullest host that is on, or else the cheapest to wake.
///
/// At each tick it parts copies that share a rack, relieves the hosts that are past twice the risk,
/// and empties those whose VMs can run for less power or on safer hosts.
///
/// ```
/// use cloud_types::{Bytes, Mips, Time, VmSpec};
/// use datacenter_sim::{Fleet, Load, Request, Simulation, Task};
/// use fr_supply::{ForecastController, Hazard, Settings};
///
/// let fleet = Fleet::planetlab(10)?;
/// let controller = ForecastController::new(&fleet, Hazard::default(), Settings::default())?;
/// let mut simulation = Simulation::new(fleet, Default::default(), controller)?;
///
/// // At their full size these would need three hosts or more.
/// let vm = VmSpec::new(1, Mips(1800.0), Bytes::from_mib(500));
/// let task = Task::new(vm).with_load(Load::from_percent([10.0])?);
/// simulation.submit(Request::new(Time::ZERO, vec![task; 6]))?;
/// simulation.run_until(Time::from_hours(2));
/// assert_eq!(simulation.datacenter().hosts().iter().filter(|host| host.is_on()).count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ForecastController {
    supplier: Supplier,
    risk: f64,
    interval: Span,
    demands: Demands,
    packing: Packing,
    /// Moves that had to wait for another to free their room.
    deferred: Vec<(VmId, HostId)>,
    ticks_to_repacking: u32,
}

impl ForecastController {
    /// The default of [`with_risk`](Self::with_risk).
    pub const DEFAULT_RISK: f64 = 0.1;

    /// A controller for a simulation of `fleet`, which ticks every five minutes. Of the `settings`,
    /// the solver's steps play no part.
    ///
    /// # Errors
    ///
    /// If a host draws less at full load than when idle.
    pub fn new(fleet: &Fleet, hazard: Hazard, settings: Settings) -> Result<Self, Error> {
        Ok(Self {
            supplier: supplier_for(fleet, hazard, settings)?,
            risk: Self::DEFAULT_RISK,
            interval: Span::from_mins(5),
            demands: Demands::default(),
            packing: Packing::default(),
            deferred: Vec::new(),
            ticks_to_repacking: 0,
        })
    }

    /// Sets the chance of overload in a sample up to which a host is filled. More saves energy and
    /// denies more CPU. With 0, hosts hold only what fits at its full size, while others have room.
    ///
    /// # Errors
    ///
    /// If `risk` is outside 0 to 0.5.
    pub fn with_risk(self, risk: f64) -> Result<Self, Error> {
        require(
            (0.0..=0.5).contains(&risk),
            "the risk",
            risk,
            "from 0 to 0.5",
        )?;
        Ok(Self { risk, ..self })
    }

    /// Sets the time between ticks, at which VMs are measured and moved.
    pub fn with_interval(self, interval: Span) -> Self {
        Self { interval, ..self }
    }

    /// As [`Supplier::with_racks`].
    pub fn with_racks(mut self, racks: Racks) -> Self {
        self.supplier = self.supplier.with_racks(racks);
        self
    }

    /// As [`FrController::with_history`](crate::FrController::with_history).
    pub fn with_history(mut self, outages: &[Outage]) -> Self {
        tell_history(&mut self.supplier, outages);
        self
    }

    /// Reads the data centre afresh, for VMs that are wanted for `duration`.
    fn survey(&mut self, datacenter: &Datacenter, duration: Option<Span>, purpose: Purpose) {
        let classes = self.supplier.classify(datacenter.now(), duration);
        let (supplier, demands) = (&self.supplier, &self.demands);
        (self.packing).read(datacenter, supplier, demands, &classes, self.risk, purpose);
    }
}

impl Controller for ForecastController {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        let mut vms = datacenter.unplaced(request);
        self.demands.meet(datacenter, &vms);
        // A long queue is offered often, so what no host may take is refused before any survey.
        let is_wanted = |&vm: &VmId| {
            let mut hosts = datacenter.fleet().ids();
            hosts.any(|host| datacenter.check_place(vm, host).is_ok())
        };
        if !vms.iter().any(is_wanted) {
            return;
        }
        let duration = stated_end(datacenter, request).map(|end| end - datacenter.now());
        self.survey(datacenter, duration, Purpose::Placing);

        let hardest_first = |&a: &VmId, &b: &VmId| {
            let (a, b) = (datacenter.vm(a), datacenter.vm(b));
            let size = |vm: &datacenter_sim::Vm| (vm.spec().memory, vm.spec().cores);
            (a.is_backup().cmp(&b.is_backup()))
                .then(b.spec().core_speed.0.total_cmp(&a.spec().core_speed.0))
                .then(size(b).cmp(&size(a)))
        };
        vms.sort_by(hardest_first);
        let mut candidates = Candidates::new(datacenter.home(request));
        for vm in vms {
            let guest = self.packing.add_guest(datacenter, &self.demands, vm);
            if let Some(host) = candidates.first_host(&self.packing, guest)
                && datacenter.place(vm, host).is_ok()
            {
                self.packing.put(guest, host);
            }
        }
    }

    fn task_ended(&mut self, _: &mut Datacenter, task: TaskId) {
        self.demands.forget(task);
        self.ticks_to_repacking = 0;
    }

    fn host_failed(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.supplier.host_failed(datacenter.now(), host);
        self.deferred.clear();
        self.ticks_to_repacking = 0;
    }

    fn host_repaired(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.supplier.host_repaired(datacenter.now(), host);
        self.ticks_to_repacking = 0;
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        self.demands.measure(datacenter);
        let budget = self.supplier.settings.max_migrations;
        if budget == 0 {
            return;
        }
        self.survey(datacenter, None, Purpose::Moving);
        let mut plan = moves::Plan::new(&mut self.packing, budget);
        plan.resume(&self.deferred);
        plan.part_copies();
        plan.relieve();
        match self.ticks_to_repacking.checked_sub(1) {
            Some(left) if plan.is_empty() => self.ticks_to_repacking = left,
            _ => {
                emptying::save_power(&mut plan);
                emptying::seek_safety(&mut plan);
                self.ticks_to_repacking = u32::from(plan.is_empty()) * TICKS_BETWEEN_REPACKINGS;
            }
        }
        self.deferred = plan.into_moves();
        (self.deferred).retain(|&(vm, to)| datacenter.migrate(vm, to).is_err());
    }

    fn tick_interval(&self) -> Option<Span> {
        Some(self.interval)
    }
}
