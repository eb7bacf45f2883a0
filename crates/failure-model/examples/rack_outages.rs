//! Two fleets lose the same host-hours, one host by host and one rack by rack.

use cloud_types::{Bytes, HostSpec, Mips, Span, Time};
use failure_model::{Cause, Error, Lifetime, Scope, generate};
use sim_core::Streams;

fn main() -> Result<(), Error> {
    let hosts = vec![HostSpec::new(2, Mips(2660.0), Bytes::from_gib(4)); 200];
    let until = Time::from_days(3650);
    let (mean, length) = (Span::from_days(60), Span::from_hours(2));
    let cause = Cause::new(Lifetime::Exponential { mean }, Lifetime::Fixed { length });

    let mut worst = Vec::new();
    for scope in [Scope::Host, Scope::Rack(20)] {
        let outages = generate(&[cause.with_scope(scope)], &hosts, until, &Streams::new(1))?;
        let begun_by = |time| outages.partition_point(|outage| outage.down <= time);
        let ended_by = |time| outages.partition_point(|outage| outage.up <= time);
        let down_together = outages.iter().map(|o| begun_by(o.down) - ended_by(o.down));
        let most = down_together.max().unwrap_or(0);
        println!(
            "{scope:?}: {} outages, up to {most} hosts down at once",
            outages.len()
        );

        // 200 hosts each fail about 61 times in ten years, whatever they share.
        assert!((11_000..13_500).contains(&outages.len()));
        worst.push(most);
    }
    assert!(worst[0] < 10 && worst[1] >= 20);
    Ok(())
}
