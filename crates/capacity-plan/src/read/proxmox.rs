//! Proxmox VE's `/cluster/resources`.

use cloud_tables::{Error, Field, Layout, Options, Row};
use cloud_types::Bytes;

use super::error::some_of;
use super::rows::{Entry, HOSTS_OFF, HostRow, Rows, Source, TEMPLATES, VMS_OFF, VmRow};
use crate::HostState;

const RESOURCES: &[Layout] = &[Layout::new(
    "Proxmox's cluster resources",
    &[
        Field::required("type", &[]),
        Field::required("node", &[]),
        Field::required("maxcpu", &[]),
        Field::required("maxmem", &[]),
        Field::optional("id", &[]),
        Field::optional("vmid", &[]),
        Field::optional("name", &[]),
        Field::optional("status", &[]),
        Field::optional("template", &[]),
        Field::optional("hastate", &[]),
        Field::optional("load", &["cpu"]),
    ],
)
.with_marks(&["maxcpu", "maxmem"])];

/// Whether a table has the headings that only this one has.
pub(super) fn is_in(bytes: &[u8]) -> bool {
    const SEARCHED: usize = 1 << 20;
    let start = &bytes[..bytes.len().min(SEARCHED)];
    let has = |word: &[u8]| start.windows(word.len()).any(|window| window == word);
    has(b"maxcpu") && has(b"maxmem")
}

/// Reads nodes, VMs and containers. Pools have sizes too, which are sums.
pub(super) fn read(bytes: &[u8], options: &Options) -> Result<Rows, Error> {
    let mut table = cloud_tables::open(bytes, RESOURCES, options)?;
    let mut rows = Rows {
        source: Source::Proxmox,
        ..Rows::default()
    };
    let mut containers = Vec::new();
    while let Some(row) = table.next_row()? {
        match text(&row, "type")? {
            Some("node") => rows.hosts.push(node(&row)?),
            Some(kind @ ("qemu" | "lxc")) => {
                let guest = guest(&row)?;
                if kind == "lxc" && guest.entry.runs() {
                    containers.push(guest.entry.name.clone());
                }
                rows.vms.push(guest);
            }
            _ => {}
        }
    }
    if !containers.is_empty() {
        rows.notes.push(format!(
            "A container restarts when it is moved; `--pin` keeps one in place. They are {}.",
            some_of(containers)
        ));
    }
    Ok(rows)
}

fn node(row: &Row) -> Result<HostRow, Error> {
    let is_online = text(row, "status")?.is_none_or(|status| status == "online");
    Ok(HostRow {
        entry: Entry {
            name: text(row, "node")?.unwrap_or_default().to_owned(),
            left_out: (!is_online).then_some(HOSTS_OFF),
            ..sized(row)?
        },
        state: match text(row, "hastate")? {
            Some("maintenance") => HostState::Maintenance,
            _ => HostState::On,
        },
        ..HostRow::default()
    })
}

/// Names need not be unique, so each has its number too. One that is paused keeps its memory, and
/// one whose status is unknown may well be running.
fn guest(row: &Row) -> Result<VmRow, Error> {
    let (id, name) = (text(row, "id")?, text(row, "name")?);
    let number = text(row, "vmid")?.or(id.and_then(|id| id.rsplit('/').next()));
    let left_out = match (text(row, "template")?, text(row, "status")?) {
        (Some("1" | "true"), _) => Some(TEMPLATES),
        (_, Some("stopped")) => Some(VMS_OFF),
        _ => None,
    };
    Ok(VmRow {
        entry: Entry {
            name: match (name, number) {
                (Some(name), Some(number)) => format!("{name} ({number})"),
                _ => name.or(id).or(number).unwrap_or_default().to_owned(),
            },
            left_out,
            ..sized(row)?
        },
        aliases: ([id, number, name].into_iter().flatten().map(str::to_owned)).collect(),
        host: text(row, "node")?.map(str::to_owned),
        ..VmRow::default()
    })
}

fn sized(row: &Row) -> Result<Entry, Error> {
    let given = |field| row.given(row.table().field(field));
    let mut entry = Entry {
        line: Some(row.line()),
        load: given("load").and_then(|column| row.number(column).ok()),
        ..Entry::default()
    };
    if let Some(column) = given("maxcpu") {
        match row.number(column)? {
            cpus if cpus < 0.0 => return Err(row.error(column, "is negative")),
            cpus => entry.set_amount("cpu", cpus, ""),
        }
    }
    if let Some(column) = given("maxmem") {
        let Bytes(bytes) = row.quantity(column, "B")?;
        entry.set_amount("ram", bytes as f64, "B");
    }
    entry.amounts.retain(|_, amount| amount.value > 0.0);
    Ok(entry)
}

fn text<'a>(row: &Row<'a>, field: &str) -> Result<Option<&'a str>, Error> {
    let column = row.filled(row.table().field(field));
    column.map(|column| row.text(column)).transpose()
}
