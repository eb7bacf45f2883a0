//! A job log in a table, in any layout.

use std::collections::BTreeMap;
use std::io::BufRead;

use cloud_tables::{Clock, Layout};
use cloud_types::Time;

use super::columns::Columns;
use super::labels::Labels;
use super::sacct_fields::Collector;
use super::terms::TermColumns;
use super::{ClassField, Format, Log, LogReader, ReadError, sacct};

pub(super) fn read(
    input: impl BufRead,
    layouts: &'static [Layout],
    reader: &LogReader,
    classes: Option<ClassField>,
    labels: &mut Labels,
) -> Result<Log, ReadError> {
    let options = &reader.options;
    let mut rows = cloud_tables::open(input, layouts, options)?;
    let mut columns = Columns::find(rows.table(), classes, options.time_zone())?;
    columns.takes_any_run = reader.keeps_fields;
    let mut fields = Collector::new(rows.table(), reader.keeps_fields);
    let terms = TermColumns::find(rows.table());
    let mut log = Log::new(columns.format(), rows.table().layout().name());
    let mut users = BTreeMap::<Box<str>, u32>::new();
    let mut position = 0;
    while let Some(row) = rows.next_row()? {
        position += 1;
        let (mut record, times) = match columns.record(&row, position)? {
            Ok(found) => found,
            Err(reason) => {
                log.skip(reason);
                continue;
            }
        };
        if times.clock == Clock::Date {
            log.zero_date = Some(Time::ZERO);
        }
        if let Some(label) = columns.class(&row)? {
            record.job.priority = labels.index(row.line(), label)?;
        }
        record.user = columns.user(&row).map(|name| {
            users.get(name).copied().unwrap_or_else(|| {
                let number = log.users.len() as u32;
                log.users.push(name.into());
                users.insert(name.into(), number);
                number
            })
        });
        log.keep(row.line(), record)?;
        log.names.push(columns.name(&row)?.into());
        if let (Some(columns), Ok(all)) = (&terms, &mut log.terms) {
            match columns.read(&row, &record.job, times.clock) {
                Ok(terms) => all.push(terms),
                Err(error) => log.terms = Err(format!("line {}: {}", row.line(), error.cause())),
            }
        }
        fields.add(&row, times.submit)?;
    }
    log.fields = fields.finish();
    if log.format() == Format::Sacct {
        sacct::drop_repeats(&mut log);
        if !reader.keeps_fields {
            sacct::join_components(&mut log);
        }
    } else if classes.is_none() {
        make_top_class_one(&mut log);
    }
    if columns.is_plain() {
        let unread = rows.table().unread_columns().into_iter();
        log.ignored_columns = unread.map(str::to_owned).collect();
    }
    Ok(log)
}

/// Lists count priorities from 0, 1 or 10, but the queue orders take 1 as the top class.
fn make_top_class_one(log: &mut Log) {
    let top = log.jobs.iter().map(|job| job.priority).min();
    if let Some(top) = top.filter(|&top| top != 1) {
        for job in &mut log.jobs {
            let written = job.priority;
            job.priority = (written - top).saturating_add(1);
            let name = log.classes.entry(job.priority);
            name.or_insert_with(|| written.to_string());
        }
    }
}
