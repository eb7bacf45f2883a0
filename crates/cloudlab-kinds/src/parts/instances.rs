//! A plain packing problem, from its files or on a fleet.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use cloudlab_core::{Context, Error, TomlFile};
use itertools::Itertools;
use vm_placement_ga::read::{
    self, FleetHost, Format, Instance, Inventory, List, Listing, Quantity, ReadError, Record,
};

use super::fleet::Hosts;

/// The keys that only a table can have.
#[derive(Clone, Copy)]
pub(crate) struct Tables<'a> {
    pub(crate) host_list: Option<&'a Path>,
    pub(crate) resources: &'a [String],
}

/// Every host of the fleet, group after group. Its power is a line from idle to peak.
pub(crate) fn fleet_hosts(hosts: &Hosts, context: &Context) -> Result<Vec<FleetHost>, Error> {
    let mut all = Vec::with_capacity(hosts.count()?);
    for ((group, spec), curve) in
        (hosts.groups.iter().zip(hosts.specs()?)).zip(hosts.curves(context)?)
    {
        all.extend(group.host_names().map(|name| match &curve {
            Some(curve) => FleetHost::new(name, spec).with_power(curve.idle(), curve.peak()),
            None => FleetHost::new(name, spec),
        }));
    }
    Ok(all)
}

/// The same hosts, for an inventory that has VMs alone.
pub(crate) fn fleet_listing(hosts: &Hosts, context: &Context) -> Result<Listing, Error> {
    let mut listing = Listing::default();
    hosts.count()?;
    for ((group, spec), curve) in
        (hosts.groups.iter().zip(hosts.specs()?)).zip(hosts.curves(context)?)
    {
        let amounts = [
            ("cpu", f64::from(spec.cores), ""),
            ("ram", spec.memory.0 as f64, "B"),
            ("storage", spec.disk.0 as f64, "B"),
        ];
        let mut record = Record::default();
        record.key = format!("fleet[{}]", listing.hosts.len());
        record.amounts.extend(amounts.map(|(name, value, unit)| {
            let unit = unit.to_owned();
            (name.to_owned(), Quantity { value, unit })
        }));
        record.core_speed = Some(spec.core_speed).filter(|speed| speed.0 > 0.0);
        record.power = curve.map(|curve| (curve.idle(), curve.peak()));
        for (cluster, hosts) in
            &(group.host_clusters().zip(group.host_names())).chunk_by(|host| host.0.clone())
        {
            record.cluster = Some(cluster).filter(|name| !name.is_empty());
            record.names = hosts.map(|(_, name)| name).collect();
            listing.hosts.push(record.clone());
        }
    }
    Ok(listing)
}

/// Whether the file is a benchmark of bin packing, and so no inventory.
pub(crate) fn is_benchmark(path: &Path, context: &Context) -> Result<bool, Error> {
    Ok(!path.is_dir() && matches!(format_of(path, context)?, Format::Vbp | Format::Bpplib))
}

fn format_of(path: &Path, context: &Context) -> Result<Format, Error> {
    let format = context.read_table(path, "", |input, _| {
        let mut bytes = Vec::new();
        input
            .read_to_end(&mut bytes)
            .map(|_| Format::of_bytes(path, &bytes))
    });
    format.map(|format| *format)
}

pub(crate) fn read_instance(
    path: &Path,
    tables: Tables,
    fleet: Option<&[FleetHost]>,
    context: &Context,
) -> Result<Instance, Error> {
    let format = format_of(path, context)?;
    let text = match format {
        Format::Csv => Arc::default(),
        _ => {
            refuse_table_keys(tables)?;
            context.read_text(path, "", |text| Ok::<_, Infallible>(text.to_owned()))?
        }
    };
    let complete = |inventory: Inventory| match fleet {
        Some(fleet) => inventory.with_fleet(fleet)?.into_instance(),
        None => inventory.into_instance(),
    };
    let instance = match format {
        Format::Csv if fleet.is_none() => return read_tables(path, tables, context),
        Format::Csv => complete(read_table(path, Some(List::Vms), tables, context)?),
        Format::Toml => {
            let file = TomlFile::parse(text.as_str(), path)?;
            let blame =
                |error: ReadError| Error::setting(error.key().unwrap_or("."), error.cause());
            return complete(file.read()?).map_err(|error| file.locate(blame(error)));
        }
        Format::Json => read::json(&text).and_then(complete),
        _ if fleet.is_some() => {
            return Err(Error::setting("fleet", "a benchmark has its own hosts"));
        }
        Format::Vbp => read::vbp(&text),
        _ => read::bpplib(&text),
    };
    instance.map_err(|error| Error::input(path, error))
}

fn read_tables(path: &Path, tables: Tables, context: &Context) -> Result<Instance, Error> {
    let host_list = tables.host_list;
    let mut inventory = read_table(path, host_list.map(|_| List::Vms), tables, context)?;
    if let Some(host_list) = host_list {
        inventory = read_table(host_list, Some(List::Hosts), tables, context)?.with(inventory);
    }
    let file_of = |error: &ReadError| {
        let is_about_hosts = error.key().is_some_and(|key| key.starts_with("hosts"));
        host_list.filter(|_| is_about_hosts).unwrap_or(path)
    };
    (inventory.into_instance()).map_err(|error| Error::input(file_of(&error), error))
}

fn read_table(
    path: &Path,
    list: Option<List>,
    tables: Tables,
    context: &Context,
) -> Result<Inventory, Error> {
    let further = tables.resources;
    let read = context.read_table(path, &format!("{list:?} {further:?}"), |input, options| {
        read::table(input, list, further, options)
    });
    read.map(Arc::unwrap_or_clone)
}

pub(crate) fn refuse_table_keys(tables: Tables) -> Result<(), Error> {
    let key = match (tables.host_list, tables.resources.is_empty()) {
        (Some(_), _) => "host_list",
        (None, false) => "resources",
        (None, true) => return Ok(()),
    };
    Err(Error::setting(
        key,
        "this needs an `instance` that is a table",
    ))
}
