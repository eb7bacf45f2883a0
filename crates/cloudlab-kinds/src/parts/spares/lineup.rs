//! Which hosts are on in each run, and where each VM lives.

use capacity_plan::{Estate, HostState, Mobility, Objective, Planner, Rules};
use cloud_types::HostId;
use cloudlab_core::{Context, Error};
use itertools::Itertools;

/// The hosts of one run. Those past the estate's own would have to be bought.
#[derive(Clone)]
pub(super) struct Lineup {
    /// The spares of each cluster, or `None` for the hosts that are on today.
    pub(super) spare: Option<usize>,
    /// In order.
    pub(super) hosts: Vec<usize>,
    /// The host of each VM.
    pub(super) homes: Vec<Option<usize>>,
}

impl Lineup {
    /// The number of a host in this run's data centre, if it is there.
    pub(super) fn id(&self, host: usize) -> Option<HostId> {
        self.hosts.binary_search(&host).ok().map(HostId::from_index)
    }
}

pub(super) struct Lineups {
    /// For each host of any run, the estate's host that it is, or is a copy of.
    pub(super) models: Vec<usize>,
    /// With their labels: today's, and then those from no spare up.
    pub(super) lineups: Vec<(String, Lineup)>,
}

impl Lineups {
    /// The fewest hosts that hold the VMs, and then one more in each cluster, `spare` times over. The
    /// cluster's own idle hosts come first, largest first, and then copies of its largest.
    pub(super) fn of(
        estate: &Estate,
        rules: &Rules,
        spare: usize,
        context: &Context,
    ) -> Result<Self, Error> {
        if estate.vms.iter().all(|vm| vm.mobility == Mobility::Daemon) {
            return Err(Error::setting(
                "inventory",
                "it has no running VM to keep available",
            ));
        }
        let planner = Planner::new(Objective::HostCount)
            .with_seed(context.streams().seed())
            .with_stop_flag(context.stop_flag());
        let plan = planner.plan(estate, rules).map_err(|error| {
            let fix =
                "if hosts may give out more, say so with --cpu-overcommit or --memory-overcommit";
            Error::setting("inventory", format!("{error}; {fix}"))
        })?;
        let mut lineup = Lineup {
            spare: Some(0),
            hosts: plan.is_on.iter().positions(|&is_on| is_on).collect(),
            homes: plan.placement.clone(),
        };
        let mut lineups = vec![("today".to_owned(), today(estate, &plan.placement))];
        lineups.push(("spare-0".to_owned(), lineup.clone()));

        let is_tenant = |vm: usize| estate.vms[vm].mobility != Mobility::Daemon;
        let homes = (0..estate.vms.len())
            .filter(|&vm| is_tenant(vm))
            .filter_map(|vm| plan.placement[vm]);
        let busy = homes
            .map(|host| estate.hosts[host].cluster.as_str())
            .unique();
        let benches = busy
            .map(|cluster| largest_first(estate, cluster, &plan.is_on))
            .collect_vec();
        let mut models = (0..estate.hosts.len()).collect_vec();
        for count in 1..=spare {
            for hosts in &benches {
                let is_idle = |&host: &usize| !plan.is_on[host] && serves(estate, host);
                let own = hosts.iter().copied().filter(is_idle).nth(count - 1);
                lineup.hosts.push(own.unwrap_or_else(|| {
                    models.push(hosts[0]);
                    models.len() - 1
                }));
            }
            lineup.hosts.sort_unstable();
            lineup.spare = Some(count);
            lineups.push((format!("spare-{count}"), lineup.clone()));
        }
        Ok(Self { models, lineups })
    }
}

/// Whether a host takes VMs once it is on.
pub(super) fn serves(estate: &Estate, host: usize) -> bool {
    matches!(estate.hosts[host].state, HostState::On | HostState::Off)
}

/// The hosts that are on or hold a VM today. A VM with no host goes where it is `planned`.
fn today(estate: &Estate, planned: &[Option<usize>]) -> Lineup {
    let homes = estate
        .vms
        .iter()
        .zip(planned)
        .map(|(vm, &planned)| vm.host.or(planned));
    let homes = homes.collect_vec();
    let on = estate.hosts.iter().positions(capacity_plan::Host::is_on);
    let hosts = on
        .chain(homes.iter().flatten().copied())
        .sorted()
        .dedup()
        .collect();
    Lineup {
        spare: None,
        hosts,
        homes,
    }
}

/// The hosts of a cluster that serve or are on, by memory and then by CPU.
fn largest_first(estate: &Estate, cluster: &str, is_on: &[bool]) -> Vec<usize> {
    let hosts = estate
        .hosts
        .iter()
        .positions(|host| host.cluster == cluster);
    // Sizes are never negative, so they sort as their bits do.
    let size = |host: usize| {
        [1, 0].map(|at| {
            estate.hosts[host]
                .capacity
                .get(at)
                .map(|size| size.to_bits())
        })
    };
    let hosts = hosts.filter(|&host| serves(estate, host) || is_on[host]);
    hosts
        .sorted_by_key(|&host| std::cmp::Reverse(size(host)))
        .collect()
}
