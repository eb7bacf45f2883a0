//! Who holds what of each node, and until when.

use std::collections::BTreeMap;

use cloud_types::Time;
use node_pool::Pool;

use super::holdings::{Holder, Holdings};
use super::need::{Need, Pick, Size};
use super::set::NodeSet;
use crate::{Error, Node, Share, Site};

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
    pub(crate) weights: Vec<u32>,
    pub(crate) models: Vec<String>,
    pool: Pool,
    holdings: Vec<Holdings>,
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
        let size = |node| Size::new(node, site.selection.unit, &models);
        let sizes: Vec<Size> = nodes.iter().map(size).collect();
        let pool = Pool::new(nodes.iter().map(|node| {
            let bare = node_pool::Node::new(u64::from(node.cpus) * 1_000, node.memory);
            node.gpus.iter().fold(bare, |node, gpus| {
                node.with_gpus(gpus.count as usize, gpus.model.as_deref().unwrap_or(""))
            })
        }));
        Ok(Self {
            pool: pool.map_err(|error| Error::Setting(error.to_string()))?,
            holdings: sizes.iter().map(Holdings::new).collect(),
            weights: nodes.iter().map(|node| node.weight).collect(),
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

    /// How many CPUs the node offers once the jobs whose limits end by `time` have left.
    #[inline]
    pub(crate) fn offer(&self, node: usize, need: &Need, time: Time) -> u32 {
        self.holdings[node].offer(&self.sizes[node], need, time)
    }

    /// When the node first has room, going by time limits. It is `now` if it has room already.
    #[inline]
    pub(crate) fn ready(&self, node: usize, need: &Need, now: Time) -> Time {
        self.holdings[node].ready(&self.sizes[node], need, now)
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
            self.holdings[node].add(holder, grant);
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
            let grant = self.holdings[node].remove(holder.job);
            self.pool.give_back(grant.expect("the job holds its nodes"));
            self.busy
                .set(node, self.holdings[node].jobs().next().is_some());
            self.held_whole.remove(node);
            self.note_change(node);
        }
        let at = self.place_in_ends(holder);
        self.ends.drain(at..at + shares.len());
    }

    fn place_in_ends(&self, holder: Holder) -> usize {
        (self.ends).partition_point(|end| (end.time, end.job as usize) < (holder.end, holder.job))
    }

    pub(crate) fn jobs_on(&self, node: usize) -> impl Iterator<Item = usize> {
        self.holdings[node].jobs()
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
