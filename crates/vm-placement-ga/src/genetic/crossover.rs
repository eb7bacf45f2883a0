//! Crossover: a child takes whole genes from a second parent.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Draft;
use crate::Random;
use crate::budget::Budget;
use crate::packing::{NOWHERE, Packing};

/// Copies a chain of the donor's genes into the child, and returns the VMs left without a host.
///
/// The chain starts where the child is overloaded, if it is. Each gene takes over a host of its
/// kind, and the donor's genes for the VMs that it displaces come next. So the child gets the
/// donor's answer to one part of the problem, and keeps its own for the rest.
pub(super) fn cross(
    child: &mut Draft,
    donor: &Packing,
    random: &mut Random,
    budget: &mut Budget,
) -> Vec<usize> {
    let model = donor.model;
    let overloaded: Vec<usize> = child
        .hosts()
        .iter()
        .copied()
        .filter(|&host| child.packing.overload(host) > 0.0)
        .collect();
    let mut wanted: VecDeque<usize> = match overloaded.choose(random) {
        Some(&host) => child.packing.guests(host).iter().copied().collect(),
        None => [random.random_range(0..model.vms())].into(),
    };
    let longest = (child.hosts().len() / 2).clamp(1, 1 << random.random_range(1..=5));
    let mut is_inherited = vec![false; model.hosts()];
    let mut displaced = Vec::new();
    let mut genes = 0;
    while genes < longest
        && let Some(vm) = wanted.pop_front()
    {
        let (source, now) = (donor.host_of()[vm], child.packing.host_of()[vm]);
        if donor.overload(source) > 0.0 || (now != NOWHERE && is_inherited[now]) {
            continue;
        }
        let gene = donor.guests(source);
        let Some(host) = most_alike(child, gene, model.kind_of[source], &is_inherited) else {
            continue;
        };
        let evicted = child.packing.clear(host);
        for &member in gene {
            if child.packing.host_of()[member] != NOWHERE {
                child.packing.remove(member);
            }
            child.packing.place(member, host);
        }
        wanted.extend(&evicted);
        displaced.extend(evicted);
        is_inherited[host] = true;
        genes += 1;
        budget.spend(100 * gene.len() + 3 * child.hosts().len());
    }
    displaced.retain(|&vm| child.packing.host_of()[vm] == NOWHERE);
    displaced
}

/// The child's host of a kind that would lose least by taking a gene.
fn most_alike(child: &Draft, gene: &[usize], kind: usize, is_inherited: &[bool]) -> Option<usize> {
    let (packing, model) = (&child.packing, child.packing.model);
    let mut shared = vec![0.0; model.hosts()];
    for &vm in gene.iter().filter(|&&vm| packing.host_of()[vm] != NOWHERE) {
        shared[packing.host_of()[vm]] += model.volume(model.size(vm));
    }
    let kept = |host: usize| shared[host] + model.volume(packing.free(host));
    let hosts = child
        .hosts()
        .iter()
        .copied()
        .filter(|&host| model.kind_of[host] == kind && !is_inherited[host]);
    hosts
        .map(|host| (host, kept(host)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .map(|(host, _)| host)
}
