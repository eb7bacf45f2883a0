//! Bounds that need only sums and sorting.

use crate::Proof;
use crate::model::Model;

/// A lower bound: each VM at its cheapest running cost, plus the least that opening enough hosts
/// can cost.
pub(crate) fn by_counting(model: &Model) -> Result<f64, Proof> {
    let mut running = 0.0;
    for vm in 0..model.vms() {
        running += (model.least_running_cost(vm)).ok_or(Proof::VmFitsNowhere { vm })?;
    }
    let mut opening = opening_for_groups(model)?;
    for resource in 0..model.dims {
        opening = opening.max(opening_for_resource(model, resource)?);
    }
    Ok(running + opening)
}

/// Every member of a group needs a host of its own.
fn opening_for_groups(model: &Model) -> Result<f64, Proof> {
    let mut bound = 0.0_f64;
    if model.groups.is_empty() {
        return Ok(bound);
    }
    let mut kinds: Vec<&Vec<usize>> = model.kinds.iter().collect();
    kinds.sort_by(|a, b| {
        model.cost_terms[a[0]]
            .opening
            .total_cmp(&model.cost_terms[b[0]].opening)
    });
    for members in &model.groups {
        let suitable = kinds
            .iter()
            .filter(|kind| members.iter().any(|&vm| model.suits(vm, kind[0])));
        let cheapest = suitable.flat_map(|kind| kind.iter()).take(members.len());
        let (hosts, cost) = cheapest.fold((0, 0.0), |(hosts, cost), &host| {
            (hosts + 1, cost + model.cost_terms[host].opening)
        });
        if hosts < members.len() {
            return Err(Proof::GroupTooLarge {
                vm: members[0],
                members: members.len(),
                hosts,
            });
        }
        bound = bound.max(cost);
    }
    Ok(bound)
}

/// The hosts that are opened must have room for the whole demand. So there are at least as many
/// as the largest would need, and they cost at least what the best value for money would.
fn opening_for_resource(model: &Model, resource: usize) -> Result<f64, Proof> {
    let demand = model.demand[resource];
    let mut shortfall = demand;
    let mut offers: Vec<(i64, f64)> = Vec::new();
    for (host, terms) in model.cost_terms.iter().enumerate() {
        let room = model.room(host)[resource];
        if terms.opening == 0.0 {
            shortfall = (shortfall - room).max(0);
        } else if room > 0 {
            offers.push((room, terms.opening));
        }
    }
    if shortfall == 0 {
        return Ok(0.0);
    }

    offers.sort_by(|a, b| (a.1 / a.0 as f64).total_cmp(&(b.1 / b.0 as f64)));
    let (mut left, mut by_value) = (shortfall, 0.0);
    for &(room, opening) in &offers {
        by_value += opening * (left.min(room) as f64 / room as f64);
        left = (left - room).max(0);
    }
    if left > 0 {
        return Err(Proof::NotEnough {
            resource,
            demand: demand as u64,
            free: (demand - left) as u64,
        });
    }

    offers.sort_by_key(|&(room, _)| -room);
    let mut needed = 0;
    while shortfall > 0 {
        shortfall -= offers[needed].0;
        needed += 1;
    }
    offers.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(by_value.max(offers[..needed].iter().map(|offer| offer.1).sum()))
}
