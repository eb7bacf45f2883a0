//! `cloudlab rank`.

use crate::sandbox::{Sandbox, metric};

/// pymcdm gives `c` the closeness below, with the weights 5, 3 and 2.
const HOSTS: &str = "\
Host,CPU,Memory (MiB),Price
a,200,2048,180
b,100,1024,90
c,400,8192,520
d,300,4096,260
e,150,6144,310
";
const BEST: f64 = 0.723_044_822_125_082_1;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("hosts.csv", HOSTS);
    sandbox
}

fn column(csv: &str, position: usize) -> Vec<&str> {
    csv.lines()
        .map(|line| line.split(',').nth(position).unwrap())
        .collect()
}

#[test]
fn ranks_a_sheet_and_says_where_the_winner_changes() {
    let sandbox = sandbox();
    let results = sandbox.json("rank hosts.csv --weights 5,3,2 --cost price --out out");
    assert!((metric(&results, "rank", "best_closeness") - BEST).abs() < 1e-9);
    let ranking = sandbox.read("out/rank/ranking.csv");
    assert_eq!(
        column(&ranking, 0),
        ["alternative", "c", "d", "e", "a", "b"]
    );
    assert_eq!(column(&ranking, 2), ["rank", "1", "2", "3", "4", "5"]);

    let weights = sandbox.read("out/rank/weights.csv");
    assert_eq!(column(&weights, 6)[3], "d");
    let limit: f64 = column(&weights, 4)[3].parse().unwrap();
    for (price, winner) in [(limit - 0.001, "c"), (limit + 0.001, "d")] {
        let eighth = (1.0 - price) / 8.0;
        let weights = format!("{},{},{price}", 5.0 * eighth, 3.0 * eighth);
        let moved = sandbox.json(&format!("rank hosts.csv --cost price --weights {weights}"));
        assert_eq!(moved["runs"][0]["metrics"]["winner"], winner);
    }
}

#[test]
fn each_normalisation_and_weighting_gives_its_own_scores() {
    let sandbox = sandbox();
    let normalizations = ["vector", "minmax", "max", "sum"].map(|n| format!("--normalization {n}"));
    let weightings = ["entropy", "critic"].map(|w| format!("--weights {w}"));
    let mut scores = Vec::new();
    for option in normalizations.iter().chain(&weightings) {
        let results = sandbox.json(&format!("rank hosts.csv --cost price {option}"));
        let score = metric(&results, "rank", "best_closeness");
        assert!(!scores.contains(&score), "{option}");
        scores.push(score);
    }
}

#[test]
fn a_european_spreadsheet_with_notes_gives_the_same() {
    let sheet = "\u{feff}Offers;;;;\r\n\r\nHost;CPU;Notes;Memory;PRICE (€)\r\n\
        a;20%;old;2.048;1,80\r\nb;10%;;1.024;0,90\r\nc;40%;new, fast;8.192;5,20\r\n\
        d;30%;;4.096;2,60\r\ne;15%;;6.144;3,10\r\n";
    let results = Sandbox::new()
        .write("offers.csv", sheet)
        .json("rank offers.csv --weights 5,3,2 --cost price --ignore notes");
    assert!((metric(&results, "rank", "best_closeness") - BEST).abs() < 1e-9);
}

#[test]
fn rows_that_are_alike_tie_and_the_output_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("same.csv", "name,x,y\na,1,0\nb,1,0\n");
    let output = sandbox.run("rank same.csv --out out");
    assert!(output.contains("2 alternatives tie") && output.contains("no effect: x, y"));
    assert_eq!(
        column(&sandbox.read("out/rank/ranking.csv"), 2),
        ["rank", "1", "1"]
    );
}

#[test]
fn mistakes_in_options_are_named() {
    let sandbox = sandbox();
    sandbox.refuses(
        "rank hosts.csv --cost prise",
        &["`prise`", "did you mean `price`"],
    );
    sandbox.refuses("rank hosts.csv --cost host", &["`Host` is not a criterion"]);
    sandbox.refuses(
        "rank hosts.csv --weights 1,2",
        &["2 weights", "CPU, Memory (MiB), Price"],
    );
    sandbox.refuses("rank hosts.csv --weights -1,2,3", &["`CPU` is -1"]);
    sandbox.refuses("rank hosts.csv --weights 0,0,0", &["every weight is zero"]);
    sandbox.refuses("rank hosts.csv --weights 1,nan,3", &["not a finite number"]);
    sandbox.refuses("rank hosts.csv --weights entrpy", &["`entropy`"]);
}

#[test]
fn mistakes_in_the_sheet_name_their_line() {
    for (rows, options, cause) in [
        ("a,1,2\nb,3,cheap\n", "", "cheap"),
        ("a,1,2\nb,3,\n", "", "`y`"),
        ("a,1,2\nb,3,inf\n", "", "inf"),
        ("a,1,20%\nb,3,0.4\n", "", "mixes percentages"),
        ("a,1,2\nb,-3,1\n", "--normalization sum", "`x` is -3"),
        ("a,1,2\nb,-3,1\n", "--weights entropy", "`x` is -3"),
    ] {
        Sandbox::new()
            .write("bad.csv", format!("name,x,y\n{rows}"))
            .refuses(
                &format!("rank bad.csv {options}"),
                &["bad.csv", "line 3", cause],
            );
    }
    Sandbox::new()
        .write("bare.csv", "name,x,y\n")
        .refuses("rank bare.csv", &["at least one alternative"]);
}
