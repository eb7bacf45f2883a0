//! VMs that take only their own tenant's jobs.

use assign_route::{Balancer, Demand, Dispatcher, Error, Policy, Settings, TenantId, VmView};
use cloud_types::{JobId, VmId};
use sim_core::Stream;

const A: Option<TenantId> = Some(TenantId(1));
const B: Option<TenantId> = Some(TenantId(2));

/// VMs 0 and 1 are A's, 2 is B's and 3 is nobody's. Each has a core to itself.
fn balancer(policy: Policy) -> Result<Balancer, Error> {
    let mut balancer = Balancer::new(policy, Settings::default())?;
    for (vm, tenant) in (0..).zip([A, A, B, None]) {
        let core = balancer.add_core(1.0)?;
        balancer.add_vm_for(tenant, VmId(vm), core)?;
    }
    Ok(balancer)
}

#[test]
fn jobs_crowd_their_tenants_vms_while_others_idle() {
    let cost = assign_route::Cost::default();
    for policy in [
        Policy::round_robin(),
        Policy::least_loaded(),
        Policy::unaware(cost),
        Policy::proportional(cost),
    ] {
        let mut balancer = balancer(policy).unwrap();
        let mut jobs = [0; 4];
        for id in (0..8).map(JobId) {
            balancer.assign_for(A, id, Demand::WHOLE).unwrap();
            balancer.rebalance();
        }
        for id in (0..8).map(JobId) {
            jobs[balancer.vm_of(id).unwrap().index()] += 1;
        }
        assert_eq!(jobs, [4, 4, 0, 0]);
        assert_eq!(balancer.assign(JobId(8)), Ok(VmId(3)));
        assert_eq!(balancer.assign_for(B, JobId(9), Demand::WHOLE), Ok(VmId(2)));
    }
}

#[test]
fn a_tenant_with_no_vm_gets_no_other() {
    let mut balancer = balancer(Policy::least_loaded()).unwrap();
    balancer.remove_vm(VmId(2)).unwrap();
    assert_eq!([A, B, None].map(|of| balancer.vm_count_of(of)), [2, 0, 1]);
    let assigned = balancer.assign_for(B, JobId(1), Demand::WHOLE);
    assert_eq!(assigned, Err(Error::NoVm));
}

#[test]
fn a_dispatcher_that_knows_no_tenants_is_refused() {
    #[derive(Debug)]
    struct Last(Option<VmId>);
    impl Dispatcher for Last {
        fn update(&mut self, vm: VmId, view: Option<VmView>) {
            self.0 = view.map(|_| vm);
        }
        fn choose(&mut self, _: &mut Stream) -> Option<VmId> {
            self.0
        }
    }
    let policy = Policy::least_loaded().with_dispatcher(Last(None));
    assert_eq!(balancer(policy).err(), Some(Error::NoTenants));
}
