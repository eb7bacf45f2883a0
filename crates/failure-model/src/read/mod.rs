//! Readers of failure logs.

mod error;
mod events;
mod file;
mod layouts;
mod retirement;
mod slurm;
mod systems;
mod table;

use std::io::BufRead;

use cloud_tables::{Error, Options};

pub use self::error::ReadError;
pub use self::file::LogFile;
use self::systems::Systems;

/// Reads a failure log in any of four layouts, which it tells apart by their headings.
///
/// | layout | what it has |
/// |---|---|
/// | a plain table | `down` and `up` (or `duration`), and optionally `node`, `system` and `retired` |
/// | Los Alamos (LA-UR-05-7318) | `System`, `nodes`, `nodenumz`, `node decom`, `Prob Started`, `Prob Fixed` |
/// | InfiniteHBD | `node_id`, `event_time` in days, and `event_type` |
/// | `sacctmgr show events` | `Cluster`, `NodeName`, `TimeStart`, `TimeEnd`, `State` |
///
/// Times are dates, quantities such as `36 h`, or numbers in the unit of their heading
/// (`down (h)`) and otherwise seconds. A log of dates starts at its first failure, which is its
/// [origin](LogFile::origin). An `up` that is empty or `Unknown` means still down. `system` chooses
/// one system or cluster, and is needed if the table holds several.
///
/// ```
/// use failure_model::cloud_tables::Options;
///
/// let text = "box,down,up\nn1,5 h,7 h\nn1,6 h,9 h\n";
/// let options = Options::default().with_column("node", "box");
/// let file = failure_model::read_log_with(text.as_bytes(), None, &options)?;
/// assert_eq!((file.log.records(), file.log.outages().len()), (2, 1));
/// # Ok::<(), failure_model::ReadError>(())
/// ```
///
/// # Errors
///
/// If a record is malformed or ends before it starts, there is none, `system` is not there, or no
/// column is headed as the node while one could be it.
pub fn read_log_with(
    input: impl BufRead,
    system: Option<&str>,
    options: &Options,
) -> Result<LogFile, ReadError> {
    let mut rows = cloud_tables::open(input, layouts::LAYOUTS, options)?;
    let header = rows.table().header_line();
    if rows.table().layout().name() == layouts::INFINITEHBD {
        (Systems::new(None, system).check()).map_err(|cause| Error::new(header, cause))?;
        let mut reader = events::Reader::new(rows.table());
        while let Some(row) = rows.next_row()? {
            reader.add(&row)?;
        }
        return Ok(reader.finish(header)?);
    }
    let mut reader = table::Reader::new(rows.table(), system, options);
    while let Some(row) = rows.next_row()? {
        reader.add(&row)?;
    }
    Ok(reader.finish(header)?)
}

/// As [`read_log_with`], for text with the usual headings and times in UTC.
///
/// # Errors
///
/// As for [`read_log_with`].
pub fn read_log(text: &str, system: Option<&str>) -> Result<LogFile, ReadError> {
    read_log_with(text.as_bytes(), system, &Options::default())
}
