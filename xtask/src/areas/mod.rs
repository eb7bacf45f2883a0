//! What each part of the project adds to the tasks.

mod balance;
mod cloud;
mod consolidate;
mod events;
mod jobs;
mod lease;
mod place;
mod rank;
mod supply;
mod sweep;

use anyhow::Result;
use clap::builder::PossibleValuesParser;

use crate::bench::Bench;
use crate::conformance::Checks;
use crate::figures::Gallery;

pub(crate) struct Area {
    pub(crate) name: &'static str,
    pub(crate) figures: Option<fn(&mut Gallery) -> Result<()>>,
    pub(crate) conformance: Option<fn(&mut Checks) -> Result<()>>,
    pub(crate) bench: Option<fn(&mut Bench) -> Result<()>>,
}

static ALL: [Area; 10] = [
    events::AREA,
    consolidate::AREA,
    supply::AREA,
    place::AREA,
    jobs::AREA,
    balance::AREA,
    lease::AREA,
    rank::AREA,
    sweep::AREA,
    cloud::AREA,
];

#[derive(Debug, clap::Args)]
pub(crate) struct Selection {
    /// Only these areas
    #[arg(
        long,
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(ALL.iter().map(|area| area.name))
    )]
    only: Vec<String>,
}

impl Selection {
    pub(crate) fn areas(&self) -> impl Iterator<Item = &'static Area> {
        let is_named = |area: &Area| self.only.iter().any(|name| name == area.name);
        ALL.iter()
            .filter(move |area| self.only.is_empty() || is_named(area))
    }
}
