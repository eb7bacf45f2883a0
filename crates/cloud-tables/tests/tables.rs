//! Tables as they are really saved give the clean table's values, or an error with the cause.

use cloud_tables::{Error, Table};
use cloud_types::{Bytes, Span, Time};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn pairs(table: Result<Table, Error>) -> Result<Vec<(String, f64)>, Error> {
    let table = table?;
    let (name, size) = (table.require(&["name"])?, table.require(&["size"])?);
    let pair = |row: cloud_tables::Row| Ok((row.text(name)?.to_owned(), row.number(size)?));
    table.rows().map(|row| pair(row?)).collect()
}

fn named(text: &str) -> Result<Vec<(String, f64)>, Error> {
    pairs(Table::read(text.as_bytes(), &[&["name"], &["size"]]))
}

fn times(cells: &[&str]) -> Result<Vec<Time>, Error> {
    let text = format!("time;x\n{};1\n", cells.join(";1\n"));
    let table = Table::read(text.as_bytes(), &[&["time"]])?;
    let time = table.require(&["time"])?;
    table.rows().map(|row| row?.time(time)).collect()
}

#[test]
fn layouts_give_the_clean_result() {
    let clean = vec![("a".to_owned(), 1.5), ("b".to_owned(), 1234.0)];
    for text in [
        "name,size\na,1.5\nb,1234\n",
        "\u{feff}name,size\r\na,1.5\r\n\r\nb,1234",
        "name,size\ra,1.5\rb,1234\r",
        "Sizes in May\n\nNAME\tSize\na\t1.5\nb\t1.234e3\n",
        "sep=;\nReport;;\n;;\nName;Size;\na;1,5;\n;;\nb;1.234;\n",
        "\"name\", \"size\"\n\"a\", 1.5\n  \nb, 1 234.0\n",
        "name,size\na,1.5\nname,size\nb,\"1,234\"\n",
        "size|name\n1.5|a\n1234|b\n",
    ] {
        assert_eq!(named(text), Ok(clean.clone()), "{text:?}");
        assert_eq!(
            pairs(Table::read_any(text.as_bytes())),
            Ok(clean.clone()),
            "{text:?}"
        );
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    for (text, line, cause) in [
        ("", 1, "no table"),
        (
            "title\nname,weight\na,1\n",
            2,
            "needs a column named `size`",
        ),
        ("name,size,Size\na,1,2\n", 1, "two columns"),
        (
            "name,size\r\n\r\na,1\r\n\r\nb,n/a\r\n",
            5,
            "size `n/a` is not a number",
        ),
        ("name,size\n\"a\nb\",1\nc,NaN\n", 4, "not a number"),
        ("name,size\na,\n", 2, "is empty"),
        ("name,size\na,1,5\n", 2, "3 cells, but the header has 2"),
        ("name,size\na\n", 2, "1 cells"),
        ("size,name\n1,\"a\n2,b\n", 2, "never closed"),
        ("name;size\na;1.234\n", 2, "decimals or thousands"),
        ("name,size\na,\"1,234\"\n", 2, "decimals or thousands"),
    ] {
        let error = named(text).unwrap_err();
        assert!(
            error.line() == line && error.cause().contains(cause),
            "{text:?}: {error}"
        );
    }
    let latin = Table::read(&b"name,size\nZo\xeb,1\n"[..], &[]).unwrap_err();
    assert!(latin.line() == 2 && latin.cause().contains("UTF-8"));
    let headless = Table::read_any(&b"a,1,2\nb,3,4\n"[..]).unwrap_err();
    assert!(headless.cause().contains("only numbers"));
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    let expected = Time::from_secs(1_711_893_900);
    for cell in [
        "2024-03-31T14:05:00Z",
        "2024-03-31 14:05",
        "2024-03-31T19:35:00.000+05:30",
        "2024-03-31 16:05:00 +0200",
        "2024/03/31 14:05:00",
        "31.03.2024 14:05",
        "31/03/2024 14:05:00",
        "3/31/2024 2:05 PM",
        "31 March 2024 14:05",
        "31 Mar 2024 14:05",
        "1711893900",
        "1711893900000",
    ] {
        assert_eq!(times(&[cell]), Ok(vec![expected]), "{cell}");
    }
    assert_eq!(times(&["1970-01-02"]), Ok(vec![Time::from_days(1)]));
    assert_eq!(times(&["36:00:00"]), Ok(vec![Time::from_hours(36)]));
    assert!(times(&["31/03/24"]).is_err());
}

#[test]
fn other_dates_settle_the_order_of_day_and_month() {
    let first = |cells| times(cells).map(|times| times[0]);
    assert_eq!(
        first(&["01/02/1970", "13/02/1970"]),
        Ok(Time::from_days(31))
    );
    assert_eq!(first(&["01/02/1970", "01/13/1970"]), Ok(Time::from_days(1)));
    assert!(
        first(&["01/02/1970"])
            .unwrap_err()
            .cause()
            .contains("month first")
    );
}

#[test]
fn units_come_from_the_cell_then_the_heading() -> Result<(), Error> {
    let text = "RAM [GiB];wait;count;colour\n2;1,5 h;3,0;red\n512 MiB;0:01:30;-1;red\n";
    let table = Table::read(text.as_bytes(), &[&["ram"]])?;
    let [ram, wait, count] = ["ram", "wait", "count"].map(|name| table.require(&[name]).unwrap());
    let rows = table.rows().collect::<Result<Vec<_>, _>>()?;
    assert_eq!(rows[0].quantity(ram, "MiB"), Ok(Bytes::from_gib(2)));
    assert_eq!(rows[1].quantity(ram, "MiB"), Ok(Bytes::from_mib(512)));
    assert_eq!(rows[0].span(wait), Ok(Span::from_mins(90)));
    assert_eq!(rows[1].span(wait), Ok(Span::from_secs(90)));
    assert_eq!(rows[0].integer(count), Ok(3_u32));
    assert!(
        rows[1]
            .integer::<u32>(count)
            .unwrap_err()
            .cause()
            .contains("negative")
    );
    assert_eq!(table.unread_columns(), ["colour"]);
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_refused_at_one_of_its_lines(
        body in "[0-9a\u{feff}é−,;.:/ \"\r\n-]{0,60}",
        header in "(a,b\n)?",
    ) {
        let text = header + &body;
        let lines = 1 + text.matches(['\r', '\n']).count() as u64;
        let mut errors = Vec::new();
        match Table::read_any(text.as_bytes()) {
            Err(error) => errors.push(error),
            Ok(table) => for row in table.rows() {
                match row {
                    Err(error) => errors.push(error),
                    Ok(row) => for column in table.columns() {
                        errors.extend(row.time(column).err());
                        errors.extend(row.integer::<u8>(column).err());
                    },
                }
            },
        }
        prop_assert!(errors.iter().all(|error| (1..=lines).contains(&error.line())));
    }
}

#[test]
fn a_last_row_of_totals_is_no_record() {
    for last in ["Total,3", "GRAND TOTAL:,3", ",sum"] {
        let error = named(&format!("name,size\na,1\nb,2\n{last}\n\n")).unwrap_err();
        let message = error.to_string();
        assert!(
            message.contains("line 4") && message.contains("row of totals"),
            "{message}"
        );
    }
    assert_eq!(named("name,size\nmean,1\nb,2\n").unwrap().len(), 2);
}

#[test]
fn a_spreadsheets_day_numbers_are_not_taken_for_seconds() {
    for cells in [["45352,25", "45353,5"], ["45352", "45353"]] {
        assert!(
            times(&cells)
                .unwrap_err()
                .to_string()
                .contains("day number")
        );
    }
    assert_eq!(times(&["45352", "0"]).unwrap()[0], Time::from_secs(45352));
    let table = Table::read("time (s)\n45352\n".as_bytes(), &[&["time"]]).unwrap();
    let row = table.rows().next().unwrap().unwrap();
    assert_eq!(
        row.time(table.require(&["time"]).unwrap()),
        Ok(Time::from_secs(45352))
    );
}

#[test]
fn a_heading_gives_its_unit_in_brackets_or_as_an_ending() {
    let table = Table::read_any("up (h),up [min],up_s,ups\n1,2,3,4\n".as_bytes()).unwrap();
    let has_unit = table.columns().map(|column| table.has_unit(column));
    assert!(has_unit.eq([true, true, true, false]));
}
