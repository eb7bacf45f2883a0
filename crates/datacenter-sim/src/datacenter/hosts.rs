//! Hosts: what they hold, and how they sleep and wake.

use cloud_types::{Bytes, HostId, HostSpec, Mips, Resources, Time, VmId, VmSpec, Watts};
use sim_core::EventId;
use smallvec::SmallVec;

use super::coverage::Amounts;
use super::rates::Rates;
use super::{Datacenter, Timer};
use crate::bound::limits;
use crate::{Overcommit, Refusal};

/// The VMs of one host. A few take no allocation, so that a pass over the fleet follows no pointer.
pub(crate) type Vms = SmallVec<[VmId; 4]>;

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
    pub(super) vms: Vms,
    pub(super) incoming: Vms,
    /// How many of its VMs are migrating away.
    pub(super) leaving: u32,
    /// The memory of the largest of its VMs and the incoming ones.
    pub(super) largest_memory: Bytes,
    pub(super) reserved: Resources,
    pub(super) reserved_cores: u64,
    pub(super) demand: Mips,
    pub(super) power: Watts,
    /// Whether one of its running primaries may not have all that it asks for.
    pub(super) unsettled: bool,
    /// Whether every VM on it is a running primary that has all it asks for, and none is being
    /// copied to it or from it.
    pub(super) is_plain: bool,
}

/// What is read only when something happens to a host.
#[derive(Clone, Debug, Default)]
pub(super) struct HostStatus {
    /// Its part in the fleet's accounts, and in the bound on energy. While it is plain, what
    /// follows from its load is not kept up.
    pub(super) rates: Rates<i64>,
    pub(super) covered: Amounts<u64>,
    /// The end of its waking, while it wakes.
    waking: Option<EventId<Time>>,
    empty_since: Time,
}

impl Host {
    pub(super) fn new(spec: HostSpec) -> Self {
        Self {
            spec,
            state: HostState::Asleep,
            vms: Vms::new(),
            incoming: Vms::new(),
            leaving: 0,
            largest_memory: Bytes::ZERO,
            reserved: Resources::ZERO,
            reserved_cores: 0,
            demand: Mips::ZERO,
            power: Watts::ZERO,
            unsettled: false,
            is_plain: false,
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

    #[inline]
    fn reserve(&mut self, vm: &VmSpec) {
        self.reserved += vm.demand();
        self.reserved_cores += u64::from(vm.cores);
        self.largest_memory = self.largest_memory.max(vm.memory);
    }

    /// Whether one of its VMs is migrating away.
    #[inline]
    pub(crate) fn is_losing(&self) -> bool {
        self.leaving > 0
    }

    /// Whether a VM is on its way in or out.
    #[inline]
    pub(crate) fn is_migrating(&self) -> bool {
        self.is_losing() || !self.incoming.is_empty()
    }

    /// The memory of the largest of its VMs and the incoming ones.
    #[inline]
    pub(crate) fn largest_memory(&self) -> Bytes {
        self.largest_memory
    }
}

impl Datacenter {
    /// The first instant from now at which a host can run a VM.
    pub(super) fn ready_at(&self, host: HostId) -> Time {
        let waking = || self.host_statuses[host.index()].waking;
        let timer = (self.host(host).state == HostState::Waking).then(waking);
        timer.flatten().map_or(self.now, |timer| timer.time())
    }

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
        self.vm(vm).has_copies
            && (self.copies(self.vm(vm).task()))
                .filter(|&copy| copy != vm)
                .map(|copy| self.vm(copy))
                .any(|copy| copy.host() == Some(host) || copy.migrating_to() == Some(host))
    }

    /// The VMs that a host will have once the migrations under way have ended.
    #[inline]
    pub(crate) fn staying(&self, host: HostId) -> impl Iterator<Item = VmId> + Clone {
        let host = self.host(host);
        let stays = |vm: &&VmId| !host.is_losing() || self.vms[vm.index()].migrating_to.is_none();
        host.vms.iter().filter(stays).chain(&host.incoming).copied()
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
        let (host, status) = (
            &mut self.hosts[id.index()],
            &mut self.host_statuses[id.index()],
        );
        (host.reserved, host.reserved_cores) = (Resources::ZERO, 0);
        host.largest_memory = Bytes::ZERO;
        for position in 0..host.vms.len() {
            host.reserve(&self.vms[host.vms[position].index()].spec);
        }
        if let Some(coverage) = &mut self.coverage {
            let held = [
                host.reserved.memory.0,
                host.reserved.disk.0,
                host.reserved_cores,
            ];
            coverage.hold(
                self.now,
                &mut status.covered,
                held,
                limits(&host.spec, &self.settings),
            );
        }
        for position in 0..host.incoming.len() {
            host.reserve(&self.vms[host.incoming[position].index()].spec);
        }
        self.wake_or_idle(id);
    }

    /// Puts a VM at the end of a host's incoming list, and brings the host up to date.
    pub(super) fn expect_on(&mut self, id: HostId, vm: VmId) {
        let host = &mut self.hosts[id.index()];
        host.incoming.push(vm);
        host.reserve(&self.vms[vm.index()].spec);
        self.wake_or_idle(id);
    }

    fn wake_or_idle(&mut self, id: HostId) {
        let (now, stays_on) = (self.now, self.stays_on(id));
        let (host, status) = (
            &mut self.hosts[id.index()],
            &mut self.host_statuses[id.index()],
        );
        self.in_use[id.index()] = !host.is_empty();
        if host.is_empty() {
            if host.is_on() && !stays_on {
                status.empty_since = now;
                let timeout = now + self.settings.idle_timeout;
                self.timers.schedule(timeout, Timer::IdleTimeout(id));
            }
        } else if host.state == HostState::Asleep {
            let awake = now + self.settings.wake_time;
            if now == Time::ZERO || awake == now {
                host.state = HostState::Awake;
            } else {
                host.state = HostState::Waking;
                status.waking = Some(self.timers.schedule(awake, Timer::Awake(id)));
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
        self.hosts[id.index()].state = state;
        if let Some(timer) = self.host_statuses[id.index()].waking.take() {
            self.timers.cancel(timer);
        }
    }

    /// Puts to sleep the hosts that have been empty for long enough. It is called last in an
    /// instant, so that a host that is emptied and refilled at once stays awake.
    pub(crate) fn sleep_idle_hosts(&mut self) {
        while let Some(id) = self.timed_out_hosts.pop() {
            let host = self.host(id);
            let empty_since = self.host_statuses[id.index()].empty_since;
            let timed_out = empty_since + self.settings.idle_timeout <= self.now;
            if host.is_on() && host.is_empty() && timed_out {
                self.switch(id, HostState::Asleep);
                self.accounts.host_shutdowns += 1;
                self.share_cpu(id);
            }
        }
    }
}
