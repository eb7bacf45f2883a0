//! A table has the same cells in every container, and a damaged container is refused.

mod damage;
mod json;
mod workbooks;
mod writers;

use cloud_tables::{Error, Options, TimeZone, open_any};
use cloud_types::Time;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The table as a CSV with no quoting.
fn cells_with(bytes: &[u8], options: &Options) -> Result<String, Error> {
    let mut rows = open_any(bytes, options)?;
    let table = rows.table();
    let mut lines = vec![
        table
            .columns()
            .map(|at| table.name(at))
            .collect::<Vec<_>>()
            .join(","),
    ];
    while let Some(row) = rows.next_row()? {
        let cells = row
            .table()
            .columns()
            .map(|at| row.text(at).unwrap_or_default());
        lines.push(cells.collect::<Vec<_>>().join(","));
    }
    Ok(lines.join("\n"))
}

fn cells(bytes: impl AsRef<[u8]>) -> Result<String, Error> {
    cells_with(bytes.as_ref(), &Options::default())
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

type Values = (String, Option<f64>, Time);

fn values(bytes: &[u8]) -> Result<Vec<Values>, Error> {
    let zone = TimeZone::named("Asia/Tokyo").unwrap();
    let mut rows = open_any(bytes, &Options::default().with_time_zone(zone))?;
    let [name, size, time] =
        ["name", "size", "time"].map(|name| rows.table().require(&[name]).unwrap());
    let mut values = Vec::new();
    while let Some(row) = rows.next_row()? {
        let size = row.given(size).map(|size| row.number(size)).transpose()?;
        values.push((row.text(name)?.to_owned(), size, row.time(time)?));
    }
    Ok(values)
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_container_gives_the_same_cells(
        rows in prop::collection::vec(
            ("v[a-z0-9é,;\"| -]{0,8}m", prop::option::of(-9_999_999..9_999_999), 0..2_000_000_000_i64),
            1..12,
        ),
    ) {
        let zone = TimeZone::named("Asia/Tokyo").unwrap();
        let value = |(name, size, secs): (String, Option<i32>, i64)| {
            (name, size.map(|size| f64::from(size) / 1000.0), Time::from_secs(secs))
        };
        let expected: Vec<Values> = rows.into_iter().map(value).collect();
        let mut grid = writers::grid("name,size,time");
        for (name, size, time) in &expected {
            let size = size.map(|size| size.to_string()).unwrap_or_default();
            grid.push(vec![name.clone(), size, zone.format(*time)[..19].to_owned()]);
        }
        for write in [writers::csv, writers::aligned, writers::json, writers::xlsx, writers::parquet] {
            prop_assert_eq!(&values(&write(&grid)).unwrap(), &expected);
        }
    }
}

#[test]
fn parquet_is_read_across_row_groups_under_each_codec() {
    use parquet::basic::Compression::{GZIP, UNCOMPRESSED, ZSTD};
    let rows = (0..700).map(|row| format!("\nvm{},{row}", row % 7));
    let text = "name,size".to_owned() + &rows.collect::<String>();
    for codec in [
        UNCOMPRESSED,
        GZIP(Default::default()),
        ZSTD(Default::default()),
    ] {
        let properties =
            parquet::file::properties::WriterProperties::builder().set_compression(codec);
        assert_eq!(
            cells(writers::parquet_with(&writers::grid(&text), properties)).unwrap(),
            text
        );
    }
}

#[test]
fn aligned_text_is_read_as_its_programs_print_it() {
    for text in [
        "name    age   last seen\nweb 1         5\ndb      3     7\n",
        "| name | age | last seen |\n|:--|--:|---|\n| web 1 | | 5 |\n| db | 3 | 7 |\n",
        " name  | age | last seen\n-------+-----+---\n web 1 |     | 5\n db | 3 | 7\n(2 rows)\n",
        "+--+\n| name | age | last seen |\n+--+\n| web 1 | | 5 |\n| db | 3 | 7 |\n+--+\n",
        "name  age last seen\n----- --- ---------\nweb 1             5\ndb      3         7\n",
    ] {
        assert_eq!(
            cells(text).unwrap(),
            "name,age,last seen\nweb 1,,5\ndb,3,7",
            "{text}"
        );
    }
    assert_eq!(
        cells(" ID ST\n  7 R\n 12 PD\n").unwrap(),
        "ID,ST\n7,R\n12,PD"
    );
}

#[test]
fn what_sacct_cut_short_is_refused_unless_nothing_is_lost() {
    let text = "JobID         State    User\n-------- ---------- -------\n\
                81.exte+ CANCELLED+ longna+\n";
    let mut rows = open_any(text.as_bytes(), &Options::default()).unwrap();
    let row = rows.next_row().unwrap().unwrap();
    let cells: Vec<_> = row
        .table()
        .columns()
        .map(|column| row.text(column))
        .collect();
    assert_eq!(cells[..2], [Ok("81.exte+"), Ok("CANCELLED")]);
    assert!(
        cells[2]
            .as_ref()
            .unwrap_err()
            .cause()
            .contains("`longna+` was cut short")
    );
}

/// pyarrow wrote the file, with 90 as three types of duration and as an integer.
#[test]
fn arrows_durations_keep_their_unit() {
    let table = "s,ms,ns,n\n00:01:30,00:00:00.090000,00:00:00,90";
    assert_eq!(cells(include_bytes!("durations.parquet")).unwrap(), table);
}

#[test]
fn numbers_read_by_column_are_those_read_by_row() {
    use cloud_tables::{Field, Layout, open_numbers};
    const FIELDS: &[Field] = &[Field::required("a", &[]), Field::required("b", &[])];
    const LAYOUTS: &[Layout] = &[Layout::new("pairs", FIELDS)];
    let b = |row: u32| (row % 7 != 3).then(|| f64::from(row) / 8.0);
    let line = |row| {
        format!(
            "{row},x,{}\n",
            b(row).map_or(String::new(), |b| b.to_string())
        )
    };
    let text = "a,name,b\n".to_owned() + &String::from_iter((0..5000).map(line));
    let file = writers::parquet(&writers::grid(&text));

    let mut rows = open_numbers(&file[..], LAYOUTS, &Options::default()).unwrap();
    let columns = ["a", "b"].map(|name| rows.table().field(name).unwrap());
    let (mut numbers, mut read, mut by_row) = ([Vec::new(), Vec::new()], Vec::new(), 0);
    loop {
        if let Some(first) = rows.next_numbers(&columns, &mut numbers).unwrap() {
            let pairs = numbers[0].iter().zip(&numbers[1]).zip(first..);
            read.extend(pairs.map(|((&a, &b), line)| (line, a, (!b.is_nan()).then_some(b))));
        } else if let Some(row) = rows.next_row().unwrap() {
            let [a, b] = columns.map(|column| row.number(column).ok());
            read.push((row.line(), a.unwrap(), b));
            by_row += 1;
        } else {
            break;
        }
    }
    let expected = (0..5000).map(|row| (u64::from(row) + 2, f64::from(row), b(row)));
    assert_eq!(read, Vec::from_iter(expected));
    assert!((1..2500).contains(&by_row), "{by_row}");
}
