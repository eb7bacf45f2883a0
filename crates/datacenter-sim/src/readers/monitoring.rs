//! Monitoring data with a row for each VM and time.

use cloud_tables::{Column, Error as ReadError, Field, Layout, Row, Rows, Table};
use cloud_types::Mips;

use super::cpu::{self, CpuColumn, MOST_SHARE, UNITS, Unit};
use super::recording::{Recordings, Size};

pub(super) const TIME: Field = Field::required("time", &["time", "timestamp", "datetime", "date"]);
pub(super) const VM: &[&str] = &["vm", "vm id", "vm name", "instance", "instance id", "name"];
const CPU: &[&str] = &[
    "cpu",
    "cpu percent",
    "cpu pct",
    "cpu usage",
    "cpu utilisation",
    "cpu utilization",
    "cpu util",
];
const CORES: Field = Field::defaulted(
    "cores",
    &["cores", "vcpus", "vcpu", "cpus"],
    &["core", "vcpu", "ncpu", "cpus", "cpu count", "num cpu"],
);
const CORE_SPEED: Field = Field::defaulted(
    "core_speed",
    &["core speed", "mips", "mhz"],
    &["speed", "freq"],
);
const HOST: Field = Field::optional("host", &["host"]);

/// Each name by itself, and then with each of [`MEMORY_UNITS`].
macro_rules! with_memory_units {
    ($($name:literal),*) => {
        &[$($name,)* $(
            concat!($name, " bytes"),
            concat!($name, " KiB"), concat!($name, " MiB"), concat!($name, " GiB"),
            concat!($name, " KB"), concat!($name, " MB"), concat!($name, " GB"),
        )*]
    };
}

const MEMORY: Field = Field::defaulted(
    "memory",
    with_memory_units!("memory", "mem", "ram", "memory usage", "memory used"),
    &["mem"],
);
/// Units that may end the memory column's name, as in `memory_mb`.
const MEMORY_UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "KB", "MB", "GB"];

pub(super) const LONG: Layout = Layout::new(
    "monitoring data",
    &[
        TIME,
        Field::required("vm", VM),
        Field::required("cpu", CPU),
        CORES,
        CORE_SPEED,
        MEMORY,
        HOST,
    ],
);

/// Prometheus' replies, and Grafana's series as rows. Other columns are labels, one of which may
/// well be `cpu`.
pub(super) const SERIES: Layout = Layout::new(
    "monitoring data, as series",
    &[
        TIME,
        Field::required("vm", &["series"]),
        Field::required("cpu", &["value"]),
        Field::optional("cores", &[]),
        Field::optional("core_speed", &[]),
        Field::optional("memory", &[]),
        Field::optional("host", &[]),
    ],
)
.with_marks(&["series", "value"]);

/// Grafana's transformation "Series to rows".
pub(super) const VALUES: Layout = Layout::new(
    "monitoring data, as metrics",
    &[
        TIME,
        Field::required("vm", &["vm", "instance", "metric"]),
        Field::required("cpu", &["value"]),
        CORES,
        CORE_SPEED,
        MEMORY,
        HOST,
    ],
)
.with_marks(&["metric", "value"]);

/// What the column `type` or `event` of a trace of requests holds.
const EVENTS: [&str; 4] = ["0", "1", "create", "delete"];

/// Adds the rows of a table to `recordings`.
pub(super) fn read(
    file: &str,
    rows: &mut Rows,
    recordings: &mut Recordings,
) -> Result<(), ReadError> {
    let table = rows.table();
    let (time, vm) = (required(table, "time"), required(table, "vm"));
    let (mut cpu, sizes, header_line) = (
        cpu_column(table)?,
        SizeColumns::of(table),
        table.header_line(),
    );
    let host = table.field("host").filter(|&host| host != vm);
    let unread = table.unread_columns().into_iter().map(str::to_owned);
    recordings.remarks.unread_columns.extend(unread);

    // A trace of requests has the same headings, with each VM's cores under `cpu`.
    let event = table.column(&["type", "event"]).ok().flatten();
    let mut could_be_cores = sizes.cores.is_none() && table.layout().name() == LONG.name();
    let mut is_idle = true;
    while let Some(row) = rows.next_row()? {
        let (at, name) = (row.instant(time)?, row.text(vm)?);
        if row.given(cpu.column).is_none() {
            recordings.remarks.blank_samples += 1;
            continue;
        }
        let is_event = |column| {
            row.text(column)
                .is_ok_and(|cell| EVENTS.iter().any(|event| event.eq_ignore_ascii_case(cell)))
        };
        let is_whole = || row.integer::<u32>(cpu.column).is_ok();
        if could_be_cores && !cpu.is_stated && event.is_some_and(is_event) && is_whole() {
            return Err(cores_or_percent(&cpu, header_line));
        }
        let (amount, size) = (cpu.read(&row)?, sizes.read(&row)?);
        if size
            .whole(cpu.measure())
            .is_some_and(|whole| amount > whole * MOST_SHARE)
        {
            return Err(row.error(
                cpu.column,
                "is more than the VM has; check its unit, and the VM's size",
            ));
        }
        let vm = recordings.find(name, cpu.measure(), row.line())?;
        let recording = recordings.vm(vm);
        could_be_cores &= is_usual_core_count(amount) && recording.peaks_at(amount as f32);
        is_idle &= amount == 0.0;
        recording.grow(size, file, row.line());
        if let Some(host) = row.given(host) {
            recording.stays.add(row.text(host)?, at.time);
        }
        recordings.add(vm, at, amount as f32, &row, time)?;
    }
    cpu::check(std::slice::from_ref(&cpu), header_line)?;
    if could_be_cores && !is_idle && !cpu.is_stated {
        return Err(cores_or_percent(&cpu, header_line));
    }
    Ok(())
}

/// The column of a field that the table's layout requires.
pub(super) fn required(table: &Table, field: &str) -> Column {
    (table.field(field)).expect("a table has a column for each field that its layout requires")
}

fn cpu_column(table: &Table) -> Result<CpuColumn, ReadError> {
    let column = required(table, "cpu");
    let heading = table.name(column);
    let unit = match table.unit(column) {
        None => Unit::in_heading(heading),
        Some(unit) => Some(Unit::named(unit).ok_or_else(|| {
            let cause = format!("CPU must be in {UNITS}, not `{unit:.60}`");
            ReadError::new(table.header_line(), cause)
        })?),
    };
    Ok(CpuColumn::new(column, heading, unit))
}

/// Whether it is 0, a power of two or three times one, as the sizes of VMs are.
fn is_usual_core_count(amount: f64) -> bool {
    let count = amount as u32;
    f64::from(count) == amount && (count == 0 || count >> count.trailing_zeros() <= 3)
}

fn cores_or_percent(cpu: &CpuColumn, header_line: u64) -> ReadError {
    let cause = format!(
        "this looks like a trace of requests, with each VM's cores and not its load; \
         if the column is the load in per cent, add {}",
        cpu.flag("%")
    );
    ReadError::new(header_line, cause)
}

struct SizeColumns {
    cores: Option<Column>,
    core_speed: Option<Column>,
    /// With the unit in its name, if any. Memory has no usual unit to assume.
    memory: Option<(Column, &'static str)>,
}

impl SizeColumns {
    fn of(table: &Table) -> Self {
        let with_unit = |column| {
            let heading = table.name(column).to_lowercase();
            let mut units = MEMORY_UNITS.into_iter();
            (
                column,
                units
                    .find(|unit| heading.ends_with(&unit.to_lowercase()))
                    .unwrap_or(""),
            )
        };
        let cpu = table.field("cpu");
        let other = |field| table.field(field).filter(|&column| Some(column) != cpu);
        Self {
            cores: other("cores"),
            core_speed: other("core_speed"),
            memory: other("memory").map(with_unit),
        }
    }

    fn read(&self, row: &Row) -> Result<Size, ReadError> {
        let mut size = Size::default();
        if let Some(column) = row.given(self.cores) {
            size.cores = Some(row.integer(column)?);
            if size.cores == Some(0) {
                return Err(row.error(column, "is not at least 1"));
            }
        }
        if let Some(column) = row.given(self.core_speed) {
            size.core_speed = Some(row.quantity(column, "MIPS")?);
            if size.core_speed == Some(Mips::ZERO) {
                return Err(row.error(column, "is not above 0"));
            }
        }
        if let Some((column, unit)) = self.memory
            && row.given(column).is_some()
        {
            size.memory = Some(row.quantity(column, unit)?);
        }
        Ok(size)
    }
}
