//! Mutation: switching hosts off and on, and breaking up genes.

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::budget::Budget;
use crate::draft::Draft;
use crate::model::cheaper;

/// How many random changes to the hosts are weighed before giving up.
const ATTEMPTS: usize = 40;

/// Closes up to three hosts and opens up to two, so that the open hosts could hold every VM for
/// less than `to_beat`. Returns the VMs left without a host, or `None` if no such change was found.
pub(super) fn change_hosts(
    child: &mut Draft,
    to_beat: f64,
    random: &mut Random,
    budget: &mut Budget,
) -> Option<Vec<usize>> {
    let model = child.packing.model;
    let before = child.counts();
    let closable: Vec<usize> = child
        .hosts()
        .iter()
        .copied()
        .filter(|&host| model.cost_terms[host].opening > 0.0)
        .collect();
    let spare: Vec<usize> = (0..before.len())
        .filter(|&kind| before[kind] < model.kinds[kind].len())
        .collect();
    for _ in 0..ATTEMPTS {
        budget.spend(100 + 5 * before.len() * model.dims);
        let (closing, opening) = *[
            (1, 0),
            (1, 0),
            (1, 1),
            (1, 1),
            (2, 1),
            (1, 2),
            (2, 2),
            (3, 2),
            (0, 1),
        ]
        .choose(random)?;
        let mut counts = before.clone();
        for &host in closable.sample(random, closing) {
            counts[model.kind_of[host]] -= 1;
        }
        for _ in 0..opening {
            if let Some(&kind) = spare.choose(random) {
                counts[kind] = (counts[kind] + 1).min(model.kinds[kind].len());
            }
        }
        if counts != before && cheaper(model.least_cost_on(&counts), to_beat) {
            return Some(adopt(child, &before, &counts, random));
        }
    }
    None
}

/// Opens hosts, and closes lightly loaded ones, to go from one count of each kind to another.
fn adopt(child: &mut Draft, before: &[usize], after: &[usize], random: &mut Random) -> Vec<usize> {
    let model = child.packing.model;
    let mut displaced = Vec::new();
    for (kind, hosts) in model
        .kinds
        .iter()
        .enumerate()
        .filter(|&(kind, _)| before[kind] != after[kind])
    {
        let (open, closed): (Vec<usize>, Vec<usize>) =
            hosts.iter().partition(|&&host| child.is_open(host));
        closed
            .iter()
            .take(after[kind].saturating_sub(before[kind]))
            .for_each(|&host| child.open(host));
        let emptiness =
            |host| model.volume(child.packing.free(host)) * random.random_range(0.5..1.0);
        let mut open: Vec<(f64, usize)> = open
            .iter()
            .copied()
            .map(emptiness)
            .zip(open.iter().copied())
            .collect();
        open.sort_by(|a, b| a.0.total_cmp(&b.0));
        for &(_, host) in &open[after[kind].min(open.len())..] {
            displaced.extend(child.close(host));
        }
    }
    displaced
}

/// Empties a few hosts, favouring those with room to spare, and returns their VMs.
pub(super) fn break_genes(child: &mut Draft, random: &mut Random) -> Vec<usize> {
    let model = child.packing.model;
    let mut displaced = Vec::new();
    for _ in 0..random.random_range(2..=4) {
        let spare = |host: &usize| model.volume(child.packing.free(*host));
        let rivals = child.hosts().sample(random, 2).copied();
        if let Some(host) = rivals.max_by(|a, b| spare(a).total_cmp(&spare(b))) {
            displaced.extend(child.packing.clear(host));
        }
    }
    displaced
}
