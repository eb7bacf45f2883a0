//! The report of a sweep.

mod charts;
mod tables;
mod trends;

use std::io;

use cloudlab::{Metric, Table};
use cloudlab_study::{Results, Setting};
use itertools::Itertools;

use self::trends::Trends;
use crate::grid::with_unit;
use crate::text::printable;
use crate::{Page, table_text};

/// The most rows that one table has on a page, and on a terminal.
const PAGE_ROWS: usize = 200;
const TERMINAL_ROWS: usize = 40;

/// The results of a sweep, for a terminal or as one offline page.
///
/// It stays small however many runs there were: it shows the first settings, and thins its charts.
#[derive(Debug)]
pub struct StudyReport<'a> {
    results: &'a Results<'a>,
    /// The first settings.
    settings: Vec<Setting>,
    trends: Option<Trends<'a>>,
}

impl<'a> StudyReport<'a> {
    /// Reads what the report needs of `results`.
    pub fn new(results: &'a Results<'a>) -> io::Result<Self> {
        let mut report = Self {
            results,
            settings: Vec::new(),
            trends: Trends::new(results),
        };
        for setting in results.settings()? {
            let setting = setting?;
            if let Some(trends) = &mut report.trends {
                trends.add(&setting);
            }
            if report.settings.len() < report.settings_in(PAGE_ROWS) {
                report.settings.push(setting);
            }
        }
        Ok(report)
    }

    /// A table for each metric that the study shows, the ranking and the notes.
    pub fn to_text(&self) -> String {
        let settings = &self.settings[..self.settings_in(TERMINAL_ROWS)];
        let titled = |title: &str, table| format!("{}\n{}", printable(title), table_text(&table));
        let mut parts = vec![printable(&self.results.summary)];
        parts.extend(self.warning());
        if !self.results.shown.is_empty() {
            parts.push(printable(&self.method()));
        }
        for &metric in &self.results.shown {
            let table = tables::metric(self.results, settings, metric);
            parts.push(titled(&Shown::of(self.results, metric).label(), table));
        }
        if let Some(table) = tables::ranking(self.results, settings) {
            parts.push(titled(&self.ranking_method(), table));
        }
        let notes = self.cut(settings).into_iter();
        let notes = notes.chain(self.results.notes.iter().cloned());
        parts.push(notes.map(|n| format!("Note: {}", printable(&n))).join("\n"));
        parts.iter().filter(|part| !part.is_empty()).join("\n\n") + "\n"
    }

    /// The same with charts, the causes of failures, and how the runs were made.
    pub fn to_html(&self) -> String {
        let (results, settings) = (self.results, self.settings.as_slice());
        let mut page = Page::new(format!("cloudlab study: {}", results.kind));
        page.paragraph(format!("{}.", results.summary));
        if !results.shown.is_empty() {
            page.paragraph(self.method());
        }
        let cut = self.cut(settings);
        for note in self.warning().iter().chain(&cut).chain(&results.notes) {
            page.note(note);
        }
        page.table("Why runs failed", &self.faults());
        for (place, &metric) in results.shown.iter().enumerate() {
            page.heading(Shown::of(results, metric).label());
            let charts = match &self.trends {
                Some(trends) => trends.charts(place),
                None => charts::side_by_side(results, &settings[0], metric),
            };
            for chart in charts {
                page.chart(&chart);
            }
            page.table("", &tables::metric(results, settings, metric));
        }
        if let Some(table) = tables::ranking(results, settings) {
            page.heading("Ranking").paragraph(self.ranking_method());
            page.table("", &table);
            for chart in charts::fronts(results, settings) {
                page.chart(&chart);
            }
        }
        self.describe(&mut page);
        page.to_html()
    }

    /// How many settings fit in a table of so many rows.
    fn settings_in(&self, rows: usize) -> usize {
        (rows / self.results.candidates.len()).clamp(1, self.results.setting_count())
    }

    fn cut(&self, shown: &[Setting]) -> Option<String> {
        let (shown, all) = (shown.len(), self.results.setting_count());
        (shown < all).then(|| {
            format!("The tables have the first {shown} of {all} settings; the CSV files have all.")
        })
    }

    fn warning(&self) -> Option<String> {
        let counts = self.results.counts;
        let (failed, missing) = (counts.failed, counts.missing());
        (counts.done < counts.total).then(|| {
            format!(
                "These results are from {} of {} runs: {failed} failed, and {missing} have yet to \
                 be made. A mean that leaves runs out may be biased.",
                counts.done, counts.total
            )
        })
    }

    fn method(&self) -> String {
        let Some(sample) = &self.results.sample else {
            // A seed changes nothing in the replay of a trace.
            let remedy = match self.results.inputs().next() {
                Some(_) => "`repeat` over several inputs, or over the days, weeks or months of one",
                None => "give the study more `seeds`, or values to `repeat` over",
            };
            return format!(
                "Each figure is one observation, with no interval. To tell a difference from \
                 noise, {remedy}."
            );
        };
        let means = format!("Means over {sample}, ± half their 95 % interval.");
        match self.results.candidates.as_slice() {
            [_] => means,
            candidates => format!(
                "{means} Differences from {} are paired, and are within noise if their interval \
                 includes zero.",
                candidates[self.results.baseline].label
            ),
        }
    }

    fn ranking_method(&self) -> String {
        let criteria = self.results.criteria.iter();
        let mut criteria = criteria.map(|criterion| {
            let key = &self.results.metrics[criterion.metric].key;
            format!("{key} × {}", tables::spelt(&criterion.weight.into()))
        });
        let method = format!("TOPSIS ranking of the means, on {}", criteria.join(", "));
        match tables::has_unserved(&self.settings) {
            true => method + "; whichever serves more of the demand comes first",
            false => method,
        }
    }

    fn faults(&self) -> Table {
        let rows = self.results.faults.iter().map(|fault| {
            let (first, cause) = (fault.first.as_str(), fault.cause.as_str());
            [fault.runs.into(), first.into(), cause.into()]
        });
        Table::new("faults", ["Runs", "The first", "Cause"]).with_rows(rows)
    }

    fn describe(&self, page: &mut Page) {
        let results = self.results;
        let keys = results.metrics.iter().map(|metric| &metric.key).join(", ");
        page.heading("How this was made")
            .paragraph(format!(
                "By cloudlab {}. runs.csv has each run, and summary.csv the means and differences \
                 of every metric: {keys}.",
                results.version()
            ))
            .folded_code("The scenario that each run starts from", results.scenario());
        let inputs = results.inputs();
        let lines = (inputs.map(|i| format!("{}  {}", i.digest, i.path.display()))).join("\n");
        if !lines.is_empty() {
            page.folded_code("The inputs and their digests", lines);
        }
    }
}

/// A metric as people see it, with shares as percentages.
#[derive(Clone, Copy, Debug)]
struct Shown<'a> {
    key: &'a str,
    title: &'a str,
    unit: &'a str,
    scale: f64,
}

impl<'a> Shown<'a> {
    fn of(results: &'a Results, metric: usize) -> Self {
        let metric = &results.metrics[metric];
        let (unit, scale) = match metric.unit.as_str() {
            Metric::FRACTION => ("%", 100.0),
            unit => (unit, 1.0),
        };
        Self {
            key: &metric.key,
            title: &metric.title,
            unit,
            scale,
        }
    }

    fn label(self) -> String {
        with_unit(self.title, self.unit)
    }
}

/// `title`, followed by the values of a setting's keys, apart from the key at `except`.
fn titled(title: &str, results: &Results, setting: &Setting, except: Option<usize>) -> String {
    let pairs = results.varied.iter().zip(&setting.values).enumerate();
    let pairs = pairs.filter(|(position, _)| Some(*position) != except);
    let pairs =
        pairs.map(|(_, (varied, value))| format!("{} = {}", varied.key, tables::spelt(value)));
    std::iter::once(title.to_owned()).chain(pairs).join(", ")
}
