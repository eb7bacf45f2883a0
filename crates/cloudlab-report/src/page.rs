//! An offline HTML page.

use cloudlab::{Chart, Run, Table};
use minijinja::value::Serde;
use serde::Serialize;

use crate::Palette;
use crate::grid::Grid;

const MOST_ROWS: usize = 200;

/// A page built from the top down. All text given to it stays text.
#[derive(Debug, Serialize)]
pub struct Page {
    title: String,
    parts: Vec<Part>,
    #[serde(skip)]
    palette: Palette,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part {
    Heading {
        text: String,
    },
    Subheading {
        text: String,
    },
    Contents,
    Definitions {
        entries: Vec<(String, String)>,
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
        folded: bool,
    },
    Chart {
        title: String,
        svg: String,
        caption: String,
    },
}

impl Page {
    /// A page with only its title.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            parts: Vec::new(),
            palette: Palette::default(),
        }
    }

    /// Sets the colours of the charts that are added from now on.
    pub fn with_palette(self, palette: Palette) -> Self {
        Self { palette, ..self }
    }

    /// Adds links to all the page's sections, their parts and their charts.
    pub fn contents(&mut self) -> &mut Self {
        self.add(Part::Contents)
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Heading { text: text.into() })
    }

    /// Starts a part of a section.
    pub fn subheading(&mut self, text: impl Into<String>) -> &mut Self {
        self.add(Part::Subheading { text: text.into() })
    }

    /// Adds terms, each with a paragraph beside it.
    pub fn definitions(
        &mut self,
        entries: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> &mut Self {
        let entries = entries.into_iter();
        let entries = entries
            .map(|(term, text)| (term.into(), text.into()))
            .collect();
        self.add(Part::Definitions { entries })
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
        self.add(Part::Table {
            title,
            grid,
            folded: false,
        })
    }

    /// As [`table`](Self::table), but hidden until its title is clicked.
    pub fn folded_table(&mut self, title: impl Into<String>, table: &Table) -> &mut Self {
        let (title, grid) = (title.into(), Grid::of_table(table, MOST_ROWS));
        self.add(Part::Table {
            title,
            grid,
            folded: true,
        })
    }

    /// Adds the metrics of `runs` side by side, with the best of each marked.
    pub fn comparison(&mut self, runs: &[Run]) -> &mut Self {
        let (title, grid) = (String::new(), Grid::comparing(runs));
        self.add(Part::Table {
            title,
            grid,
            folded: false,
        })
    }

    /// Adds a chart and its caption.
    pub fn chart(&mut self, chart: &Chart) -> &mut Self {
        self.add(Part::Chart {
            title: chart.title.clone(),
            svg: self.palette.chart_svg(chart),
            caption: chart.caption.clone(),
        })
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
