//! Hosts and VMs as they are listed, for a caller that knows more rules than a packing does.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::str::FromStr;

use cloud_tables::{Options, Row};
use cloud_types::{Mips, Watts};
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

use super::amount::Amount;
use super::entry::{Label, List, Placed};
use super::{Instance, Inventory, ReadError, tables};

/// Every entry of a file, with its clusters and rules, and with those that do not run.
///
/// ```
/// use vm_placement_ga::read::{List, Listing};
///
/// let text = "name,cpu,RAM (GiB),cluster,pinned\ndb,4,16,east,yes\n";
/// let (list, options) = (Some(List::Vms), Default::default());
/// let listing = Listing::of_table(text.as_bytes(), list, &[], &options, |_| Ok(()))?;
/// assert!(listing.vms[0].is_pinned);
/// assert_eq!(listing.vms[0].amounts["ram"].unit, "B");
/// # Ok::<(), vm_placement_ga::read::ReadError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Listing {
    /// The hosts, in order.
    pub hosts: Vec<Record>,
    /// The VMs, in order.
    pub vms: Vec<Record>,
    /// The columns of a table that were not read.
    pub unread_columns: Vec<String>,
}

/// One or more like hosts, or like VMs, with the keys of an [`Inventory`].
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Its line in a table.
    pub line: Option<u64>,
    /// Its entry, such as `hosts[2]`.
    pub key: String,
    /// The name of each copy, empty where there is none.
    pub names: Vec<String>,
    /// What it has or needs of `cpu`, `ram`, `storage` and any further resource.
    pub amounts: BTreeMap<String, Quantity>,
    /// The speed of its cores.
    pub core_speed: Option<Mips>,
    /// A host's draw when idle and at full load.
    pub power: Option<(Watts, Watts)>,
    /// What a host adds to the cost for each VM.
    pub extra_cost: Option<f64>,
    /// A VM's anti-affinity group.
    pub group: Option<String>,
    /// A VM's affinity group.
    pub affinity: Option<String>,
    /// The host that a VM is on.
    pub host: Option<String>,
    /// Its cluster.
    pub cluster: Option<String>,
    /// Whether a VM must not be moved.
    pub is_pinned: bool,
    /// Whether a host is in maintenance.
    pub is_in_maintenance: bool,
    /// What it is, such as `templates`, if it does not run. Its size is then not read.
    pub left_out: Option<&'static str>,
}

/// An amount of a resource.
#[derive(Debug, Clone, PartialEq)]
pub struct Quantity {
    /// How much.
    pub value: f64,
    /// `B` for a size, `MIPS` for a speed, `bit/s` for a rate, nothing for a count or a plain
    /// number, and otherwise as written.
    pub unit: String,
}

/// Reads `4`, `250m` of a core, or `16 GiB`.
impl FromStr for Quantity {
    type Err = ReadError;

    fn from_str(text: &str) -> Result<Self, ReadError> {
        let text = StrDeserializer::<value::Error>::new(text.trim());
        let mut amount = Amount::deserialize(text).map_err(ReadError::new)?;
        amount.settle_as_cpu();
        let (value, unit) = (amount.value, amount.unit);
        Ok(Self { value, unit })
    }
}

impl Listing {
    /// Reads a table as [`table`](super::table) does. `on_row` sees each row in turn, to read
    /// columns of its own.
    ///
    /// # Errors
    ///
    /// If a column is missing, a cell cannot be read, or `on_row` fails.
    pub fn of_table(
        input: impl BufRead,
        list: Option<List>,
        further: &[String],
        options: &Options,
        mut on_row: impl FnMut(&Row) -> Result<(), cloud_tables::Error>,
    ) -> Result<Self, ReadError> {
        tables::every_row(input, list, further, options, |row, _| on_row(row))?.into_listing()
    }
}

impl Inventory {
    /// Its entries as they are, with no check that they agree.
    ///
    /// # Errors
    ///
    /// If an entry has a key of the other list, half of a host's power, or too many copies.
    pub fn into_listing(mut self) -> Result<Listing, ReadError> {
        self.settle_units();
        let records = |list: List| {
            let mut room = tables::MAX_ROWS;
            let record = |placed: Placed| {
                let too_many = || placed.error(format!("there are too many {}", list.plural()));
                room = room.checked_sub(placed.count()).ok_or_else(too_many)?;
                record(placed)
            };
            let entries = self.entries(list);
            entries.map(record).collect::<Result<Vec<_>, _>>()
        };
        Ok(Listing {
            hosts: records(List::Hosts)?,
            vms: records(List::Vms)?,
            unread_columns: self.unread_columns,
        })
    }
}

fn record(placed: Placed) -> Result<Record, ReadError> {
    placed.check_keys()?;
    let entry = placed.entry;
    let text = |label: &Option<Label>| {
        let text = label.as_ref().map(Label::text);
        text.filter(|text| !text.trim().is_empty())
    };
    let amounts = entry.resource_names().filter_map(|name| {
        let amount = entry.amount(name)?;
        let (value, unit) = (amount.value, amount.unit.clone());
        Some((name.to_owned(), Quantity { value, unit }))
    });
    Ok(Record {
        line: entry.line,
        key: placed.key(),
        names: placed.names()?.collect(),
        amounts: amounts.collect(),
        core_speed: entry.core_speed,
        power: placed.power(false)?,
        extra_cost: entry.extra_cost,
        group: text(&entry.group),
        affinity: text(&entry.affinity),
        host: text(&entry.host),
        cluster: text(&entry.cluster),
        is_pinned: entry.pinned,
        is_in_maintenance: entry.maintenance,
        left_out: entry.left_out,
    })
}

impl Instance {
    /// Its hosts and VMs, in the problem's own whole numbers. The first resource is called `cpu`.
    pub fn to_listing(&self) -> Listing {
        let amounts = |sizes: &[u64]| {
            let names =
                std::iter::once("cpu").chain(self.resources[1..].iter().map(|name| &**name));
            let plain = |&size: &u64| Quantity {
                value: size as f64,
                unit: String::new(),
            };
            names
                .map(str::to_owned)
                .zip(sizes.iter().map(plain))
                .collect()
        };
        let speed = |speed: u64| (speed != 0 && speed != u64::MAX).then_some(Mips(speed as f64));
        let has_power = self.problem.hosts().iter().any(|host| host.max_w() > 0.0);
        let host = |(at, host): (usize, &crate::Host)| Record {
            key: format!("hosts[{at}]"),
            names: vec![self.host_name(at)],
            amounts: amounts(host.capacity()),
            core_speed: speed(host.core_speed),
            power: has_power.then_some((Watts(host.idle_w()), Watts(host.max_w()))),
            ..Record::default()
        };
        let vm = |(at, vm): (usize, &crate::Vm)| Record {
            key: format!("vms[{at}]"),
            names: vec![self.vm_name(at)],
            amounts: amounts(vm.demand()),
            core_speed: speed(vm.core_speed),
            group: vm.group().map(|group| group.to_string()),
            ..Record::default()
        };
        Listing {
            hosts: self.problem.hosts().iter().enumerate().map(host).collect(),
            vms: self.problem.vms().iter().enumerate().map(vm).collect(),
            unread_columns: Vec::new(),
        }
    }
}
