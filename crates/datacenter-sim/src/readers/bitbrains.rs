//! The Bitbrains traces of the Grid Workloads Archive (GWA-T-12).

use std::collections::btree_map::Entry;

use cloud_tables::{Column, Row, Table};
use cloud_types::{Bytes, Mips, Time};

use super::recording::Recording;
use super::{ReadError, Remarks};

const TIME: &[&str] = &["timestamp"];
const CORES: &[&str] = &["CPU cores"];
const CAPACITY: &[&str] = &["CPU capacity provisioned"];
/// Another column has the same name with `[%]`.
const USAGE: &[&str] = &["CPU usage [MHZ]"];
const MEMORY: &[&str] = &["memory capacity provisioned"];

pub(super) fn has_header(text: &[u8]) -> bool {
    let start = text.iter().take(8192).filter(|c| c.is_ascii_alphabetic());
    let letters: String = start.map(|c| char::from(c.to_ascii_lowercase())).collect();
    letters.contains("cpucapacityprovisioned")
}

/// The VM is as large as it was ever provisioned. `None` if it never had any CPU.
pub(super) fn read(text: &[u8], remarks: &mut Remarks) -> Result<Option<Recording>, ReadError> {
    let table = Table::read(text, &[TIME, CORES, CAPACITY, USAGE, MEMORY])?;
    let (time, cores) = (table.require(TIME)?, table.require(CORES)?);
    let (capacity, usage) = (table.require(CAPACITY)?, table.require(USAGE)?);
    let memory = table.require(MEMORY)?;

    let mut recording = Recording::default();
    let (mut most_cores, mut most_mhz, mut most_kib) = (0, 0.0_f64, 0.0_f64);
    for row in table.rows() {
        let row = row?;
        // The heading says milliseconds, but the values are Unix seconds.
        let time = Time::from_secs_f64(amount(&row, time)?);
        let mhz = amount(&row, usage)? as f32;
        match recording.samples.entry(time) {
            Entry::Vacant(slot) => drop(slot.insert(mhz)),
            Entry::Occupied(_) => remarks.repeated_samples += 1,
        }
        most_cores = most_cores.max(row.integer::<u32>(cores)?);
        most_mhz = most_mhz.max(amount(&row, capacity)?);
        most_kib = most_kib.max(amount(&row, memory)?);
    }
    if recording.samples.is_empty() {
        return Err(ReadError::new(table.header_line(), "there is no sample"));
    }
    if most_cores == 0 || most_mhz == 0.0 {
        return Ok(None);
    }
    for sample in recording.samples.values_mut() {
        let percent = (f64::from(*sample) / most_mhz * 100.0) as f32;
        remarks.clipped_samples += u64::from(percent > 100.0);
        *sample = percent.min(100.0);
    }
    recording.cores = Some(most_cores);
    recording.core_speed = Some(Mips(most_mhz / f64::from(most_cores)));
    recording.memory = Some(Bytes::from_kib(most_kib.ceil() as u64));
    Ok(Some(recording))
}

fn amount(row: &Row, column: Column) -> Result<f64, ReadError> {
    match row.number(column)? {
        number if number < 0.0 => Err(row.error(column, "is negative")),
        number => Ok(number),
    }
}
