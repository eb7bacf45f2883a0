//! A controller that is not `Send`, in a run that is known to stay on one thread.

use cloud_types::{HostId, Span};
use datacenter_sim::{Controller, Datacenter, PowerMode, RequestId, TaskId};
use send_wrapper::SendWrapper;

/// It would panic if it were used or dropped on another thread than the one that made it.
pub(super) struct OnThread(SendWrapper<Box<dyn Controller>>);

impl OnThread {
    pub(super) fn new(controller: Box<dyn Controller>) -> Self {
        Self(SendWrapper::new(controller))
    }
}

impl Controller for OnThread {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        self.0.supply(datacenter, request);
    }

    fn task_ended(&mut self, datacenter: &mut Datacenter, task: TaskId) {
        self.0.task_ended(datacenter, task);
    }

    fn host_failed(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.0.host_failed(datacenter, host);
    }

    fn host_repaired(&mut self, datacenter: &mut Datacenter, host: HostId) {
        self.0.host_repaired(datacenter, host);
    }

    fn tick(&mut self, datacenter: &mut Datacenter) {
        self.0.tick(datacenter);
    }

    fn tick_interval(&self) -> Option<Span> {
        self.0.tick_interval()
    }

    fn power_mode(&self) -> PowerMode {
        self.0.power_mode()
    }
}
