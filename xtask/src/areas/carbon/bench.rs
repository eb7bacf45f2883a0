//! OpenDC's SURF week, as a whole process, from its Parquet files.

use anyhow::Result;

use super::opendc::{CARBON, DEFERRABLE, WEEK};
use crate::bench::Bench;

/// A thirtieth of the 9.9 s that OpenDC took.
const TARGET: &str = "0.33 s, 100 MB";

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let Some(dir) = bench.path("") else {
        return Ok(());
    };
    let path = |relative: &str| dir.join(relative).display().to_string();
    for (what, run, workload, policy, target) in [
        (
            "The SURF week on 277 hosts",
            "linear_277",
            WEEK,
            "worst-fit",
            TARGET,
        ),
        ("On 100 hosts, waiting", "linear_100", WEEK, "worst-fit", ""),
        ("With a battery", "battery_277", WEEK, "worst-fit", ""),
        (
            "Shifted, with the bound",
            "timeshift_277",
            DEFERRABLE,
            "worst-fit+shift",
            "",
        ),
    ] {
        let arguments = [
            "allocate".to_owned(),
            path(workload),
            format!("--fragments={}/fragments.parquet", path(WEEK)),
            format!(
                "--topology={}/{run}/topology.json",
                path("reference/opendc")
            ),
            format!("--set=energy.carbon_file={}", path(CARBON)),
            format!("--policy={policy}"),
        ];
        let cost = bench.command(&arguments)?;
        bench.row(
            what,
            format!("{:.2} s, {:.0} MB", cost.cpu_s, cost.peak_mb),
            target,
        );
    }
    Ok(())
}
