//! Hosts, VMs and placements as rows of CSV.

use std::io::BufRead;

use cloud_tables::{Column, Row, Table};
use cloud_types::{Bandwidth, Bytes, Mips};

use super::amount::{Amount, split_unit};
use super::inventory::{Entry, Label};
use super::{Inventory, List, ReadError};
use crate::Problem;

const KIND: &[&str] = &["kind", "type"];
const CPU: &[&str] = &["cpu", "cpus", "vcpu", "vcpus", "mips", "cores"];
const RAM: &[&str] = &["ram", "memory", "mem"];
const STORAGE: &[&str] = &["storage", "disk"];
/// Units that may end a heading without brackets, as in `ram_gb`.
const SUFFIXES: [&str; 6] = ["MB", "MiB", "GB", "GiB", "TB", "TiB"];

/// Reads a table whose columns are the keys of an [`Inventory`], and the `further` resources.
///
/// It holds one `list`, or with `None`, both: a `kind` column then says `host` or `vm`.
///
/// # Errors
///
/// If a column is missing or a cell cannot be read.
pub fn csv(
    input: impl BufRead,
    list: Option<List>,
    further: &[String],
) -> Result<Inventory, ReadError> {
    let table = Table::read(input, &[CPU])?;
    let kind = if list.is_none() {
        table.column(KIND)?
    } else {
        None
    };
    let columns = Columns::find(&table, list, further)?;
    let mut inventory = Inventory::default();
    for row in table.rows() {
        let row = row?;
        let list = match (list, kind) {
            (Some(list), _) => list,
            (None, Some(kind)) => match row.text(kind)?.to_lowercase().as_str() {
                "host" | "hosts" => List::Hosts,
                "vm" | "vms" => List::Vms,
                _ => return Err(row.error(kind, "is neither `host` nor `vm`").into()),
            },
            (None, None) => {
                let cause = "no `kind` column says which rows are hosts and which VMs; add one, or give the hosts in a file of their own";
                return Err(ReadError::at(table.header_line(), cause));
            }
        };
        let entries = if list == List::Hosts {
            &mut inventory.hosts
        } else {
            &mut inventory.vms
        };
        if entries.len() == Problem::MAX_COUNT {
            return Err(ReadError::at(
                row.line(),
                format!("there are more than {} {}", entries.len(), list.plural()),
            ));
        }
        entries.push(columns.entry(&row)?);
    }
    inventory.unread_columns = table
        .unread_columns()
        .into_iter()
        .map(str::to_owned)
        .collect();
    Ok(inventory)
}

/// Reads the host of each of so many VMs from the columns `vm` and `host`, which count from 0.
///
/// # Errors
///
/// If a cell cannot be read, or a VM is unknown, listed twice or left out.
pub fn placement(input: impl BufRead, vms: usize) -> Result<Vec<usize>, ReadError> {
    let table = Table::read(input, &[&["vm"], &["host"]])?;
    let (vm, host) = (table.require(&["vm"])?, table.require(&["host"])?);
    let mut host_of = vec![None; vms];
    for row in table.rows() {
        let row = row?;
        let unknown = || {
            row.error(
                vm,
                format!("is not among the {vms} VMs, which count from 0"),
            )
        };
        if host_of
            .get_mut(row.integer::<usize>(vm)?)
            .ok_or_else(unknown)?
            .replace(row.integer(host)?)
            .is_some()
        {
            return Err(row.error(vm, "is listed twice").into());
        }
    }
    let found = |(vm, host): (usize, Option<usize>)| {
        host.ok_or_else(|| ReadError::new(format!("VM {vm} has no row")))
    };
    host_of.into_iter().enumerate().map(found).collect()
}

/// A column of amounts, and the unit of its plain numbers.
type Measured = Option<(Column, String)>;

struct Columns {
    name: Option<Column>,
    count: Option<Column>,
    cpu: Measured,
    ram: Measured,
    storage: Measured,
    further: Vec<(String, Measured)>,
    core_speed: Option<Column>,
    idle_w: Option<Column>,
    max_w: Option<Column>,
    server: Option<Column>,
    extra_cost: Option<Column>,
    group: Option<Column>,
    host: Option<Column>,
}

impl Columns {
    fn find(table: &Table, list: Option<List>, further: &[String]) -> Result<Self, ReadError> {
        let only_for = |own, names| {
            if list.is_none_or(|list| list == own) {
                table.column(names)
            } else {
                Ok(None)
            }
        };
        let names: &[&str] = match list {
            Some(List::Hosts) => &["name", "host", "hostname", "id"],
            _ => &["name", "vm", "id"],
        };
        let further = further.iter().map(|name| {
            let column = measured(table, &[name])?;
            if column.is_none() {
                table.require(&[name])?;
            }
            Ok((name.clone(), column))
        });
        Ok(Self {
            name: table.column(names)?,
            count: table.column(&["count", "copies", "quantity"])?,
            cpu: measured(table, CPU)?,
            ram: measured(table, RAM)?,
            storage: measured(table, STORAGE)?,
            further: further.collect::<Result<_, ReadError>>()?,
            core_speed: table.column(&["core_speed"])?,
            idle_w: only_for(List::Hosts, &["idle_w", "idle", "idle_power"])?,
            max_w: only_for(List::Hosts, &["max_w", "max", "max_power", "peak_w"])?,
            server: only_for(List::Hosts, &["server"])?,
            extra_cost: only_for(List::Hosts, &["extra_cost"])?,
            group: only_for(List::Vms, &["group"])?,
            host: only_for(List::Vms, &["host"])?,
        })
    }

    fn entry(&self, row: &Row) -> Result<Entry, ReadError> {
        let text = |column| {
            row.filled(column)
                .map(|column| row.text(column).map(str::to_owned))
                .transpose()
        };
        let watts = |column| {
            row.filled(column)
                .map(|column| row.quantity(column, "W"))
                .transpose()
        };
        let mut entry = Entry {
            line: Some(row.line()),
            name: text(self.name)?.map(Label::Text),
            count: row
                .filled(self.count)
                .map(|column| row.integer(column))
                .transpose()?,
            cpu: amount(row, &self.cpu)?,
            ram: amount(row, &self.ram)?,
            storage: amount(row, &self.storage)?,
            core_speed: row
                .filled(self.core_speed)
                .map(|column| row.quantity(column, "MIPS"))
                .transpose()?,
            idle_w: watts(self.idle_w)?,
            max_w: watts(self.max_w)?,
            server: text(self.server)?,
            extra_cost: row
                .filled(self.extra_cost)
                .map(|column| row.number(column))
                .transpose()?,
            group: text(self.group)?
                .filter(|group| !is_placeholder(group))
                .map(Label::Text),
            host: text(self.host)?
                .filter(|host| !is_placeholder(host))
                .map(Label::Text),
            ..Entry::default()
        };
        for (name, column) in &self.further {
            entry
                .resources
                .extend(amount(row, column)?.map(|amount| (name.clone(), amount)));
        }
        Ok(entry)
    }
}

/// What exports and typists put in a cell that has no value. As a group, it would keep every such
/// VM apart from the others.
fn is_placeholder(text: &str) -> bool {
    ["-", "na", "n/a", "#n/a", "nan", "none", "null"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

fn measured(table: &Table, names: &[&str]) -> Result<Measured, ReadError> {
    for name in names {
        if let Some(column) = table.column(&[name])? {
            let implied = if *name == "mips" { "MIPS" } else { "" };
            return Ok(Some((
                column,
                table.unit(column).unwrap_or(implied).to_owned(),
            )));
        }
        for unit in SUFFIXES {
            if let Some(column) = table.column(&[&format!("{name}_{}", unit.to_lowercase())])? {
                return Ok(Some((column, unit.to_owned())));
            }
        }
    }
    Ok(None)
}

fn amount(row: &Row, measured: &Measured) -> Result<Option<Amount>, ReadError> {
    let Some((column, unit)) = measured
        .as_ref()
        .filter(|(column, _)| row.filled(*column).is_some())
    else {
        return Ok(None);
    };
    let column = *column;
    let amount = match split_unit(row.text(column)?) {
        // The table reads the number, so that `1,5 GiB` is settled as `1,5` would be.
        Some((number, own_unit)) if !number.is_empty() && !own_unit.is_empty() => {
            let size = row
                .quantity(column, "")
                .map(|Bytes(bytes)| (bytes as f64, "B"));
            let speed = || row.quantity(column, "").map(|Mips(mips)| (mips, "MIPS"));
            let rate = || {
                row.quantity(column, "")
                    .map(|Bandwidth(rate)| (rate, "bit/s"))
            };
            let count = || number.parse::<u32>().map(|count| (count.into(), own_unit));
            let read = size
                .or_else(|_| speed())
                .or_else(|_| rate())
                .or_else(|_| count());
            let (value, unit) =
                read.map_err(|_| row.error(column, "is not a number or a quantity such as 4 GiB"))?;
            Amount::new(value, unit)
        }
        _ => Amount::new(row.number(column)?, unit),
    };
    Ok(Some(amount.map_err(|problem| row.error(column, problem))?))
}
