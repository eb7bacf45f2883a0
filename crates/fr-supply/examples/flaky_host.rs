//! One host of eight fails every day. A task is requested each morning and released each night.

use cloud_types::{Bytes, HostId, HostSpec, Mips, Span, SubnetId, Time, VmSpec, Watts};
use fr_supply::{Blind, Error, FailedFlag, Host, Pool, Ranking, Request, Settings, Supplier};

fn main() -> Result<(), Error> {
    let (blind, fr) = (interruptions(Blind)?, interruptions(FailedFlag::default())?);
    println!("interruptions in 30 days: blind {blind}, fr {fr}");
    assert_eq!((blind, fr), (30, 1));
    Ok(())
}

fn interruptions(ranking: impl Ranking + 'static) -> Result<usize, Error> {
    // The flaky host is also the most frugal, so packing for energy alone always picks it.
    let spec = HostSpec::new(2, Mips(2660.0), Bytes::from_gib(4));
    let mut hosts = vec![Host::new(spec, Watts(81.0), Watts(135.0)); 8];
    let flaky = HostId(3);
    hosts[flaky.index()].idle = Watts(60.0);

    let mut pool = Pool::new(Supplier::new(hosts, ranking, Settings::default())?);
    let vm = VmSpec::new(1, Mips(2000.0), Bytes::from_gib(2));
    let mut count = 0;
    for day in 0..30 {
        let morning = Time::from_days(day);
        let noon = morning + Span::from_hours(6);
        pool.request(morning, &Request::new(SubnetId(0)).with_task(0, vm, 0))?;
        count += pool.host_failed(noon, flaky).len();
        pool.resupply(noon);
        pool.host_repaired(noon + Span::from_hours(1), flaky);
        pool.release(0);
    }
    Ok(count)
}
