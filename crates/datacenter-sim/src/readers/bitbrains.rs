//! The Bitbrains traces of the Grid Workloads Archive (GWA-T-12).

use std::collections::btree_map::Entry;

use cloud_tables::{Column, Row, Table};
use cloud_types::{Bytes, Mips, Time};

use super::recording::{Recording, Size};
use super::{ReadError, Remarks};

const TIME: &[&str] = &["timestamp"];
const CORES: &[&str] = &["CPU cores"];
const CAPACITY: &[&str] = &["CPU capacity provisioned"];
/// Another column has the same name with `[%]`.
const USAGE: &[&str] = &["CPU usage [MHZ]"];
const MEMORY: &[&str] = &["memory capacity provisioned"];

/// In milliseconds this is 1973, and in seconds the year 5138.
const LEAST_UNIX_MILLIS: f64 = 1e11;

pub(super) fn has_header(text: &[u8]) -> bool {
    let start = text.iter().take(8192).filter(|c| c.is_ascii_alphabetic());
    let letters: String = start.map(|c| char::from(c.to_ascii_lowercase())).collect();
    letters.contains("cpucapacityprovisioned")
}

/// The VM is as large as it was ever provisioned. `None` if it never had any CPU.
pub(super) fn read(
    file: &str,
    text: &[u8],
    remarks: &mut Remarks,
) -> Result<Option<Recording>, ReadError> {
    let table = Table::read(text, &[TIME, CORES, CAPACITY, USAGE, MEMORY])?;
    let (time, cores) = (table.require(TIME)?, table.require(CORES)?);
    let (capacity, usage) = (table.require(CAPACITY)?, table.require(USAGE)?);
    let memory = table.require(MEMORY)?;

    let mut recording = Recording::default();
    for row in table.rows() {
        let row = row?;
        // The heading says milliseconds, but the published values are Unix seconds.
        let time = Time::from_secs_f64(match amount(&row, time)? {
            millis if millis >= LEAST_UNIX_MILLIS => millis / 1000.0,
            seconds => seconds,
        });
        let mhz = amount(&row, usage)? as f32;
        match recording.samples.entry(time) {
            Entry::Vacant(slot) => drop(slot.insert(mhz)),
            Entry::Occupied(_) => remarks.repeated_samples += 1,
        }
        let (count, mhz) = (row.integer::<u32>(cores)?, amount(&row, capacity)?);
        let size = Size {
            cores: Some(count),
            core_speed: (count > 0).then(|| Mips(mhz / f64::from(count))),
            memory: Some(Bytes::from_kib(amount(&row, memory)?.ceil() as u64)),
        };
        recording.grow(size, file, row.line());
    }
    if recording.samples.is_empty() {
        return Err(ReadError::new(table.header_line(), "there is no sample"));
    }
    let Size {
        cores, core_speed, ..
    } = recording.size;
    let most_mhz = f64::from(cores.unwrap_or(0)) * core_speed.unwrap_or_default().0;
    if most_mhz == 0.0 {
        return Ok(None);
    }
    for sample in recording.samples.values_mut() {
        let percent = (f64::from(*sample) / most_mhz * 100.0) as f32;
        remarks.clipped_samples += u64::from(percent > 100.0);
        *sample = percent.min(100.0);
    }
    Ok(Some(recording))
}

fn amount(row: &Row, column: Column) -> Result<f64, ReadError> {
    match row.number(column)? {
        number if number < 0.0 => Err(row.error(column, "is negative")),
        number => Ok(number),
    }
}
