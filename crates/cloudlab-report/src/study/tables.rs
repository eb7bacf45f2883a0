//! A sweep's results as tables for people. A column that would be empty is left out.

use cloudlab::{Table, Value};
use cloudlab_study::{Estimate, Results, Setting, Summary};
use itertools::{Itertools, chain};

use super::Shown;

/// An interval is itself uncertain, and more digits of it would say nothing.
const MARGIN_DIGITS: f64 = 2.0;
const LONGEST_NUMBER: usize = 24;

/// Each candidate's mean of one metric, and its difference from the baseline.
pub(super) fn metric(results: &Results, settings: &[Setting], metric: usize) -> Table {
    let scale = Shown::of(results, metric).scale;
    let count = |summary: &Summary| summary.value.map_or(0, |value| value.count);
    let all = settings.iter().flat_map(|setting| &setting.summaries);
    let all = all.map(|summaries| &summaries[metric]);
    let is_uneven = !all.clone().map(count).all_equal();
    let decimals = decimals(all.flat_map(|s| chain(s.value, s.difference)), scale);
    let mut rows = Vec::new();
    for setting in settings {
        for (candidate, summaries) in setting.summaries.iter().enumerate() {
            let summary = summaries[metric];
            let is_baseline = candidate == results.baseline && results.candidates.len() > 1;
            let verdict = summary.verdict.map(|verdict| verdict.name());
            let cells = chain!(
                identify(results, setting, candidate, candidate == 0),
                [is_uneven.then(|| count(&summary)).into()],
                figures(summary.value, scale, decimals),
                figures(summary.difference, scale, decimals),
                [summary.change.map(|c| (c * 1e3).round() / 10.0).into()],
                [verdict.or(is_baseline.then_some("baseline")).into()],
            );
            rows.push(cells.collect());
        }
    }
    let columns = ["n", "Mean", "±", "Difference", "±", "%", "Verdict"];
    assemble(results, columns.map(String::from), rows)
}

/// Each setting's candidates from best to worst, if there is anything to rank.
pub(super) fn ranking(results: &Results, settings: &[Setting]) -> Option<Table> {
    let has_unserved = has_unserved(settings);
    let mut rows = Vec::new();
    for setting in settings {
        for (place, (candidate, standing)) in setting.ranked().enumerate() {
            let cells = [
                standing.rank.into(),
                ((standing.closeness * 1e3).round() / 1e3).into(),
                if standing.on_front { "yes" } else { "no" }.into(),
                standing
                    .unserved
                    .filter(|_| has_unserved)
                    .map(|share| 100.0 * share)
                    .into(),
            ];
            rows.push(chain(identify(results, setting, candidate, place == 0), cells).collect());
        }
    }
    let columns = [
        "Rank",
        "Closeness",
        "On the Pareto front",
        "Demand not served (%)",
    ]
    .map(String::from);
    (results.candidates.len() > 1 && !rows.is_empty()).then(|| assemble(results, columns, rows))
}

/// Whether any candidate is ranked lower for the demand that it left unserved.
pub(super) fn has_unserved(settings: &[Setting]) -> bool {
    let mut standings = settings
        .iter()
        .flat_map(|setting| &setting.standings)
        .flatten();
    standings.any(|standing| standing.serves_less)
}

/// A value as the study has it, unless that takes dozens of digits.
pub(super) fn spelt(value: &Value) -> String {
    match (value.to_string(), value) {
        (long, Value::Number(number)) if long.len() > LONGEST_NUMBER => format!("{number:e}"),
        (plain, _) => plain,
    }
}

/// The first cells of a row. A setting is named on its first row only.
fn identify(results: &Results, setting: &Setting, candidate: usize, is_first: bool) -> Vec<Value> {
    let name = |value: &Value| is_first.then(|| spelt(value)).into();
    let label = results.candidates[candidate].label.as_str().into();
    setting.values.iter().map(name).chain([label]).collect()
}

/// The decimals that the narrowest interval warrants, if there is one.
fn decimals(estimates: impl Iterator<Item = Estimate>, scale: f64) -> Option<usize> {
    let margins = estimates.filter_map(|estimate| estimate.margin);
    let narrowest = margins.filter(|&margin| margin > 0.0).reduce(f64::min)?;
    let magnitude = libm::log10(narrowest * scale).floor();
    Some((MARGIN_DIGITS - 1.0 - magnitude).max(0.0) as usize)
}

/// A mean and its margin.
fn figures(estimate: Option<Estimate>, scale: f64, decimals: Option<usize>) -> [Value; 2] {
    let round = |number: f64| match decimals {
        Some(decimals) => format!("{number:.decimals$}").parse().ok(),
        None => Some(number),
    };
    let figures = [estimate.map(|e| e.mean), estimate.and_then(|e| e.margin)];
    figures.map(|figure| figure.and_then(|n| round(n * scale)).into())
}

fn assemble(
    results: &Results,
    columns: impl IntoIterator<Item = String>,
    rows: Vec<Vec<Value>>,
) -> Table {
    let keys = results.varied.iter().map(|varied| varied.key.clone());
    let columns = chain!(keys, [String::new()], columns).collect_vec();
    let is_used = |column: usize| rows.iter().any(|row| row[column] != Value::BLANK);
    let used = (0..columns.len()).filter(|&c| is_used(c)).collect_vec();
    let kept = |row: &Vec<Value>| used.iter().map(|&c| row[c].clone()).collect_vec();
    Table::new("", used.iter().map(|&c| &columns[c])).with_rows(rows.iter().map(kept))
}
