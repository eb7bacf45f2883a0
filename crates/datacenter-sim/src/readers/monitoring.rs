//! A plain table of a user's own monitoring data.

use std::collections::BTreeMap;

use cloud_tables::{Column, Row, Table};
use cloud_types::Mips;

use super::recording::{Recording, Size};
use super::{ReadError, Remarks};

const TIME: &[&str] = &["time", "timestamp", "datetime", "date"];
const VM: &[&str] = &["vm", "vm id", "vm name", "instance", "instance id", "name"];
const CPU: &[&str] = &[
    "cpu",
    "cpu percent",
    "cpu pct",
    "cpu usage",
    "cpu utilisation",
    "cpu utilization",
    "cpu util",
];
const CORES: &[&str] = &["cores", "vcpus", "vcpu", "cpus"];
const CORE_SPEED: &[&str] = &["core speed", "mips", "mhz"];
const MEMORY: &[&str] = &["memory", "mem", "ram", "memory usage", "memory used"];
/// Units that may end the memory column's name, as in `memory_mb`.
const MEMORY_UNITS: [&str; 7] = ["bytes", "KiB", "MiB", "GiB", "KB", "MB", "GB"];

/// Monitors overshoot a little. Much more means that 100 % is one core, not the whole VM.
const MOST_PERCENT: f64 = 110.0;

/// Adds the rows of a table to `recordings`.
pub(super) fn read(
    file: &str,
    text: &[u8],
    recordings: &mut BTreeMap<String, Recording>,
    remarks: &mut Remarks,
) -> Result<(), ReadError> {
    let table = Table::read(text, &[TIME, VM, CPU])?;
    let (time, vm) = (table.require(TIME)?, table.require(VM)?);
    let mut cpu = CpuColumn::of(&table)?;
    let sizes = SizeColumns::of(&table)?;
    let unread = table.unread_columns().into_iter().map(str::to_owned);
    remarks.unread_columns.extend(unread);

    for row in table.rows() {
        let row = row?;
        let (when, name) = (row.time(time)?, row.text(vm)?);
        if row.filled(cpu.column).is_none() {
            remarks.blank_samples += 1;
            continue;
        }
        let percent = cpu.percent(&row)?;
        remarks.clipped_samples += u64::from(percent > 100.0);
        let percent = percent.min(100.0) as f32;
        let recording = recordings.entry(name.to_owned()).or_default();
        match recording.samples.insert(when, percent) {
            None => {}
            Some(earlier) if earlier == percent => remarks.repeated_samples += 1,
            Some(_) => {
                let problem = format!("has another CPU value for `{name:.60}` in an earlier row");
                return Err(row.error(time, problem));
            }
        }
        recording.grow(sizes.read(&row)?, file, row.line());
    }
    cpu.check(&table)
}

/// The first two names that may be one, typed in two ways.
pub(super) fn similar_names<'a>(
    mut names: impl Iterator<Item = &'a String>,
) -> Option<(String, String)> {
    let mut seen = BTreeMap::new();
    names.find_map(|name| {
        let plain = name.trim_matches(|c: char| !c.is_alphanumeric());
        Some((
            seen.insert(plain.to_lowercase(), name)?.clone(),
            name.clone(),
        ))
    })
}

struct CpuColumn {
    column: Column,
    /// The per cent in one unit of the column.
    scale: f64,
    unit_is_stated: bool,
    largest: Option<f64>,
}

impl CpuColumn {
    fn of(table: &Table) -> Result<Self, ReadError> {
        let column = table.require(CPU)?;
        let name = table.name(column).to_lowercase();
        let scale = match table.unit(column).map(str::to_lowercase).as_deref() {
            None | Some("%" | "percent" | "per cent" | "pct") => 1.0,
            Some("fraction" | "share" | "ratio") => 100.0,
            Some(unit) => {
                let cause = format!("CPU must be in % or a fraction of the VM's, not {unit:.60}");
                return Err(ReadError::new(table.header_line(), cause));
            }
        };
        let says_percent = ["%", "percent", "pct"].iter().any(|&w| name.contains(w));
        Ok(Self {
            column,
            scale,
            unit_is_stated: says_percent || table.unit(column).is_some(),
            largest: None,
        })
    }

    fn percent(&mut self, row: &Row) -> Result<f64, ReadError> {
        let has_sign = row.text(self.column)?.ends_with('%');
        self.unit_is_stated |= has_sign;
        let percent = row.percentage(self.column)? * if has_sign { 1.0 } else { self.scale };
        if !(0.0..=MOST_PERCENT).contains(&percent) {
            return Err(row.error(self.column, "is not 0 to 100 % of the VM's own CPU"));
        }
        self.largest = Some(self.largest.unwrap_or(0.0).max(percent));
        Ok(percent)
    }

    fn check(&self, table: &Table) -> Result<(), ReadError> {
        let cause = match self.largest {
            None => "there is no sample",
            Some(largest) if largest > 0.0 && largest <= 1.0 && !self.unit_is_stated => {
                "no CPU value is over 1, so they could be fractions or per cent; \
                 head the column `cpu (fraction)` or `cpu (%)`"
            }
            Some(_) => return Ok(()),
        };
        Err(ReadError::new(table.header_line(), cause))
    }
}

struct SizeColumns {
    cores: Option<Column>,
    core_speed: Option<Column>,
    /// With the unit in its name, if any. Memory has no usual unit to assume.
    memory: Option<(Column, &'static str)>,
}

impl SizeColumns {
    fn of(table: &Table) -> Result<Self, ReadError> {
        let mut memory = table.column(MEMORY)?.map(|column| (column, ""));
        for unit in MEMORY_UNITS {
            for name in MEMORY {
                if memory.is_none() {
                    let column = table.column(&[&format!("{name} {unit}")])?;
                    memory = column.map(|column| (column, unit));
                }
            }
        }
        Ok(Self {
            cores: table.column(CORES)?,
            core_speed: table.column(CORE_SPEED)?,
            memory,
        })
    }

    fn read(&self, row: &Row) -> Result<Size, ReadError> {
        let mut size = Size::default();
        if let Some(column) = row.filled(self.cores) {
            size.cores = Some(row.integer(column)?);
            if size.cores == Some(0) {
                return Err(row.error(column, "is not at least 1"));
            }
        }
        if let Some(column) = row.filled(self.core_speed) {
            size.core_speed = Some(row.quantity(column, "MIPS")?);
            if size.core_speed == Some(Mips::ZERO) {
                return Err(row.error(column, "is not above 0"));
            }
        }
        if let Some((column, unit)) = self.memory
            && row.filled(column).is_some()
        {
            size.memory = Some(row.quantity(column, unit)?);
        }
        Ok(size)
    }
}
