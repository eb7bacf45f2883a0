//! Sheets as they are saved give the clean sheet, or an error with the cause.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use topsis::Criterion::{Benefit, Cost};
use topsis::{Matrix, Sheet, SheetReader, Topsis};

#[test]
fn layouts_give_the_clean_sheet() {
    let reader = SheetReader::default().with_costs(["price"]);
    for (text, ignored) in [
        ("host,cpu,price\na,2,1.5\nb,4,1234\n", None),
        (",cpu,Price ($)\r\na,2%,1.5\r\nb,4 %,\"1,234\"", None),
        ("Offers;;\n\nHOST;CPU;PRICE\na;2;1,5\n;;\nb;4;1.234\n", None),
        ("id,host,cpu,price\n1,a,2,1.5\n2,b,4,1234\n", Some("ID")),
        ("host,x,cpu,x,price\na,,2,?,1.5\nb,,4,,1234\n", Some("x")),
    ] {
        let reader = reader.clone().with_ignored(ignored);
        let sheet = reader.read(text.as_bytes()).unwrap();
        let clean = Matrix::from_rows([[2.0, 1.5], [4.0, 1234.0]]).unwrap();
        assert_eq!(sheet.matrix, clean, "{text:?}");
        assert_eq!(sheet.alternatives, ["a", "b"], "{text:?}");
        assert_eq!(sheet.criteria, [Benefit, Cost], "{text:?}");
    }
}

#[test]
fn an_exact_heading_tells_two_units_apart() {
    let text = "host,Price ($),Price (€)\n\na,1,2\n";
    let read = |cost| {
        SheetReader::default()
            .with_costs([cost])
            .read(text.as_bytes())
    };
    let sheet = read("Price (€)").unwrap();
    assert_eq!(sheet.criteria, [Benefit, Cost]);
    assert_eq!(sheet.headings, ["Price ($)", "Price (€)"]);
    assert_eq!(sheet.lines, [3]);
    assert!(
        read("price")
            .unwrap_err()
            .to_string()
            .contains("two columns")
    );
}

#[test]
fn faults_name_their_line_and_cause() {
    let wide: String = (0..Sheet::MAX_CRITERIA).map(|i| format!(",c{i}")).collect();
    for (text, message) in [
        (
            "n,y\na,1\n",
            "line 1: no column is named `x`; there are n, y",
        ),
        ("x,y\na,1\n", "line 1: `x` is not a criterion"),
        ("n,x,x\na,1,2\n", "line 1: two columns are named `x`"),
        ("n,,x\na,1,2\n", "line 1: a column has no heading"),
        ("n,x\n", "line 1: there must be at least one alternative"),
        (
            "n,x\na,old\n",
            "line 2: x `old` is not a number; if the column",
        ),
        ("n,x\na,1\nb,cheap\n", "line 3: x `cheap` is not a number"),
        (
            "n,x\na,1\nb,2\nTOTAL:,3\n",
            "line 4: `TOTAL:` looks like a row of totals",
        ),
        (
            "n,x\na,1%\nb,1\n",
            "line 3: x `1` is in a column that mixes",
        ),
        ("n,x\n,1\n", "line 2: the cell under `n` is empty"),
        (
            &format!("n,x{wide}\n"),
            "line 1: there must be from 1 to 1000",
        ),
    ] {
        let error = SheetReader::default()
            .with_costs(["x"])
            .read(text.as_bytes());
        let error = error.unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_ranked_or_refused_at_a_line(
        text in "(n,x,y\n)?([ab],-?[0-9]{1,2}(e-?30[0-9])?,[0-9]%?\n|[0-9xé,;.%\" \r\n-]{0,8}){0,6}",
        ignored in proptest::option::of("[nxy]"),
    ) {
        match SheetReader::default().with_ignored(ignored).read(text.as_bytes()) {
            Err(error) => prop_assert!(error.to_string().starts_with("line ")),
            Ok(sheet) => {
                let ranking = Topsis::new(sheet.criteria).rank(&sheet.matrix).unwrap();
                prop_assert_eq!(ranking.closeness().len(), sheet.alternatives.len());
                prop_assert!(ranking.closeness().iter().all(|c| (0.0..=1.0).contains(c)));
            }
        }
    }
}

#[test]
fn rows_and_columns_beside_the_matrix_are_refused() {
    let matrix = "host,cpu,price\na,16,900\nb,24,1000\nc,32,2600\n";
    for (row, cause) in [
        ("weights,0.4,0.6\ntype,1,-1", "--weights 0.4,0.6"),
        ("Gewicht,0.4,0.6", "--weights 0.4,0.6"),
        ("Impacts,+,-", "--cost"),
        ("Richtung,1,-1", "--cost"),
        ("Total,72,4500\nd,1,2", "totals"),
        ("Gesamt,72,4500", "totals"),
        ("Average,24,1500\nd,1,2", "statistics"),
        ("Max,32,2600", "statistics"),
    ] {
        let read = SheetReader::default().read(format!("{matrix}{row}").as_bytes());
        let error = read.unwrap_err().to_string();
        assert!(error.contains("line 5") && error.contains(cause), "{error}");
    }
    let unnamed = SheetReader::default().read("cpu,price\n2.5,3\n4,5\n".as_bytes());
    assert!(
        unnamed
            .unwrap_err()
            .to_string()
            .contains("put names before it")
    );
    let named_max = format!("{matrix}Max,20,950");
    assert!(SheetReader::default().read(named_max.as_bytes()).is_ok());

    let ranked = "host,cpu,Topsis Score,Rank\na,2,0,2\nb,4,1,1\n".as_bytes();
    let error = SheetReader::default().read(ranked).unwrap_err().to_string();
    assert!(error.contains("--ignore 'Topsis Score,Rank'"), "{error}");
    let options = cloud_tables::Options::default().with_column("topsis score", "");
    let sheet = SheetReader::default()
        .with_costs(["rank"])
        .read_with(ranked, &options);
    assert_eq!(sheet.unwrap().headings, ["cpu", "Rank"]);
}
