//! Hosts: what they hold, and how they sleep and wake.

use cloud_types::{Bytes, HostId, HostSpec, Mips, Resources, Time, VmId, Watts};
use sim_core::EventId;

use super::rates::Rates;
use super::{Datacenter, Timer};
use crate::{Overcommit, Refusal};

/// Whether a host is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HostState {
    /// Empty and off. Giving it a VM wakes it.
    Asleep,
    /// On, but not yet able to run anything.
    Waking,
    /// On.
    Awake,
    /// Failed. It holds nothing and draws nothing.
    Down,
}

/// A host at one instant.
#[derive(Clone, Debug)]
pub struct Host {
    pub(super) spec: HostSpec,
    pub(super) state: HostState,
    pub(super) vms: Vec<VmId>,
    pub(super) incoming: Vec<VmId>,
    pub(super) reserved: Resources,
    pub(super) reserved_cores: u64,
    pub(super) demand: Mips,
    pub(super) power: Watts,
    /// Its part in the fleet's accounts.
    pub(super) rates: Rates<i64>,
    /// The end of its waking, while it wakes.
    pub(super) waking: Option<EventId<Time>>,
    pub(super) empty_since: Time,
    pub(super) changed: bool,
    /// Whether one of its running primaries may not have all that it asks for.
    pub(super) unsettled: bool,
}

impl Host {
    pub(super) fn new(spec: HostSpec) -> Self {
        Self {
            spec,
            state: HostState::Asleep,
            vms: Vec::new(),
            incoming: Vec::new(),
            reserved: Resources::ZERO,
            reserved_cores: 0,
            demand: Mips::ZERO,
            power: Watts::ZERO,
            rates: Rates::default(),
            waking: None,
            empty_since: Time::ZERO,
            changed: false,
            unsettled: false,
        }
    }

    /// Its size and subnet.
    #[inline]
    pub fn spec(&self) -> &HostSpec {
        &self.spec
    }

    /// Whether it is on.
    #[inline]
    pub fn state(&self) -> HostState {
        self.state
    }

    /// Whether it is waking or awake.
    #[inline]
    pub fn is_on(&self) -> bool {
        matches!(self.state, HostState::Waking | HostState::Awake)
    }

    /// Whether it has failed.
    #[inline]
    pub fn is_down(&self) -> bool {
        self.state == HostState::Down
    }

    /// The VMs on it, those migrating away included.
    #[inline]
    pub fn vms(&self) -> &[VmId] {
        &self.vms
    }

    /// The VMs migrating to it.
    #[inline]
    pub fn incoming(&self) -> &[VmId] {
        &self.incoming
    }

    /// Whether it has no VM, and none is on its way.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.vms.is_empty() && self.incoming.is_empty()
    }

    /// The full sizes of its VMs and the incoming ones, added up.
    ///
    /// Memory and disk are held to their limits. CPU is not: it is shared out by demand.
    #[inline]
    pub fn reserved(&self) -> Resources {
        self.reserved
    }

    /// The virtual cores of its VMs and the incoming ones.
    #[inline]
    pub fn reserved_cores(&self) -> u64 {
        self.reserved_cores
    }

    /// The CPU asked of it now, over what it has. Above 1 it is overloaded.
    #[inline]
    pub fn load(&self) -> f64 {
        self.demand / self.spec.capacity().cpu
    }

    /// What it draws now.
    pub fn power(&self) -> Watts {
        self.power
    }

    /// The first instant from `now` at which it can run a VM.
    pub(super) fn ready_at(&self, now: Time) -> Time {
        self.waking.map_or(now, |timer| timer.time())
    }
}

impl Datacenter {
    /// Whether `host` may take `vm`, given how the overcommit settings limit it.
    pub(super) fn check_room(
        &self,
        vm: VmId,
        id: HostId,
        limit: fn(Overcommit, Bytes) -> Bytes,
    ) -> Result<(), Refusal> {
        let (host, spec) = (self.host(id), self.vm(vm).spec());
        let after = host.reserved + spec.demand();
        if host.is_down() {
            Err(Refusal::Down(id))
        } else if !host.spec.can_hold(spec) {
            Err(Refusal::TooSmall(id))
        } else if after.memory > limit(self.settings.memory_overcommit, host.spec.memory) {
            Err(Refusal::Memory(id))
        } else if after.disk > limit(self.settings.disk_overcommit, host.spec.disk) {
            Err(Refusal::Disk(id))
        } else if host.reserved_cores + u64::from(spec.cores) > self.settings.core_limit(&host.spec)
        {
            Err(Refusal::Cores(id))
        } else if self.holds_other_copy(vm, id) {
            Err(Refusal::SameTask(id))
        } else if !self.rules_allow(vm, id, &[]) {
            Err(Refusal::Constraint(id))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(crate) fn holds_other_copy(&self, vm: VmId, host: HostId) -> bool {
        (self.copies(self.vm(vm).task()))
            .filter(|&copy| copy != vm)
            .map(|copy| self.vm(copy))
            .any(|copy| copy.host() == Some(host) || copy.migrating_to() == Some(host))
    }

    /// Makes an empty host ready for VMs.
    pub(super) fn put_in_service(&mut self, id: HostId) {
        let state = if self.stays_on(id) {
            HostState::Awake
        } else {
            HostState::Asleep
        };
        self.switch(id, state);
        self.share_cpu(id);
    }

    /// Brings a host up to date after VMs have joined or left its lists.
    pub(super) fn refresh_host(&mut self, id: HostId) {
        let (now, stays_on) = (self.now, self.stays_on(id));
        let host = &mut self.hosts[id.index()];
        let held = (host.vms.iter().chain(&host.incoming)).map(|vm| self.vms[vm.index()].spec());
        host.reserved = held.clone().map(|vm| vm.demand()).sum();
        host.reserved_cores = held.map(|vm| u64::from(vm.cores)).sum();
        if let Some(coverage) = &mut self.coverage {
            coverage.hold(now, id.index(), host, &self.vms, &self.settings);
        }

        if host.is_empty() {
            if host.is_on() && !stays_on {
                host.empty_since = now;
                let timeout = now + self.settings.idle_timeout;
                self.timers.schedule(timeout, Timer::IdleTimeout(id));
            }
        } else if host.state == HostState::Asleep {
            let awake = now + self.settings.wake_time;
            if now == Time::ZERO || awake == now {
                host.state = HostState::Awake;
            } else {
                host.state = HostState::Waking;
                host.waking = Some(self.timers.schedule(awake, Timer::Awake(id)));
            }
        }
        self.share_cpu(id);
    }

    pub(super) fn finish_waking(&mut self, id: HostId) {
        self.switch(id, HostState::Awake);
        self.share_cpu(id);
    }

    /// Sets a host's state, and stops its waking.
    pub(super) fn switch(&mut self, id: HostId, state: HostState) {
        let host = &mut self.hosts[id.index()];
        host.state = state;
        if let Some(timer) = host.waking.take() {
            self.timers.cancel(timer);
        }
    }

    /// Puts to sleep the hosts that have been empty for long enough. It is called last in an
    /// instant, so that a host that is emptied and refilled at once stays awake.
    pub(crate) fn sleep_idle_hosts(&mut self) {
        while let Some(id) = self.timed_out_hosts.pop() {
            let host = self.host(id);
            let timed_out = host.empty_since + self.settings.idle_timeout <= self.now;
            if host.is_on() && host.is_empty() && timed_out {
                self.switch(id, HostState::Asleep);
                self.accounts.host_shutdowns += 1;
                self.share_cpu(id);
            }
        }
    }
}
