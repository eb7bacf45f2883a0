//! A sweep's results as tables for people. A column that would be empty is left out.

use cloudlab::{Table, Value};
use cloudlab_study::{Estimate, Results, Setting, Summary};
use itertools::{Itertools, chain};

use super::Shown;

/// An interval is itself uncertain, and more digits of it would say nothing.
const MARGIN_DIGITS: usize = 2;

/// Each candidate's mean of one metric, and its difference from the baseline.
pub(super) fn metric(results: &Results, settings: &[Setting], metric: usize) -> Table {
    let scale = Shown::of(results, metric).scale;
    let count = |summary: &Summary| summary.value.map_or(0, |value| value.count);
    let all = settings.iter().flat_map(|setting| &setting.summaries);
    let is_uneven = !all.map(|summaries| count(&summaries[metric])).all_equal();
    let mut rows = Vec::new();
    for setting in settings {
        for (candidate, summaries) in setting.summaries.iter().enumerate() {
            let summary = summaries[metric];
            let is_baseline = candidate == results.baseline && results.candidates.len() > 1;
            let verdict = summary.verdict.map(|verdict| verdict.name());
            let cells = chain!(
                identify(results, setting, candidate, candidate == 0),
                [is_uneven.then(|| count(&summary)).into()],
                figures(summary.value, scale),
                figures(summary.difference, scale),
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
    let mut rows = Vec::new();
    for setting in settings {
        for (place, (candidate, standing)) in setting.ranked().enumerate() {
            let cells = [
                standing.rank.into(),
                ((standing.closeness * 1e3).round() / 1e3).into(),
                if standing.on_front { "yes" } else { "no" }.into(),
            ];
            rows.push(chain(identify(results, setting, candidate, place == 0), cells).collect());
        }
    }
    let columns = ["Rank", "Closeness", "On the Pareto front"].map(String::from);
    (results.candidates.len() > 1 && !rows.is_empty()).then(|| assemble(results, columns, rows))
}

/// The first cells of a row. A setting is named on its first row only.
fn identify(results: &Results, setting: &Setting, candidate: usize, is_first: bool) -> Vec<Value> {
    let name = |value: &Value| is_first.then(|| value.to_string()).into();
    let label = results.candidates[candidate].label.as_str().into();
    setting.values.iter().map(name).chain([label]).collect()
}

/// A mean and its margin, with the digits that the margin warrants.
fn figures(estimate: Option<Estimate>, scale: f64) -> [Value; 2] {
    let Some(Estimate { mean, margin, .. }) = estimate else {
        return [Value::BLANK; 2];
    };
    let (mean, margin) = (mean * scale, margin.map(|margin| margin * scale));
    let Some(margin) = margin.filter(|&margin| margin > 0.0) else {
        return [mean.into(), margin.into()];
    };
    let decimals = MARGIN_DIGITS as f64 - 1.0 - libm::log10(margin).floor();
    let decimals = decimals.max(0.0) as usize;
    [mean, margin].map(|n| format!("{n:.decimals$}").parse::<f64>().ok().into())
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
