//! Making an overloaded packing valid, at a price.

use crate::budget::Budget;
use crate::greedy::{first_least, sort_by_volume};
use crate::model::cheaper;
use crate::packing::Packing;
use crate::shortlist::{Rule, Shortlist};

/// Takes VMs off the overloaded hosts and puts each where it adds least, switching hosts on if need
/// be. Gives up once it cannot end under `to_beat`, or if the stop flag is set.
pub(super) fn repair<'a>(
    mut packing: Packing<'a>,
    to_beat: f64,
    budget: &mut Budget,
) -> Option<Packing<'a>> {
    let model = packing.model;
    let mut evicted = Vec::new();
    for host in 0..model.hosts() {
        while packing.overload(host) > 0.0 {
            let vm = least_loss(&packing, host)?;
            packing.remove(vm);
            evicted.push(vm);
        }
    }
    sort_by_volume(model, &mut evicted);
    let mut cost = packing.cost();
    let hosts = (0..model.hosts()).collect();
    let mut shortlist = Shortlist::new(packing, Rule::Cheapest, hosts, &evicted);
    for vm in evicted {
        budget.spend(4 * model.hosts());
        let host = shortlist.choose(vm)?;
        cost += shortlist.packing.added_cost(vm, host);
        if !cheaper(cost, to_beat) || budget.is_stopped() {
            return None;
        }
        shortlist.place(vm, host);
    }
    Some(shortlist.packing)
}

/// The smallest VM whose leaving would end a host's overload, or else the largest.
fn least_loss(packing: &Packing, host: usize) -> Option<usize> {
    let (model, guests) = (packing.model, packing.guests(host).iter().copied());
    let volume = |vm| model.volume(model.size(vm));
    let is_enough = |&vm: &usize| {
        let mut amounts = model.size(vm).iter().zip(packing.free(host));
        amounts.all(|(size, free)| size + free >= 0)
    };
    first_least(guests.clone().filter(is_enough), volume)
        .or_else(|| first_least(guests, |vm| -volume(vm)))
}
