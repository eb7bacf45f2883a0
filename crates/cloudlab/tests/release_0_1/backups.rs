//! A request with a backup, and a host that fails.

use cloudlab::fr_supply::cloud_types::{Bytes, HostSpec, Mips, SubnetId, Time, VmSpec, Watts};
use cloudlab::fr_supply::{FailedFlag, Host, Loss, Pool, Request, Settings, Supplier};

#[test]
fn runs() -> Result<(), cloudlab::fr_supply::Error> {
    let spec = HostSpec::new(2, Mips(2660.0), Bytes::from_gib(4));
    let hosts = vec![Host::new(spec, Watts(81.0), Watts(135.0)); 4];
    let mut pool = Pool::new(Supplier::new(
        hosts,
        FailedFlag::default(),
        Settings::default(),
    )?);

    // Task 7 asks for a primary and one backup.
    let vm = VmSpec::new(1, Mips(2000.0), Bytes::from_mib(1740));
    pool.request(Time::ZERO, &Request::new(SubnetId(0)).with_task(7, vm, 1))?;
    let &[primary, backup] = pool.hosts_of(7) else {
        unreachable!()
    };

    // The backup takes over. The new backup avoids the host that failed, although it is back.
    let now = Time::from_hours(1);
    assert_eq!(
        pool.host_failed(now, primary),
        [(7, Loss::TakenOver(backup))]
    );
    pool.host_repaired(now, primary);
    pool.resupply(now);
    assert!(pool.hosts_of(7).len() == 2 && !pool.hosts_of(7).contains(&primary));
    Ok(())
}
