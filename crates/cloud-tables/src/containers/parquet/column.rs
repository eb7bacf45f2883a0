//! One column's values, as cells.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{DataType, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::pages::Pages;
use crate::batch::{Batch, Kind};
use crate::containers::typed::{Clocked, DAY, Dated};

/// What a column's integers or bytes stand for. Times have the nanoseconds in their unit.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Decimal(i32),
    Date,
    Span(i64),
    Local(i64),
    Utc(i64),
    /// Bytes that are not text.
    Opaque,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(at)), _) if at.is_adjusted_to_u_t_c => {
                Self::Utc(nanos(&at.unit))
            }
            (Some(LogicalType::Timestamp(at)), _) => Self::Local(nanos(&at.unit)),
            (Some(LogicalType::Time(at)), _) => Self::Span(nanos(&at.unit)),
            (Some(LogicalType::Uuid | LogicalType::Float16), _) | (_, Old::INTERVAL) => {
                Self::Opaque
            }
            (_, Old::TIMESTAMP_MILLIS) => Self::Utc(1_000_000),
            (_, Old::TIMESTAMP_MICROS) => Self::Utc(1000),
            (_, Old::TIME_MILLIS) => Self::Span(1_000_000),
            (_, Old::TIME_MICROS) => Self::Span(1000),
            (_, Old::DATE) => Self::Date,
            (_, Old::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    fn push_integer(self, value: i64, batch: &mut Batch) {
        let micros = |nanos: i64| match nanos {
            1 => value / 1000,
            _ => value.saturating_mul(nanos / 1000),
        };
        match self {
            Self::Plain | Self::Opaque => batch.push_typed(value),
            Self::Unsigned => batch.push_typed(value as u64),
            Self::Decimal(scale) => push_decimal(value.into(), scale, batch),
            Self::Date => batch.push_typed(Dated(value.saturating_mul(DAY))),
            Self::Span(nanos) => batch.push_typed(Clocked(micros(nanos))),
            Self::Local(nanos) => batch.push_typed(Dated(micros(nanos))),
            Self::Utc(nanos) => batch.push_typed(format_args!("{}Z", Dated(micros(nanos)))),
        }
    }

    fn push_bytes(self, bytes: &[u8], batch: &mut Batch) {
        match (self, str::from_utf8(bytes)) {
            (Self::Decimal(scale), _) if (1..=16).contains(&bytes.len()) => {
                let first = i128::from(bytes[0] as i8);
                let value = bytes[1..]
                    .iter()
                    .fold(first, |sum, &byte| sum << 8 | i128::from(byte));
                push_decimal(value, scale, batch);
            }
            (Self::Plain, Ok(text)) => batch.push(text, Kind::Text),
            _ => {
                let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                batch.push_typed(format_args!("0x{digits}"));
            }
        }
    }
}

fn push_decimal(value: i128, scale: i32, batch: &mut Batch) {
    match scale {
        0 => batch.push_typed(value),
        _ => batch.push_typed(
            format!("{value}e{}", -i64::from(scale))
                .parse()
                .unwrap_or(f64::NAN),
        ),
    }
}

/// A column of one row group.
pub(super) trait Column {
    /// Decodes this many more rows.
    fn load(&mut self, rows: usize) -> Result<()>;

    /// Adds the next of the rows that were loaded.
    fn push(&mut self, batch: &mut Batch);

    /// Whether its values are numbers that stand for nothing else.
    fn is_numeric(&self) -> bool;

    /// Uses up the `rows` that are still loaded, and gives them with NaN where there is no number.
    fn take_numbers(&mut self, rows: usize, numbers: &mut Vec<f64>);
}

pub(super) fn open(column: ColumnDescPtr, meaning: Meaning, pages: Pages) -> Box<dyn Column> {
    let defined = column.max_def_level();
    let is_plain = matches!(meaning, Meaning::Plain);
    match get_column_reader(column, Box::new(pages)) {
        ColumnReader::BoolColumnReader(reader) => values(reader, defined, None, |value, batch| {
            batch.push_typed(value)
        }),
        ColumnReader::FloatColumnReader(reader) => {
            let number = Some((|&value| f64::from(value)) as fn(&f32) -> f64);
            values(reader, defined, number, |value, batch| {
                batch.push_typed(value)
            })
        }
        ColumnReader::DoubleColumnReader(reader) => {
            let number = Some(f64::clone as fn(&f64) -> f64);
            values(reader, defined, number, |value, batch| {
                batch.push_typed(value)
            })
        }
        ColumnReader::Int32ColumnReader(reader) => {
            let number = is_plain.then_some((|&value| f64::from(value)) as fn(&i32) -> f64);
            values(
                reader,
                defined,
                number,
                move |&value, batch| match meaning {
                    Meaning::Unsigned => batch.push_typed(value as u32),
                    _ => meaning.push_integer(value.into(), batch),
                },
            )
        }
        ColumnReader::Int64ColumnReader(reader) => {
            let number = is_plain.then_some((|&value| value as f64) as fn(&i64) -> f64);
            values(reader, defined, number, move |&value, batch| {
                meaning.push_integer(value, batch)
            })
        }
        ColumnReader::Int96ColumnReader(reader) => {
            values(reader, defined, None, |value: &Int96, batch| {
                Meaning::Utc(1000).push_integer(value.to_micros(), batch);
            })
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            values(reader, defined, None, move |value, batch| {
                meaning.push_bytes(value.data(), batch)
            })
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            values(reader, defined, None, move |value, batch| {
                meaning.push_bytes(value.data(), batch)
            })
        }
    }
}

fn values<T: DataType>(
    reader: ColumnReaderImpl<T>,
    defined: i16,
    number: Option<fn(&T::T) -> f64>,
    write: impl Fn(&T::T, &mut Batch) + 'static,
) -> Box<dyn Column> {
    Box::new(Values {
        reader,
        write,
        number,
        defined,
        levels: Vec::new(),
        values: Vec::new(),
    })
}

struct Values<T: DataType, F> {
    reader: ColumnReaderImpl<T>,
    write: F,
    number: Option<fn(&T::T) -> f64>,
    /// The level of a row that has a value.
    defined: i16,
    /// Both are in reverse, so that the next is the last.
    levels: Vec<i16>,
    values: Vec<T::T>,
}

impl<T: DataType, F: Fn(&T::T, &mut Batch)> Column for Values<T, F> {
    fn load(&mut self, rows: usize) -> Result<()> {
        self.levels.clear();
        self.values.clear();
        let (read, ..) =
            (self.reader).read_records(rows, Some(&mut self.levels), None, &mut self.values)?;
        if read != rows
            || self
                .levels
                .iter()
                .any(|level| !(0..=self.defined).contains(level))
        {
            return Err(ParquetError::General(
                "a column lacks some of its rows".to_owned(),
            ));
        }
        self.levels.reverse();
        self.values.reverse();
        Ok(())
    }

    fn push(&mut self, batch: &mut Batch) {
        let is_defined = self.levels.pop().is_none_or(|level| level == self.defined);
        match self.values.pop_if(|_| is_defined) {
            Some(value) => (self.write)(&value, batch),
            None => batch.push("", Kind::Text),
        }
    }

    fn is_numeric(&self) -> bool {
        self.number.is_some()
    }

    fn take_numbers(&mut self, rows: usize, numbers: &mut Vec<f64>) {
        numbers.clear();
        numbers.extend((0..rows).map(|_| {
            let is_defined = self.levels.pop().is_none_or(|level| level == self.defined);
            let value = self.values.pop_if(|_| is_defined).zip(self.number);
            value.map_or(f64::NAN, |(value, number)| number(&value))
        }));
    }
}
