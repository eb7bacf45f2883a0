//! Saves a small table in each container. The first row is the header.
//!
//! A column whose cells are all numbers or all dates is stored as such, where the container can.

#![allow(dead_code)]

use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

pub(crate) type Grid = [Vec<String>];

/// Splits a CSV that has no quotation marks.
pub(crate) fn grid(csv: &str) -> Vec<Vec<String>> {
    let cells = |line: &str| line.split(',').map(str::to_owned).collect();
    csv.lines().map(cells).collect()
}

pub(crate) fn csv(rows: &Grid) -> Vec<u8> {
    let quoted = |cell: &String| match cell.contains([',', '"']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.clone(),
    };
    let line = |row: &Vec<String>| row.iter().map(quoted).collect::<Vec<_>>().join(",") + "\n";
    rows.iter().map(line).collect::<String>().into()
}

/// As `sacct` prints it.
pub(crate) fn aligned(rows: &Grid) -> Vec<u8> {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap() + 2;
    let rule: Vec<String> = (0..rows[0].len()).map(|at| "-".repeat(width(at))).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&rule)
            .map(|(cell, rule)| format!("{cell:>0$} ", rule.len()));
        cells.collect::<String>() + "\n"
    };
    let lines = [&rows[0], &rule].into_iter().chain(&rows[1..]);
    lines.map(line).collect::<String>().into()
}

/// An array of objects.
pub(crate) fn json(rows: &Grid) -> Vec<u8> {
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    let object = |row: &Vec<String>| {
        let members = row.iter().enumerate().map(|(column, cell)| {
            let value = match cell.as_str() {
                "" => "null".to_owned(),
                _ if holds(rows, column, number) => number(cell).unwrap().to_string(),
                _ => quoted(cell),
            };
            format!("{}: {value}", quoted(&rows[0][column]))
        });
        format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
    };
    let objects: Vec<String> = rows[1..].iter().map(object).collect();
    format!("[\n{}\n]\n", objects.join(",\n")).into()
}

pub(crate) fn xlsx(rows: &Grid) -> Vec<u8> {
    workbook(&[("Sheet1", rows)])
}

pub(crate) fn workbook(sheets: &[(&str, &Grid)]) -> Vec<u8> {
    let mut book = Workbook::new();
    let dated = Format::new().set_num_format("m/d/yy h:mm");
    for (name, rows) in sheets {
        let sheet = book.add_worksheet().set_name(*name).unwrap();
        for column in 0..rows[0].len() {
            let (numbers, dates) = (holds(rows, column, number), holds(rows, column, date));
            for (row, cells) in (0..).zip(rows.iter()) {
                let (cell, at) = (&cells[column], column as u16);
                match (number(cell), date(cell)) {
                    (Some(value), _) if numbers => sheet.write(row, at, value),
                    (_, Some(value)) if dates => sheet.write_with_format(row, at, &value, &dated),
                    _ => sheet.write(row, at, cell),
                }
                .unwrap();
            }
        }
    }
    // Without this, the bytes would depend on the time of day.
    let created = ExcelDateTime::from_ymd(2024, 1, 1).unwrap();
    book.set_properties(&rust_xlsxwriter::DocProperties::new().set_creation_datetime(&created));
    book.save_to_buffer().unwrap()
}

pub(crate) fn parquet(rows: &Grid) -> Vec<u8> {
    parquet_with(
        rows,
        WriterProperties::builder().set_compression(Compression::SNAPPY),
    )
}

pub(crate) fn parquet_with(rows: &Grid, properties: WriterPropertiesBuilder) -> Vec<u8> {
    use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
    let field = |(column, name): (usize, &String)| {
        let of = |physical| Type::primitive_type_builder(name, physical);
        let field = if holds(rows, column, number) {
            of(Physical::DOUBLE)
        } else if holds(rows, column, date) {
            let local = LogicalType::timestamp(false, TimeUnit::MILLIS);
            of(Physical::INT64).with_logical_type(Some(local))
        } else {
            of(Physical::BYTE_ARRAY).with_converted_type(ConvertedType::UTF8)
        };
        Arc::new(field.build().unwrap())
    };
    let fields = rows[0].iter().enumerate().map(field).collect();
    let schema = Type::group_type_builder("table")
        .with_fields(fields)
        .build()
        .unwrap();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into()).unwrap();
    for chunk in rows[1..].chunks(300) {
        let mut group = file.next_row_group().unwrap();
        for column in 0..rows[0].len() {
            let writer = group.next_column().unwrap().unwrap();
            let cells: Vec<&str> = chunk.iter().map(|row| row[column].as_str()).collect();
            if holds(rows, column, number) {
                write::<DoubleType>(writer, &cells, number);
            } else if holds(rows, column, date) {
                let millis = |cell: &str| {
                    Some(((date(cell)?.to_excel() - 25_569.0) * 86_400e3).round() as i64)
                };
                write::<Int64Type>(writer, &cells, millis);
            } else {
                write::<ByteArrayType>(writer, &cells, |cell| {
                    (!cell.is_empty()).then(|| cell.into())
                });
            }
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn write<T: DataType>(
    mut column: SerializedColumnWriter,
    cells: &[&str],
    value: fn(&str) -> Option<T::T>,
) {
    let values: Vec<T::T> = cells.iter().filter_map(|cell| value(cell)).collect();
    let levels: Vec<i16> = cells.iter().map(|cell| (!cell.is_empty()).into()).collect();
    column
        .typed::<T>()
        .write_batch(&values, Some(&levels), None)
        .unwrap();
    column.close().unwrap();
}

fn holds<T>(rows: &Grid, column: usize, read: fn(&str) -> Option<T>) -> bool {
    rows[1..]
        .iter()
        .all(|row| row[column].is_empty() || read(&row[column]).is_some())
}

fn number(cell: &str) -> Option<f64> {
    cell.parse().ok().filter(|number: &f64| number.is_finite())
}

/// A local date and time, such as `2024-05-01 09:00:00`.
fn date(cell: &str) -> Option<ExcelDateTime> {
    let is_dated = cell.len() == 19 && cell.as_bytes()[4] == b'-';
    is_dated.then(|| ExcelDateTime::parse_from_str(cell).ok())?
}
