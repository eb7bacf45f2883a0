//! Replays a plan against the estate itself, sharing nothing with the search.

use itertools::Itertools;

use crate::violation::on_host;
use crate::{Error, Estate, HostState, Mobility, Plan, Rules, violations};

/// Replays a plan: each step, the placement at the end, and, in a cluster with spares, the failure
/// of each host in turn. The [`Planner`](crate::Planner) does this before it gives a plan.
///
/// # Errors
///
/// [`Error::InvalidPlan`] with the first fault, or the estate's own error.
pub fn check(estate: &Estate, rules: &Rules, plan: &Plan) -> Result<(), Error> {
    rules.validate(estate)?;
    let (hosts, vms) = (estate.hosts.len(), estate.vms.len());
    let mut named = (plan.placement.iter().chain(&plan.restarts).flatten())
        .chain(plan.moves.iter().map(|step| &step.to));
    if [plan.placement.len(), plan.restarts.len(), plan.is_on.len()] != [vms, vms, hosts]
        || named.any(|&host| host >= hosts)
        || plan.moves.iter().any(|step| step.vm >= vms)
    {
        return Err(Error::InvalidPlan("it is for another estate".to_owned()));
    }
    let replay = Replay {
        estate,
        rules,
        plan,
    };
    (replay.steps())
        .and_then(|reached| replay.end(&reached))
        .and_then(|()| replay.failures())
        .map_err(Error::InvalidPlan)
}

struct Replay<'a> {
    estate: &'a Estate,
    rules: &'a Rules,
    plan: &'a Plan,
}

impl Replay<'_> {
    /// Makes the moves, and gives the placement that they reach.
    fn steps(&self) -> Result<Vec<Option<usize>>, String> {
        let mut placement = self.estate.placement();
        let mut residents = self.residents(&placement);
        for moves in self.plan.moves.chunk_by(|a, b| a.step == b.step) {
            let at = |fault| format!("at step {}, {fault}", moves[0].step);
            for step in moves {
                let vm = &self.estate.vms[step.vm];
                if placement[step.vm] != Some(step.from) || step.from == step.to {
                    return Err(at(format!("{} is not where it moves from", vm.name)));
                } else if vm.mobility != Mobility::Free {
                    return Err(at(format!("{} may not move", vm.name)));
                } else if !self.plan.is_on[step.to] && !self.estate.hosts[step.to].is_on() {
                    return Err(at(format!("{} moves to a host that is off", vm.name)));
                }
                residents[step.to].push(step.vm);
                placement[step.vm] = Some(step.to);
            }
            // A VM takes room on both hosts while it moves.
            for step in moves {
                let arrival = self.arrival(step.vm, step.to, &residents[step.to]);
                arrival.map_err(at)?;
            }
            for step in moves {
                residents[step.from].retain(|&vm| vm != step.vm);
                let together = self.together(step.vm, &residents[step.from], &placement);
                together.map_err(at)?;
            }
        }
        Ok(placement)
    }

    fn end(&self, reached: &[Option<usize>]) -> Result<(), String> {
        let Plan {
            placement, is_on, ..
        } = self.plan;
        let residents = self.residents(placement);
        for (index, vm) in self.estate.vms.iter().enumerate() {
            let is_right = match (reached[index], placement[index]) {
                (Some(host), None) => vm.is_daemon() && !is_on[host],
                (Some(host), Some(end)) => host == end && is_on[host],
                (None, Some(end)) => {
                    is_on[end] && self.arrival(index, end, &residents[end]).is_ok()
                }
                (None, None) => false,
            };
            if !is_right {
                return Err(format!("{} does not end where it may run", vm.name));
            }
        }
        if let Some(&host) = self.rules.drain.iter().find(|&&host| is_on[host]) {
            return Err(format!("{} is not drained", self.estate.hosts[host].name));
        }
        match violations(self.estate, self.rules, placement).first() {
            Some(violation) => Err(format!("at the end, {}", violation.describe(self.estate))),
            None => Ok(()),
        }
    }

    fn failures(&self) -> Result<(), String> {
        let residents = self.residents(&self.plan.placement);
        for (failed, host) in self.estate.hosts.iter().enumerate() {
            if self.rules.spare_of(&host.cluster) == 0 {
                continue;
            }
            let after = |fault| format!("if {} fails, {fault}", host.name);
            let lost = (residents[failed].iter().copied())
                .filter(|&vm| !self.estate.vms[vm].is_daemon())
                .collect_vec();
            for &vm in &lost {
                let target = self.plan.restarts[vm];
                let Some(to) = target.filter(|&to| to != failed && self.plan.is_on[to]) else {
                    return Err(after(format!("{} has no host", self.estate.vms[vm].name)));
                };
                let arrivals = lost.iter().filter(|&&vm| self.plan.restarts[vm] == target);
                let held = residents[to].iter().chain(arrivals).copied().collect_vec();
                self.arrival(vm, to, &held).map_err(after)?;
                let together = self.together(vm, &lost, &self.plan.restarts);
                together.map_err(after)?;
            }
        }
        Ok(())
    }

    /// Whether `vm` may arrive on `host`, which then holds `held`. A rule that others already break
    /// there does not count, but room does.
    fn arrival(&self, vm: usize, host: usize, held: &[usize]) -> Result<(), String> {
        use crate::Violation::{Affinity, AntiAffinity, Overfull, WrongHost};
        let (guest, target) = (&self.estate.vms[vm], &self.estate.hosts[host]);
        if target.cluster != self.estate.cluster_of(guest) {
            return Err(format!("{} leaves its cluster", guest.name));
        } else if target.state == HostState::Cordoned || self.rules.drain.contains(&host) {
            return Err(format!("{} takes no more VMs", target.name));
        }
        let broken = on_host(self.estate, self.rules, host, held);
        let new = broken.iter().find(|violation| match violation {
            Overfull { .. } => true,
            AntiAffinity { vms, .. } | Affinity { vms, .. } => vms.contains(&vm),
            WrongHost { vm: other, .. } => *other == vm,
        });
        new.map_or(Ok(()), |violation| Err(violation.describe(self.estate)))
    }

    /// Whether those of `others` that must share a host with `vm` do so in `placement`.
    fn together(
        &self,
        vm: usize,
        others: &[usize],
        placement: &[Option<usize>],
    ) -> Result<(), String> {
        let vms = &self.estate.vms;
        let is_parted = |&&other: &&usize| {
            let mut groups = vms[vm].affinity.iter();
            groups.any(|group| vms[other].affinity.contains(group))
                && !vms[other].is_daemon()
                && placement[other] != placement[vm]
        };
        match others.iter().find(is_parted) {
            Some(&other) => Err(format!("{} leaves {}", vms[vm].name, vms[other].name)),
            None => Ok(()),
        }
    }

    fn residents(&self, placement: &[Option<usize>]) -> Vec<Vec<usize>> {
        let mut residents = vec![Vec::new(); self.estate.hosts.len()];
        for (vm, host) in placement.iter().enumerate() {
            host.iter().for_each(|&host| residents[host].push(vm));
        }
        residents
    }
}
