//! The `supply` area: failure fits, and Liu et al.'s reliable supply.

mod bench;
mod claims;
mod conformance;
mod figures;
mod gains;
mod ours;
mod samples;
mod sweep;
mod trials;

use std::path::Path;

use anyhow::Result;
use cloudlab::Scenario;

use super::Area;

pub(super) const AREA: Area = Area {
    name: "supply",
    figures: Some(figures::draw),
    conformance: Some(conformance::check),
    bench: &[("requests", bench::measure)],
};

/// A real failure log under the folder of data.
struct Log {
    /// As the recorded fits name it.
    name: &'static str,
    file: &'static str,
    system: Option<u32>,
    hosts: u32,
}

const INFINITEHBD: Log = Log {
    name: "infinitehbd",
    file: "data/failures/infinitehbd-fault_trace.json",
    system: None,
    hosts: 400,
};

const LOS_ALAMOS_20: Log = Log::los_alamos("lanl-20", 20, 512);

impl Log {
    const fn los_alamos(name: &'static str, system: u32, hosts: u32) -> Self {
        Self {
            name,
            file: "data/failures/LA-UR-05-7318-failure-data-1996-2005.csv",
            system: Some(system),
            hosts,
        }
    }

    /// A scenario of `kind` whose `key` is this log, found at `path`.
    fn scenario(&self, kind: &str, key: &str, path: &Path) -> Result<Scenario> {
        let scenario = Scenario::new(kind)?.with(key, path)?;
        let scenario = scenario.with("hosts", self.hosts)?;
        Ok(match self.system {
            Some(system) => scenario.with("system", system)?,
            None => scenario,
        })
    }
}
