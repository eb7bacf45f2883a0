//! Renaming a fresh placement so that it needs fewer migrations.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::Model;
use crate::packing::{NOWHERE, Packing};

/// A placement as cheap as `fresh`, got by swapping like hosts and like VMs to leave more at `home`.
pub(crate) fn closest_to<'a>(model: &'a Model<'a>, fresh: &[usize], home: &[usize]) -> Packing<'a> {
    let mut host_of = swap_hosts(model, fresh, home);
    let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, vm) in model.problem.vms.iter().enumerate() {
        alike
            .entry((&vm.demand, vm.group, vm.core_speed, &vm.barred))
            .or_default()
            .push(index);
    }
    for mut vms in alike.into_values() {
        let mut places: BTreeMap<usize, usize> = BTreeMap::new();
        vms.iter()
            .for_each(|&vm| *places.entry(host_of[vm]).or_default() += 1);
        vms.retain(|&vm| match places.get_mut(&home[vm]) {
            Some(left @ 1..) => {
                *left -= 1;
                host_of[vm] = home[vm];
                false
            }
            _ => true,
        });
        let places = places
            .into_iter()
            .flat_map(|(host, left)| std::iter::repeat_n(host, left));
        vms.into_iter()
            .zip(places)
            .for_each(|(vm, host)| host_of[vm] = host);
    }
    let mut packing = Packing::of(model, &host_of);
    send_home(&mut packing, home);
    packing
}

/// Undoes each migration that saves nothing.
fn send_home(packing: &mut Packing, home: &[usize]) {
    for (vm, &home) in home.iter().enumerate() {
        let away = packing.host_of()[vm];
        packing.remove(vm);
        let can_stay = packing.accepts(vm, home)
            && packing.added_cost(vm, home) <= packing.added_cost(vm, away);
        packing.place(vm, if can_stay { home } else { away });
    }
}

/// Gives each gene the host of its kind that already holds most of it, largest overlaps first.
fn swap_hosts(model: &Model, fresh: &[usize], home: &[usize]) -> Vec<usize> {
    let mut overlaps: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for (&new, &old) in fresh
        .iter()
        .zip(home)
        .filter(|&(&new, &old)| model.kind_of[new] == model.kind_of[old])
    {
        *overlaps.entry((new, old)).or_default() += 1;
    }
    let mut overlaps: Vec<_> = overlaps.into_iter().collect();
    overlaps.sort_by_key(|&(_, vms)| Reverse(vms));
    let (mut renamed, mut is_taken) = (vec![NOWHERE; model.hosts()], vec![false; model.hosts()]);
    for ((new, old), _) in overlaps {
        if renamed[new] == NOWHERE && !is_taken[old] {
            (renamed[new], is_taken[old]) = (old, true);
        }
    }
    for hosts in &model.kinds {
        let unnamed: Vec<usize> = hosts
            .iter()
            .copied()
            .filter(|&host| renamed[host] == NOWHERE)
            .collect();
        let untaken = hosts.iter().filter(|&&host| !is_taken[host]);
        unnamed
            .into_iter()
            .zip(untaken)
            .for_each(|(new, &old)| renamed[new] = old);
    }
    fresh.iter().map(|&host| renamed[host]).collect()
}
