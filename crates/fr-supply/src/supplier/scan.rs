//! The scan of tiers.

use cloud_types::{HostId, Resources, VmSpec};
use vm_placement_ga::{self as ga, Problem};

use super::{Grant, Supplier, Tier, tier_of};
use crate::host::{amounts, is_empty, vm_for_solver};
use crate::vacancies::Vacancies;
use crate::{Replica, Request};

impl Supplier {
    /// Adds tier after tier until the solver finds a placement. No host's is below `first`.
    pub(super) fn scan(
        &self,
        request: &Request,
        sizes: &[VmSpec],
        (classes, first): (&[u32], Tier),
        reserved: &[Resources],
    ) -> Result<Grant, ga::Error> {
        let Vacancies {
            empty, partly_full, ..
        } = &self.vacancies;
        let rank_at =
            |at: usize| tier_of(&self.hosts, classes, self.order[at], request.home).rank();
        let has_room = |at: usize| {
            let host = self.order[at].index();
            let admits = |size| self.limits[host].admit(size, reserved[host]);
            !self.down[host] && sizes.iter().any(admits)
        };
        let lowest_from = |floor: u64| {
            let mut lowest = None;
            for at in empty.iter().chain(partly_full.iter()) {
                let rank = rank_at(at);
                if rank >= floor && lowest.is_none_or(|lowest| rank < lowest) && has_room(at) {
                    lowest = Some(rank);
                    if rank == floor {
                        break;
                    }
                }
            }
            lowest
        };
        // Empty hosts of one kind are alike, so the solver need not see more than could be used.
        let usable = request.replicas.iter().map(|vm| 1 + vm.barred.len()).sum();
        let mut empties_wanted: Vec<usize> = vec![usable; self.kind_count];
        let mut all_wanted = usable * self.kind_count;
        let (mut offered, mut rank) = (Vec::new(), lowest_from(first.rank()).unwrap_or(0));
        loop {
            let is_offered = |&at: &usize| rank_at(at) == rank && has_room(at);
            let mut added: Vec<usize> = partly_full.iter().filter(is_offered).collect();
            for at in empty.iter() {
                let wanted = &mut empties_wanted[self.kinds[self.order[at].index()]];
                if all_wanted == 0 {
                    break;
                } else if *wanted > 0 && is_offered(&at) {
                    (*wanted, all_wanted) = (*wanted - 1, all_wanted - 1);
                    added.push(at);
                }
            }
            added.sort();
            offered.extend(added.into_iter().map(|at| self.order[at]));
            let tier = Tier::of_rank(rank);
            match self.solve(&request.replicas, &offered, reserved) {
                Ok(hosts) => return Ok(Grant { hosts, tier }),
                Err(error) if !error.is_unplaced() || self.is_stopped() => return Err(error),
                Err(error) => rank = lowest_from(rank + 1).ok_or(error)?,
            }
        }
    }

    fn solve(
        &self,
        replicas: &[Replica],
        offered: &[HostId],
        reserved: &[Resources],
    ) -> Result<Vec<HostId>, ga::Error> {
        if let ([only], [host]) = (replicas, offered)
            && !only.barred.contains(host)
        {
            // It was offered because it has room, so there is nothing to choose.
            return Ok(vec![*host]);
        }
        let offered = &offered[..offered.len().min(Problem::MAX_COUNT)];
        let hosts = offered.iter().map(|host| {
            let (machine, reserved) = (&self.hosts[host.index()], reserved[host.index()]);
            match is_empty(reserved) {
                true => machine.for_solver(),
                false => machine.for_solver().with_residents(amounts(reserved)),
            }
        });
        let cores = |host: HostId| self.hosts[host.index()].spec.cores;
        let fewest_cores = offered.iter().map(|&host| cores(host)).min().unwrap_or(0);
        let vms = replicas.iter().map(|replica| {
            let vm = vm_for_solver(&replica.spec, replica.task);
            if replica.barred.is_empty() && replica.spec.cores <= fewest_cores {
                return vm;
            }
            let mut barred = replica.barred.clone();
            barred.sort_unstable();
            let is_barred =
                |host| cores(host) < replica.spec.cores || barred.binary_search(&host).is_ok();
            vm.with_barred_hosts((0..offered.len()).filter(|&at| is_barred(offered[at])))
        });
        let problem = Problem::new(hosts.collect(), vms.collect())?;
        let solver = self.stoppable(self.settings.solver_to_place(replicas.len()));
        let positions = solver.solve(&problem)?.placement.host_of;
        Ok(positions.into_iter().map(|at| offered[at]).collect())
    }
}
