//! SPANE's episodes: stretches of Huawei's trace on a few servers, where VMs wait their turn.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use cloudlab::sim_core::{Streams, quantile};
use cloudlab::vm_allocation::policy::{BalanceFit, BalancedFit, FirstFit};
use cloudlab::vm_allocation::read::Options;
use cloudlab::vm_allocation::{Host, Policy, Settings, WhenFull};
use itertools::Itertools;

use super::traces;
use crate::conformance::{Checks, Record, agree};
use crate::runs::in_parallel;

const FILES: [&str; 3] = [
    "episodes_2_to_9_servers.csv.gz",
    "episodes_2_servers.csv",
    "episodes_5_servers.csv",
];
/// Episodes overlap, so an interval resamples this many stretches of the trace, and not episodes.
const BLOCKS: usize = 20;
const DRAWS: usize = 400;

/// Its servers, first row and number of VMs.
type Episode = [usize; 3];
/// The total waits under first fit, balance fit and balanced fit.
type Waits = [f64; 3];

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let mut files = Vec::new();
    for file in FILES {
        let rows = Record::all(&checks.path("reference/spane").join(file))?;
        let episodes: Vec<Episode> = rows.iter().map(|row| episode(file, row)).try_collect()?;
        files.push((file, rows, episodes));
    }
    let distinct = files.iter().flat_map(|file| &file.2).copied().unique();
    let waits = run(checks, &distinct.collect_vec())?;
    for (file, rows, episodes) in &files {
        let verdict = rows.iter().zip(episodes).try_for_each(|(row, episode)| {
            let columns = ["first_fit_wait_s", "balance_fit_wait_s"];
            (columns.into_iter().zip(waits[episode]))
                .try_for_each(|(column, ours)| agree(column, ours, row.number(column)?, 0.0))
                .with_context(|| format!("{} servers from row {}", episode[0], episode[1]))
        });
        checks.record(
            &format!("SPANE's {} episodes in {file}", rows.len()),
            verdict,
        );
    }

    let all = files[0].2.iter().map(|episode| (*episode, waits[episode]));
    let all = all.sorted_by_key(|([_, start, _], _)| *start).collect_vec();
    let (wait, [low, high]) = with_interval(&all, |sample| score(sample, 5, 2));
    checks.record(
        &format!("balanced-fit waits {wait:.0} s on five servers (95 %: {low:.0} to {high:.0})"),
        (wait <= 55_000.0)
            .then_some(())
            .context("that is over 55,000"),
    );
    let (ratio, [low, high]) = with_interval(&all, |sample| {
        let ratios = (2..=9).map(|servers| score(sample, servers, 2) / score(sample, servers, 1));
        libm::pow(ratios.product(), 1.0 / 8.0)
    });
    checks.record(
        &format!("balanced-fit waits {ratio:.3} of balance fit (95 %: {low:.2} to {high:.2})"),
        (ratio <= 0.88).then_some(()).context("that is over 0.88"),
    );
    Ok(())
}

/// A file for one number of servers has that in its name.
fn episode(file: &str, row: &Record) -> Result<Episode> {
    let named = || file.split('_').nth(1).context("no number of servers");
    let servers = row.text("servers").or_else(|_| named())?;
    let [start, vms] = [row.text("start_row")?, row.text("vms")?];
    Ok([servers.parse()?, start.parse()?, vms.parse()?])
}

fn run(checks: &Checks, episodes: &[Episode]) -> Result<BTreeMap<Episode, Waits>> {
    let path = checks.path("data/huawei-east-1/Huawei-East-1-lt.csv.gz");
    let trace = traces::trace(&path, &Options::default())?;
    let node = trace.suggested_node().context("Huawei has no usual host")?;
    let (vms, mut settings) = (traces::requests(&trace)?, Settings::default());
    settings.when_full = WhenFull::Wait;
    let waits = in_parallel(episodes, |&[servers, start, count]| {
        let vms = vms.get(start..start + count).context("too few rows")?;
        let hosts = Host::alike(servers, node);
        let wait = |policy: Box<dyn Policy>| {
            let results = traces::replay(&hosts, vms.to_vec(), policy, &settings);
            results.map(|results| results.summary.total_wait_s)
        };
        Ok([
            wait(Box::new(FirstFit))?,
            wait(Box::new(BalanceFit))?,
            wait(Box::new(BalancedFit))?,
        ])
    })?;
    Ok(episodes.iter().copied().zip(waits).collect())
}

/// SPANE's score for one policy: the mean wait of the middle 80 % of episodes.
fn score(sample: &[(Episode, Waits)], servers: usize, policy: usize) -> f64 {
    let waits = sample.iter().filter(|(episode, _)| episode[0] == servers);
    let waits = waits.map(|(_, waits)| waits[policy]);
    let waits = waits.sorted_by(f64::total_cmp).collect_vec();
    let middle = &waits[waits.len() / 10..waits.len() - waits.len() / 10];
    middle.iter().sum::<f64>() / middle.len() as f64
}

/// A statistic of episodes that are in order of their first rows, and its 95 % interval by the
/// block bootstrap.
fn with_interval(
    all: &[(Episode, Waits)],
    statistic: impl Fn(&[(Episode, Waits)]) -> f64,
) -> (f64, [f64; 2]) {
    let blocks = all.chunks(all.len().div_ceil(BLOCKS)).collect_vec();
    let mut random = Streams::new(1).stream("bootstrap", 0);
    let draw = |_| {
        let drawn = (0..blocks.len()).flat_map(|_| blocks[random.below(blocks.len())]);
        statistic(&drawn.copied().collect_vec())
    };
    let draws = (0..DRAWS).map(draw).sorted_by(f64::total_cmp).collect_vec();
    let ends = [0.025, 0.975].map(|share| quantile(&draws, share).unwrap_or(f64::NAN));
    (statistic(all), ends)
}
