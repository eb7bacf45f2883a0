//! The moves that lead to a placement which was found elsewhere.

use itertools::Itertools;

use crate::cluster::{Members, NOWHERE};
use crate::packing::Packing;
use crate::planner::{record, views};
use crate::protection::protect;
use crate::{ClusterPlan, Error, Estate, Plan, Planner, Rules, check, violations};

impl Planner {
    /// The plan that ends with each VM on its host in `target`. It has passed [`check`], and its
    /// bounds are zero.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidPlan`] if the target breaks a rule, [`Error::NoneFound`] if no order of moves
    /// or no restarts for the spares are found, or if the input is not well formed.
    pub fn reach(&self, estate: &Estate, rules: &Rules, target: &[usize]) -> Result<Plan, Error> {
        rules.validate(estate)?;
        let invalid = |cause: &str| Error::InvalidPlan(cause.to_owned());
        if target.len() != estate.vms.len() || target.iter().any(|&h| h >= estate.hosts.len()) {
            return Err(invalid("it is for another estate"));
        }
        let placement = target.iter().copied().map(Some).collect_vec();
        if let Some(broken) = violations(estate, rules, &placement).first() {
            return Err(invalid(&broken.describe(estate)));
        }
        let mut plan = Plan {
            placement: estate.placement(),
            is_on: vec![false; estate.hosts.len()],
            moves: Vec::new(),
            restarts: vec![None; estate.vms.len()],
            clusters: Vec::new(),
        };
        let meter = self.meter(&|_| {});
        for members in Members::of(estate) {
            let views = views(estate, rules, &members);
            let goal = &views.goal;
            let mut local = vec![None; estate.hosts.len()];
            (goal.nodes.iter().enumerate()).for_each(|(at, node)| local[node.host] = Some(at));
            let host_of = goal.items.iter().map(|item| local[target[item.vms[0]]]);
            let host_of: Option<Vec<usize>> = host_of.collect();
            let host_of = host_of.ok_or_else(|| invalid("a VM leaves its cluster"))?;
            let (packing, on) = (Packing::new(goal, &host_of), goal.usable());
            let budget = self.budget(&meter, estate.vms.len());
            let restarts = match goal.spare {
                0 => Some(vec![NOWHERE; host_of.len()]),
                _ => protect(&packing, &on, &[], budget).ok(),
            };
            let cluster = members.name.to_owned();
            let Some(draft) = restarts.and_then(|to| views.draft(&packing, (&on, to), budget))
            else {
                return Err(Error::NoneFound { cluster });
            };
            plan.clusters.push(ClusterPlan {
                name: cluster,
                hosts_on: draft.on.len(),
                migrations: draft.migrations,
                cost: draft.cost(self.objective),
                lower_bound: 0.0,
            });
            record(&mut plan, &views, &draft);
        }
        for (vm, host) in estate.vms.iter().zip(&mut plan.placement) {
            host.take_if(|&mut host| vm.is_daemon() && !plan.is_on[host]);
        }
        check(estate, rules, &plan)?;
        Ok(plan)
    }
}
