//! What is wrong with an estate today.

use itertools::Itertools;

use crate::budget::{Budget, Meter};
use crate::cluster::{Cluster, Members, View};
use crate::fresh::{self, Fresh};
use crate::packing::Packing;
use crate::protection::{failures, fullest_first, has_standbys};
use crate::restart::{Restart, Rooms};
use crate::{Error, Estate, Objective, Planner, Rules, Violation, violations};

/// The trials for each way of deciding one failure.
const TRIALS: u64 = 2_000_000;
/// The trials that a cluster's hard failures may take together, and again its sets of failures.
const CLUSTER_TRIALS: u64 = 100_000_000;

/// What is wrong with an estate today.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Audit {
    /// The rules that are broken.
    pub violations: Vec<Violation>,
    /// Each host whose VMs could not all restart on the others of its cluster, with no other VM
    /// moving, in the estate's order.
    pub unprotected: Vec<Unprotected>,
    /// For each cluster with two or more spares that absorbs any one failure but not any set, one
    /// such set.
    pub unprotected_sets: Vec<Unprotected>,
}

/// Hosts whose failure is not absorbed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unprotected {
    /// The hosts that fail together.
    pub hosts: Vec<usize>,
    /// Why their VMs cannot restart.
    pub cause: Unabsorbed,
}

/// Why the VMs of failed hosts cannot restart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unabsorbed {
    /// The other hosts together have too little of this resource free.
    ShortOf(usize),
    /// The totals fit, but no other host can take this VM.
    NoRoomFor(usize),
    /// The totals fit, and so does each VM alone, but no arrangement of them all does.
    NoPacking,
    /// The search ended with neither an arrangement nor a proof.
    Undecided,
}

impl Unprotected {
    /// Says why the failure is not absorbed, by name.
    pub fn describe(&self, estate: &Estate) -> String {
        match self.cause {
            Unabsorbed::ShortOf(resource) => {
                let resource = &estate.resources[resource];
                format!("the other hosts have too little {resource} free")
            }
            Unabsorbed::NoRoomFor(vm) => format!("no other host can take {}", estate.vms[vm].name),
            Unabsorbed::NoPacking => "the totals fit, but the VMs cannot be packed".to_owned(),
            Unabsorbed::Undecided => {
                "no way to restart the VMs was found, though one may exist".to_owned()
            }
        }
    }
}

/// Finds the rules that today's placement breaks, and the failures that it could not absorb. Each
/// host's failure is tried even if the rules ask for no spare. Drains play no part.
///
/// # Errors
///
/// If the estate or the rules are not well formed.
pub fn audit(estate: &Estate, rules: &Rules) -> Result<Audit, Error> {
    audit_by(&Meter::new(None, None, &|_| {}), estate, rules)
}

impl Planner {
    /// As [`audit`], calling `progress` now and then with the share of the hosts that have been tried.
    /// Of the planner's settings it heeds only the [stop flag](Self::with_stop_flag), after which
    /// failures are [undecided](Unabsorbed::Undecided).
    ///
    /// # Errors
    ///
    /// As for [`audit`].
    pub fn audit_with_progress(
        &self,
        estate: &Estate,
        rules: &Rules,
        progress: impl Fn(f64),
    ) -> Result<Audit, Error> {
        audit_by(
            &Meter::new(None, self.stop.as_ref(), &progress),
            estate,
            rules,
        )
    }
}

fn audit_by(meter: &Meter, estate: &Estate, rules: &Rules) -> Result<Audit, Error> {
    rules.validate(estate)?;
    let mut audit = Audit {
        violations: violations(estate, rules, &estate.placement()),
        unprotected: Vec::new(),
        unprotected_sets: Vec::new(),
    };
    let (mut tried, share) = (0, |hosts: usize| hosts as f64 / estate.hosts.len() as f64);
    for members in Members::of(estate) {
        let cluster = Cluster::new(estate, rules, &members, View::Today);
        let packing = Packing::new(&cluster, &cluster.homes());
        let on = cluster.usable();
        let mut trial = Trial {
            rooms: Rooms::new(&packing, &on),
            packing: &packing,
            on: &on,
            budget: Budget::new(meter, CLUSTER_TRIALS),
        };
        let before = audit.unprotected.len();
        let singles = (0..cluster.nodes.len()).filter_map(|host| {
            meter.begin_phase(share(tried)..share(tried + 1), TRIALS);
            tried += 1;
            match meter.is_stopped() {
                true => Some(trial.named(&[host], Unabsorbed::Undecided)),
                false => trial.fail(&[host]),
            }
        });
        audit.unprotected.extend(singles);
        if cluster.spare > 1 && audit.unprotected.len() == before && !has_standbys(&packing, &on) {
            trial.budget = Budget::new(meter, CLUSTER_TRIALS);
            let fullest = fullest_first(&packing, &on);
            let set = failures(&fullest, cluster.spare).find_map(|failed| {
                let is_late = trial.budget.is_spent();
                (is_late.then(|| trial.named(&failed, Unabsorbed::Undecided)))
                    .or_else(|| trial.fail(&failed))
            });
            audit.unprotected_sets.extend(set);
        }
    }
    audit.unprotected.sort_by_key(|failure| failure.hosts[0]);
    Ok(audit)
}

struct Trial<'a> {
    packing: &'a Packing<'a>,
    on: &'a [usize],
    rooms: Rooms<'a>,
    budget: Budget<'a>,
}

impl<'a> Trial<'a> {
    fn fail(&mut self, failed: &[usize]) -> Option<Unprotected> {
        let cause = match self.rooms.restart(failed, self.allowance(TRIALS / 20)) {
            Restart::Undecided => self.try_harder(failed),
            decided => decided,
        };
        let cause = match cause {
            Restart::Found(_) => return None,
            Restart::NoRoomFor(item) => {
                Unabsorbed::NoRoomFor(self.packing.cluster.items[item].vms[0])
            }
            Restart::ShortOf(resource) => Unabsorbed::ShortOf(resource),
            Restart::NoPacking => Unabsorbed::NoPacking,
            Restart::Undecided => Unabsorbed::Undecided,
        };
        Some(self.named(failed, cause))
    }

    /// Asks the placement solver, and then searches for longer.
    fn try_harder(&mut self, failed: &[usize]) -> Restart {
        let cluster = self.packing.cluster;
        let items = self.packing.items_on(failed);
        let takes_more = |&host: &usize| {
            !failed.contains(&host) && items.iter().any(|&item| self.packing.has_room(item, host))
        };
        let hosts = self.on.iter().copied().filter(takes_more).collect_vec();
        let admits = |item, host| cluster.admits(item, host);
        let budget = self.allowance(TRIALS);
        let is_clear = |targets: &[(usize, usize)]| {
            let mut pairs = targets.iter().array_combinations();
            pairs.all(|[a, b]| a.1 != b.1 || cluster.items[a.0].clashes(&cluster.items[b.0]) == 0)
        };
        match fresh::place(
            self.packing,
            (&items, &hosts),
            admits,
            Objective::Moves,
            budget,
        ) {
            Fresh::Impossible => return Restart::NoPacking,
            Fresh::Found { hosts, .. } => {
                let targets = items.iter().copied().zip(hosts).collect_vec();
                if is_clear(&targets) {
                    return Restart::Found(targets);
                }
            }
            Fresh::Undecided => {}
        }
        self.rooms.restart(failed, self.allowance(TRIALS * 5))
    }

    fn allowance(&self, trials: u64) -> Budget<'a> {
        self.budget
            .exactly(trials.min(self.budget.left()).max(TRIALS / 100))
    }

    fn named(&self, failed: &[usize], cause: Unabsorbed) -> Unprotected {
        let hosts = failed.iter().map(|&h| self.packing.cluster.nodes[h].host);
        Unprotected {
            hosts: hosts.sorted().collect(),
            cause,
        }
    }
}
