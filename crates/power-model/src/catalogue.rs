//! Servers with published SPECpower_ssj2008 results, from 2006 to 2026.
//!
//! The figures are those of the Standard Performance Evaluation Corporation (SPEC) and the test
//! sponsors; [`Server::result`] names each published result. SPECpower is SPEC's trademark. Load
//! there is a share of peak throughput, and vendors tune these machines for the benchmark, often
//! with little memory.
//!
//! ```
//! use power_model::{PowerCurve, catalogue};
//!
//! let server = catalogue::find("hp-ml110-g5")?;
//! assert_eq!((server.cores, server.mhz), (2, 2660));
//! assert_eq!(server.curve.peak().0, 135.0);
//! # Ok::<(), power_model::Error>(())
//! ```

use crate::specpower::{Published, RESULTS};
use crate::{Error, Table};

/// A server and its measured power.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Server {
    /// The short name that [`find`] takes.
    pub name: &'static str,
    /// Maker and model.
    pub model: &'static str,
    /// The year the hardware became available.
    pub year: u16,
    /// Cores, over all its processors.
    pub cores: u32,
    /// The nominal clock. Simulators commonly take it as a core's MIPS.
    pub mhz: u32,
    /// Memory as tested, in GiB.
    pub memory_gib: u32,
    /// SPEC's name for the published result.
    pub result: &'static str,
    /// Power at each load.
    pub curve: Table,
}

/// The server called `name`, in any letter case.
///
/// # Errors
///
/// If there is none. The message lists the names.
pub fn find(name: &str) -> Result<&'static Server, Error> {
    SERVERS
        .iter()
        .find(|server| server.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| Error::UnknownServer(name.to_owned()))
}

/// Every server, oldest first. The first two are the hosts of CloudSim's examples.
pub static SERVERS: &[Server] = &{
    let mut servers = [Server::of(&RESULTS[0]); RESULTS.len()];
    let mut index = 1;
    while index < servers.len() {
        servers[index] = Server::of(&RESULTS[index]);
        index += 1;
    }
    servers
};

impl Server {
    const fn of(published: &Published) -> Self {
        Self {
            name: published.name,
            model: published.model,
            year: published.year,
            cores: published.cores,
            mhz: published.mhz,
            memory_gib: published.memory_gib,
            result: published.result,
            curve: Table::unchecked(published.watts),
        }
    }
}
