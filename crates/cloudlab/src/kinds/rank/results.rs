//! A ranking as metrics, tables and charts.

use itertools::Itertools;
use topsis::{Change, Criterion, Ranking, Sensitivity, Sheet};

use crate::{Axis, Chart, Findings, Mark, Metric, Point, Run, Series, Table, Value};

/// More bars than this leave no room for their names.
const CHARTED: usize = 12;

pub(super) fn of(
    sheet: &Sheet,
    ranking: &Ranking,
    sensitivity: &[Sensitivity],
    detail: bool,
) -> Findings {
    let (order, ranks, closeness) = (ranking.order(), ranking.ranks(), ranking.closeness());
    let name = |row: usize| sheet.alternatives[row].as_str();
    let best = order[0];
    let lead = order.get(1).map(|&next| {
        if ranks[next] == 1 {
            0.0
        } else {
            closeness[best] - closeness[next]
        }
    });
    let metrics = vec![
        Metric::new("winner", "Winner", name(best)),
        Metric::new("best_closeness", "Its closeness", closeness[best]),
        Metric::new(
            "lead",
            "Its lead",
            Value::or_undefined(lead, "there is only one alternative"),
        ),
        Metric::new("alternatives", "Alternatives", order.len()),
        Metric::new("criteria", "Criteria", sheet.headings.len()),
    ];
    let rows = order
        .iter()
        .map(|&row| [name(row).into(), closeness[row].into(), ranks[row].into()]);
    let table = Table::new("ranking", ["alternative", "closeness", "rank"]).with_rows(rows);
    let tables = [
        table.headline(),
        weights_table(sheet, sensitivity).headline(),
    ];

    let mut findings = Findings {
        summary: "Alternatives ranked by their closeness to the ideal (TOPSIS)".to_owned(),
        runs: vec![Run::new("rank", metrics).with_tables(tables)],
        notes: notes(sheet, &ranks),
        ..Findings::default()
    };
    if detail {
        findings.charts = vec![
            closeness_chart(sheet, closeness, &order),
            weights_chart(sheet, sensitivity),
        ];
    }
    findings
}

fn holds_between(sensitivity: &Sensitivity) -> (f64, f64) {
    let at = |change: Option<Change>, limit| change.map_or(limit, |change| change.weight);
    (at(sensitivity.below, 0.0), at(sensitivity.above, 1.0))
}

fn weights_table(sheet: &Sheet, sensitivity: &[Sensitivity]) -> Table {
    let columns = [
        "criterion",
        "direction",
        "weight",
        "holds_from",
        "holds_to",
        "winner_below",
        "winner_above",
    ];
    let winner = |change: Option<Change>| change.map(|c| sheet.alternatives[c.winner].as_str());
    let rows = sensitivity.iter().enumerate().map(|(column, limits)| {
        let (from, to) = holds_between(limits);
        let direction = match sheet.criteria[column] {
            Criterion::Benefit => "benefit",
            Criterion::Cost => "cost",
        };
        [
            sheet.headings[column].as_str().into(),
            direction.into(),
            limits.weight.into(),
            from.into(),
            to.into(),
            winner(limits.below).into(),
            winner(limits.above).into(),
        ]
    });
    Table::new("weights", columns).with_rows(rows)
}

fn notes(sheet: &Sheet, ranks: &[usize]) -> Vec<String> {
    let mut notes = Vec::new();
    let winners = ranks.iter().filter(|&&rank| rank == 1).count();
    if winners > 1 {
        notes.push(format!(
            "{winners} alternatives tie for first place; the earliest is shown as the winner."
        ));
    }
    if !sheet.criteria.contains(&Criterion::Cost) {
        notes.push("No column was named as a cost, so more is better in all of them.".to_owned());
    }
    let is_constant = |&column: &usize| sheet.matrix.rows().map(|row| row[column]).all_equal();
    let constant = (0..sheet.headings.len())
        .filter(is_constant)
        .map(|c| &sheet.headings[c])
        .join(", ");
    if ranks.len() > 1 && !constant.is_empty() {
        notes.push(format!(
            "The same for every alternative, and so of no effect: {constant}."
        ));
    }
    if let Some(name) = sheet.alternatives.iter().duplicates().next() {
        notes.push(format!(
            "More than one row is named `{name}`; each is ranked on its own."
        ));
    }
    notes
}

fn closeness_chart(sheet: &Sheet, closeness: &[f64], order: &[usize]) -> Chart {
    let top = &order[..order.len().min(CHARTED)];
    let bars = top
        .iter()
        .enumerate()
        .map(|(place, &row)| (place as f64, closeness[row]));
    Chart::new(
        "closeness",
        "The best alternatives",
        Axis::categories(
            "Alternative",
            top.iter().map(|&row| &sheet.alternatives[row]),
        ),
        Axis::new("Closeness to the ideal", "").including(1.0),
        vec![Series::new("Closeness", Mark::Bars, bars)],
    )
    .with_caption(
        "An alternative that is best on every criterion scores 1, and one that is worst scores 0.",
    )
}

fn weights_chart(sheet: &Sheet, sensitivity: &[Sensitivity]) -> Chart {
    let points = sensitivity
        .iter()
        .take(CHARTED)
        .enumerate()
        .map(|(column, limits)| {
            let (from, to) = holds_between(limits);
            Point::from((column as f64, limits.weight)).with_interval(from, to)
        });
    Chart::new(
        "weights",
        "How far each weight can move",
        Axis::categories("Criterion", sheet.headings.iter().take(CHARTED)),
        Axis::new("Share of the weight", "").including(0.0).including(1.0),
        vec![Series::new("Weight", Mark::Dots, points)],
    )
    .with_caption("The winner holds while one weight stays within its whiskers and the rest keep their proportions.")
}
