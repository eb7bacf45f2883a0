//! An offline HTML page.

use cloudlab::{Chart, Run, Table};
use minijinja::value::Serde;
use serde::Serialize;

use crate::chart_svg;
use crate::grid::Grid;

const MOST_ROWS: usize = 200;

/// A page built from the top down. All text given to it stays text.
#[derive(Debug, Serialize)]
pub struct Page {
    title: String,
    parts: Vec<Part>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part {
    Heading {
        text: String,
    },
    Paragraph {
        text: String,
    },
    Note {
        text: String,
    },
    Code {
        title: String,
        text: String,
        folded: bool,
    },
    Table {
        title: String,
        grid: Grid,
    },
    Chart {
        svg: String,
        caption: String,
    },
}

impl Page {
    /// A page with only its title.
    pub fn new(title: impl Into<String>) -> Self {
        let (title, parts) = (title.into(), Vec::new());
        Self { title, parts }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Heading { text: text.into() })
    }

    /// Adds a paragraph. Text between backticks is set as code.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Paragraph { text: text.into() })
    }

    /// Adds a paragraph that stands out.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Note { text: text.into() })
    }

    /// Adds text whose layout matters.
    pub fn code(&mut self, title: impl Into<String>, text: impl Into<String>) -> &mut Self {
        let (title, text, folded) = (title.into(), text.into(), false);
        self.add(Part::Code {
            title,
            text,
            folded,
        })
    }

    /// As [`code`](Self::code), but hidden until its title is clicked.
    pub fn folded_code(&mut self, title: impl Into<String>, text: impl Into<String>) -> &mut Self {
        let (title, text, folded) = (title.into(), text.into(), true);
        self.add(Part::Code {
            title,
            text,
            folded,
        })
    }

    /// Adds the first 200 rows of a table. The title may be empty.
    pub fn table(&mut self, title: impl Into<String>, table: &Table) -> &mut Self {
        let (title, grid) = (title.into(), Grid::of_table(table, MOST_ROWS));
        self.add(Part::Table { title, grid })
    }

    /// Adds the metrics of `runs` side by side, with the best of each marked.
    pub fn comparison(&mut self, runs: &[Run]) -> &mut Self {
        let (title, grid) = (String::new(), Grid::comparing(runs));
        self.add(Part::Table { title, grid })
    }

    /// Adds a chart and its caption.
    pub fn chart(&mut self, chart: &Chart) -> &mut Self {
        let (svg, caption) = (chart_svg(chart), chart.caption.clone());
        self.add(Part::Chart { svg, caption })
    }

    /// The whole page.
    pub fn to_html(&self) -> String {
        // The name's ending turns escaping on.
        minijinja::Environment::new()
            .render_named_str("page.html", include_str!("page.html"), Serde(self))
            .expect("the template fits the page's fields")
    }

    fn add(&mut self, part: Part) -> &mut Self {
        self.parts.push(part);
        self
    }
}
