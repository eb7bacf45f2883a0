//! One busy week on a small cluster: as it is, with two more nodes, and under K-Backfill.

use job_sched::KBackfill;
use sim_core::Streams;
use slurm_model::cloud_types::{Span, Time};
use slurm_model::{Error, Job, Memory, Node, Partition, Replay, Request, Shape, Simulate, Site};

const SEEDS: u64 = 5;

fn main() -> Result<(), Error> {
    let mut stream = Streams::new(1).stream("jobs", 0);
    let job = |at: i64| {
        let run = Span::from_mins(5 + stream.below(110) as i64);
        let shape = match stream.chance(0.2) {
            true => Shape::nodes(1 + stream.below(6) as u32, 32),
            false => Shape::nodes(1, 1 << stream.below(6)),
        };
        Job::new(
            Time::from_mins(5 * at),
            run,
            Request::new("alice", shape, run * 2),
        )
    };
    let jobs: Vec<Job> = (0..2_000).map(job).collect();

    for (label, nodes, k_backfill) in [
        ("as it is", 14, false),
        ("two more nodes", 16, false),
        ("K-Backfill", 14, true),
    ] {
        let mut waited = Span::ZERO;
        for seed in 0..SEEDS {
            let mut replay = Replay::new(&site(nodes), jobs.as_slice(), seed)?;
            if k_backfill {
                replay = replay.with_order(KBackfill::default());
            }
            let Ok(schedule) = replay.finish();
            waited += schedule.jobs.iter().filter_map(|job| job.wait()).sum();
        }
        let mean = waited.as_secs_f64() / (SEEDS as f64 * jobs.len() as f64);
        println!("{label:15} mean wait {mean:5.0} s");
    }
    Ok(())
}

fn site(nodes: usize) -> Site {
    let mut site = Site::default();
    site.nodes = (1..=nodes)
        .map(|at| Node::new(format!("n{at}"), 32, 128_000))
        .collect();
    site.partitions = vec![Partition::new(
        "batch",
        site.nodes.iter().map(|it| &it.name),
    )];
    site.partitions[0].default = true;
    site.selection.default_memory = Some(Memory::PerCpu(4_000));
    site
}
