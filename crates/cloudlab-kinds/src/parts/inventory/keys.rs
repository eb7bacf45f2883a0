//! The `inventory` table, and the reading of its files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capacity_plan::read::{ImportOptions, Inventory, List, ReadError, Unplaced};
use cloudlab_core::{Context, Error};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vm_placement_ga::read::{self, Format};

/// The keys of the table that are paths.
pub(crate) const PATHS: &[&str] = &["inventory.file", "inventory.host_list"];

/// Today's hosts and VMs, as they were exported.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Inventory")]
pub(crate) struct InventoryKeys {
    /// An export of RVTools, Proxmox or Kubernetes, a folder of its files, or your own lists.
    pub(crate) file: Option<PathBuf>,
    /// The hosts, when `file` has VMs alone.
    pub(crate) host_list: Option<PathBuf>,
    /// The only clusters to take. By default, all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) clusters: Vec<String>,
    /// Whether all hosts count as one cluster.
    pub(crate) merge_clusters: Option<bool>,
    /// Other names for the hosts that VMs name, each as `old=new` or `old-*=new-*`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) host_aliases: Vec<String>,
    /// What becomes of VMs with no known host. By default, one that names an unknown host is refused.
    pub(crate) unplaced: Option<Unplaced>,
    /// `skip` leaves out running VMs with no size, and a size such as `2,4GiB` is assumed for them.
    /// By default they are refused.
    pub(crate) unsized_vms: Option<String>,
    /// The power of hosts, each as `IDLE,MAX` in watts or a server of the catalogue. It may start with
    /// `NAME=`, for the hosts of that name, model or cluster. Later ones prevail.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) watts: Vec<String>,
}

impl InventoryKeys {
    pub(super) fn options(&self) -> Result<ImportOptions, Error> {
        let mut options = ImportOptions::default();
        options.clusters = self.clusters.clone();
        options.merge_clusters = self.merge_clusters.unwrap_or_default();
        options.unplaced = self.unplaced.unwrap_or_default();
        options.host_aliases = (self.host_aliases.iter().map(|text| text.parse()))
            .try_collect()
            .map_err(|error| Error::setting("inventory.host_aliases", error))?;
        if let Some(text) = &self.unsized_vms {
            options.unsized_vms =
                (text.parse()).map_err(|error| Error::setting("inventory.unsized_vms", error))?;
        }
        Ok(options)
    }

    /// What `file` and `host_list` hold. `further` names the columns that are further resources.
    pub(crate) fn read(&self, context: &Context, further: &[String]) -> Result<Inventory, Error> {
        let Some(file) = &self.file else {
            let cause = "give the file or folder that lists the VMs";
            return Err(Error::setting("inventory.file", cause));
        };
        let Some(host_list) = &self.host_list else {
            return read_path(context, file, None, further);
        };
        let vms = read_path(context, file, Some(List::Vms), further)?;
        let hosts = read_path(context, host_list, Some(List::Hosts), further)?;
        if vms.has_hosts() && hosts.has_hosts() {
            let cause = format!("{} has hosts already", file.display());
            return Err(Error::setting("host_list", cause));
        }
        Ok(hosts.with(vms))
    }
}

/// Reads a file or a folder, of which only this `list` is wanted if one is given.
pub(crate) fn read_path(
    context: &Context,
    path: &Path,
    list: Option<List>,
    further: &[String],
) -> Result<Inventory, Error> {
    if path.is_dir() {
        let cause = "no file here is part of an inventory, as vInfo.csv, vHost.csv, vms.csv, \
                     hosts.csv, and Kubernetes' and Proxmox's JSON are";
        return read_folder(context, path, further)?.ok_or_else(|| Error::input(path, cause));
    }
    if Format::of(path, "") == Format::Toml {
        let file = context.read_toml(path)?;
        let listing = file.read::<read::Inventory>()?.into_listing();
        let inventory = (listing.map_err(ReadError::from)).and_then(|l| Inventory::of_listing(&l));
        return inventory.map_err(|error| locate(context, path, &error));
    }
    let read = context.read_table(path, &format!("{list:?} {further:?}"), |input, options| {
        Inventory::read(path, input, list, further, options)
    });
    read.map(Arc::unwrap_or_clone)
}

/// Whether a folder holds an inventory. One of many traces is told by their names, without reading them.
pub(crate) fn is_in_folder(context: &Context, folder: &Path) -> Result<bool, Error> {
    const MARKS: [&str; 6] = ["vinfo", "vhost", "vms.", "hosts.", ".json", ".xlsx"];
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let could_be = entries.any(|entry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        MARKS.iter().any(|mark| name.contains(mark))
    });
    Ok(could_be && read_folder(context, folder, &[])?.is_some())
}

/// The inventory in a folder, if there is one. A support bundle of Kubernetes has its pods in the
/// subfolder `pods`.
fn read_folder(
    context: &Context,
    folder: &Path,
    further: &[String],
) -> Result<Option<Inventory>, Error> {
    let read = |folder: &Path| {
        let read = context.read_folder(
            folder,
            &format!("{further:?}"),
            |path, input, options| Inventory::read_in_folder(path, input, further, options),
            |files| Ok(files.into_iter().flatten().reduce(Inventory::with)),
        );
        read.map(Arc::unwrap_or_clone)
    };
    let (own, pods) = (read(folder)?, folder.join("pods"));
    let pods = pods.is_dir().then(|| read(&pods)).transpose()?.flatten();
    Ok(own.into_iter().chain(pods).reduce(Inventory::with))
}

/// Points an error at its own file, or else at the inventory's `main` one.
pub(super) fn locate(context: &Context, main: &Path, error: &ReadError) -> Error {
    let path = error.path().unwrap_or(main);
    if let Some(key) = error.key().filter(|_| Format::of(path, "") == Format::Toml)
        && let Ok(file) = context.read_toml(path)
    {
        return file.locate(Error::setting(key, error.cause()));
    }
    Error::input(path, error)
}
