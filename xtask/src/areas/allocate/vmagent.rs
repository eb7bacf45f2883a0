//! VMAgent's episodes: Huawei's events in the order of their rows, until a VM does not fit.

use std::collections::HashMap;

use anyhow::{Context, Result};
use cloudlab::vm_allocation::policy::{FirstFit, Offer};
use cloudlab::vm_allocation::{Allocator, Host, Node, Overcommit, Policy, Size};
use itertools::Itertools;

use super::traces;
use crate::conformance::{Checks, Record, agree};

/// Its `vmid`, `cpu`, `memory`, `time` and `type`.
type Event = [u64; 5];

pub(super) fn check(checks: &mut Checks) -> Result<()> {
    let text = traces::unzipped(&checks.path("data/huawei-east-1/events-rebuilt.csv.gz"))?;
    let event = |line: &str| {
        let cells = line.split(',').filter_map(|cell| cell.parse().ok());
        cells.collect_array().context("an event is five numbers")
    };
    let events: Vec<Event> = text.lines().skip(1).map(event).try_collect()?;
    let episodes = Record::all(&checks.path("reference/vmagent/episodes.csv"))?;
    let verdict = episodes.iter().zip(2..).try_for_each(|(row, line)| {
        let policies: [(_, Box<dyn Policy>); 2] = [
            ("first_fit_placed", Box::new(FirstFit)),
            ("best_fit_placed", Box::new(most_room_left)),
        ];
        policies.into_iter().try_for_each(|(column, policy)| {
            let placed = placed(&events, row, policy)?;
            agree(column, placed, row.number(column)?, 0.0).with_context(|| format!("line {line}"))
        })
    });
    checks.record(&format!("VMAgent's {} episodes", episodes.len()), verdict);
    Ok(())
}

/// What VMAgent calls best fit. Of a split VM's NUMA nodes it looks only at the first.
fn most_room_left(offer: &Offer<'_>) -> f64 {
    let parts = offer.slot.numa_nodes().count() as u64;
    let free = offer.host.free_by_numa()[offer.slot.numa_nodes().next().unwrap_or(0)];
    let cores = (free.cpu_milli - offer.size.cpu_milli / parts) as f64 / 40_000.0;
    cores.min((free.memory_mib - offer.size.memory_mib / parts) as f64 / f64::from(90 << 10))
}

fn placed(events: &[Event], episode: &Record, policy: Box<dyn Policy>) -> Result<f64> {
    let is_fading = episode.text("scenario")? == "fading";
    let split_above_gb = if is_fading { 32 } else { 10 };
    let node = Node::new(80_000, 180 << 10).with_numa_nodes(2);
    let hosts = Host::alike(episode.text("servers")?.parse()?, &node);
    let mut allocator = Allocator::new(&hosts, Overcommit::NONE, policy)?;
    let (mut grants, mut placed) = (HashMap::new(), 0.0);
    for &[vm, cores, gb, _, kind] in events.iter().skip(episode.text("start_row")?.parse()?) {
        let size = Size::new(cores * 1_000, gb << 10);
        let size = size.with_numa_nodes(1 + u32::from(gb > split_above_gb));
        if kind == 0 {
            let Some(slot) = allocator.choose(&size) else {
                break;
            };
            grants.insert(vm, allocator.place(slot, &size).context("it does not fit")?);
            placed += 1.0;
        } else if let Some(grant) = grants.remove(&vm).filter(|_| !is_fading) {
            allocator.release(grant, &size);
        }
    }
    Ok(placed)
}
