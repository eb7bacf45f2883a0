//! The ranking, and the weights within which it holds, as tables.

use cloudlab_core::Table;
use topsis::{Change, Criterion, Ranking, Sensitivity, Sheet};

pub(super) fn ranking(sheet: &Sheet, ranking: &Ranking) -> Table {
    let (ranks, closeness) = (ranking.ranks(), ranking.closeness());
    let row = |row: usize| {
        [
            sheet.alternatives[row].as_str().into(),
            closeness[row].into(),
            ranks[row].into(),
        ]
    };
    Table::new("ranking", ["alternative", "closeness", "rank"])
        .with_rows(ranking.order().into_iter().map(row))
        .headline()
}

pub(super) fn holds_between(sensitivity: &Sensitivity) -> (f64, f64) {
    let at = |change: Option<Change>, limit| change.map_or(limit, |change| change.weight);
    (at(sensitivity.below, 0.0), at(sensitivity.above, 1.0))
}

pub(super) fn weights(sheet: &Sheet, sensitivity: &[Sensitivity]) -> Table {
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
    Table::new("weights", columns).with_rows(rows).headline()
}
