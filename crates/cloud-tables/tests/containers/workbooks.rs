//! Sheets, and the types of their cells.

use cloud_tables::{Field, Layout, Options, open, open_any};
use rust_xlsxwriter::{Format, Workbook};

use crate::writers::{grid, workbook};
use crate::{cells, cells_with};

#[test]
fn the_sheet_is_the_one_that_fits_or_the_one_that_is_named() {
    const HOSTS: &[Layout] = &[Layout::new("hosts", &[Field::required("cores", &[])])];
    let book = workbook(&[
        ("VMs", &grid("vm,cpu\na,1")),
        ("Hosts", &grid("host,cores\nh,8")),
    ]);
    let options = Options::default().describing();
    open(&book[..], HOSTS, &options).unwrap();
    assert_eq!(options.descriptions()[0].container, "xlsx, sheet Hosts");

    let refusal = cells(&book).unwrap_err().to_string();
    assert!(refusal.contains("`VMs`, `Hosts`") && refusal.contains("--column sheet=VMs"));
    let options = Options::default().with_sheet("VMs").describing();
    assert_eq!(cells_with(&book, &options).unwrap(), "vm,cpu\na,1");
    let options = options.with_column("sheet", "hosts");
    assert_eq!(cells_with(&book, &options).unwrap(), "host,cores\nh,8");
    assert_eq!(options.descriptions()[1].overridden, ["sheet"]);
}

#[test]
fn cells_are_read_as_they_are_shown_wherever_the_table_starts() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "A title").unwrap();
    sheet.write_row(2, 2, ["a", "b", "c", "d", "e"]).unwrap();
    let shown = [
        (0.07, "0%"),
        (7.0, "0\"%\""),
        (0.25, "h:mm"),
        (1.5, "[h]:mm"),
        (45_352.5, "d/m/yy"),
    ];
    for (column, (value, format)) in (2..).zip(shown) {
        let format = Format::new().set_num_format(format);
        sheet.write_with_format(3, column, value, &format).unwrap();
    }
    let table = "a,b,c,d,e\n7%,7,06:00:00,36:00:00,2024-03-01T12:00:00";
    assert_eq!(cells(book.save_to_buffer().unwrap()).unwrap(), table);
}

#[test]
fn far_away_cells_are_refused() {
    for (strays, cause) in [(1, "16384 cells"), (1000, "far larger than its file")] {
        let mut book = Workbook::new();
        let sheet = book.add_worksheet();
        sheet
            .write_row_matrix(0, 0, [["a", "b"], ["x", "1"], ["y", "2"]])
            .unwrap();
        for row in 0..strays {
            sheet.write(1_048_575 - row, 16_383, "stray").unwrap();
        }
        let error = cells(book.save_to_buffer().unwrap()).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
}

/// openpyxl wrote the file, with a formula in B2, and C2 merged with C3.
#[test]
fn a_cell_that_only_looks_empty_is_refused_when_it_is_read() {
    let bytes = include_bytes!("hollows.xlsx");
    let mut rows = open_any(&bytes[..], &Options::default()).unwrap();
    let mut read = Vec::new();
    while let Some(row) = rows.next_row().unwrap() {
        let given = row.table().columns().filter_map(|at| row.given(at));
        read.extend(given.map(|at| row.text(at).map_or_else(|e| e.to_string(), str::to_owned)));
    }
    let expected = ["a", "formula", "db", "b", "merged", "c"];
    assert_eq!(read.len(), expected.len(), "{read:?}");
    for (cell, part) in read.iter().zip(expected) {
        assert!(cell.contains(part), "{cell}");
    }
}

#[test]
fn a_unit_in_a_cells_format_is_part_of_it() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["a", "b", "c", "d"]).unwrap();
    let formats = ["0\" min\"", "0\\ \\G\\B", "0.0\" ct/kWh\"", "0\" cores\""];
    for (column, format) in (0..).zip(formats) {
        let format = Format::new().set_num_format(format);
        sheet.write_with_format(1, column, 9, &format).unwrap();
    }
    let table = "a,b,c,d\n9 min,9 GB,9 ct/kWh,9";
    assert_eq!(cells(book.save_to_buffer().unwrap()).unwrap(), table);
}
