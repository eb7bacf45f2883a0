//! Opening the published traces.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use anyhow::{Context, Result};
use cloudlab::vm_allocation::read::{self, Options, Trace};
use cloudlab::vm_allocation::{Host, Policy, Replay, Request, Results, Settings, Simulate};
use flate2::read::MultiGzDecoder;

pub(super) const AZURE: &str = "data/azure-2017-binned/vms.csv.gz";

pub(super) fn unzipped(path: &Path) -> Result<String> {
    let text = File::open(path).and_then(|file| io::read_to_string(MultiGzDecoder::new(file)));
    text.with_context(|| path.display().to_string())
}

pub(super) fn trace(path: &Path, options: &Options) -> Result<Trace> {
    let file = File::open(path).with_context(|| path.display().to_string())?;
    let trace = read::requests(BufReader::new(MultiGzDecoder::new(file)), options);
    trace.with_context(|| path.display().to_string())
}

pub(super) fn requests(trace: &Trace) -> Result<Vec<Request>> {
    Ok(trace.iter().collect::<Result<_, _>>()?)
}

pub(super) fn replay(
    hosts: &[Host],
    requests: Vec<Request>,
    policy: Box<dyn Policy>,
    settings: &Settings,
) -> Result<Results> {
    Ok(Replay::new(hosts, requests, policy, settings)?.finish()?)
}
