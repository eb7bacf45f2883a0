//! Monitoring data with a row for each time and a column for each VM, as Grafana exports it.

use std::collections::BTreeSet;

use cloud_tables::{Column, Error as ReadError, Field, Layout, Options, Rows, Table};

use super::cpu::{self, CpuColumn, UNITS, Unit};
use super::monitoring::{TIME, VM, required};
use super::recording::Recordings;

/// It has the field `cpu` only so that options can name it.
pub(super) const LAYOUT: Layout = Layout::new(
    "monitoring data, a column for each VM",
    &[TIME, Field::optional("cpu", &[])],
);

/// With those of VMs, the headings that say what a column holds, and so name no VM.
const FIELD_WORDS: &[&str] = &[
    "id", "host", "machine", "server", "node", "value", "load", "usage", "cores", "memory", "mem",
];

/// The headings of columns that count the rows or sum up the others.
const SUMMARIES: &[&str] = &["index", "total", "sum", "average", "avg", "mean"];

/// What pandas calls its row numbers, once it has read them back from a file.
const PANDAS_INDEX: &str = "Unnamed: 0";

/// If the options say that each column is a VM, what follows their `*`.
pub(super) fn asked_for(options: &Options) -> Option<&str> {
    let (_, heading) = (options.columns()).find(|(field, _)| field.eq_ignore_ascii_case("cpu"))?;
    heading.strip_prefix('*')
}

/// Adds the columns of a table to `recordings`.
pub(super) fn read(
    rows: &mut Rows,
    options: &Options,
    recordings: &mut Recordings,
) -> Result<(), ReadError> {
    let table = rows.table();
    let (time, header_line) = (required(table, "time"), table.header_line());
    let mut unread: BTreeSet<&str> = table.unread_columns().into_iter().collect();
    unread.remove(PANDAS_INDEX);
    let columns = Vec::from_iter(table.columns().filter(|&c| unread.contains(table.name(c))));
    let asked = asked_for(options);
    let advice = advice(table);
    if asked.is_none() && (columns.is_empty() || has_field_headings(table, &columns)) {
        return Err(ReadError::new(header_line, advice));
    }
    if let Some(column) = table.column(SUMMARIES)?.filter(|_| asked.is_none()) {
        let name = table.name(column);
        let cause = format!(
            "`{name:.60}` does not look like a VM; leave it out with `--column '{name:.60}='`, \
             or add `--column 'cpu=*'` if each column is one"
        );
        return Err(ReadError::new(header_line, cause));
    }
    let unit = asked.map(|rest| rest.trim_matches([' ', '(', ')', '[', ']']));
    let unit = unit.filter(|name| !name.is_empty()).map(|name| {
        let cause = format!("CPU must be in {UNITS}, not `{name:.60}`");
        Unit::named(name).ok_or_else(|| ReadError::new(header_line, cause))
    });
    let unit = unit.transpose()?;

    let (mut cpus, mut vms, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for column in columns {
        let (heading, own) = (table.name(column), table.unit(column).and_then(Unit::named));
        let name =
            (own.and(heading.rsplit_once(['(', '[']))).map_or(heading, |(name, _)| name.trim_end());
        let cpu = CpuColumn::new(column, "*", own.or(unit));
        let vm = recordings.find(name, cpu.measure(), header_line)?;
        if !seen.insert(vm) {
            let cause = format!("two columns are named `{name:.60}`; give each VM its own name");
            return Err(ReadError::new(header_line, cause));
        }
        cpus.push(cpu);
        vms.push(vm);
    }

    // A long table whose headings are all unknown shows itself by its names or its repeated times.
    let doubted = |error: ReadError| match asked {
        None => ReadError::new(
            error.line(),
            format!(
                "{}. Each column was taken for a VM, as {advice}",
                error.cause()
            ),
        ),
        Some(_) => error,
    };
    while let Some(row) = rows.next_row()? {
        let at = row.instant(time)?;
        for (cpu, &vm) in cpus.iter_mut().zip(&vms) {
            if row.given(cpu.column).is_some() {
                let amount = cpu.read(&row).map_err(doubted)?;
                recordings
                    .add(vm, at, amount as f32, &row, time)
                    .map_err(doubted)?;
            }
        }
    }
    let is_empty = |&&vm: &&usize| recordings.is_empty(vm);
    recordings.remarks.unused_vms += vms.iter().filter(is_empty).count() as u64;
    cpu::check(&cpus, header_line)
}

/// Whether the table is more likely a long one with a heading misspelt, or holds more than CPU.
fn has_field_headings(table: &Table, columns: &[Column]) -> bool {
    let with = |word| {
        let has_word = |&&column: &&Column| table.name(column).to_lowercase().contains(word);
        columns.iter().filter(has_word).count()
    };
    table.field("cpu").is_some()
        || (1..columns.len()).contains(&with("cpu"))
        || [VM, FIELD_WORDS]
            .iter()
            .any(|names| table.column(names) != Ok(None))
}

fn advice(table: &Table) -> String {
    let has_vm = table.column(VM) != Ok(None);
    let missing = [("vm", has_vm), ("cpu", table.field("cpu").is_some())];
    let missing = Vec::from_iter(
        missing
            .iter()
            .filter(|(_, has)| !has)
            .map(|(field, _)| *field),
    );
    let flags = Vec::from_iter(
        missing
            .iter()
            .map(|field| format!("--column {field}=HEADING")),
    );
    let headings = Vec::from_iter(table.columns().take(20).map(|column| table.name(column)));
    format!(
        "the header has no column named `{}`, only `{:.300}`; say which to read with `{}`, \
         or add `--column 'cpu=*'` if each column is a VM",
        missing.join("` or `"),
        headings.join("`, `"),
        flags.join(" "),
    )
}
