//! A fleet as a table: a row for each host, or for each group.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::str::FromStr;

use cloud_tables::{Column, Error, Row, Table};
use cloud_types::{QuantityError, Watts};
use datacenter_sim::Fleet;

use super::group::HostGroup;

/// A table's hosts. Rows that differ only in their names and counts are one group.
pub(super) struct Listing {
    pub(super) groups: Vec<HostGroup>,
    /// The line of each group's first row.
    pub(super) lines: Vec<u64>,
    pub(super) notes: Vec<String>,
}

pub(super) fn read(input: &mut dyn BufRead) -> Result<Listing, Error> {
    let table = Table::read(input, &[&["cores", "cpu", "server"]])?;
    let columns = Columns::of(&table)?;
    let (mut groups, mut lines) = (Vec::<HostGroup>::new(), Vec::new());
    let (mut positions, mut taken, mut hosts) = (HashMap::new(), HashSet::new(), 0_usize);
    for row in table.rows() {
        let row = row?;
        let mut group = columns.group(&table, &row)?;
        hosts = hosts.saturating_add(group.count);
        if hosts > Fleet::MAX_HOSTS {
            return Err(Error::new(
                row.line(),
                "there are over 1,000,000 hosts, the limit",
            ));
        }
        let names: Vec<String> = group.host_names().collect();
        if let Some(name) =
            (names.iter()).find(|&name| !name.is_empty() && !taken.insert(name.clone()))
        {
            return Err(Error::new(
                row.line(),
                format!("two hosts are named `{name:.60}`"),
            ));
        }
        (group.name, group.count) = (None, 0);
        let position = *positions
            .entry(format!("{group:?}"))
            .or_insert(groups.len());
        if position == groups.len() {
            groups.push(group);
            lines.push(row.line());
        }
        groups[position].count += names.len();
        groups[position].listed.extend(names);
    }
    let unread = table.unread_columns().join(", ");
    let note = (!unread.is_empty())
        .then(|| format!("These columns of the fleet were not read: {unread:.300}."));
    Ok(Listing {
        groups,
        lines,
        notes: Vec::from_iter(note),
    })
}

/// The keys of a group, and the headings that a list of hosts for `place` has for them.
struct Columns {
    name: Option<Column>,
    count: Option<Column>,
    vms_per_host: Option<Column>,
    price: Option<Column>,
    server: Option<Column>,
    cores: Option<Column>,
    core_speed: Option<Column>,
    memory: Option<Column>,
    disk: Option<Column>,
    bandwidth: Option<Column>,
    power: Option<Column>,
    idle_w: Option<Column>,
    max_w: Option<Column>,
    subnet: Option<Column>,
}

impl Columns {
    fn of(table: &Table) -> Result<Self, Error> {
        Ok(Self {
            name: table.column(&["name", "host", "hostname"])?,
            count: table.column(&["count"])?,
            vms_per_host: table.column(&["vms_per_host"])?,
            price: table.column(&["price"])?,
            server: table.column(&["server"])?,
            cores: table.column(&["cores", "cpu"])?,
            core_speed: table.column(&["core_speed"])?,
            memory: table.column(&["memory", "ram"])?,
            disk: table.column(&["disk", "storage"])?,
            bandwidth: table.column(&["bandwidth"])?,
            power: table.column(&["power"])?,
            idle_w: table.column(&["idle_w"])?,
            max_w: table.column(&["max_w"])?,
            subnet: table.column(&["subnet"])?,
        })
    }

    fn group(&self, table: &Table, row: &Row) -> Result<HostGroup, Error> {
        let text = |column| {
            row.filled(column)
                .map(|c| row.text(c).map(str::to_owned))
                .transpose()
        };
        let whole = |column| {
            row.filled(column)
                .map(|c| row.integer::<u32>(c))
                .transpose()
        };
        Ok(HostGroup {
            name: text(self.name)?,
            count: whole(self.count)?.unwrap_or(1) as usize,
            vms_per_host: whole(self.vms_per_host)?,
            price: row.filled(self.price).map(|c| row.number(c)).transpose()?,
            server: text(self.server)?,
            cores: whole(self.cores)?,
            core_speed: with_unit(table, row, self.core_speed, "GHz")?,
            memory: with_unit(table, row, self.memory, "GiB")?,
            disk: with_unit(table, row, self.disk, "GiB")?,
            bandwidth: with_unit(table, row, self.bandwidth, "Gbit/s")?,
            power: self.power(row, text(self.power)?)?,
            subnet: whole(self.subnet)?,
            listed: Vec::new(),
        })
    }

    /// The `curve` of the row, or else a straight line from its idle to its greatest power.
    fn power(&self, row: &Row, curve: Option<String>) -> Result<Option<String>, Error> {
        let watts = |column| {
            row.filled(column)
                .map(|c| row.quantity::<Watts>(c, "W"))
                .transpose()
        };
        match (curve, watts(self.idle_w)?, watts(self.max_w)?) {
            (curve, None, None) => Ok(curve),
            (None, Some(idle), Some(peak)) => Ok(Some(format!("linear:idle={idle}:peak={peak}"))),
            _ => Err(Error::new(
                row.line(),
                "give `power`, or both `idle_w` and `max_w`",
            )),
        }
    }
}

/// A quantity whose unit is in its cell or its heading, since a plain number could be in any.
fn with_unit<T: FromStr<Err = QuantityError>>(
    table: &Table,
    row: &Row,
    column: Option<Column>,
    usual: &str,
) -> Result<Option<T>, Error> {
    let Some(column) = row.filled(column) else {
        return Ok(None);
    };
    if table.unit(column).is_none() && row.number(column).is_ok() {
        let heading = table.name(column);
        return Err(row.error(
            column,
            format!("has no unit; head the column `{heading} ({usual})`"),
        ));
    }
    row.quantity(column, usual).map(Some)
}
