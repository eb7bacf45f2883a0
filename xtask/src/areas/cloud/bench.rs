//! How the cost of the built-in cloud grows with the site and the time.

use anyhow::Result;

use crate::bench::{Bench, Measure};

pub(super) const PARTS: &[(&str, Measure)] = &[("growth", growth), ("variants", variants)];

const HOSTS: [&str; 2] = ["--hosts 32", "--hosts 320"];

fn growth(bench: &mut Bench) -> Result<()> {
    let (large, days) = (
        ["--hosts 1000", "--hosts 10000"],
        ["--duration 3d", "--duration 30d"],
    );
    for (command, sizes) in [
        ("cloud --policy full", HOSTS),
        ("cloud --policy plain --duration 1h", large),
        ("cloud --policy full --lease-load 2", days),
    ] {
        bench.growth_of(command, sizes, 15)?;
    }
    Ok(())
}

/// The default comparison, of all seven.
fn variants(bench: &mut Bench) -> Result<()> {
    bench.growth_of("cloud", HOSTS, 15)
}
