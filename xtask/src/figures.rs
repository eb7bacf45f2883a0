//! `cargo xtask reproduce-figures`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::iter::once;
use std::path::Path;

use anyhow::{Result, ensure};
use cloudlab::{Chart, Table, Value};
use cloudlab_report::{Page, chart_svg, chart_table, table_text};

use crate::claims::{Claim, Verdict};

/// One area's figures and claims, in the order that they are shown.
#[derive(Debug, Default)]
pub(crate) struct Gallery {
    paper: String,
    heading: String,
    introduction: String,
    figures: Vec<Figure>,
    claims: Vec<Claim>,
}

#[derive(Debug)]
enum Figure {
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
        self.figures.push(Figure::Chart(Box::new(chart)));
    }

    /// Adds a table. Its name, which no other may have, is that of its CSV file.
    pub(crate) fn table(&mut self, title: &str, table: Table) {
        let title = title.to_owned();
        self.figures.push(Figure::Table { title, table });
    }

    pub(crate) fn claim(&mut self, claim: Claim) {
        self.claims.push(claim);
    }
}

/// Draws one area's figures.
pub(crate) type Draw = fn(&mut Gallery) -> Result<()>;

pub(crate) fn reproduce(out: &Path, areas: &[(&str, Draw)]) -> Result<()> {
    let mut galleries = Vec::new();
    for (_, draw) in areas {
        let mut gallery = Gallery::default();
        draw(&mut gallery)?;
        eprintln!(
            "{}: {} figures and tables",
            gallery.heading,
            gallery.figures.len()
        );
        galleries.push(gallery);
    }

    fs::create_dir_all(out)?;
    let mut names = BTreeSet::new();
    for figure in galleries.iter().flat_map(|gallery| &gallery.figures) {
        let table = match figure {
            Figure::Chart(chart) => {
                fs::write(out.join(format!("{}.svg", chart.name)), chart_svg(chart))?;
                &chart_table(chart)
            }
            Figure::Table { table, .. } => table,
        };
        ensure!(
            names.insert(table.name.clone()),
            "two figures are named {}",
            table.name
        );
        write_csv(out, table)?;
    }
    write_csv(out, &claims_table(&galleries))?;
    let index = out.join("index.html");
    fs::write(&index, page(&galleries).to_html())?;
    println!(
        "{}\n\nFigures: {}",
        table_text(&tally(&galleries)),
        index.display()
    );
    Ok(())
}

fn write_csv(folder: &Path, table: &Table) -> Result<()> {
    let file = File::create(folder.join(format!("{}.csv", table.name)))?;
    Ok(table.write_csv(file)?)
}

fn page(galleries: &[Gallery]) -> Page {
    let mut page = Page::new("The papers' figures, reproduced");
    page.paragraph(
        "Every figure is drawn from built-in data, and every verdict is computed by the rule \
         beside it. Bands and whiskers are 95 % intervals over seeds. Each figure is also an SVG \
         and a CSV file in this folder.",
    );
    page.table("", &tally(galleries));
    for gallery in galleries {
        page.heading(&gallery.heading)
            .paragraph(&gallery.introduction);
        let claims =
            Table::new("claims", CLAIM_COLUMNS).with_rows(gallery.claims.iter().map(cells));
        page.table("Claims", &claims);
        for figure in &gallery.figures {
            match figure {
                Figure::Chart(chart) => page.chart(chart),
                Figure::Table { title, table } => page.table(title, table),
            };
        }
    }
    page
}

fn tally(galleries: &[Gallery]) -> Table {
    let claims = || galleries.iter().flat_map(|gallery| &gallery.claims);
    let row = |(verdict, meaning): (Verdict, &str)| {
        let count = claims().filter(|claim| claim.verdict == verdict).count();
        [verdict.name().into(), count.into(), meaning.into()]
    };
    Table::new("verdicts", ["verdict", "claims", "meaning"]).with_rows(Verdict::MEANINGS.map(row))
}

const CLAIM_COLUMNS: [&str; 5] = ["claim", "published", "measured", "verdict", "rule"];

fn cells(claim: &Claim) -> [Value; 5] {
    let Claim {
        claim,
        published,
        measured,
        verdict,
        rule,
    } = claim;
    [claim, published, measured, verdict.name(), rule].map(Value::from)
}

fn claims_table(galleries: &[Gallery]) -> Table {
    let mut table = Table::new("claims", once("paper").chain(CLAIM_COLUMNS));
    for gallery in galleries {
        for claim in &gallery.claims {
            let paper = Value::from(gallery.paper.as_str());
            table.push(once(paper).chain(cells(claim)).collect::<Vec<_>>());
        }
    }
    table
}
