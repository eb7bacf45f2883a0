//! The hosts of a data centre.

use std::sync::Arc;

use cloud_types::{Bytes, HostId, HostSpec, Mips, SubnetId, VmSpec, require};
use power_model::PowerCurve;
use power_model::catalogue::{self, Server};

use crate::Error;

/// A model of machine: its size and what it draws.
#[derive(Clone, Debug)]
pub struct HostType {
    spec: HostSpec,
    curve: Arc<dyn PowerCurve>,
}

impl HostType {
    /// Machines of size `spec` that draw power by `curve`. The [`Fleet`] gives each its subnet.
    pub fn new(spec: HostSpec, curve: Arc<dyn PowerCurve>) -> Self {
        Self { spec, curve }
    }

    /// A server of the SPECpower catalogue, with a megahertz as one MIPS.
    pub fn of_server(server: &Server) -> Self {
        let memory = Bytes::from_gib(server.memory_gib.into());
        let spec = HostSpec::new(server.cores, Mips(server.mhz.into()), memory);
        Self::new(spec, Arc::new(server.curve))
    }

    /// The size of each machine.
    pub fn spec(&self) -> &HostSpec {
        &self.spec
    }

    /// What each draws when switched on.
    pub fn curve(&self) -> &Arc<dyn PowerCurve> {
        &self.curve
    }

    /// Checks that the type has CPU, memory, a link and a sane draw, as [`Fleet::new`] does.
    ///
    /// # Errors
    ///
    /// With the first that it lacks.
    pub fn validate(&self) -> Result<(), Error> {
        let (spec, cpu) = (self.spec, self.spec.capacity().cpu);
        let sane = spec.cores > 0 && (1e-3..=1e9).contains(&cpu.0);
        require(sane, "a host's total speed", cpu, "0.001 to 1e9 MIPS")?;
        let memory = spec.memory;
        require(memory > Bytes::ZERO, "a host's memory", memory, "above 0")?;
        let link = spec.bandwidth;
        let sane = link.0 >= 1.0 && link.0.is_finite();
        require(sane, "a host's bandwidth", link, "at least 1 bit/s")?;
        for power in [self.curve.idle(), self.curve.peak()] {
            let sane = (0.0..=1e9).contains(&power.0);
            require(sane, "a host's power", power, "0 to 1e9 W")?;
        }
        Ok(())
    }
}

/// Hosts of one or more types, numbered from 0, each in a subnet.
#[derive(Clone, Debug)]
pub struct Fleet {
    types: Vec<HostType>,
    counts: Vec<usize>,
    /// Each host's type and subnet.
    hosts: Vec<(usize, SubnetId)>,
}

impl Fleet {
    /// The most hosts that a fleet may have.
    pub const MAX_HOSTS: usize = 1_000_000;

    /// A fleet with so many hosts of each type, dealt in turn while each type lasts: with two
    /// types, hosts 0, 2, 4, ... are of the first. Each is in the subnet of its type's spec.
    ///
    /// # Errors
    ///
    /// If there is no host or over [`MAX_HOSTS`](Self::MAX_HOSTS), or a type has no CPU, memory
    /// or link.
    pub fn new(groups: impl IntoIterator<Item = (HostType, usize)>) -> Result<Self, Error> {
        let groups = groups.into_iter().filter(|(_, count)| *count > 0);
        let (types, counts): (Vec<HostType>, Vec<usize>) = groups.unzip();
        let total = counts.iter().copied().fold(0, usize::saturating_add);
        let sane = (1..=Self::MAX_HOSTS).contains(&total);
        require(sane, "the number of hosts", total, "1 to 1,000,000")?;
        types.iter().try_for_each(HostType::validate)?;

        let mut turns: Vec<(usize, usize)> = (counts.iter().enumerate())
            .flat_map(|(kind, &count)| (0..count).map(move |turn| (turn, kind)))
            .collect();
        turns.sort_unstable();
        let hosts = (turns.into_iter())
            .map(|(_, kind)| (kind, types[kind].spec.subnet))
            .collect();
        Ok(Self {
            types,
            counts,
            hosts,
        })
    }

    /// As [`new`](Self::new), with `hosts` hosts shared among the types in proportion to their
    /// counts. What does not divide goes to the earlier types.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn scaled(
        groups: impl IntoIterator<Item = (HostType, usize)>,
        hosts: usize,
    ) -> Result<Self, Error> {
        let groups: Vec<_> = groups.into_iter().collect();
        let whole: u128 = groups.iter().map(|(_, count)| *count as u128).sum();
        let (mut part, mut given) = (0, 0);
        Self::new(groups.into_iter().map(|(kind, count)| {
            part += count as u128;
            let due = part.saturating_mul(hosts as u128).div_ceil(whole.max(1)) as usize;
            (kind, due - std::mem::replace(&mut given, due))
        }))
    }

    /// A fleet whose hosts are, in order, of the `types` at the positions in `hosts`.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), or if a position is not that of a type.
    pub fn in_order(types: Vec<HostType>, hosts: &[usize]) -> Result<Self, Error> {
        let mut counts = vec![0; types.len()];
        for &kind in hosts {
            require(kind < types.len(), "a host's type", kind, "among the types")?;
            counts[kind] += 1;
        }
        // Types with no host are left out.
        let kept = counts.iter().scan(0, |next, &count| {
            Some(std::mem::replace(next, *next + usize::from(count > 0)))
        });
        let kept: Vec<usize> = kept.collect();
        let mut fleet = Self::new(types.into_iter().zip(counts))?;
        let host = |&kind: &usize| (kept[kind], fleet.types[kept[kind]].spec.subnet);
        fleet.hosts = hosts.iter().map(host).collect();
        Ok(fleet)
    }

    /// The fleet of CloudSim's PlanetLab experiment: HP ProLiant ML110 G4 and G5 in turn, each
    /// with two cores and 4 GiB.
    ///
    /// # Errors
    ///
    /// If `hosts` is 0 or over [`MAX_HOSTS`](Self::MAX_HOSTS).
    pub fn planetlab(hosts: usize) -> Result<Self, Error> {
        let model = |name| {
            HostType::of_server(catalogue::find(name).expect("CloudSim's hosts are catalogued"))
        };
        Self::scaled(
            [(model("hp-ml110-g4"), 1), (model("hp-ml110-g5"), 1)],
            hosts,
        )
    }

    /// Cuts the fleet into subnets of `size` consecutive hosts. A size of 0 counts as 1.
    pub fn with_subnets_of(mut self, size: usize) -> Self {
        for (index, (_, subnet)) in self.hosts.iter_mut().enumerate() {
            *subnet = SubnetId::from_index(index / size.max(1));
        }
        self
    }

    /// The number of hosts.
    pub fn host_count(&self) -> usize {
        self.hosts.len()
    }

    /// Every host's id, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = HostId> + use<> {
        (0..self.hosts.len()).map(HostId::from_index)
    }

    /// The types that have at least one host.
    pub fn types(&self) -> &[HostType] {
        &self.types
    }

    /// The position of the type of `host` in [`types`](Self::types).
    pub fn type_index(&self, host: HostId) -> usize {
        self.hosts[host.index()].0
    }

    /// The size and subnet of `host`.
    pub fn spec(&self, host: HostId) -> HostSpec {
        let (kind, subnet) = self.hosts[host.index()];
        self.types[kind].spec.with_subnet(subnet)
    }

    /// The power curve of `host`.
    pub fn curve(&self, host: HostId) -> &Arc<dyn PowerCurve> {
        &self.types[self.type_index(host)].curve
    }

    /// How many hosts could hold `vm` if they were empty.
    pub fn hosts_that_hold(&self, vm: &VmSpec) -> usize {
        (self.types.iter().zip(&self.counts))
            .filter(|(kind, _)| kind.spec.can_hold(vm))
            .map(|(_, count)| count)
            .sum()
    }

    /// Why no host could hold `vm`, as in "no host has over 4 GiB of memory". `None` if one could.
    pub fn misfit(&self, vm: &VmSpec) -> Option<String> {
        if self.hosts_that_hold(vm) > 0 {
            return None;
        }
        let specs = || self.types.iter().map(HostType::spec);
        let cores = specs().map(|host| host.cores).max()?;
        let speed = Mips(specs().map(|host| host.core_speed.0).fold(0.0, f64::max));
        let memory = specs().map(|host| host.memory).max()?;
        let disk = specs().map(|host| host.disk).max()?;
        let lacks = [
            (vm.cores > cores).then(|| format!("over {cores} cores")),
            (vm.core_speed > speed).then(|| format!("a core speed over {speed}")),
            (vm.memory > memory).then(|| format!("over {memory} of memory")),
            (vm.disk > disk).then(|| format!("over {disk} of disk")),
        ];
        let lacks: Vec<String> = lacks.into_iter().flatten().collect();
        if !lacks.is_empty() {
            return Some(format!("no host has {}", lacks.join(" or ")));
        }
        let at_once = [
            ("cores", specs().any(|host| vm.cores > host.cores)),
            (
                "core speed",
                specs().any(|host| vm.core_speed > host.core_speed),
            ),
            ("memory", specs().any(|host| vm.memory > host.memory)),
            ("disk", specs().any(|host| vm.disk > host.disk)),
        ];
        let names = at_once
            .iter()
            .filter(|(_, lacks)| *lacks)
            .map(|(name, _)| *name);
        let names: Vec<&str> = names.collect();
        Some(format!("no one host has the {}", names.join(" and the ")))
    }
}
