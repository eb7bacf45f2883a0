//! Crossover: a child takes whole genes from a second parent.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::budget::Budget;
use crate::draft::Draft;
use crate::packing::{NOWHERE, Packing};

/// Overload counts as this many times as much spare room, when genes are compared.
const OVERLOAD_WASTE: f64 = 3.0;

/// Copies some of the donor's genes into the child, and returns the VMs left without a host.
pub(super) fn cross(
    child: &mut Draft,
    donor: &Packing,
    random: &mut Random,
    budget: &mut Budget,
) -> Vec<usize> {
    let mut displaced = match random.random_bool(0.5) {
        true => take_chain(child, donor, random, budget),
        false => take_fuller_genes(child, donor, random, budget),
    };
    displaced.retain(|&vm| child.packing.host_of()[vm] == NOWHERE);
    displaced
}

fn most_genes(random: &mut Random) -> usize {
    1 << random.random_range(1..=5)
}

/// Copies a chain of the donor's genes into the child, and returns the VMs that they pushed out.
///
/// The chain starts where the child is overloaded, if it is. Each gene takes over a host of its
/// kind, and the donor's genes for the VMs that it displaces come next. So the child gets the
/// donor's answer to one part of the problem, and keeps its own for the rest.
fn take_chain(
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
    let longest = (child.hosts().len() / 2).clamp(1, most_genes(random));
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
        if let Some(evicted) = inherit(child, donor, source, &mut is_inherited, budget) {
            wanted.extend(&evicted);
            displaced.extend(evicted);
            genes += 1;
        }
    }
    displaced
}

/// Copies each of the donor's genes that is fuller than all those of the child that it would break
/// up, and returns the VMs pushed out. So the tightest genes of both parents meet.
fn take_fuller_genes(
    child: &mut Draft,
    donor: &Packing,
    random: &mut Random,
    budget: &mut Budget,
) -> Vec<usize> {
    let model = donor.model;
    let waste = |packing: &Packing, host: usize| {
        model.volume(packing.free(host)) + OVERLOAD_WASTE * packing.overload(host)
    };
    let own: Vec<f64> = (0..model.hosts())
        .map(|host| waste(&child.packing, host))
        .collect();
    let is_fuller = |&source: &usize| {
        let mut broken = donor
            .guests(source)
            .iter()
            .map(|&vm| child.packing.host_of()[vm]);
        let offered = waste(donor, source);
        donor.overload(source) == 0.0 && broken.all(|host| offered < own[host])
    };
    let mut sources: Vec<usize> = donor.used_hosts().into_iter().filter(is_fuller).collect();
    sources.sort_by(|&a, &b| waste(donor, a).total_cmp(&waste(donor, b)));
    sources.truncate(most_genes(random));
    let mut is_inherited = vec![false; model.hosts()];
    let mut displaced = Vec::new();
    for source in sources {
        displaced.extend(
            inherit(child, donor, source, &mut is_inherited, budget)
                .into_iter()
                .flatten(),
        );
    }
    displaced
}

/// Gives one of the child's hosts the contents of the donor's host `source`. Returns the VMs that
/// it held, or `None` if the child has no host of that kind left.
fn inherit(
    child: &mut Draft,
    donor: &Packing,
    source: usize,
    is_inherited: &mut [bool],
    budget: &mut Budget,
) -> Option<Vec<usize>> {
    let gene = donor.guests(source);
    budget.spend(100 * gene.len() + 6 * child.hosts().len());
    let host = most_alike(child, gene, donor.model.kind_of[source], is_inherited)?;
    let evicted = child.packing.clear(host);
    for &member in gene {
        if child.packing.host_of()[member] != NOWHERE {
            child.packing.remove(member);
        }
        child.packing.place(member, host);
    }
    is_inherited[host] = true;
    Some(evicted)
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
