//! A fleet as a table: a row for each host, or for each group.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::iter::repeat_n;
use std::str::FromStr;

use cloud_tables::{Column, Error, Field, Layout, Options, Row, Table};
use cloud_types::{QuantityError, Watts};
use datacenter_sim::Fleet;

use super::group::HostGroup;

/// A table's hosts. Rows that differ only in their names, racks and counts are one group.
pub(super) struct Listing {
    pub(super) groups: Vec<HostGroup>,
    /// The line of each group's first row.
    pub(super) lines: Vec<u64>,
    pub(super) notes: Vec<String>,
}

const NAME: Field = Field::optional("name", &["name", "host", "hostname"]);
const TYPE: Field = Field::optional("type", &["node type", "host type"]);
const COUNT: Field = Field::defaulted(
    "hosts",
    &["count", "nodes", "quantity"],
    &["count", "qty", "nodes", "hosts", "copies"],
);
const CORES: &[&str] = &["cores", "cpu", "cpus"];
const MEMORY: Field =
    Field::defaulted("memory", &["memory", "ram", "Memory Size"], &["mem", "ram"]);

/// These fields, and the keys of a group that every layout has.
macro_rules! fields {
    ($($field:expr),*) => {
        &[
            NAME, TYPE, COUNT, $($field,)*
            Field::optional("vms_per_host", &[]),
            Field::optional("price", &[]),
            Field::optional("core_speed", &[]),
            Field::defaulted("disk", &["disk", "storage"], &["disk"]),
            Field::optional("bandwidth", &[]),
            Field::optional("power", &[]),
            Field::defaulted("idle_w", &[], &["idle"]),
            Field::defaulted("max_w", &[], &["watt"]),
            Field::optional("subnet", &[]),
            Field::optional("rack", &["rack name", "rack id"]),
            Field::optional("cluster", &[]),
        ]
    };
}

const LAYOUTS: &[Layout] = &[
    Layout::new(
        "RVTools' vHost",
        fields![
            Field::required("sockets", &["# CPU", "Num CPU", "CPUs"]),
            Field::required("cores_per_socket", &["Cores per CPU"]),
            MEMORY.with_unit("MiB"),
            Field::optional("server", &[])
        ],
    )
    .with_marks(&["Cores per CPU"]),
    Layout::new(
        "a fleet of catalogue servers",
        fields![
            Field::required("server", &[]),
            Field::defaulted("cores", CORES, &["core"]),
            MEMORY
        ],
    )
    .with_marks(&["server"]),
    Layout::new(
        "a fleet",
        fields![
            Field::required("cores", CORES),
            MEMORY,
            Field::optional("server", &[])
        ],
    ),
];

pub(super) fn read(input: &mut dyn BufRead, options: &Options) -> Result<Listing, Error> {
    // A workload has these columns too, and leaving one of its out must not shrink the fleet.
    let kept = (options.columns()).filter(|&(field, heading)| {
        heading.is_empty() && ["count", "cores", "memory"].contains(&field)
    });
    let options = kept.fold(options.clone(), |options, (field, _)| {
        options.with_column(field, field)
    });
    let mut rows = cloud_tables::open(input, LAYOUTS, &options)?;
    check_cores(rows.table(), &options)?;
    let (mut groups, mut lines) = (Vec::<HostGroup>::new(), Vec::new());
    let (mut positions, mut taken, mut hosts) = (HashMap::new(), HashSet::new(), 0_usize);
    while let Some(row) = rows.next_row()? {
        let mut group = group(&row)?;
        let node_type = text(&row, "type")?
            .or(group.name.clone())
            .unwrap_or_default();
        hosts = hosts.saturating_add(group.count);
        if hosts > Fleet::MAX_HOSTS {
            return Err(Error::new(
                row.line(),
                "there are over 1,000,000 hosts, the limit",
            ));
        }
        let names: Vec<String> = group.host_names().collect();
        if let Some(name) =
            (names.iter()).find(|&name| !name.is_empty() && !taken.insert(name.to_lowercase()))
        {
            return Err(Error::new(
                row.line(),
                format!("two hosts are named `{name:.60}`, in one letter case or another"),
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
        groups[position]
            .listed_types
            .extend(repeat_n(node_type, names.len()));
        let rack = text(&row, "rack")?.unwrap_or_default();
        (groups[position].listed_racks).extend(repeat_n(rack, names.len()));
        let cluster = text(&row, "cluster")?.unwrap_or_default();
        (groups[position].listed_clusters).extend(repeat_n(cluster, names.len()));
        groups[position].listed.extend(names);
    }
    let unread = rows.table().unread_columns().join(", ");
    let note = (!unread.is_empty())
        .then(|| format!("These columns of the fleet were not read: {unread:.300}."));
    Ok(Listing {
        groups,
        lines,
        notes: Vec::from_iter(note),
    })
}

/// Refuses cores that could be sockets, or the cores of one, unless the user named their column.
fn check_cores(table: &Table, options: &Options) -> Result<(), Error> {
    let Some(heading) = table.field("cores").map(|column| table.name(column)) else {
        return Ok(());
    };
    let is_rival = |other: &&str| {
        ["core", "socket"]
            .iter()
            .any(|word| other.to_lowercase().contains(word))
    };
    let is_sure = heading.eq_ignore_ascii_case("cpus")
        || options
            .columns()
            .any(|(field, named)| field == "cores" && named.eq_ignore_ascii_case(heading));
    if is_sure || heading != "# CPU" && !table.unread_columns().iter().any(is_rival) {
        return Ok(());
    }
    let fix = format!("name the column that counts them all, as in `--column 'cores={heading}'`");
    let cause = format!("`{heading}` could count sockets, or the cores of one; {fix}");
    Err(Error::new(table.header_line(), cause))
}

fn group(row: &Row) -> Result<HostGroup, Error> {
    let whole = |field| {
        filled(row, field)
            .map(|c| row.integer::<u32>(c))
            .transpose()
    };
    let in_sockets = whole("sockets")?.zip(whole("cores_per_socket")?);
    if let Some(name) = filled(row, "name")
        && filled(row, "hosts").is_none()
    {
        row.one_name(name)?;
    }
    Ok(HostGroup {
        name: text(row, "name")?,
        count: whole("hosts")?.unwrap_or(1) as usize,
        vms_per_host: whole("vms_per_host")?,
        price: filled(row, "price").map(|c| row.number(c)).transpose()?,
        server: text(row, "server")?,
        cores: whole("cores")?.or(in_sockets.map(|(sockets, each)| sockets.saturating_mul(each))),
        core_speed: with_unit(row, "core_speed", "GHz")?,
        memory: with_unit(row, "memory", "GiB")?,
        disk: with_unit(row, "disk", "GiB")?,
        bandwidth: with_unit(row, "bandwidth", "Gbit/s")?,
        power: power(row)?,
        subnet: whole("subnet")?,
        ..HostGroup::default()
    })
}

fn filled(row: &Row, field: &str) -> Option<Column> {
    row.filled(row.table().field(field))
}

fn text(row: &Row, field: &str) -> Result<Option<String>, Error> {
    filled(row, field)
        .map(|c| row.text(c).map(str::to_owned))
        .transpose()
}

/// The row's curve, or else a straight line from its idle to its greatest power.
fn power(row: &Row) -> Result<Option<String>, Error> {
    let watts = |field| {
        filled(row, field)
            .map(|c| row.quantity::<Watts>(c, "W"))
            .transpose()
    };
    match (text(row, "power")?, watts("idle_w")?, watts("max_w")?) {
        (curve, None, None) => Ok(curve),
        (None, Some(idle), Some(peak)) => Ok(Some(format!("linear:idle={idle}:peak={peak}"))),
        _ => Err(Error::new(
            row.line(),
            "give `power`, or both `idle_w` and `max_w`",
        )),
    }
}

/// A quantity whose unit is in its cell or its heading, since a plain number could be in any.
fn with_unit<T: FromStr<Err = QuantityError>>(
    row: &Row,
    field: &str,
    usual: &str,
) -> Result<Option<T>, Error> {
    let Some(column) = filled(row, field) else {
        return Ok(None);
    };
    if row.table().unit(column).is_none() && row.number(column).is_ok() {
        let heading = row.table().name(column);
        return Err(row.error(
            column,
            format!("has no unit; head the column `{heading} ({usual})`"),
        ));
    }
    row.quantity(column, usual).map(Some)
}
