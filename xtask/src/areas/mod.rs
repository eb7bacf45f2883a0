//! What each part of the project adds to the tasks.

mod allocate;
mod balance;
mod carbon;
mod cloud;
mod consolidate;
mod events;
mod jobs;
mod learning;
mod lease;
mod place;
mod plan;
mod rank;
mod slurm;
mod supply;
mod sweep;

use clap::builder::PossibleValuesParser;

use crate::bench::Measure;
use crate::conformance::Check;
use crate::figures::Draw;

pub(crate) struct Area {
    pub(crate) name: &'static str,
    pub(crate) figures: Option<Draw>,
    pub(crate) conformance: Option<Check>,
    pub(crate) bench: Option<Measure>,
}

static ALL: &[Area] = &[
    events::AREA,
    consolidate::AREA,
    supply::AREA,
    place::AREA,
    plan::AREA,
    allocate::AREA,
    carbon::AREA,
    jobs::AREA,
    slurm::AREA,
    learning::AREA,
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
    /// The name and the `part` of each selected area that has that part.
    pub(crate) fn parts<T>(&self, part: fn(&Area) -> Option<T>) -> Vec<(&'static str, T)> {
        let is_named = |area: &Area| self.only.iter().any(|name| name == area.name);
        ALL.iter()
            .filter(|area| self.only.is_empty() || is_named(area))
            .filter_map(|area| Some((area.name, part(area)?)))
            .collect()
    }
}
