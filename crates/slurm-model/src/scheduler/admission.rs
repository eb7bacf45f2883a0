//! Taking a job into the queue, or finding that it can never run.

use std::cmp::Reverse;
use std::sync::Arc;

use cloud_types::{JobId, Span, Time};
use job_sched::Rank;
use rustc_hash::FxHashMap;

use super::Scheduler;
use super::queue::{Bid, Fitted, Key, UNLIMITED, Waiting, Waits};
use crate::accounts::{Factors, Rules};
use crate::nodes::Demand;
use crate::{Never, Reason, Request, Shape};

/// How many shapes are remembered in each partition.
const MOST_SHAPES: usize = 2_048;

/// The shapes seen lately, by partition.
pub(super) type Shapes = FxHashMap<usize, FxHashMap<Shape, Result<Arc<Fitted>, Never>>>;

/// Why a job was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It can never run.
    #[error("the job can never run: {0}")]
    Never(Never),
    /// This kind of limit lets no more such jobs be submitted until one leaves.
    #[error("too many jobs are submitted: {0}")]
    Full(Reason),
    /// A job of its number is waiting or running, or the number is 2³² or more.
    #[error("the job's number is taken or too large")]
    Number,
}

impl Scheduler {
    /// Queues a job that was submitted at `submit` and is eligible `now`.
    ///
    /// # Errors
    ///
    /// If it can never run in any of its partitions, or cannot be submitted yet.
    pub fn submit(
        &mut self,
        job: usize,
        request: &Request,
        submit: Time,
        now: Time,
    ) -> Result<(), Refusal> {
        let is_known = self.queue.find(job).is_some() || self.running_at.contains_key(&job);
        if is_known || u32::try_from(job).is_err() {
            return Err(Refusal::Number);
        }
        let (mut bids, mut fault) = (Vec::with_capacity(1), None);
        for partition in self.partitions_of(request) {
            match self.bid(job, request, submit, partition, now) {
                Ok(bid) => bids.push(bid),
                Err(never) => fault = fault.or(Some(never)),
            }
        }
        let never = Refusal::Never(fault.unwrap_or(Never::UnknownPartition));
        let (first, _) = bids.first().ok_or(never)?;
        if let Some(reason) = self.limits.refuses(&first.rules) {
            return Err(Refusal::Full(reason));
        }
        self.limits.count_submitted(&first.rules, 1);

        let width = u32::try_from(first.fitted.demand.cpus).unwrap_or(u32::MAX);
        let accrues_always =
            (self.multifactor.as_ref()).is_some_and(|it| it.0.settings.accrue_always);
        let mut waiting = Waiting {
            request: job_sched::Request::new(JobId(job as u64), submit, first.time_limit)
                .with_width(width)
                .with_priority(request.class),
            joined: now,
            aged_from: if accrues_always { submit } else { now },
            array: request.array.map(|array| array.id),
            bids: Vec::with_capacity(bids.len()),
            waits: Waits::new(now),
        };
        for (at, (mut bid, first_fixed)) in bids.into_iter().enumerate() {
            bid.key.bid = at as u32;
            bid.rooms = self
                .rooms
                .acquire(bid.fitted.demand.indexed_need, &self.cluster);
            bid.key.rank = self.first_rank(&waiting, &mut bid, first_fixed, now);
            waiting.bids.push(bid);
        }
        self.queue.insert(job, waiting);
        Ok(())
    }

    /// Takes a waiting job out of the queue, and gives how long it waited for each reason.
    pub fn cancel(&mut self, job: usize, now: Time) -> Option<Vec<(Reason, Span)>> {
        let waiting = self.dequeue(job)?;
        self.limits.count_submitted(&waiting.bids[0].rules, -1);
        Some(waiting.waits.until(now))
    }

    /// Makes the associations that a request will be charged to, so that they count in fair share
    /// from the beginning.
    pub(crate) fn expect(&mut self, request: &Request) {
        for partition in self.partitions_of(request) {
            (self.tree).association(request, &self.partitions[partition].plain.name);
        }
    }

    /// When the request's reservation is next open, which is `now` if it names none.
    pub(crate) fn opening(&self, request: &Request, now: Time) -> Time {
        let name = (request.reservation.as_ref()).and_then(|name| self.reservations.find(name));
        let next = name.and_then(|name| self.reservations.next_of(name, now));
        (next.filter(|next| !next.plain.flexible)).map_or(now, |next| next.plain.start.max(now))
    }

    fn partitions_of(&self, request: &Request) -> Vec<usize> {
        let all = self.partitions.iter().map(|it| &it.plain).enumerate();
        match &request.partition {
            Some(names) => {
                let named = |name: &str| all.clone().position(|(_, it)| it.name == name);
                let mut listed = Vec::new();
                for at in names.split(',').filter_map(named) {
                    if !listed.contains(&at) {
                        listed.push(at);
                    }
                }
                listed
            }
            None => Vec::from_iter(all.rev().find(|(_, it)| it.default).map(|(at, _)| at)),
        }
    }

    /// The job in one partition, and the fixed part of the priority that it is given at first.
    fn bid(
        &mut self,
        job: usize,
        request: &Request,
        submit: Time,
        partition: usize,
        now: Time,
    ) -> Result<(Bid, f64), Never> {
        let members = &self.partitions[partition];
        let association = self.tree.association(request, &members.plain.name);
        let qos = self.tree.qos_of(request, association);
        let rules = match self.enforces_limits {
            true => self.limits.rules(&self.tree, association, qos, members.qos),
            false => Arc::default(),
        };
        let fitted = self.fit(&request.shape, partition)?;
        let time_limit = self.time_limit(request, partition, &rules);
        self.check_partition(partition, association, qos, &fitted, time_limit)?;
        let time_limit = time_limit.unwrap_or(Span::MAX);
        (self.limits).admit(&rules, &fitted.estimate, time_limit.min(UNLIMITED))?;

        let members = &self.partitions[partition];
        let factors = |cpus| Factors {
            association,
            qos,
            job_factor: members.plain.job_factor,
            nice: request.nice,
            time_limit,
            size: (fitted.demand.min_nodes, cpus),
            amounts: &fitted.estimate,
            partition_totals: &members.totals,
        };
        // Slurm learns only after the first priority how many CPUs whole nodes come to.
        let [first_fixed, fixed] = [fitted.demand.cpus, fitted.estimate.cpus].map(|cpus| {
            (self.multifactor.as_ref()).map_or(0.0, |it| it.0.fixed(&self.tree, &factors(cpus)))
        });
        let bid = Bid {
            key: Key {
                outside_reservation: request.reservation.is_none(),
                tier: Reverse(members.plain.tier),
                rank: Rank::default(),
                submit,
                job,
                bid: 0,
            },
            partition,
            association,
            user: self.tree.user(association),
            qos,
            reservation: self.reservation(request, &fitted.demand, now)?,
            rules,
            fitted,
            rooms: 0,
            time_limit,
            priority: u32::MAX,
            fixed,
        };
        Ok((bid, first_fixed))
    }

    fn fit(&mut self, shape: &Shape, partition: usize) -> Result<Arc<Fitted>, Never> {
        if let Some(known) = self
            .shapes
            .get(&partition)
            .and_then(|known| known.get(shape))
        {
            return known.clone();
        }
        let fitted = self.fit_anew(shape, partition).map(Arc::new);
        let known = self.shapes.entry(partition).or_default();
        if known.len() >= MOST_SHAPES {
            known.clear();
        }
        known.insert(shape.clone(), fitted.clone());
        fitted
    }

    fn fit_anew(&mut self, shape: &Shape, partition: usize) -> Result<Fitted, Never> {
        let (members, cluster) = (&self.partitions[partition], &self.cluster);
        let place = (partition, &members.plain);
        let demand = Demand::new(shape, place, &members.nodes, &self.selection, cluster);
        let demand = demand.ok_or(Never::TooLarge)?;
        let picks = (self.selector).choose(cluster, &demand, &demand.nodes, Time::MAX);
        let shares = cluster.shares(&demand.need, picks.ok_or(Never::TooLarge)?);
        if !self.power.could_admit(&shares, cluster) {
            return Err(Never::Stuck(Reason::PowerCap));
        }
        let estimate = self.amounts(&demand, partition, &shares, false);
        Ok(Fitted { demand, estimate })
    }

    /// With no limit of its own, a job gets the partition's default, or the most that it may have.
    fn time_limit(&self, request: &Request, partition: usize, rules: &Rules) -> Option<Span> {
        let partition = &self.partitions[partition].plain;
        let most = partition
            .max_time
            .into_iter()
            .chain(rules.wall().map(|it| it.0));
        let asked = request.time_limit.filter(|&limit| limit > Span::ZERO);
        asked.or_else(|| most.chain(partition.default_time).min())
    }

    fn check_partition(
        &self,
        partition: usize,
        association: usize,
        qos: usize,
        fitted: &Fitted,
        time_limit: Option<Span>,
    ) -> Result<(), Never> {
        let (it, qos) = (&self.partitions[partition].plain, &self.tree.qos[qos]);
        let lineage = self.tree.lineage(association);
        let accounts = lineage.map(|at| self.tree.associations[at].account.as_str());
        let (fewest, most) = (fitted.demand.fewest_nodes, fitted.demand.max_nodes);
        let too_wide = it.max_nodes.is_some_and(|max| fewest > max as usize);
        let too_long = it.max_time.is_some_and(|max| time_limit > Some(max));
        if !it.up {
            Err(Never::PartitionDown)
        } else if !it.accounts.admits(accounts) || !it.allowed_qos.admits([&*qos.name].into_iter())
        {
            Err(Never::PartitionAccess)
        } else if too_long && !qos.over_partition_time {
            Err(Never::PartitionTimeLimit)
        } else if too_wide && !qos.over_partition_max_nodes
            || most < it.min_nodes as usize && !qos.over_partition_min_nodes
        {
            Err(Never::PartitionNodeLimit)
        } else {
            Ok(())
        }
    }

    fn reservation(
        &mut self,
        request: &Request,
        demand: &Demand,
        now: Time,
    ) -> Result<Option<usize>, Never> {
        let Some(name) = &request.reservation else {
            return Ok(None);
        };
        let name = self.reservations.find(name).ok_or(Never::Reservation)?;
        if !self.reservations.is_flexible(name) {
            let next = self.reservations.next_of(name, now);
            let mut nodes = next.ok_or(Never::Reservation)?.nodes.clone();
            nodes.keep(&demand.nodes);
            let picks = (self.selector).choose(&self.cluster, demand, &nodes, Time::MAX);
            picks.ok_or(Never::Reservation)?;
        }
        Ok(Some(name))
    }
}
