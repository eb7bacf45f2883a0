//! The built-in cloud, and how its cost grows with the site and the time.

use anyhow::Result;

use crate::bench::Bench;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for (what, arguments) in [
        ("32 hosts for 3 days, all seven variants", "cloud"),
        ("32 hosts for 3 days", "cloud --policy full"),
        ("32 hosts for 30 days", "cloud --policy full --duration 30d"),
        ("320 hosts for 3 days", "cloud --policy full --hosts 320"),
    ] {
        let cost = bench.command(&Vec::from_iter(arguments.split(' ')))?;
        bench.row(
            what,
            format!("{:.2} s, {:.0} MB", cost.cpu_s, cost.peak_mb),
            "",
        );
    }
    Ok(())
}
