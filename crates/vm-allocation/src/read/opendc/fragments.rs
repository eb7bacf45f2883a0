//! Each task's use over time.

use std::io::BufRead;
use std::sync::Arc;

use cloud_tables::{Column, Error, Field, Layout, Options, Row, Table};
use cloud_types::Span;
use rustc_hash::FxHashMap;

use super::units::require_unit;
use crate::usage::Step;

/// A step takes 16 bytes.
const MAX_STEPS: usize = 250_000_000;
/// Past this, two whole numbers can be the same floating-point one.
const MAX_ID: f64 = (1_u64 << 53) as f64;

const LAYOUTS: &[Layout] = &[Layout::new(
    "OpenDC's fragments",
    &[
        Field::required("id", &[]),
        Field::required("duration", &[]).with_unit("ms"),
        Field::required("cpu_usage", &[]),
        Field::optional("gpu_usage", &[]),
    ],
)];

/// The fragments of a workload, by task.
#[derive(Debug)]
pub struct Fragments {
    pub(super) by_task: FxHashMap<String, Arc<[Step]>>,
    pub(super) has_gpus: bool,
    count: u64,
}

impl Fragments {
    /// How many fragments there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// How many tasks they are of.
    pub fn tasks(&self) -> usize {
        self.by_task.len()
    }
}

/// Reads `fragments.parquet`, or the same table in another container. A task's fragments run in the
/// order of the file.
///
/// # Errors
///
/// If a column is missing, or a length or a use is not a number of 0 or more.
pub fn fragments(input: impl BufRead, options: &Options) -> Result<Fragments, Error> {
    let mut rows = cloud_tables::open_numbers(input, LAYOUTS, options)?;
    let table = rows.table();
    require_unit(table, &["cpu_usage", "gpu_usage"], "MHz")?;
    let columns = Vec::from_iter(
        ["id", "duration", "cpu_usage", "gpu_usage"]
            .into_iter()
            .flat_map(|name| table.field(name)),
    );
    let is_in_millis = table.unit(columns[1]) == Some("ms");
    let (mut numbers, mut all) = (vec![Vec::new(); columns.len()], Gathered::default());
    loop {
        if is_in_millis && let Some(line) = rows.next_numbers(&columns, &mut numbers)? {
            all.add_numbers(rows.table(), &columns, &numbers, line)?;
        } else if let Some(row) = rows.next_row()? {
            all.add_row(&row, &columns)?;
        } else {
            break;
        }
    }
    // Each is copied and freed in turn, so that the fragments are never held twice.
    let shared = |(id, task): (String, usize)| (id, std::mem::take(&mut all.steps[task]).into());
    let mut ids = Vec::from_iter(all.by_id);
    ids.sort_unstable_by_key(|&(_, task)| task);
    Ok(Fragments {
        by_task: ids.into_iter().map(shared).collect(),
        has_gpus: columns.len() > 3,
        count: all.count,
    })
}

#[derive(Default)]
struct Gathered {
    by_id: FxHashMap<String, usize>,
    steps: Vec<Vec<Step>>,
    /// The task of the last fragment.
    task: usize,
    count: u64,
    kept: usize,
}

impl Gathered {
    fn add_row(&mut self, row: &Row, columns: &[Column]) -> Result<(), Error> {
        let megahertz = |column: Column| match row.number(column)? {
            value if is_amount(value) => Ok(value),
            _ => Err(row.error(column, "is not from 0 to 1e15")),
        };
        let gpu = row.given(columns.get(3).copied()).map(megahertz);
        let used = (megahertz(columns[2])?, gpu.unwrap_or(Ok(0.0))?);
        self.turn_to(row.text(columns[0])?);
        self.add(row.span(columns[1])?, used, row.line())
    }

    fn add_numbers(
        &mut self,
        table: &Table,
        columns: &[Column],
        numbers: &[Vec<f64>],
        first_line: u64,
    ) -> Result<(), Error> {
        let mut last_id = f64::NAN;
        for (row, line) in (0..numbers[0].len()).zip(first_line..) {
            let refusal = |at: usize, range: &str| {
                let (name, value) = (table.name(columns[at]), numbers[at][row]);
                let value = if value.is_nan() {
                    "empty".to_owned()
                } else {
                    value.to_string()
                };
                Error::new(line, format!("`{name}` is {value}, but must be {range}"))
            };
            let amount = |at: usize| match numbers[at][row] {
                value if is_amount(value) => Ok(value),
                _ => Err(refusal(at, "from 0 to 1e15")),
            };
            let id = numbers[0][row];
            if id != last_id {
                if id.is_nan() || id.abs() >= MAX_ID {
                    return Err(refusal(0, "text, or a number under 2^53"));
                }
                self.turn_to(&id.to_string());
                last_id = id;
            }
            let has_gpu = numbers.get(3).is_some_and(|gpu| !gpu[row].is_nan());
            let used = (amount(2)?, if has_gpu { amount(3)? } else { 0.0 });
            self.add(
                Span::from_micros((amount(1)? * 1e3 + 0.5) as i64),
                used,
                line,
            )?;
        }
        Ok(())
    }

    fn turn_to(&mut self, id: &str) {
        self.task = self.by_id.get(id).copied().unwrap_or_else(|| {
            // Fragments mostly come task by task, so the one before is likely to be complete.
            if let Some(last) = self.steps.last_mut() {
                last.shrink_to_fit();
            }
            self.by_id.insert(id.to_owned(), self.steps.len());
            self.steps.push(Vec::new());
            self.steps.len() - 1
        });
    }

    #[inline]
    fn add(&mut self, length: Span, (cpu, gpu): (f64, f64), line: u64) -> Result<(), Error> {
        let (steps, cpu, gpu) = (&mut self.steps[self.task], cpu as f32, gpu as f32);
        self.count += 1;
        match steps.last_mut() {
            Some(last) if (last.cpu, last.gpu) == (cpu, gpu) => last.end += length,
            last => {
                let end = last.map_or(length, |last| last.end + length);
                steps.push(Step { end, cpu, gpu });
                self.kept += 1;
            }
        }
        match self.kept <= MAX_STEPS {
            true => Ok(()),
            false => Err(Error::new(
                line,
                format!("the limit is {MAX_STEPS} changes of use"),
            )),
        }
    }
}

fn is_amount(value: f64) -> bool {
    (0.0..=1e15).contains(&value)
}
