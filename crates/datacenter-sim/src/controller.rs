//! The one trait through which a data centre is steered.

use cloud_types::{HostId, Span};

use crate::{Datacenter, PowerMode, RequestId, TaskId};

/// Decides where VMs run.
///
/// It is told what happens, and answers by calling [`Datacenter::place`] and
/// [`Datacenter::migrate`], which take effect at once. It sees the present and the past, never
/// the outages, arrivals or samples to come, nor when the VM of a trace will leave.
///
/// Within one instant the order is: new samples; tasks and migrations that end; every outage,
/// with its takeovers; every repair; then the calls below that report those; then
/// [`supply`](Self::supply); then [`tick`](Self::tick).
///
/// ```
/// use datacenter_sim::{Controller, Datacenter, RequestId};
///
/// /// Puts each VM on the first host that takes it.
/// struct FirstHost;
///
/// impl Controller for FirstHost {
///     fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
///         for vm in datacenter.unplaced(request) {
///             let mut hosts = datacenter.fleet().ids();
///             hosts.any(|host| datacenter.place(vm, host).is_ok());
///         }
///     }
/// }
/// ```
pub trait Controller {
    /// Asks for hosts for the VMs in [`Datacenter::unplaced`]: those of a new request, or those
    /// that an outage took.
    ///
    /// VMs left out wait. Their request is offered again after each departure, repair, migration
    /// and tick: first those with an interrupted task, then the oldest, until 64 in one round
    /// have gained nothing.
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId);

    /// A task has finished or been cancelled, and its VMs are gone.
    fn task_ended(&mut self, _datacenter: &mut Datacenter, _task: TaskId) {}

    /// A host has failed. Backups have taken over where they could.
    fn host_failed(&mut self, _datacenter: &mut Datacenter, _host: HostId) {}

    /// A host is back, and empty.
    fn host_repaired(&mut self, _datacenter: &mut Datacenter, _host: HostId) {}

    /// Called at each multiple of [`tick_interval`](Self::tick_interval), but not at time 0.
    fn tick(&mut self, _datacenter: &mut Datacenter) {}

    /// The time between ticks, read once at the start. By default there are none.
    fn tick_interval(&self) -> Option<Span> {
        None
    }

    /// What hosts do about power, read once at the start. By default empty hosts sleep.
    fn power_mode(&self) -> PowerMode {
        PowerMode::SleepWhenEmpty
    }
}

impl<C: Controller + ?Sized> Controller for Box<C> {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        (**self).supply(datacenter, request);
    }

    fn task_ended(&mut self, datacenter: &mut Datacenter, task: TaskId) {
        (**self).task_ended(datacenter, task);
    }

    fn host_failed(&mut self, datacenter: &mut Datacenter, host: HostId) {
        (**self).host_failed(datacenter, host);
    }

    fn host_repaired(&mut self, datacenter: &mut Datacenter, host: HostId) {
        (**self).host_repaired(datacenter, host);
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        (**self).tick(datacenter);
    }

    fn tick_interval(&self) -> Option<Span> {
        (**self).tick_interval()
    }

    fn power_mode(&self) -> PowerMode {
        (**self).power_mode()
    }
}
