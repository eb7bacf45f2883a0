//! What an area hands in: sections of figures, tables and claims.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use cloudlab::{Chart, Table};

use super::paper::Paper;
use crate::claims::Claim;

/// One area's sections.
#[derive(Debug)]
pub(crate) struct Gallery {
    dir: Option<PathBuf>,
    pub(super) sections: Vec<Section>,
}

#[derive(Debug)]
pub(super) struct Section {
    pub(super) paper: Paper,
    pub(super) heading: String,
    pub(super) introduction: String,
    pub(super) figures: Vec<Figure>,
    pub(super) claims: Vec<Claim>,
}

/// A chart or a table, and the words under it.
#[derive(Debug)]
pub(crate) struct Figure {
    pub(super) body: Body,
    pub(super) says: Option<String>,
    pub(super) result: Option<String>,
    pub(super) reason: Option<String>,
}

#[derive(Debug)]
pub(super) enum Body {
    Chart(Box<Chart>),
    Table { title: String, table: Table },
}

impl Gallery {
    pub(super) fn new(dir: Option<&Path>) -> Self {
        let (dir, sections) = (dir.map(Path::to_owned), Vec::new());
        Self { dir, sections }
    }

    /// A path under the folder that holds `data/`, if one was given.
    pub(crate) fn path(&self, relative: impl AsRef<Path>) -> Option<PathBuf> {
        Some(self.dir.as_ref()?.join(relative))
    }

    /// Starts a section, which takes all that is added until the next. Whatever judges a method of
    /// ours belongs in a section of [`Paper::Ours`].
    pub(crate) fn introduce(&mut self, paper: Paper, heading: &str, introduction: &str) {
        self.sections.push(Section {
            paper,
            heading: heading.to_owned(),
            introduction: introduction.to_owned(),
            figures: Vec::new(),
            claims: Vec::new(),
        });
    }

    /// Adds a chart, which must then be explained. Its name, which no other may have, is that of
    /// its SVG and CSV files. A label has the same colour in every chart.
    pub(crate) fn chart(&mut self, chart: Chart) -> &mut Figure {
        self.add(Body::Chart(Box::new(chart)))
    }

    /// Adds a table, whose columns are headings for a reader. Unless it is explained, it is folded
    /// away. Its name, which no other may have, is that of its CSV file.
    pub(crate) fn table(&mut self, title: &str, table: Table) -> &mut Figure {
        let title = title.to_owned();
        self.add(Body::Table { title, table })
    }

    pub(crate) fn claim(&mut self, claim: Claim) {
        self.section().claims.push(claim);
    }

    fn add(&mut self, body: Body) -> &mut Figure {
        let figures = &mut self.section().figures;
        figures.push(Figure {
            body,
            says: None,
            result: None,
            reason: None,
        });
        figures.last_mut().expect("one was just added")
    }

    fn section(&mut self) -> &mut Section {
        self.sections.last_mut().expect("a section is introduced")
    }
}

impl Figure {
    /// What the paper says of it. A figure of our own work may do without.
    pub(crate) fn paper_says(&mut self, text: impl Display) -> &mut Self {
        self.says = Some(text.to_string());
        self
    }

    /// What we get, in numbers taken from the results.
    pub(crate) fn we_get(&mut self, text: impl Display) -> &mut Self {
        self.result = Some(text.to_string());
        self
    }

    /// Why we get that.
    pub(crate) fn because(&mut self, text: impl Display) -> &mut Self {
        self.reason = Some(text.to_string());
        self
    }
}

impl Section {
    pub(super) fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.figures.iter().filter_map(|figure| match &figure.body {
            Body::Chart(chart) => Some(&**chart),
            Body::Table { .. } => None,
        })
    }

    /// What a reader would miss, a line each.
    pub(super) fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for figure in &self.figures {
            match &figure.body {
                Body::Chart(chart) => {
                    let is_quoted = figure.says.is_some() || self.paper == Paper::Ours;
                    if !is_quoted || figure.result.is_none() || figure.reason.is_none() {
                        let name = &chart.name;
                        faults.push(format!(
                            "{name} lacks what the paper says, what we get or why"
                        ));
                    }
                }
                Body::Table { table, .. } => {
                    let keys = table.columns.iter().filter(|column| column.contains('_'));
                    let name = &table.name;
                    faults
                        .extend(keys.map(|key| format!("{name} has the key {key} for a heading")));
                }
            }
        }
        faults
    }
}
