//! A placement to start from, as a table.

use std::io::BufRead;

use cloud_tables::{Column, Options, Row};

use super::names::Index;
use super::{Instance, ReadError, layouts};

/// Reads the host of each of so many VMs from the columns `vm` and `host`, which count from 0.
///
/// # Errors
///
/// If a cell cannot be read, or a VM is unknown, listed twice or left out.
pub fn placement(input: impl BufRead, vms: usize) -> Result<Vec<usize>, ReadError> {
    read(input, vms, [&[], &[]], &Options::default())
}

/// As [`Instance::read_placement`], for VMs and hosts with these names.
///
/// # Errors
///
/// If a cell cannot be read, a name is unknown, or a VM is listed twice or left out.
pub fn named_placement(
    input: impl BufRead,
    vms: &[String],
    hosts: &[String],
    options: &Options,
) -> Result<Vec<usize>, ReadError> {
    read(input, vms.len(), [vms, hosts], options)
}

impl Instance {
    /// Reads the host of each VM from a table with the columns `vm` and `host`.
    ///
    /// They hold names, or positions from 0. If there are also `vm_name` and `host_name`, those
    /// decide, so that a placement outlives a change in the order of the lists.
    ///
    /// # Errors
    ///
    /// If a cell cannot be read, a name is unknown, or a VM is listed twice or left out.
    pub fn read_placement(
        &self,
        input: impl BufRead,
        options: &Options,
    ) -> Result<Vec<usize>, ReadError> {
        read(
            input,
            self.problem.vms().len(),
            [&self.vm_names, &self.host_names],
            options,
        )
    }
}

fn read(
    input: impl BufRead,
    vms: usize,
    [vm_names, host_names]: [&[String]; 2],
    options: &Options,
) -> Result<Vec<usize>, ReadError> {
    let mut rows = cloud_tables::open(input, layouts::PLACEMENT, options)?;
    let finder = |field, name_field, names| {
        let table = rows.table();
        let column = table.field(field).expect("the field is required");
        Finder::new(column, table.field(name_field), names)
    };
    let (vm, host) = (
        finder("vm", "vm_name", vm_names),
        finder("host", "host_name", host_names),
    );
    let mut host_of = vec![None; vms];
    while let Some(row) = rows.next_row()? {
        let unknown = || {
            row.error(
                vm.column,
                format!("is not among the {vms} VMs, which count from 0"),
            )
        };
        let slot = host_of.get_mut(vm.find(&row)?).ok_or_else(unknown)?;
        if slot.replace(host.find(&row)?).is_some() {
            return Err(row.error(vm.column, "is listed twice").into());
        }
    }
    let found = |(vm, host): (usize, Option<usize>)| {
        let name = vm_names.get(vm).filter(|name| !name.is_empty());
        let name = || name.cloned().unwrap_or_else(|| vm.to_string());
        host.ok_or_else(|| ReadError::new(format!("VM {} has no row", name())))
    };
    host_of.into_iter().enumerate().map(found).collect()
}

/// Finds the VM, or the host, that a row means.
struct Finder<'a> {
    column: Column,
    name_column: Option<Column>,
    names: &'a [String],
    index: Index<'a>,
    /// Whether a number could be a name, and so is not taken for a position.
    has_numbers_for_names: bool,
}

impl<'a> Finder<'a> {
    fn new(column: Column, name_column: Option<Column>, names: &'a [String]) -> Self {
        Self {
            column,
            name_column,
            names,
            index: Index::new(names),
            has_numbers_for_names: names.iter().any(|name| name.parse::<u64>().is_ok()),
        }
    }

    fn find(&self, row: &Row) -> Result<usize, cloud_tables::Error> {
        let position = row.integer::<usize>(self.column);
        let name_column = row.filled(self.name_column);
        if self.names.is_empty()
            || name_column.is_none() && position.is_ok() && !self.has_numbers_for_names
        {
            return position;
        }
        let column = name_column.unwrap_or(self.column);
        let name = row.text(column)?;
        // A name that a spreadsheet would take for a formula is written with a leading quote.
        let found = match self.index.find(name) {
            [] => self.index.find(name.trim_start_matches('\'')),
            found => found,
        };
        let is_unnamed =
            |at: usize| self.names.get(at).is_some_and(String::is_empty) && name == at.to_string();
        match (found, position) {
            (_, Ok(at)) if is_unnamed(at) || name_column.is_some() && found.contains(&at) => Ok(at),
            (&[only], _) => Ok(only),
            ([], _) => Err(row.error(column, "is not a name in the inventory")),
            _ => Err(row.error(column, "is the name of more than one")),
        }
    }
}
