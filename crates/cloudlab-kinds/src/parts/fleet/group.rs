//! One group of like hosts.

use std::mem::take;
use std::sync::Arc;

use cloud_types::{Bandwidth, Bytes, HostSpec, Mips, SubnetId};
use cloudlab_core::{Context, Error, unknown};
use datacenter_sim::HostType;
use itertools::Itertools;
use power_model::{PowerCurve, catalogue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Like hosts. Name a `server`, or give `cores`, `core_speed`, `memory` and `power`; any of
/// those overrides the server's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FleetGroup")]
pub(crate) struct HostGroup {
    /// What they are called. With a `count` above 1, the hosts are `name-1`, `name-2` and so on.
    pub(crate) name: Option<String>,
    /// How many there are.
    #[serde(default = "one")]
    pub(crate) count: usize,
    /// In `cloud`, the equal slots of each host. A VM or a backup takes one. By default one a core.
    pub(crate) vms_per_host: Option<u32>,
    /// In `cloud` and `lease`, what a VM on one costs: by the hour, or as `economy.billing` says.
    pub(crate) price: Option<f64>,
    /// A server of the SPECpower catalogue, such as `hp-ml110-g5`.
    pub(crate) server: Option<String>,
    /// The cores of each host.
    pub(crate) cores: Option<u32>,
    /// The speed of each core.
    pub(crate) core_speed: Option<Mips>,
    /// The memory of each host.
    pub(crate) memory: Option<Bytes>,
    /// The disk of each host. By default 1 TiB.
    pub(crate) disk: Option<Bytes>,
    /// The network link of each host. By default 1 Gbit/s.
    pub(crate) bandwidth: Option<Bandwidth>,
    /// A power curve and its parameters, such as `linear:idle=90 W:peak=250 W`.
    pub(crate) power: Option<String>,
    /// The subnet that they are in. By default 0.
    pub(crate) subnet: Option<u32>,
    /// In `supply`, the name or number of the rack that they are in.
    pub(crate) rack: Option<RackName>,
    /// In `allocate`, the NUMA nodes that share each host's cores and memory. By default 1.
    pub(crate) numa_nodes: Option<u32>,
    /// In `allocate`, the GPUs of each host.
    pub(crate) gpus: Option<u32>,
    /// In `allocate`, the model of those GPUs.
    pub(crate) gpu_model: Option<String>,
    /// In `allocate`, the power curve of each GPU, which is added to `power`.
    pub(crate) gpu_power: Option<String>,
    /// The cluster that its hosts are in. A VM that starts from today's placement stays in its own.
    pub(crate) cluster: Option<String>,
    /// The name of each host, where a table lists them.
    #[serde(skip)]
    pub(super) listed: Vec<String>,
    /// The node type of each host, where a table lists them. It is empty for a host with none.
    #[serde(skip)]
    pub(super) listed_types: Vec<String>,
    /// The rack of each host, where a table lists them. It is empty for a host with none.
    #[serde(skip)]
    pub(super) listed_racks: Vec<String>,
    /// The same for clusters.
    #[serde(skip)]
    pub(super) listed_clusters: Vec<String>,
}

/// A rack's name or number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a rack's name or number")]
pub(crate) enum RackName {
    Number(u64),
    Name(String),
}

fn one() -> usize {
    1
}

/// In each method, `key` is where the group was written, such as `fleet[2]`.
impl HostGroup {
    /// So many of a server of the catalogue.
    pub(crate) fn of_server(server: &str, count: usize) -> Self {
        Self {
            count,
            server: Some(server.to_owned()),
            ..Self::default()
        }
    }

    /// So many hosts that have only a size.
    pub(crate) fn of_size(cores: u32, memory: Bytes, count: usize) -> Self {
        Self {
            count,
            cores: Some(cores),
            memory: Some(memory),
            ..Self::default()
        }
    }

    pub(crate) fn is_named(&self) -> bool {
        self.name.is_some() || self.listed.iter().any(|name| !name.is_empty())
    }

    /// The name of each host, which is empty if it has none.
    pub(crate) fn host_names(&self) -> impl Iterator<Item = String> {
        (0..self.count).map(|host| match &self.name {
            Some(name) if self.count > 1 => format!("{name}-{}", host + 1),
            Some(name) => name.clone(),
            None => self.listed.get(host).cloned().unwrap_or_default(),
        })
    }

    /// The rack of each host, which is empty if it has none. A table's racks keep their shares of
    /// a group that has been scaled.
    pub(super) fn host_racks(&self) -> impl Iterator<Item = String> {
        (0..self.count).map(|host| match &self.rack {
            Some(RackName::Number(number)) => number.to_string(),
            Some(RackName::Name(name)) => name.trim().to_owned(),
            None => {
                let row = host * self.listed_racks.len() / self.count;
                self.listed_racks.get(row).cloned().unwrap_or_default()
            }
        })
    }

    /// The cluster of each host, which is empty for one in none.
    pub(crate) fn host_clusters(&self) -> impl Iterator<Item = String> {
        (0..self.count).map(|host| {
            let listed = self
                .listed_clusters
                .get(host * self.listed_clusters.len() / self.count);
            (self.cluster.as_ref().or(listed))
                .map_or_else(String::new, |name| name.trim().to_owned())
        })
    }

    /// What a reservation calls these hosts, if they are all of one type.
    pub(crate) fn node_type(&self) -> Option<&str> {
        let listed = self.listed_types.iter().all_equal_value().ok();
        (listed.or(self.name.as_ref()).map(String::as_str)).filter(|name| !name.is_empty())
    }

    /// The same hosts, in a group for each node type.
    pub(super) fn split_by_node_type(mut self) -> Vec<Self> {
        let (names, types) = (take(&mut self.listed), take(&mut self.listed_types));
        if types.is_empty() {
            return vec![self];
        }
        let mut names = types.iter().zip(names).into_group_map();
        let part = |node_type: &String| {
            let listed = names.remove(node_type).unwrap_or_default();
            Self {
                count: listed.len(),
                listed_types: vec![node_type.clone(); listed.len()],
                listed,
                ..self.clone()
            }
        };
        types.iter().unique().map(part).collect()
    }

    pub(crate) fn cores(&self, key: &str) -> Result<u32, Error> {
        let server = self.server(key)?.map(|server| server.spec().cores);
        self.cores.or(server).ok_or_else(|| missing(key, "cores"))
    }

    pub(super) fn spec(&self, key: &str) -> Result<HostSpec, Error> {
        let base = self.server(key)?.map(|server| *server.spec());
        let mut spec = HostSpec::new(
            self.cores(key)?,
            (self.core_speed.or(base.map(|b| b.core_speed))).unwrap_or(Mips::ZERO),
            (self.memory.or(base.map(|b| b.memory))).ok_or_else(|| missing(key, "memory"))?,
        );
        spec.disk = self.disk.unwrap_or(spec.disk);
        spec.bandwidth = self.bandwidth.unwrap_or(spec.bandwidth);
        spec.subnet = self.subnet.map_or(spec.subnet, SubnetId);
        Ok(spec)
    }

    pub(super) fn curve(
        &self,
        context: &Context,
        key: &str,
    ) -> Result<Option<Arc<dyn PowerCurve>>, Error> {
        let Some(text) = &self.power else {
            return Ok(self.server(key)?.map(|server| server.curve().clone()));
        };
        let curve = context.build(&format!("{key}.power"), text, |choice| {
            choice.build::<dyn PowerCurve>(choice.name())
        });
        Ok(Some(curve?.into()))
    }

    pub(crate) fn host_type(&self, context: &Context, key: &str) -> Result<HostType, Error> {
        if self.cores.is_some() && self.core_speed.is_none() && self.server.is_none() {
            return Err(missing(key, "core_speed"));
        }
        let spec = self.spec(key)?;
        let curve = self
            .curve(context, key)?
            .ok_or_else(|| missing(key, "power"))?;
        let kind = HostType::new(spec, curve);
        kind.validate()
            .map_err(|error| Error::setting(key, error))?;
        Ok(kind)
    }

    fn server(&self, key: &str) -> Result<Option<HostType>, Error> {
        let find = |name: &String| {
            let names = catalogue::SERVERS.iter().map(|server| server.name);
            let unknown =
                |_| Error::setting(format!("{key}.server"), unknown("server", name, names));
            catalogue::find(name)
                .map(HostType::of_server)
                .map_err(unknown)
        };
        self.server.as_ref().map(find).transpose()
    }
}

fn missing(key: &str, what: &str) -> Error {
    Error::setting(key, format!("give `{what}`, or name a `server`"))
}
