//! Books for a caller that keeps none.

use std::collections::{BTreeMap, BTreeSet};

use cloud_types::{HostId, Resources, SubnetId, Time, VmSpec};

use crate::{Error, Grant, Move, Replica, Request, Resident, Supplier};

/// A [`Supplier`] with a record of where every task's copies are: it adds takeover and resupply.
///
/// It owns no clock. Tell it what happened, and call [`resupply`](Self::resupply) after a
/// failure, or when room has been freed. Methods panic on a host that is not in the fleet.
#[derive(Debug)]
pub struct Pool {
    supplier: Supplier,
    reserved: Vec<Resources>,
    tasks: BTreeMap<u64, Task>,
    /// The tasks that have fewer copies than they asked for.
    short: BTreeSet<u64>,
}

#[derive(Debug)]
struct Task {
    spec: VmSpec,
    home: SubnetId,
    copies: usize,
    /// The primary's host, then the backups'.
    hosts: Vec<HostId>,
}

/// What the failure of a host did to one task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// It lost a backup, and runs on.
    Backup,
    /// It lost its primary, and the backup on this host takes over.
    TakenOver(HostId),
    /// It lost its last copy, and must restart when it is resupplied.
    Stopped,
}

impl Pool {
    /// A pool of the supplier's hosts, all empty.
    pub fn new(supplier: Supplier) -> Self {
        Self {
            reserved: vec![Resources::ZERO; supplier.hosts().len()],
            supplier,
            tasks: BTreeMap::new(),
            short: BTreeSet::new(),
        }
    }

    /// The supplier, for its fleet and which hosts are up.
    pub fn supplier(&self) -> &Supplier {
        &self.supplier
    }

    /// The hosts of `task`: its primary's, then its backups'. None if it is stopped or unknown.
    pub fn hosts_of(&self, task: u64) -> &[HostId] {
        self.tasks.get(&task).map_or(&[], |task| &task.hosts)
    }

    /// The maximum demand of the VMs on each host.
    pub fn reserved(&self) -> &[Resources] {
        &self.reserved
    }

    /// Places the new tasks of `request`: all of them with all their backups, or nothing.
    ///
    /// # Errors
    ///
    /// If there is no placement, a task is already here, or one does not have exactly one primary
    /// and backups of its size.
    pub fn request(&mut self, now: Time, request: &Request) -> Result<Grant, Error> {
        let mut new = BTreeMap::new();
        for replica in request.replicas.iter().filter(|replica| !replica.is_backup) {
            if self.tasks.contains_key(&replica.task) {
                return Err(Error::DuplicateTask(replica.task));
            }
            let task = Task {
                spec: replica.spec,
                home: request.home,
                copies: 0,
                hosts: Vec::new(),
            };
            if new.insert(replica.task, task).is_some() {
                return Err(Error::MalformedTask(replica.task));
            }
        }
        for replica in &request.replicas {
            match new.get_mut(&replica.task) {
                Some(task) if task.spec == replica.spec => task.copies += 1,
                _ => return Err(Error::MalformedTask(replica.task)),
            }
        }
        let grant = self.supplier.place(now, request, &mut self.reserved)?;
        for (replica, &host) in request.replicas.iter().zip(&grant.hosts) {
            new.entry(replica.task)
                .and_modify(|task| match replica.is_backup {
                    true => task.hosts.push(host),
                    false => task.hosts.insert(0, host),
                });
        }
        self.tasks.extend(new);
        Ok(grant)
    }

    /// Frees every copy of `task`, and says whether it was here.
    pub fn release(&mut self, task: u64) -> bool {
        self.short.remove(&task);
        let Some(task) = self.tasks.remove(&task) else {
            return false;
        };
        for host in task.hosts {
            self.reserved[host.index()] -= task.spec.demand();
        }
        true
    }

    /// Empties `host`, lets backups take over, and says what each task there has lost.
    pub fn host_failed(&mut self, now: Time, host: HostId) -> Vec<(u64, Loss)> {
        self.supplier.host_failed(now, host);
        self.reserved[host.index()] = Resources::ZERO;
        let mut losses = Vec::new();
        for (&number, task) in &mut self.tasks {
            let Some(copy) = task.hosts.iter().position(|&other| other == host) else {
                continue;
            };
            task.hosts.remove(copy);
            self.short.insert(number);
            let loss = match (copy, task.hosts.first()) {
                (0, Some(&backup)) => Loss::TakenOver(backup),
                (0, None) => Loss::Stopped,
                _ => Loss::Backup,
            };
            losses.push((number, loss));
        }
        losses
    }

    /// Takes `host` back, empty.
    pub fn host_repaired(&mut self, now: Time, host: HostId) {
        self.supplier.host_repaired(now, host);
    }

    /// Replaces the lost copies that there is room for, and gives each one's task and new host.
    ///
    /// Stopped tasks get a primary before any task gets a backup.
    pub fn resupply(&mut self, now: Time) -> Vec<(u64, HostId)> {
        let mut supplied = Vec::new();
        for copies_allowed in [1, usize::MAX] {
            for &number in &self.short {
                let Some(task) = self.tasks.get_mut(&number) else {
                    continue;
                };
                while task.hosts.len() < task.copies.min(copies_allowed) {
                    let copy = Replica::primary(number, task.spec).avoiding(task.hosts.clone());
                    let request = Request::new(task.home).with_replicas([copy]);
                    let Ok(grant) = self.supplier.place(now, &request, &mut self.reserved) else {
                        break;
                    };
                    task.hosts.push(grant.hosts[0]);
                    supplied.push((number, grant.hosts[0]));
                }
            }
        }
        let is_short = |task: &Task| task.hosts.len() < task.copies;
        self.short.retain(|number| is_short(&self.tasks[number]));
        supplied
    }

    /// Plans migrations as [`Supplier::repack`] does. Report each with [`moved`](Self::moved).
    ///
    /// # Errors
    ///
    /// If there are more VMs than the solver takes.
    pub fn repack(&mut self, now: Time) -> Result<Vec<Vec<Move>>, Error> {
        let copies = self.tasks.iter().flat_map(|(&number, task)| {
            let on = move |&host| Resident::new(number, task.spec, host);
            task.hosts.iter().map(on)
        });
        self.supplier.repack(now, &copies.collect::<Vec<_>>())
    }

    /// Records a migration.
    ///
    /// # Errors
    ///
    /// If the copy has gone since the plan was made, or the target can no longer take it.
    pub fn moved(&mut self, step: Move) -> Result<(), Error> {
        let Move { task, from, to } = step;
        let stale = Error::StaleMove { task, from, to };
        let Some(Task { spec, hosts, .. }) = self.tasks.get_mut(&task) else {
            return Err(stale);
        };
        let can_go = self.supplier.is_up(to)
            && self.supplier.hosts[to.index()].has_room(spec, self.reserved[to.index()])
            && !hosts.contains(&to)
            && !self
                .supplier
                .crowds(step, hosts.iter().copied().filter(|&host| host != from));
        let copy = hosts.iter_mut().find(|host| can_go && **host == from);
        *copy.ok_or(stale)? = to;
        self.reserved[from.index()] -= spec.demand();
        self.reserved[to.index()] += spec.demand();
        Ok(())
    }
}
