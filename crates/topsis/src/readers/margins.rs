//! Rows and columns that people keep beside a matrix, and that are no part of it.

use cloud_tables::{Column, Error, Row, Table};

const WEIGHTS: &[&str] = &[
    "weight",
    "weights",
    "weightage",
    "criteriaweights",
    "importance",
];
const DIRECTIONS: &[&str] = &[
    "type",
    "types",
    "impact",
    "impacts",
    "direction",
    "criteriatype",
];
const STATISTICS: &[&str] = &[
    "sum",
    "average",
    "avg",
    "mean",
    "median",
    "stdev",
    "stddev",
    "std",
    "count",
    "sumofsquares",
    "idealbest",
    "idealworst",
    "idealsolution",
    "positiveideal",
    "negativeideal",
];
/// These could name an alternative, so they count only if the row bears them out.
const EXTREMES: &[&str] = &["max", "maximum", "min", "minimum", "best", "worst", "ideal"];
const RANKS: &[&str] = &["rank", "ranks", "ranking", "topsisrank"];
const RESULTS: &[&str] = &[
    "topsis",
    "topsisscore",
    "closeness",
    "relativecloseness",
    "closenesscoefficient",
];
/// These are results only beside a rank.
const SCORES: &[&str] = &["score", "performancescore", "totalscore", "pi", "ci"];
const NUMBERING: &[&str] = &["id", "sno", "srno"];

fn is_one_of(name: &str, words: &[&str]) -> bool {
    let stem = name.split(['(', '[']).next().unwrap_or(name);
    let letters = stem
        .chars()
        .filter(|c| c.is_alphanumeric())
        .map(|c| c.to_ascii_lowercase());
    words.iter().any(|word| word.chars().eq(letters.clone()))
}

/// Refuses the results of an earlier ranking. A rank that is named as a cost is meant as one.
pub(super) fn check_columns(
    table: &Table,
    criteria: &[Column],
    costs: &[Column],
) -> Result<(), Error> {
    let names = criteria.iter().filter(|column| !costs.contains(column));
    let names = names.map(|&column| table.name(column));
    let has_rank = names.clone().any(|name| is_one_of(name, RANKS));
    let is_stray = |name: &&str| {
        [RANKS, RESULTS, NUMBERING]
            .iter()
            .any(|words| is_one_of(name, words))
            || (has_rank && is_one_of(name, SCORES))
    };
    let strays: Vec<&str> = names.filter(is_stray).collect();
    if strays.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "`{}` would count as a criterion, but looks like a rank, a score or a row's number; \
         add `--ignore '{}'`, or rename what is a criterion",
        strays.join("` and `"),
        strays.join(","),
    );
    Err(Error::new(table.header_line(), cause))
}

/// Refuses a row whose name says that it is no alternative.
pub(super) fn check_name(row: &Row, name: &str, criteria: &[Column]) -> Result<(), Error> {
    let fault = if is_one_of(name, WEIGHTS) {
        let cells = criteria.iter().map(|&column| row.percentage(column));
        as_weights(&cells.collect::<Result<Vec<_>, _>>().unwrap_or_default())
    } else if is_one_of(name, DIRECTIONS) {
        AS_DIRECTIONS.to_owned()
    } else if is_one_of(name, STATISTICS) {
        AS_STATISTICS.to_owned()
    } else {
        return Ok(());
    };
    Err(refusal(row.line(), name, &fault))
}

/// Numbers can name alternatives, but not numbers that have decimals or come twice.
pub(super) fn check_names(table: &Table, column: Column, names: &[String]) -> Result<(), Error> {
    let number = |name: &String| name.replace(',', ".").parse::<f64>().ok();
    let Some(mut numbers) = names.iter().map(number).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    numbers.sort_by(f64::total_cmp);
    let repeats = numbers.windows(2).any(|pair| pair[0] == pair[1]);
    if !repeats && numbers.iter().all(|number| number.fract() == 0.0) {
        return Ok(());
    }
    let cause = format!(
        "`{:.60}` looks like a criterion, but the first column names the alternatives; put names before it",
        table.name(column),
    );
    Err(Error::new(table.header_line(), cause))
}

/// Refuses a row whose values show that it is no alternative, in whatever language it is named.
pub(super) fn check_values(names: &[String], lines: &[u64], values: &[f64]) -> Result<(), Error> {
    let (count, width) = (names.len(), values.len() / names.len().max(1));
    let others = |row: usize, column: usize| {
        (0..count)
            .filter(move |&other| other != row)
            .map(move |other| values[other * width + column])
    };
    let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-9 * b.abs();
    let at_edge = |row: usize| row < 2 || row + 4 >= count;
    for row in (0..count).filter(|&row| count > 2 && width > 1 && at_edge(row)) {
        let own = &values[row * width..][..width];
        let all = |holds: &dyn Fn(usize) -> bool| (0..width).all(holds);
        // Every other value of some column is of another order than a weight or a sign.
        let stands_out = (0..width).any(|column| others(row, column).all(|value| value >= 10.0));
        let is_extreme = |column| {
            let own: f64 = own[column];
            others(row, column).any(|value| value == own)
                && (others(row, column).all(|value| value <= own)
                    || others(row, column).all(|value| value >= own))
        };
        let is_sum = |column| {
            others(row, column).filter(|&value| value > 0.0).count() > 2
                && is_near(others(row, column).sum(), own[column])
        };
        let fault = if all(&is_sum) || (is_one_of(&names[row], EXTREMES) && all(&is_extreme)) {
            AS_STATISTICS.to_owned()
        } else if stands_out && own.contains(&-1.0) && all(&|column| own[column].abs() == 1.0) {
            AS_DIRECTIONS.to_owned()
        } else if stands_out && all(&|column| own[column] > 0.0) && is_near(own.iter().sum(), 1.0) {
            as_weights(own)
        } else {
            continue;
        };
        return Err(refusal(lines[row], &names[row], &fault));
    }
    Ok(())
}

const AS_STATISTICS: &str = "a row of totals or other statistics; delete it";
const AS_DIRECTIONS: &str = "a row of directions; delete it, and name the costs with `--cost`";

fn as_weights(weights: &[f64]) -> String {
    let weights: Vec<String> = weights.iter().map(f64::to_string).collect();
    let weights = if weights.is_empty() {
        "W,...".to_owned()
    } else {
        weights.join(",")
    };
    format!("a row of weights; delete it, and give them with `--weights {weights:.200}`")
}

fn refusal(line: u64, name: &str, fault: &str) -> Error {
    Error::new(
        line,
        format!("`{name:.60}` would be ranked, but looks like {fault}"),
    )
}
