//! Telling what a file holds, and reading it.

use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;

use cloud_tables::Options;
use vm_placement_ga::read::{self, Format, List};

use super::error::ReadError;
use super::inventory::Inventory;
use super::rows::{Rows, Source};
use super::{kubernetes, proxmox, rvtools, tables};

/// A tab of a workbook, or a file of a folder.
#[derive(Clone, Copy, PartialEq)]
enum Tab {
    List(List),
    Clusters,
}

impl Tab {
    /// By its name, as in `vInfo`, `RVTools_tabvInfo.csv` or `hosts.csv`.
    fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let stem = name.trim_end_matches(".gz");
        match stem.rsplit_once('.').map_or(stem, |(stem, _)| stem) {
            stem if stem.ends_with("vinfo") || stem == "vms" => Some(Self::List(List::Vms)),
            stem if stem.ends_with("vhost") || stem == "hosts" => Some(Self::List(List::Hosts)),
            stem if stem.ends_with("vcluster") => Some(Self::Clusters),
            _ => None,
        }
    }

    fn read(self, bytes: &[u8], further: &[String], options: &Options) -> Result<Rows, ReadError> {
        match self {
            Self::List(list) => tables::read(bytes, Some(list), further, options),
            Self::Clusters => Ok(rvtools::clusters(bytes, options)?),
        }
    }
}

impl Inventory {
    /// Reads the file at `path` from `input`: an RVTools workbook or one of its tabs, Proxmox's
    /// cluster resources, Kubernetes nodes or pods, or lists as a table or JSON.
    ///
    /// `list` says what a table holds, or which tab of a workbook is wanted; with `None` it is both.
    /// `further` names the columns that are further resources.
    ///
    /// # Errors
    ///
    /// If it is none of those, a column is missing, or a cell cannot be read.
    pub fn read(
        path: &Path,
        input: impl BufRead,
        list: Option<List>,
        further: &[String],
        options: &Options,
    ) -> Result<Self, ReadError> {
        let bytes = whole(input)?;
        let inventory = match Self::read_export(&bytes, list, further, options)? {
            Some(export) => export,
            None => Self::read_lists(path, &bytes, list, further, options)?,
        };
        Ok(inventory.in_file(path))
    }

    /// As [`read`](Self::read), for one file of a folder. A table is known by its name, which ends in
    /// `vInfo`, `vHost` or `vCluster`, or is `vms` or `hosts`. Any file that is no part of an
    /// inventory gives `None`.
    ///
    /// # Errors
    ///
    /// If a file that is part of one cannot be read.
    pub fn read_in_folder(
        path: &Path,
        input: impl BufRead,
        further: &[String],
        options: &Options,
    ) -> Result<Option<Self>, ReadError> {
        let bytes = whole(input)?;
        let tab = Tab::named(&path.file_name().unwrap_or_default().to_string_lossy());
        let inventory = match (Self::read_export(&bytes, None, further, options)?, tab) {
            (None, Some(tab)) => Some(Self::of_rows(tab.read(&bytes, further, options)?)),
            (export, _) => export,
        };
        Ok(inventory.map(|inventory| inventory.in_file(path)))
    }

    /// The system that exported `bytes`, if they say so themselves and are no single table: a workbook
    /// with tabs of hosts and VMs, Proxmox's resources, or Kubernetes' objects.
    pub fn source_of(bytes: &[u8]) -> Option<Source> {
        let sheets = cloud_tables::sheet_names(bytes).unwrap_or_default();
        let has = |list| (sheets.iter()).any(|name| Tab::named(name) == Some(Tab::List(list)));
        if has(List::Vms) && has(List::Hosts) {
            let is_rvtools = (sheets.iter()).any(|name| name.to_lowercase().ends_with("vinfo"));
            Some(if is_rvtools {
                Source::RvTools
            } else {
                Source::Lists
            })
        } else if kubernetes::is_in(bytes) {
            Some(Source::Kubernetes)
        } else {
            proxmox::is_in(bytes).then_some(Source::Proxmox)
        }
    }

    fn read_export(
        bytes: &[u8],
        list: Option<List>,
        further: &[String],
        options: &Options,
    ) -> Result<Option<Self>, ReadError> {
        let mut inventory = Self::default();
        match Self::source_of(bytes) {
            None => return Ok(None),
            Some(Source::Kubernetes) => {
                inventory.rows.source = Source::Kubernetes;
                inventory.objects = kubernetes::Objects::read(bytes)?;
            }
            Some(Source::Proxmox) => inventory.rows = proxmox::read(bytes, options)?,
            // A sheet that the user names is the only one read.
            Some(_) if options.columns().any(|(field, _)| field == "sheet") => return Ok(None),
            Some(_) => inventory.rows = workbook(bytes, list, further, options)?,
        }
        Ok(Some(inventory))
    }

    fn read_lists(
        path: &Path,
        bytes: &[u8],
        list: Option<List>,
        further: &[String],
        options: &Options,
    ) -> Result<Self, ReadError> {
        if Format::of_bytes(path, bytes) == Format::Json {
            let lists = read::json(&String::from_utf8_lossy(bytes))?;
            return Self::of_listing(&lists.into_listing()?);
        }
        let rows = tables::read(bytes, list, further, options).or_else(|error| {
            // One of RVTools' tabs on its own says which list it is.
            let tab = |list| tables::read(bytes, Some(list), further, options).ok();
            let mut tabs = [List::Vms, List::Hosts].into_iter().filter_map(tab);
            let is_tab = |rows: &Rows| rows.source == Source::RvTools;
            (list.is_none().then(|| tabs.find(is_tab)).flatten()).ok_or(error)
        });
        rows.map(Self::of_rows)
    }

    fn in_file(mut self, path: &Path) -> Self {
        let path: Arc<Path> = path.into();
        let hosts = self.rows.hosts.iter_mut().map(|host| &mut host.entry);
        for entry in hosts.chain(self.rows.vms.iter_mut().map(|vm| &mut vm.entry)) {
            entry.path = Some(Arc::clone(&path));
        }
        self.objects.set_path(&path);
        self
    }
}

fn workbook(
    bytes: &[u8],
    list: Option<List>,
    further: &[String],
    options: &Options,
) -> Result<Rows, ReadError> {
    let mut rows = Rows::default();
    for sheet in cloud_tables::sheet_names(bytes)? {
        let tab = match Tab::named(&sheet) {
            Some(Tab::List(own)) if list.is_some_and(|wanted| wanted != own) => continue,
            Some(tab) => tab,
            None => continue,
        };
        let read = tab.read(bytes, further, &options.clone().with_sheet(&sheet));
        rows.extend(read.map_err(|error| ReadError {
            cause: format!("in sheet `{sheet}`, {}", error.cause),
            ..error
        })?);
    }
    Ok(rows)
}

fn whole(mut input: impl BufRead) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(ReadError::new)?;
    Ok(bytes)
}
