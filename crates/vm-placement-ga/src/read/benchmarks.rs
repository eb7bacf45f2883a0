//! The two formats of the bin packing literature.

use super::{Instance, ReadError};
use crate::{Host, Objective, Problem, Vm};

/// Reads a `.vbp` file: the number of resources, the capacity in each, the number of item lines,
/// and on each of those lines the sizes and a number of copies.
///
/// # Errors
///
/// If a number is missing, left over or not a whole one, or a limit is passed.
pub fn vbp(text: &str) -> Result<Instance, ReadError> {
    let mut lines = Lines::new(text);
    let resources = lines.count("the number of resources", Problem::MAX_RESOURCES)?;
    let capacity = lines.numbers("the capacities", resources, resources)?;
    let items = lines.count("the number of items", Problem::MAX_COUNT)?;
    lines.items(items, capacity, "an item's sizes and copies", resources + 1)
}

/// Reads a BPPLIB file: the number of item lines, the capacity, and on each of those lines a
/// weight. A second number on a line, as in the cutting stock files, is its number of copies.
///
/// # Errors
///
/// If a number is missing, left over or not a whole one, or a limit is passed.
pub fn bpplib(text: &str) -> Result<Instance, ReadError> {
    let mut lines = Lines::new(text);
    let items = lines.count("the number of items", Problem::MAX_COUNT)?;
    let capacity = lines.numbers("the capacity", 1, 1)?;
    lines.items(items, capacity, "an item's weight", 1)
}

struct Lines<'a> {
    rest: std::str::SplitTerminator<'a, char>,
    line: u64,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        let line_end = if text.contains('\n') { '\n' } else { '\r' };
        Self {
            rest: text.split_terminator(line_end),
            line: 0,
        }
    }

    fn next_filled(&mut self) -> Option<&'a str> {
        self.rest
            .by_ref()
            .inspect(|_| self.line += 1)
            .find(|line| !line.trim().is_empty())
    }

    fn error(&self, cause: String) -> ReadError {
        ReadError::at(self.line.max(1), cause)
    }

    fn numbers(&mut self, what: &str, least: usize, most: usize) -> Result<Vec<u64>, ReadError> {
        let line = self
            .next_filled()
            .ok_or_else(|| self.error(format!("the file ends before {what}")))?;
        let number = |word: &str| {
            let cause = || {
                format!("expected {what}, but `{word:.40}` is not a whole number from 0 to 2^64")
            };
            word.parse().map_err(|_| self.error(cause()))
        };
        let numbers: Vec<u64> = line
            .split_whitespace()
            .take(most + 1)
            .map(number)
            .collect::<Result<_, _>>()?;
        if !(least..=most).contains(&numbers.len()) {
            let found = line.split_whitespace().count();
            return Err(self.error(format!(
                "expected {least} on this line for {what}, but it has {found} numbers"
            )));
        }
        Ok(numbers)
    }

    fn count(&mut self, what: &str, most: usize) -> Result<usize, ReadError> {
        let count = self.numbers(what, 1, 1)?[0];
        if count == 0 || count > most as u64 {
            return Err(self.error(format!("{what} is {count}; it must be from 1 to {most}")));
        }
        Ok(count as usize)
    }

    /// Reads the rest of the file. There are as many bins as items, which is always enough.
    fn items(
        mut self,
        lines: usize,
        capacity: Vec<u64>,
        what: &str,
        least: usize,
    ) -> Result<Instance, ReadError> {
        let (resources, mut vms) = (capacity.len(), Vec::new());
        for _ in 0..lines {
            let numbers = self.numbers(what, least, resources + 1)?;
            let (size, copies) = (
                &numbers[..resources],
                numbers.get(resources).copied().unwrap_or(1),
            );
            if let Some((size, capacity)) = size
                .iter()
                .zip(&capacity)
                .find(|(size, capacity)| size > capacity)
            {
                return Err(
                    self.error(format!("a size of {size} is over the capacity, {capacity}"))
                );
            }
            if copies > (Problem::MAX_COUNT - vms.len()) as u64 {
                return Err(self.error(format!("there are more than {} items", Problem::MAX_COUNT)));
            }
            vms.extend(std::iter::repeat_n(Vm::new(size), copies as usize));
        }
        if self.next_filled().is_some() {
            return Err(self.error(format!(
                "the file goes on after the {lines} items that it announces"
            )));
        }
        if vms.is_empty() {
            return Err(self.error("every item has 0 copies".to_owned()));
        }
        let problem =
            Problem::new(vec![Host::new(capacity); vms.len()], vms).map_err(ReadError::new)?;
        let names = (1..=resources).map(|resource| format!("resource_{resource}"));
        Ok(Instance::new(
            problem.with_objective(Objective::HostCount),
            names,
        ))
    }
}
