//! Improving a placement that is already running, with few migrations.

use crate::budget::Budget;
use crate::greedy::{first_least, sort_by_volume};
use crate::model::cheaper;
use crate::packing::Packing;

/// Empties hosts, those with the fewest VMs first, while that saves cost within the allowance.
pub(crate) fn improve<'a>(
    mut packing: Packing<'a>,
    allowance: usize,
    budget: &mut Budget,
) -> Packing<'a> {
    let model = packing.model;
    let home = packing.host_of().to_vec();
    let mut hosts = packing.used_hosts();
    hosts.sort_by_key(|&host| packing.guests(host).len());
    for host in hosts {
        if budget.is_spent() {
            break;
        }
        let mut trial = packing.clone();
        let mut vms = trial.clear(host);
        sort_by_volume(model, &mut vms);
        budget.spend(10 * model.hosts() * vms.len());
        let placed = vms.iter().all(|&vm| {
            let able = (0..model.hosts()).filter(|&to| to != host && trial.accepts(vm, to));
            first_least(able, |to| trial.added_cost(vm, to))
                .map(|to| trial.place(vm, to))
                .is_some()
        });
        let moved = trial
            .host_of()
            .iter()
            .zip(&home)
            .filter(|(now, home)| now != home)
            .count();
        if placed && moved <= allowance && cheaper(trial.cost(), packing.cost()) {
            packing = trial;
        }
    }
    packing
}
