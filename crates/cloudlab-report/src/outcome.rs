//! The report of one scenario.

use cloudlab::{Outcome, Provenance};
use itertools::Itertools;

use crate::Page;
use crate::grid::headline_tables;
use crate::text::summary;

/// The outcome as one offline page: its runs side by side, its charts, and how it was made.
pub fn outcome_html(outcome: &Outcome) -> String {
    let mut page = Page::new(format!("cloudlab {}", outcome.kind));
    page.paragraph(summary(outcome)).comparison(&outcome.runs);
    for note in &outcome.notes {
        page.note(note);
    }
    for (title, table) in headline_tables(&outcome.runs) {
        page.table(title, &table);
    }
    for snippet in &outcome.snippets {
        page.code(&snippet.title, &snippet.text);
    }
    if !outcome.charts.is_empty() {
        page.heading("Charts");
    }
    for chart in &outcome.charts {
        page.chart(chart);
    }
    describe(&mut page, &outcome.provenance);
    page.to_html()
}

fn describe(page: &mut Page, provenance: &Provenance) {
    let Provenance { version, seed, .. } = provenance;
    page.heading("How this was made")
        .paragraph(format!("By cloudlab {version}, with seed {seed}."))
        .folded_code("The scenario in full", provenance.scenario.to_string());
    if !provenance.inputs.is_empty() {
        let inputs = provenance.inputs.iter();
        let mut lines = inputs.map(|input| format!("{}  {}", input.digest, input.path.display()));
        page.folded_code("The inputs and their digests", lines.join("\n"));
    }
}
