//! Cells of CPU use, and what they are measured in.

use cloud_tables::{Column, Error as ReadError, Row};
use cloud_types::Mips;

/// Monitors overshoot a little. Much more means that 100 % is one core, not the whole VM.
pub(super) const MOST_SHARE: f64 = 1.1;
/// No VM uses more cores or MIPS.
const MOST_AMOUNT: f64 = 1e9;
pub(super) const UNITS: &str = "`%`, `fraction`, `cores` or a speed such as `MHz`";

/// What a VM's samples count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    /// Of the whole VM's CPU.
    Percent,
    Cores,
    Mips,
}

/// A measure, and how much of it a plain 1 is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unit(Measure, f64);

impl Unit {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().as_str() {
            "%" | "percent" | "per cent" | "pct" => Self(Measure::Percent, 1.0),
            "fraction" | "share" | "ratio" => Self(Measure::Percent, 100.0),
            "cores" | "core" | "vcpus" | "vcpu" => Self(Measure::Cores, 1.0),
            "millicores" => Self(Measure::Cores, 1e-3),
            _ => Self(Measure::Mips, format!("1 {name}").parse::<Mips>().ok()?.0),
        })
    }

    /// That which a heading gives without brackets, as `CPU %` and `cpu_cores` do.
    pub(super) fn in_heading(heading: &str) -> Option<Self> {
        let lower = heading.to_lowercase();
        let percent = ["%", "percent", "pct"]
            .into_iter()
            .find(|word| lower.contains(word));
        let ending = heading
            .rsplit_once(['_', ' ', '-', '.'])
            .map(|(_, word)| word);
        Self::named(percent.or(ending.filter(|word| word.starts_with(char::is_alphabetic)))?)
    }
}

/// A column of CPU use, and what has been seen in it.
pub(super) struct CpuColumn {
    pub(super) column: Column,
    unit: Unit,
    /// Whether the heading or a cell gives the unit. If not, it is taken to be per cent.
    pub(super) is_stated: bool,
    largest: Option<f64>,
    /// What `--column cpu=` calls it.
    heading: String,
}

impl CpuColumn {
    pub(super) fn new(column: Column, heading: &str, unit: Option<Unit>) -> Self {
        Self {
            column,
            unit: unit.unwrap_or(Unit(Measure::Percent, 1.0)),
            is_stated: unit.is_some(),
            largest: None,
            heading: format!("{heading:.60}"),
        }
    }

    pub(super) fn measure(&self) -> Measure {
        self.unit.0
    }

    /// The flag that gives the column a unit.
    pub(super) fn flag(&self, unit: &str) -> String {
        format!("`--column 'cpu={} ({unit})'`", self.heading)
    }

    #[inline]
    pub(super) fn read(&mut self, row: &Row) -> Result<f64, ReadError> {
        let (Unit(measure, scale), column) = (self.unit, self.column);
        let text = row.text(column)?;
        let millicores = || text.strip_suffix('m')?.parse::<u32>().ok();
        let amount = match measure {
            Measure::Percent if text.ends_with('%') => {
                self.is_stated = true;
                row.percentage(column)?
            }
            Measure::Mips if text.ends_with(char::is_alphabetic) => {
                row.quantity::<Mips>(column, "")?.0
            }
            Measure::Cores if millicores().is_some() => f64::from(millicores().unwrap_or(0)) / 1e3,
            _ => row.number(column)? * scale,
        };
        if measure == Measure::Percent && !(0.0..=100.0 * MOST_SHARE).contains(&amount) {
            let mut problem = "is not 0 to 100 % of the VM's own CPU".to_owned();
            if !self.is_stated && amount > 0.0 {
                problem += &format!(
                    "; if it is in another unit, say so as in {} or {}",
                    self.flag("MHz"),
                    self.flag("cores")
                );
            }
            return Err(row.error(column, problem));
        }
        if !(0.0..=MOST_AMOUNT).contains(&amount) {
            return Err(row.error(column, "is negative or too large"));
        }
        self.largest = Some(self.largest.unwrap_or(0.0).max(amount));
        // Minus zero would sort apart from zero.
        Ok(amount + 0.0)
    }
}

/// Refuses a table whose `columns` have no sample, or whose unit is in doubt.
pub(super) fn check(columns: &[CpuColumn], header_line: u64) -> Result<(), ReadError> {
    let unstated = || columns.iter().filter(|cpu| !cpu.is_stated);
    let largest = unstated().filter_map(|cpu| cpu.largest).fold(0.0, f64::max);
    let cause = match unstated().next() {
        _ if columns.iter().all(|cpu| cpu.largest.is_none()) => "there is no sample".to_owned(),
        Some(cpu) if largest > 0.0 && largest <= 1.0 => format!(
            "no CPU value is over 1, so they could be fractions or per cent, or cores; \
             say which with {}, or `%` or `cores` in the brackets",
            cpu.flag("fraction")
        ),
        _ => return Ok(()),
    };
    Err(ReadError::new(header_line, cause))
}
