//! A large site and its log, for timing.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use cloudlab::sim_core::{Stream, Streams};

const NODES: u32 = 1_000;
const CPUS: u32 = 64;
const JOBS_A_MONTH: u32 = 100_000;
const DAY_S: f64 = 86_400.0;
const LOAD: f64 = 0.95;
/// The first of January 2026, in Unix time.
const FIRST_S: f64 = 1_767_225_600.0;

/// Two kinds of workload. In both, 200 users in 20 accounts submit at random, six jobs in ten take
/// part of a node and the rest whole ones, and run times are lognormal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mix {
    /// Sizes are powers of two, up to 64 nodes. Limits are from one to four times the run time.
    Regular,
    /// Any number of CPUs, any amount of memory, and up to 256 nodes. Limits are the next of 1, 4, 12,
    /// 24 and 48 hours above that, and twice as many jobs come by day as by night. The queue is long.
    Ragged,
}

/// Writes a site of one partition of shared nodes, with fair share, age and size in the priority and
/// Slurm's default timers and depths. It gives the path of the log, which is in the same folder.
pub(super) fn write(folder: &Path, mix: Mix, months: u32) -> Result<PathBuf> {
    let settings = format!(
        "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n\
         PriorityType=priority/multifactor\nPriorityWeightFairshare=10000\n\
         PriorityWeightAge=2000\nPriorityWeightJobSize=1000\n\
         NodeName=n[0001-{NODES:04}] CPUs={CPUS} RealMemory=256000\n\
         PartitionName=batch Nodes=ALL Default=YES\n"
    );
    fs::write(folder.join("slurm.conf"), settings)?;
    let path = folder.join("jobs.txt");
    let mut log = BufWriter::new(File::create(&path)?);
    write_log(&mut log, mix, months)?;
    log.flush()?;
    Ok(path)
}

fn write_log(log: &mut impl Write, mix: Mix, months: u32) -> Result<()> {
    let mut stream = Streams::new(1).stream("slurm benchmark", 0);
    let (count, period) = (months * JOBS_A_MONTH, f64::from(months) * 30.0 * DAY_S);
    let draw = |_| {
        (
            size(mix, &mut stream),
            libm::exp(1.2 * stream.standard_normal()).min(20.0),
        )
    };
    let drawn: Vec<(u32, f64)> = (0..count).map(draw).collect();
    let work: f64 = drawn.iter().map(|&(cpus, run)| f64::from(cpus) * run).sum();
    let scale = LOAD * f64::from(NODES * CPUS) * period / work;
    writeln!(
        log,
        "JobID|User|Account|Partition|Submit|ElapsedRaw|TimelimitRaw|NNodes|NCPUS|ReqTRES|State"
    )?;
    let mut clock = 0.0;
    for (id, (cpus, run)) in (1..).zip(drawn) {
        let rate = match (mix, clock % DAY_S < DAY_S / 2.0) {
            (Mix::Regular, _) => 1.0,
            (Mix::Ragged, true) => 4.0 / 3.0,
            (Mix::Ragged, false) => 2.0 / 3.0,
        };
        clock -= libm::log(stream.uniform()) * period / f64::from(count) / rate;
        let run = (run * scale).ceil();
        let hours = run * (1.0 + 3.0 * stream.uniform()) / 3_600.0;
        let (hours, memory) = match mix {
            Mix::Regular => ((hours * 4.0).ceil() / 4.0, 1_000 << stream.below(3)),
            Mix::Ragged => {
                let usual = [1.0, 4.0, 12.0, 24.0].into_iter().find(|&it| it >= hours);
                (usual.unwrap_or(48.0), 500 + stream.below(3_500) as u32)
            }
        };
        let (user, nodes, memory) = (stream.below(200), cpus.div_ceil(CPUS), memory * cpus);
        let (account, submit, minutes) = (user % 20, (FIRST_S + clock).floor(), hours * 60.0);
        writeln!(
            log,
            "{id}|u{user}|a{account}|batch|{submit}|{run}|{minutes}|{nodes}|{cpus}|\
             cpu={cpus},mem={memory}M,node={nodes}|COMPLETED"
        )?;
    }
    Ok(())
}

/// A job's CPUs.
fn size(mix: Mix, stream: &mut Stream) -> u32 {
    match (mix, stream.chance(0.6)) {
        (Mix::Regular, true) => 1 << stream.below(6),
        (Mix::Regular, false) => CPUS << stream.below(7).min(stream.below(7)),
        (Mix::Ragged, true) => libm::exp2(6.0 * stream.uniform()) as u32,
        (Mix::Ragged, false) => CPUS * libm::exp2(8.0 * stream.uniform().powi(3)) as u32,
    }
}
