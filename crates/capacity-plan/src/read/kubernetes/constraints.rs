//! Rules between pods, as groups and allowed hosts.
//!
//! A rule over single nodes becomes groups. One over zones or racks keeps each of its pods where it
//! is in that topology, which is stricter than the scheduler but never breaks the rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::objects::{Object, PodTerm};
use super::requests::is_sidecar;
use super::selectors::admits;
use crate::read::error::{ReadError, counted, some_of};

const HOSTNAME: &str = "kubernetes.io/hostname";
/// The most memberships of groups, which grow as a product where a rule is one-sided.
const MAX_MEMBERSHIPS: usize = 2_000_000;

/// A pod that runs or waits to, and what binds it.
pub(super) struct Pod<'a> {
    pub object: &'a Object,
    pub node: Option<usize>,
    pub allowed: Arc<[usize]>,
    pub anti_affinity: Vec<String>,
    pub affinity: Vec<String>,
}

pub(super) struct Constraints<'a> {
    nodes: &'a [Object],
    pub pods: Vec<Pod<'a>>,
    /// Each list of allowed nodes, held once.
    lists: BTreeSet<Arc<[usize]>>,
    memberships: usize,
    kept_in_zone: BTreeSet<usize>,
    spread_over_nodes: Vec<usize>,
}

impl<'a> Constraints<'a> {
    /// `pods` come with the position of their node, if they have one.
    pub(super) fn new(
        nodes: &'a [Object],
        pods: impl Iterator<Item = (&'a Object, Option<usize>)>,
    ) -> Result<Self, ReadError> {
        let mut all = Self {
            nodes,
            pods: Vec::new(),
            lists: BTreeSet::new(),
            memberships: 0,
            kept_in_zone: BTreeSet::new(),
            spread_over_nodes: Vec::new(),
        };
        let mut known = BTreeMap::new();
        for (object, node) in pods {
            let spec = &object.spec;
            let key = (
                &spec.node_selector,
                &spec.affinity.node_affinity.required,
                &spec.tolerations,
            );
            let admitting = || nodes.iter().positions(|node| admits(node, spec)).collect();
            let allowed = Arc::clone(known.entry(key).or_insert_with(admitting));
            all.pods.push(Pod {
                object,
                node,
                allowed,
                anti_affinity: Vec::new(),
                affinity: Vec::new(),
            });
        }
        all.part_ports();
        for (term, owners) in all.terms(|pod| &pod.spec.affinity.pod_anti_affinity.required) {
            all.keep_apart(&term, &owners)?;
        }
        for (term, owners) in all.terms(|pod| &pod.spec.affinity.pod_affinity.required) {
            all.keep_together(&term, &owners);
        }
        all.keep_spread();
        all.allow_own_nodes();
        Ok(all)
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let named = |pods: &mut dyn Iterator<Item = &usize>| {
            some_of(pods.map(|&pod| self.pods[pod].object.full_name()))
        };
        let zones = (!self.kept_in_zone.is_empty()).then(|| {
            format!(
                "Rules over zones are kept by holding {} in one zone each, also after a failure: {}.",
                counted(self.kept_in_zone.len(), "pod"),
                named(&mut self.kept_in_zone.iter())
            )
        });
        let spread = (!self.spread_over_nodes.is_empty()).then(|| {
            format!(
                "A required spread over nodes is not planned for; `--apart` or `--pin` can stand in \
                 for it. It binds {}.",
                named(&mut self.spread_over_nodes.iter())
            )
        });
        zones.into_iter().chain(spread).collect()
    }

    /// Each distinct term, with the pods that have it.
    fn terms(&self, of: impl Fn(&Object) -> &[PodTerm]) -> BTreeMap<PodTerm, BTreeSet<usize>> {
        let mut terms: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
        for (position, pod) in self.pods.iter().enumerate() {
            for term in of(pod.object) {
                let owners = terms.entry(term.of(pod.object)).or_default();
                owners.insert(position);
            }
        }
        terms
    }

    fn matching(&self, term: &PodTerm) -> BTreeSet<usize> {
        (self.pods.iter().positions(|pod| term.matches(pod.object))).collect()
    }

    fn is_daemon(&self, pod: usize) -> bool {
        self.pods[pod].object.is_daemon()
    }

    fn zone(&self, node: usize, key: &str) -> Option<&'a String> {
        self.nodes[node].metadata.labels.get(key)
    }

    fn zone_of(&self, pod: usize, key: &str) -> Option<&'a String> {
        self.zone(self.pods[pod].node?, key)
    }

    fn restrict(&mut self, pod: usize, keep: impl Fn(&Self, usize) -> bool) {
        let allowed = self.pods[pod].allowed.iter().copied();
        let allowed = allowed.filter(|&node| keep(self, node)).collect();
        self.allow(pod, allowed);
    }

    fn allow(&mut self, pod: usize, nodes: Arc<[usize]>) {
        self.lists.insert(Arc::clone(&nodes));
        self.pods[pod].allowed = self.lists.get(&nodes).map_or(nodes.clone(), Arc::clone);
    }

    fn hold_in(&mut self, pod: usize, key: &str, zone: Option<&String>) {
        if !self.is_daemon(pod) {
            self.restrict(pod, |all, node| all.zone(node, key) == zone);
            self.kept_in_zone.insert(pod);
        }
    }

    /// Keeps `pods` off the nodes of those `others` that are daemons, which no group binds.
    fn avoid_daemons(&mut self, pods: &BTreeSet<usize>, others: &BTreeSet<usize>) {
        let daemons = others.iter().filter(|&&other| self.is_daemon(other));
        let taken: BTreeSet<usize> = daemons.filter_map(|&pod| self.pods[pod].node).collect();
        for &pod in pods.iter().filter(|_| !taken.is_empty()) {
            if !self.is_daemon(pod) {
                self.restrict(pod, |_, node| !taken.contains(&node));
            }
        }
    }

    fn group_apart(&mut self, name: &str, pods: &[usize]) {
        for &pod in pods.iter().filter(|_| pods.len() > 1) {
            self.pods[pod].anti_affinity.push(name.to_owned());
        }
        self.memberships += pods.len();
    }

    /// Two pods cannot listen on one port of a node.
    fn part_ports(&mut self) {
        let mut users: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
        for (position, pod) in self.pods.iter().enumerate() {
            let spec = &pod.object.spec;
            let sidecars = spec.init_containers.iter().filter(|each| is_sidecar(each));
            let ports = (spec.containers.iter().chain(sidecars)).flat_map(|each| &each.ports);
            for port in ports.filter(|port| port.host_port > 0) {
                let protocol = port.protocol.as_deref().unwrap_or("TCP");
                let name = format!("port {}/{protocol}", port.host_port);
                users.entry(name).or_default().insert(position);
            }
        }
        for (name, pods) in users {
            self.avoid_daemons(&pods, &pods);
            let free = pods.into_iter().filter(|&pod| !self.is_daemon(pod));
            self.group_apart(&name, &free.collect_vec());
        }
    }

    /// No owner of the term may be beside a pod that it matches.
    fn keep_apart(&mut self, term: &PodTerm, owners: &BTreeSet<usize>) -> Result<(), ReadError> {
        let matched = self.matching(term);
        if term.topology_key != HOSTNAME {
            self.keep_zones_apart(&term.topology_key, owners, &matched);
            return Ok(());
        }
        self.avoid_daemons(owners, &matched);
        self.avoid_daemons(&matched, owners);
        let free = |pods: &mut dyn Iterator<Item = &usize>| {
            (pods.copied().filter(|&pod| !self.is_daemon(pod))).collect_vec()
        };
        let both = free(&mut owners.intersection(&matched));
        let only_owners = free(&mut owners.difference(&matched));
        let only_matched = free(&mut matched.difference(owners));
        let pairs = only_owners.len() * only_matched.len();
        let others = only_owners.len() + only_matched.len();
        if self.memberships + 2 * pairs + others * (both.len() + 1) > MAX_MEMBERSHIPS {
            return Err(ReadError::new(format!(
                "the anti-affinity to `{term}` parts too many pairs of pods; the limit is a million"
            )));
        }
        self.group_apart(&term.to_string(), &both);
        let name = |all: &Self, pod: usize| all.pods[pod].object.full_name();
        for &pod in only_owners.iter().chain(&only_matched) {
            let group = format!("{term} and {}", name(self, pod));
            self.group_apart(&group, &[&both[..], &[pod]].concat());
        }
        for (&owner, &other) in only_owners.iter().cartesian_product(&only_matched) {
            let group = format!("{} and {}", name(self, owner), name(self, other));
            self.group_apart(&group, &[owner, other]);
        }
        Ok(())
    }

    /// A pod with no node takes the first zone that holds none of its opposites.
    fn keep_zones_apart(&mut self, key: &str, owners: &BTreeSet<usize>, matched: &BTreeSet<usize>) {
        let sides = [owners, matched];
        let zones = |pods: &BTreeSet<usize>| -> BTreeSet<_> {
            (pods.iter().filter_map(|&pod| self.zone_of(pod, key))).collect()
        };
        let mut taken = sides.map(zones);
        for &pod in owners.union(matched).filter(|_| !matched.is_empty()) {
            let own_sides = (0..2).filter(|&side| sides[side].contains(&pod));
            let is_free = |zone: &Option<&String>| {
                let mut opposite = own_sides.clone().map(|side| &taken[1 - side]);
                zone.is_none_or(|zone| opposite.all(|taken| !taken.contains(zone)))
            };
            let mut zones = (self.pods[pod].allowed.iter()).map(|&node| self.zone(node, key));
            let zone = match self.pods[pod].node {
                Some(node) => Some(self.zone(node, key)),
                None => zones.find(is_free),
            };
            match zone {
                Some(zone) => self.hold_in(pod, key, zone),
                None => self.restrict(pod, |_, _| false),
            }
            own_sides.for_each(|side| taken[side].extend(zone.flatten()));
        }
    }

    /// Each owner of the term stays with a pod that it matches: one beside it, if there is any.
    fn keep_together(&mut self, term: &PodTerm, owners: &BTreeSet<usize>) {
        let (key, matched) = (&term.topology_key, self.matching(term));
        let domain = |all: &Self, pod: usize| match key.as_str() {
            HOSTNAME => all.pods[pod]
                .node
                .map(|node| &all.nodes[node].metadata.name),
            _ => all.zone_of(pod, key),
        };
        let daemons = matched.iter().filter(|&&pod| self.is_daemon(pod));
        let served: BTreeSet<usize> = daemons.filter_map(|&pod| self.pods[pod].node).collect();
        // Reversed, so that the first pod of each domain is the one kept.
        let anchors = matched.iter().rev().map(|&pod| (domain(self, pod), pod));
        let anchors: BTreeMap<_, usize> = anchors.collect();
        let any_anchor = anchors.values().next_back().copied();
        for &pod in owners {
            let (node, is_placed) = (self.pods[pod].node, self.pods[pod].node.is_some());
            let anchor = match is_placed {
                true => anchors.get(&domain(self, pod)).copied(),
                false => any_anchor,
            };
            match anchor {
                _ if self.is_daemon(pod) => {}
                _ if key == HOSTNAME
                    && !served.is_empty()
                    && node.is_none_or(|node| served.contains(&node)) =>
                {
                    self.restrict(pod, |_, node| served.contains(&node));
                }
                Some(anchor) if key != HOSTNAME && self.pods[anchor].node.is_some() => {
                    let zone = self.zone_of(anchor, key);
                    self.hold_in(pod, key, zone);
                    self.hold_in(anchor, key, zone);
                }
                Some(anchor) if anchor != pod => {
                    let group = format!("beside {}", self.pods[anchor].object.full_name());
                    for member in [pod, anchor] {
                        if !self.pods[member].affinity.contains(&group) {
                            self.pods[member].affinity.push(group.clone());
                        }
                    }
                }
                Some(_) => {}
                // Its partner has gone, so it could not be scheduled anywhere.
                None if matched.is_empty() => self.restrict(pod, |_, _| false),
                None => {
                    let is_served = |all: &Self, node: usize| match key.as_str() {
                        HOSTNAME => served.contains(&node),
                        _ => anchors.contains_key(&all.zone(node, key)),
                    };
                    self.restrict(pod, is_served);
                }
            }
        }
    }

    fn keep_spread(&mut self) {
        for pod in 0..self.pods.len() {
            let (object, node) = (self.pods[pod].object, self.pods[pod].node);
            let spreads = object.spec.topology_spread_constraints.iter();
            for spread in spreads.filter(|spread| spread.when_unsatisfiable == "DoNotSchedule") {
                match (spread.topology_key.as_str(), node) {
                    (HOSTNAME, _) => self.spread_over_nodes.push(pod),
                    (key, Some(node)) => self.hold_in(pod, key, self.zone(node, key)),
                    (key, None) => self.restrict(pod, |all, node| all.zone(node, key).is_some()),
                }
            }
        }
    }

    /// These rules are checked only when a pod is scheduled, so each may stay where it is.
    fn allow_own_nodes(&mut self) {
        for pod in 0..self.pods.len() {
            let Pod { node, allowed, .. } = &self.pods[pod];
            if let Some(own) = node.filter(|own| allowed.binary_search(own).is_err()) {
                let nodes = allowed.iter().copied().merge([own]).collect();
                self.allow(pod, nodes);
            }
        }
    }
}
