//! `cargo xtask reproduce-figures`.

use std::path::Path;

use anyhow::Result;
use cloudlab::{Chart, Table};

use crate::areas::Selection;
use crate::claims::Claim;

/// One area's figures and claims, in the order that they are shown.
#[derive(Debug, Default)]
pub(crate) struct Gallery {
    paper: String,
    heading: String,
    introduction: String,
    exhibits: Vec<Exhibit>,
    claims: Vec<Claim>,
}

#[derive(Debug)]
enum Exhibit {
    Chart(Box<Chart>),
    Table { title: String, table: Table },
}

impl Gallery {
    /// Names the area: `paper` as in `claims.csv`, and a heading and a paragraph for the page.
    pub(crate) fn introduce(&mut self, paper: &str, heading: &str, introduction: &str) {
        self.paper = paper.to_owned();
        self.heading = heading.to_owned();
        self.introduction = introduction.to_owned();
    }

    /// Adds a figure. Its name, which no other may have, is that of its SVG and CSV files.
    pub(crate) fn chart(&mut self, chart: Chart) {
        self.exhibits.push(Exhibit::Chart(Box::new(chart)));
    }

    /// Adds a table. Its name, which no other may have, is that of its CSV file.
    pub(crate) fn table(&mut self, title: &str, table: Table) {
        let title = title.to_owned();
        self.exhibits.push(Exhibit::Table { title, table });
    }

    pub(crate) fn claim(&mut self, claim: Claim) {
        self.claims.push(claim);
    }
}

pub(crate) fn reproduce(_out: &Path, selection: &Selection) -> Result<()> {
    for draw in selection.areas().filter_map(|area| area.figures) {
        let mut gallery = Gallery::default();
        draw(&mut gallery)?;
        println!("{:#?}", gallery.claims);
    }
    Ok(())
}
