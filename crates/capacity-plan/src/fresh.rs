//! Hands a packing to the placement solver, for a placement made afresh or a proof that there is none.

use itertools::Itertools;
use vm_placement_ga::{Error, Host, Problem, Solver, Vm};

use crate::Objective;
use crate::budget::{Budget, TRIALS_PER_STEP};
use crate::packing::Packing;

/// The most pairs of an item and a host that the solver is given.
const MAX_PAIRS: usize = 200_000;

/// What the solver made of it.
pub(crate) enum Fresh {
    /// A host for each item, and a bound on the objective. The solver knows one group of each item
    /// only, so the placement may break the others.
    Found {
        hosts: Vec<usize>,
        bound: f64,
    },
    Impossible,
    Undecided,
}

/// Places `items` on `hosts` where `allows` lets them, beside what `around` has there.
pub(crate) fn place(
    around: &Packing,
    (items, hosts): (&[usize], &[usize]),
    allows: impl Fn(usize, usize) -> bool,
    objective: Objective,
    budget: Budget,
) -> Fresh {
    let cluster = around.cluster;
    if items.len() * hosts.len() > MAX_PAIRS || hosts.is_empty() {
        return Fresh::Undecided;
    }
    // The solver's power follows the first resource, so take the least use for each unit of that.
    let use_per_cpu = (items.iter().map(|&item| &cluster.items[item]))
        .filter(|item| item.size[0] > 0)
        .map(|item| item.cpu_use / item.size[0] as f64)
        .reduce(f64::min);
    let host = |&host: &usize| {
        let node = &cluster.nodes[host];
        let room = around
            .room(host)
            .map(|room| room.max(0) as u64)
            .collect_vec();
        let full_use = (room[0] as f64 * use_per_cpu.unwrap_or(0.0)).min(node.full_use);
        let machine = match objective {
            Objective::Power => {
                Host::new(room).with_power(node.idle_w, node.idle_w + node.watts_per_cpu * full_use)
            }
            Objective::HostCount => Host::new(room).with_power(1.0, 1.0),
            Objective::Moves => Host::new(room),
        };
        match node.stays_on {
            true => machine.with_residents(vec![0; cluster.dims()]),
            false => machine,
        }
    };
    let vm = |&item: &usize| {
        let it = &cluster.items[item];
        let is_barred = |&host: &usize| !allows(item, host) || around.rivals(item, host) > 0;
        let vm = Vm::new(it.size.iter().map(|&size| size as u64).collect_vec())
            .with_barred_hosts(hosts.iter().positions(is_barred));
        match it.groups.first() {
            Some(&group) => vm.with_group(group.into()),
            None => vm,
        }
    };
    let problem = Problem::new(
        hosts.iter().map(host).collect(),
        items.iter().map(vm).collect(),
    );
    let steps = budget.left() / TRIALS_PER_STEP;
    let solver = Solver::default().with_steps(steps);
    let solver = (budget.stop_flag().into_iter()).fold(solver, Solver::with_stop_flag);
    let progress = |share| budget.report_ahead(share);
    match problem.and_then(|problem| solver.solve_with_progress(&problem, progress)) {
        Ok(solution) => {
            budget.spend((solution.steps * TRIALS_PER_STEP) as usize);
            Fresh::Found {
                hosts: solution
                    .placement
                    .host_of
                    .iter()
                    .map(|&h| hosts[h])
                    .collect(),
                bound: solution.lower_bound,
            }
        }
        Err(Error::Impossible(_)) => Fresh::Impossible,
        Err(_) => {
            budget.spend(budget.left() as usize);
            Fresh::Undecided
        }
    }
}
