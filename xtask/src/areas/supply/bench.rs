//! What a request, a fit and a replay cost, and what failure history is worth.

use std::ffi::OsString;

use anyhow::Result;
use cloudlab::cloud_types::{Bytes, HostSpec, Mips, SubnetId, Time, Watts};
use cloudlab::datacenter_sim::workload::PLANETLAB_VM_TYPES;
use cloudlab::fr_supply::{FailedFlag, Host, Pool, Request, Settings, Supplier};

use super::gains::{self, SEEDS, TARGETS};
use super::samples::{BLIND, FR, HAZARD};
use crate::bench::{Bench, cpu_seconds};

const REQUESTS: u64 = 2000;
/// The requests that are being served at once, which fill up to half of the fleet.
const AT_ONCE: u64 = 40;

pub(super) fn measure(bench: &mut Bench) -> Result<()> {
    for (primaries, backups) in [(1, 0), (1, 1), (4, 1)] {
        let seconds = cpu_seconds(3, || serve(primaries, backups))? / REQUESTS as f64;
        let backups = primaries * u64::from(backups);
        let what = format!("FR, a request with a = {primaries} and b = {backups}, 300 hosts");
        bench.row(what, format!("{:.0} µs", 1e6 * seconds), "well under 1 ms");
    }
    commands(bench)?;
    for (log, _, fewer) in TARGETS {
        if let Some(path) = bench.path(log.file) {
            let what = format!("{}, half load, {SEEDS} seeds", log.name);
            let target = format!("`fr-hazard` -{fewer} % (work within 1 %, energy +3 %)");
            let samples = gains::on(&log, &path, &[BLIND, FR, HAZARD])?;
            let [hazard, fr] = [HAZARD, FR].map(|policy| gains::describe(&samples, policy));
            bench.row(what, format!("{}; {}", hazard?, fr?), target);
        }
    }
    Ok(())
}

/// Places a stream of requests on the paper's fleet. Each displaces the oldest.
fn serve(primaries: u64, backups: u32) -> Result<()> {
    let host = |(mips, peak): (f64, f64)| {
        let spec = HostSpec::new(2, Mips(mips), Bytes::from_gib(4));
        Host::new(spec, Watts(0.6 * peak), Watts(peak))
    };
    let hosts = [(1860.0, 117.0), (2660.0, 135.0)].map(host).repeat(150);
    let supplier = Supplier::new(hosts, FailedFlag::default(), Settings::default())?;
    let mut pool = Pool::new(supplier);
    for number in 0..REQUESTS {
        let mut request = Request::new(SubnetId(0));
        for task in number * primaries..(number + 1) * primaries {
            if let Some(oldest) = task.checked_sub(AT_ONCE * primaries) {
                pool.release(oldest);
            }
            let size = PLANETLAB_VM_TYPES[task as usize % PLANETLAB_VM_TYPES.len()];
            request = request.with_task(task, size, backups);
        }
        pool.request(Time::ZERO, &request)?;
    }
    Ok(())
}

fn commands(bench: &mut Bench) -> Result<()> {
    let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
    let mut commands = Vec::from(["fr", "fr-forecast"].map(|policy| {
        let what = format!("`supply`, 500 tasks on the paper's fleet, `{policy}`");
        (
            what,
            words(&format!("supply --tasks 500 --policy {policy}")),
        )
    }));
    for (log, ..) in TARGETS {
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
        let cost = bench.command(&arguments)?;
        let measured = format!("{:.3} CPU s, {:.0} MB", cost.cpu_s, cost.peak_mb);
        bench.row(what, measured, "");
    }
    Ok(())
}
