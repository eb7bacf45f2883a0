//! What a fit and a replay cost.

use std::ffi::OsString;

use anyhow::Result;

use super::{INFINITEHBD, LOS_ALAMOS_20};
use crate::bench::Bench;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
    let mut commands = vec![(
        "`supply`, 500 tasks on the paper's fleet, `fr`".to_owned(),
        words("supply --tasks 500 --policy fr"),
    )];
    for log in [INFINITEHBD, LOS_ALAMOS_20] {
        let Some(path) = bench.path(log.file) else {
            continue;
        };
        let mut options = vec![path.into(), format!("--hosts={}", log.hosts).into()];
        options.extend(log.system.map(|system| format!("--system={system}").into()));
        for (what, start) in [
            ("`failures`, reading and fitting", "failures"),
            (
                "`supply`, `fr-hazard` over all of",
                "supply --policy fr-hazard --failure-log",
            ),
        ] {
            let arguments = [words(start), options.clone()].concat();
            commands.push((format!("{what} {}", log.name), arguments));
        }
    }
    for (what, arguments) in commands {
        let cost = bench.command(3, &arguments)?;
        let measured = format!("{:.3} CPU s, {:.0} MB", cost.cpu_s, cost.peak_mb);
        bench.row(what, measured, "");
    }
    Ok(())
}
