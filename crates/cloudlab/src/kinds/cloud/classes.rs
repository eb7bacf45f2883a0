//! Classes of host, as scenarios describe them.

use cloud_types::{Bandwidth, Bytes, Mips};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use whole_cloud::{Class, Site};

use super::in_table;
use crate::kinds::consolidate::fleet::{self, HostGroup};
use crate::{Context, Error};

/// Like hosts, each cut into equal slots. Name a `server`, or give `cores`, `core_speed`, `memory`
/// and `power`; any of those overrides the server's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "CloudClass")]
pub(super) struct ClassKeys {
    /// Its name in tables. By default its position, from 0.
    pub(super) name: Option<String>,
    /// How many hosts there are.
    count: usize,
    /// The slots on each host. A VM or a backup takes one. By default one for each core.
    vms_per_host: Option<u32>,
    /// What a VM costs for an hour, in the currency of the energy's price.
    price: f64,
    /// A server of the SPECpower catalogue, such as `dell-r720`.
    server: Option<String>,
    /// The cores of each host.
    cores: Option<u32>,
    /// The speed of each core.
    core_speed: Option<Mips>,
    /// The memory of each host.
    memory: Option<Bytes>,
    /// The disk of each host. By default 1 TiB.
    disk: Option<Bytes>,
    /// The network link of each host. By default 1 Gbit/s.
    bandwidth: Option<Bandwidth>,
    /// A power curve and its parameters, such as `linear:idle=90 W:peak=250 W`.
    power: Option<String>,
}

/// A class of small VMs that share cores, and two dearer ones: for CPU and for memory.
pub(super) fn usual() -> Vec<ClassKeys> {
    let class = |name: &str, server: &str, count, vms_per_host, price| ClassKeys {
        name: Some(name.to_owned()),
        server: Some(server.to_owned()),
        count,
        vms_per_host: Some(vms_per_host),
        price,
        ..ClassKeys::default()
    };
    vec![
        class("small", "dell-2950-iii", 8, 16, 0.04),
        class("compute", "ibm-x3550-m3", 8, 8, 0.06),
        class("memory", "fujitsu-rx1330-m3", 16, 4, 0.07),
    ]
}

/// The site of these classes, scaled to `hosts` hosts if that is given.
pub(super) fn site(
    context: &Context,
    keys: &[ClassKeys],
    hosts: Option<u32>,
) -> Result<Site, Error> {
    if let Some(empty) = keys.iter().position(|class| class.count == 0) {
        return Err(Error::setting(
            format!("classes[{empty}].count"),
            "it is 0, but must be at least 1",
        ));
    }
    let groups: Vec<HostGroup> = keys.iter().map(ClassKeys::group).collect();
    let fleet = fleet::build(
        context,
        "classes",
        &groups,
        hosts.map(|hosts| hosts as usize),
    )?;
    if fleet.types().len() < keys.len() {
        return Err(Error::setting(
            "hosts",
            "so few hosts leave a class with none",
        ));
    }
    let mut classes: Vec<Class> = (keys.iter().zip(fleet.types()))
        .map(|(keys, host)| {
            let slots = keys.vms_per_host.unwrap_or(host.spec().cores);
            Class::new(host.clone(), 0, slots).with_price(keys.price)
        })
        .collect();
    for host in fleet.ids() {
        classes[fleet.type_index(host)].hosts += 1;
    }
    for (number, class) in classes.iter().enumerate() {
        class
            .validate()
            .map_err(|error| in_table(&format!("classes[{number}]"), error))?;
    }
    Site::new(classes).map_err(|error| Error::setting(hosts.map_or("classes", |_| "hosts"), error))
}

impl ClassKeys {
    fn group(&self) -> HostGroup {
        HostGroup {
            count: self.count,
            server: self.server.clone(),
            cores: self.cores,
            core_speed: self.core_speed,
            memory: self.memory,
            disk: self.disk,
            bandwidth: self.bandwidth,
            power: self.power.clone(),
            ..HostGroup::default()
        }
    }
}
