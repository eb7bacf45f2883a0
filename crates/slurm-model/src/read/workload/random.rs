//! Random jobs that suit a site.

use std::collections::{BTreeMap, BTreeSet};

use cloud_types::{Span, Time};
use sim_core::{Stream, Streams};

use super::{Workload, first_allowed};
use crate::{Gpus, Job, Memory, Node, Partition, Request, Shape, Site, Unit};

/// The users of a site that lists none.
const USERS: usize = 8;
/// How many shapes are drawn to find a partition's mean.
const SAMPLES: u32 = 1000;

/// A partition, and the node that its jobs are cut to.
struct Queue<'a> {
    site: &'a Site,
    partition: &'a Partition,
    smallest: &'a Node,
    cpus: u64,
}

impl Workload {
    /// Gives each of `jobs` an owner, a partition and a shape, and stretches their arrivals so that
    /// they ask for `load` of each partition's CPUs. Of partitions that overlap, one gets jobs.
    pub fn random(site: &Site, jobs: &[cloud_types::Job], load: f64, seed: u64) -> Self {
        let (queues, mut random) = (queues(site), Streams::new(seed).stream("shapes", 0));
        let rate = |queue: &Queue| {
            let held = (0..SAMPLES).map(|_| queue.held(&queue.draw(&mut random)));
            queue.cpus as f64 / held.sum::<f64>()
        };
        let rates: Vec<f64> = queues.iter().map(rate).collect();
        let users = site
            .accounting
            .associations
            .iter()
            .filter_map(|it| Some((it.user.clone()?, Some(&it.account))));
        let mut users: Vec<_> = users.filter(|(user, _)| user != "root").collect();
        if users.is_empty() {
            users.extend((1..=USERS).map(|number| (format!("user{number}"), None)));
        }
        let (mut made, mut work) = (Vec::new(), 0.0);
        for job in jobs.iter().filter(|_| !queues.is_empty()) {
            let mut left = random.uniform() * rates.iter().sum::<f64>();
            let chosen = rates.iter().position(|rate| {
                left -= rate;
                left < 0.0
            });
            let queue = &queues[chosen.unwrap_or(0)];
            let (partition, shape) = (queue.partition, queue.draw(&mut random));
            // Some users submit far more than others.
            let (user, account) = &users[random.below(users.len()).min(random.below(users.len()))];
            let limit = Span::from_mins(job.estimate.as_secs() / 60 + 1)
                .min(partition.max_time.unwrap_or(Span::MAX));
            let run_time = Span::from_secs(job.run.as_secs() + 1).min(limit);
            work += queue.held(&shape) * run_time.as_secs_f64();
            let mut request = Request::new(user.as_str(), shape, limit);
            request.partition = Some(partition.name.as_str().into());
            request.account = first_allowed(&partition.accounts)
                .or(account.map(String::as_str))
                .map(Into::into);
            request.qos = first_allowed(&partition.allowed_qos).map(Into::into);
            request.class = job.priority;
            made.push(Job::new(job.submit, run_time, request));
        }
        let length = work / load / queues.iter().map(|queue| queue.cpus).sum::<u64>() as f64;
        let last = made
            .last()
            .map_or(Span::ZERO, |job| job.submit - Time::ZERO);
        for job in &mut made {
            let share = (job.submit - Time::ZERO) / last.max(Span::from_micros(1));
            job.submit = Time::ZERO + Span::from_secs((share * length).min(1e11) as i64);
        }
        Self {
            positions: (0..made.len()).collect(),
            jobs: made,
            notes: Vec::new(),
        }
    }
}

/// The default partition, and then the largest that share no node with those before them.
fn queues(site: &Site) -> Vec<Queue<'_>> {
    let nodes: BTreeMap<&str, &Node> = site.nodes.iter().map(|node| (&*node.name, node)).collect();
    let mut open = Vec::from_iter(site.partitions.iter().filter(|it| it.up));
    open.sort_by_key(|it| (!it.default, std::cmp::Reverse(it.nodes.len())));
    let (mut queues, mut taken) = (Vec::new(), BTreeSet::new());
    for partition in open {
        let own = || {
            partition
                .nodes
                .iter()
                .filter_map(|name| nodes.get(&**name).copied())
        };
        let smallest = own().min_by_key(|node| (node.cpus, node.gpus.len(), node.memory));
        if let Some(smallest) = smallest.filter(|_| own().all(|node| !taken.contains(&node.name))) {
            taken.extend(&partition.nodes);
            let cpus = own().map(|node| u64::from(node.cpus)).sum();
            queues.push(Queue {
                site,
                partition,
                smallest,
                cpus,
            });
        }
    }
    queues
}

impl Queue<'_> {
    /// Some GPUs of a node that has them; or else half the time part of a node, and half the time
    /// a power of two of them, up to a quarter of the partition.
    fn draw(&self, random: &mut Stream) -> Shape {
        let (node, partition) = (self.smallest, self.partition);
        let cpus = node
            .cpus
            .min(partition.max_cpus_per_node.unwrap_or(u32::MAX))
            .max(1);
        let most = (partition.nodes.len() as u32 / 4).min(partition.max_nodes.unwrap_or(u32::MAX));
        let is_part = random.chance(0.5);
        let mut up_to = |most: u32| 1 << random.below(most.max(1).ilog2() as usize + 1);
        let mut shape = match node.gpus.first() {
            _ if partition.min_nodes > 1 => Shape::nodes(partition.min_nodes, cpus),
            Some(gpus) => {
                let count: u32 = up_to(gpus.count);
                Shape {
                    gpus: Some(Gpus::new(None, count)),
                    ..Shape::nodes(1, (cpus / gpus.count.max(1) * count).max(1))
                }
            }
            None if is_part => Shape::nodes(1, up_to(cpus / 2)),
            None => Shape::nodes(up_to(most), cpus),
        };
        let fair = node.memory / u64::from(node.cpus);
        shape.memory = (fair > 1).then(|| Memory::PerCpu(fair / (1 + random.below(2) as u64)));
        shape
    }

    /// The CPUs that a job of this shape keeps from others.
    fn held(&self, shape: &Shape) -> f64 {
        match self.partition.exclusive || self.site.selection.unit == Unit::Node {
            true => f64::from(shape.nodes.unwrap_or(1)) * f64::from(self.smallest.cpus),
            false => shape.tasks.into(),
        }
    }
}
