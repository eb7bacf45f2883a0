//! Keeping the copies of a task in different racks.

use std::collections::BTreeMap;

use cloud_types::{HostId, Resources, Time};
use failure_model::Racks;

use crate::{Error, Grant, Move, Replica, Request, Resident, Supplier, Tier};

/// How many of a task's other copies, which are on `others`, share a rack with `host`.
pub(crate) fn crowding(
    racks: &Racks,
    host: HostId,
    others: impl IntoIterator<Item = HostId>,
) -> usize {
    let is_near = |&other: &HostId| racks.rack_of(other) == racks.rack_of(host);
    others.into_iter().filter(is_near).count()
}

/// The hosts of the racks that hold more than `most` of `others`.
fn crowded_hosts(racks: &Racks, others: &[HostId], most: usize) -> Vec<HostId> {
    let is_crowded = |&&host: &&HostId| crowding(racks, host, others.iter().copied()) > most;
    let crowded = others.iter().filter(is_crowded);
    let mut crowded: Vec<usize> = crowded.map(|&host| racks.rack_of(host)).collect();
    crowded.sort_unstable();
    crowded.dedup();
    let hosts = crowded.into_iter().flat_map(|rack| racks.hosts_in(rack));
    hosts.copied().collect()
}

/// The positions of each task's copies, given the task of every copy.
pub(crate) fn copies_by_task(tasks: impl Iterator<Item = u64>) -> BTreeMap<u64, Vec<usize>> {
    let mut copies = BTreeMap::<_, Vec<_>>::new();
    for (position, task) in tasks.enumerate() {
        copies.entry(task).or_default().push(position);
    }
    copies
}

impl Supplier {
    /// Whether `step` would put its copy in a rack with more of the `others` than it leaves.
    pub(crate) fn crowds(&self, step: Move, others: impl Iterator<Item = HostId> + Clone) -> bool {
        self.racks.as_ref().is_some_and(|racks| {
            crowding(racks, step.to, others.clone()) > crowding(racks, step.from, others)
        })
    }

    /// As [`place`](Self::place), with each copy in the rack that holds the fewest of its task's
    /// others and has room.
    ///
    /// The solver knows only of hosts, so it is given the first copy of every task, then the second
    /// with the first's rack barred, and so on.
    pub(crate) fn place_in_racks(
        &mut self,
        now: Time,
        request: &Request,
        racks: &Racks,
        reserved: &mut [Resources],
    ) -> Result<Grant, Error> {
        let mut rounds = Rounds::new(request);
        let mut trial = reserved.to_vec();
        if (0..rounds.count())
            .all(|round| self.place_round(now, round, &mut rounds, racks, &mut trial))
        {
            reserved.copy_from_slice(&trial);
            return Ok(rounds.into_grant());
        }
        // Earlier rounds may have taken the room that a later one needed.
        let grant = self.place_on_tiers(now, request, reserved)?;
        rounds.hosts = grant.hosts.into_iter().map(Some).collect();
        rounds.tier = grant.tier;
        while self.part_copies(now, &mut rounds, racks, reserved) {}
        Ok(rounds.into_grant())
    }

    /// Places one more copy of each task that wants it, and says whether all found a host.
    fn place_round(
        &mut self,
        now: Time,
        round: usize,
        rounds: &mut Rounds,
        racks: &Racks,
        reserved: &mut [Resources],
    ) -> bool {
        let members = rounds.members(round);
        let apart = members.iter().map(|&copy| rounds.replica(copy, racks, 0));
        if let Ok(grant) = self.place_on_tiers(now, &rounds.request.part(apart), reserved) {
            rounds.record(&members, grant);
            return true;
        }
        members.into_iter().all(|copy| {
            let most = rounds.others(copy).len();
            self.place_copy(now, (copy, most), rounds, racks, reserved)
        })
    }

    /// Places `copy` with as few of its task's others in its rack as it can, and at `most` so many.
    fn place_copy(
        &mut self,
        now: Time,
        (copy, most): (usize, usize),
        rounds: &mut Rounds,
        racks: &Racks,
        reserved: &mut [Resources],
    ) -> bool {
        let grant = (0..=most).find_map(|allowed| {
            let single = rounds.request.part([rounds.replica(copy, racks, allowed)]);
            self.place_on_tiers(now, &single, reserved).ok()
        });
        grant.map(|grant| rounds.record(&[copy], grant)).is_some()
    }

    /// Gives less crowded racks to the copies that share one, and says whether any got one.
    fn part_copies(
        &mut self,
        now: Time,
        rounds: &mut Rounds,
        racks: &Racks,
        reserved: &mut [Resources],
    ) -> bool {
        let mut parted = false;
        for copy in 0..rounds.hosts.len() {
            if let Some(host) = rounds.hosts[copy]
                && let Some(fewer) = crowding(racks, host, rounds.others(copy)).checked_sub(1)
                && self.place_copy(now, (copy, fewer), rounds, racks, reserved)
            {
                reserved[host.index()] -= rounds.request.replicas[copy].spec.demand();
                parted = true;
            }
        }
        parted
    }

    /// One wave of moves, each of which takes a copy to a rack that holds fewer of its task's.
    pub(crate) fn moves_apart(
        &mut self,
        now: Time,
        residents: &[Resident],
        racks: &Racks,
        reserved: &[Resources],
    ) -> Vec<Move> {
        let (mut moves, mut reserved) = (Vec::new(), reserved.to_vec());
        for copies in copies_by_task(residents.iter().map(|vm| vm.task)).values() {
            if moves.len() == self.settings.max_migrations {
                break;
            }
            let mut move_of = |&copy: &usize| {
                let Resident { task, spec, host } = residents[copy];
                let others = copies.iter().filter(|&&other| other != copy);
                let others: Vec<_> = others.map(|&other| residents[other].host).collect();
                (0..crowding(racks, host, others.iter().copied())).find_map(|allowed| {
                    let replica = Replica::backup(task, spec)
                        .avoiding(others.iter().copied())
                        .avoiding(crowded_hosts(racks, &others, allowed));
                    let home = self.hosts[host.index()].spec.subnet;
                    let request = Request::new(home).with_replicas([replica]);
                    let grant = self.place_on_tiers(now, &request, &mut reserved).ok()?;
                    let (from, to) = (host, grant.hosts[0]);
                    Some(Move { task, from, to })
                })
            };
            moves.extend(copies.iter().rev().find_map(&mut move_of));
        }
        moves
    }
}

/// A request, part of the way through its rounds.
struct Rounds<'a> {
    request: &'a Request,
    copies: BTreeMap<u64, Vec<usize>>,
    hosts: Vec<Option<HostId>>,
    tier: Tier,
}

impl<'a> Rounds<'a> {
    fn new(request: &'a Request) -> Self {
        Self {
            request,
            copies: copies_by_task(request.replicas.iter().map(|replica| replica.task)),
            hosts: vec![None; request.replicas.len()],
            tier: Tier::default(),
        }
    }

    fn count(&self) -> usize {
        self.copies.values().map(Vec::len).max().unwrap_or(0)
    }

    fn members(&self, round: usize) -> Vec<usize> {
        let members = self.copies.values().filter_map(|copies| copies.get(round));
        members.copied().collect()
    }

    /// The hosts of the other copies of the task of `copy`, in this request or from before it.
    fn others(&self, copy: usize) -> Vec<HostId> {
        let replica = &self.request.replicas[copy];
        let siblings = self.copies[&replica.task].iter();
        let placed = siblings.filter_map(|&other| self.hosts[other].filter(|_| other != copy));
        placed.chain(replica.barred.iter().copied()).collect()
    }

    /// `copy`, kept off its task's hosts and out of the racks that hold more than `most` of them.
    fn replica(&self, copy: usize, racks: &Racks, most: usize) -> Replica {
        let others = self.others(copy);
        let crowded = crowded_hosts(racks, &others, most);
        let replica = self.request.replicas[copy].clone();
        replica.avoiding(others).avoiding(crowded)
    }

    fn record(&mut self, copies: &[usize], grant: Grant) {
        self.tier = self.tier.max(grant.tier);
        for (&copy, host) in copies.iter().zip(grant.hosts) {
            self.hosts[copy] = Some(host);
        }
    }

    fn into_grant(self) -> Grant {
        Grant {
            hosts: self.hosts.into_iter().flatten().collect(),
            tier: self.tier,
        }
    }
}
