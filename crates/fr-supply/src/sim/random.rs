//! The allocation that Liu et al. set out to replace.

use cloud_types::HostId;
use datacenter_sim::{Controller, Datacenter, RequestId};
use sim_core::{Stream, Streams};

use crate::Error;
use crate::host::{Limits, check_overcommit};

/// The policy `random`, which Liu et al. call the traditional strategy: each VM goes to an idle host,
/// drawn at random. With none idle, it goes to any that has room for its maximum demand.
///
/// It knows nothing of failures or power, and never migrates.
#[derive(Debug)]
pub struct RandomAllocation {
    stream: Stream,
    cpu_overcommit: f64,
}

impl RandomAllocation {
    /// An allocation that draws from `seed`.
    pub fn new(seed: u64) -> Self {
        Self {
            stream: Streams::new(seed).stream("random allocation", 0),
            cpu_overcommit: 1.0,
        }
    }

    /// As [`FrController::with_cpu_overcommit`](crate::FrController::with_cpu_overcommit).
    ///
    /// # Errors
    ///
    /// If the ratio is not from 1 to 1,000,000.
    pub fn with_cpu_overcommit(self, cpu_overcommit: f64) -> Result<Self, Error> {
        check_overcommit(cpu_overcommit)?;
        Ok(Self {
            cpu_overcommit,
            ..self
        })
    }
}

impl Controller for RandomAllocation {
    fn supply(&mut self, datacenter: &mut Datacenter, request: RequestId) {
        for vm in datacenter.unplaced(request) {
            let has_room = |&id: &HostId| {
                let (host, size) = (datacenter.host(id), datacenter.vm(vm).spec());
                Limits::of(host.spec(), self.cpu_overcommit).admit(size, host.reserved())
                    && datacenter.check_place(vm, id).is_ok()
            };
            let (idle, busy): (Vec<_>, Vec<_>) = (datacenter.fleet().ids().filter(has_room))
                .partition(|&host| datacenter.host(host).is_empty());
            let hosts = if idle.is_empty() { busy } else { idle };
            if !hosts.is_empty() {
                let host = hosts[self.stream.below(hosts.len())];
                datacenter.place(vm, host).expect("the host was checked");
            }
        }
    }
}
