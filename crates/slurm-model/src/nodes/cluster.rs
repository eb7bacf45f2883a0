//! Who holds what of each node, and until when.

use std::collections::BTreeMap;

use cloud_types::Time;
use node_pool::{Grant, Pool};

use super::need::{Need, Pick, Room, Size};
use super::set::NodeSet;
use crate::{Error, Node, Share, Site, Unit};

/// The most CPUs of one node, which is Slurm's own limit.
const MOST_CPUS: u32 = 65_535;

#[derive(Debug)]
pub(crate) struct Cluster {
    /// The site's nodes, in order of name.
    pub(crate) nodes: Vec<Node>,
    /// The position of each in the site, and the reverse.
    pub(crate) to_site: Vec<usize>,
    pub(crate) from_site: Vec<usize>,
    by_name: BTreeMap<String, usize>,
    pub(crate) sizes: Vec<Size>,
    pub(crate) models: Vec<String>,
    pool: Pool,
    /// A bit for each of a node's free GPUs.
    free_gpus: Vec<u64>,
    /// Each node's jobs, in order of their ends.
    holdings: Vec<Vec<Holding>>,
    /// An entry for each node of each running job, in order of end and then of job.
    pub(crate) ends: Vec<End>,
    /// Nodes that are neither down nor drained, and those of them that are not powering down.
    pub(crate) in_service: NodeSet,
    pub(crate) available: NodeSet,
    pub(crate) asleep: NodeSet,
    /// Nodes that have a job, and those that one job holds whole.
    pub(crate) busy: NodeSet,
    pub(crate) held_whole: NodeSet,
    /// The nodes whose room changed last, and how many changes came before those.
    changes: Vec<usize>,
    forgotten: usize,
}

/// A job's part of one node.
#[derive(Clone, Copy, Debug)]
struct Held {
    cpus: u32,
    memory: u64,
    gpus: u64,
    grant: Grant,
}

/// Whose a part of a node is, and when its time limit ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub(crate) job: usize,
    pub(crate) partition: usize,
    pub(crate) end: Time,
}

#[derive(Clone, Copy, Debug)]
struct Holding(Holder, Held);

#[derive(Clone, Copy, Debug)]
pub(crate) struct End {
    pub(crate) time: Time,
    pub(crate) job: u32,
    pub(crate) node: u32,
}

impl Cluster {
    pub(crate) fn new(site: &Site) -> Result<Self, Error> {
        let count = site.nodes.len();
        let mut to_site: Vec<usize> = (0..count).collect();
        to_site.sort_by_cached_key(|&node| natural_key(&site.nodes[node].name));
        let nodes: Vec<Node> = (to_site.iter().map(|&at| site.nodes[at].clone())).collect();
        let (mut from_site, mut by_name) = (vec![0; count], BTreeMap::new());
        for (at, node) in nodes.iter().enumerate() {
            from_site[to_site[at]] = at;
            if by_name.insert(node.name.clone(), at).is_some() {
                let (kind, name) = ("node", node.name.clone());
                return Err(Error::Duplicate { kind, name });
            }
            let gpus: u64 = node.gpus.iter().map(|gpus| u64::from(gpus.count)).sum();
            if !(1..=MOST_CPUS).contains(&node.cpus) || gpus > 64 {
                return Err(Error::Setting(format!(
                    "the node {} has {} CPUs and {gpus} GPUs: it may have from 1 to {MOST_CPUS} \
                     CPUs, and at most 64 GPUs",
                    node.name, node.cpus
                )));
            }
        }
        let all_gpus = nodes.iter().flat_map(|node| &node.gpus);
        let mut models: Vec<String> = all_gpus.filter_map(|gpus| gpus.model.clone()).collect();
        models.sort();
        models.dedup();
        let size = |node| size_of(node, site.selection.unit, &models);
        let sizes: Vec<Size> = nodes.iter().map(size).collect();
        let pool = Pool::new(nodes.iter().map(|node| {
            let bare = node_pool::Node::new(u64::from(node.cpus) * 1_000, node.memory);
            node.gpus.iter().fold(bare, |node, gpus| {
                node.with_gpus(gpus.count as usize, gpus.model.as_deref().unwrap_or(""))
            })
        }));
        Ok(Self {
            pool: pool.map_err(|error| Error::Setting(error.to_string()))?,
            free_gpus: sizes.iter().map(|size| size.gpus).collect(),
            holdings: vec![Vec::new(); count],
            ends: Vec::new(),
            in_service: NodeSet::of(count, 0..count),
            available: NodeSet::of(count, 0..count),
            asleep: NodeSet::empty(count),
            busy: NodeSet::empty(count),
            held_whole: NodeSet::empty(count),
            changes: Vec::new(),
            forgotten: 0,
            nodes,
            to_site,
            from_site,
            by_name,
            sizes,
            models,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The nodes of these names, which `owner` gave.
    pub(crate) fn named(&self, names: &[String], owner: &str) -> Result<NodeSet, Error> {
        let mut set = NodeSet::empty(self.len());
        for name in names {
            set.insert(self.find(name).ok_or_else(|| Error::Unknown {
                owner: owner.to_owned(),
                kind: "node",
                name: name.clone(),
            })?);
        }
        Ok(set)
    }

    /// The CPUs and GPUs that jobs hold of the node.
    pub(crate) fn load(&self, node: usize) -> (u32, u32) {
        let used = self.pool.used(node);
        let thousands = |milli: u64| (milli / 1_000) as u32;
        (thousands(used.cpu_milli), thousands(used.gpu_milli))
    }

    #[inline]
    fn room(&self, node: usize, need: &Need) -> Room {
        let free = self.pool.free(node);
        let held_by_partition = need.partition_cap.map_or(0, |(partition, _)| {
            let own = (self.holdings[node].iter()).filter(|held| held.0.partition == partition);
            own.map(|held| held.1.cpus).sum()
        });
        Room {
            cpus: (free.cpu_milli / 1_000) as u32,
            memory: free.memory_mib,
            gpus: self.free_gpus[node],
            held_by_partition,
        }
    }

    /// How many CPUs the node offers once the jobs whose limits end by `time` have left.
    #[inline]
    pub(crate) fn offer(&self, node: usize, need: &Need, time: Time) -> u32 {
        let (size, holdings) = (&self.sizes[node], &self.holdings[node]);
        if holdings.last().is_none_or(|last| last.0.end <= time) {
            return need.offer(size, &size.room());
        }
        let mut room = self.room(node, need);
        for holding in holdings.iter().take_while(|held| held.0.end <= time) {
            holding.leave(&mut room, need);
        }
        need.offer(size, &room)
    }

    /// When the node first has room, going by time limits. It is `now` if it has room already.
    pub(crate) fn ready(&self, node: usize, need: &Need, now: Time) -> Time {
        let (size, mut room) = (&self.sizes[node], self.room(node, need));
        if need.offer(size, &room) > 0 {
            return now;
        }
        for holding in &self.holdings[node] {
            holding.leave(&mut room, need);
            if need.offer(size, &room) > 0 {
                return holding.0.end;
            }
        }
        Time::MAX
    }

    /// What a job is given that uses so many CPUs of each node.
    pub(crate) fn shares(&self, need: &Need, picks: &[Pick]) -> Vec<Share> {
        let share = |&Pick { node, cpus }: &Pick| {
            let size = &self.sizes[node];
            let (cpus, gpus) = match need.whole {
                true => (size.cpus, size.gpus.count_ones()),
                false => (size.round_up(cpus), need.gpus),
            };
            Share {
                node: self.to_site[node],
                cpus,
                gpus,
                memory: need.memory(size, cpus),
            }
        };
        picks.iter().map(share).collect()
    }

    /// Which GPUs of the node a share that fits would take, a bit for each.
    pub(crate) fn gpus_for(&self, need: &Need, share: &Share) -> u64 {
        let slot = (self.pool).slot(self.from_site[share.node], &self.request(need, share));
        slot.map_or(0, |slot| slot.gpus().map(|gpu| 1 << gpu).sum())
    }

    /// How many of these GPUs of the node are of each model.
    pub(crate) fn models_of(&self, node: usize, gpus: u64) -> impl Iterator<Item = (&str, u64)> {
        (self.models.iter().zip(&self.sizes[node].gpus_by_model))
            .map(move |(model, own)| (model.as_str(), u64::from((own & gpus).count_ones())))
            .filter(|&(_, count)| count > 0)
    }

    fn request(&self, need: &Need, share: &Share) -> node_pool::Request {
        let model = need.model.filter(|_| !need.whole);
        node_pool::Request::new(u64::from(share.cpus) * 1_000, share.memory)
            .with_gpus(share.gpus)
            .with_models(model.map(|model| &self.models[model]))
    }

    /// Gives a job its shares, which must fit.
    pub(crate) fn take(&mut self, holder: Holder, need: &Need, shares: &[Share]) {
        for share in shares {
            let node = self.from_site[share.node];
            let grant = self.pool.take(node, &self.request(need, share));
            let grant = grant.expect("the selection chose a node with room");
            let held = Held {
                cpus: share.cpus,
                memory: share.memory,
                gpus: grant.slot().gpus().map(|gpu| 1 << gpu).sum(),
                grant,
            };
            self.free_gpus[node] &= !held.gpus;
            let at = self.holdings[node].partition_point(|other| other.0.end <= holder.end);
            self.holdings[node].insert(at, Holding(holder, held));
            self.busy.insert(node);
            self.held_whole.set(node, need.whole);
            self.note_change(node);
        }
        let at = self.place_in_ends(holder);
        let ends = shares.iter().map(|share| End {
            time: holder.end,
            job: holder.job as u32,
            node: self.from_site[share.node] as u32,
        });
        self.ends.splice(at..at, ends);
    }

    pub(crate) fn give_back(&mut self, holder: Holder, shares: &[Share]) {
        for share in shares {
            let node = self.from_site[share.node];
            let holdings = &mut self.holdings[node];
            let at = holdings.iter().position(|held| held.0.job == holder.job);
            let Holding(_, held) = holdings.remove(at.expect("the job holds its nodes"));
            self.busy.set(node, !holdings.is_empty());
            self.held_whole.remove(node);
            self.pool.give_back(held.grant);
            self.free_gpus[node] |= held.gpus;
            self.note_change(node);
        }
        let at = self.place_in_ends(holder);
        self.ends.drain(at..at + shares.len());
    }

    fn place_in_ends(&self, holder: Holder) -> usize {
        (self.ends).partition_point(|end| (end.time, end.job as usize) < (holder.end, holder.job))
    }

    pub(crate) fn jobs_on(&self, node: usize) -> impl Iterator<Item = usize> {
        self.holdings[node].iter().map(|held| held.0.job)
    }

    fn note_change(&mut self, node: usize) {
        if self.changes.len() >= self.len() {
            let half = self.changes.len().div_ceil(2);
            self.changes.drain(..half);
            self.forgotten += half;
        }
        self.changes.push(node);
    }

    /// A number that grows with each change of a node's room.
    #[inline]
    pub(crate) fn version(&self) -> usize {
        self.forgotten + self.changes.len()
    }

    /// The nodes that changed since a version, unless that is too long ago.
    #[inline]
    pub(crate) fn changes_since(&self, version: usize) -> Option<&[usize]> {
        self.changes.get(version.checked_sub(self.forgotten)?..)
    }
}

impl Holding {
    #[inline]
    fn leave(&self, room: &mut Room, need: &Need) {
        let Self(holder, held) = self;
        room.cpus += held.cpus;
        room.memory += held.memory;
        room.gpus |= held.gpus;
        if (need.partition_cap).is_some_and(|(partition, _)| partition == holder.partition) {
            room.held_by_partition -= held.cpus;
        }
    }
}

fn size_of(node: &Node, unit: Unit, models: &[String]) -> Size {
    let (mut gpus, mut gpus_by_model) = (0_u64, vec![0; models.len()]);
    for group in &node.gpus {
        let first = gpus.count_ones();
        let bits: u64 = (first..first + group.count).map(|gpu| 1 << gpu).sum();
        gpus |= bits;
        if let Some(model) = (models.iter()).position(|model| Some(model) == group.model.as_ref()) {
            gpus_by_model[model] |= bits;
        }
    }
    let unit = match unit {
        Unit::Cpu | Unit::Node => 1,
        Unit::Core => node.cpus_per_core,
        Unit::Socket => node.cpus / node.sockets.max(1),
    };
    Size {
        cpus: node.cpus,
        // CPUs that do not divide evenly are given out one by one.
        unit: if node.cpus.is_multiple_of(unit) {
            unit
        } else {
            1
        },
        memory: node.memory,
        gpus,
        gpus_by_model,
    }
}

/// Sorts `n2` before `n10`: each run of digits counts as its number.
fn natural_key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in (name.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + 20_usize.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}
