//! A policy in three lines, beside two of the built-in ones, on a made-up workload.

use sim_core::Streams;
use vm_allocation::policy::{FirstFit, LeastWaste, Offer};
use vm_allocation::{Error, Policy, Replay, Settings, Simulate, Synthetic};

/// Prefers the place that leaves the host with eight cores for each free GPU.
fn eight_cores_a_gpu(offer: &Offer<'_>) -> f64 {
    let left = offer.left();
    -(left.cpu_milli.abs_diff(8 * left.gpu_milli) as f64)
}

fn main() -> Result<(), Error> {
    let hosts = Synthetic::hosts(20);
    let policies: [(&str, Box<dyn Policy>); 3] = [
        ("first-fit", Box::new(FirstFit)),
        ("least-waste", Box::new(LeastWaste::default())),
        ("eight cores a GPU", Box::new(eight_cores_a_gpu)),
    ];
    for (name, policy) in policies {
        let requests = Synthetic::default().generate(&hosts, Streams::new(1))?;
        let replay = Replay::new(&hosts, requests, policy, &Settings::default())?;
        let summary = replay.finish()?.summary;
        println!(
            "{name}: {} of {} rejected",
            summary.rejected, summary.requests
        );
    }
    Ok(())
}
