//! A queue order of your own, under EASY backfilling, against plain EASY.

use job_sched::cloud_types::Time;
use job_sched::{Backfill, Error, Policy, QueueOrder, Rank, Replay, Request, Synthetic};

/// Serves first the job that has waited longest for its size.
struct HighestResponseRatio;

impl QueueOrder for HighestResponseRatio {
    fn rank(&mut self, job: &Request, now: Time) -> Rank {
        Rank::new(0, -((now - job.submit) / job.estimate))
    }

    fn changes_with_time(&self) -> bool {
        true
    }
}

fn main() -> Result<(), Error> {
    let jobs = Synthetic::new(5_000, 128).with_load(0.9).generate(1)?;
    let slowdown = |policy: Policy| {
        let replay = Replay::new(&jobs, 128, policy.with_backfill(Backfill::Easy))?;
        let summary = replay.finish().summary().expect("there are jobs");
        Ok::<_, Error>(summary.mean_bounded_slowdown)
    };
    let plain = slowdown(Policy::default())?;
    let ours = slowdown(Policy::new(HighestResponseRatio))?;
    println!("mean bounded slowdown: {plain:.2} by arrival, {ours:.2} by response ratio");
    assert!(ours < plain);
    Ok(())
}
