//! Whether a placement survives the failure of any of its spare number of hosts.

use itertools::Itertools;

use crate::budget::Budget;
use crate::cluster::{NOWHERE, fits};
use crate::packing::Packing;
use crate::restart::{Restart, Rooms};

/// The trials for one failure. One that takes more is left to the local search.
const TRIALS: u64 = 20_000;

/// Hosts that fail together, with a host for each of their items.
pub(crate) type Absorbed = (Vec<usize>, Vec<(usize, usize)>);

/// Gives the host on which each item restarts if its own alone fails, or else some hosts whose
/// failure was not absorbed. Those are none if the budget ran out. `known` need no search.
pub(crate) fn protect(
    packing: &Packing,
    on: &[usize],
    known: &[Absorbed],
    budget: Budget,
) -> Result<Vec<usize>, Vec<usize>> {
    let cluster = packing.cluster;
    let mut restarts = vec![NOWHERE; cluster.items.len()];
    if cluster.spare == 0 {
        return Ok(restarts);
    }
    let mut rooms = Rooms::new(packing, on);
    budget.spend(on.len() * 8);
    let mut restart = |failed: &[usize]| match known.iter().find(|(hosts, _)| hosts == failed) {
        Some((_, hosts)) => Some(hosts.clone()),
        None => match rooms.restart(failed, budget.exactly(TRIALS)) {
            Restart::Found(hosts) => Some(hosts),
            _ => None,
        },
    };
    let fullest = fullest_first(packing, on);
    for &failed in &fullest {
        if budget.is_abandoned() {
            return Err(Vec::new());
        }
        for (item, host) in restart(&[failed]).ok_or(vec![failed])? {
            restarts[item] = host;
        }
    }
    if cluster.spare > 1 && !has_standbys(packing, on) {
        for failed in failures(&fullest, cluster.spare) {
            if restart(&failed).is_none() {
                return Err(failed);
            } else if budget.is_spent() {
                return Err(Vec::new());
            }
        }
    }
    Ok(restarts)
}

pub(crate) fn fullest_first(packing: &Packing, on: &[usize]) -> Vec<usize> {
    let volume = |&host: &usize| packing.cluster.volume(packing.load(host)).to_bits();
    let hosts = on.iter().copied();
    (hosts.sorted_by_cached_key(|host| std::cmp::Reverse(volume(host)))).collect()
}

/// Every set of `spare` hosts, or all the hosts if there are fewer.
pub(crate) fn failures(hosts: &[usize], spare: usize) -> impl Iterator<Item = Vec<usize>> {
    let sets = hosts.iter().copied().combinations(spare.min(hosts.len()));
    sets.update(|failed| failed.sort_unstable())
}

/// Whether there is an empty host for each spare that could stand in for any other host. Then no
/// set of failures needs trying.
pub(crate) fn has_standbys(packing: &Packing, on: &[usize]) -> bool {
    let cluster = packing.cluster;
    let stands_in = |standby: usize, host: usize| {
        let mut items = packing.residents[host].iter();
        fits(packing.load(host), &cluster.nodes[standby].capacity)
            && items.all(|&item| cluster.admits(item, standby) && packing.rivals(item, host) == 0)
    };
    let empty = on.iter().filter(|&&h| packing.residents[h].is_empty());
    let mut standbys = empty.filter(|&&standby| on.iter().all(|&host| stands_in(standby, host)));
    standbys.nth(cluster.spare.saturating_sub(1)).is_some()
}
