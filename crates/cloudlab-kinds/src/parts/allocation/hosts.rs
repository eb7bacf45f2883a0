//! Hosts with NUMA nodes and GPUs: from a list, from the fleet, or all alike.

use std::path::Path;
use std::sync::Arc;

use cloud_types::{Bytes, Watts};
use cloudlab_core::{Context, Error};
use power_model::{Formula, PowerCurve, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_allocation::{Amount, Host, Node, read};

use crate::parts::checks::out_of_range;
use crate::parts::fleet::{HostGroup, Hosts};

const MAX_HOSTS: usize = 1_000_000;
/// What a host that nobody has described draws for each core, idle and at full load.
const WATTS_PER_CORE: (f64, f64) = (2.5, 10.0);
const WATTS_PER_GPU: (f64, f64) = (50.0, 300.0);

/// The hosts of a run.
pub(crate) struct HostList {
    pub(crate) hosts: Vec<Host>,
    pub(crate) notes: Vec<String>,
}

/// One of `hosts` like hosts. The two curves also serve the hosts of a list or fleet that have none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "LikeHost")]
pub(crate) struct HostKeys {
    /// Its cores. By default 64, or those that studies of the trace use.
    cores: Option<u32>,
    /// Its memory.
    memory: Option<Bytes>,
    /// The NUMA nodes that share those evenly.
    numa_nodes: Option<u32>,
    /// Its GPUs.
    gpus: Option<u32>,
    /// Their model, for requests that name the models they accept.
    gpu_model: Option<String>,
    /// Its power curve, such as `linear:idle=90 W:peak=250 W`. By default from 2.5 W to 10 W a core.
    power: Option<String>,
    /// That of each GPU, which is added. By default from 50 W to 300 W.
    gpu_power: Option<String>,
}

impl HostKeys {
    /// The `usual` node, with the keys that are given.
    pub(crate) fn node(&self, usual: &Node) -> Result<Node, Error> {
        if self.cores == Some(0) {
            return Err(out_of_range("host.cores", 0, "at least 1"));
        }
        let cpu_milli = self
            .cores
            .map_or(usual.cpu_milli, |cores| 1000 * u64::from(cores));
        let node = Node::new(cpu_milli, self.memory.map_or(usual.memory_mib, mebibytes));
        let model = (self.gpu_model.as_deref()).or(usual.gpus.first().map(|model| &**model));
        let numa_nodes = self.numa_nodes.unwrap_or(usual.numa_nodes);
        equip(
            node,
            "host",
            numa_nodes,
            self.gpus.unwrap_or(usual.gpus.len() as u32),
            model,
        )
    }

    /// So many hosts of this `node`, with a note of what was assumed.
    pub(crate) fn alike(
        &self,
        context: &Context,
        count: usize,
        node: &Node,
    ) -> Result<HostList, Error> {
        if !(1..=MAX_HOSTS).contains(&count) {
            return Err(out_of_range("hosts", count, "from 1 to 1,000,000"));
        }
        let line = |(idle, peak): (f64, f64), times: f64| -> Arc<dyn PowerCurve> {
            let line = Formula::new(Shape::Linear, Watts(idle * times), Watts(peak * times));
            Arc::new(line.expect("it rises"))
        };
        let (cores, gpus) = (node.cpu_milli as f64 / 1000.0, node.gpus.len());
        let (power, gpu_power) = self.curves(context)?;
        let power = power.unwrap_or_else(|| line(WATTS_PER_CORE, cores));
        let gpu_power = gpu_power.unwrap_or_else(|| line(WATTS_PER_GPU, 1.0));
        let range = |curve: &dyn PowerCurve| format!("{} to {}", curve.idle(), curve.peak());
        let parts = [
            Some(format!(
                "{cores} cores and {}",
                Bytes::from_mib(node.memory_mib)
            )),
            (node.numa_nodes > 1).then(|| format!(" on {} NUMA nodes", node.numa_nodes)),
            Some(format!(", and draws {}", range(&*power))),
            (gpus > 0).then(|| format!(", with {gpus} GPUs of {} more each", range(&*gpu_power))),
        ];
        let described = String::from_iter(parts.into_iter().flatten());
        let mut hosts = Host::alike(count, node);
        for host in &mut hosts {
            (host.power, host.gpu_power) = (Some(power.clone()), Some(gpu_power.clone()));
        }
        let notes = vec![format!(
            "Each host has {described}. The keys under [host] change that."
        )];
        Ok(HostList { hosts, notes })
    }

    /// Gives the curves to the hosts of a `source` that lack them.
    pub(crate) fn complete(
        &self,
        context: &Context,
        mut list: HostList,
        source: &str,
    ) -> Result<HostList, Error> {
        let sizes = Self {
            power: None,
            gpu_power: None,
            ..self.clone()
        };
        if sizes != Self::default() {
            let cause = format!(
                "`{source}` gives the hosts' sizes, so only `power` and `gpu_power` can be set here"
            );
            return Err(Error::setting("host", cause));
        }
        let (power, gpu_power) = self.curves(context)?;
        let lacks_gpu_power = |host: &Host| host.gpu_power.is_none() && !host.node.gpus.is_empty();
        let needless = [
            (
                "host.power",
                power.is_some() && list.hosts.iter().all(|host| host.power.is_some()),
            ),
            (
                "host.gpu_power",
                gpu_power.is_some() && !list.hosts.iter().any(lacks_gpu_power),
            ),
        ];
        if let Some((key, _)) = needless.into_iter().find(|&(_, is)| is) {
            return Err(Error::setting(
                key,
                format!("no host of `{source}` lacks this curve"),
            ));
        }
        for host in &mut list.hosts {
            host.power = host.power.take().or_else(|| power.clone());
            host.gpu_power = host.gpu_power.take().or_else(|| gpu_power.clone());
        }
        if list
            .hosts
            .iter()
            .any(|host| host.power.is_some() && lacks_gpu_power(host))
        {
            let note =
                "GPUs that have no power curve add nothing to their host's; set host.gpu_power.";
            list.notes.push(note.to_owned());
        }
        Ok(list)
    }

    fn curves(&self, context: &Context) -> Result<(Curve, Curve), Error> {
        Ok((
            curve(context, "host.power", self.power.as_deref())?,
            curve(context, "host.gpu_power", self.gpu_power.as_deref())?,
        ))
    }
}

type Curve = Option<Arc<dyn PowerCurve>>;

fn curve(context: &Context, key: &str, text: Option<&str>) -> Result<Curve, Error> {
    let build = |text| {
        context.build(key, text, |choice| {
            choice.build::<dyn PowerCurve>(choice.name())
        })
    };
    Ok(text.map(build).transpose()?.map(Arc::from))
}

fn mebibytes(memory: Bytes) -> u64 {
    memory.0 >> 20
}

/// Gives NUMA nodes and GPUs to a node that is described under `table`.
fn equip(
    node: Node,
    table: &str,
    numa_nodes: u32,
    gpus: u32,
    model: Option<&str>,
) -> Result<Node, Error> {
    if !(1..=64).contains(&numa_nodes) {
        return Err(out_of_range(
            format!("{table}.numa_nodes"),
            numa_nodes,
            "from 1 to 64",
        ));
    }
    if gpus > 64 {
        return Err(out_of_range(format!("{table}.gpus"), gpus, "at most 64"));
    }
    Ok(node
        .with_numa_nodes(numa_nodes)
        .with_gpus(gpus as usize, model.unwrap_or_default()))
}

/// A tenth more hosts of this `node` than a `demand` would fill.
pub(crate) fn enough_for(demand: Amount, node: &Node) -> usize {
    let has = node.capacity();
    let shares = [
        (demand.cpu_milli, has.cpu_milli),
        (demand.memory_mib, has.memory_mib),
        (demand.gpu_milli, has.gpu_milli),
    ];
    let filled = shares.into_iter().filter(|&(_, has)| has > 0);
    let filled = filled
        .map(|(asked, has)| asked as f64 / has as f64)
        .fold(0.0, f64::max);
    ((1.1 * filled).ceil() as usize).clamp(1, MAX_HOSTS)
}

impl HostList {
    /// Alibaba's nodes, or a plain table.
    pub(crate) fn read(context: &Context, path: &Path) -> Result<Self, Error> {
        let list =
            context.read_table(path, "hosts", |input, options| read::hosts(input, options))?;
        let (mut hosts, notes) = (list.hosts.clone(), list.notes.clone());
        for (range, name) in &list.named_curves {
            let power = curve(context, "host_list", Some(name))?;
            hosts[range.clone()]
                .iter_mut()
                .for_each(|host| host.power.clone_from(&power));
        }
        Ok(Self { hosts, notes })
    }

    /// The hosts of each group in turn.
    pub(crate) fn of_fleet(context: &Context, fleet: &Hosts) -> Result<Self, Error> {
        let mut hosts = Vec::with_capacity(fleet.count()?);
        let mut kinds = fleet.specs()?.into_iter().zip(fleet.curves(context)?);
        fleet.each(|group: &HostGroup, key| {
            let (spec, power) = kinds.next().expect("there is one for each group");
            if spec.cores == 0 {
                return Err(out_of_range(format!("{key}.cores"), 0, "at least 1"));
            }
            let node = Node::new(1000 * u64::from(spec.cores), mebibytes(spec.memory));
            let (numa_nodes, gpus) = (group.numa_nodes.unwrap_or(1), group.gpus.unwrap_or(0));
            let mut host = Host::new(
                "",
                equip(node, key, numa_nodes, gpus, group.gpu_model.as_deref())?,
            );
            (host.power, host.core_speed) = (power, Some(spec.core_speed));
            host.gpu_power = curve(
                context,
                &format!("{key}.gpu_power"),
                group.gpu_power.as_deref(),
            )?;
            for name in group.host_names() {
                host.name = if name.is_empty() {
                    format!("host-{}", hosts.len())
                } else {
                    name
                };
                hosts.push(host.clone());
            }
            Ok(())
        })?;
        let notes = fleet.notes.clone();
        Ok(Self { hosts, notes })
    }
}
