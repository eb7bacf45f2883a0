//! Emptying hosts, for power or for safety.

use std::cmp::Reverse;

use cloud_types::{Bytes, HostId};

use super::moves::Plan;
use super::packing::{Bin, Packing};

/// A search ends when this many hosts in a row could not be emptied.
const FAILED_ATTEMPTS: usize = 4;
/// A VM that makes way for another looks at this many hosts, which are the emptiest.
const ROOMY_HOSTS: usize = 8;
/// The share of a host's power that emptying it must save.
const LEAST_SAVING: f64 = 0.05;
/// The share of a host's power that may be added to give its VMs safer hosts.
const MOST_FOR_SAFETY: f64 = 0.2;

/// Empties what hosts it can, emptiest first: into others that are in use, or else into one that is
/// cheaper to run. No VM goes to a worse class.
pub(super) fn save_power(plan: &mut Plan) {
    let in_use = in_use(plan.packing);
    each_until_failures(&in_use, |host| {
        let class = plan.packing.bins[host.index()].class;
        let targets = targets(plan.packing, host, &in_use, class);
        drain(plan, host, &targets, -LEAST_SAVING)
    });
    let mut spares = spares(plan.packing);
    for host in in_use {
        let is_cheaper = |spare: &HostId| {
            let [old, new] = [host, *spare].map(|host| &plan.packing.bins[host.index()]);
            let watts = new.idle_watts + new.watts_per_mips * old.demand.mean().0;
            new.class <= old.class && watts < (1.0 - LEAST_SAVING) * old.watts()
        };
        let cheaper: Vec<HostId> = spares.iter().copied().filter(is_cheaper).collect();
        if (cheaper.iter()).any(|&spare| drain(plan, host, &[spare], -LEAST_SAVING)) {
            spares = self::spares(plan.packing);
        }
    }
}

/// Empties what hosts it can into safer ones, riskiest first. One host may wake for each.
pub(super) fn seek_safety(plan: &mut Plan) {
    let (in_use, mut spares) = (in_use(plan.packing), spares(plan.packing));
    let mut riskiest = in_use.clone();
    riskiest.sort_by_key(|host| Reverse(plan.packing.bins[host.index()].class));
    each_until_failures(&riskiest, |host| {
        let Some(class) = plan.packing.bins[host.index()].class.checked_sub(1) else {
            return false;
        };
        let is_done = spares.iter().any(|&spare| {
            plan.packing.bins[spare.index()].class <= class && {
                let mut targets = targets(plan.packing, host, &in_use, class);
                targets.insert(0, spare);
                drain(plan, host, &targets, MOST_FOR_SAFETY)
            }
        });
        if is_done {
            spares = self::spares(plan.packing);
        }
        is_done
    });
}

fn each_until_failures(hosts: &[HostId], mut attempt: impl FnMut(HostId) -> bool) {
    let mut failures = 0;
    for &host in hosts {
        failures = if attempt(host) { 0 } else { failures + 1 };
        if failures == FAILED_ATTEMPTS {
            break;
        }
    }
}

/// The hosts that have VMs, emptiest first.
fn in_use(packing: &Packing) -> Vec<HostId> {
    let mut hosts = packing.order.clone();
    hosts.retain(|host| !packing.bins[host.index()].guests.is_empty());
    // Fills are never negative, so they sort as their bits do.
    hosts.sort_by_cached_key(|host| packing.bins[host.index()].fill().to_bits());
    hosts
}

/// The safest empty host of each size and power.
fn spares(packing: &Packing) -> Vec<HostId> {
    let mut of_kind: Vec<Option<HostId>> = Vec::new();
    for &host in &packing.order {
        let bin = &packing.bins[host.index()];
        if bin.guests.is_empty() {
            of_kind.resize(of_kind.len().max(bin.kind + 1), None);
            let best = of_kind[bin.kind].get_or_insert(host);
            if bin.class < packing.bins[best.index()].class {
                *best = host;
            }
        }
    }
    of_kind.into_iter().flatten().collect()
}

/// Those of `hosts` but `source` that still have VMs, and are of `class` or safer.
fn targets(packing: &Packing, source: HostId, hosts: &[HostId], class: u32) -> Vec<HostId> {
    let is_target = |&host: &HostId| {
        let bin = &packing.bins[host.index()];
        host != source && bin.class <= class && !bin.guests.is_empty()
    };
    hosts.iter().copied().filter(is_target).collect()
}

/// Moves every VM of `host` to `targets`, which are listed emptiest first, or moves none. Power may
/// change by at most the share `rise` of the host's.
fn drain(plan: &mut Plan, host: HostId, targets: &[HostId], rise: f64) -> bool {
    let (packing, start) = (&*plan.packing, plan.len());
    let bin = &packing.bins[host.index()];
    let memory = |guest: &usize| packing.guests[*guest].spec.memory;
    let free = targets
        .iter()
        .map(|host| packing.bins[host.index()].free_memory().0);
    let wanted: Bytes = bin.guests.iter().map(memory).sum();
    if bin.guests.is_empty() || wanted.0 > free.fold(0, u64::saturating_add) {
        return false;
    }
    let mut guests = bin.guests.clone();
    guests.sort_by_key(|guest| Reverse(memory(guest)));
    let watts = |packing: &Packing| -> f64 {
        let hosts = targets.iter().chain([&host]);
        hosts.map(|host| packing.bins[host.index()].watts()).sum()
    };
    let most_watts = watts(packing) + rise * bin.watts();
    let is_done = guests
        .into_iter()
        .all(|guest| find_room(plan, guest, targets))
        && watts(plan.packing) <= most_watts;
    if !is_done {
        plan.undo_to(start);
    }
    is_done
}

/// Moves a guest to one of `targets`, if need be after another VM has made way for it.
fn find_room(plan: &mut Plan, guest: usize, targets: &[HostId]) -> bool {
    if let Some(to) = plan.target(guest, targets.iter().copied()) {
        plan.shift(guest, to);
        return true;
    }
    let roomy = &targets[..targets.len().min(ROOMY_HOSTS)];
    let free = roomy
        .iter()
        .map(|host| plan.packing.bins[host.index()].free_memory());
    let (most_free, size) = (
        free.max().unwrap_or_default(),
        plan.packing.guests[guest].spec,
    );
    if plan.source(guest).is_none() {
        return false;
    }
    for &to in targets {
        let Bin {
            spec,
            class,
            guests,
            ..
        } = &plan.packing.bins[to.index()];
        let (class, free) = (*class, plan.packing.bins[to.index()].free_memory());
        let might_help = |&other: &usize| {
            let theirs = &plan.packing.guests[other].spec;
            theirs.memory <= most_free
                && theirs.memory.0.saturating_add(free.0) >= size.memory.0
                && *theirs != size
                && spec.can_hold(&size)
        };
        for other in Vec::from_iter(guests.iter().copied().filter(might_help)) {
            let (packing, start) = (&*plan.packing, plan.len());
            let no_worse = |host: &HostId| packing.bins[host.index()].class <= class;
            let Some(aside) = plan.target(other, roomy.iter().copied().filter(no_worse)) else {
                continue;
            };
            plan.shift(other, aside);
            if plan.target(guest, [to].into_iter()).is_some() {
                plan.shift(guest, to);
                return true;
            }
            plan.undo_to(start);
        }
    }
    false
}
