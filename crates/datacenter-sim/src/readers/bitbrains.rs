//! The Bitbrains traces of the Grid Workloads Archive (GWA-T-12).

use cloud_tables::{Column, Error as ReadError, Field, Layout, Row, Rows};
use cloud_types::{Bytes, Mips, Time};

use super::cpu::Measure;
use super::monitoring::required;
use super::recording::{Recordings, Size};

const CAPACITY: &[&str] = &["CPU capacity provisioned"];

pub(super) const LAYOUT: Layout = Layout::new(
    "Bitbrains' trace of a VM",
    &[
        Field::required("time", &["timestamp"]),
        Field::required("cores", &["CPU cores"]),
        Field::required("capacity", CAPACITY),
        // Another column has the same name with `[%]`.
        Field::required("cpu", &["CPU usage [MHZ]"]),
        Field::required("memory", &["memory capacity provisioned"]),
    ],
)
.with_marks(CAPACITY);

/// Earlier times count from the start of the trace, not from 1970.
const LEAST_DATE: Time = Time::from_days(3650);
/// In milliseconds this is 1973, and in seconds the year 5138.
const LEAST_UNIX_MILLIS: f64 = 1e11;

pub(super) fn has_header(text: &[u8]) -> bool {
    let start = text.iter().take(8192).filter(|c| c.is_ascii_alphabetic());
    let letters: String = start.map(|c| char::from(c.to_ascii_lowercase())).collect();
    letters.contains("cpucapacityprovisioned")
}

/// Adds the VM of a file, as large as it was ever provisioned, unless it never had any CPU.
pub(super) fn read(
    file: &str,
    rows: &mut Rows,
    recordings: &mut Recordings,
) -> Result<(), ReadError> {
    let fields = ["time", "cores", "capacity", "cpu", "memory"];
    let [time, cores, capacity, usage, memory] = fields.map(|field| required(rows.table(), field));
    let (known, vm) = (recordings.len(), recordings.find(file, Measure::Mips, 1)?);
    if vm < known {
        return Err(ReadError::new(1, "an earlier file has the same name"));
    }
    while let Some(row) = rows.next_row()? {
        // The heading says milliseconds, but the published values are Unix seconds.
        let time = Time::from_secs_f64(match amount(&row, time)? {
            millis if millis >= LEAST_UNIX_MILLIS => millis / 1000.0,
            seconds => seconds,
        });
        let mhz = amount(&row, usage)? as f32;
        recordings.insert(vm, (time, time >= LEAST_DATE), mhz, row.line())?;
        let (count, mhz) = (row.integer::<u32>(cores)?, amount(&row, capacity)?);
        let size = Size {
            cores: Some(count),
            core_speed: (count > 0).then(|| Mips(mhz / f64::from(count))),
            memory: Some(Bytes::from_kib(amount(&row, memory)?.ceil() as u64)),
        };
        recordings.vm(vm).grow(size, file, row.line());
    }
    if recordings.is_empty(vm) {
        return Err(ReadError::new(
            rows.table().header_line(),
            "there is no sample",
        ));
    }
    if recordings.vm(vm).size.whole(Measure::Mips).unwrap_or(0.0) == 0.0 {
        recordings.skip(vm);
        recordings.remarks.unused_vms += 1;
    }
    Ok(())
}

fn amount(row: &Row, column: Column) -> Result<f64, ReadError> {
    match row.number(column)? {
        number if number < 0.0 => Err(row.error(column, "is negative")),
        number => Ok(number),
    }
}
