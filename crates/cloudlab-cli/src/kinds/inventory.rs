//! The flags of an inventory, which several kinds share.

use std::path::PathBuf;

/// An inventory and its options, for a kind whose main input is something else.
#[derive(Debug, clap::Args, serde::Serialize)]
#[group(id = "inventory_files")]
pub(crate) struct Keys {
    /// Today's hosts and VMs: an export of RVTools, Proxmox or Kubernetes, or your own lists
    #[arg(long, value_name = "PATH", help_heading = "Inventory")]
    #[serde(rename = "inventory.file")]
    inventory: Option<PathBuf>,
    /// The hosts, when the inventory has VMs alone
    #[arg(long, value_name = "FILE", help_heading = "Inventory")]
    #[serde(rename = "inventory.host_list")]
    host_list: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    options: Options,
}

/// How an inventory is taken, whichever argument names its files.
#[derive(Debug, clap::Args, serde::Serialize)]
#[group(id = "inventory_options")]
pub(crate) struct Options {
    /// Take only this cluster; repeatable
    #[arg(long = "cluster", value_name = "NAME", help_heading = "Inventory")]
    #[serde(rename = "inventory.clusters")]
    clusters: Option<Vec<String>>,
    /// Let VMs move between clusters, as if they were one
    #[arg(long, help_heading = "Inventory")]
    #[serde(
        rename = "inventory.merge_clusters",
        skip_serializing_if = "std::ops::Not::not"
    )]
    merge_clusters: bool,
    /// Another name for a host that VMs name, such as old=new or 'old-*=new-*'; repeatable
    #[arg(
        long = "host-alias",
        value_name = "FROM=TO",
        help_heading = "Inventory"
    )]
    #[serde(rename = "inventory.host_aliases")]
    host_aliases: Option<Vec<String>>,
    /// For VMs with no known host: place or skip [default: an unknown host is refused]
    #[arg(long, value_name = "CHOICE", help_heading = "Inventory")]
    #[serde(rename = "inventory.unplaced")]
    unplaced: Option<String>,
    /// For running VMs with no size: skip, or a size such as 2,4GiB [default: they are refused]
    #[arg(long, value_name = "CHOICE", help_heading = "Inventory")]
    #[serde(rename = "inventory.unsized_vms")]
    unsized_vms: Option<String>,
    /// Watts when idle and at full load, for all hosts or those of a name, model or cluster; repeatable
    #[arg(long, value_name = "[NAME=]IDLE,MAX", help_heading = "Inventory")]
    #[serde(rename = "inventory.watts")]
    watts: Option<Vec<String>>,
}
