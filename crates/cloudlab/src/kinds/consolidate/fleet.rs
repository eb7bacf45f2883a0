//! Hosts, their power curves and VM sizes, as scenarios describe them.

use cloud_types::{Bandwidth, Bytes, HostSpec, Mips, SubnetId, VmSpec, Watts};
use datacenter_sim::{Fleet, HostType};
use power_model::{DEFAULT_IDLE_SHARE, Formula, PowerCurve, Shape, Table, catalogue};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::unknown;
use crate::{Context, Error, Registry, Role};

impl Role for dyn PowerCurve {
    const NAME: &str = "power curve";
    const USED_BY: &[&str] = &["consolidate", "supply", "cloud"];
}

/// Like hosts. Name a `server`, or give `cores`, `core_speed`, `memory` and `power`; any of
/// those overrides the server's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "FleetGroup")]
pub(crate) struct HostGroup {
    /// How many there are.
    pub(crate) count: usize,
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
}

/// The fleet that the setting `key` describes, scaled to `hosts` hosts if that is given.
pub(crate) fn build(
    context: &Context,
    key: &str,
    groups: &[HostGroup],
    hosts: Option<usize>,
) -> Result<Fleet, Error> {
    let kinds = (groups.iter().enumerate())
        .map(|(index, group)| {
            Ok((
                group.to_type(context, &format!("{key}[{index}]"))?,
                group.count,
            ))
        })
        .collect::<Result<Vec<_>, Error>>()?;
    match hosts {
        Some(hosts) if groups.iter().any(|group| group.count > 0) => {
            Fleet::scaled(kinds, hosts).map_err(|error| Error::setting("hosts", error))
        }
        _ => Fleet::new(kinds).map_err(|error| Error::setting(key, error)),
    }
}

impl HostGroup {
    fn to_type(&self, context: &Context, key: &str) -> Result<HostType, Error> {
        let find = |name: &String| {
            let names = catalogue::SERVERS.iter().map(|server| server.name);
            let unknown =
                |_| Error::setting(format!("{key}.server"), unknown("server", name, names));
            catalogue::find(name)
                .map(HostType::of_server)
                .map_err(unknown)
        };
        let server = self.server.as_ref().map(find).transpose()?;
        let base = server.as_ref().map(HostType::spec);
        let missing = |what| Error::setting(key, format!("give `{what}`, or name a `server`"));

        let mut spec = HostSpec::new(
            (self.cores.or(base.map(|b| b.cores))).ok_or_else(|| missing("cores"))?,
            (self.core_speed.or(base.map(|b| b.core_speed)))
                .ok_or_else(|| missing("core_speed"))?,
            (self.memory.or(base.map(|b| b.memory))).ok_or_else(|| missing("memory"))?,
        );
        spec.disk = self.disk.unwrap_or(spec.disk);
        spec.bandwidth = self.bandwidth.unwrap_or(spec.bandwidth);
        spec.subnet = self.subnet.map_or(spec.subnet, SubnetId);
        let curve = match (&self.power, &server) {
            (Some(text), _) => context
                .build(&format!("{key}.power"), text, |choice| {
                    choice.build::<dyn PowerCurve>(choice.name())
                })?
                .into(),
            (None, Some(server)) => server.curve().clone(),
            (None, None) => return Err(missing("power")),
        };
        let kind = HostType::new(spec, curve);
        kind.validate()
            .map_err(|error| Error::setting(key, error))?;
        Ok(kind)
    }
}

pub(super) fn register_curves(registry: &mut Registry) {
    for (name, shape, term) in [
        ("linear", Shape::Linear, "load"),
        ("square", Shape::Square, "the load's square"),
        ("cubic", Shape::Cubic, "the load's cube"),
        ("sqrt", Shape::SquareRoot, "the load's square root"),
    ] {
        let about = format!("Rises with {term}, from idle (60 % of peak) to peak");
        registry.register::<dyn PowerCurve>(name, &about, move |given| {
            let peak: Watts = given
                .optional("peak")?
                .ok_or("give `peak`, the most watts")?;
            let idle = given.get("idle", peak * DEFAULT_IDLE_SHARE)?;
            Ok(Box::new(Formula::new(shape, idle, peak)?))
        });
    }
    let about = "Measured watts at 0 %, 10 %, ... 100 % load, with spaces between";
    registry.register::<dyn PowerCurve>("table", about, |given| {
        let text = given.get("watts", String::new())?;
        let watts: Result<Vec<f64>, _> = text.split_whitespace().map(str::parse).collect();
        let watts = watts.ok().and_then(|watts| watts.try_into().ok());
        let watts = watts.ok_or("give `watts` as eleven numbers with spaces between")?;
        Ok(Box::new(Table::new(watts)?))
    });
}

/// A size of VM.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "VmSize")]
pub(crate) struct VmType {
    /// Its virtual cores.
    #[serde(default = "one")]
    cores: u32,
    /// The speed of each at full use. A host's cores must be at least as fast.
    core_speed: Mips,
    /// Its memory.
    memory: Bytes,
    /// Its disk.
    #[serde(default)]
    disk: Bytes,
}

fn one() -> u32 {
    1
}

impl VmType {
    /// The sizes that the setting `key` lists.
    pub(crate) fn to_specs(types: &[Self], key: &str) -> Result<Vec<VmSpec>, Error> {
        if types.is_empty() {
            return Err(Error::setting(key, "give at least one type of VM"));
        }
        let spec = |(index, kind): (usize, &Self)| {
            if kind.cores == 0 || kind.core_speed <= Mips::ZERO {
                let cause = "a VM needs at least one core, with a speed above 0";
                return Err(Error::setting(format!("{key}[{index}]"), cause));
            }
            Ok(VmSpec::new(kind.cores, kind.core_speed, kind.memory).with_disk(kind.disk))
        };
        types.iter().enumerate().map(spec).collect()
    }
}

impl From<VmSpec> for VmType {
    fn from(spec: VmSpec) -> Self {
        Self {
            cores: spec.cores,
            core_speed: spec.core_speed,
            memory: spec.memory,
            disk: spec.disk,
        }
    }
}
